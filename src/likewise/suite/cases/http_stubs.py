"""`http_stubs` as replies, and back."""

import json
from typing import Any

from likewise.core.case import HttpReply
from likewise.suite.cases.each import Each
from likewise.suite.cases.fixtures import Sources, content_as_data
from likewise.suite.formats.arguments import json_text
from likewise.suite.formats.document import Spot
from likewise.suite.schema.shapes import changed_fields

HttpStubs = dict[str, tuple[HttpReply, ...]]


def build_http_stubs(
    stubs: dict[str, tuple[list[dict[str, Any]], Spot]], each: Each | None, sources: Sources
) -> HttpStubs:
    def reply(given: dict[str, Any], spot: Spot) -> HttpReply:
        fields = dict(given)
        if "body" in given:
            fields["body"] = sources.content("body", given["body"], spot.at("body"), each)
        if "json" in given:
            fields["json"] = body_as_json(given["json"], spot.at("json"))
        return HttpReply(**fields)

    return {
        name: tuple(reply(given, spot.at(at)) for at, given in enumerate(replies))
        for name, (replies, spot) in stubs.items()
    }


def body_as_json(value: Any, spot: Spot) -> str:
    try:
        return json_text(value)
    except ValueError:
        spot.refuse("json: holds a date, a time or a number that JSON lacks; put it in quotes")
        return "null"


def http_stubs_as_data(stubs: HttpStubs) -> dict[str, Any]:
    def as_data(reply: HttpReply) -> dict[str, Any]:
        data = changed_fields(reply, *reply._fields)
        if reply.body:
            data["body"] = content_as_data(reply.body)
        return data if reply.json is None else data | {"json": json.loads(reply.json)}

    return {name: list(map(as_data, replies)) for name, replies in stubs.items()}

"""Filling a request's `{names}` with captured values, variables and stand-ins' addresses. All other braces stay."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

from likewise.core.case import FormField, Request
from likewise.core.content import Content
from likewise.core.text import to_bytes, to_text

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
VARIABLE, STUB = "env.", "stub."
_PLACEHOLDER = re.compile(rf"\{{((?:env\.)?{NAME}|stub\.[\w-]+)\}}", re.ASCII)
_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?')
_OWN_ORIGIN = re.compile(r"^http://(localhost|127\.0\.0\.1)(:\d+)?(?=/)")
_KEPT_IN_A_PATH = "%/:@!$&'()*+,;="


class Value(NamedTuple):
    """What a name stands for: as text, and as JSON where it is a whole string of a JSON body."""

    text: str
    json: str

    @classmethod
    def of_text(cls, text: str) -> "Value":
        return cls(text, json.dumps(text))


Values = Mapping[str, Value]


def names_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def texts_of(request: Request) -> list[str]:
    """The texts of a request in which names are filled. Uploaded files and large bodies are sent as they are."""
    contents = [request.body, *(field.content for field in request.form or () if field.filename is None)]
    texts = (to_text(content) for content in contents if isinstance(content, bytes))
    return [request.target, *request.headers.values(), request.json or "", *texts]


def filled(request: Request, values: Values) -> Request:
    if not values:
        return request

    def field_filled(field: FormField) -> FormField:
        return field._replace(content=_in_content(field.content, values)) if field.filename is None else field

    return request._replace(
        target=_in_target(request.target, values),
        headers={name: _in_text(value, values) for name, value in request.headers.items()},
        body=_in_content(request.body, values),
        json=request.json and _in_json(request.json, values),
        form=request.form and tuple(map(field_filled, request.form)),
    )


def _in_text(text: str, values: Values) -> str:
    return _PLACEHOLDER.sub(lambda found: values[found[1]].text if found[1] in values else found[0], text)


def _in_content(content: Content, values: Values) -> Content:
    return to_bytes(_in_text(to_text(content), values)) if isinstance(content, bytes) else content


def _in_target(target: str, values: Values) -> str:
    def escaped(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        text = values[found[1]].text
        if found.start() == 0:  # a whole link, such as a Location
            return quote(to_bytes(_OWN_ORIGIN.sub("", text).partition("#")[0]), safe=_KEPT_IN_A_PATH + "?[]")
        return quote(to_bytes(text), safe="%" if "?" in target[: found.start()] else _KEPT_IN_A_PATH)

    return _PLACEHOLDER.sub(escaped, target)


def _in_json(document: str, values: Values) -> str:
    def string_filled(found: re.Match[str]) -> str:
        if "{" not in found[1]:
            return found[0]
        text, colon = json.loads(found[1]), found[2] or ""
        whole = _PLACEHOLDER.fullmatch(text)
        if whole and whole[1] in values and not colon:
            return values[whole[1]].json
        return json.dumps(_in_text(text, values)) + colon

    return _JSON_STRING.sub(string_filled, document)

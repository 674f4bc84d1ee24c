"""`stubs` as replies, and back."""

from typing import Any

from likewise.core.case import Step, StubReply
from likewise.suite.cases.each import Each
from likewise.suite.cases.fixtures import Sources, content_as_data
from likewise.suite.formats.document import Spot
from likewise.suite.schema.shapes import changed_fields

Stubs = dict[str, tuple[StubReply, ...]]
_STREAMS = ("stdout", "stderr")


def build_stubs(stubs: dict[str, tuple[list[dict[str, Any]], Spot]], each: Each | None, sources: Sources) -> Stubs:
    def reply(given: dict[str, Any], spot: Spot) -> StubReply:
        streams = {key: sources.content(key, given[key], spot.at(key), each) for key in _STREAMS if key in given}
        fields: dict[str, Any] = given | streams
        return StubReply(**fields)

    return {
        name: tuple(reply(given, spot.at(at)) for at, given in enumerate(replies))
        for name, (replies, spot) in stubs.items()
    }


def stubbed_throughout(steps: list[Step]) -> tuple[Step, ...]:
    """The steps, each with a stub for every command that any of them has one for: none may reach the real one."""
    silent: Stubs = {name: () for step in steps for name in step.stubs}
    return tuple(step._replace(stubs=silent | step.stubs) for step in steps) if silent else tuple(steps)


def stubs_as_data(stubs: Stubs) -> dict[str, Any]:
    def as_data(reply: StubReply) -> dict[str, Any]:
        data = changed_fields(reply, *reply._fields)
        return data | {key: content_as_data(data[key]) for key in _STREAMS if key in data}

    return {name: list(map(as_data, replies)) for name, replies in stubs.items()}

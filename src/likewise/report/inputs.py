"""A case's input as labelled texts: the keys of each step, without secrets, and cut where they are long."""

import json
import shlex
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from likewise.core.case import Case, Step
from likewise.core.content import Blob, Content, read_content
from likewise.core.text import counted, to_bytes, to_text
from likewise.observe.substitution import Substitution
from likewise.report.wording import shortened
from likewise.storage.case_files import step_as_data

Field = tuple[str, str]

_MOST_FILES = 20
_LEAST_ROOM = 200  # characters for one field, however many there are
_REMARK_ROOM = 60  # a content that is cut already ends with a remark, which stays
_BINARY_BYTES = 16
_LABELS = {"argv": "arguments", "files": "file ", "home_files": "file ~/"}


def input_of(case: Case, room: int, hide: Substitution | None) -> list[list[Field]]:
    """The fields of each step, which share about `room` characters."""
    parts = sum(1 + min(len(step.fixtures), _MOST_FILES) for step in case.steps)
    return [_fields(step, max(room // parts, _LEAST_ROOM), hide) for step in case.steps]


def _fields(step: Step, room: int, hide: Substitution | None) -> list[Field]:
    try:
        shown = _shown(step._replace(fixtures=step.fixtures[:_MOST_FILES], compare={}), room, hide)
        fields = [
            (label, shortened(text, room) if text[room + _REMARK_ROOM :] else text) for label, text in _labelled(shown)
        ]
    except (OSError, ValueError, RecursionError):  # a file is gone, or a value is more than Python's JSON can hold
        return [("not shown", "see the case's file")]
    rest = len(step.fixtures) - _MOST_FILES
    return [*fields, ("not shown", counted(rest, "more file"))] if rest > 0 else fields


def _shown(value: Any, room: int, hide: Substitution | None) -> Any:
    """A step or any part of one, with its secrets hidden and only the start of each content."""
    if isinstance(value, bytes | Blob):
        return value and _start(value, room, hide)
    if isinstance(value, str):
        return hide.in_text(value) if hide else value
    if isinstance(value, dict):
        return {_shown(key, room, hide): _shown(each, room, hide) for key, each in value.items()}
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_shown(each, room, hide) for each in value)
    return value


def _start(content: Content, room: int, hide: Substitution | None) -> bytes:
    size = counted(len(content), "byte")
    if hide:  # before the cut, which could leave a part of a secret that no longer matches
        if isinstance(content, Blob):
            return f"({size}, too large to search for secrets)".encode()
        content = hide.in_bytes(content)
    start = read_content(content, 4 * room + 1)
    if b"\0" in start:
        return f"(binary, {size}: {start[:_BINARY_BYTES].hex(' ')}{' …' if start[_BINARY_BYTES:] else ''})".encode()
    text = to_text(start)
    return to_bytes(f"{text[:room]}… ({size} in all)") if text[room:] else start


def _labelled(step: Step) -> Iterator[Field]:
    for key, value in step_as_data(step).items():
        if key == "argv":
            yield _LABELS[key], shlex.join(step.argv)
        elif key in ("files", "home_files"):
            yield from ((_LABELS[key] + name, _content_text(content)) for name, content in value.items())
        elif key in ("stdin", "body"):
            yield key, _content_text(value)
        else:
            yield key, value if isinstance(value, str) and key != "json" else json.dumps(value, ensure_ascii=False)


def _content_text(written: str | dict[str, Any]) -> str:
    """A content as a case file has it, such as `{text: ..., mode: 755}`, as the text itself."""
    if isinstance(written, str):
        return written or "(empty)"
    rest = dict(written)
    text = to_text(b64decode(rest.pop("base64"))) if "base64" in rest else rest.pop("text", "")
    facts = ", ".join("a folder" if key == "dir" else f"{key}: {value}" for key, value in rest.items())
    return "\n".join(filter(None, [facts and f"({facts})", text]))

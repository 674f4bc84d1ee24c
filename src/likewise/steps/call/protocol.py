"""The lines between likewise and a probe: writing a request, and checking a reply."""

import json
import re
from collections.abc import Iterator

from likewise.core.case import Call
from likewise.core.text import to_text

_LONGEST_QUOTE = 500
_EFFECTS = {"warnings", "exceptions", "order", "private"}
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_SIMPLE_REPLY = re.compile(rb'\{"value": ?(?:true|false|null|-?(?:0|[1-9][0-9]*)|"[ !#-[\]-~]*")}')  # needs no parsing
_SHAPE = json.JSONDecoder(parse_int=len, parse_float=len)  # the judge reads the numbers, which may be of any size
_quote = json.encoder.encode_basestring


class Unanswered(ValueError):
    """The probe said that it could not answer a call, and is ready for the next."""


def request_for(call: Call) -> bytes:
    keep = f', "keep": {_quote(call.keep)}' if call.keep else ""
    if call.get:
        return _utf8(f'{{"protocol": 1, "get": {_quote(call.name)}{keep}}}')
    return _utf8(f'{{"protocol": 1, "call": {_quote(call.name)}, "args": {call.args}, "kwargs": {call.kwargs}{keep}}}')


def read_reply(line: bytes, call: Call) -> tuple[bytes, dict[str, str]]:
    """The reply to store, and its effects. Raises ValueError, in words that follow the side's name, for no result."""
    if not call.keep and _SIMPLE_REPLY.fullmatch(line):
        return line, {}
    try:
        text = line.decode()
        reply = _SHAPE.decode(text)
        flaw = _flaw_in(reply)
    except (ValueError, RecursionError) as error:
        flaw = "is nested too deeply" if isinstance(error, RecursionError) else "is not one line of JSON in UTF-8"
    if flaw:
        raise ValueError(f"gave {call.name} a reply that {flaw}{quoted(to_text(line))}")
    if "fault" in reply:
        raise Unanswered(f"could not answer the call of {call.name}{quoted(_utf8(reply['fault']).decode())}")
    if "effects" in reply or (call.keep and reply.get("value") is not None):
        members = ((key, "null" if key == "value" and call.keep else raw) for key, raw in _members(text))
        text = "{" + ", ".join(f'"{key}": {raw}' for key, raw in members if key != "effects") + "}"
    if "\\u" in text or "\\/" in text:  # paths and secrets are later recognized by their plain spelling
        text = _STRING.sub(lambda match: _quote(json.loads(match[0])), text)
    return _utf8(text), {name: _utf8(effect).decode() for name, effect in reply.get("effects", {}).items()}


def fault_reply(line: bytes) -> bytes:
    """What is stored of a line that is no result."""
    try:
        said = json.loads(line)["fault"]
    except (ValueError, LookupError, TypeError, RecursionError):
        said = to_text(line)
    return _utf8(f'{{"fault": {_quote(str(said))}}}')


def _flaw_in(reply: object) -> str | None:
    """How a reply breaks the protocol, in words that follow "a reply that"."""
    optional = {"args", "kwargs", "kept", "effects"}
    if not isinstance(reply, dict) or reply.keys() - optional not in ({"value"}, {"error"}, {"fault"}):
        return "is not an object with one of value, error and fault"
    if not isinstance(reply.get("fault", ""), str):
        return "has a fault that is not text"
    if not (isinstance(reply.get("args", []), list) and isinstance(reply.get("kwargs", {}), dict)):
        return "has args that are not a list, or kwargs that are not an object"
    if not isinstance(reply.get("kept", {}), dict):
        return "has kept that is not an object"
    effects = reply.get("effects", {})
    if not (isinstance(effects, dict) and all(key in _EFFECTS and isinstance(effects[key], str) for key in effects)):
        return f"has effects other than texts named {', '.join(sorted(_EFFECTS))}"
    error = reply.get("error", {"type": "", "message": ""})
    if not (isinstance(error, dict) and all(isinstance(error.get(key), str) for key in ("type", "message"))):
        return "has an error without the texts type and message"
    return None


def _members(text: str) -> Iterator[tuple[str, str]]:
    """The keys of a valid JSON object, each with its value as it is written."""
    at = 0
    while (at := text.find('"', at)) >= 0:
        key, at = _SHAPE.raw_decode(text, at)
        start = len(text) - len(text[text.index(":", at) + 1 :].lstrip())
        at = _SHAPE.raw_decode(text, start)[1]
        yield key, text[start:at]


def quoted(text: str) -> str:
    """The last lines of a text, to follow a message. Only whole ones, since part of a secret would not be hidden."""
    lines = [line.strip() for line in text.split("\n") if line.strip()][-3:]
    quote = " | ".join(line for line in lines if len(line) <= _LONGEST_QUOTE)
    return f": {quote}" if quote else ""


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")

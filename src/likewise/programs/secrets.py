"""Keeping the values of `secret_env` out of all that is stored or shown."""

import binascii
import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote

from likewise.core.errors import LikewiseError
from likewise.core.log import log
from likewise.core.suite import Suite
from likewise.core.text import to_bytes
from likewise.observe.substitution import Substitution, naming, unnaming

_SHORTEST_PART = 8


class Redaction(NamedTuple):
    """Hides secrets, and reveals today's values in a recording, so that it is judged as a live run would be."""

    hide: Substitution
    reveal: Substitution


def redaction(secrets: Mapping[str, str]) -> Redaction | None:
    values = {
        f"secret:{name}{suffix}": to_bytes(spelling)
        for name, value in sorted(secrets.items())
        for suffix, spelling in _spellings(value).items()
        if spelling
    }
    return Redaction(naming(values), unnaming(values)) if values else None


def _spellings(value: str) -> dict[str, str]:
    """How a value reads in JSON, in a repr, in a URL, on a terminal and in base64, and its longer lines."""

    def in_json(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)[1:-1]

    data = to_bytes(value)
    spellings = {"": value, ":json": in_json(value), ":ascii-json": json.dumps(value)[1:-1], ":repr": repr(value)[1:-1]}
    spellings |= {f"{suffix}:json": in_json(spelling) for suffix, spelling in spellings.items() if suffix}
    spellings |= {":crlf": value.replace("\n", "\r\n"), ":trimmed": value.strip()}
    spellings |= {":url": quote(data, safe=""), ":url-path": quote(data)}
    parts = {f":line-{number}": line.strip() for number, line in enumerate(value.split("\n"), 1)}
    for skipped in range(3):  # base64 spells whole groups of three bytes, wherever the value starts
        groups = data[skipped : len(data) - (len(data) - skipped) % 3]
        parts[f":base64-{skipped}"] = binascii.b2a_base64(groups, newline=False).decode()
    return spellings | {suffix: part for suffix, part in parts.items() if len(part) >= _SHORTEST_PART}


@contextlib.contextmanager
def secrets_hidden(suite: Suite) -> Iterator[Redaction | None]:
    """The suite's redaction. It is also applied to a refusal from within, which may quote a build's output."""
    secrets = redaction({name: os.environ.get(name, "") for case in suite.cases for name in case.secret_env})
    log.hide = secrets.hide.in_text if secrets else str
    try:
        yield secrets
    except LikewiseError as refusal:
        raise LikewiseError(*map(secrets.hide.in_text if secrets else str, refusal.problems)) from None

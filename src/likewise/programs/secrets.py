"""Keeping the values of `secret_env`, and the password in `postgres.url`, out of all that is stored or shown."""

import binascii
import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from likewise.core.content import Blob, Content
from likewise.core.errors import LikewiseError
from likewise.core.log import log
from likewise.core.suite import Suite
from likewise.core.text import to_bytes, to_text
from likewise.core.verdict import Verdict
from likewise.observe.substitution import Substitution, naming, unnaming

_SHORTEST_PART = 8
_LONGEST_ESCAPE = 12
# The ASCII characters that well-known JSON encoders escape needlessly, and the form of the escape.
_JSON_STYLES = {
    "php": ("/", "\\/"),
    "dotnet": ("+<>&'`", "\\u{:04X}"),
    "go": ("<>&", "\\u{:04x}"),
    "gson": ("<>&='", "\\u{:04x}"),
}


class Redaction(NamedTuple):
    """Hides secrets, and reveals today's values in a recording, so that it is judged as a live run would be."""

    hide: Substitution
    reveal: Substitution
    scrub: Substitution

    def scrubbed(self, verdict: Verdict, blobs: str) -> Verdict:
        """The verdict without the secrets that a comparator has pieced together, as a screen or a parser can."""
        text, content = self.scrub.in_text, partial(_in_content, self.scrub, blobs)
        return verdict._replace(
            differences=tuple(
                each._replace(summary=text(each.summary), ref=content(each.ref), port=content(each.port))
                for each in verdict.differences
            ),
            reason=text(verdict.reason),
            notes=tuple(map(text, verdict.notes)),
            hidden=tuple(
                each._replace(ref=tuple(map(text, each.ref)), port=tuple(map(text, each.port)))
                for each in verdict.hidden
            ),
        )


def redaction(secrets: Mapping[str, str]) -> Redaction | None:
    values = {
        f"secret:{name}{suffix}": to_bytes(spelling)
        for name, value in sorted(secrets.items())
        for suffix, spelling in _spellings(value).items()
        if spelling
    }
    if not values:
        return None
    scrub = _AnySpelling({name: value for name, value in sorted(secrets.items()) if len(value) >= _SHORTEST_PART})
    return Redaction(_InTurn(naming(values), scrub), unnaming(values), scrub)


class _AnySpelling(Substitution):
    """Hides a secret however its characters are escaped. That cannot be undone, so it comes after known spellings."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._names = [to_bytes(f"<secret:{name}:escaped>") for name in secrets]
        self._pattern = re.compile(b"|".join(b"(%s)" % _escaped_anyhow(value) for value in secrets.values()) or b"(?!)")
        self._reach = _LONGEST_ESCAPE * max(map(len, secrets.values()), default=1)

    def _may_occur_in(self, data: bytes) -> bool:
        return bool(self._pattern.search(data))

    def _replacement(self, match: re.Match[bytes]) -> bytes:
        return self._names[(match.lastindex or 1) - 1]


class _InTurn(Substitution):
    """One substitution after another."""

    def __init__(self, first: Substitution, second: Substitution) -> None:
        self._first, self._second = first, second

    def in_bytes(self, data: bytes) -> bytes:
        return self._second.in_bytes(self._first.in_bytes(data))

    def in_blob(self, blob: Blob, blobs: str) -> Content:
        return _in_content(self._second, blobs, self._first.in_blob(blob, blobs))


def _in_content(substitution: Substitution, blobs: str, content: Content) -> Content:
    return substitution.in_blob(content, blobs) if isinstance(content, Blob) else substitution.in_bytes(content)


def _escaped_anyhow(value: str) -> bytes:
    """A pattern for the value with any of its characters escaped, as JSON, a URL or XML may."""
    import html

    def ways(char: str) -> list[bytes]:
        units, data = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split(), to_bytes(char)
        escapes = [
            "".join(rf"\\u{unit}" for unit in units),
            "".join(f"%{byte:02x}" for byte in data),
            f"&#x0?{ord(char):x};",
        ]
        plain = {char, json.dumps(char)[1:-1], html.escape(char), f"&#{ord(char)};", "\\/" if char == "/" else char}
        return [
            *(re.escape(to_bytes(text)) for text in sorted(plain)),
            *(b"(?i:%s)" % each.encode() for each in escapes),
        ]

    return b"".join(b"(?:%s)" % b"|".join(ways(char)) for char in value)


def _in_json_style(value: str, escaped: str, form: str) -> str:
    return "".join(form.format(ord(char)) if char in escaped else json.dumps(char)[1:-1] for char in value)


def _spellings(value: str) -> dict[str, str]:
    """How a value reads in the usual formats, on a terminal, in base64 and hex, and its longer lines."""
    import html

    def in_json(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)[1:-1]

    data = to_bytes(value)
    spellings = {"": value, ":json": in_json(value), ":ascii-json": json.dumps(value)[1:-1], ":repr": repr(value)[1:-1]}
    spellings |= {f"{suffix}:json": in_json(spelling) for suffix, spelling in spellings.items() if suffix}
    spellings |= {":crlf": value.replace("\n", "\r\n"), ":trimmed": value.strip()}
    spellings |= {
        ":csv": value.replace('"', '""'),
        ":xml": html.escape(value, quote=False),
        ":html": html.escape(value),
    }
    spellings |= {f":json-{style}": _in_json_style(value, *rules) for style, rules in _JSON_STYLES.items()}
    spellings |= {":url": quote(data, safe=""), ":url-path": quote(data), ":form": quote_plus(data)}
    parts = {f":line-{number}": line.strip() for number, line in enumerate(value.split("\n"), 1)}
    if len(value) >= _SHORTEST_PART:  # without its last zero, text in UTF-16 reads alike in both byte orders
        wide = to_text(value.encode("utf-16-le", "surrogatepass").removesuffix(b"\0"))
        parts |= {":utf-16": wide, ":hex": data.hex(), ":upper-hex": data.hex().upper()}
    for skipped in range(3):  # base64 spells whole groups of three bytes, wherever the value starts
        groups = data[skipped : len(data) - (len(data) - skipped) % 3]
        parts[f":base64-{skipped}"] = binascii.b2a_base64(groups, newline=False).decode()
    return spellings | {suffix: part for suffix, part in parts.items() if len(part) >= _SHORTEST_PART}


@contextlib.contextmanager
def secrets_hidden(suite: Suite) -> Iterator[Redaction | None]:
    """The suite's redaction. It is also applied to a refusal from within, which may quote a build's output."""
    values = {name: os.environ.get(name, "") for case in suite.cases for name in case.secret_env}
    if suite.postgres and suite.postgres.url:
        from likewise.channels.databases.postgres.address import address_of

        with contextlib.suppress(LikewiseError):  # whatever needs the server refuses a faulty URL
            values["postgres"] = address_of(suite.postgres).password
    secrets = redaction(values)
    log.hide = secrets.hide.in_text if secrets else str
    try:
        yield secrets
    except LikewiseError as refusal:
        raise type(refusal)(*map(secrets.hide.in_text if secrets else str, refusal.problems)) from None

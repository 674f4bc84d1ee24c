"""Reading a HAR file. Its errors name places and never quote values, any of which may be a credential."""

import base64
from datetime import datetime
from email.parser import BytesParser
from email.policy import HTTP
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote_plus, urlsplit

from likewise.core.case import FormField
from likewise.core.content import MB
from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits
from likewise.core.text import read_user_text, to_bytes, to_text
from likewise.observe.network.messages import Headers
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.formats.json_text import parse_json

_MOST_MB = 256
_DEEPEST = 400  # Chrome nests the call stacks that led to a request
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
URL_FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


class Entry(NamedTuple):
    """A request and its reply. `number` counts from 1 in the file, and the names of headers are in lower case.

    The request has a `form` or a `body`; the latter is None if there was one that the capture left out.
    """

    number: int
    method: str
    url: SplitResult
    headers: Headers
    body: bytes | None
    form: tuple[FormField, ...] | None
    status: int
    reply_headers: Headers
    reply: bytes

    @property
    def host(self) -> str:
        return self.url.netloc.rpartition("@")[2].lower()

    @property
    def target(self) -> str:
        return (self.url.path or "/") + (f"?{self.url.query}" if self.url.query else "")

    @property
    def was_answered(self) -> bool:
        """Not so for a blocked or failed request, a tunnel, a WebSocket or a `data:` URL."""
        return self.url.scheme in ("http", "https") and self.status >= 200 and self.method != "CONNECT"

    @property
    def cookies(self) -> list[tuple[str, str]]:
        pairs = (pair for name, value in self.headers if name == "cookie" for pair in value.split(";"))
        return [(name.strip(), value.strip()) for name, _, value in (pair.partition("=") for pair in pairs) if value]


def header(headers: Headers, wanted: str) -> str:
    return next((value for name, value in headers if name == wanted), "")


def media_type(headers: Headers) -> str:
    return header(headers, "content-type").partition(";")[0].strip().lower()


def read_capture(path: Path, limits: Limits) -> list[Entry]:
    """The entries in the order in which they started, which a HAR file need not have."""
    name = shown(path)
    if path.is_file() and path.stat().st_size > _MOST_MB * MB:
        raise LikewiseError(f"{name}: is larger than {_MOST_MB} MB; capture a shorter session")
    mistakes = Mistakes()
    document = parse_json(read_user_text(path, name), name, limits._replace(max_nesting=_DEEPEST), mistakes).data
    mistakes.raise_any()
    log = document.get("log") if isinstance(document, dict) else None
    if not (isinstance(log, dict) and isinstance(log.get("entries"), list)):
        raise LikewiseError(f"{name}: is not a HAR file, since it has no list at log.entries")
    entries, starts = [], []
    for number, given in enumerate(log["entries"], 1):
        try:
            entries.append(_entry(number, given))
            starts.append(_start_of(given))
        except _Malformed as cause:
            raise LikewiseError(f"{name}: entry {number}: {cause}") from None
    return entries if None in starts else sorted(entries, key=lambda entry: starts[entry.number - 1] or 0)


class _Malformed(Exception):
    """What is wrong with an entry."""


def _part(holder: Any, key: str, kind: type, *, needed: bool = False) -> Any:
    if not isinstance(holder, dict):
        raise _Malformed(f"what holds `{key}` should be an object")
    if holder.get(key) is None and not needed:
        return kind()
    if not isinstance(holder.get(key), kind):
        raise _Malformed(f"`{key}` should be {_KINDS[kind]}")
    return holder[key]


def _start_of(given: Any) -> float | None:
    try:
        return datetime.fromisoformat(_part(given, "startedDateTime", str)).timestamp()
    except (ValueError, OverflowError):
        return None


def _entry(number: int, given: Any) -> Entry:
    request, response = _part(given, "request", dict, needed=True), _part(given, "response", dict)
    try:
        url = urlsplit(_part(request, "url", str, needed=True))
    except ValueError:
        raise _Malformed("`url` is not a URL") from None
    posted, content = _part(request, "postData", dict), _part(response, "content", dict)
    headers, reply_headers = _headers(request, posted, "cookie"), _headers(response, content, "set-cookie")
    body = _content(posted)
    form = _form(headers, body, _part(posted, "params", list))
    is_missing = not body and form is None and header(headers, "content-length") not in ("", "0")
    return Entry(
        number=number,
        method=_part(request, "method", str, needed=True).upper(),
        url=url,
        headers=headers,
        body=None if is_missing else body,
        form=form,
        status=_part(response, "status", int),
        reply_headers=reply_headers,
        reply=_content(content),
    )


def _headers(message: Any, content: Any, cookie_header: str) -> Headers:
    """Its headers, with what some tools note only beside them. Firefox joins repeated ones with line breaks."""
    headers = [
        (name.lower(), line)
        for name, value in _pairs(message, "headers")
        for line in value.split("\n")
        if not name.startswith(":")
    ]
    if not header(headers, cookie_header):
        headers += [(cookie_header, f"{name}={value}") for name, value in _pairs(message, "cookies")]
    if not header(headers, "content-type") and (given := _part(content, "mimeType", str)):
        headers.append(("content-type", given))
    return headers


def _pairs(message: Any, key: str) -> list[tuple[str, str]]:
    return [(_part(each, "name", str), _text(each, "value")) for each in _part(message, key, list)]


def _text(holder: Any, key: str) -> str:
    """Text that can be encoded. JSON can hold half of a character, as where a tool cut a body short."""
    given = holder.get(key)
    text = str(given) if isinstance(given, int | float) else _part(holder, key, str)
    try:
        return to_text(to_bytes(text))
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()


def _content(holder: Any) -> bytes:
    data = to_bytes(_text(holder, "text"))
    try:
        return base64.b64decode(data + b"==") if holder.get("encoding") == "base64" else data
    except ValueError:
        raise _Malformed("`text` is not the base64 that its `encoding` says") from None


def _form(headers: Headers, body: bytes, params: list[Any]) -> tuple[FormField, ...] | None:
    """The fields of a form. Its text counts before its `params`, which only some tools decode."""
    kind = media_type(headers)
    if kind == MULTIPART and body:
        head = to_bytes(f"Content-Type: {header(headers, 'content-type')}\r\n\r\n")
        parts: Any = BytesParser(policy=HTTP).parsebytes(head + body).iter_parts()
        fields = (
            FormField(
                name=str(part.get_param("name", "", "content-disposition")),
                content=part.get_payload(decode=True) or b"",
                filename=part.get_filename(),
                type="" if part.get_filename() is None else str(part.get("content-type", "")),
            )
            for part in parts
        )
        return tuple(fields) or None
    if kind == URL_FORM and body:
        if body.startswith((b"{", b"[", b"<")) or b"=" not in body:  # as curl labels any body
            return None
        pairs = parse_qsl(to_text(body), keep_blank_values=True, errors="surrogateescape")
        return tuple(FormField(name, to_bytes(value)) for name, value in pairs)
    if kind not in (URL_FORM, MULTIPART) or not params:
        return None
    decoded = unquote_plus if kind == URL_FORM else str
    return tuple(
        FormField(
            name=decoded(_part(each, "name", str)),
            content=to_bytes(decoded(_text(each, "value"))),
            filename=_part(each, "fileName", str) or None,
            type=_part(each, "contentType", str),
        )
        for each in params
    )

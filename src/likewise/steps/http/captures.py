"""Taking the values that a step's `capture` names out of its reply."""

import json
from decimal import Decimal
from urllib.parse import unquote

from likewise.core.case import Capture
from likewise.core.content import Content, read_content
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.text import to_text
from likewise.observe.network.headers import cookie_parts
from likewise.observe.network.messages import Headers
from likewise.steps.http.filling import Value


def captured(capture: Capture, headers: Headers, body: Content) -> Value | None:
    """The value that the capture finds, if it finds one."""
    if capture.kind == "json":
        return _by_path(capture.source, read_content(body))
    if capture.kind == "header":
        text = next(iter(_values_of(capture.source, headers)), None)
    elif capture.kind == "cookie":
        text = _cookies_in(headers).get(capture.source)
    elif capture.header:
        text = _by_pattern(capture.source, "\n".join(_values_of(capture.header, headers)))
    else:
        text = _by_pattern(capture.source, to_text(read_content(body)))
    return None if text is None else Value.of_text(text)


def _values_of(header: str, headers: Headers) -> list[str]:
    return [value for name, value in headers if name == header.lower()]


def _cookies_in(headers: Headers) -> dict[str, str]:
    """The cookies that a reply sets, decoded as a page's script does before it copies one into a header."""
    pairs = (cookie_parts(line)[0].partition("=") for line in _values_of("set-cookie", headers))
    return {name.strip(): unquote(value.strip(), errors="surrogateescape") for name, _, value in pairs}


def _by_pattern(pattern: str, text: str) -> str | None:
    try:
        found = compile_pattern(pattern).search(text, timeout=seconds_allowed(text))
    except TimeoutError:
        return None
    return found[1 if found.re.groups else 0] if found else None


def _by_path(path: str, body: bytes) -> Value | None:
    import jsonpath

    try:
        document = json.loads(body, parse_float=Decimal)
        if isinstance(document, str):  # the library would parse it as a document of its own
            return Value.of_text(document) if path.strip() == "$" else None
        found = jsonpath.match(path, document)
    except (jsonpath.JSONPathError, ValueError, TypeError, ArithmeticError, RecursionError):
        return None
    if found is None or found.obj is None:
        return None
    if isinstance(found.obj, str):
        return Value(found.obj.encode(errors="backslashreplace").decode(), json.dumps(found.obj))
    text = str(found.obj) if isinstance(found.obj, Decimal) else json.dumps(found.obj, default=float)
    return Value(text, text)

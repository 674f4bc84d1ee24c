"""Taking the values that a step's `capture` names out of its reply."""

import json
from decimal import Decimal

from likewise.core.case import Capture
from likewise.core.content import Content, read_content
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.text import to_text
from likewise.observe.network.messages import Headers
from likewise.steps.http.filling import Value


def captured(capture: Capture, headers: Headers, body: Content) -> Value | None:
    """The first value that the capture finds, if it finds one."""
    if capture.kind == "header":
        return next((Value.of_text(value) for name, value in headers if name == capture.source.lower()), None)
    if capture.kind == "json":
        return _by_path(capture.source, read_content(body))
    text = to_text(read_content(body))
    try:
        found = compile_pattern(capture.source).search(text, timeout=seconds_allowed(text))
    except TimeoutError:
        return None
    value = found[1 if found.re.groups else 0] if found else None
    return None if value is None else Value.of_text(value)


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

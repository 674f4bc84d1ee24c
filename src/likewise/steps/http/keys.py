"""The keys of an `http` step, and how they become a Request and are written back."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from likewise.core.case import Capture, FormField, Request
from likewise.core.content import read_content
from likewise.core.errors import did_you_mean
from likewise.core.text import to_text
from likewise.steps.http.filling import NAME as CAPTURE_NAME
from likewise.steps.http.filling import STUB, VARIABLE, names_in
from likewise.suite.cases.defaults import Settings
from likewise.suite.cases.each import Each
from likewise.suite.cases.fixtures import Sources, content_as_data
from likewise.suite.cases.http_stubs import body_as_json
from likewise.suite.formats.document import Spot
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import ANYTHING, Rows, checked, either, list_of, mapping, one_of, table, text
from likewise.suite.schema.values import CONTENT, HEADER_NAME, HEADERS, NAME, PATTERN, SOURCE, TEXT

_BODIES = ("body", "json", "form")
_FILLED = ("http", "headers", *_BODIES)


def _capture_name(name: str) -> None:
    if not re.fullmatch(CAPTURE_NAME, name):
        raise ValueError("should be a name of letters, digits and _")


def _one_place(capture: dict[str, str]) -> None:
    if not capture or ("cookie" in capture and len(capture) > 1):
        raise ValueError("needs a cookie alone, or else a header, a pattern or both")


_UPLOAD: Rows = {
    **SOURCE,
    "filename": (TEXT, "The name that the file is sent under; that of its source or its field if left out."),
    "type": (NAME, "Its content type; application/octet-stream if left out."),
}
_FILE = checked(table(_UPLOAD), one_of(*SOURCE))
_ONE_FIELD = either("text, or a file such as {from: PATH}", text=TEXT, table=_FILE)
_FIELD = either("text, a file such as {from: PATH}, or a list", text=TEXT, table=_FILE, list=list_of(_ONE_FIELD))
_FOUND_BY: Rows = {
    "header": (HEADER_NAME, "The header whose value is taken."),
    "cookie": (NAME, "The cookie that the reply sets, whose value is taken."),
    "pattern": (PATTERN, "A regular expression for the body or the header. Its first group is taken, or all of it."),
}
_CAPTURE = either(
    "a JSONPath, {header: NAME}, {cookie: NAME} or {pattern: ...}",
    text=text(constraints.not_blank, constraints.json_path),
    table=checked(table(_FOUND_BY), _one_place),
)
KEYS: Rows = {
    "http": (text(constraints.request_line), "A request to the side's server: a method and a target, as in GET /."),
    "headers": (HEADERS, "The request's headers."),
    "body": (CONTENT, "The request's body, as it is."),
    "json": (ANYTHING, "The request's body, as JSON."),
    "form": (mapping(TEXT, _FIELD), "The request's body, as a form. With a file, it is sent as multipart."),
    "as": (NAME, "The cookie jar that the request uses and fills."),
    "capture": (mapping(text(_capture_name), _CAPTURE), "Values of the reply, for {NAME} in later steps."),
}


def request_of(settings: Settings, each: Each | None, sources: Sources) -> Request:
    values = settings.values
    method, target = values["http"].split()
    if each:
        target = re.sub(r"\{each(\.name)?\}", lambda found: quote(each.fill(found[0])), target)
    request = Request(
        method=method,
        target=target,
        headers={str(name): str(value) for name, value in values.get("headers", {}).items()},
        jar=str(values.get("as", "")),
        capture={str(name): _capture(given) for name, given in values.get("capture", {}).items()},
    )
    given = [key for key in _BODIES if key in values]
    if given[1:]:
        settings.spot_of(given[1]).refuse(f"a request has only one of {' and '.join(given)}")
    if "body" in values:
        return request._replace(body=sources.content("body", values["body"], settings.spot_of("body"), each))
    if "json" in values:
        return request._replace(json=body_as_json(values["json"], settings.spot_of("json")))
    if "form" in values:
        fields = (
            _field(str(name), one, settings.spot_of("form").at(name), each, sources)
            for name, several in values["form"].items()
            for one in (several if isinstance(several, list) else [several])
        )
        return request._replace(form=tuple(fields))
    return request


def _capture(given: str | dict[str, str]) -> Capture:
    if isinstance(given, str):
        return Capture("json", str(given))
    if "pattern" in given:
        return Capture("pattern", str(given["pattern"]), header=str(given.get("header", "")))
    return Capture("header", str(given["header"])) if "header" in given else Capture("cookie", str(given["cookie"]))


def _capture_as_data(capture: Capture) -> object:
    if capture.kind == "json":
        return capture.source
    return {capture.kind: capture.source} | ({"header": capture.header} if capture.header else {})


def _field(name: str, given: str | dict[str, str], spot: Spot, each: Each | None, sources: Sources) -> FormField:
    content = sources.content(name, given, spot, each)
    if isinstance(given, str):
        return FormField(name, content)
    source = given.get("from", name)
    filename = given.get("filename", (each.fill(source) if each else source).rpartition("/")[2])
    return FormField(name, content, filename=str(filename), type=str(given.get("type", "")))


def check_steps(steps: Sequence[Settings]) -> None:
    """Refuse requests that want two servers of one side, or that would be sent with a `{name}` left unfilled."""
    envs: dict[str | None, object] = {}
    captured = {name for step in steps for name in step.values.get("capture", ())}
    due, unused = set(captured), captured.difference(*(_names_at(step, *_FILLED) for step in steps))
    for step in steps:
        values = step.values
        if envs.setdefault(values.get("by"), values.get("env", {})) != values.get("env", {}):
            step.spot_of("http").refuse("one server answers all of a case's requests, so they need the same env")
        for name in sorted(due & _names_at(step, *_FILLED)):
            step.spot_of("http").refuse(f"{{{name}}} is used before the step that captures it has run")
        due -= values.get("capture", {}).keys()
        for key in _FILLED:
            for name in sorted(_names_at(step, key) - captured):
                if key not in _BODIES:
                    cure = "; as text in a target, braces are %7B and %7D" if key == "http" else ""
                    step.spot_of(key).refuse(f"no step captures {{{name}}}{did_you_mean(name, captured)}{cure}")
                elif near := did_you_mean(name, unused):  # a body may hold braces of its own
                    step.spot_of(key).refuse(f"no step captures {{{name}}}{near}; if it is text, rename that capture")


def _names_at(step: Settings, *keys: str) -> set[str]:
    """The names in braces under these keys that only a capture could fill."""
    names = names_in(json.dumps([step.values.get(key) for key in keys], default=str))
    return {name for name in names if name != "each" and not name.startswith((VARIABLE, STUB))}


def request_as_data(request: Request) -> dict[str, Any]:
    captures = {name: _capture_as_data(capture) for name, capture in request.capture.items()}
    data: dict[str, Any] = {"http": request.line, "as": request.jar, "headers": request.headers}
    data = {key: value for key, value in data.items() if value}
    if request.body:
        data["body"] = content_as_data(request.body)
    if request.json is not None:
        data["json"] = json.loads(request.json)
    if request.form is not None:
        fields: dict[str, list[object]] = {}
        for field in request.form:
            fields.setdefault(field.name, []).append(_field_as_data(field))
        data["form"] = {name: given if given[1:] else given[0] for name, given in fields.items()}
    return data | ({"capture": captures} if captures else {})


def _field_as_data(field: FormField) -> object:
    if field.filename is None:
        return to_text(read_content(field.content))
    content = content_as_data(field.content)
    given = {"text": content} if isinstance(content, str) else content
    return given | {"filename": field.filename} | ({"type": field.type} if field.type else {})

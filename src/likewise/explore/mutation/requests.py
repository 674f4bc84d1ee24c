"""Mutating an HTTP request: its method, its path, its parameters, its body, and whose cookies it carries."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from likewise.core.case import Case, FormField, Request, Step
from likewise.core.text import to_bytes, to_text
from likewise.explore.mutation.mutator import Mutator
from likewise.explore.mutation.numbers import mutated_number, number_in
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.text import mutated_text
from likewise.explore.mutation.words import NUMBER
from likewise.steps.http.filling import names_in, texts_of
from likewise.suite.formats.arguments import json_text

T = TypeVar("T")
_METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
_PARAMETERS = ("", "0", "-1", "1.5", "01", "a", "true", "null", "é", " ", "2147483648", "9" * 20)
_OF_EACH_TYPE: tuple[Any, ...] = (None, True, 0, 1.5, "", "a", [], {})
_NOBODY = "nobody"  # a jar that no step has filled


class RequestMutator(Mutator):
    kind = "request"

    def texts(self, step: Step) -> list[str]:
        assert step.request
        request = step.request
        path, pairs = _parts(request.target)
        in_target = [path.removeprefix("/"), *(pair.partition("=")[2] for pair in pairs)]
        in_json = [value for document in _document(request) for value in _leaves(document) if isinstance(value, str)]
        others = texts_of(request._replace(target="", json=None))
        return [text for text in (*map(unquote, in_target), *in_json, *others) if text]

    def mutated_within(self, case: Case, at: int, supply: Supply) -> Case:
        """The case up to a changed request, or with that request after the original, whose captures the rest needs."""
        step = self.mutated(case.steps[at], supply._replace(others=case.steps))
        assert step.request
        step = step._replace(request=step.request._replace(capture={}))
        if supply.chance.random() < 0.75 or not case.steps[at + 1 :]:
            return case._replace(steps=(*case.steps[:at], step))
        return case._replace(steps=(*case.steps[: at + 1], step._replace(fixtures=()), *case.steps[at + 1 :]))

    def mutated(self, step: Step, supply: Supply) -> Step:
        assert step.request
        request = step.request
        weights: dict[Callable[[Request, Supply], Request], float] = {
            _with_other_method: 2,
            _with_other_path: 3,
            _with_other_query: 5 if "?" in request.target else 0.2,
            _with_other_json: 6 if _document(request) else 0,
            _with_other_form: 6 if request.form else 0,
            _with_other_body: 1 if request.json or request.body else 0,
            _without_a_header: 1 if request.headers else 0,
            _with_other_jar: 2 if any(each.request and each.request.jar for each in supply.others) else 0.5,
        }
        changed = supply.chance.choices(list(weights), list(weights.values()))[0](request, supply)
        return _with_request(step, changed) if _names_of(changed) <= _names_of(request) else step

    def shown(self, step: Step) -> str:
        assert step.request
        return step.request.title

    def features(self, step: Step) -> set[str]:
        return {self.shown(step)}

    def smaller(self, step: Step) -> Iterator[Step]:
        """Only whole parts are dropped, since each try starts two servers."""
        assert step.request
        return (_with_request(step, request) for request in _smaller_requests(step.request))


def loses_a_capture(steps: Sequence[Step], kept: Sequence[int]) -> bool:
    """Whether one of the kept steps would be left with a `{name}` that only a dropped step fills."""
    lost = {name for step in steps if step.request for name in step.request.capture}
    for step in (steps[at] for at in kept):
        used = {name for value in step.env.values() for name in names_in(value or "")}
        if lost & (used | (_names_of(step.request) if step.request else set())):
            return True
        lost -= set(step.request.capture if step.request else ())
    return False


def _names_of(request: Request) -> set[str]:
    return {name for text in texts_of(request) for name in names_in(text)}


def _with_request(step: Step, request: Request) -> Step:
    """The step with this request. A length that was written for another body goes."""
    assert step.request
    if (request.body, request.json, request.form) != (step.request.body, step.request.json, step.request.form):
        request = request._replace(headers=_headers_but(request, "content-length"))
    return step._replace(request=request)


def _headers_but(request: Request, unwanted: str) -> dict[str, str]:
    return {name: value for name, value in request.headers.items() if name.lower() != unwanted.lower()}


def _with_other_method(request: Request, supply: Supply) -> Request:
    return request._replace(method=supply.chance.choice([each for each in _METHODS if each != request.method]))


def _with_other_jar(request: Request, supply: Supply) -> Request:
    jars = sorted({step.request.jar for step in supply.others if step.request} - {request.jar})
    return request._replace(jar=supply.chance.choice([*jars, *jars, _NOBODY]))


def _without_a_header(request: Request, supply: Supply) -> Request:
    return request._replace(headers=_headers_but(request, supply.chance.choice(list(request.headers))))


def _with_other_path(request: Request, supply: Supply) -> Request:
    chance, (path, pairs) = supply.chance, _parts(request.target)
    paths = [path.removesuffix("/") if path[1:].endswith("/") else path + "/"] * 2
    if path.startswith("/"):
        segments = path.split("/")
        at = chance.randrange(1, len(segments))
        before, segment, after = segments[:at], segments[at], segments[at + 1 :]
        is_parameter = bool(names_in(segment) or NUMBER.fullmatch(segment))
        others = [_in_a_target(segment, supply) for _ in range(4)] if is_parameter else [segment.upper()]
        paths += ("/".join([*before, other, *after]) for other in (*others, "/" + segment))
    return request._replace(target=_target(chance.choice(paths), pairs))


def _with_other_query(request: Request, supply: Supply) -> Request:
    path, pairs = _parts(request.target)

    def changed(pair: str) -> str:
        name, _, value = pair.partition("=")
        return f"{name}={_in_a_target(value, supply)}"

    return request._replace(target=_target(path, _reshaped(pairs, changed, supply) if pairs else ["a=1"]))


def _with_other_form(request: Request, supply: Supply) -> Request:
    def changed(field: FormField) -> FormField:
        text = to_text(field.content) if isinstance(field.content, bytes) else ""
        return field._replace(content=to_bytes(_other_parameter(text, supply)))

    return request._replace(form=tuple(_reshaped(request.form or (), changed, supply)))


def _with_other_json(request: Request, supply: Supply) -> Request:
    return request._replace(json=json_text(_other_value(_document(request)[0], supply)))


def _with_other_body(request: Request, supply: Supply) -> Request:
    """A body that is empty, cut short or changed as text, or JSON under another content type."""
    text = request.json or (to_text(request.body) if isinstance(request.body, bytes) else "")
    texts, headers = ["", text[:-1], text if request.json else mutated_text(text, supply)], request.headers
    other = supply.chance.choice(texts)
    if request.json:
        content_type = "text/plain" if other == text else "application/json"
        headers = _headers_but(request, "content-type") | {"Content-Type": content_type}
    return request._replace(json=None, body=to_bytes(other), headers=headers)


def _reshaped(items: Sequence[T], changed: Callable[[T], T], supply: Supply) -> list[T]:
    """The items with one of them missing, changed, or repeated with another value."""
    at = supply.chance.randrange(len(items))
    item, other = items[at], changed(items[at])
    return [*items[:at], *supply.chance.choice([[], [other], [other], [item, other]]), *items[at + 1 :]]


def _in_a_target(text: str, supply: Supply) -> str:
    return quote(to_bytes(_other_parameter(unquote(text), supply)), safe="")


def _other_parameter(text: str, supply: Supply) -> str:
    if names_in(text) or supply.chance.random() < 0.5:
        return supply.chance.choice(_PARAMETERS)
    return str(mutated_number(number_in(text), supply)) if NUMBER.fullmatch(text) else _other_text(text, supply)


def _other_text(text: str, supply: Supply) -> str:
    return mutated_text(text, supply).encode(errors="replace").decode()


def _other_value(value: Any, supply: Supply) -> Any:
    """A JSON value with one part missing, added, at a boundary or of another type."""
    chance, luck = supply.chance, supply.chance.random()
    if isinstance(value, dict) and value and luck < 0.93:
        key = chance.choice(list(value))
        if luck < 0.2:
            return {name: item for name, item in value.items() if name != key}
        return value | ({"a": 1} if luck < 0.25 else {key: _other_value(value[key], supply)})
    if isinstance(value, list) and value and luck < 0.8:
        return _reshaped(value, lambda item: _other_value(item, supply), supply)
    if isinstance(value, bool) and luck < 0.5:
        return chance.choice([not value, json.dumps(value), int(value)])
    if type(value) in (int, float) and luck < 0.7:
        return str(value) if luck < 0.15 else mutated_number(value, supply)
    if isinstance(value, str) and luck < 0.5:
        return _other_parameter(value, supply)
    return chance.choice([each for each in (*_OF_EACH_TYPE, [value]) if type(each) is not type(value)])


def _smaller_requests(request: Request) -> Iterator[Request]:
    path, pairs = _parts(request.target)
    if request.json is not None or request.form is not None or request.body:
        yield request._replace(json=None, form=None, body=b"")
    yield from (request._replace(headers=_headers_but(request, name)) for name in request.headers)
    yield from (request._replace(target=_target(path, fewer)) for fewer in _each_without_one(pairs))
    yield from (request._replace(form=tuple(fewer)) for fewer in _each_without_one(request.form or ()))
    for document in _document(request):
        yield from (request._replace(json=json_text(smaller)) for smaller in _smaller_documents(document))
    if isinstance(request.body, bytes) and (lines := request.body.splitlines(keepends=True))[1:]:
        yield from (request._replace(body=b"".join(fewer)) for fewer in _each_without_one(lines))


def _smaller_documents(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from map(dict, _each_without_one(list(value.items())))
        yield from (value | {key: smaller} for key, item in value.items() for smaller in _smaller_documents(item))
    elif isinstance(value, list):
        yield from _each_without_one(value)
        for at, item in enumerate(value):
            yield from ([*value[:at], smaller, *value[at + 1 :]] for smaller in _smaller_documents(item))


def _each_without_one(items: Sequence[T]) -> Iterator[list[T]]:
    """The items without either half, if they are many, and then without each one."""
    half = len(items) // 2
    yield from (list(items[:half]), list(items[half:])) if half > 1 else ()
    yield from ([*items[:at], *items[at + 1 :]] for at in range(len(items)))


def _parts(target: str) -> tuple[str, list[str]]:
    path, _, query = target.partition("?")
    return path, query.split("&") if query else []


def _target(path: str, pairs: Sequence[str]) -> str:
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def _document(request: Request) -> list[Any]:
    """A list of the request's JSON body, which is empty if it has none, or one that Python would not write back."""
    try:
        json.dumps(document := json.loads(request.json or ""), allow_nan=False)
    except ValueError:
        return []
    return [document]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        yield from (leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item))
    else:
        yield value

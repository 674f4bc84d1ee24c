"""Comparing JSON by value, less the ignored paths and within a tolerance."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from likewise.core.case import Tolerance
from likewise.core.content import Content, read_content
from likewise.core.declaration import Declaration, Ignore
from likewise.core.errors import LikewiseError
from likewise.core.patterns import refuse_huge
from likewise.core.text import visible
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.json_text import IGNORED, MAX_DEPTH, parse, scalar_text, spelt
from likewise.judge.comparators.tolerance import within

Steps = tuple[str | int, ...]


def compare_document(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return compare_json(ref, port, options["tolerance"], ignores, lines=False)


def compare_lines(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return compare_json(ref, port, options["tolerance"], ignores, lines=True)


def compare_json(
    ref: Content, port: Content, tolerance: Tolerance | None, ignores: tuple[Ignore, ...], *, lines: bool
) -> Compared:
    used: set[Declaration] = set()
    sides, causes = [], {}
    identical = ref == port
    for side, content in [("both sides", ref)] if identical else [("the reference", ref), ("the port", port)]:
        data = read_content(content)
        records = [line for line in data.split(b"\n") if line.strip(b" \t\r")] if lines else [data]
        try:
            documents = [parse(record) for record in records]
        except ValueError as error:
            causes[side] = error
        else:
            sides.append([without_ignored(document, ignores, used) for document in documents])
    if causes:
        why = "; ".join(f"{side}: {cause}" for side, cause in causes.items())
        return Compared(ref, port, note=f"did not parse ({why}) and was compared as bytes", used=frozenset(used))
    first = None if identical else _reconcile(sides[0], sides[1], tolerance)
    summary = ""
    if first:
        record = f" of record {int(first[0]) + 1}" if lines else ""
        summary = f"first differs at {_json_path(first[1:])}{record}"
    texts = ["".join(spelt(document, valid=False) + "\n" for document in documents) for documents in sides]
    shown = [text.encode("utf-8", "backslashreplace") for text in texts]
    return Compared(shown[0], shown[-1], summary=summary, used=frozenset(used))


def _reconcile(ref: Any, port: Any, tolerance: Tolerance | None) -> Steps | None:
    """Give the port the reference's numbers where they are close, and find the first place that still differs."""
    if isinstance(ref, dict):
        shared, keys = ref.keys() & port.keys(), sorted(ref | port)
    else:
        shared, keys = set(range(min(len(ref), len(port)))), list(range(max(len(ref), len(port))))
    first = None
    for key in keys:
        below: Steps | None = ()
        if key in shared:
            a, b = ref[key], port[key]
            if isinstance(a, dict | list) or isinstance(b, dict | list):
                below = _reconcile(a, b, tolerance) if type(a) is type(b) else ()
            elif tolerance and isinstance(a, Decimal) and isinstance(b, Decimal) and within(tolerance, a, b):
                port[key], below = a, None
            elif scalar_text(a) == scalar_text(b):
                below = None
        if first is None and below is not None:
            first = (key, *below)
    return first


def _json_path(steps: Steps) -> str:
    parts = (f".{step}" if str(step).isidentifier() else f"[{scalar_text(step)}]" for step in steps)
    return visible("$" + "".join(parts))


def without_ignored(document: Any, ignores: tuple[Ignore, ...], used: set[Declaration]) -> Any:
    matches = []
    for ignore in ignores:
        found = _find(ignore, document) if ignore.what == "json" else []
        matches += found
        if found:
            used.add(ignore.declaration)
    if any(match.parent is None for match in matches):
        return IGNORED
    places = [(match.parent.obj, match.parts[-1]) for match in matches]
    for container, key in places:
        if isinstance(container, dict):
            container.pop(key, None)
        else:
            container[key] = IGNORED  # it keeps its place, so that the elements after it keep theirs
    for container, _ in places:
        while isinstance(container, list) and container and container[-1] is IGNORED:
            container.pop()
    return document


def _find(ignore: Ignore, document: Any) -> list[Any]:
    from jsonpath import JSONPathError

    try:
        # The library would parse a string as a document of its own.
        return list(_compile(ignore.target).finditer(None if isinstance(document, str) else document))
    except (JSONPathError, ArithmeticError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise LikewiseError(f"{ignore.declaration.place}: {ignore.target} cannot be applied: {cause}") from None


@lru_cache(maxsize=256)
def _compile(path: str) -> Any:
    from jsonpath import JSONPathEnvironment

    class Exact(JSONPathEnvironment):
        max_recursion_depth = MAX_DEPTH + 2

        def compare(self, left: object, operator: str, right: object) -> bool:
            # A filter's 0.1 is a float, and would not equal the document's exact 0.1.
            left, right = (Decimal(repr(side)) if isinstance(side, float) else side for side in (left, right))
            return super().compare(left, operator, right)

    for text in re.findall(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", path):
        refuse_huge(text)  # a filter may use it as a regular expression
    environment = Exact()
    compiled = environment.compile(path)
    environment.strict = True  # or the index 0 would select the key "0"; set sooner, it would narrow the syntax too
    return compiled

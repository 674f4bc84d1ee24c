"""The `result` channel: from a probe's reply to one spelling of each of its parts, and where two replies differ."""

import re
from decimal import Decimal
from typing import Any

from likewise.core.case import Call, Tolerance
from likewise.core.content import Content, read_content
from likewise.core.errors import LikewiseError
from likewise.core.text import counted
from likewise.core.verdict import Difference
from likewise.judge.comparators.json_paths import without_ignored
from likewise.judge.comparators.json_text import parse, parse_spelt, scalar_text, spelt
from likewise.judge.comparators.json_values import FIRST_DIFFERS, compare_document
from likewise.judge.comparators.table import Comparison
from likewise.steps.call.cells import TAGS, Narrowing, drop_ignored_columns, without_types

_LABELS = {
    "value": b"returned ",
    "error": b"raised ",
    "fault": b"could not answer: ",
    "args": b"args became ",
    "kwargs": b"kwargs became ",
    "kept": b"kept objects became ",
}
_SUBJECTS = {"args": "args differ", "kwargs": "kwargs differ", "kept": "kept objects differ"}
_DEEDS = {"error": "raised an error", "fault": "could not answer"}
_TABLE = re.compile(b'"\\$(?:%s)"' % "|".join(tag[1:] for tag in TAGS).encode())
_STRING_OR_DIGIT = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|([0-9])')
_ESCAPE = re.compile(rb'\\(?:(n(?!"))|.)')  # the group is a line break that does not end its string
_LONGEST_LINE = 80
_UNORDERED = ("$set", "$dict")
_NOT_FINITE = {b"NaN", b"Infinity", b"-Infinity"}
_MOST_PLAIN_DIGITS = 21  # a float with more is written with an exponent
_FLOAT_NAMES = {"nan": "NaN", "inf": "Infinity", "infinity": "Infinity", "-inf": "-Infinity", "-infinity": "-Infinity"}


def parts_of(comparison: Comparison, result: Content, other: Content, side: str) -> dict[str, bytes]:
    """A reply's parts in one spelling. Masks get each by itself, so that none can turn an error into a value."""
    compare, theirs = comparison.compare, read_content(other)
    try:
        reply = parse_spelt(read_content(result))
    except ValueError as error:
        raise LikewiseError(f"{side} gave a result that cannot be compared: {error}") from None
    if "kept" in reply and not _kept_counts(comparison, reply["kept"], theirs, side):
        del reply["kept"]
    loose, classes = compare.result == "loose", b'"$class"' in theirs
    parts = {str(name): _normal(part, loose, classes) for name, part in reply.items()}
    if "value" in parts and comparison.json_ignores:
        parts["value"] = _less_ignored(comparison, parts["value"])
    if "kept" in parts and comparison.json_ignores:
        parts["kept"] = {name: _less_ignored(comparison, state) for name, state in parts["kept"].items()}
    if "error" in parts and compare.errors is not True:
        parts["error"] = {"type": parts["error"]["type"]} if compare.errors == "type" else "an error"
    return {name: _as_bytes(parts[name]) for name in _LABELS if name in parts}


def _kept_counts(comparison: Comparison, kept: Any, other: bytes, side: str) -> bool:
    """Whether the changes to kept objects are compared. Equal ones are left out, so that older pins hold."""
    try:
        theirs = parse_spelt(other)
    except ValueError:
        return False
    if "kept" not in theirs and kept:
        comparison.notes.append(f"{side} changed a kept object, which is not compared: the other side reports none")
    return "kept" in theirs and _as_bytes(theirs["kept"]) != _as_bytes(kept)


def _less_ignored(comparison: Comparison, value: Any) -> Any:
    exact = parse(_as_bytes(value))  # a path may test a number
    value = without_ignored(exact, comparison.json_ignores, comparison.used)
    drop_ignored_columns(value)
    return value


def holds_a_number(reply: bytes) -> bool:
    return any(token[1] for token in _STRING_OR_DIGIT.finditer(reply))


def settled(text: bytes) -> bytes:
    """A part after masks, which may have changed the order that a set is written in."""
    try:
        return _as_bytes(_normal(parse_spelt(text), loose=False, classes=True))
    except ValueError:
        return text


def by_order(text: bytes, tag: str) -> tuple[list[str], list[str]]:
    """The texts of a part that have a place of their own, and those whose place depends on what `tag` stands for."""
    ordered, unordered = list[str](), list[str]()

    def sort_out(value: Any, path: str) -> None:
        if isinstance(value, list):
            for at, item in enumerate(value):
                sort_out(item, f"{path}\0{at}")
        elif not isinstance(value, dict):
            ordered.append(scalar_text(value))
        else:
            for key, item in sorted(value.items(), key=lambda member: member[0]):
                if key in _UNORDERED and isinstance(item, list):
                    unordered.extend(f"{path}\0{spelt(member, valid=True)}" for member in item)
                elif re.search(tag, key):
                    unordered.append(f"{path}\0{key}\0{spelt(item, valid=True)}")
                else:
                    sort_out(item, f"{path}\0{key}")

    try:
        sort_out(parse(text), "")
    except ValueError:
        return [text.decode("utf-8", "surrogateescape")], []
    return ordered, unordered


def result_difference(
    ref: dict[str, bytes], port: dict[str, bytes], tolerance: Tolerance | None, step: int, call: Call
) -> Difference | None:
    """How the parts of two replies to a call differ, if they do beyond the tolerance."""
    shown, summaries = [b"", b""], []
    for part, label in _LABELS.items():
        given = {side: reply[part] for side, reply in enumerate((ref, port)) if part in reply}
        if not given:
            continue
        old, new, cell = _narrowed(given[min(given)], given[max(given)], tolerance)
        compared = compare_document(old, new, {"tolerance": tolerance}, ())
        texts = _with_lines_apart([read_content(compared.ref), read_content(compared.port)])
        if call.keep and part == "value" and len(given) == 1:
            texts = [b"the object to keep"]
        for side, text in zip(given, texts, strict=False):
            shown[side] += label + text.removesuffix(b"\n") + b"\n"
        if compared.ref != compared.port:
            where = cell or compared.summary.removeprefix(FIRST_DIFFERS).removesuffix(" at $")
            summaries.append(f"the {_SUBJECTS.get(part, f'{part} differs')}{where}")
        elif len(given) == 1 and part != "value":
            did = _DEEDS.get(part, f"changed its {part}")
            summaries.append(f"only the {'reference' if part in ref else 'port'} {did}")
    if shown[0] == shown[1] and not summaries:
        return None
    summary = (f"{call.name}: " if call.name else "") + "; ".join(summaries)
    return Difference("result", step, summary=summary, ref=shown[0], port=shown[1])


def _with_lines_apart(texts: list[bytes]) -> list[bytes]:
    """The texts with a break after each `\\n` in their strings, if one of those is too long to read on a line."""
    if not any(len(line) > _LONGEST_LINE and rb"\n" in line for text in texts for line in text.split(b"\n")):
        return texts
    return [_ESCAPE.sub(lambda found: found[0] + b"\n" if found[1] else found[0], text) for text in texts]


def _narrowed(ref: bytes, port: bytes, tolerance: Tolerance | None) -> tuple[bytes, bytes, str]:
    """Both parts with only the cells of their tables that differ, and words for where the first is."""
    if not (_TABLE.search(ref) and _TABLE.search(port)):
        return ref, port, ""
    try:
        old, new = parse_spelt(ref), parse_spelt(port)
    except ValueError:
        return ref, port, ""
    narrowing = Narrowing(tolerance)
    narrowing.narrow(old, new)
    more = f", and in {counted(narrowing.count - 1, 'more cell')}" if narrowing.count > 1 else ""
    return _as_bytes(old), _as_bytes(new), narrowing.first and f" at {narrowing.first}{more}"


def _normal(value: Any, loose: bool, classes: bool) -> Any:
    """A value in its one form. Without `classes`, which the other side does not name, only fields are compared."""
    if isinstance(value, list):
        return [_normal(item, loose, classes) for item in value]
    if isinstance(value, bytes):  # a number
        if value in _NOT_FINITE:
            return {"$float": value.decode()}
        return _loose_number(value) if loose else value
    if not isinstance(value, dict):
        return value
    value = {key: _normal(item, loose, classes) for key, item in value.items()}
    if len(value) != 1:
        return value
    ((tag, body),) = value.items()
    if tag == "$tuple" and loose:
        return body
    if tag in TAGS and loose and isinstance(body, dict):
        return without_types(tag, body)
    if tag == "$missing" and loose and body != "masked":
        return None
    if tag == "$float" and isinstance(body, str):
        return {tag: _FLOAT_NAMES.get(body.lower(), body)}
    if tag == "$object" and isinstance(body, dict):
        if "$value" in body:
            return body["$value"] if loose and all(key.startswith("$") for key in body) else value
        return {tag: {key: item for key, item in body.items() if classes or key != "$class"}}
    if tag == "$dict" and _has_plain_keys(body):
        return dict(body)
    if tag in _UNORDERED and isinstance(body, list):
        return {tag: sorted(body, key=lambda item: (_rank(item), spelt(item, valid=True)))}
    return value


def _loose_number(number: bytes) -> bytes:
    """The one spelling of an integer and of the float that equals it."""
    if len(number) > _MOST_PLAIN_DIGITS:
        number = scalar_text(Decimal(number.decode())).encode()
    return number.removesuffix(b".0")


def _has_plain_keys(pairs: Any) -> bool:
    if not (isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)):
        return False
    return len({key for key, _ in pairs if isinstance(key, str) and not key.startswith("$")}) == len(pairs)


def _rank(value: Any) -> tuple[int, Any]:
    """A sort key in which numbers go by value, so that those within a tolerance face each other."""
    if isinstance(value, dict):
        return 3, [(str(key), _rank(value[key])) for key in sorted(value)]
    if isinstance(value, list):
        return 2, [_rank(item) for item in value]
    return (1, Decimal(value.decode())) if isinstance(value, bytes) else (0, scalar_text(value))


def _as_bytes(value: Any) -> bytes:
    return spelt(value, valid=True).encode("utf-8", "backslashreplace")

"""The `numbers` comparator: text in which numbers agree by value, and runs of blanks may vary."""

import re
from decimal import Decimal
from typing import NamedTuple

from likewise.core.case import Tolerance
from likewise.core.content import Content, chunks_of, read_content
from likewise.core.text import counted, to_bytes, to_text
from likewise.judge.comparators.compared import Compared, Ignores, Options, unparsed
from likewise.judge.comparators.tolerance import Deviation, deviation, within

# A number stands alone. Digits that are part of a name, a version, a date, a time or a path belong to that word.
NUMBER = re.compile(
    r"""(?=[-+.0-9nNiI]) (?<![\w.+\-/\\\#@]) (?<![0-9]:) (?<![Vv]ersion\ ) (?<![Vv]ersion:\ ) (?<![Vv]ersion=)
    (?! [0-9]{3,}+[eEdD][0-9] | 0[eEdD][0-9]{2} | [0-9]++d[0-9] )  # a hash or a time span, more likely
    (   [-+]?+
        (?: (?> (?:0|[1-9][0-9]*+) (?:\.[0-9]*+)? | \.[0-9]++ ) (?:[eEdD][-+]?[0-9]{1,4})?+
            (?= (?: (?<!\.) (?!(?:a|b|rc|alpha|beta|dev|pre|post)\b) [^\W\d_]++ (?:/[^\W\d_]++)?+ )?+  # a unit
                (?! \w | [.:/+~\-]\w ) )
          | (?:nan|NaN|NAN|[iI]nfinity|inf|Inf|INF) (?! \w | [.:/+\-]\w )
        )
    )""",
    re.VERBOSE,
)
_INTEGER = re.compile(r"(\+?0|[-+]?[1-9][0-9]*)\.?")  # the point may be a full stop
_BLANKS = re.compile(r"[ \t]+")
_EXPONENTS = str.maketrans("dD", "ee")
_LONGEST_SHOWN = 40


class _Miss(NamedTuple):
    deviation: Deviation
    line: int
    place: int
    numbers: tuple[str, str]


def check(content: Content, options: Options, ignores: Ignores) -> Compared:
    return unparsed(b"", b"", {"both sides": "it holds a NUL byte"}) if _is_binary(content) else Compared(b"", b"")


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    if binary := [side for side, content in (("the reference", ref), ("the port", port)) if _is_binary(content)]:
        return unparsed(ref, port, dict.fromkeys(binary, "it holds a NUL byte"))
    old, new = _lines(ref), _lines(port)
    worst, missed, other_words = None, 0, 0
    for at, (a, b) in enumerate(zip(old, new, strict=False)):
        if a == b:
            continue
        ours, theirs = NUMBER.split(a), NUMBER.split(b)
        if ours[::2] != theirs[::2]:
            other_words = other_words or at + 1
            continue
        for index in range(1, len(ours), 2):
            pair = ours[index], theirs[index]
            if _agree(*pair, options["tolerance"]):
                theirs[index] = ours[index]
                continue
            missed += 1
            gap = deviation(options["tolerance"], *map(value_of, pair))
            if worst is None or gap > worst.deviation:
                worst = _Miss(deviation=gap, line=at + 1, place=index // 2 + 1, numbers=pair)
        new[at] = "".join(theirs)
    remarks = [f"the words first differ in line {other_words}"] if other_words else []
    if len(old) != len(new):
        remarks.append(f"the port has {'more' if len(new) > len(old) else 'fewer'} lines")
    if worst:
        remarks.append(_described(worst, missed))
    return Compared(to_bytes("\n".join(old)), to_bytes("\n".join(new)), "; ".join(remarks))


def value_of(number: str) -> Decimal:
    return Decimal(number.translate(_EXPONENTS))


def _is_binary(content: Content) -> bool:
    return any(b"\0" in chunk for chunk in chunks_of(content))


def _lines(content: Content) -> list[str]:
    return [_BLANKS.sub(" ", line).strip(" ") for line in to_text(read_content(content)).split("\n")]


def _agree(old: str, new: str, tolerance: Tolerance | None) -> bool:
    if old == new:
        return True
    a, b = value_of(old), value_of(new)
    if a.is_nan() and b.is_nan():
        return True
    if tolerance and a.is_finite() and not (_INTEGER.fullmatch(old) and _INTEGER.fullmatch(new)):
        return within(tolerance, a, b)
    return a == b and a.is_signed() == b.is_signed()


def _described(worst: _Miss, missed: int) -> str:
    old, new = (text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…" for text in worst.numbers)
    size = "integers must be equal" if all(map(_INTEGER.fullmatch, worst.numbers)) else str(worst.deviation)
    return (
        f"{counted(missed, 'number')} off, the worst in line {worst.line}, number {worst.place}: "
        f"{old} in the reference, {new} in the port ({size})"
    )

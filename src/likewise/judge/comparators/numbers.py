"""The `numbers` comparator: text in which numbers agree by value, and runs of blanks may vary."""

import re
from decimal import Decimal
from typing import NamedTuple

from likewise.core.case import Tolerance
from likewise.core.content import Content, chunks_of, read_content
from likewise.core.text import counted, to_bytes, to_text
from likewise.judge.comparators.compared import Compared, Ignores, Options, unparsed
from likewise.judge.comparators.tolerance import Deviation, deviation, within

_NO_VERSION = "".join(  # a lookbehind has one width, so each way to label a version needs its own
    rf"(?<!(?<!con)(?<!\bin)version{re.escape(joint)}{quote})"
    for joint in (" ", "=", ":", ": ", " = ", '": ')
    for quote in ("", "[\"']")
)
# A number stands alone. Digits that are part of a name, a version, a date, a time or a path belong to that word.
NUMBER = re.compile(
    rf"(?=[-+.0-9nNiI]) (?<![\w.+\-/\\\#@]) (?<![0-9]:) (?i:{_NO_VERSION})"
    r"""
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


class _Gap(NamedTuple):
    """Two numbers of unequal value, and their place among the numbers of a line."""

    deviation: Deviation
    line: int
    place: int
    numbers: tuple[str, str]


def check(content: Content, options: Options, ignores: Ignores) -> Compared:
    return unparsed(b"", b"", {"both sides": "it holds a NUL byte"}) if _is_binary(content) else Compared(b"", b"")


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    if binary := [side for side, content in (("the reference", ref), ("the port", port)) if _is_binary(content)]:
        return unparsed(ref, port, dict.fromkeys(binary, "it holds a NUL byte"))
    old, new, tolerance = _lines(ref), _lines(port), options["tolerance"]
    worst: dict[bool, _Gap] = {}  # by whether the numbers agree
    missed = other_words = 0
    for at, (a, b) in enumerate(zip(old, new, strict=False)):
        if a == b:
            continue
        ours, theirs = NUMBER.split(a), NUMBER.split(b)
        if ours[::2] != theirs[::2]:
            other_words = other_words or at + 1
            continue
        for index in range(1, len(ours), 2):
            pair = ours[index], theirs[index]
            if pair[0] == pair[1]:
                continue
            values = value_of(pair[0]), value_of(pair[1])
            if agree := _agree(*values, None if all(map(_INTEGER.fullmatch, pair)) else tolerance):
                theirs[index] = ours[index]
            else:
                missed += 1
            if agree and (missed or values[0] == values[1] or values[0].is_nan()):
                continue
            gap = deviation(tolerance, *values)
            if agree not in worst or gap > worst[agree].deviation:
                worst[agree] = _Gap(deviation=gap, line=at + 1, place=index // 2 + 1, numbers=pair)
        new[at] = "".join(theirs)
    remarks = [f"the words first differ in line {other_words}"] if other_words else []
    if len(old) != len(new):
        remarks.append(f"the port has {'more' if len(new) > len(old) else 'fewer'} lines")
    if missed:
        remarks.append(f"{counted(missed, 'number')} off, the worst {_described(worst[False])}")
    detail = f"within the tolerance, the worst is {_described(worst[True])}" if worst and not remarks else ""
    return Compared(to_bytes("\n".join(old)), to_bytes("\n".join(new)), summary="; ".join(remarks), detail=detail)


def value_of(number: str) -> Decimal:
    return Decimal(number.translate(_EXPONENTS))


def _is_binary(content: Content) -> bool:
    return any(b"\0" in chunk for chunk in chunks_of(content))


def _lines(content: Content) -> list[str]:
    text = _BLANKS.sub(" ", to_text(read_content(content))).replace(" \r\n", "\r\n")
    return [line.strip(" ") for line in text.split("\n")]


def _agree(a: Decimal, b: Decimal, tolerance: Tolerance | None) -> bool:
    if a.is_nan() and b.is_nan():
        return True
    if tolerance and a.is_finite():
        return within(tolerance, a, b)
    return a == b and a.is_signed() == b.is_signed()


def _described(worst: _Gap) -> str:
    old, new = (text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…" for text in worst.numbers)
    size = "integers must be equal" if all(map(_INTEGER.fullmatch, worst.numbers)) else str(worst.deviation)
    return f"in line {worst.line}, number {worst.place}: {old} in the reference, {new} in the port ({size})"

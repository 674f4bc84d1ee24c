"""Tolerances that hide faults planted in numbers."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from likewise.audit.baseline import agree
from likewise.audit.faults import Fault, line_of, spread, texts_of
from likewise.audit.findings import Remark
from likewise.audit.packed_numbers import packed_texts
from likewise.core.case import Case, Comparator, Compare
from likewise.core.observation import Observation
from likewise.core.text import counted
from likewise.judge.comparators.numbers import NUMBER, value_of
from likewise.table import TABLES

_MOST_FAULTS, _MOST_TEXTS, _EXAMPLES = 20, 400, 3
_LONG = 5  # digits of an integer that is an id, a count or a time, and no measurement
_A_TENTH, _ONE = "off by a tenth", "off by one"


def broad_tolerances(case: Case, seen: Observation) -> Iterator[Remark]:
    """A finding for each channel where most numbers may be off by a tenth, or any long integer by one."""
    case = case._replace(checks=())
    exact = _without_tolerances(case)
    if exact == case:
        return
    for word in dict.fromkeys(word for channel in TABLES.channels for word in channel.masks):
        for (sort, size), faults in _faults(case, seen, word).items():
            # What a mask or an ignore hides is not the tolerance's doing.
            planted = [(fault, fault.planted()) for fault in spread(faults, _MOST_FAULTS)]
            fair = [(fault, run) for fault, run in planted if not agree(exact, seen, run)]
            missed = [fault for fault, run in fair if agree(case, seen, run)]
            if missed and (size == _ONE or 2 * len(missed) > len(fair)):
                heading = f"the tolerance hides {len(missed)} of {counted(len(fair), sort)} in {word}"
                examples = dict.fromkeys(f"{_change(fault)} in {line_of(fault)}" for fault in missed[:_EXAMPLES])
                yield Remark("broad-tolerance", "\n".join([f"{heading} when they are {size}, such as", *examples]))


def _faults(case: Case, seen: Observation, word: str) -> dict[tuple[str, str], list[Fault]]:
    """The faults by sort, so that many exact integers do not outweigh a few loose fractions."""
    faults: dict[tuple[str, str], list[Fault]] = {}
    texts = [*texts_of(case, seen, word), *(packed_texts(seen) if word == "files" else ())]
    for text in spread(texts, _MOST_TEXTS):
        for match in spread(list(NUMBER.finditer(text.text)), _MOST_TEXTS):
            value, digits = value_of(match[0]), match[0].lstrip("+-")
            if not (value and value.is_finite()) or len(digits) > 100:
                continue
            if not digits.isdigit():
                sort, wrong = ("number", _A_TENTH), str(value * Decimal("1.1"))
            elif len(digits) >= _LONG:
                sort, wrong = ("long integer", _ONE), str(int(value) + 1)
            else:
                sort, wrong = ("integer", _A_TENTH), str(int(value) + max(1, abs(int(value)) // 10))
            faults.setdefault(sort, []).append(Fault(text, match.span(), wrong))
    return faults


def _change(fault: Fault) -> str:
    return f"{fault.replacement} for {fault.text.text[slice(*fault.span)]}"


def _without_tolerances(case: Case) -> Case:
    def exact(field: Any) -> Any:
        if not isinstance(field, Comparator) or field.name == "screen":
            return field
        options = {name: value for name, value in field.options.items() if name not in ("tolerance", "columns")}
        return field._replace(options=options)

    def exact_fields(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: None if name == "tolerance" else exact(field) for name, field in fields.items()}

    formats = tuple(each._replace(comparator=exact(each.comparator)) for each in case.compare.formats)
    return case._replace(
        compare=Compare(**exact_fields(case.compare._asdict()))._replace(formats=formats),
        steps=tuple(step._replace(compare=exact_fields(step.compare)) for step in case.steps),
    )

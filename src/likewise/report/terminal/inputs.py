"""A case's input on a terminal."""

from likewise.core.case import Case
from likewise.core.suite import Suite
from likewise.explain.spelling import key_to, spelt
from likewise.programs.secrets import secrets_hidden
from likewise.report.inputs import input_of
from likewise.report.terminal.printer import Printer
from likewise.report.wording import at_most

_ROOM, _ROOM_IN_FULL = 2000, 20_000  # characters
_MOST_LINES = 30
_MOST_LINES_OF_FIELD = 8


def print_input(printer: Printer, case: Case, suite: Suite, *, in_full: bool = False) -> None:
    room, most, most_of_field = (_ROOM_IN_FULL, None, None) if in_full else (_ROOM, _MOST_LINES, _MOST_LINES_OF_FIELD)
    with secrets_hidden(suite) as secrets:
        steps = input_of(case, room, secrets.hide if secrets else None)
    lines = []
    for number, fields in enumerate(steps):
        lines += [f"step {number}"] if steps[1:] else []
        for label, text in fields:
            lines += _field_lines(label, text, most_of_field)
    shown = [spelt(" ", line).text for line in at_most(lines, most)] or ["no arguments, stdin or files"]
    printer.section(f"input of {case.id}", [*shown, key] if (key := key_to(shown)) else shown)


def _field_lines(label: str, text: str, most: int | None) -> list[str]:
    if "\n" not in text:
        return [f"{label}: {text}"]
    lines = [f"| {line}" for line in text.removesuffix("\n").split("\n")]
    return [f"{label}:", *(f"  {line}" for line in at_most(lines, most))]

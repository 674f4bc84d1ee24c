"""Coverage on a terminal: the shares, and then the code that needs a case."""

from textwrap import dedent

from likewise.core.text import counted, some_of
from likewise.report.coverage_view import CoverageView, coverage_remarks, coverage_table
from likewise.report.terminal.printer import Printer

_MOST_LINES = 12
_MOST_LISTED = 15
_WIDEST = 140


def print_coverage(printer: Printer, view: CoverageView, *, stretches: int) -> None:
    coverage = view.coverage
    printer.table(coverage_table(coverage))
    found = sorted(coverage.stretches(), key=lambda stretch: -len(stretch[1]))
    for file, lines in found[:stretches]:
        _print_stretch(printer, view, file, lines)
    if stretches and found[stretches:]:
        printer.gap()
        printer.line(f"and {counted(len(found) - stretches, 'more place')} with unreached lines; --html shows all")
    failing = [
        f"{name}: {counted(len(file.failing.lines), 'line')} from line {min(file.failing.lines)}, run by "
        + some_of([id for marks, ids in file.cases.items() if marks.lines & file.failing.lines for id in ids])
        for name, file in coverage.files.items()
        if file.failing.lines
    ]
    printer.section("failing: run only by cases that prove nothing", failing, most=_MOST_LISTED)
    printer.section("take care", coverage_remarks(view), "bold yellow", most=_MOST_LISTED)


def _print_stretch(printer: Printer, view: CoverageView, file: str, lines: list[int]) -> None:
    """The stretch under the line before it, which is mostly the condition that no case met."""
    first, last, source = lines[0], lines[-1], view.source(file)
    owners = (
        name.partition(":")[2]
        for name, spans in view.coverage.measurement.functions.items()
        if any(span.file == file and span.first <= first and last <= span.last for span in spans)
    )
    place = f"{file}:{first}" + (f"-{last}" if last > first else "")
    printer.gap()
    printer.line((place, "bold"), f"  {counted(len(lines), 'unreached line')}", *(f" in {name}" for name in owners))
    start = max(1, first - 1)
    shown = [text.expandtabs(4) for text in source[start - 1 : min(last, start + _MOST_LINES)]]
    for number, text in enumerate(dedent("\n".join(shown)).split("\n") if shown else (), start):
        printer.line((f"  {number:>{len(str(last))}}  ", "dim"), (text[:_WIDEST], "" if number in lines else "dim"))
    if shown and last > start + _MOST_LINES:
        printer.line(("  …", "dim"))

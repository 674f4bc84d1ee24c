"""What `likewise shrink` tells."""

from likewise.core.case import Case
from likewise.core.content import read_content
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.explore.shrinking.failure import Shrinking
from likewise.report.terminal.printer import Printer
from likewise.report.terminal.results import print_verdict
from likewise.storage.case_files import case_as_data, case_as_yaml


def print_shrunk(printer: Printer, original: Case, shrinking: Shrinking, suite: Suite) -> None:
    result = shrinking.result
    print_verdict(printer, result, suite, suite.limits.max_diff_lines)
    printer.gap()
    printer.line("cases:")
    for line in case_as_yaml(case_as_data(result.case)).splitlines():
        printer.line(line)
    printer.section("notes", [shrinking.note] if shrinking.note else [], "bold yellow")
    printer.gap()
    ending = (
        "finished: nothing more can go" if shrinking.finished else "time ran out: more --seconds may shrink it further"
    )
    printer.line((f"shrunk from {_size(original)} to {_size(result.case)}; {ending}", "bold"))


def _size(case: Case) -> str:
    inputs = [data for step in case.steps for data in (step.stdin, *(fixture.content for fixture in step.fixtures))]
    lines = sum(len(read_content(content).splitlines()) for content in inputs)
    if calls := [step.call for step in case.steps if step.call]:
        length = sum(len(call.args) + len(call.kwargs) - len("[]{}") for call in calls)
        return f"{counted(len(case.steps), 'step')} with {counted(length, 'character')} of arguments"
    arguments = sum(len(step.argv) for step in case.steps)
    return f"{counted(len(case.steps), 'step')}, {counted(arguments, 'argument')} and {counted(lines, 'input line')}"

"""What `likewise review` shows of a cause, and what it says where there is no terminal."""

from collections.abc import Sequence

from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.core.verdict import Cause, Status
from likewise.report.causes import Ranked
from likewise.report.commands import next_commands, suite_command
from likewise.report.terminal.inputs import print_input
from likewise.report.terminal.printer import Printer
from likewise.report.terminal.results import print_example

_MOST_CAUSES = 20


def print_turn(printer: Printer, title: str, result: CaseResult, cause: Cause, suite: Suite) -> None:
    """Print a cause with one of its cases: the input, and then the diff."""
    printer.gap()
    printer.line((f"cause {title}", "bold reverse"))
    print_input(printer, result.case, suite)
    print_example(printer, result, cause, suite)


def print_commands_instead(printer: Printer, groups: Sequence[Ranked], suite: Suite) -> None:
    printer.line("review needs a terminal to ask its questions; these commands do the same")
    for group in groups[:_MOST_CAUSES]:
        example = group.members[0]
        commands: list[str | None] = [*next_commands(example, suite, whole_group=len(group.members) > 1)]
        if group.status is Status.DIFFERS:
            id = example.case.id
            commands.append(suite_command(suite, "shrink", *(["--", id] if id.startswith("-") else [id])))
        printer.section(group.title, [command for command in commands if command] or [example.case.id])
    printer.gap()
    if rest := groups[_MOST_CAUSES:]:
        printer.line(f"and {counted(len(rest), 'more cause')}")
    printer.line("`show` prints any proposed rule, to copy into the case; `accept` takes the kind with --as")

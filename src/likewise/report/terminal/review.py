"""What `likewise review` shows of a cause, and what it says where there is no terminal."""

import json
import shlex
from collections.abc import Sequence

from likewise.core.case import Case
from likewise.core.content import Content, read_content
from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.core.text import counted, to_text
from likewise.core.verdict import Cause, Status
from likewise.explain.spelling import key_to, spelt
from likewise.report.causes import Ranked
from likewise.report.commands import next_commands, suite_command
from likewise.report.terminal.printer import Printer
from likewise.report.terminal.results import print_example
from likewise.report.wording import at_most
from likewise.storage.case_files import step_as_data

_MOST_INPUT_LINES = 30
_LINES_OF_CONTENT = 8
_BYTES_OF_CONTENT = 2000
_WIDTH = 200
_MOST_CAUSES = 20


def print_turn(printer: Printer, title: str, result: CaseResult, cause: Cause, suite: Suite) -> None:
    """Print a cause with one of its cases: the input, and then the diff."""
    printer.gap()
    printer.line((f"cause {title}", "bold reverse"))
    printer.gap()
    printer.line((f"input of {result.case.id}", "bold"))
    lines = [spelt(" ", line).text for line in at_most(_input_lines(result.case), _MOST_INPUT_LINES)]
    for line in filter(None, [*(lines or ["none"]), key_to(lines)]):
        printer.line("  ", line)
    print_example(printer, result, cause, suite)


def _input_lines(case: Case) -> list[str]:
    lines = []
    for number, step in enumerate(case.steps):
        lines += [f"step {number}"] if case.steps[1:] else []
        for key, value in step_as_data(step._replace(stdin=b"", fixtures=())).items():
            if isinstance(value, str):
                lines += _text_lines(key, value)
            elif key == "argv":
                lines += [f"argv: {shlex.join(step.argv)}"] if step.argv else []
            else:
                lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
        lines += _content_lines("stdin", step.stdin) if step.stdin else []
        for fixture in step.fixtures:
            lines += _content_lines(f"{fixture.kind} {fixture.path}", fixture.content)
    return [line[:_WIDTH] + ("..." if line[_WIDTH:] else "") for line in lines]


def _content_lines(name: str, content: Content) -> list[str]:
    start, name = read_content(content, _BYTES_OF_CONTENT), f"{name} ({counted(len(content), 'byte')})"
    return [name] if b"\0" in start or not start else _text_lines(name, to_text(start), len(start) < len(content))


def _text_lines(name: str, text: str, is_cut: bool = False) -> list[str]:
    lines = text.removesuffix("\n").split("\n")
    rest = ["  ..."] if is_cut or lines[_LINES_OF_CONTENT:] else []
    return [f"{name}:", *(f"  | {line}" for line in lines[:_LINES_OF_CONTENT]), *rest]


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

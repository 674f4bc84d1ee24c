"""Where a command's findings go: the terminal, and the files that its options name."""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import click

from likewise.cli import shared, workflow
from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError
from likewise.core.text import to_bytes
from likewise.report.stage import Stage, refused_stage

_OPTIONS = (
    click.option("--markdown", metavar="FILE", help="Write a report that fits a pull request comment."),
    click.option("--junit", metavar="FILE", help="Write JUnit XML."),
    click.option("--html", metavar="FILE", help="Write a page that works offline."),
    shared.json_option,
)
_REPORT_START = re.compile(
    rb'## (likewise |Changes since the committed ledger)|<\?xml .*\n<testsuites name="likewise"'
    rb"|\s*<!doctype html>(?s:.*)<title>likewise"
)


class Outputs(NamedTuple):
    """The reports that were asked for. Each is a file's name, or `-` for stdout."""

    json_file: str | None = None
    html: str | None = None
    junit: str | None = None
    markdown: str | None = None

    @property
    def stream(self) -> TextIO:
        return sys.stderr if "-" in self else sys.stdout

    def refuse_overwriting(self, inputs: Iterable[str | Path]) -> None:
        names = [name if name == "-" else os.path.realpath(name) for name in self if name is not None]
        if len(set(names)) < len(names):
            raise LikewiseError("two reports would be written to the same place")
        files = list(inputs) if names else []
        for name in self:
            shared.refuse_overwriting(name, files)

    def report_refusal(self, command: str, refusal: LikewiseError) -> None:
        """Write a refusal over earlier reports. The inputs may not be known yet, so nothing else is replaced."""
        free = Outputs(None, *(name if name and _is_free(name) else None for name in self[1:]))
        with contextlib.suppress(LikewiseError, OSError):  # the refusal is the news
            free.refuse_overwriting(())
            free.write_reports([refused_stage(command, refusal)])

    def write_reports(self, stages: Sequence[Stage]) -> None:
        if not (self.html or self.junit or self.markdown or workflow.is_running()):
            return
        from likewise.report.export.github import annotations
        from likewise.report.export.junit import junit_report
        from likewise.report.export.markdown import markdown_report
        from likewise.report.export.sections import section_of

        sections = list(map(section_of, stages))
        if self.html:
            from likewise.report.export.html import html_report

            _write(self.html, html_report(sections))
        if self.junit:
            _write(self.junit, junit_report(sections))
        if self.markdown:
            _write(self.markdown, markdown_report(sections))
        if workflow.is_running():
            workflow.annotate(annotations(sections))
            if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
                with open(summary, "ab") as file:
                    file.write(to_bytes(markdown_report(sections)))


def output_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives the command one argument, `outputs`, for all four options."""

    @functools.wraps(command)
    def with_outputs(**options: Any) -> int:
        outputs = Outputs(*(options.pop(name) for name in Outputs._fields))
        try:
            return command(outputs=outputs, **options)
        except (LikewiseError, KeyboardInterrupt) as stop:
            refusal = stop if isinstance(stop, LikewiseError) else LikewiseError("it was interrupted")
            outputs.report_refusal(str(click.get_current_context().command.name), refusal)
            raise

    return functools.reduce(lambda function, option: option(function), _OPTIONS, with_outputs)


def _is_free(name: str) -> bool:
    if not os.path.isfile(name):
        return name != "-" and not os.path.lexists(name)
    with contextlib.suppress(OSError), open(name, "rb") as file:
        return bool(_REPORT_START.match(file.read(4096)))
    return False


def _write(name: str, text: str) -> None:
    if name == "-":
        sys.stdout.buffer.write(to_bytes(text))
    else:
        write_atomically(Path(name), [to_bytes(text)])

"""Where a command's findings go: the terminal, and the files that its options name."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import click

from likewise.cli import shared, workflow
from likewise.cli.report_files import report_files
from likewise.core.errors import LikewiseError
from likewise.core.text import to_bytes
from likewise.report.stage import Stage, exit_status_of, refused_stage

_OPTIONS = (
    click.option("--markdown", metavar="FILE", help="Write a report that fits a pull request comment."),
    click.option("--junit", metavar="FILE", help="Write JUnit XML."),
    click.option("--html", metavar="FILE", help="Write a page that works offline."),
    shared.json_option,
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
        """Call it once the inputs are read, and before the work starts: it also removes earlier reports."""
        report_files.claim(self, inputs)

    def report_refusal(self, command: str, refusal: LikewiseError) -> None:
        """Write a refusal in place of earlier reports. The inputs may not be known yet, so nothing else is replaced."""
        free = Outputs(None, *(name if name and report_files.is_free(name) else None for name in self[1:]))
        with contextlib.suppress(LikewiseError, OSError):  # the refusal is the news
            free.write_reports([refused_stage(command, refusal)])
        report_files.withdraw()

    def write_reports(self, stages: Sequence[Stage]) -> None:
        if not (self.html or self.junit or self.markdown or workflow.is_running()):
            return
        from likewise.report.export.github import annotations
        from likewise.report.export.junit import junit_report
        from likewise.report.export.markdown import markdown_report
        from likewise.report.export.sections import section_of

        sections, failed = list(map(section_of, stages)), bool(exit_status_of(stages))
        sections.sort(key=lambda section: not section.leads)
        if self.html:
            from likewise.report.export.html import html_report

            report_files.write(self.html, [to_bytes(html_report(sections))], failed=failed)
        if self.junit:
            report_files.write(self.junit, [to_bytes(junit_report(sections))], failed=failed)
        if self.markdown:
            report_files.write(self.markdown, [to_bytes(markdown_report(sections))], failed=failed)
        if workflow.is_running():
            workflow.annotate(annotations(sections))
            workflow.add_to_summary(markdown_report(sections))


def output_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives the command one argument, `outputs`, for all four options."""

    @functools.wraps(command)
    def with_outputs(**options: Any) -> int:
        outputs = Outputs(*(options.pop(name) for name in Outputs._fields))
        try:
            return command(outputs=outputs, **options)
        except (Exception, KeyboardInterrupt) as stop:
            outputs.report_refusal(str(click.get_current_context().command.name), _as_refusal(stop))
            raise

    return functools.reduce(lambda function, option: option(function), _OPTIONS, with_outputs)


def _as_refusal(stop: BaseException) -> LikewiseError:
    if isinstance(stop, LikewiseError):
        return stop
    if isinstance(stop, KeyboardInterrupt):
        return LikewiseError("it was interrupted")
    return LikewiseError(str(stop) if isinstance(stop, OSError | click.ClickException) else f"it crashed: {stop!r}")

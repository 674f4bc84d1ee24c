"""What `--brief` prints: enough for an agent's next step, in a fixed number of lines."""

import io
from collections.abc import Mapping, Sequence
from typing import TextIO

from likewise.core.results import Results
from likewise.core.text import counted, some_of
from likewise.core.verdict import Status
from likewise.explain.spelling import key_to
from likewise.report import wording
from likewise.report.causes import Ranked, ranked
from likewise.report.commands import reproducing_command
from likewise.report.stage import Stage
from likewise.report.terminal.printer import Printer
from likewise.report.terminal.stages import OUTCOMES, findings_of, print_stage

MOST_LINES = 60
_CAUSES = 3
_EXAMPLE_LINES = 7
_MOST_ALERTS = 2
_MOST_FINDINGS = 12


def print_brief_run(results: Results, before: Mapping[str, Status], out: TextIO) -> None:
    """`before` has each case's status in the last run."""
    _print([wording.summary(results), *_run_lines(results, before)], out)


def print_brief_check(stages: Sequence[Stage], before: Mapping[str, Status], closing: str, out: TextIO) -> None:
    """Every stage's outcome, then the run in brief. The stages that failed share the lines that are left."""
    lines = [f"{OUTCOMES[stage.exit_status]}  {stage.name}: {stage.summary}" for stage in stages]
    for stage in stages:
        lines += _run_lines(stage.subject, before) if isinstance(stage.subject, Results) else []
    failed = [stage for stage in stages if stage.exit_status and not isinstance(stage.subject, Results)]
    for at, stage in enumerate(failed):
        room = min((MOST_LINES - len(lines)) // (len(failed) - at) - 2, _MOST_FINDINGS)
        if room > 0 and (findings := findings_of(stage) or _in_full(stage)):
            lines += [f"{stage.name}:", *(f"  {wording.shortened(line)}" for line in wording.at_most(findings, room))]
    _print([*lines, closing] if closing else lines, out)


def _in_full(stage: Stage) -> list[str]:
    print_stage(stage, text := io.StringIO())
    return list(filter(None, text.getvalue().split("\n")[1:]))


def _run_lines(results: Results, before: Mapping[str, Status]) -> list[str]:
    lines = [*wording.at_most(wording.alerts(results), _MOST_ALERTS), *_since(results, before)]
    if orphans := [pin.case for pin in results.orphan_pins]:
        lines.append(f"{wording.ORPHANS}: {some_of(orphans)}")
    groups = ranked(result for result in results.cases if result.verdict.status.exit_status)
    for group in groups[:_CAUSES]:
        lines += _cause(group, results)
    if rest := groups[_CAUSES:]:
        cases = {result.case.id for group in rest for result in group.members}
        lines.append(f"and {counted(len(rest), 'smaller cause')}, in {counted(len(cases), 'case')}")
    return lines


def _since(results: Results, before: Mapping[str, Status]) -> list[str]:
    if not before:
        return ["since the last run: there was none"]
    moved: dict[str, list[str]] = {"broken": [], "fixed": [], "otherwise changed": [], "new": []}
    for result in results.cases:
        then, now = before.get(result.case.id), result.verdict.status
        if then is None:
            moved["new"].append(result.case.id)
        elif now.exit_status and not then.exit_status:
            moved["broken"].append(result.case.id)
        elif then.exit_status and now in (Status.SAME, Status.HOLDS):
            moved["fixed"].append(result.case.id)
        elif then is not now:
            moved["otherwise changed"].append(result.case.id)
    lines = [f"since the last run: {len(ids):,} {word} ({some_of(ids)})" for word, ids in moved.items() if ids]
    return lines or ["since the last run: no status has changed"]


def _cause(group: Ranked, results: Results) -> list[str]:
    example = group.members[0]
    case, verdict = example.case, example.verdict
    shown = verdict.reason.splitlines()
    for difference in verdict.differences:
        shown.append(wording.headline(wording.heading(difference, case), difference.summary))
        shown += [f"{line.sign} {line.text}" for line in difference.diff if line.sign in "-+!"]
    if group.cause.hunk:  # the case has other causes too
        shown = [f"{line.sign} {line.text}" for line in group.cause.hunk if line.sign in "-+"]
    shown = [wording.shortened(line) for line in wording.at_most(shown, _EXAMPLE_LINES - 1)]
    command = reproducing_command(case, results.suite, replay=example.replayed)
    return [
        group.title,
        f"  {verdict.status} {case.id}  {case.place}  (- is the reference, + the port)",
        *(f"    {line}" for line in [*shown, key_to(shown)] if line),
        *([f"  reproduce: {command}"] if command else []),
    ]


def _print(lines: Sequence[str], out: TextIO) -> None:
    printer = Printer(out)
    for line in wording.at_most(lines, MOST_LINES - 1) if lines[MOST_LINES:] else lines:
        printer.line(line)

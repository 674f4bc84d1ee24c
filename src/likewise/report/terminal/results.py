"""The report that a person reads: failures first, then what deserves a look, and one summary line last."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TextIO

from likewise.core.case import Case
from likewise.core.observation import Observation
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Suite
from likewise.core.text import counted, some_of
from likewise.core.verdict import Cause, Difference, Status
from likewise.report import wording
from likewise.report.causes import Ranked, cause_text, ranked, to_decide
from likewise.report.commands import init_command, next_commands, reproducing_command, suite_command
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.run.guards.cases import common_failure, expects_failure

_GROUPED_PAST = 10
_IN_FULL = 20
_MOST_LISTED = 10
_REMARK_STYLES = {wording.KEPT: "bold", wording.ORPHANS: "bold red", wording.SUSPECTS: "bold yellow"}


def print_results(results: Results, out: TextIO) -> None:
    printer, suite = Printer(out), results.suite
    failing = [result for result in results.cases if result.verdict.status.exit_status]
    _print_any_legend(printer, failing, suite)
    if len(failing) > _GROUPED_PAST:
        _print_groups(printer, failing, suite)
    else:
        for result in failing:
            print_verdict(printer, result, suite, suite.limits.max_diff_lines)
            _print_commands(printer, result, suite)
    for title, lines in wording.remarks(results).items():
        most = None if title in _REMARK_STYLES else _MOST_LISTED
        printer.section(title, lines, _REMARK_STYLES.get(title, "bold"), most)
    _print_common_failure(printer, results)
    if failing and suite.config is None:
        printer.gap()
        if any(_is_cut(result, suite.limits.max_diff_lines) for result in failing):
            _field(printer, "next", "add --full to print whole diffs", indent="")
        if command := init_command(suite):
            _field(printer, "to start a suite", command, indent="")
    print_alerts(printer, results)
    printer.gap()
    printer.line((wording.summary(results), STATUS_STYLES[results.exit_status]))


def print_alerts(printer: Printer, results: Results) -> None:
    if alerts := wording.alerts(results):
        printer.gap()
    for alert in alerts:
        printer.line((alert, "bold yellow"))


def print_failure(result: CaseResult, suite: Suite, out: TextIO) -> None:
    """Print one case, as a test runner's message."""
    printer = Printer(out)
    print_verdict(printer, result, suite, suite.limits.max_diff_lines)
    _print_any_legend(printer, [result], suite)
    _print_commands(printer, result, suite)


def print_case(result: CaseResult, results: Results, observations: Mapping[str, Observation], out: TextIO) -> None:
    """Print what `likewise show` tells: a case's input, and its whole diffs or else what the reference did."""
    from likewise.report.terminal.inputs import print_input
    from likewise.report.terminal.observation import print_effects, print_observation

    printer, suite = Printer(out), results.suite
    _print_any_legend(printer, [result], suite)
    print_input(printer, result.case, suite, in_full=True)
    print_verdict(printer, result, suite, None)
    if result.verdict.status is Status.DIFFERS:
        for cause in result.verdict.causes:
            _field(printer, f"group {cause.id}", cause_text(cause))
    if not result.verdict.differences and "ref" in observations:
        printer.gap()
        printer.line("  what the reference printed and left:")
        print_observation(printer, observations["ref"])
        printer.gap()
        print_effects(printer, observations["ref"], observations.get("port", observations["ref"]))
    _print_commands(printer, result, suite, show=False)


def _field(printer: Printer, label: str, text: str, indent: str = "  ") -> None:
    printer.line(indent, (f"{label}:", "dim"), " ", text)


def _title(result: CaseResult) -> list[str | tuple[str, str]]:
    status, case = result.verdict.status, result.case
    colour = ("green", "red", "yellow")[status.exit_status]
    place = f"  {case.place}" if case.place.file else ""
    return [(status.upper(), f"bold {colour}"), " ", (case.id, "bold"), (place, "dim")]


def _print_any_legend(printer: Printer, shown: Sequence[CaseResult], suite: Suite) -> None:
    if any(difference.diff for result in shown for difference in result.verdict.differences):
        print_legend(printer, suite)


def print_legend(printer: Printer, suite: Suite) -> None:
    printer.line(("- ref:  ", "red"), " ".join(suite.ref.words))
    printer.line(("+ port: ", "green"), " ".join(suite.port.words))


def print_verdict(printer: Printer, result: CaseResult, suite: Suite, limit: int | None) -> None:
    case, verdict = result.case, result.verdict
    printer.gap()
    printer.line(*_title(result))
    for line in case.doc.strip().splitlines():
        printer.line("  ", (line, "dim"))
    for line in verdict.reason.splitlines():
        printer.line("  ", (line, "yellow"))
    notes = wording.case_notes(result)
    for label, text in notes[:limit]:
        _field(printer, label, text)
    if limit is not None and notes[limit:]:
        _field(printer, "note", f"and {len(notes) - limit:,} more")
    for differences in _by_channel(result):
        _print_channel(printer, differences, case, limit)


def _by_channel(result: CaseResult) -> list[list[Difference]]:
    channels = defaultdict(list)
    for difference in result.verdict.differences:
        channels[difference.channel].append(difference)
    return list(channels.values())


def _fitting(differences: list[Difference], limit: int | None) -> list[Difference]:
    """The differences that fit whole, headings included. The first always does: its diff was cut to the limit."""
    used = 0
    for count, difference in enumerate(differences):
        used += 1 + len(difference.diff)
        if count and limit is not None and used > limit:
            return differences[:count]
    return differences


def _is_cut(result: CaseResult, limit: int) -> bool:
    crowded = any(_fitting(differences, limit) != differences for differences in _by_channel(result))
    return crowded or any(line.kind == "cut" for difference in result.verdict.differences for line in difference.diff)


def print_difference(printer: Printer, difference: Difference, case: Case) -> None:
    summary = f": {difference.summary}" if difference.summary else ""
    printer.line("  ", (wording.heading(difference, case), "bold"), summary)
    for line in difference.diff:
        printer.diff_line(line, "    ")


def _print_channel(printer: Printer, differences: list[Difference], case: Case, limit: int | None) -> None:
    shown = _fitting(differences, limit)
    hinted = set()
    for difference in shown:
        print_difference(printer, difference, case)
        if difference.hint and difference.hint not in hinted:
            hinted.add(difference.hint)
            printer.line("    ", (f"hint: {difference.hint.cause}", "yellow"), "; if that is fine, give the case")
            printer.line("      ", difference.hint.rule)
    if rest := [wording.heading(difference, case) for difference in differences[len(shown) :]]:
        printer.line("  ", (f"{counted(len(rest), 'more difference')} not shown: {some_of(rest)}", "cyan"))


def _print_commands(printer: Printer, result: CaseResult, suite: Suite, **choices: bool) -> None:
    if command := reproducing_command(result.case, suite, replay=result.replayed):
        _field(printer, "reproduce", command)
    if result.verdict.status is Status.XPASS and result.verdict.declared:
        _field(printer, "next", f"remove the declaration at {result.verdict.declared.place}")
    for index, command in enumerate(next_commands(result, suite, **choices)):
        _field(printer, "  or" if index else "next", command)


def _print_groups(printer: Printer, failing: Sequence[CaseResult], suite: Suite) -> None:
    groups, in_full = [], set()
    for group in to_decide(failing):
        if group.members[1:]:
            groups.append(group)
        elif group.members[0].case.id not in in_full:  # a case that stands alone is printed with all its causes
            groups.append(group)
            in_full.add(group.members[0].case.id)
    for group in groups[:_IN_FULL]:
        _print_group(printer, group, suite)
    seen = {result.case.id for group in groups[:_IN_FULL] for result in group.members}
    if unseen := len(failing) - len(seen):
        printer.gap()
        command = suite_command(suite, "show", "ID")
        printer.line((counted(unseen, "more failing case"), "bold"), f" ({command} prints one)" if command else "")
    for group in groups[_IN_FULL:]:
        if new := [result for result in group.members if result.case.id not in seen]:
            seen.update(result.case.id for result in new)
            printer.line("  ", *_title(new[0]), "  ", group.title if group.members[1:] else wording.in_brief(new[0]))
    vague = [group for group in ranked(failing) if group.cause.vague and group.members[1:]]
    alike = [f"{counted(len(group.members), 'case')}: {group.cause.text}" for group in vague]
    printer.section("these have no common cause, so each was listed by itself", alike, "bold", _MOST_LISTED)
    is_open = any(result.verdict.status is Status.DIFFERS for result in failing)
    if is_open and (command := suite_command(suite, "review")):
        printer.gap()
        _field(printer, "to decide on each cause", command, indent="")


def _print_group(printer: Printer, group: Ranked, suite: Suite) -> None:
    example, *others = group.members
    if others:
        printer.gap()
        printer.line((group.title, "bold"))
        printer.line("  ", (some_of([result.case.id for result in group.members]) + "; for example:", "dim"))
    print_example(printer, example, group.cause if others else None, suite)
    _print_commands(printer, example, suite, whole_group=bool(others) and group.frees > 0)


def print_example(printer: Printer, result: CaseResult, cause: Cause | None, suite: Suite) -> None:
    """Print a case under one of its causes. If it has others, only this one's hunk, which a cut diff might lack."""
    others = [each.id for each in result.verdict.causes if cause and each.id != cause.id]
    if cause and cause.hunk and others:
        printer.gap()
        printer.line(*_title(result))
        for line in cause.hunk:
            printer.diff_line(line, "    ")
    else:
        print_verdict(printer, result, suite, suite.limits.max_diff_lines)
    if others:
        _field(printer, "also under", some_of(others))


def _print_common_failure(printer: Printer, results: Results) -> None:
    ran = [(each.case, each.verdict.ref_failure) for each in results.cases if each.verdict.status is not Status.SKIPPED]
    stderr = common_failure(ran)
    # One case that fails quietly, or one picked from a suite, is most likely a test of that very failure.
    if len(ran) == 1 and results.complete and not expects_failure(ran[0][0]):
        stderr = ran[0][1] or None
    if stderr is None:
        return
    is_call = any(step.call for case, _ in ran for step in case.steps)
    lines = [_said(line, is_call=is_call) for line in stderr.removesuffix("\n").split("\n")]
    title = "the reference failed alike in every case" if len(results.cases) > 1 else "the reference failed"
    printer.section(title, lines if stderr else ["(nothing on stderr)"], "bold yellow")
    if results.suite.config:
        printer.line("  it runs in an empty sandbox with a bare environment; the usual cures:")
        for symptom, cure in wording.CURES:
            _field(printer, symptom, cure, indent="    ")
    elif not is_call:
        printer.line("  it runs in an empty sandbox: --file copies a file in, and a suite can set env and pass_env")


def _said(line: str, *, is_call: bool) -> str:
    """A line of the reference's complaint. For a call it may be the probe's reply, which is put in words."""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        if is_call and (error := json.loads(line)["error"]):
            return f"raised {error['type']}: {error['message']}"
    return f"| {line}"

"""What `likewise explore` found, for a person and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple, TextIO

from likewise.core.project_files import json_by_line
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.core.text import counted, visible
from likewise.explore.exploration import Exploration
from likewise.explore.findings import Finding
from likewise.explore.flags.states import STATES
from likewise.explore.mutation.cases import mutable_steps
from likewise.explore.mutation.features import AWKWARD_DATA
from likewise.report.commands import suite_command
from likewise.report.pasteable import pasteable
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.results import print_difference, print_legend, print_verdict
from likewise.report.wording import summary
from likewise.storage.case_files import case_as_data

_HEADINGS = {
    "rejected": "the port rejects",
    "missing": "the port lacks",
    "extra": "only the port has",
    "signature": "the signature differs",
    "files": "files differ",
    "stdout": "stdout differs",
    "result": "the result differs",
    "reply": "the reply differs",
    "exit": "the exit value differs",
    "error": "another error is raised",
    "stderr": "stderr is worded differently",
}
_NO_NEW_LINES = "no agreeing case proved a new line"
_LONGEST_HEADING = 100


class ExplorationView(NamedTuple):
    exploration: Exploration
    suite: Suite

    @property
    def headings(self) -> list[str]:
        return [f"{_what(finding)}: {_where(finding)}" for finding in self.exploration.findings]


def exploration_json(view: ExplorationView) -> Iterator[bytes]:
    exploration = view.exploration
    keys = (
        "compared",
        "exhausted",
        "notes",
        "contained",
        "flags",
        "inputs",
        "functions",
        "untried",
        "seed",
        "interrupted",
    )
    entries = (
        {
            "flags": finding.flags,
            "kind": finding.kind,
            "subjects": list(filter(None, [finding.cause.subject, *finding.also_in])),
            "situation": finding.cause.situation,
            "succeeds": {"ref": finding.cause.symptom.ref_ok, "port": finding.cause.symptom.port_ok},
            "intermittent": finding.cause.is_intermittent,
            "case": case_as_data(finding.case),
            "command": _line_for(finding, view),
            "differences": [{"channel": each.channel, "diff": each.text} for each in finding.verdict.differences],
        }
        for finding in exploration.findings
    )
    head = {"kind": "explore", "format": 1} | {key: getattr(exploration, key) for key in keys}
    return json_by_line(head | {"new_lines": exploration.passing.new_lines}, findings=entries)


def print_findings(printer: Printer, view: ExplorationView) -> None:
    """The findings, and all that limits what they say."""
    exploration = view.exploration
    if exploration.findings:
        print_legend(printer, view.suite)
    for finding in exploration.findings:
        printer.gap()
        printer.line((_what(finding), "bold red"), ": ", (_where(finding), "bold"))
        printer.line("  ", _short_line_for(finding, view))
        for difference in () if finding.offer in ("rejected", "missing", "extra") else finding.verdict.differences:
            print_difference(printer, difference, finding.case)
    lists = {
        "same, each on so many inputs": [f"{name} ({count:,})" for name, count in exploration.inputs.items()],
        "untested: no run showed their effect": [
            name for name, state in exploration.flags.items() if state == "untested"
        ],
        "called, each so many times": [f"{name} ({count:,})" for name, count in exploration.functions.items() if count],
    }
    for title, words in lists.items():
        printer.section(title, [" ".join(words)] if words else [])
    printer.section("not tried", exploration.untried)
    printer.section("contained", [exploration.contained] if exploration.contained else [])
    printer.section("notes", exploration.notes, "bold yellow")


def print_exploration(view: ExplorationView, saved_in: str | None, passing_in: str | None, out: TextIO) -> None:
    printer, exploration = Printer(out), view.exploration
    print_findings(printer, view)
    printer.gap()
    cases, lines = counted(len(exploration.passing.cases), "case"), counted(exploration.passing.new_lines, "more line")
    if passing_in:
        printer.line(
            f"saved {cases} in {passing_in}, for {lines} proven" if exploration.passing.cases else _NO_NEW_LINES
        )
    if exploration.findings:
        printer.line(f"saved as cases in {saved_in}" if saved_in else "next: add --save FILE to keep these as cases")
    if (saved_in or exploration.passing.cases) and not view.suite.contain:
        printer.line("their arguments are generated: put `contain = true` in the config that runs them")
    more = "more --seconds would try more" if exploration.runs is None else "more --runs would try more"
    ending = (
        "interrupted" if exploration.interrupted else "no other input could be made" if exploration.exhausted else more
    )
    printer.line((f"{exploration_summary(exploration)}; {ending}", STATUS_STYLES[exploration.exit_status]))


def print_one_case(results: Results, out: TextIO) -> None:
    """What `--case` showed. The case is in no suite, so there is nothing to show or accept next."""
    printer = Printer(out)
    print_legend(printer, results.suite)
    for result in results.cases:
        print_verdict(printer, result, results.suite, results.suite.limits.max_diff_lines)
    printer.gap()
    printer.line((summary(results), STATUS_STYLES[results.exit_status]))


def exploration_summary(exploration: Exploration) -> str:
    states = Counter(exploration.flags.values())
    parts = [f"{counted(len(exploration.findings), 'finding')} in {counted(exploration.compared, 'comparison')}"]
    if states:
        parts.append("flags: " + ", ".join(f"{states[state]:,} {state}" for state in STATES if states[state]))
    return "; ".join(parts)


def _what(finding: Finding) -> str:
    symptom = finding.cause.symptom
    if finding.kind != "success":
        what = _HEADINGS[finding.kind]
    elif symptom.port_ok:
        what = "the port succeeds where the reference fails"
    else:
        what = "the port fails" if symptom.ref_ok else "the sides fail in different ways"
    return f"{what} in some runs" if finding.cause.is_intermittent else what


def _where(finding: Finding) -> str:
    """The flags that are to blame, or the function, or else the step itself."""
    if finding.cause.situation or finding.offer:
        return finding.cause.situation or finding.cause.subject or " ".join(finding.flags)
    where = " ".join(finding.own_flags) if finding.case.symbols else _steps_of(finding)
    also = ", ".join((*finding.also_in, *finding.also_with))
    return f"{where} (also with {also})" if also else where


def _steps_of(finding: Finding) -> str:
    steps = visible("; ".join(mutator.shown(step) for _, step, mutator in mutable_steps(finding.case)))
    steps = steps if len(steps) <= _LONGEST_HEADING else steps[:_LONGEST_HEADING] + "..."
    data = sorted(each.removeprefix(AWKWARD_DATA) for each in finding.cause.features if each.startswith(AWKWARD_DATA))
    return (steps or "with no flag") + (f" ({', '.join(data)})" if data else "")


def _short_line_for(finding: Finding, view: ExplorationView) -> str:
    """The line that reproduces a finding here, where it need not spell out what the config says."""
    data = {key: value for key, value in case_as_data(finding.case).items() if key not in ("id", "symbols")}
    text = json.dumps(data, ensure_ascii=False)
    options = {"--no-contain": not view.exploration.contained, "--allow-same": view.exploration.allow_same}
    words = [*compress(options, options.values()), "--case", text if text.isprintable() else json.dumps(data)]
    return suite_command(view.suite, "explore", *words) or _line_for(finding, view)


def _line_for(finding: Finding, view: ExplorationView) -> str:
    """The line that reproduces a finding. Its arguments are generated, so it is contained if the search was."""
    return pasteable(finding.case, view.suite._replace(contain=view.suite.contain or bool(view.exploration.contained)))

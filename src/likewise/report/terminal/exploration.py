"""What `likewise explore` found, for a person and as JSON."""

import json
import os
from collections.abc import Iterator
from typing import TextIO

from likewise.core.case import Case, Fixture, Step
from likewise.core.content import read_content
from likewise.core.project_files import json_by_line
from likewise.core.suite import Side, Suite
from likewise.core.text import counted, to_text
from likewise.explore.findings import Finding
from likewise.explore.job import STATES, Exploration
from likewise.report.commands import printf_command, shell_line, try_line
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.results import print_difference, print_legend
from likewise.storage.case_files import case_as_data

_CAUSES = {
    "files": "files differ",
    "stdout": "stdout differs",
    "exit": "the exit value differs",
    "stderr": "stderr is worded differently",
}


def exploration_json(exploration: Exploration, suite: Suite) -> Iterator[bytes]:
    flags, findings, compared, exhausted, notes, contained = exploration
    head = {"kind": "explore", "format": 1, "compared": compared, "exhausted": exhausted, "notes": notes}
    entries = (
        {
            "flags": finding.flags,
            "kind": "rejected" if finding.rejected else finding.kind.aspect,
            "case": case_as_data(finding.case),
            "command": _line_for(finding, exploration, suite),
            "differences": [{"channel": each.channel, "diff": each.text} for each in finding.verdict.differences],
        }
        for finding in findings
    )
    return json_by_line(head | {"contained": contained, "flags": flags}, findings=entries)


def print_exploration(exploration: Exploration, suite: Suite, saved_in: str | None, out: TextIO) -> None:
    printer, findings = Printer(out), exploration.findings
    if findings:
        print_legend(printer, suite)
    for finding in findings:
        printer.gap()
        printer.line((_cause(finding), "bold red"), ": ", (" ".join(finding.flags) or "with no flag", "bold"))
        printer.line("  ", _line_for(finding, exploration, suite))
        for difference in () if finding.rejected else finding.verdict.differences:
            print_difference(printer, difference, finding.case)
    by_state = {state: [name for name, found in exploration.flags.items() if found == state] for state in STATES}
    if untested := by_state["untested"]:
        printer.section("untested: no run showed their effect", [" ".join(untested)])
    printer.section("contained", [exploration.contained] if exploration.contained else [])
    printer.section("notes", exploration.notes, "bold yellow")
    printer.gap()
    if findings:
        printer.line(f"saved as cases in {saved_in}" if saved_in else "next: add --save FILE to keep these as cases")
    counts = ", ".join(f"{len(names):,} {state}" for state, names in by_state.items() if names)
    ending = "nothing was left to try" if exploration.exhausted else "more --seconds would try more"
    summary = f"{counted(len(findings), 'finding')} in {counted(exploration.compared, 'comparison')}"
    printer.line((f"{summary}; flags: {counts or 'none'}; {ending}", STATUS_STYLES[bool(findings)]))


def _cause(finding: Finding) -> str:
    if finding.rejected:
        return "the port rejects"
    failing = "the port succeeds where the reference fails" if finding.kind.port_ok else "the port fails"
    return _CAUSES.get(finding.kind.aspect, failing)


def _line_for(finding: Finding, exploration: Exploration, suite: Suite) -> str:
    """The line that reproduces a finding. Its arguments are generated, so it is contained if the search was."""
    return pasteable(finding.case, suite._replace(contain=suite.contain or bool(exploration.contained)))


def pasteable(case: Case, suite: Suite) -> str:
    """The line that runs a case in any POSIX shell. Files are made in a new temporary folder."""
    if suite.config:
        return _as_a_suite(case, suite)
    (step,) = case.steps
    commands = (_anywhere(side, suite) if step.fixtures else side.command for side in (suite.ref, suite.port))
    files = dict.fromkeys(fixture.path.split("/")[1] for fixture in step.fixtures)
    command = (
        try_line(commands, step._replace(timeout=min(step.timeout, Step().timeout)), files, contain=suite.contain) or ""
    )
    making = [each for fixture in step.fixtures for each in _making(fixture)]
    return _in_a_new_folder(*making, command) if making else command


def _as_a_suite(case: Case, suite: Suite) -> str:
    """The line that makes a suite of one case and runs it, since `try` knows no env or masks."""

    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False).replace("{root}", json.dumps(str(suite.root))[1:-1])

    masks = tuple(mask._replace(declaration=mask.declaration._replace(shared=False)) for mask in case.masks)
    ignores = tuple(rule._replace(declaration=rule.declaration._replace(shared=False)) for rule in case.compare.ignore)
    data = case_as_data(case._replace(masks=masks, compare=case.compare._replace(ignore=ignores)))
    config = 'cases = ["case.json"]\ncontain = true\n' if suite.contain else 'cases = ["case.json"]\n'
    for side in (suite.ref, suite.port):
        config += f"[{side.name}]\ncommand = {text(_anywhere(side, suite))}\n"
        if side.argv0 is not None:
            config += f"argv0 = {text(side.argv0)}\n"
        if side.env:
            config += "env = {" + ", ".join(f"{text(name)} = {text(value)}" for name, value in side.env.items()) + "}\n"
    run = "likewise run --allow-same" if suite.ref.command == suite.port.command else "likewise run"
    making = [f"{printf_command(config)} >likewise.toml", f"{printf_command(text({'cases': [data]}))} >case.json"]
    return _in_a_new_folder(*making, run)


def _in_a_new_folder(*commands: str) -> str:
    return "(" + " && ".join(['cd "$(mktemp -d)"', *dict.fromkeys(commands)]) + ")"


def _anywhere(side: Side, suite: Suite) -> list[str]:
    """A side's command, for use from another folder."""
    words = [word.replace("{root}", str(suite.root)) for word in side.command]
    for at, word in enumerate(words):
        path = os.path.join(suite.root, word)
        if os.path.exists(path) if "/" in word else at and os.path.isfile(path):
            words[at] = os.path.normpath(path)
    return words


def _making(fixture: Fixture) -> list[str]:
    path = fixture.path.removeprefix("cwd/")
    if fixture.kind == "dir":
        return [f"mkdir -p {shell_line([path])}"]
    writing = f"{printf_command(to_text(read_content(fixture.content)))} >{shell_line([path])}"
    return [f"mkdir -p {shell_line([os.path.dirname(path)])}", writing] if "/" in path else [writing]

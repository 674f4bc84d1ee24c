"""What `likewise explore` found, for a person and as JSON."""

import json
import os
import shlex
from collections.abc import Iterator
from typing import TextIO

from likewise.core.case import Case, Fixture
from likewise.core.content import read_content
from likewise.core.stored import json_by_line
from likewise.core.suite import Side, Suite
from likewise.core.text import counted, to_text
from likewise.explore.findings import Finding
from likewise.explore.job import STATES, Exploration
from likewise.report.commands import _join, _printf, suite_command
from likewise.report.printer import STATUS_STYLES, Printer
from likewise.report.wording import heading
from likewise.suite.writing import case_as_data

_CAUSES = {
    "files": "files differ",
    "stdout": "stdout differs",
    "exit": "the exit value differs",
    "stderr": "stderr is worded differently",
}


def exploration_json(exploration: Exploration, suite: Suite) -> Iterator[bytes]:
    flags, findings, compared, exhausted, notes = exploration
    head = {"kind": "explore", "format": 1, "compared": compared, "exhausted": exhausted, "notes": notes}
    entries = (
        {
            "flags": finding.flags,
            "kind": "rejected" if finding.rejected else finding.kind.aspect,
            "case": case_as_data(finding.case),
            "command": pasteable(finding.case, suite),
            "differences": [{"channel": it.channel, "diff": it.text} for it in finding.verdict.differences],
        }
        for finding in findings
    )
    return json_by_line(head | {"flags": flags}, findings=entries)


def print_exploration(exploration: Exploration, suite: Suite, saved_in: str | None, out: TextIO) -> None:
    printer, findings = Printer(out), exploration.findings
    if findings:
        printer.line(("- ref:  ", "red"), " ".join(suite.ref.words))
        printer.line(("+ port: ", "green"), " ".join(suite.port.words))
    for finding in findings:
        printer.gap()
        printer.line((_cause(finding), "bold red"), ": ", (" ".join(finding.flags) or "with no flag", "bold"))
        printer.line("  ", pasteable(finding.case, suite))
        for difference in () if finding.rejected else finding.verdict.differences:
            summary = f": {difference.summary}" * bool(difference.summary)
            printer.line("  ", (heading(difference, finding.case), "bold"), summary)
            for line in difference.diff:
                printer.diff_line(line, "    ")
    by_state = {state: [name for name, it in exploration.flags.items() if it == state] for state in STATES}
    printer.section(
        "untested: no run showed their effect", [" ".join(by_state["untested"])] * bool(by_state["untested"])
    )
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
    failing = "the port fails" if finding.kind.ref_ok else "the port succeeds where the reference fails"
    return _CAUSES.get(finding.kind.aspect, failing)


def pasteable(case: Case, suite: Suite) -> str:
    """One line for any POSIX shell. Files are made in a new temporary folder."""
    if suite.config:
        text = _printf(json.dumps({"cases": [case_as_data(case)]}))
        run = suite_command(suite, "run", *["--allow-same"] * (suite.ref.command == suite.port.command))
        return f'(d=$(mktemp -d) && {text} >"$d/case.json" && {run} "$d/case.json")'
    (step,) = case.steps
    ref, port = (shlex.join(_anywhere(it) if step.fixtures else it.command) for it in (suite.ref, suite.port))
    words = ["likewise", "try", "--ref", ref, "--port", port, *["--allow-same"] * (ref == port)]
    words += ["--stdin", "-"] * bool(step.stdin) + ["--timeout", f"{step.timeout:g}"] * (step.timeout < 60)
    for name in dict.fromkeys(fixture.path.split("/")[1] for fixture in step.fixtures):
        words += ["--file", name]
    command = _join([*words, *["--"] * bool(step.argv), *step.argv]) or ""
    if step.stdin:
        command = f"{_printf(to_text(read_content(step.stdin)))} | {command}"
    making = [_making(fixture) for fixture in step.fixtures]
    return "(" + " && ".join(['cd "$(mktemp -d)"', *making, command]) + ")" if making else command


def _anywhere(side: Side) -> list[str]:
    """Its command, for use from another folder."""
    words = [word.replace("{root}", os.getcwd()) for word in side.command]
    is_path = [os.path.exists(word) and ("/" in word or (at and os.path.isfile(word))) for at, word in enumerate(words)]
    return [os.path.abspath(word) if path else word for word, path in zip(words, is_path, strict=True)]


def _making(fixture: Fixture) -> str:
    path = fixture.path.removeprefix("cwd/")
    if fixture.kind == "dir":
        return f"mkdir -p {_join([path])}"
    folder = f"mkdir -p {_join([os.path.dirname(path)])} && " * ("/" in path)
    return f"{folder}{_printf(to_text(read_content(fixture.content)))} >{_join([path])}"

"""What `likewise explore` found, for a person and as JSON."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from likewise.core.case import Case, Fixture, Step
from likewise.core.content import read_content
from likewise.core.project_files import json_by_line
from likewise.core.suite import Side, Suite
from likewise.core.text import counted, to_text
from likewise.explore.findings import Finding
from likewise.explore.job import STATES, Exploration
from likewise.programs.checkout import root_of
from likewise.programs.resolve import anchored
from likewise.report.commands import is_one_program, printf_command, shell_line, try_line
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
    step = step._replace(timeout=min(step.timeout, Step().timeout))
    sides, making = (suite.ref, suite.port), [each for fixture in step.fixtures for each in _making(fixture)]
    files = list(dict.fromkeys(fixture.path.split("/")[1] for fixture in step.fixtures))
    if not making:
        return try_line(sides, step, (), contain=suite.contain) or ""
    if any(side.git or side.requires for side in sides):
        return _as_a_suite(case, suite)
    moved = (side._replace(command=tuple(_anywhere(side, suite.root))) for side in sides)
    return _in_a_new_folder(*making, try_line(moved, step, files, contain=suite.contain) or "")


def _as_a_suite(case: Case, suite: Suite) -> str:
    """The line that makes a suite of one case and runs it, since `try` knows no env or masks."""

    def text(value: object, root: Path = suite.root) -> str:
        return json.dumps(value, ensure_ascii=False).replace("{root}", json.dumps(str(root))[1:-1])

    masks = tuple(mask._replace(declaration=mask.declaration._replace(shared=False)) for mask in case.masks)
    ignores = tuple(rule._replace(declaration=rule.declaration._replace(shared=False)) for rule in case.compare.ignore)
    data = case_as_data(case._replace(masks=masks, compare=case.compare._replace(ignore=ignores)))
    config = 'cases = ["case.json"]\ncontain = true\n' if suite.contain else 'cases = ["case.json"]\n'
    for side in (suite.ref, suite.port):
        root = root_of(side, suite.root)
        config += f"[{side.name}]\ncommand = {text(_anywhere(side, root))}\n"
        if side.python and side.requires:
            requires = [" ".join(anchored(word, root) for word in each.split(" ")) for each in side.requires]
            interpreter = [anchored(word, suite.root) for word in side.python.interpreter]
            config += f"python.requires = {text(requires)}\n"
            config += f"python.interpreter = {text(interpreter)}\n" if interpreter else ""
        if side.argv0 is not None:
            config += f"argv0 = {text(side.argv0)}\n"
        if side.env:
            config += (
                "env = {" + ", ".join(f"{text(name)} = {text(value, root)}" for name, value in side.env.items()) + "}\n"
            )
    run = "likewise run --allow-same" if is_one_program(suite.ref, suite.port) else "likewise run"
    making = [f"{printf_command(config)} >likewise.toml", f"{printf_command(text({'cases': [data]}))} >case.json"]
    return _in_a_new_folder(*making, run)


def _in_a_new_folder(*commands: str) -> str:
    return "(" + " && ".join(['cd "$(mktemp -d)"', *dict.fromkeys(commands)]) + ")"


def _anywhere(side: Side, root: Path) -> list[str]:
    """A side's command, for use from another folder."""
    words = [word.replace("{root}", str(root)) for word in side.command]
    for at, word in enumerate(words):
        path = os.path.join(root, word)
        if os.path.exists(path) if "/" in word else at and os.path.isfile(path):
            words[at] = os.path.normpath(path)
    return words


def _making(fixture: Fixture) -> list[str]:
    path = fixture.path.removeprefix("cwd/")
    if fixture.kind == "dir":
        return [f"mkdir -p {shell_line([path])}"]
    writing = f"{printf_command(to_text(read_content(fixture.content)))} >{shell_line([path])}"
    return [f"mkdir -p {shell_line([os.path.dirname(path)])}", writing] if "/" in path else [writing]

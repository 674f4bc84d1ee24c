"""How much exploring finds of what is known to differ. Usage: explore.py [NAME...]

With EXPLORE_BUDGET="--runs 3000 -j 1", that takes the place of the seconds, for a machine that is busy.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from changelogs import CHANGES
from measure import Figure, Unmeasurable, main, need

# Each program's operands, the flags that busybox rejects, and those that behave differently.
SURVEY = {
    "sort": ("", "-h -R -C", "-n -V -c -m -s -u"),
    "cut": ("-f1", "-z", ""),
    "seq": ("", "-f", ""),
    "uniq": ("", "-D", ""),
    "head": ("", "-z", "-c -n"),
    "tr": ("a b", "-t", ""),
    "wc": ("", "", "-w -L"),
}
TEXT = "one apple 10\ntwo pears 2.5\nthree plums 7\n"
# The two commands, five ordinary command lines, and how many findings are wanted.
SCRIPTS = [
    ("sed", "busybox sed", [["s/apple/pie/"], ["-n", "2p"], ["/pears/d"], ["s/[0-9]/N/g"], ["y/abc/xyz/"]], 3),
    ("gawk", "mawk", [["{print $1}"], ["{s += $3} END {print s}"], ["NR > 1 {print NR, length($0)}"],
                      ['{printf "%s %d\\n", $2, $3}'], ["/p/ {print substr($2, 1, 3)}"]], 2),
]  # fmt: skip


def explored(project: Path, config: str, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The findings of 40 seconds, from seeds on which both sides agree."""
    (project / "cases").mkdir(parents=True)
    (project / "likewise.toml").write_text(f"contain = true\n{config}")
    seeds = [{"id": f"seed{number}", **case} for number, case in enumerate(cases)]
    (project / "cases/seeds.json").write_text(json.dumps({"cases": seeds}))
    likewise, budget = [sys.executable, "-m", "likewise"], os.environ.get("EXPLORE_BUDGET", "--seconds 40").split()
    only = ["--call", cases[0]["call"]] if "call" in cases[0] and "--runs" in budget else []
    for command, statuses in ((["run"], [0]), (["explore", *budget, *only, "--json", "-"], [0, 1])):
        done = subprocess.run([*likewise, *command], cwd=project, capture_output=True, text=True, check=False)
        if done.returncode not in statuses:
            raise Unmeasurable(f"likewise {command[0]} failed for {project.name}: {done.stdout}{done.stderr}")
    findings: list[dict[str, Any]] = json.loads(done.stdout)["findings"]
    return findings


def scripts(folder: Path) -> Iterator[Figure]:
    need("sed", "busybox", "gawk", "mawk")
    for ref, port, lines, wanted in SCRIPTS:
        config = f'[ref]\ncommand = "{ref}"\n[port]\ncommand = "{port}"\n'
        findings = explored(folder / ref, config, [{"argv": argv, "stdin": TEXT} for argv in lines])
        cases = [each["case"] for each in findings if each["kind"] == "stdout" and all(each["succeeds"].values())]
        plain = [case["argv"] for case in cases if _is_a_script_on_plain_text(case)]
        shortfall = max(wanted - len(plain), 0)
        yield Figure(f"{ref}: scripts that print other things, short of {wanted}", shortfall, 0, "", json.dumps(plain))


def _is_a_script_on_plain_text(case: dict[str, Any]) -> bool:
    text, words = case.get("stdin", "\n"), case.get("argv", [])
    is_plain = isinstance(text, str) and text.endswith("\n") and text.replace("\n", "").isprintable() and text.isascii()
    has_script = any(not word.startswith("-") for word in words)
    return is_plain and has_script and "symbols" not in case and "files" not in case and str(words).isascii()


def changelogs(folder: Path) -> Iterator[Figure]:
    missed = []
    for number, change in enumerate(CHANGES):
        config = ""
        for side, version in (("ref", change.old), ("port", change.new)):
            requires = json.dumps([f"{change.package}=={version}", *change.requires])
            config += f'[{side}]\npython = {{ module = "{change.module}", requires = {requires} }}\n'
        cases = [{"call": change.function, "args": [seed, *change.more_arguments]} for seed in change.seeds]
        findings = explored(folder / str(number), config, cases)
        found = (each["case"] for each in findings if each["kind"] in ("result", "success"))
        firsts = [case["args"][0] for case in found if case.get("call") == change.function and "args" in case]
        is_found = any(map(change.is_shown_by, firsts))
        print(f"{'found ' if is_found else 'missed'} {change.function}: {change.entry}: {firsts}", file=sys.stderr)
        missed += [] if is_found else [change.function]
    yield Figure(f"documented changes missed, of {len(CHANGES)}", len(missed), 2, "", ", ".join(missed))


def survey(folder: Path) -> Iterator[Figure]:
    need("busybox", *SURVEY)
    missed: dict[str, list[str]] = {"rejected": [], "differs": []}
    unconfirmed, saved, budget = 0, 0, os.environ.get("EXPLORE_BUDGET", "").split()
    for program, (operands, *expected) in SURVEY.items():
        likewise, project = [sys.executable, "-m", "likewise"], folder / program
        (project / "cases").mkdir(parents=True)
        sides = ["--ref", program, "--port", f"busybox {program}"]
        explore = [*likewise, "explore", *sides, *budget, "--save", "cases/found.yaml", "--json", "-"]
        explore += ["--", *operands.split()]
        flags = json.loads(subprocess.run(explore, cwd=project, capture_output=True, check=False).stdout)["flags"]
        for state, names in zip(missed, expected, strict=True):
            missed[state] += [f"{program} {name}" for name in names.split() if flags[name] != state]
        config = f'contain = true\n[ref]\ncommand = "{program}"\n[port]\ncommand = "busybox {program}"\n'
        (project / "likewise.toml").write_text(config)
        run = subprocess.run([*likewise, "run", "--json", "-"], cwd=project, capture_output=True, check=False)
        statuses = [case["status"] for case in json.loads(run.stdout)["cases"]]
        saved, unconfirmed = saved + len(statuses), unconfirmed + len(statuses) - statuses.count("differs")
    yield Figure("rejected flags missed, of 8", len(missed["rejected"]), 0, "", ", ".join(missed["rejected"]))
    yield Figure("differing flags missed, of 10", len(missed["differs"]), 2, "", ", ".join(missed["differs"]))
    yield Figure(f"saved cases that do not differ, of {saved}", unconfirmed, 0, "", "")


if __name__ == "__main__":
    main(survey, scripts, changelogs)

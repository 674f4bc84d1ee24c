"""How much of a survey of GNU against busybox exploring finds, in its default time. Usage: explore.py [NAME...]"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Figure, main, need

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


def survey(folder: Path) -> Iterator[Figure]:
    need("busybox", *SURVEY)
    missed: dict[str, list[str]] = {"rejected": [], "differs": []}
    unconfirmed, saved = 0, 0
    for program, (operands, *expected) in SURVEY.items():
        likewise, project = [sys.executable, "-m", "likewise"], folder / program
        (project / "cases").mkdir(parents=True)
        sides = ["--ref", program, "--port", f"busybox {program}"]
        explore = [*likewise, "explore", *sides, "--save", "cases/found.yaml", "--json", "-", "--", *operands.split()]
        flags = json.loads(subprocess.run(explore, cwd=project, capture_output=True, check=False).stdout)["flags"]
        for state, names in zip(missed, expected, strict=True):
            missed[state] += [f"{program} {name}" for name in names.split() if flags[name] != state]
        (project / "likewise.toml").write_text(f'[ref]\ncommand = "{program}"\n[port]\ncommand = "busybox {program}"\n')
        run = subprocess.run([*likewise, "run", "--json", "-"], cwd=project, capture_output=True, check=False)
        statuses = [case["status"] for case in json.loads(run.stdout)["cases"]]
        saved, unconfirmed = saved + len(statuses), unconfirmed + len(statuses) - statuses.count("differs")
    yield Figure("rejected flags missed, of 8", len(missed["rejected"]), 0, "", ", ".join(missed["rejected"]))
    yield Figure("differing flags missed, of 10", len(missed["differs"]), 2, "", ", ".join(missed["differs"]))
    yield Figure(f"saved cases that do not differ, of {saved}", unconfirmed, 0, "", "")


if __name__ == "__main__":
    main(survey)

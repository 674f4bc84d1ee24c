"""Whether typing stays deterministic while every core is busy. Usage: terminal.py [NAME...]"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from measure import ENV, Figure, Unmeasurable, main, suite_job

TIMES = 200
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


def not_same_under_load(folder: Path, script: str, transcript: str, keys: list[dict[str, str]]) -> Figure:
    """The port prints the right transcript, so two sides that go wrong alike do not count as agreeing."""
    cases = json.dumps({"cases": [{"id": f"c{number}", "mode": "pty", "keys": keys} for number in range(TIMES)]})
    job = suite_job(folder, ["sh", "-c", script], ["printf", transcript], cases, {"same": TIMES})
    cores = os.cpu_count() or 2
    with ExitStack() as load:
        for _ in range(cores):
            load.callback(load.enter_context(subprocess.Popen([sys.executable, "-c", SPIN])).kill)
        done = subprocess.run(job.argv, cwd=folder, env=ENV, capture_output=True, text=True)
    results = folder / ".likewise/results.json"
    if not results.exists():
        raise Unmeasurable(done.stderr)
    same = sum(case["status"] == "same" for case in json.loads(results.read_bytes())["cases"])
    return Figure("cases that were not `same`", TIMES - same, 0, "", f"{same} of {TIMES} same, {cores} cores busy")


def prompt(folder: Path) -> Iterator[Figure]:
    script = 'printf "name? "; read name; printf "pin: "; stty -echo; read pin; echo "$name $pin"'
    keys = [{"wait": "name"}, {"line": "ada"}, {"wait": "pin"}, {"line": "1234"}]
    yield not_same_under_load(folder, script, r"name? ada\npin: ada 1234\n", keys)


def interrupt(folder: Path) -> Iterator[Figure]:
    script = 'trap "echo stopped; exit 0" INT; printf "> "; read line'
    yield not_same_under_load(folder, script, r"> ^Cstopped\n", [{"key": "ctrl-c"}])


if __name__ == "__main__":
    main(prompt, interrupt)

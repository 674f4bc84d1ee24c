"""The speed and memory of `likewise run` and `likewise try`. Usage: core.py [NAME...]"""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import LIKEWISE, Figure, Job, growth_of, main, median_seconds, need, peak_megabytes, ratio, suite_job

ONE_CASE = "cases:\n  - {id: only, argv: []}\n"
ON_STDIN = "    argv: [-n]\n    stdin: "
IN_FILES = "    argv: [-n, -o, out, in]\n    files:\n      in: "


def sort_inputs(count: int) -> list[str]:
    numbers = random.Random(0)
    return ["".join(f"{numbers.randrange(1000)}\n" for _ in range(10)) for _ in range(count)]


def sort_cases(count: int, form: str = ON_STDIN) -> str:
    cases = (f"  - id: sort.{at}\n{form}{json.dumps(numbers)}\n" for at, numbers in enumerate(sort_inputs(count)))
    return "cases:\n" + "".join(cases)


def sort_suite(folder: Path, count: int, form: str = ON_STDIN) -> Job:
    need("sort", "busybox")
    return suite_job(folder, ["sort"], ["busybox", "sort"], sort_cases(count, form), {"same": count})


def c_loop(folder: Path, *words: str) -> Job:
    need("cc")
    subprocess.run(["cc", "-O2", "-o", folder / "loop", Path(__file__).with_name("loop.c")], check=True)
    (folder / "inputs").write_text("".join(" ".join(stdin.split()) + "\n" for stdin in sort_inputs(1000)))
    return Job(["./loop", "inputs", "2", *words], folder, lambda done: sum(map(int, done.stdout.split())) == 1000)


def overhead(folder: Path) -> Iterator[Figure]:
    yield ratio("1,000 cases against a C loop", sort_suite(folder / "suite", 1000), c_loop(folder), most=1.5)


def files(folder: Path) -> Iterator[Figure]:
    suite = sort_suite(folder / "suite", 1000, IN_FILES)
    yield ratio(
        "1,000 cases with a fixture and an output file against a C loop", suite, c_loop(folder, "files"), most=1.8
    )


def scaling(folder: Path) -> Iterator[Figure]:
    large, small = sort_suite(folder / "large", 10_000), sort_suite(folder / "small", 1000)
    yield from growth_of("10,000 cases against 1,000", large, small)


def files_scaling(folder: Path) -> Iterator[Figure]:
    large, small = sort_suite(folder / "large", 10_000, IN_FILES), sort_suite(folder / "small", 1000, IN_FILES)
    yield from growth_of("10,000 cases with files against 1,000", large, small)


def startup(folder: Path) -> Iterator[Figure]:
    need("busybox")
    argv = [LIKEWISE, "try", "--ref", "echo", "--port", "busybox echo", "--", "hello"]
    trial = Job(argv, folder, lambda done: done.returncode == 0 and "same" in done.stdout + done.stderr)
    python = Job([sys.executable, "-c", "pass"], folder, lambda done: done.returncode == 0)
    yield ratio("likewise try against python -c pass", trial, python, most=10, rounds=21)


def memory(folder: Path) -> Iterator[Figure]:
    script = "yes 'a line of ordinary length, printed over and over' | head -c 200000000; echo {}"
    ports = {
        "equal": (script.format("end") + " # the port", "same"),
        "differing at the end": (script.format("END"), "differs"),
        "differing throughout": (script.format("end").replace("ordinary", "ORDINARY"), "differs"),
    }
    for what, (port, status) in ports.items():
        job = suite_job(folder / what, ["sh", "-c", script.format("end")], ["sh", "-c", port], ONE_CASE, {status: 1})
        yield Figure(f"largest process, 200 MB of output, {what}", peak_megabytes(job), 150, " MB")


def diff(folder: Path) -> Iterator[Figure]:
    chance = random.Random(0)
    old = [f"record {number}: {chance.getrandbits(64):016x}\n" for number in range(100_000)]
    (folder / "old").write_text("".join(old))
    for edits in (100, 10_000):
        new = old.copy()
        for number in chance.sample(range(len(old)), edits):
            new[number] = chance.choice(["", old[number].upper(), old[number] + "an added line\n"])
        (folder / "new").write_text("".join(new))
        ref, port = (["cat", str(folder / name)] for name in ("old", "new"))
        (seconds,) = median_seconds(suite_job(folder / str(edits), ref, port, ONE_CASE, {"differs": 1}))
        yield Figure(f"a whole run on 100,000 lines with {edits:,} scattered edits", seconds, 2, " s")


if __name__ == "__main__":
    main(overhead, files, scaling, files_scaling, startup, memory, diff)

"""Large JSON documents, against Python's own parser."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Figure, Job, main, peak_megabytes, ratio, suite_job

RECORDS = 160_000  # about 20 MB
LOAD_BOTH = "import json, sys; a, b = (json.load(open(name)) for name in sys.argv[1:]); print(a == b)"


def make_files(folder: Path, count: int) -> None:
    chance = random.Random(1)
    records = [
        {
            "id": number,
            "name": f"user {chance.getrandbits(40):x}",
            "score": chance.random(),
            "active": number % 3 > 0,
            "tags": ["red", "green"][: number % 3],
            "at": {"x": chance.randrange(999)},
        }
        for number in range(count)
    ]
    folder.mkdir(exist_ok=True)
    (folder / "old.json").write_text(json.dumps(records))
    records[count // 2]["score"] = 2.5
    (folder / "new.json").write_text(json.dumps(records))


def jobs(folder: Path, port: str, status: str) -> tuple[Job, Job]:
    """A run that prints `old.json` against `port`, and a process that only loads and compares both."""
    files = [str(folder / name) for name in ("old.json", port)]
    cases = "cases: [{id: a, compare: {stdout: json}}]"
    run = suite_job(folder / "suite", ["cat", files[0]], ["busybox", "cat", files[1]], cases, {status: 1})
    return run, Job(
        [sys.executable, "-c", LOAD_BOTH, *files], folder, lambda done: done.stdout == f"{status == 'same'}\n"
    )


def changed(folder: Path) -> Iterator[Figure]:
    make_files(folder, RECORDS)
    run, floor = jobs(folder, "new.json", "differs")
    yield ratio("20 MB of JSON a side with one value changed, against json.load of both", run, floor, most=4, rounds=3)
    yield Figure("its memory", peak_megabytes(run), 500, " MB")


def identical(folder: Path) -> Iterator[Figure]:
    make_files(folder, RECORDS)
    yield ratio("the same 20 MB on both sides, against json.load of both", *jobs(folder, "old.json", "same"), 2, 3)


def growth(folder: Path) -> Iterator[Figure]:
    runs = []
    for count in (RECORDS, RECORDS // 10):
        make_files(folder / str(count), count)
        runs.append(jobs(folder / str(count), "new.json", "differs")[0])
    yield ratio("20 MB with one value changed, against 2 MB", runs[0], runs[1], most=11, rounds=3)


if __name__ == "__main__":
    main(changed, identical, growth)

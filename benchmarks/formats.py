"""Large output under comparators and masks: JSON against Python's own parser, and how time and memory grow."""

import json
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Figure, Job, growth_of, main, peak_megabytes, ratio, suite_job

RECORDS = 160_000  # about 20 MB
JSON = "compare: {stdout: json}"
COMPARED_AS = {  # each with the keys of its case, and the line that it makes of a record
    "json": (JSON, None),
    "jsonl": ("compare: {stdout: jsonl}", json.dumps),
    "csv": ("compare: {stdout: csv}", lambda record: "{id},{name},{score},{active}".format(**record) + ",filler" * 10),
    "numbers": ("compare: {stdout: numbers}", lambda record: "{id} {score} ".format(**record) * 5),
    "a mask": ("normalize: [{on: [stdout], pattern: 'user \\w+', why: random}]", json.dumps),
}
LOAD_BOTH = "import json, sys; a, b = (json.load(open(name)) for name in sys.argv[1:]); print(a == b)"


def records(count: int, is_changed: bool) -> Iterator[dict]:
    chance = random.Random(1)
    for number in range(count):
        name, score = f"user {chance.getrandbits(40):x}", chance.random()
        yield {
            "id": number,
            "name": name,
            "score": 2.5 if is_changed and number == count // 2 else score,
            "active": number % 3 > 0,
            "tags": ["red", "green"][: number % 3],
            "at": {"x": chance.randrange(999)},
        }


def make_files(folder: Path, count: int, line: Callable[[dict], str] | None = None) -> None:
    """Write `old` and `new`, which differ in one value: as a JSON list, or with a `line` for each record.

    They are never held in memory, since the kernel counts this process's peak in that of each process that it starts.
    """
    folder.mkdir(exist_ok=True)
    for name in ("old", "new"):
        with open(folder / name, "w") as file:
            for at, record in enumerate(records(count, is_changed=name == "new")):
                file.write(f"{line(record)}\n" if line else (", " if at else "[") + json.dumps(record))
            file.write("" if line else "]")


def run_of(folder: Path, port: str, keys: str = JSON, name: str = "suite") -> Job:
    """A run in which the reference prints `old`, and the port prints the file `port`."""
    commands = ["cat", str(folder / "old")], ["busybox", "cat", str(folder / port)]
    status = "same" if port == "old" else "differs"
    return suite_job(folder / name, *commands, f"cases: [{{id: a, {keys}}}]", {status: 1})


def changed(folder: Path) -> Iterator[Figure]:
    make_files(folder, RECORDS)
    run = run_of(folder, "new")
    floor = Job([sys.executable, "-c", LOAD_BOTH, "old", "new"], folder, lambda done: done.stdout == "False\n")
    yield ratio("20 MB of JSON a side with one value changed, against json.load of both", run, floor, most=4, rounds=3)
    yield Figure("its memory", peak_megabytes(run), 500, " MB")


def identical(folder: Path) -> Iterator[Figure]:
    for name, (keys, line) in COMPARED_AS.items():
        make_files(folder / name, RECORDS, line)
        run, plain = run_of(folder / name, "old", keys), run_of(folder / name, "old", "argv: []", "plain")
        yield ratio(f"the same 20 MB on both sides with {name}, against plain bytes", run, plain, most=1.5, rounds=3)
        yield Figure("its memory, against plain bytes", peak_megabytes(run) / peak_megabytes(plain), 1.5, "x")


def growth(folder: Path) -> Iterator[Figure]:
    for name, (keys, line) in COMPARED_AS.items():
        for count in (RECORDS, RECORDS // 10):
            make_files(folder / f"{name} {count}", count, line)
        large, small = (run_of(folder / f"{name} {count}", "new", keys) for count in (RECORDS, RECORDS // 10))
        yield from growth_of(f"20 MB with {name} and one value changed, against 2 MB", large, small)


if __name__ == "__main__":
    main(changed, identical, growth)

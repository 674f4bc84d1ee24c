"""The cost of `likewise.compare` in a loop. Usage: api.py"""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Figure, main, need

import likewise


def bare() -> None:
    ref, port = (
        subprocess.run([*command, "-n"], input=b"10\n9\n", capture_output=True)
        for command in (["sort"], ["busybox", "sort"])
    )
    assert ref.stdout == port.stdout == b"9\n10\n"


def compared() -> None:
    likewise.compare("sort", "busybox sort", ["-n"], "10\n9\n").assert_same()


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    for _ in range(200):
        work()
    return (time.perf_counter() - start) / 200


def compare(folder: Path) -> Iterator[Figure]:
    need("sort", "busybox")
    rounds = [(seconds(compared), seconds(bare)) for _ in range(8)][1:]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Figure("compare against two subprocess.run", ours / theirs, 3, "x", f"{ours * 1000:.1f} ms a call")


if __name__ == "__main__":
    main(compare)

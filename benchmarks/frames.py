"""The speed of comparing a frame of a million cells, as a whole run. Usage: frames.py [NAME...]"""

from collections.abc import Iterator
from pathlib import Path

from measure import Figure, main, median_seconds, suite_job

CONFIG = "".join(f'[{side}]\npython = {{ module = "table", path = ["{side}"] }}\n' for side in ("ref", "port"))
MODULE = """
import numpy, pandas

def table():
    cells = numpy.random.default_rng(0).random((100_000, 10))
    cells[50_000, 3] += {change}
    return pandas.DataFrame(cells, columns=list("abcdefghij"))
"""


def whole_run(folder: Path, what: str, change: float, target: float) -> Figure:
    text = "cases:\n  - {id: table, call: table, compare: {tolerance: {abs: 0.001}}}\n"
    job = suite_job(folder, [], [], text, {"same": 1})
    (folder / "likewise.toml").write_text(CONFIG)
    for side, own_change in {"ref": 0, "port": change}.items():
        (folder / side).mkdir()
        (folder / side / "table.py").write_text(MODULE.format(change=own_change))
    (seconds,) = median_seconds(job, rounds=1)
    return Figure(f"a million cells, {what}", seconds, target, " s", "one round")


def equal(folder: Path) -> Iterator[Figure]:
    yield whole_run(folder, "all equal", 0, 10)


def close(folder: Path) -> Iterator[Figure]:
    yield whole_run(folder, "one of them only within the tolerance", 0.0001, 30)


if __name__ == "__main__":
    main(equal, close)

"""The speed of function calls, as a whole run. Usage: calls.py [NAME...]"""

from collections.abc import Iterator
from pathlib import Path

from measure import Figure, main, median_seconds, suite_job

CALLS = 10_000
CONFIG = f"""
[ref]
python = {{ module = "sums", path = ["ref"] }}
[port]
python = {{ module = "sums", path = ["port"] }}
[limits]
max_steps = {CALLS}
"""


def whole_run(folder: Path, cases: int) -> Figure:
    steps = "".join(f"      - {{call: add, args: [{number}, 1]}}\n" for number in range(CALLS // cases))
    text = "cases:\n" + "".join(f"  - id: add.{number}\n    steps:\n{steps}" for number in range(cases))
    job = suite_job(folder, [], [], text, {"same": cases})
    (folder / "likewise.toml").write_text(CONFIG)
    for side, body in {"ref": "a + b", "port": "sum([a, b])"}.items():
        (folder / side).mkdir()
        (folder / side / "sums.py").write_text(f"def add(a, b):\n    return {body}\n")
    (seconds,) = median_seconds(job, rounds=3)
    return Figure(f"{CALLS:,} calls a side, {CALLS // cases:,} a case", seconds, 3, " s", "median of 3")


def one_case(folder: Path) -> Iterator[Figure]:
    yield whole_run(folder, 1)


def ten_cases(folder: Path) -> Iterator[Figure]:
    yield whole_run(folder, 10)


if __name__ == "__main__":
    main(one_case, ten_cases)

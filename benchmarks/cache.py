"""What `run --cached` and `python.preload` save. Usage: cache.py [NAME...]"""

import importlib.util
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from core import sort_cases
from measure import Figure, Job, Unmeasurable, growth_of, main, need, ratio, suite_job

SORT = "import sys\nsys.stdout.writelines(sorted(sys.stdin, key=int))\n"
TOTALS = {
    "ref": "import pandas\n\ndef total(values):\n    return int(pandas.Series(values).sum())\n",
    "port": "import pandas\n\ndef total(values):\n    return int(pandas.DataFrame({'a': values}).a.sum())\n",
}


def python_sort_suite(folder: Path, count: int, cached: bool) -> Job:
    need("sort")
    live = suite_job(folder, [sys.executable, "sort.py"], ["sort"], sort_cases(count), {"same": count})
    (folder / "sort.py").write_text(SORT)
    if not cached:
        return live
    warm = iter([False])  # the round that is not counted fills the cache

    def reused(done) -> bool:
        return live.did_its_work(done) and (f"with {count:,} runs of the reference" in done.stdout) == next(warm, True)

    return Job([*live.argv, "--cached"], folder, reused)


def cached(folder: Path) -> Iterator[Figure]:
    jobs = (python_sort_suite(folder / str(on), 1000, on) for on in (True, False))
    yield ratio("1,000 cases of a Python reference, over a live run", *jobs, most=0.2, rounds=3)


def cached_growth(folder: Path) -> Iterator[Figure]:
    jobs = (python_sort_suite(folder / str(count), count, cached=True) for count in (1000, 100))
    yield from growth_of("1,000 cached cases against 100", *jobs)


def pandas_suite(folder: Path, count: int, preloaded: list[str]) -> Job:
    if not importlib.util.find_spec("pandas"):
        raise Unmeasurable("not installed: pandas")
    cases = "".join(f"  - {{id: total.{number}, call: total, args: [[1, {number}]]}}\n" for number in range(count))
    job = suite_job(folder, [], [], "cases:\n" + cases, {"same": count})
    tables = (
        f'[{side}.python]\nmodule = "totals"\npath = ["{side}"]\npreload = {json.dumps(preloaded)}\n' for side in TOTALS
    )
    (folder / "likewise.toml").write_text("".join(tables))
    for side, source in TOTALS.items():
        (folder / side).mkdir()
        (folder / side / "totals.py").write_text(source)
    return job


def preload(folder: Path) -> Iterator[Figure]:
    jobs = pandas_suite(folder / "preloaded", 60, ["pandas"]), pandas_suite(folder / "plain", 60, [])
    yield ratio("60 cases of a module that uses pandas, over no preloading", *jobs, most=0.15, rounds=1)


def preload_growth(folder: Path) -> Iterator[Figure]:
    jobs = (pandas_suite(folder / str(count), count, ["pandas"]) for count in (600, 60))
    yield from growth_of("600 preloaded cases against 60", *jobs, rounds=1)


if __name__ == "__main__":
    main(cached, cached_growth, preload, preload_growth)

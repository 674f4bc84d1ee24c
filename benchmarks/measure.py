"""What every benchmark shares: timing in alternating rounds, peak memory, and holding figures to their targets."""

import compileall
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import likewise

LIKEWISE = str(Path(sys.executable).with_name("likewise"))
ENV = {name: value for name, value in os.environ.items() if name not in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")}

# On a busy machine, the CPU time of a job and all that it starts varies far less than the time that passes.
BY_CPU = os.environ.get("BENCH_CLOCK") == "cpu"
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 0))  # in place of each benchmark's own number

Finished = subprocess.CompletedProcess[str]


class Unmeasurable(Exception):
    """A program is missing, or did not do the work that was to be measured."""


class Job(NamedTuple):
    """A whole process to measure. After every run, `did_its_work` must accept what it did."""

    argv: Sequence[str]
    folder: Path
    did_its_work: Callable[[Finished], bool]


class Figure(NamedTuple):
    what: str
    value: float
    most: float
    unit: str
    detail: str = ""


def need(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise Unmeasurable(f"not installed: {', '.join(missing)}")


def suite_job(folder: Path, ref: list[str], port: list[str], cases: str, counts: dict[str, int], jobs: int = 2) -> Job:
    """`likewise run` on these YAML cases, which must end with exactly `counts` of each status."""
    (folder / "cases").mkdir(parents=True)
    (folder / "cases/cases.yaml").write_text(cases)
    (folder / "likewise.toml").write_text(f"[ref]\ncommand = {json.dumps(ref)}\n[port]\ncommand = {json.dumps(port)}\n")

    def gave_the_verdicts(done: Finished) -> bool:
        results = folder / ".likewise/results.json"
        if done.returncode != int("differs" in counts) or not results.exists():
            return False
        found = Counter(case["status"] for case in json.loads(results.read_bytes())["cases"])
        results.unlink()  # so that the next round cannot pass on this one's results
        return found == counts

    return Job([LIKEWISE, "run", "-j", str(jobs)], folder, gave_the_verdicts)


def median_seconds(*jobs: Job, rounds: int = 7) -> list[float]:
    """The jobs take turns, so that a busy spell slows them all. A first round warms the caches and is not counted."""
    times = [[_seconds(job) for job in jobs] for _ in range(1 + (ROUNDS or rounds))]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def ratio(what: str, job: Job, baseline: Job, most: float, rounds: int = 7) -> Figure:
    seconds, base = median_seconds(job, baseline, rounds=rounds)
    detail = f"{seconds:.3f} s against {base:.3f} s{' of CPU' if BY_CPU else ''}, medians of {ROUNDS or rounds}"
    return Figure(what, seconds / base, most, "x", detail)


def peak_megabytes(job: Job) -> float:
    """The most that any one process of the job held in memory, however deep in its tree. Linux only.

    The kernel's own figure covers each descendant that was waited for. Sampling adds those that were not.
    """
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            job.argv, cwd=job.folder, env=ENV, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        kilobytes = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            kilobytes = max(kilobytes, _peak_kilobytes_in_tree(process.pid))
            time.sleep(0.01)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        output.seek(0)
        _check(job, subprocess.CompletedProcess(job.argv, process.returncode, output.read(), ""))
    return max(kilobytes, ended[2].ru_maxrss) * 1024 / 1e6


def growth_of(what: str, large: Job, small: Job, rounds: int = 3) -> Iterator[Figure]:
    """How time and memory grow from one job to another of ten times its size."""
    yield ratio(f"time, {what}", large, small, most=11, rounds=rounds)
    much, little = peak_megabytes(large), peak_megabytes(small)
    yield Figure(f"memory, {what}", much / little, 11, "x", f"{much:.0f} MB against {little:.0f} MB")


def main(*benchmarks: Callable[[Path], Iterable[Figure]]) -> None:
    """Run the benchmarks named on the command line, or all, each in a new folder. Exit 1 if a target is missed."""
    named = {benchmark.__name__: benchmark for benchmark in benchmarks}
    if unknown := [name for name in sys.argv[1:] if name not in named]:
        sys.exit(f"no benchmark named {', '.join(unknown)} (there are: {', '.join(named)})")
    compileall.compile_dir(Path(likewise.__file__).parent, quiet=1)
    missed = False
    for name in sys.argv[1:] or named:
        with tempfile.TemporaryDirectory(prefix="likewise-bench-") as folder:
            try:
                for what, value, most, unit, detail in named[name](Path(folder)):
                    missed |= value > most
                    line = f"{name}: {what}: {value:.2f}{unit}, target {most:g}{unit}"
                    print("MISSED" if value > most else "ok    ", line + (f" ({detail})" if detail else ""), flush=True)
            except Unmeasurable as error:
                missed = True
                print(f"FAILED {name}: {error}", flush=True)
    sys.exit(int(missed))


def _now() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime if BY_CPU else time.perf_counter()


def _seconds(job: Job) -> float:
    start = _now()
    done = subprocess.run(
        job.argv, cwd=job.folder, env=ENV, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    seconds = _now() - start
    _check(job, done)
    return seconds


def _check(job: Job, done: Finished) -> None:
    if not job.did_its_work(done):
        output = (done.stdout + done.stderr)[-2000:]
        raise Unmeasurable(f"{' '.join(job.argv)} gave the wrong result (exit {done.returncode})\n{output}")


def _peak_kilobytes_in_tree(pid: int) -> int:
    peaks = [0]
    with suppress(OSError):  # the process may end at any moment
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
        peaks += [int(line.split()[1]) for line in status if line.startswith("VmHWM:")]
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            peaks += [_peak_kilobytes_in_tree(int(child)) for child in children.read_text().split()]
    return max(peaks)

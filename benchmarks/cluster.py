"""What a Dask cluster adds to a run, and an estimate from that for a large one. Usage: cluster.py [NAME...]"""

import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path

from distributed import LocalCluster
from measure import Figure, Unmeasurable, main, suite_job

from likewise.jobs.suites import open_suite
from likewise.run.cluster import dispatch as cluster
from likewise.run.plan import Options
from likewise.run.runner import run_cases

CASES, BATCHES = 2000, 200
MILLION, THREADS, CASE_SECONDS = 1_000_000, 100 * 8, 0.1


def cost(folder: Path, address: str, count: int, largest_batch: int) -> tuple[float, float]:
    """Seconds on the clock, and of this process's CPU, from loading the suite to writing its results."""
    cases = "cases:\n" + "".join(f"- {{id: c{number}, argv: [n{number}]}}\n" for number in range(count))
    suite_job(folder, ["echo"], ["printf", "%s\\n"], cases, {})
    cluster.LARGEST_BATCH = largest_batch
    started, cpu = time.perf_counter(), time.process_time()
    suite = open_suite(folder / "likewise.toml")
    results = run_cases(suite, suite.cases, Options(jobs=None if address else 2, cluster=address or None))
    if results.counts != {"same": count}:
        raise Unmeasurable(f"the wrong verdicts: {results.counts}")
    return time.perf_counter() - started, time.process_time() - cpu


def overhead(folder: Path) -> Iterator[Figure]:
    """The scheduler runs in this process, so its CPU time counts with the client's, as if they shared one core."""
    largest = cluster.LARGEST_BATCH
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        local_directory=str(folder / "dask"),
    ) as dask:
        address = dask.scheduler_address
        cost(folder / "warm", address, 2, 1)
        _, fixed = cost(folder / "fixed", address, 2, 1)
        _, singly = cost(folder / "singly", address, BATCHES, 1)
        remote, batched = cost(folder / "batched", address, CASES, largest)
    local, _ = cost(folder / "local", "", CASES, largest)
    yield Figure("a run on two workers", remote / local, 2, "x", f"{remote:.2f} s against {local:.2f} s with -j 2")

    per_case = (batched - fixed) / CASES  # with its share of a few batches, so a little too high
    per_batch = (singly - fixed) / BATCHES - per_case
    centre = MILLION * per_case + MILLION / min(largest, cluster.BATCH_SECONDS / CASE_SECONDS) * per_batch
    workers = MILLION * CASE_SECONDS / THREADS
    detail = (
        f"an estimate: {per_case * 1e3:.2f} ms a case and {per_batch * 1e3:.1f} ms a batch make {centre:.0f} s for the"
        f" client and scheduler, beside {workers:.0f} s for the workers; load {os.getloadavg()[0]:.1f}"
    )
    yield Figure("1,000,000 cases of 0.1 s on 100 machines of 8 threads", (centre + workers) / 60, 30, " min", detail)


if __name__ == "__main__":
    main(overhead)

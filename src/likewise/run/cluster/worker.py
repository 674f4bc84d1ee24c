"""The part of a cluster run that happens in a Dask worker.

Nothing here raises into Dask, which would log the task's arguments, and secrets are among them.
"""

import asyncio
import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from likewise.core.content import Blob
from likewise.core.errors import LikewiseError
from likewise.programs.prepare import find_programs
from likewise.run.cluster.messages import Batch, Delivery, Order, unpacked
from likewise.run.plan import Plan
from likewise.run.postgres import server_for
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool

VERSION = metadata.version("likewise")
_IDLE_SECONDS = 10.0
_WATCH_SECONDS = 0.1
_lock = threading.Lock()
_benches: list["_Bench"] = []


class _Bench:
    """A pool that one run's batches use in turn. Its thread closes it, even if that run is never heard of again."""

    def __init__(self, run_id: str, order: Order) -> None:
        self.run_id, self.order = run_id, order
        self.pool = Pool(order.suite.root, order.suite.contain)
        self.plan: Plan | None = None
        self.busy, self.ended, self.idle_since = True, False, 0.0
        self.cancelled: Callable[[], bool] = lambda: False
        self.watcher = threading.Thread(target=self._watch, daemon=True)

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with _lock:
                self.ended |= self.cancelled() if self.busy else time.monotonic() - self.idle_since > _IDLE_SECONDS
                if self.ended and not self.busy:
                    break
            if self.ended:  # the batch's thread is waiting on the pool, and wakes when a keeper ends its worker
                self.pool.interrupt()
        self.pool.close()
        self.plan = None  # and with it, its PostgreSQL
        with _lock:
            _benches.remove(self)


async def check(version: str, run_id: str, order: bytes) -> LikewiseError | None:
    """Why this worker cannot take part."""

    def prepare() -> None:
        with _bench(version, run_id, order, lambda: False):
            pass

    try:
        await asyncio.to_thread(prepare)
    except Exception as error:
        return _refusal(error)
    return None


def run_batch(version: str, run_id: str, order: bytes, batch: bytes, *blobs: bytes) -> Delivery | LikewiseError | None:
    """Run a batch. None if it was cut short."""
    from distributed import get_worker

    worker: Any = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    try:
        with (
            _bench(version, run_id, order, lambda: task is None or task.state == "cancelled") as (bench, plan),
            tempfile.TemporaryDirectory(prefix="likewise-", dir=worker.local_directory) as folder,
        ):
            return _deliver(bench, plan, Path(folder), batch, blobs)
    except Exception as error:
        return LikewiseError(*(f"worker {worker.address}: {line}" for line in _refusal(error).problems))


async def finish(run_id: str) -> None:
    """Wait until all of the run's processes and sandboxes here are gone."""
    with _lock:
        ending = [bench for bench in _benches if bench.run_id == run_id]
        for bench in ending:
            bench.ended = True
    for bench in ending:
        await asyncio.to_thread(bench.watcher.join)


def _refusal(error: Exception) -> LikewiseError:
    return error if isinstance(error, LikewiseError) else LikewiseError(f"{type(error).__name__}: {error}")


@contextlib.contextmanager
def _bench(version: str, run_id: str, order: bytes, cancelled: Callable[[], bool]) -> Iterator[tuple[_Bench, Plan]]:
    if version != VERSION:
        raise LikewiseError(f"it has likewise {VERSION}, and this machine has {version}")
    with _lock:
        bench = next((one for one in _benches if one.run_id == run_id and not (one.busy or one.ended)), None)
        if not bench:
            _benches.append(bench := _Bench(run_id, unpacked(order, bytes)))
            bench.watcher.start()
        bench.busy, bench.cancelled = True, cancelled
    try:
        bench.plan = bench.plan or _plan_here(bench.order)
        yield bench, bench.plan
    finally:
        with _lock:
            bench.busy, bench.idle_since = False, time.monotonic()


def _plan_here(order: Order) -> Plan:
    """The plan with this machine's PATH and programs, which must be the ones that the results will name."""
    _, plan, suite = order
    if not suite.root.is_dir():
        raise LikewiseError(f"it does not have the project at {suite.root}")
    setup = plan.setup._replace(path=os.environ.get("PATH", os.defpath))
    expected = [plan.ref, plan.port] if plan.reference.is_live else [plan.port]
    with Pool(suite.root) as pool:
        found = find_programs([program.side for program in expected], suite, pool, setup)
    for theirs, ours in zip(expected, found, strict=True):
        for stamp in ("fingerprint", "runtime"):
            if getattr(theirs, stamp) != getattr(ours, stamp):
                raise LikewiseError(f"its {ours.side.title} has a different {stamp} from this machine's")
    programs = plan.setup.programs | {program.side.name: program for program in found}
    return plan._replace(setup=setup._replace(programs=programs, postgres=server_for(suite)))


def _deliver(bench: _Bench, plan: Plan, folder: Path, sent: bytes, blobs: tuple[bytes, ...]) -> Delivery | None:
    for at, data in enumerate(blobs):
        (folder / str(at)).write_bytes(data)
    batch: Batch = unpacked(sent, lambda key: Blob(key[1], len(blobs[key[0]]), f"{folder}/{key[0]}"))
    reference, store = plan.reference.arrived(batch.luggage, folder / "luggage"), Store(folder)
    plan = plan._replace(store=plan.store and store, reference=reference)
    started, outcomes = time.perf_counter(), []
    for _, outcome in bench.pool.map(partial(bench.order.run, plan), batch.tasks, jobs=1):  # so in order
        if bench.ended:
            return None
        outcomes.append(outcome)
    kept = [path.read_bytes() for path in store.blobs.files()]
    return Delivery(outcomes, kept, time.perf_counter() - started)

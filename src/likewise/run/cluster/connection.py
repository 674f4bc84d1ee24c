"""All that likewise asks of Dask, with its failures as refusals and a limit on every wait for the scheduler."""

import asyncio
import contextlib
import logging
import math
import re
import time
import warnings
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from likewise.core.content import Blob, read_content
from likewise.core.errors import LikewiseError
from likewise.core.text import some_of
from likewise.workers.worker import Lost

# Given anything else, Dask may start a cluster of its own.
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):\d{1,5}/?")
_CONNECT_SECONDS = 3
_FIRST_WORKER_SECONDS = 3
_PATIENCE_SECONDS = 30
_ROLL_CALL_SECONDS = 1.0


class _Sent(NamedTuple):
    """A task under way, with its futures: Dask drops a task when its future is dropped."""

    label: Any
    worker: str
    future: Any
    blobs: dict[str, Any]


class Connection:
    """A client of a scheduler, with the tasks that it has under way."""

    def __init__(self, address: str, dask: Any) -> None:
        try:
            client = dask.Client(address.rstrip("/"), timeout=_CONNECT_SECONDS, set_as_default=False, name="likewise")
        except Exception as error:
            raise LikewiseError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address, self._dask, self._client = address, dask, client
        self._threads: dict[str, int] = {}
        self._counted_at = -math.inf
        self._sent: dict[object, _Sent] = {}
        self._arrived: SimpleQueue[Any] = SimpleQueue()

    @property
    def threads(self) -> int:
        return sum(self._threads.values())

    @property
    def in_flight(self) -> int:
        return len(self._sent)

    def count_workers(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while True:
            with self._reachable():
                self._threads = self._client.nthreads(callback_timeout=_PATIENCE_SECONDS)
            self._counted_at = time.monotonic()
            if self._threads:
                return
            if self._counted_at > deadline:
                raise LikewiseError(f"the cluster at {self._address} has no workers")
            time.sleep(0.1)

    def ask_all(self, function: Callable[..., Any], *arguments: object, seconds: float) -> list[str]:
        """The workers' complaints, each said once. One that has just left has none."""
        with self._reachable():
            answers = self._client.run(function, *arguments, on_error="return", callback_timeout=seconds)
        workers = defaultdict(list)
        for worker, answer in sorted(answers.items()):
            if isinstance(answer, LikewiseError):
                workers[answer.problems].append(worker)
            elif answer is not None and not isinstance(answer, OSError):
                workers[(f"it cannot run this version of likewise: {answer}",)].append(worker)
        return [f"worker {some_of(names)}: {line}" for lines, names in workers.items() for line in lines]

    def send(self, label: object, function: Callable[..., Any], *arguments: object, blobs: Sequence[Blob]) -> None:
        """Submit a task. The blobs follow the arguments, each a task too: scattered data would die with its worker."""
        # Left to itself, Dask would pile all the batches that share a blob on the worker that has it.
        load = Counter(sent.worker for sent in self._sent.values())
        worker = min(self._threads, key=lambda name: load[name] / self._threads[name])
        placing = {"pure": False, "workers": [worker], "allow_other_workers": True}
        there = ChainMap({}, *(sent.blobs for sent in self._sent.values()))
        contents = {blob.sha256: read_content(blob) for blob in blobs if blob.sha256 not in there}
        with self._reachable(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            there.update({name: self._client.submit(bytes, data, **placing) for name, data in contents.items()})
            needed = {blob.sha256: there[blob.sha256] for blob in blobs}
            future = self._client.submit(function, *arguments, *needed.values(), **placing)
            fetch = asyncio.run_coroutine_threadsafe(_result_of(future), self._client.loop.asyncio_loop)
        self._sent[fetch] = _Sent(label=label, worker=worker, future=future, blobs=needed)
        fetch.add_done_callback(self._arrived.put)

    def receive(self) -> tuple[Any, Any]:
        """The label and the result of the next task to finish."""
        fetch = None
        while fetch is None:
            if time.monotonic() - self._counted_at > _ROLL_CALL_SECONDS:
                self.count_workers(_PATIENCE_SECONDS)
            with contextlib.suppress(Empty):
                fetch = self._arrived.get(timeout=_ROLL_CALL_SECONDS)
        sent = self._sent.pop(fetch)
        with self._reachable():
            try:
                return sent.label, fetch.result()
            except self._dask.KilledWorker:
                return sent.label, Lost("every worker that took its batch died")

    def cancel(self) -> None:
        with self._reachable():
            if futures := [sent.future for sent in self._sent.values()]:
                self._client.sync(self._client.cancel, futures, callback_timeout=_CONNECT_SECONDS)

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._client.close(timeout=_CONNECT_SECONDS)

    @contextlib.contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise LikewiseError(f"the cluster at {self._address} failed: {cause}") from None


async def _result_of(future: Any) -> Any:
    return await future


@contextlib.contextmanager
def connected(address: str) -> Iterator[Connection]:
    if not _ADDRESS.fullmatch(address):
        raise LikewiseError(f"--cluster {address!r}: is not a scheduler's address, such as tcp://HOST:8786")
    try:
        import distributed
    except ImportError:
        raise LikewiseError("--cluster needs Dask; install likewise with its extra `cluster`") from None
    log = logging.getLogger("distributed.client")
    log.addFilter(silence := lambda _: False)  # what matters comes back as a refusal
    try:
        with contextlib.closing(Connection(address, distributed)) as connection:
            connection.count_workers(_FIRST_WORKER_SECONDS)
            yield connection
    finally:
        log.removeFilter(silence)

"""What travels between likewise and a cluster's workers. It is pickled here, so that Dask sees only bytes."""

import contextlib
import io
import os
import pickle
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from likewise.core.case import Case, Step
from likewise.core.content import Blob, Content, content_of_file, read_content
from likewise.core.declaration import Pin
from likewise.core.suite import Suite
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.trial import Outcome, Plan
from likewise.storage.recordings import Recordings
from likewise.workers.worker import Lost

RunCase = Callable[[Plan, Workspace, tuple[Case, Pin | None]], Outcome]
_SHA256 = re.compile(rb'"([0-9a-f]{64})"')


class Order(NamedTuple):
    """What all the batches of a run share. `suite` has only the cases that finding the programs needs."""

    run: RunCase
    plan: Plan
    suite: Suite


class Batch(NamedTuple):
    """`recordings` are files, by their paths within that folder."""

    tasks: list[tuple[Case, Pin | None]]
    recordings: dict[str, Content]


class Delivery(NamedTuple):
    """`blobs` are for the store. `seconds` is how long the cases took."""

    outcomes: list[Outcome | Lost]
    blobs: dict[str, bytes]
    seconds: float


def packed(value: object, stand_in: Callable[[Blob], object]) -> bytes:
    """A blob's path means nothing on another machine, so each is replaced."""

    class Packer(pickle.Pickler):
        def persistent_id(self, it: object) -> object:
            return stand_in(it) if type(it) is Blob else None

    Packer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()


def unpacked(data: bytes, content_for: Callable[[Any], Content]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, stand_in: object) -> Content:
            return content_for(stand_in)

    return Unpacker(io.BytesIO(data)).load()


def packed_order(run: RunCase, plan: Plan, suite: Suite) -> bytes:
    """Finding a program looks at the first case with a call, and at fixtures that a command names."""
    words = {os.path.normpath(f"cwd/{word}") for side in (suite.ref, suite.port) for word in side.command + side.probe}
    needed: dict[str, Case] = {}
    for case in suite.cases:
        for step in case.steps:
            if step.call and (suite.ref.python or suite.port.python):
                needed.setdefault("call", case)
            for fixture in step.fixtures:
                if fixture.path in words:
                    needed.setdefault(fixture.path, case._replace(steps=(Step(fixtures=(fixture,)),)))
    return packed(Order(run, plan, suite._replace(cases=tuple(needed.values()), pins={})), read_content)


def recording_files(recordings: Recordings, cases: Sequence[Case]) -> dict[str, Content]:
    """As they are: the worker finds what is missing or damaged, as a local run would."""
    files: dict[str, Content] = {}
    for case in cases:
        with contextlib.suppress(OSError):
            path = recordings.path_of(case.id)
            files[path.name] = content = content_of_file(path)
            for name in {f"blobs/{it.decode()}" for it in _SHA256.findall(read_content(content))} - files.keys():
                with contextlib.suppress(OSError):
                    files[name] = content_of_file(recordings.folder / name)
    return files

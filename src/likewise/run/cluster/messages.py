"""What travels between likewise and a cluster's workers. It is pickled here, so that Dask sees only bytes."""

import io
import os
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

from likewise.core.case import Case, Step
from likewise.core.content import Blob, Content, read_content
from likewise.core.declaration import Pin
from likewise.core.suite import Suite
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.outcome import Outcome
from likewise.run.plan import Plan
from likewise.steps.call.renaming import modules_named
from likewise.workers.worker import Lost

RunCase = Callable[[Plan, Workspace, tuple[Case, Pin | None]], Outcome]


class Order(NamedTuple):
    """What all the batches of a run share. `suite` has only the cases that finding the programs needs."""

    run: RunCase
    plan: Plan
    suite: Suite


class Batch(NamedTuple):
    """Cases for one worker, with the files that the reference needs for them."""

    tasks: list[tuple[Case, Pin | None]]
    luggage: dict[str, Content]


class Delivery(NamedTuple):
    """A batch's outcomes, the blobs for the store, and how long its cases took."""

    outcomes: list[Outcome | Lost]
    blobs: list[bytes]
    seconds: float


def packed(value: object, stand_in: Callable[[Blob], object]) -> bytes:
    """The value pickled, with a stand-in for each blob, whose path would mean nothing on another machine."""

    class Packer(pickle.Pickler):
        def persistent_id(self, item: object) -> object:
            return stand_in(item) if type(item) is Blob else None

    Packer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()


def unpacked(data: bytes, content_for: Callable[[Any], Content]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, stand_in: object) -> Content:
            return content_for(stand_in)

    return Unpacker(io.BytesIO(data)).load()


def packed_order(run: RunCase, plan: Plan, suite: Suite) -> bytes:
    """The order, with only what finding a program looks at: the first call, named modules and fixtures."""
    words = {os.path.normpath(f"cwd/{word}") for side in (suite.ref, suite.port) for word in side.started_words}
    needed: dict[str, Case] = {}
    for case in suite.cases:
        if (suite.ref.module or suite.port.module) and any(step.call for step in case.steps):
            needed.setdefault("call", case)
            for side in (suite.ref, suite.port):
                for module in modules_named(side, [case]):
                    needed.setdefault(f"{side.name} imports {module}", case)
        for step in case.steps:
            for fixture in step.fixtures:
                if fixture.path in words:
                    needed.setdefault(fixture.path, case._replace(steps=(Step(fixtures=(fixture,)),)))
    return packed(Order(run, plan, suite._replace(cases=tuple(needed.values()), pins={})), read_content)

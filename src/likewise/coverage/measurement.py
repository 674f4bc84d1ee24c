"""What every case ran of the reference, as it is stored. Which cases pass is no part of it, so it outlasts the port."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.project_files import RECORDINGS_FOLDER, STORE_FOLDER, json_by_line, read_stored
from likewise.core.suite import Program, Suite
from likewise.core.text import some_of
from likewise.coverage.reach import Marks
from likewise.programs.origin import Origin, origin_of

LATEST = f"{STORE_FOLDER}/measurement.json"
RECORDED = f"{RECORDINGS_FOLDER}/ledger/measurement.json"
_FORMAT, _KIND = 1, "measurement"


class Span(NamedTuple):
    """Where a function is defined. One with overloads has several."""

    file: str
    first: int
    last: int

    def part_of(self, listed: Marks) -> "Body":
        numbers = range(self.first, self.last + 1)
        return Body(sorted(listed.lines.intersection(numbers)), min(listed.functions.intersection(numbers), default=0))


class Body(NamedTuple):
    """A function's `lines` that can run, and its `start` if the tool lists functions."""

    lines: list[int]
    start: int

    def is_entered_by(self, ran: Marks) -> bool:
        """Loading a file may run a function's first line, so without the tool's word only a later line tells."""
        return self.start in ran.functions if self.start else not ran.lines.isdisjoint(self.lines[1:])


class Visit(NamedTuple):
    """What one case `ran` of each file, or why that is `unknown`.

    A port that does nothing passes a `vacuous` case. `blind` says why one that answers wrongly would.
    """

    digest: str
    ran: dict[str, Marks] = {}
    unknown: str = ""
    vacuous: bool = False
    blind: str = ""


class Measurement(NamedTuple):
    """All that could run of each file is `listed`. `unmeasured` are the files with code of which the tool is silent."""

    reference: Origin
    runtime: str
    settings: str
    listed: dict[str, Marks]
    unmeasured: list[str]
    functions: dict[str, list[Span]]
    visits: dict[str, Visit]


def settings_digest(suite: Suite) -> str:
    return digest_of([suite.ledger.coverage, suite.ref.sources, suite.ledger.tests, suite.contain])


def visit_digest(case: Case, port: Program) -> str:
    """Covers the port only where that does some steps of the reference's run."""
    return digest_of([case, port.fingerprint] if any(step.by == "port" for step in case.steps) else case)


def why_stale(measurement: Measurement, suite: Suite, cases: Sequence[Case], ref: Program, port: Program) -> str:
    """Why it no longer speaks of these cases and this reference. Empty if it does."""
    other_runtime = measurement.runtime and ref.runtime and measurement.runtime != ref.runtime
    if other_runtime or measurement.reference.contradicts(origin_of(suite, ref)):
        return "the reference has changed since its coverage was measured"
    if measurement.settings != settings_digest(suite):
        return "the config has changed since coverage was measured"
    digests = {id: visit.digest for id, visit in measurement.visits.items()}
    if changed := [case.id for case in cases if digests.get(case.id) != visit_digest(case, port)]:
        return f"cases are new or have changed since coverage was measured: {some_of(changed)}"
    return ""


def measurement_json(measurement: Measurement) -> Iterator[bytes]:
    """Cases mostly run the same parts of a file, so each set of marks is written once, and named by its number."""
    numbers: dict[Marks, int] = {}

    def numbered(files: dict[str, Marks]) -> dict[str, int]:
        return {file: numbers.setdefault(files[file], len(numbers)) for file in sorted(files)}

    head = {
        "reference": measurement.reference._asdict(),
        "runtime": measurement.runtime,
        "settings": measurement.settings,
        "listed": numbered(measurement.listed),
        "unmeasured": measurement.unmeasured,
    }
    return json_by_line(
        {"format": _FORMAT, "kind": _KIND, **head},
        functions=measurement.functions.items(),
        visits=[[id, visit._asdict() | {"ran": numbered(visit.ran)}] for id, visit in measurement.visits.items()],
        marks=([sorted(part) for part in marks] for marks in numbers),
    )


def read_measurement(path: Path) -> Measurement | None:
    if not path.exists():
        return None
    shown = os.path.relpath(path)
    try:
        return _decoded(read_stored(path, shown, _KIND, _FORMAT))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise LikewiseError(f"{shown}: is damaged ({error!r}); remove it, and run `likewise coverage`") from None


def _decoded(data: dict[str, Any]) -> Measurement:
    marks = [
        Marks(frozenset(lines), frozenset(map(tuple, branches)), frozenset(functions))
        for lines, branches, functions in data["marks"]
    ]

    def named(files: dict[str, int]) -> dict[str, Marks]:
        return {file: marks[number] for file, number in files.items()}

    return Measurement(
        reference=Origin(**data["reference"]),
        runtime=data["runtime"],
        settings=data["settings"],
        listed=named(data["listed"]),
        unmeasured=data["unmeasured"],
        functions={name: [Span(*span) for span in spans] for name, spans in data["functions"]},
        visits={id: Visit(**visit | {"ran": named(visit["ran"])}) for id, visit in data["visits"]},
    )

"""What the config's `[layers]` says. Paths start at `LayersSettings.folder`, and a field may be a dotted path."""

from pathlib import Path
from typing import Literal, NamedTuple

from likewise.core.declaration import Declaration
from likewise.core.errors import Place

LAYER_NAMES = ("aggregate", "recount", "rescore", "smoke")
Words = tuple[str, ...]
Conditions = tuple[tuple[str, object], ...]  # fields, each with the value that it must have
MeasureKind = Literal["median", "mean", "sum", "count", "rate", "sd", "min", "max"]


class Measure(NamedTuple):
    kind: MeasureKind
    field: str


class AggregateSettings(NamedTuple):
    """`[layers.aggregate]`. Without a `command`, it has `measures`; without a `baseline`, they are plain values."""

    place: Place
    published: str
    baseline: str | None = None
    valid: Conditions = ()
    seed: int = 0
    draws: int = 10_000
    measures: dict[str, Measure] = {}
    command: Words = ()
    timeout: float = 300
    missing: Words = ()
    rounded: bool = False


class RecountSettings(NamedTuple):
    """`[layers.recount]`, with a `format` or a `command`. `figures` maps each figure to its field in the rows."""

    place: Place
    archive: str
    figures: dict[str, str]
    format: str = ""
    command: Words = ()
    timeout: float = 300


class RescoreSettings(NamedTuple):
    place: Place
    archive: str
    repo: str
    tag: str
    validators: tuple[Words, ...]
    metrics: str
    timeout: float = 300
    context: dict[str, object] = {}


class SmokeSettings(NamedTuple):
    """`[layers.smoke]`, with a `format` or a `command`."""

    place: Place
    matrix: str
    format: str = ""
    launch: Words = ()
    outputs: Words = ("measures.json", "synthesis.md")
    run_files: Words = ("configuration.json", "diff.patch", "validation/*.json", "validation/*/context.json")
    command: Words = ()
    timeout: float = 300
    launch_timeout: float = 3600


class Resolution(NamedTuple):
    """One entry of `resolved`. Without a `measure`, it is about an unchecked run."""

    declaration: Declaration
    layer: str
    subject: str
    measure: str | None = None
    published: object = None
    recomputed: object = None


class LayersSettings(NamedTuple):
    """`[layers]`. `rows` is empty only if smoke is the one layer."""

    folder: Path
    place: Place
    rows: str = ""
    id: str = "id"
    cell: str | Words = "cell"
    aggregate: AggregateSettings | None = None
    recount: RecountSettings | None = None
    rescore: RescoreSettings | None = None
    smoke: SmokeSettings | None = None
    resolved: tuple[Resolution, ...] = ()

    @property
    def cell_fields(self) -> Words:
        return (self.cell,) if isinstance(self.cell, str) else self.cell

    @property
    def files(self) -> list[Path]:
        return [self.folder / self.rows, *([self.folder / self.aggregate.published] if self.aggregate else [])]

"""Running the configured layers, and applying what `resolved` declares."""

from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.project_files import json_by_line
from likewise.layers.aggregate import aggregate
from likewise.layers.findings import Gap, Layer, Unchecked
from likewise.layers.recount import recount
from likewise.layers.rescore import rescore
from likewise.layers.rows import read_rows, same_value
from likewise.layers.smoke import smoke
from likewise.suite.sections.layer_settings import LAYER_NAMES, LayersSettings, Resolution
from likewise.workers.pool import Pool

FORMAT = 1
_ON_ROWS = {"aggregate": aggregate, "recount": recount, "rescore": rescore}


class LayerVerdict(NamedTuple):
    """A layer without the findings that were `resolved`. `idle` entries excused nothing; `problems` stopped it."""

    layer: Layer
    resolved: tuple[Resolution, ...] = ()
    idle: tuple[Resolution, ...] = ()
    problems: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        if self.layer.unchecked or not self.layer.compared:
            return 2
        return int(bool(self.layer.gaps or self.idle))


class LayersVerdict(NamedTuple):
    layers: tuple[LayerVerdict, ...]

    @property
    def exit_status(self) -> int:
        return max(verdict.exit_status for verdict in self.layers)

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(problem for verdict in self.layers for problem in verdict.problems))


def judge_layers(settings: LayersSettings, only: Collection[str] = ()) -> LayersVerdict:
    if absent := [name for name in only if not getattr(settings, name)]:
        raise LikewiseError(f"{settings.place}: there is no [layers.{absent[0]}]")
    rows = cache(partial(read_rows, settings))
    verdicts = []
    with Pool(settings.folder) as pool:
        for name in LAYER_NAMES:
            if getattr(settings, name) and (name in only or not only):
                try:
                    layer = _ON_ROWS[name](settings, rows(), pool) if name in _ON_ROWS else smoke(settings, pool)
                except LikewiseError as refusal:
                    verdicts.append(LayerVerdict(Layer(name), problems=refusal.problems))
                else:
                    verdicts.append(_resolved(layer, [entry for entry in settings.resolved if entry.layer == name]))
    return LayersVerdict(tuple(verdicts))


def _resolved(layer: Layer, entries: list[Resolution]) -> LayerVerdict:
    used: set[int] = set()

    def stands(finding: Gap | Unchecked) -> bool:
        excusing = [at for at, entry in enumerate(entries) if _excuses(entry, finding)]
        used.update(excusing[:1])
        return not excusing

    layer = layer._replace(gaps=tuple(filter(stands, layer.gaps)), unchecked=tuple(filter(stands, layer.unchecked)))
    idle = tuple(entry for at, entry in enumerate(entries) if at not in used)
    return LayerVerdict(layer, resolved=tuple(entries[at] for at in sorted(used)), idle=idle)


def _excuses(entry: Resolution, finding: Gap | Unchecked) -> bool:
    if isinstance(finding, Unchecked):
        return (entry.subject, entry.measure) == (finding.run, None)
    return (entry.subject, entry.measure) == finding[:2] and (
        same_value(entry.published, finding.published) and same_value(entry.recomputed, finding.recomputed)
    )


def layers_json(verdict: LayersVerdict) -> Iterator[bytes]:
    return json_by_line({"format": FORMAT, "kind": "layers"}, layers=map(_layer, verdict.layers))


def _layer(verdict: LayerVerdict) -> dict[str, Any]:
    layer = verdict.layer
    subject = "cell" if layer.name == "aggregate" else "run"

    def finding(gap: Gap | Resolution) -> dict[str, Any]:
        return {subject: gap.subject, "measure": gap.measure, "published": gap.published, "recomputed": gap.recomputed}

    def declared(entry: Resolution) -> dict[str, Any]:
        return finding(entry) | {"as": entry.declaration.kind, "why": entry.declaration.why}

    data = {
        "name": layer.name,
        "ok": not verdict.exit_status,
        "compared": layer.compared,
        "matched": layer.matched,
        "gaps": [finding(gap) | {"note": gap.note} for gap in layer.gaps],
        "out_of_scope": layer.out_of_scope,
        "unchecked": [run._asdict() for run in layer.unchecked],
        "notes": layer.notes + verdict.problems,
        "resolved": list(map(declared, verdict.resolved)),
        "idle": list(map(declared, verdict.idle)),
    }
    if layer.table is not None:
        data["table"] = {cell: {name: row[name]._asdict() for name in row} for cell, row in layer.table.items()}
    return data

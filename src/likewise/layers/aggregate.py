"""The aggregate layer: from the rows to the published table."""

from itertools import product
from typing import Any

from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.text import counted, some_of
from likewise.datasets.csv_records import CsvText
from likewise.layers.bootstrap import Sample, intervals
from likewise.layers.findings import Gap, Interval, Layer
from likewise.layers.plain_values import restated
from likewise.layers.rows import Row, require_field, same_value
from likewise.layers.tables import Entry, Table, read_table, table_of
from likewise.layers.tools import printed_object, tool
from likewise.layers.trysquare import empty_run_notes, without_empty_runs
from likewise.observe.helper import run_helper
from likewise.suite.sections.layer_settings import AggregateSettings, LayersSettings, Measure
from likewise.workers.pool import Pool


def aggregate(settings: LayersSettings, rows: list[Row], pool: Pool) -> Layer:
    layer = settings.aggregate
    assert layer
    published = read_table(settings.folder / layer.published, layer.published)
    notes: tuple[str, ...] = ()
    if layer.command:
        recomputed = _printed(settings, layer, pool)
    else:
        cells, notes = _valid_by_cell(layer, rows)
        recomputed = _values(layer, cells, published) if layer.baseline is None else _gaps(layer, layer.baseline, cells)
    keys = published | recomputed
    gaps = tuple(gap for key in keys if (gap := _gap(key, published.get(key, {}), recomputed.get(key, {}))))
    table: dict[str, dict[str, Interval]] = {}
    for (cell, column), entry in recomputed.items():
        table.setdefault(cell, {})[column] = Interval(**entry)._replace(text=str(entry["text"]))
    return Layer("aggregate", compared=len(keys), matched=len(keys) - len(gaps), gaps=gaps, notes=notes, table=table)


def _printed(settings: LayersSettings, layer: AggregateSettings, pool: Pool) -> Table:
    output = pool.call(run_helper, tool(layer.command, settings.folder, layer.timeout, settings.folder / settings.rows))
    try:
        printed = printed_object(output)
    except ValueError as error:
        raise LikewiseError(f"{layer.place}: the aggregate command {error}") from None
    try:
        return table_of(printed)
    except ValueError as error:
        raise LikewiseError(f"{layer.place}: the aggregate command did not print a table: {error}") from None


def _valid_by_cell(layer: AggregateSettings, rows: list[Row]) -> tuple[dict[str, list[Row]], tuple[str, ...]]:
    """Each cell's valid rows, and notes on the others."""
    cells: dict[str, list[Row]] = {row.cell: [] for row in rows}
    for measure in layer.measures.values():
        if measure.kind == "count":
            require_field(rows, measure.field)
    rows, empty = without_empty_runs(rows)
    invalid = []
    for row in rows:
        if row.is_valid(layer.valid):
            cells[row.cell].append(row)
        else:
            invalid.append(row.id)
    notes = [f"{counted(len(invalid), 'row')} left out as not valid: {some_of(invalid)}"] if invalid else []
    notes += [f"the cell {cell} has no valid row" for cell, valid in cells.items() if not valid]
    return cells, (*empty_run_notes(empty), *notes)


def _values(layer: AggregateSettings, cells: dict[str, list[Row]], published: Table) -> Table:
    table: Table = {}
    for (cell, valid), (name, measure) in product(cells.items(), layer.measures.items()):
        entry = published.get((cell, name), {})
        if valid or (entry and measure.kind in ("sum", "count")):  # only these have a value for no rows
            table[cell, name] = {
                "text": restated(_sample(measure, valid), entry.get("text", ""), Place(layer.published))
            }
    return table


def _gaps(layer: AggregateSettings, baseline: str, cells: dict[str, list[Row]]) -> Table:
    if baseline not in cells:
        raise LikewiseError(f"{layer.place}: no row is in the baseline cell {baseline}{did_you_mean(baseline, cells)}")
    if not cells[baseline]:
        raise LikewiseError(f"{layer.place}: the baseline cell {baseline} has no valid row")
    baselines = {name: _sample(measure, cells[baseline]) for name, measure in layer.measures.items()}
    pairs = {
        (cell, name): (baselines[name], _sample(measure, valid))
        for (cell, valid), (name, measure) in product(cells.items(), layer.measures.items())
        if valid and cell != baseline
    }
    found = intervals(pairs.values(), layer.seed, layer.draws)
    return {key: found[pair]._asdict() for key, pair in pairs.items()}


def _sample(measure: Measure, rows: list[Row]) -> Sample:
    read = {"rate": Row.flag, "count": Row.counts}.get(measure.kind, Row.number)
    return Sample(measure.kind, tuple(read(row, measure.field) for row in rows))


def _gap(key: tuple[str, str], old: Entry, new: Entry) -> Gap | None:
    """How a recomputed entry differs from the published one: in its text, or in any number that was published."""
    if not new:
        return Gap(*key, published=_shown(old, new), recomputed=None, note="not recomputed")
    if not old:
        return Gap(*key, published=None, recomputed=new["text"], note="not published")
    differing = [part for part in old if not same_value(old[part], new.get(part))]
    if not differing:
        return None
    if differing != ["text"]:
        return Gap(*key, published=old, recomputed={part: new.get(part) for part in old})
    alike = isinstance(old["text"], str) and _plain(old["text"]) == _plain(str(new["text"]))
    note = "the same but for how it is written" if alike else ""
    return Gap(*key, published=_shown(old, new), recomputed=new["text"], note=note)


def _shown(old: Entry, new: Entry) -> Any:
    text = old["text"]
    if not isinstance(text, CsvText):
        return text
    return text.strip() if isinstance(new.get("text", ""), str) else text.value()


def _plain(text: str) -> str:
    return "".join(text.split()).replace("\u2212", "-")

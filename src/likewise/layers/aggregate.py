"""The aggregate layer: from the rows to the published table."""

import math
from itertools import product
from typing import Any

from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.text import counted, some_of, to_text
from likewise.datasets.csv_records import CsvText, csv_records
from likewise.layers.bootstrap import Sample, intervals
from likewise.layers.findings import Gap, Interval, Layer
from likewise.layers.plain_values import has_value, restated, rounded_like
from likewise.layers.rows import Row, is_number, require_field, same_value
from likewise.layers.tables import Entry, Table, csv_table, read_table, table_of
from likewise.layers.tools import printed_object, stdout_of, tool
from likewise.layers.trysquare import empty_run_notes, without_empty_runs
from likewise.observe.helper import run_helper
from likewise.suite.sections.layer_settings import AggregateSettings, LayersSettings, Measure, Words
from likewise.workers.pool import Pool


def aggregate(settings: LayersSettings, rows: list[Row], pool: Pool) -> Layer:
    section = settings.aggregate
    assert section
    published = read_table(settings.folder / section.published, section.published, settings.cell_fields)
    notes: tuple[str, ...] = ()
    hints: dict[tuple[str, str], str] = {}
    if section.command:
        recomputed = _table_of_command(settings, section, pool)
        if section.rounded:
            recomputed |= _rounded(section, recomputed, published)
        else:
            hints = _rounding_hints(section, recomputed, published)
    else:
        cells, notes = _valid_by_cell(section, rows)
        if section.baseline is None:
            recomputed = _values(section, cells, published)
        else:
            recomputed = _gaps_to(section.baseline, section, cells)
    keys = published | recomputed
    found = (_gap(key, published.get(key, {}), recomputed.get(key, {})) for key in keys)
    gaps = tuple(gap._replace(note=gap.note or hints.get(gap[:2], "")) for gap in found if gap)
    table: dict[str, dict[str, Interval]] = {}
    for (cell, column), entry in recomputed.items():
        table.setdefault(cell, {})[column] = Interval(**entry)._replace(text=str(entry["text"]))
    return Layer("aggregate", compared=len(keys), matched=len(keys) - len(gaps), gaps=gaps, notes=notes, table=table)


def _table_of_command(settings: LayersSettings, section: AggregateSettings, pool: Pool) -> Table:
    """The table that the user's tool prints, as a JSON object or as CSV."""
    helper = tool(section.command, settings.folder, section.timeout, settings.folder / settings.rows)
    output, name = pool.call(run_helper, helper), f"{section.place}: the aggregate command"
    try:
        text = to_text(stdout_of(output)).removeprefix("\ufeff")
        printed = printed_object(output) if text.lstrip().startswith(("{", "[")) else None
    except ValueError as error:
        raise LikewiseError(f"{name} {error}") from None
    if printed is None:
        shown = "the aggregate command's CSV"
        if table := csv_table(csv_records(text, shown), shown, settings.cell_fields):
            return table
        raise LikewiseError(f"{name} did not print JSON or CSV with a table in it")
    try:
        return table_of(printed)
    except ValueError as error:
        raise LikewiseError(f"{name} did not print a table: {error}") from None


def _rounded(section: AggregateSettings, printed: Table, published: Table) -> Table:
    """The entries of a tool that are numbers, each rounded as the published one is."""
    table = {}
    for key in printed.keys() & published.keys():
        text = printed[key]["text"]
        number = text.value() if isinstance(text, CsvText) else text
        if is_number(number) and abs(number) < math.inf:
            table[key] = printed[key] | {"text": rounded_like(number, published[key]["text"], Place(section.published))}
    return table


def _rounding_hints(section: AggregateSettings, printed: Table, published: Table) -> dict[tuple[str, str], str]:
    try:
        rounded = _rounded(section, printed, published)
    except LikewiseError:  # a number that can be read in two ways, which nobody asked to have read
        return {}
    agreeing = (key for key, entry in rounded.items() if not _gap(key, published[key], entry))
    return dict.fromkeys(agreeing, "they agree once rounded; `rounded = true` allows that")


def _valid_by_cell(section: AggregateSettings, rows: list[Row]) -> tuple[dict[str, list[Row]], tuple[str, ...]]:
    """Each cell's valid rows, and notes on the others."""
    cells: dict[str, list[Row]] = {row.cell: [] for row in rows}
    for measure in section.measures.values():
        if measure.kind == "count" or section.missing:  # or a misspelt field would be blank in every row
            require_field(rows, measure.field)
    rows, empty = without_empty_runs(rows)
    invalid = []
    for row in rows:
        if row.is_valid(section.valid):
            cells[row.cell].append(row)
        else:
            invalid.append(row.id)
    notes = [f"{counted(len(invalid), 'row')} left out as not valid: {some_of(invalid)}"] if invalid else []
    notes += [f"the cell {cell} has no valid row" for cell, valid in cells.items() if not valid]
    for field in dict.fromkeys(measure.field for measure in section.measures.values()):
        if lacking := [row.id for valid in cells.values() for row in valid if row.is_missing(field, section.missing)]:
            notes.append(f"{field} is missing in {counted(len(lacking), 'row')}: {some_of(lacking)}")
    return cells, (*empty_run_notes(empty), *notes)


def _values(section: AggregateSettings, cells: dict[str, list[Row]], published: Table) -> Table:
    table: Table = {}
    for (cell, valid), (name, measure) in product(cells.items(), section.measures.items()):
        entry, sample = published.get((cell, name), {}), _sample(measure, valid, section.missing)
        if has_value(sample) and (valid or entry):  # a cell with no valid row need not be published
            table[cell, name] = {"text": restated(sample, entry.get("text", ""), Place(section.published))}
    return table


def _gaps_to(baseline: str, section: AggregateSettings, cells: dict[str, list[Row]]) -> Table:
    if baseline not in cells:
        hint = did_you_mean(baseline, cells)
        raise LikewiseError(f"{section.place}: no row is in the baseline cell {baseline}{hint}")
    if not cells[baseline]:
        raise LikewiseError(f"{section.place}: the baseline cell {baseline} has no valid row")
    samples = {
        (cell, name): _sample(measure, valid, section.missing)
        for (cell, valid), (name, measure) in product(cells.items(), section.measures.items())
    }
    pairs = {
        (cell, name): (samples[baseline, name], sample)
        for (cell, name), sample in samples.items()
        if cell != baseline and sample.values and samples[baseline, name].values
    }
    found = intervals(pairs.values(), section.seed, section.draws)
    return {key: found[pair]._asdict() for key, pair in pairs.items()}


def _sample(measure: Measure, rows: list[Row], missing: Words) -> Sample:
    read = {"rate": Row.flag, "count": Row.counts}.get(measure.kind, Row.number)
    measured = (row for row in rows if not row.is_missing(measure.field, missing))
    return Sample(measure.kind, tuple(read(row, measure.field) for row in measured))


def _gap(key: tuple[str, str], old: Entry, new: Entry) -> Gap | None:
    """How a recomputed entry differs from the published one: in its text, or in any number that was published."""
    if not new:
        return Gap(*key, published=_shown(old, new), recomputed=None, note="not recomputed")
    if not old:
        return Gap(*key, published=None, recomputed=new["text"], note="not published")
    differing = [part for part in old if not _agree(old[part], new.get(part))]
    if not differing:
        return None
    if differing != ["text"]:
        return Gap(*key, published=old, recomputed={part: new.get(part) for part in old})
    alike = isinstance(old["text"], str) and _plain(old["text"]) == _plain(str(new["text"]))
    note = "the same but for how it is written" if alike else ""
    return Gap(*key, published=_shown(old, new), recomputed=new["text"], note=note)


def _agree(old: Any, new: Any) -> bool:
    """Whether two parts of an entry are equal. In two CSV files, 4775.0 is 4775."""
    if isinstance(old, CsvText) and isinstance(new, CsvText):
        return old.strip() == new.strip() or same_value(old, new.value())
    return same_value(old, new)


def _shown(old: Entry, new: Entry) -> Any:
    """The published text, as a number if that is what it is compared with."""
    text = old["text"]
    if not isinstance(text, CsvText):
        return text
    return text.strip() if isinstance(new.get("text", ""), str) else text.value()


def _plain(text: str) -> str:
    return "".join(text.split()).replace("\u2212", "-")

"""The published records, one for each run."""

import json
from collections.abc import Iterator
from itertools import starmap
from typing import Any, NamedTuple, NoReturn, TypeGuard

from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.datasets.csv_records import CsvText
from likewise.datasets.records import Record, read_records
from likewise.suite.sections.layer_settings import Conditions, LayersSettings, Words

_ABSENT = object()
_LARGEST = 1e300  # sums and differences stay finite
_LONGEST_QUOTE = 60
_IF_MISSING = '; if that means "not measured", list it under missing, as in missing = ["NA", ""]'
CELL_JOINER = " / "  # between the parts of a cell that several fields name


class Row(NamedTuple):
    """One run's record. A field is a dotted path, and a key that itself holds the dots wins over nesting."""

    id: str
    cell: str
    place: Place
    record: Record

    def has(self, field: str) -> bool:
        return _find(self.record, field) is not _ABSENT or bool(self._flattened(field))

    def value(self, field: str) -> Any:
        """What the JSON holds, or what a CSV's cell spells: a number, a flag, None if it is empty, or its text."""
        found = self._held(field)
        return found.value() if isinstance(found, CsvText) else found

    def get(self, field: str) -> Any:
        return self.value(field) if self.has(field) else None

    def number(self, field: str) -> float:
        value = self.value(field)
        if not is_number(value) or not abs(value) < _LARGEST:
            self._refuse(field, "a number", advice=_IF_MISSING)
        return value

    def flag(self, field: str) -> bool:
        value = self.value(field)
        if isinstance(found := _find(self.record, field), CsvText) and found.strip() in ("0", "1"):
            return bool(value)
        if not isinstance(value, bool):
            self._refuse(field, "true or false")
        return value

    def counts(self, field: str) -> bool:
        """Whether the field is filled, and not false."""
        value = self.get(field)
        return value is not None and value is not False and value != ""

    def is_missing(self, field: str, missing: Words) -> bool:
        """Whether the field holds one of the texts that stand for no value. The empty one is also null or no field."""
        if not missing:
            return False
        found = self._held(field) if self.has(field) else None
        return ("" if found is None else str(found).strip()) in missing

    def is_valid(self, conditions: Conditions) -> bool:
        """Whether every field has its wanted value. The filled ones go first: a failed run may leave others blank."""
        filled = [(field, wanted) for field, wanted in conditions if self.get(field) is not None]
        return False not in list(starmap(self._holds, filled)) and all(starmap(self._holds, conditions))

    def _holds(self, field: str, wanted: object) -> bool:
        if isinstance(wanted, bool):
            return self.flag(field) is wanted
        found = self._held(field)
        return same_value("" if found is None else found, wanted)

    def under(self, field: str) -> dict[str, Any]:
        """The object at a field, or the columns that start with it. An empty CSV cell is left out.

        CSV cells stay `CsvText`, which `same_value` takes for either its text or the value that it spells.
        """
        flattened = self._flattened(field)
        found = _find(self.record, field)
        if found is _ABSENT and not flattened:
            paths = list(_paths(self.record))
            hint = did_you_mean(next((path for path in paths if path.lower() == field.lower()), field), paths)
            raise LikewiseError(f"{self.place}: the row has no field {field}{hint}")
        if isinstance(found, CsvText):
            found = found.value() if found.strip() else {}
        if found is not _ABSENT and not isinstance(found, dict):
            self._refuse(field, "an object")
        filled = {key: value for key, value in flattened.items() if not isinstance(value, CsvText) or value.strip()}
        return found | filled if isinstance(found, dict) else filled

    def _flattened(self, field: str) -> dict[str, Any]:
        start = field + "."
        return {key.removeprefix(start): value for key, value in self.record.items() if key.startswith(start)}

    def _held(self, field: str) -> Any:
        found = _find(self.record, field)
        return self.under(field) if found is _ABSENT else found

    def _name(self, field: str) -> str:
        found = self._held(field)
        if type(found) is int:
            return str(found)
        if not isinstance(found, str) or not found.strip():
            self._refuse(field, "a name or a whole number")
        return found.strip() if isinstance(found, CsvText) else found

    def _refuse(self, field: str, wanted: str, advice: str = "") -> NoReturn:
        found = _find(self.record, field)
        shown = "an object" if found is _ABSENT else "empty" if found == "" else json.dumps(found, ensure_ascii=False)
        raise LikewiseError(f"{self.place}: {field} must be {wanted}, but is {shown[:_LONGEST_QUOTE]}{advice}")


def read_rows(settings: LayersSettings) -> list[Row]:
    rows: dict[str, Row] = {}
    # The other layers find a run's folder by its id. For aggregate alone, its position will do.
    may_lack_ids = settings.id == "id" and settings.aggregate and not (settings.recount or settings.rescore)
    for line, record in read_records(settings.folder / settings.rows, settings.rows, keep_text=True):
        row = Row(id="", cell="", place=Place(settings.rows, line), record=record)
        id = f"row {len(rows) + 1}" if may_lack_ids and "id" not in record else row._name(settings.id)
        row = row._replace(id=id, cell=CELL_JOINER.join(map(row._name, settings.cell_fields)))
        if (first := rows.setdefault(row.id, row)) is not row:
            raise LikewiseError(f"{row.place}: the id {row.id} is already used on line {first.place.line}")
    if not rows:
        raise LikewiseError(f"{settings.rows}: holds no rows")
    return list(rows.values())


def require_field(rows: list[Row], field: str) -> None:
    """Refuses a field that no row has, with the nearest name."""
    if not any(row.has(field) for row in rows):
        rows[0].value(field)


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def same_value(a: Any, b: Any) -> bool:
    """Equality of JSON values: 1 is 1.0, true is not 1, NaN is NaN, and a CSV cell is the value that it spells."""
    if isinstance(b, CsvText):
        a, b = b, a
    if isinstance(a, CsvText):
        if isinstance(b, str):
            return a == b or a.strip() == b
        a = a.value()
    if is_number(a) and is_number(b):
        return a == b or (a != a and b != b)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same_value(value, b[key]) for key, value in a.items())
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same_value, a, b))
    return type(a) is type(b) and a == b


def _find(value: Any, field: str) -> Any:
    if isinstance(value, CsvText) and value.lstrip().startswith("{"):
        value = value.value()
    if not isinstance(value, dict):
        return _ABSENT
    if field in value:
        return value[field]
    for dot in reversed(range(len(field))):
        if field[dot] == "." and (found := _find(value.get(field[:dot]), field[dot + 1 :])) is not _ABSENT:
            return found
    return _ABSENT


def _paths(record: Record) -> Iterator[str]:
    for key, value in record.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{path}" for path in _paths(value))

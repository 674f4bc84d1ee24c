"""Arrays, frames and series in a result: what is left of them without types, and the cells in which two differ.

Values are as `parse_spelt` reads them, so a number is the bytes of its spelling.
"""

from collections.abc import Callable
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from likewise.core.case import Tolerance
from likewise.core.text import visible
from likewise.judge.comparators.json_text import scalar_text, spelt
from likewise.judge.comparators.json_values import compare_document
from likewise.judge.comparators.tolerance import within

TAGS = ("$array", "$frame", "$series", "$index")
_TYPES = ("dtype", "dtypes", "library", "class", "freq", "fill")
_ABSENT = object()


def without_types(tag: str, body: dict[str, Any]) -> Any:
    """The form under `result: loose`. An array or index with nothing else to it is its list."""
    body = _untyped(body)
    body |= {axis: _untyped(body[axis]) for axis in ("index", "columns") if isinstance(body.get(axis), dict)}
    shape = body.get("shape")
    if isinstance(shape, list) and b"0" not in shape[:-1]:  # the data shows it
        del body["shape"]
    return body["data"] if tag in ("$array", "$index") and body.keys() == {"data"} else {tag: body}


def _untyped(body: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in body.items() if key not in _TYPES}


def drop_ignored_columns(value: Any) -> None:
    """Take from each frame's labels and types the columns that an ignore has taken from its data."""
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(item, dict | list):
            drop_ignored_columns(item)
    match value:
        case {"$frame": {"data": dict(data), "columns": {"data": list(labels)}} as body}:
            labels[:] = [label for label in labels if not isinstance(label, str) or label in data or label[:1] == "$"]
            if isinstance(body.get("dtypes"), dict):
                body["dtypes"] = {key: dtype for key, dtype in body["dtypes"].items() if key in data}


class Narrowing:
    """Cuts the tables in two values down to the cells that differ, each under the name of its row.

    `first` says in words where the first of them is, and `count` how many there are.
    """

    def __init__(self, tolerance: Tolerance | None) -> None:
        self._tolerance = tolerance
        self.first, self.count = "", 0

    def narrow(self, ref: Any, port: Any, path: str = "$") -> None:
        if isinstance(ref, list) and isinstance(port, list):
            for at, (old, new) in enumerate(zip(ref, port, strict=False)):
                if isinstance(old, dict | list):
                    self.narrow(old, new, f"{path}[{at}]")
        elif isinstance(ref, dict) and isinstance(port, dict):
            for key in sorted(ref.keys() & port.keys()):
                if key in TAGS and isinstance(ref[key], dict) and isinstance(port[key], dict):
                    self._table(key, ref[key], port[key], "" if path == "$" else f" of {path}")
                else:
                    self.narrow(ref[key], port[key], path if key.startswith("$") else f"{path}.{key}")

    def _table(self, tag: str, ref: dict[str, Any], port: dict[str, Any], of: str) -> None:
        labels = ref["index"].get("data") if isinstance(ref.get("index"), dict) else None
        old, new = ref.get("data"), port.get("data")
        if isinstance(ref.get("index"), dict) and isinstance(port.get("index"), dict):
            self._cells(ref["index"], port["index"], "data", _row(None), f" of the index{of}")
            if ref["index"].get("data") == port["index"].get("data") == {}:
                del ref["index"]["data"], port["index"]["data"]
        if tag == "$frame" and isinstance(old, dict) and isinstance(new, dict):
            for key in [key for key in old if key in new]:
                self._cells(old, new, key, _row(labels), f", column {scalar_text(key)}{of}")
                if old[key] == new[key] == {}:
                    del old[key], new[key]
        elif tag != "$array":
            self._cells(ref, port, "data", _row(labels), of)
        elif isinstance(shape := ref.get("shape"), list) and shape == port.get("shape"):
            flat = [{"data": _flattened(data, shape)} for data in (old, new)]
            if flat[0]["data"] is not None and flat[1]["data"] is not None:
                self._cells(flat[0], flat[1], "data", lambda at: _position(at, shape), of)
                ref["data"], port["data"] = flat[0]["data"], flat[1]["data"]

    def _cells(self, ref: dict[str, Any], port: dict[str, Any], key: str, name: Callable[[int], str], of: str) -> None:
        """Replace the two lists at `key` by the cells that differ. `name` and `of` say in words where a cell is."""
        old, new = ref.get(key), port.get(key)
        if not (isinstance(old, list) and isinstance(new, list)):
            return
        pairs = enumerate(zip_longest(old, new, fillvalue=_ABSENT))
        places = [at for at, (a, b) in pairs if a != b and not self._agree(a, b)]
        if places and not self.first:
            self.first = visible(name(places[0]) + of)
        self.count += len(places)
        width = len(str(len(places)))  # a number in front keeps them in order, since keys are shown sorted
        names = {at: f"{count:0{width}}: {name(at)}" if places[1:] else name(at) for count, at in enumerate(places, 1)}
        ref[key], port[key] = ({names[at]: cells[at] for at in places if at < len(cells)} for cells in (old, new))

    def _agree(self, ref: Any, port: Any) -> bool:
        if not self._tolerance or ref is _ABSENT or port is _ABSENT:
            return False
        if isinstance(ref, bytes) and isinstance(port, bytes):
            return within(self._tolerance, Decimal(ref.decode()), Decimal(port.decode()))
        old, new = (spelt(cell, valid=True).encode("utf-8", "backslashreplace") for cell in (ref, port))
        compared = compare_document(old, new, {"tolerance": self._tolerance}, ())
        return compared.ref == compared.port


def _row(labels: Any) -> Callable[[int], str]:
    def name(at: int) -> str:
        return f"row {at} ({_label(labels[at])})" if isinstance(labels, list) and at < len(labels) else f"row {at}"

    return name


def _label(form: Any) -> str:
    if isinstance(form, dict):
        return _label(form["$value"] if "$value" in form else list(form.values()))
    if isinstance(form, list):
        return ", ".join(map(_label, form))
    return form if isinstance(form, str) else scalar_text(form)


def _flattened(data: Any, shape: list[Any]) -> list[Any] | None:
    """An array's cells in order, if its data has the shape that it states."""
    cells = [data]
    for size in shape:
        if not all(isinstance(row, list) and b"%d" % len(row) == size for row in cells):
            return None
        cells = [cell for row in cells for cell in row]
    return cells if shape else None


def _position(at: int, shape: list[Any]) -> str:
    indices: list[int] = []
    for size in reversed(shape):
        at, index = divmod(at, int(size))
        indices.insert(0, index)
    return f"row {indices[0]}, column {indices[1]}" if len(indices) == 2 else f"index {', '.join(map(str, indices))}"

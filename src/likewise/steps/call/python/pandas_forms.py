"""pandas' frames, series, indexes and times, both ways, from 1.5 on. It is imported only once a value is pandas'."""

from __future__ import annotations

import importlib

from . import numpy_forms
from .forms import dumps, no_form, object_form
from .labels import column_keys
from .times import DIGITS, NOT_A_TIME, datetime_form, duration_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .decoding import Decoder
    from .encoding import Encoder

numpy: Any = importlib.import_module("numpy")
pandas: Any = importlib.import_module("pandas")
_NA = {"$missing": "NA"}


def form_of(value: Any, encoder: Encoder) -> Any:
    if isinstance(value, pandas.DataFrame):
        return {"$frame": {**_frame(value, encoder), **_extras(value, pandas.DataFrame, encoder)}}
    if isinstance(value, pandas.Series):
        body = {**_named(value.name, encoder), **_column(value, encoder), "index": _rows(value.index, encoder)}
        return {"$series": {**body, **_extras(value, pandas.Series, encoder)}}
    if isinstance(value, pandas.Index):
        return {"$index": _index(value, encoder)}
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        return {"$series": {"class": "array", **_column(pandas.Series(value, copy=False), encoder)}}
    if isinstance(value, pandas.api.extensions.ExtensionDtype):
        return object_form("dtype", _dtype(value, encoder))
    form = _scalar(value, encoder)
    if form is None and not isinstance(value, BaseException):
        raise no_form(value)  # groups, windows, accessors and the like are only the way to a result
    return form


def _scalar(value: Any, encoder: Encoder) -> Any:
    if value is pandas.NA or value is pandas.NaT:
        return _NA if value is pandas.NA else NOT_A_TIME
    if isinstance(value, pandas.Timestamp):
        zone = {"zone": _zone(value.tz)} if value.tz else {}
        return object_form("Timestamp", datetime_form(value.isoformat()), **zone)
    if isinstance(value, pandas.Timedelta):
        count = int(value.to_timedelta64().astype("int64"))
        return object_form("Timedelta", duration_form(count, DIGITS[getattr(value, "unit", "ns")]))
    if isinstance(value, pandas.Period):
        return object_form("Period", str(value), freq=value.freqstr)
    if isinstance(value, pandas.Interval):
        ends = [end.item() if isinstance(end, numpy.number) else end for end in (value.left, value.right)]
        return object_form("Interval", [*map(encoder.without_hook, ends), value.closed])
    if isinstance(value, pandas.offsets.BaseOffset):
        settings = {name: item for name, item in value.kwds.items() if name != "calendar"}
        members = encoder.members({"n": value.n, "normalize": value.normalize, **settings})
        return {"$object": {"$class": type(value).__name__, **members}}
    return None


def _zone(zone: Any) -> str:
    return str(pandas.DatetimeTZDtype(tz=zone).tz)


def _frame(frame: Any, encoder: Encoder) -> dict[str, Any]:
    labels = _index(frame.columns, encoder)
    columns = dict(zip(column_keys(labels["data"]), (_column(column, encoder) for _, column in frame.items())))
    return {
        "columns": labels,
        "index": _rows(frame.index, encoder),
        "dtypes": {key: column["dtype"] for key, column in columns.items()},
        "data": {key: column["data"] for key, column in columns.items()},
    }


def _extras(value: Any, usual: type, encoder: Encoder) -> dict[str, Any]:
    extras = {"attrs": encoder.without_hook(dict(value.attrs))} if value.attrs else {}
    if type(value) is not usual:
        added = {name: getattr(value, name, None) for name in value._metadata if name not in ("name", "_name")}
        extras.update({"class": type(value).__name__, "attributes": encoder.members(added)})
    return extras


def _named(name: Any, encoder: Encoder) -> dict[str, Any]:
    return {} if name is None else {"name": encoder.without_hook(name)}


def _rows(index: Any, encoder: Encoder) -> dict[str, Any]:
    """The labels of rows. Those that count from 0 go without saying, whichever class of index holds them."""
    is_counted = index.dtype == "int64" and numpy.array_equal(index, numpy.arange(len(index)))
    return {**_named(index.name, encoder), "length": len(index)} if is_counted else _index(index, encoder)


def _index(index: Any, encoder: Encoder) -> dict[str, Any]:
    if isinstance(index, pandas.MultiIndex):
        levels = [_column(index.get_level_values(at), encoder) for at in range(index.nlevels)]
        return {
            "names": encoder.without_hook(list(index.names)),
            "dtype": [level["dtype"] for level in levels],
            "data": [{"$tuple": list(row)} for row in zip(*(level["data"] for level in levels))],
        }
    is_regular = isinstance(index, (pandas.DatetimeIndex, pandas.TimedeltaIndex)) and index.freq is not None
    return {**_named(index.name, encoder), **_column(index, encoder), **({"freq": index.freqstr} if is_regular else {})}


def _column(column: Any, encoder: Encoder) -> dict[str, Any]:
    return {"dtype": _dtype(column.dtype, encoder), "data": _cells(column, encoder)}


def _dtype(dtype: Any, encoder: Encoder) -> Any:
    if isinstance(dtype, pandas.CategoricalDtype) and dtype.categories is not None:
        return {"categories": _index(dtype.categories, encoder), "ordered": bool(dtype.ordered)}
    return str(dtype)


def _cells(column: Any, encoder: Encoder) -> list[Any]:
    dtype = column.dtype
    if isinstance(dtype, numpy.dtype):
        return numpy_forms.cells_of(column.to_numpy(), encoder)
    if isinstance(dtype, pandas.CategoricalDtype):
        forms = [*_cells(dtype.categories, encoder), {"$float": "NaN"}]  # the code of a gap is -1
        return [forms[code] for code in column.array.codes.tolist()]
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return [datetime_form(cell.isoformat()) for cell in column]
    cells = column.to_numpy(object) if isinstance(dtype, pandas.StringDtype) else column.array
    return [_NA if cell is pandas.NA else encoder.without_hook(_unboxed(cell)) for cell in cells]


def _unboxed(cell: Any) -> Any:
    """A number as Python's own, since the column's type says which of numpy's it is."""
    return cell.item() if isinstance(cell, numpy.generic) and cell.dtype.kind in "biuf" else cell


def frame_from(body: dict[str, Any], decoder: Decoder) -> Any:
    data, dtypes = body["data"], body.get("dtypes", {})
    labels = index_from(body["columns"], decoder) if "columns" in body else pandas.Index(list(data))
    keys = column_keys(_listed(body["columns"])) if "columns" in body else list(data)
    if set(keys) != set(data) or not set(dtypes) <= set(data):
        raise ValueError("its columns, dtypes and data name different columns")
    columns = {at: _series_from(data[key], dtypes.get(key), decoder) for at, key in enumerate(keys)}
    if len(set(map(len, columns.values()))) > 1:
        raise ValueError("its columns differ in length")
    index = index_from(body["index"], decoder) if "index" in body else None
    frame = pandas.DataFrame(columns, index=None if columns else index)
    frame.columns = labels
    return _finished(frame, index, body, decoder)


def series_from(body: dict[str, Any], decoder: Decoder) -> Any:
    series = _series_from(body["data"], body.get("dtype"), decoder)
    if body.get("class") == "array":
        return series.array
    series.name = decoder.decode(body.get("name"))
    return _finished(series, index_from(body["index"], decoder) if "index" in body else None, body, decoder)


def _finished(value: Any, index: Any, body: dict[str, Any], decoder: Decoder) -> Any:
    if index is not None:
        value.index = index
    if "class" in body:
        value = decoder.find(body["class"])(value)
        for name, item in decoder.members(body.get("attributes", {})).items():
            setattr(value, name, item)
    value.attrs = decoder.decode(body.get("attrs", {}))
    return value


def index_from(body: Any, decoder: Decoder) -> Any:
    body = decoder.full(body, [], ["data", "dtype", "name", "names", "freq", "length"])
    name = decoder.decode(body.get("name"))
    if "length" in body:
        return pandas.RangeIndex(body["length"], name=name)
    if "names" in body:
        rows = [row["$tuple"] if isinstance(row, dict) else row for row in body["data"]]
        dtypes = body.get("dtype", [None] * len(body["names"]))
        levels = [
            index_from({"data": [row[at] for row in rows], "dtype": each}, decoder) for at, each in enumerate(dtypes)
        ]
        return pandas.MultiIndex.from_arrays(levels, names=decoder.decode(body["names"]))
    series = _series_from(body["data"], body.get("dtype"), decoder)
    index = pandas.Index(series, dtype=series.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=body["freq"]) if "freq" in body else index


def _series_from(cells: Any, dtype: Any, decoder: Decoder) -> Any:
    if not isinstance(cells, list):
        raise ValueError("a column should be a list")
    if dtype is None:
        return pandas.Series(decoder.decode(cells), dtype=None if cells else object)
    if isinstance(dtype, dict):
        categories = index_from(dtype["categories"], decoder)
        codes = {dumps(form): code for code, form in enumerate(_listed(dtype["categories"]))}
        codes.update({dumps(gap): -1 for gap in (None, {"$float": "NaN"})})
        given = [codes[dumps(cell)] for cell in cells]
        return pandas.Series(pandas.Categorical.from_codes(given, categories, dtype.get("ordered", False)))
    dtype = pandas.api.types.pandas_dtype(dtype)
    if isinstance(dtype, numpy.dtype) and dtype.kind != "U":
        return pandas.Series(numpy_forms.flat_from(cells, dtype, decoder), dtype=dtype)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        cells = [cell.get("$datetime") if isinstance(cell, dict) else cell for cell in cells]
        moments = (pandas.Timestamp(cell) for cell in cells)
        zoned = [each.tz_convert(dtype.tz) if each.tzinfo else each.tz_localize(dtype.tz) for each in moments]
        return pandas.Series(zoned, dtype=dtype)
    return pandas.Series(decoder.decode(cells), dtype=dtype)


def _listed(index: Any) -> Any:
    return index["data"] if isinstance(index, dict) else index


def scalar_from(members: dict[str, Any], decoder: Decoder) -> Any:
    name, value = members["$class"], members["$value"]
    if name == "Timestamp":
        moment = pandas.Timestamp(value["$datetime"] if isinstance(value, dict) else value)
        if "$zone" not in members:
            return moment
        return moment.tz_convert(members["$zone"]) if moment.tz else moment.tz_localize(members["$zone"])
    if name == "Timedelta":
        return pandas.Timedelta(numpy_forms.flat_from([value], numpy.dtype("timedelta64[ns]"), decoder)[0])
    if name == "Period":
        return pandas.Period(value, freq=members.get("$freq"))
    return pandas.Interval(*decoder.decode(value))

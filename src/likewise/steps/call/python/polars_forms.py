"""polars' frames and series, both ways, in the forms that pandas' have. It is imported only once a value is polars'."""

from __future__ import annotations

import ast
import importlib

from .forms import no_form, object_form
from .labels import column_keys
from .times import DIGITS, count_of, count_since_epoch, datetime_form, duration_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .decoding import Decoder
    from .encoding import Encoder

polars: Any = importlib.import_module("polars")


def form_of(value: Any, encoder: Encoder) -> Any:
    if isinstance(value, polars.LazyFrame) and not encoder.glancing:
        return {"$frame": {**_frame(value.collect(), encoder), "class": "LazyFrame"}}
    if isinstance(value, polars.DataFrame):
        return {"$frame": _frame(value, encoder)}
    if isinstance(value, polars.Series):
        body = {"library": "polars", "dtype": str(value.dtype), "index": {"length": len(value)}}
        return {"$series": {**body, **({"name": value.name} if value.name else {}), "data": _cells(value, encoder)}}
    if isinstance(value, polars.DataType):
        return object_form("dtype", str(value))
    if isinstance(value, BaseException):
        return None
    raise no_form(value)


def _frame(frame: Any, encoder: Encoder) -> dict[str, Any]:
    columns = dict(zip(column_keys(frame.columns), frame.get_columns()))
    return {
        "library": "polars",
        "columns": {"data": frame.columns},
        "index": {"length": frame.height},
        "dtypes": {key: str(column.dtype) for key, column in columns.items()},
        "data": {key: _cells(column, encoder) for key, column in columns.items()},
    }


def _cells(column: Any, encoder: Encoder) -> list[Any]:
    """The forms of a column's cells. Python's own times would drop their nanoseconds, also inside lists and structs."""
    dtype = column.dtype
    if isinstance(dtype, (polars.Datetime, polars.Time)):
        day = "%Y-%m-%dT" if isinstance(dtype, polars.Datetime) else ""
        texts = column.dt.to_string(day + "%H:%M:%S%.9f" + ("%:z" if getattr(dtype, "time_zone", None) else ""))
        return [text and datetime_form(text) for text in texts.to_list()]
    if isinstance(dtype, polars.Duration):
        counts = column.to_physical().to_list()
        return [None if count is None else duration_form(count, DIGITS[dtype.time_unit]) for count in counts]
    if isinstance(dtype, (polars.List, polars.Array)) and _holds_times(dtype):
        return [None if cell is None else _cells(cell, encoder) for cell in column]
    if isinstance(dtype, polars.Struct) and _holds_times(dtype):
        keys = column_keys([field.name for field in dtype.fields])
        rows = zip(*(_cells(field, encoder) for field in column.struct.unnest().get_columns()))
        return [None if gap else dict(zip(keys, row)) for row, gap in zip(rows, column.is_null())]
    cells: list[Any] = column.to_list()
    return cells if dtype.is_integer() else list(map(encoder.without_hook, cells))


def _holds_times(dtype: Any) -> bool:
    parts = [field.dtype for field in dtype.fields] if isinstance(dtype, polars.Struct) else []
    parts += [dtype.inner] if isinstance(dtype, (polars.List, polars.Array)) else []
    return isinstance(dtype, (polars.Datetime, polars.Time, polars.Duration)) or any(map(_holds_times, parts))


def frame_from(body: dict[str, Any], decoder: Decoder) -> Any:
    names = body.get("columns", list(body["data"]))
    names, dtypes = names["data"] if isinstance(names, dict) else names, body.get("dtypes", {})
    keys = column_keys(names)
    if set(keys) != set(body["data"]) or not set(dtypes) <= set(keys):
        raise ValueError("its columns, dtypes and data name different columns")
    columns = {name: _series_from(body["data"][key], dtypes.get(key), decoder) for name, key in zip(names, keys)}
    frame = polars.DataFrame(columns)
    return frame.lazy() if body.get("class") == "LazyFrame" else frame


def series_from(body: dict[str, Any], decoder: Decoder) -> Any:
    return _series_from(body["data"], body.get("dtype"), decoder).alias(body.get("name", ""))


def _series_from(cells: list[Any], dtype_text: str | None, decoder: Decoder) -> Any:
    if dtype_text is None:
        return polars.Series(decoder.decode(cells))
    dtype = _dtype_from(ast.parse(dtype_text, mode="eval").body)
    if not _holds_times(dtype):
        return polars.Series(decoder.decode(cells), dtype=dtype)
    return polars.Series([_counted(cell, dtype, decoder) for cell in cells], dtype=_counting(dtype)).cast(dtype)


def _counting(dtype: Any) -> Any:
    """The type with integers in place of times."""
    if isinstance(dtype, polars.Struct):
        return polars.Struct({field.name: _counting(field.dtype) for field in dtype.fields})
    if isinstance(dtype, (polars.List, polars.Array)):
        return polars.List(_counting(dtype.inner))
    return polars.Int64 if _holds_times(dtype) else dtype


def _counted(cell: Any, dtype: Any, decoder: Decoder) -> Any:
    if cell is None or not _holds_times(dtype):
        return decoder.decode(cell)
    if isinstance(dtype, polars.Struct):
        fields = zip(column_keys([field.name for field in dtype.fields]), dtype.fields)
        return {field.name: _counted(cell[key], field.dtype, decoder) for key, field in fields}
    if isinstance(dtype, (polars.List, polars.Array)):
        return [_counted(item, dtype.inner, decoder) for item in cell]
    (text,) = cell.values() if isinstance(cell, dict) else [cell]
    read = count_of if isinstance(dtype, polars.Duration) else count_since_epoch
    return read(text, DIGITS[getattr(dtype, "time_unit", "ns")])


def _dtype_from(node: Any) -> Any:
    """A type from the way that polars prints it. Nothing but its types can be named or called."""
    if isinstance(node, ast.Dict):
        return {_dtype_from(key): _dtype_from(item) for key, item in zip(node.keys, node.values)}
    if not isinstance(node, (ast.Name, ast.Call)):
        return ast.literal_eval(node)
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    kind = getattr(polars, getattr(call.func, "id", ""), None)
    if not (isinstance(kind, type) and issubclass(kind, polars.DataType)):
        raise ValueError(f"polars has no type {getattr(call.func, 'id', '')}")
    return kind(*map(_dtype_from, call.args), **{str(each.arg): _dtype_from(each.value) for each in call.keywords})

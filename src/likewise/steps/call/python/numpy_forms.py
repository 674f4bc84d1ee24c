"""numpy's arrays and scalars, both ways. It is imported only once a value or an argument is numpy's."""

from __future__ import annotations

import ast
import importlib

from .forms import object_form
from .times import DIGITS, NOT_A_TIME, count_of, datetime_form, duration_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .decoding import Decoder
    from .encoding import Encoder

numpy: Any = importlib.import_module("numpy")
_SECONDS = {"W": 604800, "D": 86400, "h": 3600, "m": 60}
_OWN_ATTRIBUTES = {"_mask", "_fill_value", "_hardmask", "_sharedmask", "_isfield", "_baseclass", "_optinfo"}
_OWN_ATTRIBUTES |= {"_basedict", "_getitem", "_mmap"}


def form_of(value: Any, encoder: Encoder) -> Any:
    if isinstance(value, numpy.dtype):
        return object_form("dtype", dtype_text(value))
    if isinstance(value, numpy.generic):
        (cell,) = cells_of(numpy.asarray(value).reshape(1), encoder)
        if value.dtype.kind in "mMV":
            return object_form(type(value).__name__, cell, dtype=dtype_text(value.dtype))
        return object_form(value.dtype.name, cell)  # as `float64` is spelt, which is a subclass of `float`
    if not isinstance(value, numpy.ndarray):
        return None
    body: dict[str, Any] = {"dtype": dtype_text(value.dtype), "shape": list(value.shape)}
    cells = cells_of(numpy.asarray(value).reshape(-1), encoder)
    if type(value) is not numpy.ndarray:
        body["class"] = type(value).__name__
        if added := {
            name: item for name, item in getattr(value, "__dict__", {}).items() if name not in _OWN_ATTRIBUTES
        }:
            body["attributes"] = encoder.members(added)
    if any(base.__name__ == "MaskedArray" for base in type(value).__mro__):
        mask = numpy.ma.getmaskarray(value).reshape(-1).tolist()
        cells = [_hidden(cell, hidden) for cell, hidden in zip(cells, mask)]
        if value is not numpy.ma.masked:
            (body["fill"],) = cells_of(numpy.asarray(value.view().fill_value).reshape(1), encoder)
    return {"$array": {**body, "data": _nested(cells, value.shape)}}


def dtype_text(dtype: Any) -> str:
    return str(numpy.dtype((numpy.void, dtype)) if dtype.names else dtype)


def cells_of(flat: Any, encoder: Encoder) -> list[Any]:
    """The forms of the cells of an array of one dimension."""
    sort = flat.dtype.kind
    if flat.dtype.names:
        fields = [flat[name] for name in flat.dtype.names]
        columns = [_nested(cells_of(field.reshape(-1), encoder), field.shape) for field in fields]
        return [{"$tuple": list(row)} for row in zip(*columns)]
    if sort == "c":
        parts = zip(cells_of(flat.real, encoder), cells_of(flat.imag, encoder))
        return [object_form("complex", {"$tuple": list(pair)}) for pair in parts]
    if sort == "M":
        if numpy.datetime_data(flat.dtype)[0] in ("h", "m"):
            flat = flat.astype("datetime64[s]")
        return [datetime_form(text) for text in numpy.datetime_as_string(flat).tolist()]
    if sort == "m":
        return _durations(flat)
    if sort == "f" and flat.dtype.itemsize > 8:
        return [{"$decimal": numpy.format_float_scientific(cell)} for cell in flat]
    cells: list[Any] = flat.tolist()
    if sort in "biu":
        return cells
    if sort == "f":
        for at in numpy.flatnonzero(~numpy.isfinite(flat)).tolist():
            cells[at] = encoder.without_hook(cells[at])
        return cells
    return list(map(encoder.encode if sort == "O" else encoder.without_hook, cells))


def _durations(flat: Any) -> list[Any]:
    unit, step = numpy.datetime_data(flat.dtype)
    counts = zip(flat.astype("int64").tolist(), numpy.isnat(flat).tolist())
    if unit not in DIGITS and unit not in _SECONDS:  # months and years have no length in seconds
        return [NOT_A_TIME if missing else {"$duration": f"{count * step} {unit}"} for count, missing in counts]
    scale, digits = step * _SECONDS.get(unit, 1), DIGITS.get(unit, 0)
    return [NOT_A_TIME if missing else duration_form(count * scale, digits) for count, missing in counts]


def _hidden(cell: Any, mask: Any) -> Any:
    if isinstance(mask, tuple):
        return {"$tuple": [_hidden(*pair) for pair in zip(cell["$tuple"], mask)]}
    if not isinstance(mask, (bool, numpy.bool_)):
        return [_hidden(*pair) for pair in zip(cell, mask)]
    return {"$missing": "masked"} if mask else cell


def _nested(cells: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) <= 1:
        return cells if shape else cells[0]
    size = len(cells) // shape[0] if shape[0] else 0
    return [_nested(cells[at * size : (at + 1) * size], shape[1:]) for at in range(shape[0])]


def array_from(body: Any, decoder: Decoder) -> Any:
    """The array of an `$array`, which needs only its `data`, and may be just that list."""
    body = decoder.full(body, ["data"], ["dtype", "shape", "class", "fill", "attributes"])
    data, shape = body["data"], body.get("shape")
    if shape is None:
        shape, level = [], data
        while isinstance(level, list):
            shape.append(len(level))
            level = level[0] if level else None
    cells = [data]
    for size in shape:
        if not all(isinstance(row, list) and len(row) == size for row in cells):
            raise ValueError(f"its data does not have the shape {shape}")
        cells = [cell for row in cells for cell in row]
    dtype = dtype_from(body["dtype"]) if "dtype" in body else None
    array = flat_from(cells, dtype, decoder).reshape(shape)
    name = body.get("class", "ndarray")
    if name == "MaskedConstant":
        return numpy.ma.masked
    if name == "MaskedArray" or {"$missing": "masked"} in cells:
        mask = numpy.array([_mask_of(cell, array.dtype) for cell in cells], numpy.ma.make_mask_descr(array.dtype))
        fill = decoder.decode(body["fill"]) if array.dtype.kind not in "mM" and "fill" in body else None
        masked = numpy.ma.MaskedArray(array, mask.reshape(shape))
        if fill is not None and fill != masked.view().fill_value.tolist():
            masked.fill_value = fill
        return masked
    if name != "ndarray":
        array = array.view(getattr(numpy, name) if name in ("matrix", "recarray") else decoder.find(name))
        for attribute, item in decoder.members(body.get("attributes", {})).items():
            setattr(array, attribute, item)
    return array


def _mask_of(cell: Any, dtype: Any) -> Any:
    if isinstance(cell, list) and dtype.subdtype:
        return [_mask_of(item, dtype if isinstance(item, list) else dtype.base) for item in cell]
    if dtype.names:
        return tuple(_mask_of(item, dtype[at]) for at, item in enumerate(_fields_of(cell)))
    return cell == {"$missing": "masked"}


def _fields_of(cell: Any) -> Any:
    return cell["$tuple"] if isinstance(cell, dict) else cell


def dtype_from(text: str) -> Any:
    if text.startswith("StringDType"):
        return numpy.dtypes.StringDType()
    return numpy.dtype(ast.literal_eval(text) if text[:1] in "[{(" else text)


def flat_from(cells: list[Any], dtype: Any, decoder: Decoder) -> Any:
    """An array of one dimension. A masked cell is left as zero."""
    shown = [at for at, cell in enumerate(cells) if cell != {"$missing": "masked"}]
    if dtype is not None and dtype.names:
        flat = numpy.zeros(len(cells), dtype)
        for at, name in enumerate(dtype.names):
            field = {"data": [_fields_of(cell)[at] for cell in cells], "dtype": dtype_text(dtype[name].base)}
            flat[name] = array_from({**field, "shape": [len(cells), *dtype[name].shape]}, decoder)
        return flat
    items = [_item_from(cells[at], dtype, decoder) for at in shown]
    if dtype is not None and dtype.kind == "O":
        given = numpy.empty(len(items), dtype)
        for at, item in enumerate(items):
            given[at] = item
    else:
        given = numpy.array(items, dtype)
        if dtype is not None and dtype.kind in "iu" and given.tolist() != items:
            raise ValueError(f"{dtype} cannot hold its data")
    flat = numpy.zeros(len(cells), given.dtype)
    flat[shown] = given
    return flat


def _item_from(cell: Any, dtype: Any, decoder: Decoder) -> Any:
    if not isinstance(cell, dict) or dtype is None:
        return decoder.decode(cell)
    if dtype.kind in "mM" and "$missing" in cell:
        return "NaT"
    if dtype.kind == "M" and "$datetime" in cell:
        return numpy.datetime64(cell["$datetime"]).astype(dtype)
    if dtype.kind == "m" and "$duration" in cell:
        (unit, step), amount = numpy.datetime_data(dtype), cell["$duration"].partition(" ")[0]
        return count_of(amount, DIGITS.get(unit, 0)) // (step * _SECONDS.get(unit, 1))
    if dtype.kind == "f" and "$decimal" in cell:
        return dtype.type(cell["$decimal"])
    if dtype.kind == "c" and "$object" in cell:
        parts = flat_from(cell["$object"]["$value"]["$tuple"], numpy.zeros(0, dtype).real.dtype, decoder)
        return parts.view(dtype.newbyteorder("="))[0]
    return decoder.decode(cell)


def scalar_from(members: dict[str, Any], decoder: Decoder) -> Any:
    name, cell = members["$class"], members["$value"]
    if name == "dtype":
        return dtype_from(cell)
    return flat_from([cell], dtype_from(members.get("$dtype", name)), decoder)[0]

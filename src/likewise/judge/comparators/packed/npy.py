"""The `npy` comparator, for NumPy's .npy and .npz files.

The opened form has a line of JSON for each array, or each field of one: its name, type and shape. Texts are in that
line, where paths and secrets can be replaced. Numbers follow it as bytes, in C order.
"""

import hashlib
import io
import json
import math
import warnings
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from likewise.core.case import Tolerance
from likewise.core.content import Content, open_content
from likewise.core.text import counted, to_bytes, to_text, visible
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.packed.archive import unpacked
from likewise.judge.comparators.packed.arrays import Array, gaps, unequal
from likewise.judge.comparators.packed.opening import Room, Unreadable, as_bytes, format_of, reading

_START = b"opened arrays\n"
_SHOWN = 10


class NamedArray(NamedTuple):
    name: str
    type: str
    values: Array

    @property
    def title(self) -> str:
        return f"{self.name or 'the array'}: {self.type} of shape {self.values.shape}"


def opened(content: Content, room: Room) -> Content:
    files = [("", content)]
    if format_of(content) == "zip":
        members = sorted(unpacked(content, "", room).members, key=lambda member: member[0])
        files = [(name, entry.content) for name, entry in members]
    with reading():
        parts = [part for name, file in files for array in _arrays_in(file) for part in _parts(name, array, room)]
    return room.keep([_START, *parts])


def _arrays_in(content: Content) -> Iterator[Array]:
    """Each array of a file, since `numpy.save` may be called on it again and again."""
    with open_content(content) as file, warnings.catch_warnings(action="ignore"):
        while not file.tell() or file.tell() < len(content):
            yield np.lib.format.read_array(file, allow_pickle=False)


def _parts(name: str, array: Array, room: Room) -> Iterator[bytes]:
    if not array.dtype.itemsize:  # no file's size would bound its shape
        raise Unreadable
    for field in array.dtype.names or ():
        yield from _parts(f"{name}[{field!r}] of {array.shape}".lstrip(), array[field], room)
    if array.dtype.names:
        return
    room.count_member()
    header = [name, array.dtype.str, array.shape]
    if array.dtype.kind in "SU":
        texts = [to_text(text) if isinstance(text, bytes) else text for text in array.reshape(-1).tolist()]
        yield json.dumps([*header, texts], ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
    else:
        yield json.dumps(header).encode() + b"\n"
        yield array.tobytes()


def read_opened(content: Content) -> list[NamedArray]:
    """The arrays of an opened form. Raises ValueError or TypeError for anything else."""
    arrays = []
    with open_content(content) as file:
        if file.read(len(_START)) != _START:
            raise ValueError
        while line := file.readline():
            name, code, shape, *texts = json.loads(line)
            dtype = np.dtype(code)
            size = 0 if texts else math.prod(shape) * dtype.itemsize
            values = np.array(texts[0], object) if texts else np.frombuffer(file.read(min(size, len(content))), dtype)
            arrays.append(NamedArray(name, str(dtype), values.reshape(shape)))
    return arrays


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    try:
        sides = read_opened(ref), read_opened(port)
    except (ValueError, TypeError):
        return as_bytes(ref, port, "arrays without pickles")
    texts, summaries = (io.StringIO(), io.StringIO()), []
    for old, new in zip_longest(*sides):
        if old and new and old.title == new.title:
            summary, *lines = _differing(old, new, options["tolerance"])
        else:
            titles = [visible(array.title) if array else "no such array" for array in (old, new)]
            summary = f"{titles[0]} in the reference, {titles[1]} in the port"
            lines = [_listed(array, []) if array else "" for array in (old, new)]
        summaries.append(summary)
        for text, line in zip(texts, lines, strict=True):
            text.write(line)
    return Compared(to_bytes(texts[0].getvalue()), to_bytes(texts[1].getvalue()), next(filter(None, summaries), ""))


def _differing(ref: NamedArray, port: NamedArray, tolerance: Tolerance | None) -> tuple[str, str, str]:
    """A summary and both texts. A tolerance does not apply to integers."""
    kind = ref.values.dtype.kind
    where = np.flatnonzero(unequal(ref.values, port.values, tolerance if kind in "fc" else None))
    if not where.size:
        listed = _listed(ref, [])
        return "", listed, listed
    summary = f"{where.size:,} of {counted(ref.values.size, 'value')} {'differ' if where.size > 1 else 'differs'}"
    summary += f" in {visible(ref.name)}" if ref.name else ""
    if kind in "fciu":
        worst = where[np.argmax(gaps(ref.values.flat[where], port.values.flat[where]))]
        summary += f"; the worst is {ref.values.flat[worst]!s} against {port.values.flat[worst]!s}"
        summary += f", at {_index(ref.values, worst)}"
    return summary, _listed(ref, where[:_SHOWN].tolist()), _listed(port, where[:_SHOWN].tolist())


def _listed(array: NamedArray, positions: list[int]) -> str:
    """An array's title, these of its values, and a digest of them all, so that a pin holds the rest too."""
    values = array.values
    whole = json.dumps(values.tolist()).encode() if values.dtype.kind == "O" else values.tobytes()
    lines = [array.title, *(f"{_index(values, at)} {values.flat[at]!s}" for at in positions)]
    return "\n".join([*lines, f"all values: {hashlib.sha256(whole).hexdigest()[:32]}\n"])


def _index(values: Array, position: int) -> str:
    return str([int(part) for part in np.unravel_index(position, values.shape)])

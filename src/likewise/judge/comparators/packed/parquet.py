"""The `parquet` comparator. The opened form is lines of JSON: the columns with their types, and then each row."""

import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

from likewise.core.case import Tolerance
from likewise.core.content import Content, open_content, read_content
from likewise.core.text import to_bytes, to_text, visible
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.csv_cells import column_tolerances, key_columns
from likewise.judge.comparators.packed.opening import Room, Unreadable, as_bytes, reading
from likewise.judge.comparators.tolerance import within

_START = b"opened table\n"
_ROWS_AT_ONCE = 1024


class _Table(NamedTuple):
    names: list[str]
    types: list[str]
    rows: list[list[Any]]


def opened(content: Content, room: Room) -> Content:
    with reading():
        return room.keep(_lines(content, room))


def _lines(content: Content, room: Room) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(read_content(content)), pre_buffer=False, page_checksum_verification=True)
    room.require(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
    yield _START + _line([[field.name, _type_name(field.type)] for field in file.schema_arrow])
    for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
        yield from map(_line, zip(*map(_values, batch.columns), strict=True))


def _type_name(kind: Any) -> str:
    """A type as Parquet has it, without what only says how Arrow would hold it in memory."""
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        return _type_name(kind.value_type)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return f"list<{_type_name(kind.value_type)}>"
    if pa.types.is_map(kind):
        return f"map<{_type_name(kind.key_type)}, {_type_name(kind.item_type)}>"
    if pa.types.is_struct(kind):
        return f"struct<{', '.join(f'{field.name}: {_type_name(field.type)}' for field in kind)}>"
    return str(kind).removeprefix("large_").removesuffix("_view")


def _values(column: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_nested(column.type) and "[ns" in str(column.type):
        raise Unreadable
    if pa.types.is_timestamp(column.type):  # Python's times lack nanoseconds. The zone is in the type's name
        column = column.cast(pa.timestamp(column.type.unit))
    return (column.cast(pa.string()) if pa.types.is_temporal(column.type) else column).to_pylist()


def _line(value: object) -> bytes:
    def as_text(other: object) -> str:
        return to_text(other) if isinstance(other, bytes) else str(other)

    return to_bytes(json.dumps(value, ensure_ascii=False, default=as_text) + "\n")


def _read(content: Content, left_out: set[str]) -> tuple[_Table, set[str]]:
    """The table of an opened form, and the columns that were left out. Raises ValueError or TypeError otherwise."""
    with open_content(content) as file:
        if file.read(len(_START)) != _START:
            raise ValueError
        columns, *rows = (json.loads(to_text(line)) for line in file)
    kept = [name not in left_out for name, _ in columns]
    rest, *rows = ([cell for cell, keep in zip(row, kept, strict=True) if keep] for row in (columns, *rows))
    table = _Table([name for name, _ in rest], [kind for _, kind in rest], rows)
    return table, left_out & {name for name, _ in columns}


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    left_out = {ignore.target for ignore in ignores if ignore.what == "column"}
    try:
        (old, old_gone), (new, new_gone) = _read(ref, left_out), _read(port, left_out)
    except (ValueError, TypeError):
        return as_bytes(ref, port, "Parquet")
    key, own = key_columns(options), column_tolerances(options)
    lacking = [name for name in (*key, *own) if name not in old.names]
    if (old.names, old.types) != (new.names, new.types):
        summary = "the columns or their types differ"
    else:
        if key and set(key) <= set(old.names):
            positions = [old.names.index(name) for name in key]
            for table in (old, new):
                table.rows.sort(key=lambda row: (_line([row[at] for at in positions]), _line(row)))
        tolerances = [None if name in key else own.get(name, options["tolerance"]) for name in old.names]
        summary = _reconcile(old, new, tolerances, key)
    return Compared(
        ref=_text(old),
        port=_text(new),
        summary=summary,
        note=f"lacks the column {visible(lacking[0])}" if lacking else "",
        used=frozenset(
            each.declaration for each in ignores if each.what == "column" and each.target in old_gone | new_gone
        ),
    )


def _reconcile(ref: _Table, port: _Table, tolerances: list[Tolerance | None], key: list[str]) -> str:
    """Give the port the reference's numbers where they are close, and name the first cell that still differs."""
    fault = ""
    for number, (old, new) in enumerate(zip_longest(ref.rows, port.rows), 1):
        if old is None or new is None:
            return f"rows: {len(ref.rows):,} in the reference, {len(port.rows):,} in the port"
        if repr(old) == repr(new):
            continue
        for at, tolerance in enumerate(tolerances):
            if _agree(old[at], new[at], tolerance):
                new[at] = old[at]
            elif not fault:
                cells = [f"{name} {cell!r}" for name, cell in zip(ref.names, old, strict=True) if name in key]
                row = f"the row with {', '.join(cells)}" if cells else f"row {number}"
                fault = visible(f"first differs in {row}, column {ref.names[at]}")
    return fault


def _agree(ref: Any, port: Any, tolerance: Tolerance | None) -> bool:
    if repr(ref) == repr(port):
        return True
    if isinstance(ref, float) and isinstance(port, float):
        return tolerance is not None and within(tolerance, Decimal(ref), Decimal(port))
    if isinstance(ref, dict) and isinstance(port, dict):
        return _agree([*map(list, ref.items())], [*map(list, port.items())], tolerance)
    if isinstance(ref, list) and isinstance(port, list) and len(ref) == len(port):
        return all(_agree(old, new, tolerance) for old, new in zip(ref, port, strict=True))
    return False


def _text(table: _Table) -> bytes:
    columns = [f"{name}: {kind}" for name, kind in zip(table.names, table.types, strict=True)]
    return b"".join(map(_line, [columns, *table.rows]))

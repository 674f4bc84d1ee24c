"""The numbers in opened arrays and Parquet tables, as texts in which faults can be planted."""

from collections.abc import Callable, Iterator
from functools import partial

from likewise.audit.faults import Text, spread
from likewise.core.content import MB, read_content
from likewise.core.observation import Observation
from likewise.core.text import to_bytes, to_text

_MOST_BYTES = 16 * MB
_MOST_NUMBERS = 100

_Put = Callable[[bytes], Observation]


def packed_texts(seen: Observation) -> Iterator[Text]:
    def put(tree: str, path: str, content: bytes) -> Observation:
        entries = getattr(seen, tree)
        return seen._replace(**{tree: entries | {path: entries[path]._replace(content=content)}})

    for tree in ("files", "opened"):
        for path, entry in sorted(getattr(seen, tree).items()):
            if entry.form in ("npy", "parquet") and len(entry.content) <= _MOST_BYTES:
                texts = _in_arrays if entry.form == "npy" else _in_table
                yield from texts(path, read_content(entry.content), partial(put, tree, path))


def _in_table(path: str, content: bytes, put: _Put) -> Iterator[Text]:
    """The opened form is text already."""
    yield Text(path, to_text(content), lambda new: put(to_bytes(new)))


def _in_arrays(path: str, content: bytes, put: _Put) -> Iterator[Text]:
    import numpy as np

    from likewise.judge.comparators.packed.npy import read_opened

    def with_number(start: int, kind: str, text: str) -> Observation:
        with np.errstate(all="ignore"):
            number = np.array(float(text), kind).tobytes()
        return put(content[:start] + number + content[start + len(number) :])

    for array in read_opened(content):
        values = array.values.reshape(-1)
        if values.dtype.kind in "fc":
            parts = values.view(values.real.dtype)
            start = content.index(b"\n" + parts.tobytes()) + 1
            for at in spread(range(parts.size), _MOST_NUMBERS):
                yield Text(path, str(parts[at]), partial(with_number, start + at * parts.itemsize, parts.dtype.str))

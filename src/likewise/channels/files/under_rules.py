"""The comparator that applies to one file of a side."""

from likewise.channels.files.differences import File
from likewise.channels.files.scope import comparator_at
from likewise.core.case import Comparator
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.observation import Entry
from likewise.core.text import to_text, visible
from likewise.judge.comparators.table import Comparison

_QUOTED = 300


def under_rules(comparison: Comparison, path: str, entry: Entry, side: str, own: Comparator | None = None) -> File:
    """The file with its `own` comparator, or that of `formats`. Raises LikewiseError if opening it was refused."""
    if entry.form == "refused":
        cause, *said = to_text(read_content(entry.content)).split("\n")
        last_words = f" {said[-1][:_QUOTED]}" if said else ""
        raise LikewiseError(visible(f"{path} of {side} {cause}{last_words}"))
    comparator = own or (comparator_at(comparison.compare.formats, path) if entry.kind == "file" else None)
    if comparator and entry.content:
        comparison.note_converter(comparator)
    return File(path, entry, comparator or Comparator())

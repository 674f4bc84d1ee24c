"""The keys under which a frame's columns are listed."""

from __future__ import annotations

from .forms import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def column_keys(labels: list[Any]) -> list[str]:
    """A key for each encoded label: a plain name as it is, any other as JSON, and a repeated one with its count."""
    keys: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for label in labels:
        key = first = label if isinstance(label, str) and not label.startswith("$") else dumps(_bare(label))
        while key in keys:
            repeats[first] = repeats.get(first, 1) + 1
            key = f"{first} #{repeats[first]}"
        keys[key] = None
    return list(keys)


def _bare(label: Any) -> Any:
    if isinstance(label, dict) and len(label) == 1:
        return _bare(*label.values())
    return list(map(_bare, label)) if isinstance(label, list) else label

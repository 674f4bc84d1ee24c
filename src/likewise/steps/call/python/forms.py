"""What all forms share: how they are written, and the error of a value that has none."""

from __future__ import annotations

import json

TYPE_CHECKING = False  # importing `typing` would slow every case
if TYPE_CHECKING:
    from typing import Any

dumps = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Fault(Exception):
    """The call could not be made or reported."""


def no_form(value: Any, why: str = "") -> Fault:
    """The fault of such a value. Pins hold what a probe said, so the wording of a fault must stay."""
    return Fault(f"a value of type {type(value).__name__} has no faithful form{why} (keep it, and call its methods)")


def object_form(name: str, value: Any, **others: Any) -> dict[str, Any]:
    """An object that stands for a plainer value, which is already encoded. `result: loose` sees only that value."""
    return {"$object": {"$class": name, "$value": value, **{f"${key}": item for key, item in others.items()}}}


def packages_of(kind: type) -> set[str]:
    """The top-level packages that a class and its bases come from. They tell a library's values without an import."""
    return {str(getattr(base, "__module__", "")).partition(".")[0] for base in kind.__mro__}

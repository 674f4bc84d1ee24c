"""Prove that a replacement behaves like the original."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "ComparatorPlugin",
    "Compared",
    "Difference",
    "LikewiseError",
    "SuiteResults",
    "Verdict",
    "compare",
    "run_suite",
]
_HOMES = {
    "ComparatorPlugin": "judge.comparators.compared",
    "Compared": "judge.comparators.compared",
    "LikewiseError": "core.errors",
}

if TYPE_CHECKING:
    from likewise.api import Difference, SuiteResults, Verdict, compare, run_suite
    from likewise.core.errors import LikewiseError
    from likewise.judge.comparators.compared import ComparatorPlugin, Compared
else:

    def __getattr__(name: str) -> object:
        """Load what the package offers on first use, since every command imports this module."""
        if name not in __all__:
            raise AttributeError(f"module 'likewise' has no attribute {name!r}")
        return getattr(importlib.import_module(f"likewise.{_HOMES.get(name, 'api')}"), name)

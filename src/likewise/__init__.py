"""Prove that a replacement behaves like the original."""

import importlib
import sys
from typing import TYPE_CHECKING

__version__ = "0.2.0"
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
_NEEDS_WSL = "likewise cannot run programs on Windows itself; install it and run it inside WSL"

if TYPE_CHECKING:
    from likewise.api import Difference, SuiteResults, Verdict, compare, run_suite
    from likewise.core.errors import LikewiseError
    from likewise.judge.comparators.compared import ComparatorPlugin, Compared
else:

    class _OnWindows:
        """Stands in for what cannot be imported there, and refuses when it is called."""

        def __new__(cls, *args, **options):
            raise __getattr__("LikewiseError")(_NEEDS_WSL)

    def __getattr__(name: str) -> object:
        """Load what the package offers on first use, since every command imports this module."""
        if name not in __all__:
            raise AttributeError(f"module 'likewise' has no attribute {name!r}")
        if sys.platform == "win32" and name not in _HOMES:
            return _OnWindows
        return getattr(importlib.import_module(f"likewise.{_HOMES.get(name, 'api')}"), name)

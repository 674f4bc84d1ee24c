"""Prove that a replacement behaves like the original."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Difference", "LikewiseError", "SuiteResults", "Verdict", "compare", "run_suite"]

if TYPE_CHECKING:
    from likewise.api.public import Difference, SuiteResults, Verdict, compare, run_suite
    from likewise.core.errors import LikewiseError
else:

    def __getattr__(name: str) -> object:
        """Every command imports this module, so what it offers is loaded on first use."""
        if name not in __all__:
            raise AttributeError(f"module 'likewise' has no attribute {name!r}")
        home = "core.errors" if name == "LikewiseError" else "api.public"
        return getattr(importlib.import_module(f"likewise.{home}"), name)

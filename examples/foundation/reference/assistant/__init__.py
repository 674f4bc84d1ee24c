"""The foundation of a terminal assistant."""

from . import config, store

__all__ = ["config", "store"]

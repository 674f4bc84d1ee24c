"""The foundation of a terminal assistant."""

from . import config, plexer, store

__all__ = ["config", "plexer", "store"]

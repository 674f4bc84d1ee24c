"""The foundation of a terminal assistant."""

from . import config, plexer, session, store

__all__ = ["config", "plexer", "session", "store"]

"""Prove that a replacement behaves like the original."""

__version__ = "0.1.0"

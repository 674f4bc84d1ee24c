"""Telling whether a Python function gives the same result every time."""

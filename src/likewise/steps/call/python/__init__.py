"""The built-in probe. It runs on the side's interpreter, so it keeps to Python 3.8 and the standard library.

Its modules import each other by relative names and nothing else of likewise, so a process that lacks likewise can load
the package by its path, as `python_probe.py` does. `encoding` and `decoding` need none of the serving modules.
"""

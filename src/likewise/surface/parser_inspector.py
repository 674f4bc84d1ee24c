"""Starts `inspector/` in the reference's own Python, where likewise is not installed.

Its arguments are the project's folder, `FILE_OR_MODULE:ATTRIBUTE`, and further folders to import from.
"""

import sys

if __name__ == "__main__":
    here = __file__.rpartition("/")[0]
    if sys.path[0] == here:
        del sys.path[0]  # its neighbours must not stand in for the project's modules
    from importlib import import_module

    package = sys.modules["_likewise_inspector"] = type(sys)("_likewise_inspector")
    package.__path__ = [f"{here}/inspector"]
    import_module("_likewise_inspector.reporting").main()

"""The object that `FILE_OR_MODULE:ATTRIBUTE` names, imported as the program itself would be."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from typing import Any


class Unusable(Exception):
    """A target that gives no parser, with the whole explanation as its text."""


def load(root: str, target: str, folders: list[str]) -> Any:
    source, _, attribute = target.rpartition(":")
    file = os.path.normpath(os.path.join(root, source))
    sys.path[:0] = [os.path.join(root, folder) for folder in folders] + [root]
    sys.argv = [source]
    if os.path.isfile(file):
        found = _import_file(file)
    elif "/" in source or source.endswith(".py"):
        raise Unusable(f"{source} is not a file")
    else:
        found = importlib.import_module(source)
    for name in attribute.split("."):
        if not hasattr(found, name):
            from difflib import get_close_matches

            hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(name, dir(found), n=1))
            raise Unusable(f"{source} has no attribute {attribute}{hint}")
        found = getattr(found, name)
    return found


def _import_file(file: str) -> Any:
    folder, base = os.path.split(os.path.realpath(file))
    stem, suffix = os.path.splitext(base)
    beside = folder
    packages: list[str] = []
    while suffix == ".py" and folder != "/" and os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        packages.insert(0, package)
    if packages and all(package.isidentifier() for package in packages):  # it may use relative imports
        sys.path = [folder, *sys.path, beside]
        return importlib.import_module(".".join(packages if stem == "__init__" else [*packages, stem]))
    sys.path.insert(0, beside)
    name = stem if stem.isidentifier() and stem not in sys.modules else "inspected"
    loader = importlib.machinery.SourceFileLoader(name, file)
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module

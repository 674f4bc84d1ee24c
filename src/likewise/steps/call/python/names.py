"""Finding what a step names: `function`, `kept.method` or `package.module:name`."""

from __future__ import annotations

import importlib
import inspect

from .forms import Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    import types
    from typing import Any


def find(name: str, module: Any, kept: dict[str, Any]) -> Any:
    if name in kept:
        return kept[name]
    return _attribute(module, name) if name.isidentifier() else _attribute(*holder_of(name, module, kept))


def holder_of(name: str, module: Any, kept: dict[str, Any]) -> tuple[Any, str]:
    """The object that has the last part of a name as an attribute, and that part."""
    elsewhere, _, path = name.rpartition(":")
    *parts, last = path.split(".")
    if elsewhere:
        found = _imported(elsewhere)
    elif parts and parts[0] in kept:
        found = kept[parts.pop(0)]
    else:
        found = module
    for part in parts:
        found = _attribute(found, part)
    return found, last


def _imported(name: str) -> types.ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise Fault(f"{name} cannot be imported: {type(error).__name__}: {error}") from None


def _attribute(holder: Any, name: str) -> Any:
    try:
        return getattr(holder, name)
    except AttributeError:
        names = [own for own in dir(holder) if not inspect.ismodule(inspect.getattr_static(holder, own, None))]
        near = importlib.import_module("difflib").get_close_matches(name, names, n=1)
        raise Fault(f"nothing is named {name}" + (f" (did you mean {near[0]}?)" if near else "")) from None

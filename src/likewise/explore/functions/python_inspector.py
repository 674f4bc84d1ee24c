"""Describes a module's functions. It runs inside a side's probe, so it must do with Python 3.8 and its library."""

from __future__ import annotations

import enum
import importlib
import inspect
import json
import math
import sys
from typing import Any


def describe(module_name: str, names: list[str], with_public: bool) -> str:
    """JSON, with the parameters of each function that is named or public. They are null where they are unknown."""
    module = importlib.import_module(module_name)
    found = {}
    for name in [*names, *(_public_functions(module) if with_public else ())]:
        elsewhere, _, path = name.rpartition(":")
        try:
            function: Any = importlib.import_module(elsewhere) if elsewhere else module
            for part in path.split("."):
                function = getattr(function, part)
        except (ImportError, AttributeError):
            continue
        found[name] = _parameters(function)
    return json.dumps(found)


def _public_functions(module: Any) -> list[str]:
    """Those in `__all__`, or else those that the package defines itself under a name with no leading underscore."""
    package, listed = module.__name__.partition(".")[0], getattr(module, "__all__", None)
    names = sorted(name for name in listed or dir(module) if isinstance(name, str) and not name.startswith("_"))
    members = ((name, getattr(module, name, None)) for name in names)
    return [
        name
        for name, member in members
        if callable(member) and not inspect.isclass(member) and inspect.isroutine(inspect.unwrap(member))
        if listed or str(getattr(member, "__module__", "")).partition(".")[0].lstrip("_") == package
    ]


def _parameters(function: Any) -> list[dict[str, Any]] | None:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    scope = vars(sys.modules.get(getattr(function, "__module__", ""), sys))
    return [_parameter(parameter, scope) for parameter in signature.parameters.values()]


def _parameter(parameter: inspect.Parameter, scope: dict[str, Any]) -> dict[str, Any]:
    described: dict[str, Any] = {"name": parameter.name, "kind": parameter.kind.name.lower()}
    hint, default = parameter.annotation, parameter.default
    if isinstance(hint, str):
        try:
            hint = eval(hint, dict(scope))  # as typing.get_type_hints does, but one parameter at a time
        except Exception:
            described["hint"] = hint
    if hint is not parameter.empty:
        described.setdefault("hint", inspect.formatannotation(hint))
    if default is not parameter.empty:
        is_plain = type(default) in (str, int, bool, type(None)) or (type(default) is float and math.isfinite(default))
        described["default"] = [default] if is_plain else []
    for choice in (hint, type(default)):
        if isinstance(choice, enum.EnumMeta):
            names = list(choice.__members__)[:12]
            described["members"] = [f"{choice.__module__}:{choice.__qualname__}", *names]
    return described

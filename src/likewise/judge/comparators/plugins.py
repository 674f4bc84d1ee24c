"""Comparators from other packages. Whatever goes wrong in one is an error that names it."""

from copy import deepcopy
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from likewise.core.case import Tolerance
from likewise.core.content import Content, read_content
from likewise.core.errors import LikewiseError
from likewise.core.text import visible
from likewise.judge.comparators.compared import ComparatorPlugin, Compared


@cache
def installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in sorted(entry_points(group="likewise.comparators"), key=lambda entry: (entry.name, entry.value)):
        found.setdefault(entry.name, []).append(entry)
    return found


@cache
def load(name: str) -> ComparatorPlugin:
    if name not in installed():
        raise _fault(name, "is not installed")
    entry, *rivals = installed()[name]
    if any(rival.value != entry.value for rival in rivals):
        raise _fault(name, f"is offered by several packages: {', '.join(each.value for each in (entry, *rivals))}")
    try:
        plugin = entry.load()
    except (Exception, SystemExit) as error:
        raise _fault(name, f"({entry.value}) cannot be loaded: {_cause(error)}") from None
    if not isinstance(plugin, ComparatorPlugin):
        raise _fault(name, f"({entry.value}) is not a likewise.ComparatorPlugin")
    options = plugin.options if isinstance(plugin.options, tuple | list) else [None]
    if not all(isinstance(option, str) and option not in ("as", "glob") for option in options):
        raise _fault(name, f"({entry.value}) needs a tuple of option names, other than as and glob")
    return plugin


def compare(name: str, ref: Content, port: Content, options: dict[str, Any], ignores: object) -> Compared:
    plugin = load(name)
    given = {key: _json_like(options[key]) for key in plugin.options if key in options}
    if given.get("tolerance") is None:
        given.pop("tolerance", None)
    outputs = read_content(ref), read_content(port)
    try:
        compared = plugin.compare(*outputs, given)
    except (Exception, SystemExit) as error:
        raise _fault(name, f"failed: {_cause(error)}") from None
    if not isinstance(compared, Compared) or list(map(type, compared[:4])) != [bytes, bytes, str, str]:
        raise _fault(name, "did not return a likewise.Compared of two bytes objects, with text as summary and note")
    return Compared(compared.ref, compared.port, summary=visible(compared.summary), note=visible(compared.note))


def _json_like(value: object) -> object:
    """An option as plain data. It is a copy, since many cases share one value."""
    return value.bounds if isinstance(value, Tolerance) else deepcopy(value)


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _fault(name: str, what: str) -> LikewiseError:
    return LikewiseError(visible(f"the comparator {name} {what}"))

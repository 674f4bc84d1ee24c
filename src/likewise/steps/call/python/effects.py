"""What a call does beside its result, as texts: warnings that Python hides, an error's class, the order of keys."""

from __future__ import annotations

import itertools
import re
import warnings

from .encoding import Encoder
from .forms import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HIDDEN = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)
_NEVER = "(?!)"


class Warnings:
    """Collects the warnings that Python's own filters hide, and has the others shown without their path and line.

    It adds a filter that sees them and matches none, so the program's filters and handlers work as they would have.
    `caller` is the module that calls the functions: to them it is the main program, to which deprecations are shown.
    """

    def __init__(self, caller: str) -> None:
        self._lines: dict[str, None] = {}
        self._text = ""
        filters: Any = warnings.filters
        main = ("default", None, DeprecationWarning, "__main__", 0)
        if main in filters:
            at = filters.index(main) + 1
            seeing = ("ignore", _Message(self), _Category(self), None, 0)
            filters[at:at] = [("default", None, DeprecationWarning, caller, 0), seeing]
        warnings.formatwarning = _without_place

    def take(self) -> str:
        """Those since the last time, each once."""
        text, self._lines = "".join(self._lines), {}
        return text

    def saw_text(self, text: str) -> None:
        self._text = text

    def saw_category(self, category: type) -> None:
        if issubclass(category, _HIDDEN):
            text = re.sub(r" at 0x[0-9a-f]+|\bfd=\d+, ", "", str(self._text))
            self._lines[f"{category.__name__}: {text}\n"] = None


class _Message:
    """A filter's pattern, which is asked first. A library that copies the filters gets one that matches nothing."""

    pattern = _NEVER

    def __init__(self, collector: Warnings) -> None:
        self._collector = collector

    def match(self, text: str) -> bool:
        self._collector.saw_text(text)
        return True

    def __reduce__(self) -> Any:
        return re.compile, (_NEVER,)


class _Category:
    """A filter's category, of which no warning is a subclass. To a library that copies the filters, it is one."""

    __class__, __bases__, __name__ = type, (Warning,), "Warning"  # type: ignore[assignment]

    def __init__(self, collector: Warnings) -> None:
        self._collector = collector

    def __subclasscheck__(self, category: type) -> bool:
        self._collector.saw_category(category)
        return False

    def __reduce__(self) -> Any:
        return type, (Warning(),)


def _without_place(message: Any, category: type, *place: Any, **line: Any) -> str:
    return f"{category.__name__}: {message}\n"


def exception_text(error: BaseException, module: str, hook: Any) -> str:
    """An error's class, bases and attributes. The side's own package is `<module>`, as the other's may be renamed."""
    own = module.partition(".")[0]

    def qualified(kind: type) -> str:
        package, dot, rest = str(kind.__module__).partition(".")
        home = "" if package == "builtins" else ("<module>" if package == own else package) + dot + rest + "."
        return home + kind.__qualname__

    kind = type(error)
    names = {"args", *vars(error)}
    names.update(name for base in kind.__mro__ for name, slot in vars(base).items() if _is_slot(slot))
    names -= {"obj", "name"} if isinstance(error, (AttributeError, NameError)) else set()  # only newer Pythons set them
    lines = [f"class {qualified(kind)}", f"bases {', '.join(map(qualified, kind.__mro__[1:-1]))}"]
    encoder = Encoder(hook=hook, glancing=True)
    for name in sorted(name for name in names if not name.startswith("_")):
        try:
            if (value := getattr(error, name, None)) is not None:
                lines.append(f"{name} = {dumps(encoder.encode(value))}")
        except Exception as failure:  # the error is still the call's result
            lines.append(f"{name} cannot be read: {type(failure).__name__}")
    return "".join(line + "\n" for line in lines)


def _is_slot(member: Any) -> bool:
    return type(member).__name__ == "member_descriptor"


def order_text(orders: list[list[str]]) -> str:
    """The keys of each mapping that does not have them sorted. Mappings are counted as the reply lists them."""
    lines, first = [], 1
    for keys, run in itertools.groupby(orders):
        last = first + sum(1 for _ in run) - 1
        if keys != sorted(keys):
            lines.append(f"{f'mapping {first}' if first == last else f'mappings {first} to {last}'}: {dumps(keys)}\n")
        first = last + 1
    return "".join(lines)

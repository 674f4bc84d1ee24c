"""A call's arguments and its result, in the probe's forms. Nothing here runs the library's code or uses a value up."""

from __future__ import annotations

import collections
import copy
import datetime
import decimal
import enum
import functools
import io
import itertools
import os
import re
import sys
import types
import weakref

from .encoding import Encoder  # type: ignore[import-not-found]
from .hook import is_in_package
from .lambdas import source_of
from .standard import members_of  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCALARS = {type(None), bool, int, float, str}
_PLAIN = {list, tuple, set, dict, bytes, decimal.Decimal, datetime.datetime, datetime.date, datetime.time}
_DATA_LIBRARIES = ("numpy", "pandas", "polars")
_STANDARD_FOLDER = os.path.dirname(os.__file__)
_MAY_BE_A_PATH = re.compile(r"(?=.*[./])(?=.*\w)[^\0\n]{1,1000}")
_MOST_PARTS = 100_000
_RECENT_OBJECTS = 20
_PARTS_SEARCHED = 200


class Unfit(Exception):
    """A use that no case can hold. Its arguments are the name of a cause, and a detail."""


class Names:
    """What a step can call things: the package's public names, and the objects that recorded calls have given."""

    def __init__(self, module: str, default: str) -> None:
        self._package, self._module, self._default = module.partition(".")[0], module, default
        self._homes: dict[str, Any] = {}  # the public modules
        self._public: dict[int, tuple[Any, str]] | None = None
        self._objects: dict[int, tuple[Any, str]] = {}  # how to get each, and its name
        self._recent: collections.deque[int] = collections.deque(maxlen=_RECENT_OBJECTS)
        self.forked()

    def forked(self) -> None:
        self._process, self._count = os.urandom(6).hex(), 0

    def is_own(self, kind: Any) -> bool:
        return is_in_package(self._package, kind.__module__)

    def imported(self, module: Any) -> None:
        inner = module.__name__[len(self._module) :]
        if f"{module.__name__}.".startswith(f"{self._module}.") and "._" not in inner:
            self._homes[module.__name__] = module
            self._public = None

    def public(self, value: Any) -> str | None:
        """Its shortest public name in the recorded module or under it, as `module:name`."""
        if (public := self._public) is None:
            public = self._public = self._public_names()
        return public[id(value)][1] if id(value) in public else None

    def _public_names(self) -> dict[int, tuple[Any, str]]:
        public: dict[int, tuple[Any, str]] = {}
        for home in sorted(self._homes, key=lambda name: (name.count("."), name)):
            members = [pair for pair in list(vars(self._homes[home]).items()) if not pair[0].startswith("_")]
            for name, member in sorted(members, key=_is_alias):
                public.setdefault(id(member), (member, f"{home}:{name}"))
        return public

    def in_step(self, public: str) -> str:
        home, _, name = public.partition(":")
        return name if home == self._default else public

    def fresh(self, kind: str) -> str:
        """A name for an object of this class, which no other process gives."""
        self._count += 1
        return f"@{kind}@{self._process}@{self._count}@"

    def keep(self, value: Any) -> str:
        """Give it a name. It is held weakly if it can be, since tests may await its end."""
        name, key = self.fresh(type(value).__name__), id(value)
        try:
            self._objects[key] = weakref.ref(value, lambda _: self._objects.pop(key, None)), name
        except TypeError:
            self._objects[key] = (lambda: value), name
        self._recent.append(key)
        return name

    def kept(self, value: Any) -> str | None:
        return self._objects[id(value)][1] if id(value) in self._objects else None

    def holder(self, value: Any) -> tuple[str, str, Any] | None:
        """A recent object that holds this one: its name, the method that gives this one, and that method's argument."""
        for get, name in filter(None, map(self._objects.get, reversed(list(self._recent)))):
            holder = get()
            if type(holder) in (list, tuple, dict):
                method = "__getitem__"
                parts: Any = holder.items() if type(holder) is dict else enumerate(holder)
            else:
                attributes = object.__getattribute__(holder, "__dict__") if type(holder).__dictoffset__ else {}
                method, parts = "__getattribute__", [pair for pair in attributes.items() if pair[0][:1] != "_"]
            for key, part in itertools.islice(parts, _PARTS_SEARCHED):
                if part is value and type(key) in _SCALARS:
                    return name, method, key
        return None


class Result(Encoder):  # type: ignore[misc]
    """Encodes plain data, and raises Unfit for anything else."""

    def __init__(self) -> None:
        super().__init__()
        self._parts = 0

    def encode(self, value: Any) -> Any:
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise Unfit("too_large", f"an argument has more than {_MOST_PARTS:,} parts")
        kind = type(value)
        return self.without_hook(value) if kind in _SCALARS or kind in _PLAIN else self.other(value)

    def other(self, value: Any) -> Any:
        if type(value).__module__.partition(".")[0] in _DATA_LIBRARIES or members_of(value) is not None:
            return self.without_hook(value)
        raise Unfit("no_form", f"an argument is of type {type(value).__name__}")


class Arguments(Result):
    """Encodes so that the probe can build the values again, and gathers the `paths` that they may name."""

    def __init__(self, names: Names) -> None:
        super().__init__()
        self._names = names
        self.paths: list[str] = []

    def encode(self, value: Any) -> Any:
        if type(value) is str and _MAY_BE_A_PATH.fullmatch(value):
            self.paths.append(value)
        if type(value) is not dict:
            return super().encode(value)
        pairs = [[self.encode(key), self.encode(item)] for key, item in value.items()]  # a result's would be sorted
        is_plain = all(type(key) is str and not key.startswith("$") for key in value)
        return {key: item for key, item in pairs} if is_plain else {"$dict": pairs}  # noqa: C416

    def other(self, value: Any) -> Any:
        kind, names = type(value), self._names
        if name := names.kept(value):
            return {"$ref": name}
        if any(base.__module__ in ("unittest.mock", "mock.mock") for base in kind.__mro__):
            raise Unfit("mock", "an argument is a mock")
        if kind is types.FunctionType and not names.public(value) and (source := source_of(value)):
            return {"$call": "builtins:eval", "args": [source, {}]}
        if kind is functools.partial:
            args, kwargs = [value.func, *value.args], {key: self.encode(item) for key, item in value.keywords.items()}
            return {"$call": "functools:partial", "args": self.encode(args), "kwargs": kwargs}
        if isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
            return _named(names.public(value) or _standard_name(value), value)
        if names.is_own(kind):
            return self._own(value)
        if kind.__module__.startswith("pathlib"):
            self.paths.append(str(value))
        if built := _recipe(value):
            return {"$call": built[0], "args": self.encode(built[1])}
        if not _is_standard(kind.__module__) and kind.__module__.partition(".")[0] not in _DATA_LIBRARIES:
            raise Unfit("no_form", f"it needs an object of the class {kind.__name__}, which is not the module's")
        return super().other(value)

    def _own(self, value: Any) -> Any:
        """An object of the package that no recorded call gave."""
        kind, names = type(value), self._names
        if public := names.public(value):
            return _named(public, value)
        maker = names.public(kind)
        if maker and isinstance(value, enum.Enum):
            return {"$call": names.in_step(maker), "args": [self.encode(value.value)]}
        if holder := names.holder(value):
            return {"$call": f"{holder[0]}.{holder[1]}", "args": [holder[2]]}
        if maker and members_of(value) is not None:
            return {"$object": {**self.without_hook(value)["$object"], "$class": names.in_step(maker)}}
        raise Unfit("no_form", f"it needs an object of the class {kind.__name__} that no public call made")


def _is_alias(member: tuple[str, Any]) -> bool:
    name, value = member
    return not (issubclass(type(value), (type, types.FunctionType)) and value.__name__ == name)


def _named(name: str | None, value: Any) -> Any:
    """The form of a value that the probe can look up as `module:name`."""
    if name is None:
        what = "class" if isinstance(value, type) else "function"
        raise Unfit("no_form", f"an argument is a {what} that is not the module's or the standard library's")
    return {"$call": "pkgutil:resolve_name", "args": [name]}


def _is_standard(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module in sys.builtin_module_names or bool(
        file and file.startswith(_STANDARD_FOLDER) and "-packages" not in file
    )


def _standard_name(value: Any) -> str | None:
    module, name = str(value.__module__), value.__qualname__
    return f"{module}:{name}" if _is_standard(module) and getattr(sys.modules[module], name, None) is value else None


def _recipe(value: Any) -> tuple[str, list[Any]] | None:
    """The call that builds one of the standard library's objects that have no form of their own."""
    kind = type(value)
    if kind is re.Pattern:
        return "re:compile", [value.pattern, int(value.flags)]
    if kind is slice:
        return "builtins:slice", [value.start, value.stop, value.step]
    if kind is object:
        return "builtins:object", []
    if kind is datetime.timezone:
        return "datetime:timezone", list(value.__getinitargs__())
    if kind.__module__ == "zoneinfo" and value.key:
        return "zoneinfo:ZoneInfo", [value.key]
    if kind.__module__ == "builtins" and isinstance(value, BaseException):
        return f"builtins:{kind.__name__}", list(value.args)
    if kind in (io.StringIO, io.BytesIO) and value.tell() == 0:
        return f"io:{kind.__name__}", [value.getvalue()]
    if kind.__module__ == "builtins" and hasattr(kind, "__length_hint__") and value.__length_hint__() < _MOST_PARTS:
        return "builtins:iter", [list(copy.copy(value))]
    return None

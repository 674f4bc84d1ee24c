"""The built-in probe. Usage: python -B python_probe.py serve|locate MODULE [FOLDER...]

It runs on the side's interpreter, so it keeps to Python 3.8 and the standard library.
"""

# ruff: noqa: E402
from __future__ import annotations

import os
import sys

if __name__ == "__main__" and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
    del sys.path[0]  # its neighbours must shadow nothing
_PRELOADED = set(sys.modules)

import base64
import builtins
import collections
import contextlib
import dataclasses
import datetime
import decimal
import enum
import importlib.machinery
import inspect
import json
import math
import re
import traceback
import types

TYPE_CHECKING = False  # importing `typing` would slow every case
if TYPE_CHECKING:
    from typing import Any

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_UNBOUND = r"(takes|requires|missing) .*argument|expected .*arguments?, got|keyword argument|multiple values|by name"
# How to read what each base type holds, past a subclass's own methods.
_BASES: dict[Any, Any] = {int: int.__int__, float: float.__float__, str: str.__str__, list: list.copy, set: set}
_BASES.update({bytes: lambda data: bytes(memoryview(data)), tuple: lambda items: tuple(tuple.__iter__(items))})
_BASES.update({dict: lambda members: dict(dict.items(members)), decimal.Decimal: decimal.Decimal})
# Classes that their parts describe in full, by name so that none has to be imported.
_PARTS: dict[str, Any] = {
    "builtins.frozenset": set,
    "builtins.bytearray": bytes,
    "builtins.complex": lambda number: (number.real, number.imag),
    "builtins.range": lambda span: (span.start, span.stop, span.step),
    "collections.deque": list,
    "datetime.timedelta": lambda span: (span.days, span.seconds, span.microseconds),
    "fractions.Fraction": lambda ratio: (ratio.numerator, ratio.denominator),
    "pathlib.PosixPath": str,
    "pathlib.PurePosixPath": str,
    "uuid.UUID": str,
}
_dumps = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Fault(Exception):
    """The call could not be made or reported."""


class Record(types.SimpleNamespace):
    """An `$object` argument that names no class."""


def encode(value: Any, kept: dict[int, str], opaque: dict[int, str], inside: tuple[int, ...] = ()) -> Any:
    """A value as tagged JSON. Objects in `opaque` go by name, and so do those in `kept` that have no other form."""
    kind = type(value)
    if kind is str and _SURROGATE_PAIR.search(value):
        raise Fault("a string holds two surrogates that JSON would read as one character")
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"$float": _dumps(value)}
    if id(value) in opaque:
        return {"$ref": opaque[id(value)]}
    if id(value) in inside:
        raise Fault(f"a {kind.__name__} contains itself")

    def part(item: Any) -> Any:
        return encode(item, kept, opaque, (*inside, id(value)))

    if kind is list:
        return [part(item) for item in value]
    if kind is tuple:
        return {"$tuple": [part(item) for item in value]}
    if kind is set:
        return {"$set": sorted(map(part, value), key=_dumps)}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {part(key): part(value[key]) for key in sorted(value)}
        return {"$dict": sorted(([part(key), part(item)] for key, item in value.items()), key=_dumps)}
    if kind is bytes:
        return {"$bytes": base64.b64encode(value).decode()}
    if kind is decimal.Decimal:
        return {"$decimal": str(value)}
    if kind in (datetime.datetime, datetime.date, datetime.time):
        return _moment(value)
    members = _members(value)
    if members is not None:
        return {"$object": {name: part(member) for name, member in members.items()}}
    if id(value) in kept:
        return {"$ref": kept[id(value)]}
    raise Fault(f"a value of type {kind.__name__} has no faithful form (keep it, and call its methods)")


def _moment(value: Any) -> Any:
    plain, zone, fold = {"$datetime": value.isoformat()}, getattr(value, "tzinfo", None), getattr(value, "fold", 0)
    if not fold and (zone is None or isinstance(zone, datetime.timezone)):
        return plain
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or value.tzname()
    return {"$object": {"$class": type(value).__name__, "$value": plain, "$zone": name, "$fold": fold}}


def _members(value: Any) -> dict[str, Any] | None:
    kind: Any = type(value)
    named = {"$class": kind.__name__}
    if kind is Record or kind is types.SimpleNamespace:
        return {**({} if kind is Record else named), **vars(value)}
    if isinstance(value, enum.Enum):
        return {"$class": f"{kind.__name__}.{value.name}", "$value": value.value}
    parts = _PARTS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}")
    if parts and kind.__module__.partition(".")[2] in ("", "_local"):
        return {**named, "$value": parts(value)}
    base = next((base for base in _BASES if issubclass(kind, base)), None)
    if base:
        return {**named, **_state_of_subclass(value, base)}
    if dataclasses.is_dataclass(kind):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {**named, **getattr(value, "__dict__", {}), **fields}
    return None


def _state_of_subclass(value: Any, base: Any) -> dict[str, Any]:
    """The value as its base type, and all that the subclass adds."""
    state = {"$value": _BASES[base](value), **getattr(value, "__dict__", {})}
    if isinstance(value, collections.OrderedDict):
        state["$order"] = list(value)
    if base is tuple and hasattr(value, "_fields"):
        state["$fields"] = list(value._fields)
    for name, slot in (item for kind in type(value).__mro__ for item in vars(kind).items()):
        if isinstance(slot, types.MemberDescriptorType) and name != "default_factory" and hasattr(value, name):
            state[name] = getattr(value, name)
    return state


def _read_moment(text: str) -> Any:
    kind: Any = datetime.time if text[2:3] == ":" else datetime.datetime if len(text) > 10 else datetime.date
    return kind.fromisoformat(text.replace("Z", "+00:00"))


_READERS: dict[str, Any] = {
    "$tuple": tuple,
    "$set": set,
    "$dict": dict,
    "$bytes": lambda text: base64.b64decode(text, validate=True),
    "$float": float,
    "$decimal": decimal.Decimal,
    "$datetime": _read_moment,
}


# Integers travel at any size, but the called function must still meet the interpreter's limit, if it has one.
_digit_limit = getattr(sys, "get_int_max_str_digits", int)
_set_digit_limit = getattr(sys, "set_int_max_str_digits", int)


class Server:
    def __init__(self, module: types.ModuleType) -> None:
        self._module, self._pid = module, os.getpid()
        self._kept: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        self._passed: dict[int, str] = {}
        self._loop: Any = None

    def answer(self, line: bytes) -> str:
        limit = _digit_limit()
        _set_digit_limit(0)
        try:
            return self._answer(json.loads(line.decode()), limit)
        finally:
            _set_digit_limit(limit)

    def _answer(self, request: dict[str, Any], digit_limit: int) -> str:
        if request["protocol"] != 1:
            raise Fault(f"this probe speaks protocol 1, not {request['protocol']}")
        self._passed = {}
        args, kwargs, before = request.get("args", []), request.get("kwargs", {}), {}
        if not {list, dict}.isdisjoint(map(type, (*args, *kwargs.values()))):  # others cannot change
            args, kwargs = self._decode(args), {name: self._decode(value) for name, value in kwargs.items()}
            before = {
                "args": _dumps(encode(args, {}, self._passed)),
                "kwargs": _dumps(encode(kwargs, {}, self._passed)),
            }
        _set_digit_limit(digit_limit)
        outcome, value = self._call(self._find(request["call"]), args, kwargs)
        _set_digit_limit(0)
        if request.get("keep") and outcome == "value":
            self._kept[request["keep"]], value = value, None
            self._names = {id(kept): name for name, kept in self._kept.items()}
        reply = {outcome: encode(value, self._names, {})}
        for name, text in before.items():
            after = encode(args if name == "args" else kwargs, self._names, self._passed)
            if _dumps(after) != text:
                reply[name] = after
        return _dumps(reply)

    def _call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> tuple[str, Any]:
        if not callable(function):
            raise Fault(f"it is a {type(function).__name__}, which cannot be called")
        try:
            value = function(*args, **kwargs)
            if inspect.iscoroutine(value):
                self._loop = self._loop or importlib.import_module("asyncio").new_event_loop()
                value = self._loop.run_until_complete(value)
            return "value", value
        except BaseException as error:
            if os.getpid() != self._pid:  # a child that the function forked is ending
                raise
            if type(error) is TypeError and _did_not_bind(function, args, kwargs, error):
                raise Fault(f"the arguments do not bind: {error}") from None
            return "error", {"type": type(error).__name__, "message": str(error)}

    def _find(self, name: str) -> Any:
        first, *rest = name.split(".")
        found, path = (self._kept[first], rest) if first in self._kept else (self._module, [first, *rest])
        for attribute in path:
            try:
                found = getattr(found, attribute)
            except AttributeError:
                names = [own for own in dir(found) if not inspect.ismodule(inspect.getattr_static(found, own, None))]
                near = importlib.import_module("difflib").get_close_matches(attribute, names, n=1)
                raise Fault(f"nothing is named {attribute}" + (f" (did you mean {near[0]}?)" if near else "")) from None
        return found

    def _decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not any(key.startswith("$") for key in value):
            return {key: self._decode(item) for key, item in value.items()}
        (tag, body), *others = value.items()
        if others or tag not in (*_READERS, "$ref", "$object"):
            raise Fault(f"{', '.join(value)} is no known form (a key that starts with $ goes in a $dict)")
        if tag in ("$tuple", "$set", "$dict") and not isinstance(body, list):
            raise Fault(f"{tag} takes a list")
        if tag == "$ref":
            if body not in self._kept:
                raise Fault(f"nothing is kept as {body}")
            self._passed[id(self._kept[body])] = body
            return self._kept[body]
        try:
            if tag == "$object":
                return self._build({name: self._decode(item) for name, item in body.items()})
            return _READERS[tag](str(body) if tag == "$decimal" else self._decode(body))
        except (ValueError, TypeError, ArithmeticError, AttributeError) as error:
            raise Fault(f"an argument is no valid {tag}: {error}") from None

    def _build(self, members: dict[str, Any]) -> Any:
        name = members.pop("$class", None)
        if name is None:
            return Record(**members)
        kind = getattr(builtins, name) if name in ("frozenset", "bytearray") else self._find(name)
        if isinstance(kind, enum.Enum):
            return kind
        return kind(members["$value"]) if "$value" in members else kind(**members)


def _did_not_bind(function: Any, args: list[Any], kwargs: dict[str, Any], error: TypeError) -> bool:
    """Whether the TypeError came of the arguments. A decorator may rightly take others than its signature shows."""
    with contextlib.suppress(ValueError, TypeError):  # many built-ins have no signature
        signature = inspect.signature(function)
        try:
            signature.bind(*args, **kwargs)
        except TypeError:
            return True
    entered = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)][1:]
    passes_all_on = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    only_wrappers = all(code.co_flags & passes_all_on == passes_all_on for code in entered)
    return only_wrappers and bool(re.search(r"\(\) .*argument" if entered else _UNBOUND, str(error)))


def load(name: str, folders: list[str]) -> types.ModuleType:
    for loaded in set(sys.modules) - _PRELOADED:  # the user's modules win over those that only this file wanted
        spec = importlib.machinery.PathFinder.find_spec(loaded.partition(".")[0], folders)
        if spec and spec.origin:
            del sys.modules[loaded]
    sys.path[:0], sys.argv = folders, [name]
    return importlib.import_module(name)


def serve(name: str, folders: list[str]) -> None:
    with open(os.dup(0), "rb") as requests, open(os.environ.pop("LIKEWISE_REPLY"), "wb") as replies:
        _redirect_to_nothing(0)
        server, pid = Server(load(name, folders)), os.getpid()
        for line in requests:
            try:
                reply = server.answer(line)
            except Exception as error:
                reply = _dumps({"fault": str(error) if type(error) is Fault else f"{type(error).__name__}: {error}"})
            for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
                try:
                    stream.flush()  # type: ignore[union-attr]
                except (ValueError, AttributeError, OSError):  # the function may have closed it
                    continue
            if os.getpid() != pid:
                os._exit(0)
            replies.write(reply.encode("utf-8", "backslashreplace") + b"\n")
            replies.flush()


def locate(name: str, folders: list[str]) -> None:
    """Print, in hex, the module's own file, and the file or folder of its package and of those found in `folders`."""
    with open(os.dup(1), "w") as report:
        _redirect_to_nothing(1)
        try:
            module = load(name, folders)
        except ModuleNotFoundError as error:
            report.write(json.dumps({"missing": f"ModuleNotFoundError: {error}"}).encode().hex())
            return
        except BaseException as error:
            sys.exit(f"{type(error).__name__}: {error}".replace("\n", " "))
        parts = name.split(".")
        chain = [".".join(parts[: at + 1]) for at in range(len(parts))]
        package = next((each for each in chain if getattr(sys.modules.get(each), "__file__", None)), name)
        places = {package: _places_of(sys.modules[package])}
        for other, loaded in list(sys.modules.items()):
            if "." not in other and other not in chain and isinstance(loaded, types.ModuleType):
                places[other] = [place for place in _places_of(loaded) if os.path.dirname(place) in folders]
        origin = getattr(module, "__file__", None) or next(iter(_places_of(module)), sys.executable)
        report.write(json.dumps({"origin": origin, "places": places}).encode().hex())
    os._exit(0)  # a thread that the import started must not hold it up


def _places_of(module: Any) -> list[str]:
    names = getattr(module, "__dict__", {})
    return list(names.get("__path__") or filter(None, [names.get("__file__")]))


def _redirect_to_nothing(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor)
    os.close(nothing)


if __name__ == "__main__":
    {"serve": serve, "locate": locate}[sys.argv[1]](sys.argv[2], sys.argv[3:])

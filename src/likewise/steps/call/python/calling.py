"""Answering one request: finding what it names, calling that, and reporting what came of it."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import json
import os
import re
import sys
import traceback
import types

from .decoding import Decoder
from .effects import Warnings, exception_text, order_text
from .encoding import Encoder
from .forms import Fault, dumps
from .names import find, holder_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_UNBOUND = r"(takes|requires|missing) .*argument|expected .*arguments?, got|keyword argument|multiple values|by name"
_OWN_FORMS = (int, bool, type(None))  # they need no encoder, which would be much of a quick call's cost
_WORDS = {"True": "true", "False": "false", "None": "null"}
_read_json = json.JSONDecoder().raw_decode

# Integers travel at any size, but the called function must still meet the interpreter's limit, if it has one.
_digit_limit = getattr(sys, "get_int_max_str_digits", int)
_set_digit_limit = getattr(sys, "set_int_max_str_digits", int)


class Server:
    """Answers the requests of one case. `hook` is the function that `python.encode` names."""

    def __init__(self, module: types.ModuleType, warnings: Warnings, hook: Any = None) -> None:
        self._module, self._warnings, self._hook, self._pid = module, warnings, hook, os.getpid()
        self._kept: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        self._loop: Any = None
        self._digit_limit = 0

    def answer(self, line: bytes) -> str:
        self._digit_limit = _digit_limit()
        _set_digit_limit(0)
        try:
            return _text_of(self._answer(_read_json(line.decode())[0]))
        finally:
            _set_digit_limit(self._digit_limit)

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["protocol"] != 1:
            raise Fault(f"this probe speaks protocol 1, not {request['protocol']}")
        given = {"args": request.get("args", []), "kwargs": request.get("kwargs", {})}
        watched = None
        if not {list, dict}.isdisjoint(map(type, (*given["args"], *given["kwargs"].values()))):  # others cannot change
            decoder = Decoder(self._find, self._kept)
            given = {"args": decoder.decode(given["args"]), "kwargs": decoder.members(given["kwargs"])}
            watched = _Arguments(given, decoder.passed, self._hook)
        if "get" in request:
            raised, value = self._get(request["get"])
        else:
            raised, value = self._call(self._find(request["call"]), given["args"], given["kwargs"])
        if raised:
            reply = {"error": Encoder().encode({"type": type(value).__name__, "message": str(value)})}
            effects = {"exceptions": exception_text(value, self._module.__name__, self._hook)}
        else:
            reply, effects = self._returned(request, value)
        if watched:
            reply.update(watched.changes(self._names))
        effects["warnings"] = self._warnings.take()
        if any(effects.values()):
            reply["effects"] = {name: text for name, text in effects.items() if text}
        return reply

    def _returned(self, request: dict[str, Any], value: Any) -> tuple[dict[str, Any], dict[str, str]]:
        if request.get("keep"):
            self._kept[request["keep"]] = value
            self._names = {id(kept): name for name, kept in self._kept.items()}
            return {"value": None}, {}
        if type(value) in _OWN_FORMS and not self._hook:
            return {"value": value}, {}
        names = self._names
        if "get" in request:  # to read a kept object is to ask what it holds
            names = {key: name for key, name in names.items() if key != id(value)}
        encoder = Encoder(kept=names, hook=self._hook)
        form = encoder.encode(self._awaited_items(value) if inspect.isasyncgen(value) else value)
        return {"value": form}, {"order": order_text(encoder.orders), "private": "".join(encoder.private)}

    def _get(self, name: str) -> tuple[bool, Any]:
        """Whether reading the name raised, and what it raised or gave."""
        holder, last = holder_of(name, self._module, self._kept)
        absent = object()
        if name in self._kept or inspect.getattr_static(holder, last, absent) is absent:
            return self._call(self._find, [name], {})
        return self._call(lambda: getattr(holder, last), [], {})  # whatever a property raises is its result

    def _call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> tuple[bool, Any]:
        """Whether the function raised, and what it raised or returned."""
        if not callable(function):
            raise Fault(f"it is a {type(function).__name__}, which cannot be called")
        _set_digit_limit(self._digit_limit)
        try:
            value = function(*args, **kwargs)
            return False, self._awaited(value) if inspect.iscoroutine(value) else value
        except BaseException as error:
            if os.getpid() != self._pid or type(error) is Fault:  # a child that the function forked may be ending
                raise
            if type(error) is TypeError and _did_not_bind(function, args, kwargs, error):
                raise Fault(f"the arguments do not bind: {error}") from None
            return True, error
        finally:
            _set_digit_limit(0)

    def _awaited(self, awaitable: Any) -> Any:
        self._loop = self._loop or importlib.import_module("asyncio").new_event_loop()
        return self._loop.run_until_complete(awaitable)

    def _awaited_items(self, generator: Any) -> Iterator[Any]:
        with contextlib.suppress(StopAsyncIteration):
            while True:
                yield self._awaited(generator.__anext__())

    def _find(self, name: str) -> Any:
        return find(name, self._module, self._kept)


class _Arguments:
    """A call's arguments and the kept objects among them, as they were before it."""

    def __init__(self, given: dict[str, Any], passed: dict[str, Any], hook: Any) -> None:
        self._given, self._passed, self._hook = given, passed, hook
        self._by_name = {id(kept): name for name, kept in passed.items()}
        self._before = {part: dumps(self._glance(value, self._by_name)) for part, value in given.items()}
        self._kept_before = {name: dumps(self._glance(kept, {})) for name, kept in passed.items()}

    def changes(self, names: dict[int, str]) -> dict[str, Any]:
        """The members of the reply that say what has changed."""
        changes = {
            part: Encoder(kept=names, opaque=self._by_name, hook=self._hook).without_hook(value)
            for part, value in self._given.items()
            if dumps(self._glance(value, self._by_name)) != self._before[part]
        }
        if self._passed:
            now = {name: self._glance(kept, {}) for name, kept in self._passed.items()}
            changes["kept"] = {name: form for name, form in now.items() if dumps(form) != self._kept_before[name]}
        return changes

    def _glance(self, value: Any, by_name: dict[int, str]) -> Any:
        """A value's form, got without using it up. The list of arguments itself is not offered to the hook."""
        encoder = Encoder(opaque=by_name, hook=self._hook, glancing=True)
        is_ours = any(value is each for each in self._given.values())
        return encoder.without_hook(value) if is_ours else encoder.encode(value)


def _text_of(reply: dict[str, Any]) -> str:
    if len(reply) > 1 or type(reply.get("value", reply)) not in _OWN_FORMS:
        return dumps(reply)
    text = str(reply["value"])
    return f'{{"value": {_WORDS.get(text, text)}}}'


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

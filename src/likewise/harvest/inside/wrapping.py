"""Wrapping a module's public functions, and its classes' methods, so that the outermost calls reach the recorder."""

from __future__ import annotations

import contextvars
import enum
import functools
import inspect
import sys
import types

from .hook import is_in_package
from .recorder import Recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_PROTOCOLS = (
    "eq ne lt le gt ge str repr format bytes bool int float complex index round abs neg pos invert len contains "
    "getitem setitem delitem iter next reversed call enter exit aenter aexit setattr delattr"
)
_SPECIAL = {f"__{start}{name}__" for name in _OPERATORS.split() for start in ("", "r", "i")}
_SPECIAL |= {f"__{name}__" for name in _PROTOCOLS.split()}
# A warning's `stacklevel` passes over frames whose file is named so, and then points where it would without a wrapper.
_UNSEEN_FILE = "<likewise harvest, passed over as importlib._bootstrap is>"
_inside = contextvars.ContextVar("inside", default=False)


class Wrapper:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._recorder = Recorder(settings)
        package = settings["module"].partition(".")[0]
        self._done: dict[int, tuple[Any, Any]] = {}  # each original or wrapper, and what takes its place
        self._is_own = functools.lru_cache(maxsize=None)(functools.partial(is_in_package, package))

    def wrap_module(self, module: Any) -> None:
        self._recorder.imported(module)
        for name, value in list(vars(module).items()):
            is_function = issubclass(type(value), (types.FunctionType, types.BuiltinFunctionType))
            is_function = is_function or (hasattr(type(value), "cache_info") and hasattr(value, "__wrapped__"))
            if issubclass(type(value), type):
                self._wrap_class(value)
            elif is_function and not name.startswith("_") and self._is_own(value.__module__):
                if id(value) not in self._done:
                    wrapper = self._wrapped(value, "function", name)
                    for extra in ("cache_info", "cache_clear", "cache_parameters"):
                        if hasattr(value, extra):
                            setattr(wrapper, extra, getattr(value, extra))
                    self._done[id(value)], self._done[id(wrapper)] = (value, wrapper), (wrapper, wrapper)
                setattr(module, name, self._done[id(value)][1])

    def _wrap_class(self, kind: Any) -> None:
        """Change the class itself, so that it stays the class of its objects. One written in C cannot be changed."""
        if id(kind) in self._done or not self._is_own(kind.__module__) or issubclass(kind, BaseException):
            return
        self._done[id(kind)] = kind, kind
        if self._has_foreign_init(kind):
            type.__setattr__(kind, "__init__", _passing_init(kind))
        for name, member in list(vars(kind).items()):
            if isinstance(member, type):
                self._wrap_class(member)
            elif (wrapped := self._wrapped_member(kind, name, member)) is not None:
                type.__setattr__(kind, name, wrapped)

    def _has_foreign_init(self, kind: Any) -> bool:
        """Whether its objects are made by another package's code, as a model's are. No wrapper would see that."""
        home = next(base for base in kind.__mro__ if "__init__" in vars(base))
        is_made_otherwise = issubclass(kind, enum.Enum) or not inspect.isfunction(kind.__init__)
        return not (is_made_otherwise or self._is_own(home.__module__) or kind.__init__.__module__ == "typing")

    def _wrapped_member(self, kind: Any, name: str, member: Any) -> Any:
        function = member.__func__ if type(member) in (classmethod, staticmethod) else member
        if name in ("__init__", "__new__") and inspect.isfunction(function) and not issubclass(kind, enum.Enum):
            if name == "__init__":
                return self._wrapped(function, "init", name)
            return None if inspect.isfunction(kind.__init__) else staticmethod(self._wrapped(function, "new", name))
        if name.startswith("_") and name not in _SPECIAL:
            return None
        if type(member) is property and member.fget:
            member = member.getter(self._wrapped(member.fget, "property", name))
            return member.setter(self._wrapped(member.fset, "setter", name)) if member.fset else member
        if not inspect.isfunction(function):
            return None
        if function is member:
            return self._wrapped(function, "method", name, kind)
        return type(member)(self._wrapped(function, type(member).__name__, name, kind))

    def _wrapped(self, function: Any, role: str, name: str, owner: Any = None) -> Any:
        recorder, is_own, frame_at = self._recorder, self._is_own, sys._getframe

        def call(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if _inside.get() or is_own((caller := frame_at().f_back or frame_at()).f_globals.get("__name__")):
                return function(*args, **kwargs)
            token = _inside.set(True)
            try:
                record = recorder.begin(role, name, owner or wrapper, args, kwargs, caller.f_code.co_names)
                try:
                    value = function(*args, **kwargs)
                except BaseException as error:
                    recorder.raised(record, error)
                    raise
                recorder.returned(record, args[0] if role == "init" else value)
                return value
            finally:
                _inside.reset(token)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if _inside.get() or is_own((caller := frame_at().f_back or frame_at()).f_globals.get("__name__")):
                return await function(*args, **kwargs)
            token = _inside.set(True)
            try:
                record = recorder.begin(role, name, owner or wrapper, args, kwargs, caller.f_code.co_names)
                try:
                    value = await function(*args, **kwargs)
                except BaseException as error:
                    recorder.raised(record, error)
                    raise
                recorder.returned(record, value)
                return value
            finally:
                _inside.reset(token)

        wrapper: Any = awaited if inspect.iscoroutinefunction(function) else call
        wrapper.__code__ = wrapper.__code__.replace(co_filename=_UNSEEN_FILE)
        return functools.update_wrapper(wrapper, function)


def _passing_init(kind: Any) -> Any:
    """An `__init__` for the class that does only what it inherits."""

    def init(self: Any, /, *args: Any, **kwargs: Any) -> None:
        __tracebackhide__ = True
        super(kind, self).__init__(*args, **kwargs)

    init.__code__ = init.__code__.replace(co_filename=_UNSEEN_FILE)
    return functools.update_wrapper(init, kind.__init__)

"""Writing down each outermost call, as a line of JSON in a file for this process. It never raises into the tests."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import inspect
import json
import os

from . import snapshot
from .attributes import Layout  # type: ignore[import-not-found]
from .hook import patched_in, running_test, without_phase
from .values import Arguments, Names, Result, Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Record = dict[str, Any]

_MOST_BYTES = 1024 * 1024
_HIGH_DESCRIPTOR = 200  # if the tests close it, they are unlikely to open a file of their own under that number
_dumps, _write = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode, os.write
_layout_of: Any = functools.lru_cache(maxsize=1000)(Layout)


class Recorder:
    """`harvest/calls.py` writes the settings, and reads the records."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings, self._names = settings, Names(settings["module"], settings["default"])
        self._start_afresh()
        os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._names.forked()
        self._file: int | None = None
        self._context: tuple[Any, ...] = ()
        self._copied: set[tuple[str, str]] = set()
        self._calls, self._is_passing_over = 0, False

    def imported(self, module: Any) -> None:
        self._names.imported(module)
        if module.__name__ == self._settings["default"] and getattr(module, "__file__", None):
            self._save({"origin": os.path.realpath(module.__file__)})

    def begin(
        self,
        role: str,
        name: str,
        owner: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        mentioned: tuple[str, ...],
    ) -> Record | None:
        """The record of a call, made first since it may change its arguments. None if it is not public.

        `role` is function, method, classmethod, staticmethod, property, setter, init or new. `owner` is the class that
        defines a method, or else the wrapped function itself. `mentioned` has the names in the caller's code.
        """
        record: Record = {"call": name}
        try:
            if role == "function" and not self._names.public(owner):
                return None
            self._note_context()
            encoder = Arguments(self._names)
            self._calls += 1
            if self._calls > self._settings["most_calls"]:
                self._pass_over(name)
                return None
            first, args = args[:1], self._aim(record, role, name, owner, args, encoder)
            if role in ("method", "setter") or (role == "init" and "iterator" in record):
                record["watched"] = *first, mentioned
            record["args"] = _dumps([encoder.encode(each) for each in args])
            record["kwargs"] = _dumps({key: encoder.encode(each) for key, each in kwargs.items()}) if kwargs else "{}"
            if len(record["args"]) + len(record["kwargs"]) > _MOST_BYTES:
                record["args"] = record["kwargs"] = ""
                raise Unfit("too_large", "its arguments take more than 1 MB")
            if encoder.paths:
                record["named"] = snapshot.named(encoder.paths, self._settings["store"], self._settings["project"])
        except Unfit as unfit:
            record["unfit"] = unfit.args
        except Exception as error:
            record["unfit"] = "no_form", f"reading an argument raised {type(error).__name__}"
        return record

    def returned(self, record: Record | None, value: Any) -> None:
        if record is None:
            return
        try:
            names = self._names
            parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
            if inspect.isroutine(value):
                record.setdefault("unfit", ("no_form", "it returns a function"))
            elif not names.kept(value) and (record.get("makes") or any(map(names.is_own, {*map(type, parts)}))):
                record["keep"] = names.keep(value)
            step = getattr(type(value), "__next__", None)
            if inspect.isfunction(step) or inspect.isasyncgen(value) or (step and "keep" not in record):
                record["iterator"] = True  # but not the package's own in C, whose items no wrapper sees
            if len(form := _dumps(Result().encode(value))) <= _MOST_BYTES:
                record["value"] = form
        except Exception:  # then only the replays tell what it returns
            pass
        self._finish(record)

    def raised(self, record: Record | None, error: BaseException) -> None:
        if record is None:
            return
        try:
            record["error"] = {"type": type(error).__name__, "message": str(error)}
        except Exception:
            record["unfit"] = "no_form", "its error has no message"
        if record.get("iterator"):  # a port may make the one that the reference refuses, and it must not be drained
            record["keep"] = self._names.fresh(record["family"])
        self._finish(record)

    def _pass_over(self, name: str) -> None:
        """Note, once, that a test's further calls are not recorded. It is a loop, and they would tell little more."""
        if not self._is_passing_over:
            self._is_passing_over, most = True, self._settings["most_calls"]
            detail = f"its test made more than {most:,} calls (limits.max_steps), and the rest were not recorded"
            self._save({"call": name, "unfit": ("too_large", detail)})

    def _aim(self, record: Record, role: str, name: str, owner: Any, args: tuple[Any, ...], encoder: Arguments) -> Any:
        """Note what a step must call, and return the arguments that it must pass."""
        if role in ("function", "staticmethod"):
            subject, rest = owner, args
        else:
            subject, rest = args[0], args[1:]
        kind = subject if role in ("function", "staticmethod", "classmethod", "new") else type(subject)
        is_whole = role in ("function", "init", "new")
        record["family"] = record["call"] = kind.__name__ if is_whole else f"{kind.__name__}.{name}"
        record["makes"] = role in ("init", "new")
        if record["makes"] and inspect.isfunction(getattr(kind, "__next__", None)):
            record["iterator"] = True
        if is_whole:
            record["symbol"] = f"{'function' if role == 'function' else 'class'}:{kind.__module__}.{kind.__qualname__}"
        elif isinstance(owner, type):
            record["symbol"] = f"method:{owner.__module__}.{owner.__qualname__}.{name}"
        if role in ("method", "property", "setter"):
            return self._aim_at_object(record, role, name, subject, rest, encoder)
        if not (public := self._names.public(kind)):
            raise _not_public(kind)
        record["call"] = self._names.in_step(public) + ("" if is_whole else f".{name}")
        return rest

    def _aim_at_object(self, record: Record, role: str, name: str, subject: Any, rest: Any, encoder: Arguments) -> Any:
        names, kind = self._names, type(subject)
        held = names.kept(subject)
        if not held and (public := names.public(subject)):
            held = names.in_step(public)
        maker = None if held else names.public(kind)
        is_bare = all(getattr(kind, method) is getattr(object, method) for method in ("__init__", "__new__"))
        if maker and is_bare and not names.holder(subject):
            held = names.keep(subject)  # a class that takes no arguments has nothing to wrap
            made = {"call": names.in_step(maker), "family": kind.__name__, "args": "[]", "kwargs": "{}", "keep": held}
            self._finish(made)
        if role == "setter":
            name, rest = "__setattr__", (name, *rest)
        if held:
            record["call"], record["get"] = f"{held}.{name}", role == "property"
            return rest
        if role == "property":
            record["call"] = "builtins:getattr"
            return (subject, name)
        if not maker:
            encoder.encode(subject)  # which may know a more exact cause
            raise _not_public(kind)
        record["call"] = f"{names.in_step(maker)}.{name}"
        return (subject, *rest)

    def _note_context(self) -> None:
        """Write down the test, its folder and its variables, if they are not those of the last call."""
        settings, test, cwd = self._settings, running_test(), os.getcwd()
        context = (test, cwd, [os.environ.get(name) for name in (*settings["variables"], *settings["secrets"])])
        if context == self._context:
            return
        self._context, self._calls, self._is_passing_over = context, 0, False
        record: Record = {"test": test, "cwd": cwd}
        for key, names in (("env", settings["settings"] + settings["variables"]), ("secrets", settings["secrets"])):
            record[key] = {name: os.environ[name] for name in names if name in os.environ}
        if (copied := (cwd, "" if cwd == settings["start"] else test)) not in self._copied:
            self._copied.add(copied)
            record["folder"] = snapshot.working_folder(settings["store"])
        self._save(record)

    def _finish(self, record: Record) -> None:
        test = self._context[0] if self._context else ""
        if patched_in and test and without_phase(test) in patched_in:
            record["patched"] = True
        watched = record.pop("watched", None)
        self._save(record)
        if watched and "unfit" not in record:
            with contextlib.suppress(Exception):
                self._read_attributes(*watched)

    def _read_attributes(self, subject: Any, mentioned: Sequence[str]) -> None:
        """Record a `get` of each plain attribute that the caller names. No wrapper sees the test itself read one.

        It follows each method, and the making of an iterator. Any other new object is compared whole if it is not used.
        """
        if not (held := self._names.kept(subject)):
            return
        stored = _layout_of(type(subject)).stored(subject)
        for name in (name for name in mentioned if name in stored and not name.startswith("_")):
            with contextlib.suppress(Unfit):  # an object is compared where the test uses it
                if len(value := _dumps(Result().encode(stored[name]))) <= _MOST_BYTES:
                    self._calls += 1
                    read = {"call": f"{held}.{name}", "family": f"{type(subject).__name__}.{name}", "get": True}
                    self._finish({**read, "args": "[]", "kwargs": "{}", "value": value})

    def _save(self, record: Record) -> None:
        try:
            if self._file is None:
                snapshot.append(path := f"{self._settings['records']}/{os.urandom(8).hex()}", b"")
                low = os.open(path, os.O_WRONLY | os.O_APPEND)
                self._file = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, _HIGH_DESCRIPTOR)
                os.close(low)
            _write(self._file, _dumps(record).encode(errors="surrogatepass") + b"\n")
        except Exception:  # the tests may have closed the file, or filled the disk
            self._file, self._context = None, ()


def _not_public(kind: Any) -> Unfit:
    """It is named in full, since a test's subclass often has the name of its base."""
    return Unfit("no_form", f"the class {kind.__module__}.{kind.__qualname__} is not among the module's public names")

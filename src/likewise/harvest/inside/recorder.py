"""Writing down each outermost call, as a line of JSON in a file for this process. It never raises into the tests."""

from __future__ import annotations

import fcntl
import inspect
import json
import os

from . import snapshot
from .hook import patched_in, running_test
from .values import Arguments, Names, Result, Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

_MOST_BYTES = 1024 * 1024
_HIGH_DESCRIPTOR = 200  # if the tests close it, they are unlikely to open a file of their own under that number
_dumps, _write = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode, os.write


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
        self._calls = 0

    def imported(self, module: Any) -> None:
        self._names.imported(module)
        if module.__name__ == self._settings["default"] and getattr(module, "__file__", None):
            self._save({"origin": os.path.realpath(module.__file__)})

    def begin(self, role: str, name: str, owner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Record | None:
        """The record of a call, made first since it may change its arguments. None if it is not public."""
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
            args = self._aim(record, role, name, owner, args, encoder)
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
        self._finish(record)

    def _pass_over(self, name: str) -> None:
        """Note, once, that a test's further calls are not recorded. It is a loop, and they would tell little more."""
        if self._calls == (most := self._settings["most_calls"]) + 1:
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
        if is_whole:
            record["symbol"] = f"{'function' if role == 'function' else 'class'}:{kind.__module__}.{kind.__qualname__}"
        elif isinstance(owner, type):
            record["symbol"] = f"method:{owner.__module__}.{owner.__qualname__}.{name}"
        if role in ("method", "property", "setter"):
            return self._aim_at_object(record, role, name, subject, rest, encoder)
        if not (public := self._names.public(kind)):
            raise Unfit("no_form", f"the class {kind.__name__} is not among the module's public names")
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
            raise Unfit("no_form", f"the class {kind.__name__} is not among the module's public names")
        record["call"] = f"{names.in_step(maker)}.{name}"
        return (subject, *rest)

    def _note_context(self) -> None:
        """Write down the test, its folder and its variables, if they are not those of the last call."""
        settings, test, cwd = self._settings, running_test(), os.getcwd()
        context = (test, cwd, [os.environ.get(name) for name in (*settings["variables"], *settings["secrets"])])
        if context == self._context:
            return
        self._context, self._calls = context, 0
        record: Record = {"test": test, "cwd": cwd}
        for key, names in (("env", settings["settings"] + settings["variables"]), ("secrets", settings["secrets"])):
            record[key] = {name: os.environ[name] for name in names if name in os.environ}
        if (copied := (cwd, "" if cwd == settings["start"] else test)) not in self._copied:
            self._copied.add(copied)
            record["folder"] = snapshot.working_folder(settings["store"])
        self._save(record)

    def _finish(self, record: Record) -> None:
        test = self._context[0] if self._context else ""
        if patched_in and test and (test.rpartition(" (")[0] or test) in patched_in:
            record["patched"] = True
        self._save(record)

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

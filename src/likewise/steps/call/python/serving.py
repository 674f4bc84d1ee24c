"""The probe as a process: importing the side's module, and then serving its calls or saying where it lies."""

from __future__ import annotations

import importlib.machinery
import json
import os
import sys
import types

from .calling import Server
from .effects import Warnings
from .forms import Fault, dumps
from .names import find
from .preloading import ImportWatch, become_probe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main(words: list[str], at_start: set[str]) -> None:
    """Do as the command line says. `at_start` names the modules that Python had before the probe imported any."""
    action, name, *folders = words
    encode = folders.pop(0).partition("=")[2] if folders and folders[0].startswith("--encode=") else ""
    for loaded in set(sys.modules) - at_start:  # the user's modules win over those that only the probe wanted
        spec = importlib.machinery.PathFinder.find_spec(loaded.partition(".")[0], folders)
        if spec and spec.origin:
            del sys.modules[loaded]
    sys.path[:0], sys.argv = folders, [name]
    {"serve": serve, "locate": locate}[action](name, folders, encode)


def serve(name: str, folders: list[str], encode: str) -> None:
    fifo, packages, warnings = os.environ.pop("LIKEWISE_REPLY"), _to_preload(), Warnings(caller=Server.__module__)
    if packages:
        become_probe(packages, name)
    with open(os.dup(0), "rb") as requests, open(fifo, "wb") as replies:
        _redirect_to_nothing(0)
        server, pid = Server(importlib.import_module(name), warnings, _hook(encode)), os.getpid()
        for line in requests:
            try:
                reply = server.answer(line)
            except Exception as error:
                reply = dumps({"fault": _described(error)})
            for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
                try:
                    stream.flush()  # type: ignore[union-attr]
                except (ValueError, AttributeError, OSError):  # the function may have closed it
                    continue
            if os.getpid() != pid:
                os._exit(0)
            replies.write(reply.encode("utf-8", "backslashreplace") + b"\n")
            replies.flush()


def locate(name: str, folders: list[str], encode: str) -> None:
    """Print, in hex, the module's own file, and the file or folder of its package and of those found in `folders`.

    `origins` has the file of each module that stdin names, and `further` what importing those adds from `folders`.
    """
    named = sys.stdin.read().splitlines()
    with open(os.dup(1), "w") as report:
        _redirect_to_nothing(1)
        watch = ImportWatch(_to_preload())
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            report.write(json.dumps({"missing": f"ModuleNotFoundError: {error}"}).encode().hex())
            return
        except BaseException as error:
            sys.exit(f"{type(error).__name__}: {error}".replace("\n", " "))
        preloading = {"bad_preload": watch.objection(), "import_cost": watch.cost(name.partition(".")[0])}
        try:
            hook = _hook(encode)
        except BaseException as error:
            report.write(json.dumps({"bad_encode": _described(error)}).encode().hex())
            return
        parts = name.split(".")
        chain = [".".join(parts[: at + 1]) for at in range(len(parts))]
        package = next((each for each in chain if getattr(sys.modules.get(each), "__file__", None)), name)
        places = {package: _places_of(sys.modules[package])}
        places.update(_loaded_from(folders, but=chain))
        if hook:
            places["python.encode"] = _places_of(sys.modules[encode.partition(":")[0]])
        origin = getattr(module, "__file__", None) or next(iter(_places_of(module)), sys.executable)
        origins = {other: _file_of(other) for other in named}
        further = _loaded_from(folders, but=[*chain, *places])
        found = {"origin": origin, "places": places, "origins": origins, "further": further, **preloading}
        report.write(json.dumps(found).encode().hex())
    os._exit(0)  # a thread that the import started must not hold it up


def _to_preload() -> list[str]:
    return list(filter(None, os.environ.pop("LIKEWISE_PRELOAD", "").split(",")))


def _loaded_from(folders: list[str], but: list[str]) -> dict[str, list[str]]:
    """The places in `folders` of each top-level module that has been imported."""
    return {
        name: [place for place in _places_of(loaded) if os.path.dirname(place) in folders]
        for name, loaded in list(sys.modules.items())
        if "." not in name and name not in but and isinstance(loaded, types.ModuleType)
    }


def _file_of(name: str) -> str:
    try:
        return getattr(importlib.import_module(name), "__file__", None) or ""
    except (Exception, SystemExit):  # the step that names it will say why
        return ""


def _places_of(module: Any) -> list[str]:
    names = getattr(module, "__dict__", {})
    return list(names.get("__path__") or filter(None, [names.get("__file__")]))


def _redirect_to_nothing(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor)
    os.close(nothing)


def _hook(encode: str) -> Any:
    """The function of `MODULE:FUNCTION:FOLDER`. The folder is searched last, and only for this import."""
    if not encode:
        return None
    module, function, folder = encode.split(":", 2)
    sys.path.append(folder)
    try:
        hook = find(function, importlib.import_module(module), {})
    finally:
        sys.path.reverse()
        sys.path.remove(folder)
        sys.path.reverse()
    if not callable(hook):
        raise Fault(f"{function} is no function")
    return hook


def _described(error: BaseException) -> str:
    return str(error) if type(error) is Fault else f"{type(error).__name__}: {error}"

"""A probe's template: a process that imports the packages of `python.preload` once, and forks a probe for each run."""

from __future__ import annotations

import _thread
import atexit
import functools
import gc
import importlib.machinery
import os
import sys
import time
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STREAMS, _INT_BYTES = 3, 4
_MANY_MODULES = 40


def become_probe(packages: list[str], module: str) -> None:
    """Import the packages, and then return in a new process each time that three streams arrive on stdin, a socket.

    It says that it is ready by closing stdout and stderr with nothing printed.
    """
    import _socket

    control, nothing = _socket.socket(fileno=os.dup(0)), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    folder, before = os.getcwd(), set(sys.modules)
    preloaded: dict[str, object] = {}
    atexit.register(_end_quickly, preloaded)  # first, so that it runs last
    try:
        objection = _objection_to(packages, module)
    except BaseException as error:
        objection = f"fails: {type(error).__name__}: {error}"
    sys.stdout.flush()
    sys.stderr.flush()
    if objection:
        control.send(objection.encode("utf-8", "replace")[:1000])
        os._exit(1)
    for stream in (1, 2):
        os.dup2(nothing, stream)
    os.close(nothing)
    preloaded.update((name, loaded) for name, loaded in sys.modules.items() if name not in before)
    preloaded[""] = preloaded  # a frozen cycle is never freed
    gc.freeze()  # or each probe's collections would copy all of these pages
    while True:
        asked, rights, _, _ = control.recvmsg(1, _socket.CMSG_SPACE(_STREAMS * _INT_BYTES))
        if not asked:
            os._exit(0)
        streams = list(memoryview(rights[0][2]).cast("i"))
        is_probe = _fork_an_orphan()
        for number, stream in enumerate(streams):
            if is_probe:
                os.dup2(stream, number)
            os.close(stream)
        if is_probe:
            os.setpgid(0, 0)
            control.send(str(os.getpid()).encode())
            control.close()
            os.chdir(folder)  # the path is the same, and the folder is new
            _start_afresh()
            return


def _objection_to(packages: list[str], module: str) -> str:
    """Import the packages, and say what that did which all probes would share, or none would have."""
    before = _shared_by_forks()
    for package in packages:
        importlib.import_module(package)
    if module in sys.modules:
        return f"imports {module}, which must be imported afresh for each case"
    return next((what for what, now in _shared_by_forks().items() if now != before[what]), "")


def _shared_by_forks() -> dict[str, object]:
    with open("/proc/self/maps") as maps:
        shared = [line for line in maps if line.split()[1] == "rw-s"]
    return {
        "leaves a file or a connection open": sorted(os.listdir("/proc/self/fd")),
        "makes shared memory": shared,
        "starts a thread": _thread._count(),
        "starts a process": _has_children(),
        "changes the current folder": os.getcwd(),
    }


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _fork_an_orphan() -> bool:
    """True in a new process, once likewise's worker has adopted it and so can wait for it like any other probe."""
    middle = os.fork()
    if middle:
        os.waitpid(middle, 0)
        return False
    middle = os.getpid()
    if os.fork():
        os._exit(0)
    while os.getppid() == middle:
        time.sleep(0.0005)
    return True


def _start_afresh() -> None:
    """Renew what a new Python would not have in common with the last. A fork seeds `random` by itself."""
    importlib.invalidate_caches()
    for name in ("numpy.random", "torch"):
        if name in sys.modules:
            sys.modules[name].seed()


def _end_quickly(preloaded: dict[str, object]) -> None:
    """Spare Python taking the preloaded modules apart, which is most of a probe's time.

    But they may hold something that the case has made and that acts when it is freed, such as an unflushed file.
    """
    has_open_files = len(os.listdir("/proc/self/fd")) > _STREAMS + 1  # one is the listing's own
    if has_open_files or any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
        preloaded.clear()
        gc.unfreeze()
    for name in preloaded:
        sys.modules.pop(name, None)


class ImportWatch:
    """Watches the module's ordinary import, to tell whether importing these packages first would come to the same."""

    def __init__(self, packages: list[str]) -> None:
        self._packages, self._before, self._started = packages, _surroundings(), time.process_time()
        self._changed: list[str] = []
        self._is_in_a_package = False
        finders: Any = sys.meta_path
        finders[:0] = [self] if packages else []

    def find_spec(self, name: str, *where: Any) -> Any:
        """Before each package runs, note what has changed. What an earlier package changed does not count."""
        if self._is_in_a_package or not any(f"{package}.".startswith(f"{name}.") for package in self._packages):
            return None
        self._changed += [what for what, now in _surroundings().items() if now != self._before[what]]
        others: Any = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, *where) for finder in others)), None)
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):  # of which each module has its own
            spec.loader.exec_module = functools.partial(self._run_package, spec.loader.exec_module)  # type: ignore[method-assign]
        return spec

    def _run_package(self, run: Any, module: Any) -> None:
        self._is_in_a_package = True
        try:
            run(module)
        finally:
            self._is_in_a_package, self._before = False, _surroundings()

    def objection(self) -> str:
        """Why preloading would not come to the same, in words that follow the module's name. Empty if it would."""
        unused = [package for package in self._packages if package not in sys.modules]
        if unused:
            return f"does not import {unused[0]}, so preloading that could hide a missing import"
        return f"changes {self._changed[0]} first, which a preloaded package would not see" if self._changed else ""

    def cost(self, own: str) -> tuple[float, list[str]]:
        """The import's seconds of CPU, and the large installed packages that it loaded, the largest first."""
        counts: dict[str, int] = {}
        for top in [name.partition(".")[0] for name in list(sys.modules)]:
            counts[top] = counts.get(top, 0) + 1
        large = [top for top in counts if counts[top] >= _MANY_MODULES and top != own and _is_installed(top)]
        return time.process_time() - self._started, sorted(large, key=lambda top: -counts[top])


def _surroundings() -> dict[str, object]:
    return {"its variables": dict(os.environ), "sys.path": list(sys.path), "its folder": os.getcwd()}


def _is_installed(name: str) -> bool:
    module = sys.modules.get(name)
    if not issubclass(type(module), types.ModuleType):
        return False
    names = object.__getattribute__(module, "__dict__")  # which does not wake a lazy module
    return "-packages/" in str(names.get("__file__"))

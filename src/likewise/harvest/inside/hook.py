"""What every Python of the tests runs as it starts. It waits for imports, and does nothing until then."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The methods through which tests replace a part of the world, by module and class.
_PATCHERS = {
    "unittest.mock": {"_patch": ["__enter__"], "_patch_dict": ["_patch_dict"]},
    "mock.mock": {"_patch": ["__enter__"], "_patch_dict": ["_patch_dict"]},
    "_pytest.monkeypatch": {"MonkeyPatch": ["setattr", "delattr", "setitem", "delitem"]},
}
patched_in: set[str] = set()  # the tests that have patched something


def main(settings: dict[str, Any]) -> None:
    """`harvest/launchers.py` writes the settings. `calls` holds those of the recorder, if a module is recorded."""
    if "LIKEWISE_HARVEST" in os.environ:
        sys.meta_path.insert(0, _Finder(settings["calls"]))
    sys.path[:] = [folder for folder in sys.path if folder != settings["site"]]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")  # the one that this hides
    except ImportError:
        sys.modules["sitecustomize"] = ours


def running_test() -> str:
    return os.environ.get("PYTEST_CURRENT_TEST") or os.environ.get("LIKEWISE_TEST", "")


def without_phase(test: str) -> str:
    """A running test's name without the ` (setup)`, ` (call)` or ` (teardown)` that pytest adds."""
    name, _, phase = test.rpartition(" ")
    return name if phase in ("(setup)", "(call)", "(teardown)") else test


def is_in_package(package: str | None, module: object) -> bool:
    """Whether the module of this name is part of the package, and is not one of its tests."""
    top, *parts = str(module).split(".")
    return top == package and not any(
        part in ("test", "tests", "conftest") or part.startswith("test_") or part.endswith("_test") for part in parts
    )


class _Finder:
    """Finds a module as the other finders would, and has it changed once it has run."""

    def __init__(self, calls: dict[str, Any] | None) -> None:
        self._calls: Any = calls
        self._package = calls["module"].partition(".")[0] if calls else None
        self._wrapper: Any = None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        change: Callable[[Any], None]
        if is_in_package(self._package, name):
            change = self._wrap
        elif name == "unittest.case":
            change = _name_tests
        elif name in _PATCHERS and self._calls:
            change = _note_patches
        else:
            return None
        searches = [(finder, path) for finder in sys.meta_path if not isinstance(finder, _Finder)]
        if name == self._package:  # the side's folders win even over the working folder
            searches.insert(0, (__import__("importlib.machinery").machinery.PathFinder, self._calls["folders"]))
        specs = (finder.find_spec(name, where, target) for finder, where in searches if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, change)
        return spec

    def _wrap(self, module: Any) -> None:
        if self._wrapper is None:
            from .wrapping import Wrapper

            self._wrapper = Wrapper(self._calls)
        self._wrapper.wrap_module(module)


class _Loader:
    def __init__(self, real: Any, change: Callable[[Any], None]) -> None:
        self._real, self._change = real, change

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        self._change(module)


def _name_tests(module: Any) -> None:
    """Have unittest say which test is running, as pytest does, in a variable that child processes inherit."""
    run = module.TestCase.run

    def run_named(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        kind, outer = type(self), os.environ.get("LIKEWISE_TEST", "")
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or kind.__module__
        names = [os.path.relpath(file, start), *kind.__qualname__.split("."), self._testMethodName]
        os.environ["LIKEWISE_TEST"] = "::".join(names)
        try:
            return run(self, *args, **kwargs)
        finally:
            os.environ["LIKEWISE_TEST"] = outer

    start = os.getcwd()
    module.TestCase.run = run_named


def _note_patches(module: Any) -> None:
    def noting(method: Any) -> Any:
        def patch(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            patched_in.add(without_phase(running_test()))
            return method(*args, **kwargs)

        return patch

    for kind, names in _PATCHERS[module.__name__].items():
        for name in names:
            if method := getattr(getattr(module, kind, None), name, None):
                setattr(getattr(module, kind), name, noting(method))

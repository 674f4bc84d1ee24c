"""The small scripts through which the tests' processes reach the code in `inside/`."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

_PACKAGE = "_likewise_harvest"  # not `likewise`, which the tests' Python may lack, or have in another version

# The probe's modules are in that package too, so that values have one encoder.
_FOLDERS = [str(Path(__file__).parents[1] / folder) for folder in ("harvest/inside", "steps/call/python")]


def calling(module: str, settings: dict[str, object]) -> str:
    """Python source that calls the `main` of that module with the settings."""
    return (
        "import sys\n"
        f"package = sys.modules[{_PACKAGE!r}] = type(sys)({_PACKAGE!r})\n"
        f"package.__path__ = {_FOLDERS!a}\n"
        f"from {_PACKAGE}.{module} import main\n"
        f"main({settings!a})\n"
    )


def install_hook(scratch: Path, env: dict[str, str], calls: Mapping[str, object] | None = None) -> None:
    """Have each Python of the tests run `inside/hook.py`. It names unittest's tests, and records any `calls`."""
    site = scratch / "site"
    if calls or not site.exists():
        write_program(site / "sitecustomize.py", calling("hook", {"site": str(site), "calls": calls}))
    put_first(env, "PYTHONPATH", site)
    env["LIKEWISE_HARVEST"] = "1"
    env.pop("PYTEST_CURRENT_TEST", None)  # that is the test which runs likewise


def write_program(path: Path, script: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(os.fsencode(script))
    path.chmod(0o755)


def own_python(scratch: Path) -> str:
    """A `#!` line for this interpreter. Its own path may be too long for one, and either path may hold a space."""
    link = scratch / "interpreter"
    if not link.exists():
        link.symlink_to(os.path.realpath(sys.executable))
    return f'#!/usr/bin/env -S "{link}" -IS\n' if " " in str(link) else f"#!{link} -IS\n"


def put_first(env: dict[str, str], name: str, *folders: str | Path) -> None:
    others = env.get(name, os.defpath if name == "PATH" else "")
    env[name] = os.pathsep.join(filter(None, [*map(str, folders), others]))

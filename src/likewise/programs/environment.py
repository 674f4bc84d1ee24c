"""A side's own Python environment: building it once, and learning what any environment holds."""

import os
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from likewise.core.case import Step
from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Command, Environment, Program, Side, Suite
from likewise.core.text import visible
from likewise.observe.launch import Setup
from likewise.programs.cache import DONE, cached_folder, filling
from likewise.programs.environment_inspector import editable_folder
from likewise.programs.fingerprint import hash_if_there
from likewise.programs.query import report_of, run_tool
from likewise.programs.requirements import installer_arguments, local_parts
from likewise.programs.resolve import resolve_interpreter
from likewise.workers.pool import Pool

_INSPECTOR = str(Path(__file__).with_name("environment_inspector.py"))
# With these, an installer would take packages from elsewhere for installed, or put them elsewhere.
_MISLEADING = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_USER", "PIP_ROOT", "PIP_PYTHON")


def own_environment(side: Side, suite: Suite, setup: Setup, pool: Pool, *, build: bool) -> Path:
    """The virtual environment that has the side's requirements. Without `build`, raises NotInstalled if none has."""
    assert side.python
    base, local = resolve_interpreter(side, suite, setup), local_parts(side, side.root or suite.root)
    # Asked of the interpreter itself, since one name may lead to another Python tomorrow.
    python = describe(base, side, setup, pool).build if side.python.interpreter else sys.version
    taken = [*map(hash_if_there, local.files + local.offered), *map(str, local.editable)]
    folder = cached_folder("environments", [os.path.realpath(base.executable), python, side.requires, taken])
    environment, done = folder / "venv", folder / DONE

    def is_built() -> bool:
        return done.exists() and (environment / "bin/python").exists()

    if is_built():
        return environment
    if not build:
        raise NotInstalled(f"{side.place}: the {side.title}'s environment has not been built")
    _tell(f"building the {side.title}'s environment, once: {shlex.join(side.requires)}")
    with filling(folder):
        if not is_built():  # another run may have built it meanwhile
            done.unlink(missing_ok=True)
            _build(environment, base, side, suite, pool, has_editable=bool(local.editable))
            done.touch()
    return environment


def describe(python: Command, side: Side, setup: Setup, pool: Pool) -> Environment:
    step = Step(("-B", _INSPECTOR, setup.root, str(side.root or setup.root)), timeout=setup.limits.default_timeout)
    failing = f"{side.place}: the {side.title}'s interpreter does not work:"
    return Environment(**report_of(pool, setup, Program(side, python), step, failing))


def _build(environment: Path, base: Command, side: Side, suite: Suite, pool: Pool, *, has_editable: bool) -> None:
    shutil.rmtree(environment, ignore_errors=True)
    env = {name: value for name, value in os.environ.items() if name not in _MISLEADING}
    if has_editable:  # or an older pip would install it without the metadata that says what it is
        env["PIP_USE_PEP517"] = "1"
    root, what = side.root or suite.root, f"{side.place}: building the {side.title}'s environment"
    make, install = _commands(base, side, environment)
    run_tool(pool, make, root, env, suite, what)
    _tell(f"  installing with {'uv' if install[0] == 'uv' else 'pip'} into {environment}")
    run_tool(pool, install, root, env, suite, what)
    for metadata in environment.glob("lib/*/site-packages/*.dist-info"):
        if editable_folder(str(metadata)) and "-none-any" not in (metadata / "WHEEL").read_text(errors="replace"):
            raise LikewiseError(
                f"{side.place}: the {side.title} requires {metadata.stem} with -e, and a cached environment would miss"
                " changes to its compiled parts; have `build` make a wheel and require that"
            )


def _commands(base: Command, side: Side, environment: Path) -> list[tuple[str, ...]]:
    assert side.python
    python, wanted = str(environment / "bin/python"), installer_arguments(side.requires)
    if shutil.which("uv"):
        return [
            ("uv", "venv", "--no-project", "--python", base.executable, str(environment)),
            # Sides write no bytecode, so without this every case would compile its libraries anew.
            ("uv", "pip", "install", "--python", python, "--compile-bytecode", *wanted),
        ]
    make = (base.executable, "-Im", "venv", str(environment))
    if not side.python.interpreter and find_spec("pip"):  # saves the seconds that installing pip itself takes
        return [(*make, "--without-pip"), (sys.executable, "-Im", "pip", "--python", python, "install", *wanted)]
    return [make, (python, "-Im", "pip", "install", *wanted)]


def _tell(progress: str) -> None:
    print(visible(progress), file=sys.stderr, flush=True)

"""Which lines of the reference one case reaches. A `Meter` is made once, and serves any worker, contained or not."""

import os
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.observation import Observation
from likewise.core.settings import CoverageSettings
from likewise.core.suite import Program, Suite
from likewise.core.text import to_text
from likewise.coverage.python_lines import install_tracer, traced
from likewise.coverage.reach import Counts, Reach
from likewise.coverage.tool_reports import GCOV, gcov_data, read_gcov, read_lcov
from likewise.observe.helper import Helper, run_helper
from likewise.observe.launch import Setup, expand
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.programs.files import files_under, named_files, source_files
from likewise.surface.source.languages import language_of

_SLOWDOWN = 5  # what an instrument may cost, as a factor on each time-out
_DECLARATIONS = (".pyi", ".d.ts")
_NO_DATA = {
    "python": "no Python process ran the reference's sources; one that ignores or replaces PYTHONPATH is not seen",
    "gcov": "gcov has no data on the reference's sources; build with --coverage, and end by exit, not by a signal",
    "lcov": "the coverage tool has no data on the reference's sources",
}


class Meter(NamedTuple):
    """What measuring needs. `files` has the name, from `root`, of each of the reference's files by its real path.

    `python` are the paths of those that the tracer watches.
    """

    settings: CoverageSettings
    setup: Setup
    root: str
    files: dict[str, str]
    python: list[str]

    @property
    def ref(self) -> Program:
        return self.setup.programs["ref"]

    def name_of(self, file: str) -> str:
        """A link and its target are one file, which has one name."""
        return self.files.get(os.path.realpath(os.path.join(self.root, file)), file)


def meter_of(suite: Suite, setup: Setup, settings: CoverageSettings) -> Meter:
    """The meter of the reference among `setup.programs`."""
    ref = setup.programs["ref"]
    root = ref.side.root or suite.root
    if ref.side.sources:
        tests = {path for glob in suite.ledger.tests for path in find_files(root, glob)}
        names = {path: os.path.relpath(path, root) for path in source_files(ref.side, root) if path not in tests}
    elif ref.module_file:
        names = _package_of(Path(ref.module_file), root)
    else:
        raise LikewiseError(f"{settings.place}: coverage needs `sources` under [ref], to know which files to measure")
    files = {os.path.realpath(path): name for path, name in names.items() if not name.endswith(_DECLARATIONS)}
    python = [path for path, name in files.items() if language_of(Path(path), name) == "python"]
    return Meter(settings=settings, setup=_unshared(setup), root=str(root), files=files, python=python)


def project_meter(suite: Suite, setup: Setup) -> Meter:
    """The meter of a Python reference whose `sources` are not given. Any of the project's Python may be its own."""
    ref = setup.programs["ref"]
    root = ref.side.root or suite.root
    paths = [path for path in files_under(root) if path.suffix == ".py" and "site-packages" not in path.parts]
    paths += [*named_files(ref, root), *(_package_of(Path(ref.module_file), root) if ref.module_file else ())]
    files = {os.path.realpath(path): str(path) for path in paths if language_of(path, str(path)) == "python"}
    settings = CoverageSettings(ref.side.place, "python")
    return Meter(settings=settings, setup=_unshared(setup), root=str(root), files=files, python=list(files))


def _unshared(setup: Setup) -> Setup:
    """With a server for each case, since one that outlives a case would mix its data with the next one's."""
    programs = {
        name: program._replace(side=program.side._replace(serve=serve._replace(reset=())))
        for name, program in setup.programs.items()
        if (serve := program.side.serve)
    }
    return setup._replace(programs=setup.programs | programs)


def _package_of(module: Path, root: Path) -> dict[Path, str]:
    """The files of a module's whole package. One that is installed is named as it is imported."""
    top = module
    while (top.parent / "__init__.py").is_file():
        top = top.parent
    is_own = top.is_relative_to(root) and "site-packages" not in top.relative_to(root).parts
    paths = files_under(top) if top.is_dir() else [module]
    return {path: os.path.relpath(path, root if is_own else top.parent) for path in paths}


def lines_reached(meter: Meter, workspace: Workspace, case: Case) -> Reach:
    """Run the reference on the case, and tell what it ran. As after `observe`, the caller drops the blobs."""
    trace = Trace(meter, workspace)
    seen = observe(workspace, meter.setup, meter.ref, trace.instrumented(case))
    return trace.read(seen)


class Trace:
    """A fresh folder for a tool's data, beside the sandbox, where nothing is compared."""

    def __init__(self, meter: Meter, workspace: Workspace, name: str = "coverage") -> None:
        self._meter, self._workspace, self._folder = meter, workspace, Path(workspace.path, name)
        remove_tree(str(self._folder))
        self._folder.mkdir()
        if meter.settings.tool == "python":
            install_tracer(self._folder, meter.python)

    def instrumented(self, case: Case) -> Case:
        """The case with the tool on. A step with `by` is left alone: the same program does it in both runs."""
        steps = (
            step
            if step.by
            else step._replace(env=step.env | self._variables(case, step), timeout=step.timeout * _SLOWDOWN)
            for step in case.steps
        )
        return case._replace(steps=tuple(steps))

    def read(self, seen: Observation | None = None) -> Reach:
        """What ran, once its processes have ended. Nothing is known of a run that is `seen` to be cut short."""
        if seen and (trouble := seen.fault or (seen.cutoff and seen.cutoff.reason)):
            return Reach(unknown=f"the reference {trouble}")
        try:
            reach = self._read()
        except (ValueError, OSError) as error:
            return Reach(unknown=str(error))
        ran = {file: marks for file, marks in reach.ran.items() if marks.lines}
        return reach._replace(ran=ran) if ran else Reach(unknown=_NO_DATA[self._meter.settings.tool])

    def _variables(self, case: Case, step: Step) -> dict[str, str | None]:
        meter, folder = self._meter, str(self._folder)
        if meter.settings.tool == "gcov":
            return {"GCOV_PREFIX": folder, "GCOV_PREFIX_STRIP": "0"}
        if meter.settings.tool == "lcov":
            return {name: value and self._expanded(value) for name, value in meter.settings.env.items()}
        inherited = meter.setup.inherited if "PYTHONPATH" in case.pass_env + case.secret_env else {}
        given = {**inherited, **meter.ref.side.env, **step.env}.get("PYTHONPATH")
        return {"PYTHONPATH": os.pathsep.join(filter(None, [folder, given]))}

    def _expanded(self, text: str) -> str:
        return expand(text, {"coverage": str(self._folder), "root": self._meter.root})

    def _read(self) -> Reach:
        meter, names = self._meter, self._meter.files
        if meter.settings.tool == "python":
            os.chdir("/")  # coverage.py asks for the working folder, which is a sandbox that may be gone
            return Reach({names[path]: marks for path, marks in traced(self._folder, meter.python).items()})
        files: dict[str, Counts] = {}
        if meter.settings.tool == "gcov" and (data := gcov_data(self._folder)):
            files = read_gcov(self._output_of("gcov", (*GCOV, *data)), meter.root)
        elif meter.settings.tool == "lcov" and any(self._folder.iterdir()):
            report = tuple(map(self._expanded, meter.settings.report))
            files = read_lcov(self._output_of("the coverage report", report), meter.root)
        own = {names[path]: counts for path, counts in files.items() if path in names}
        return Reach({name: own[name].ran() for name in own}, {name: own[name].listed() for name in own})

    def _output_of(self, title: str, argv: tuple[str, ...]) -> str:
        env = {**os.environ, "TMPDIR": str(self._folder)}
        helper = Helper(argv, self._meter.root, env=env, timeout=self._meter.setup.limits.max_timeout)
        output = run_helper(self._workspace, helper, keep_blobs=True)
        if output.failure:
            said = to_text(output.stderr).strip().splitlines()[-3:]
            raise ValueError(": ".join([f"{title} {output.failure}", *filter(None, [" | ".join(said)])]))
        return to_text(output.stdout)

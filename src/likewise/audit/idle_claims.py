"""Claims of functions and methods that a Python reference never entered."""

import ast
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.audit.baseline import Baseline, claims_of
from likewise.audit.findings import Remark
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.text import some_of
from likewise.observe.sandbox.workspace import Workspace
from likewise.programs.files import source_files
from likewise.run.plan import Plan
from likewise.run.reference import attempts_of
from likewise.surface.source.python import parse_python, python_definitions

_KINDS = ("function", "method")

# By the real path of each Python file, the (kind, name) of what it defines.
Defined = dict[str, list[tuple[str, str]]]


class _Entered(NamedTuple):
    """A piece of code that was run. `qualified` is empty before Python 3.11."""

    file: str
    name: str
    qualified: str

    def matches(self, file: str, local: str) -> bool:
        return self.file == file and (self.qualified == local if self.qualified else self.name == local.split(".")[-1])


def defined_in_sources(suite: Suite, cases: Sequence[Case]) -> Defined | None:
    if not (suite.ref.sources and any(claims_of(case, *_KINDS) for case in cases)):
        return None
    return _definitions(path for path in source_files(suite.ref, suite.root) if path.suffix in ("", ".py", ".pyw"))


def idle_claims(
    plan: Plan, workspace: Workspace, case: Case, baseline: Baseline, sources: Defined | None
) -> Iterator[Remark]:
    claims = list(dict.fromkeys((kind, name) for kind, name, _ in claims_of(case, *_KINDS)))
    if not claims:
        return
    entered = [] if sources == {} else _trace(plan, workspace, case, baseline)
    files = {code.file for code in entered}
    if sources is None:
        sources = _definitions(Path(file) for file in files if _is_own(plan, file))
    untraced = []
    for kind, name in claims:
        meant = [
            (file, local)
            for file, defined in sources.items()
            for its_kind, local in defined
            if its_kind == kind and f"{_dotted(file)}.{local}".endswith(f".{name}")
        ]
        if not meant or files.isdisjoint(sources):
            untraced.append(f"{kind}:{name}")
        elif not any(code.matches(file, local) for file, local in meant for code in entered):
            yield Remark("idle-claim", f"it claims {kind}:{name}, which the reference never executed")
    if untraced:
        untouched = "the reference is not Python, ignores PYTHONPATH (-I, -E, -S), or did not run its sources"
        why = untouched if files.isdisjoint(sources) else "not found in the reference's Python sources"
        yield Remark("note", f"{some_of(untraced)} could not be traced: {why}")


def _dotted(file: str) -> str:
    return os.path.splitext(file)[0].removesuffix("/__init__").replace("/", ".")


def _is_own(plan: Plan, file: str) -> bool:
    side = plan.ref.side
    if side.python and f".{side.python.module.partition('.')[0]}." in f"{_dotted(file)}.":
        return True
    return Path(file).is_relative_to(plan.setup.root) and "/site-packages/" not in file


def _definitions(paths: Iterable[Path]) -> Defined:
    found: Defined = {}
    for path in paths:
        try:
            module = parse_python(path, str(path))
        except LikewiseError:  # its claims get a note
            continue
        found[os.path.realpath(path)] = [(each.kind, each.name) for each in python_definitions(module)]
    return found


def _trace(plan: Plan, workspace: Workspace, case: Case, baseline: Baseline) -> list[_Entered]:
    """What the reference enters in this case: nothing, if the traced run did not go as the plain one did."""
    folder = Path(workspace.path, "trace")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copyfile(Path(__file__).with_name("tracer.py"), folder / "sitecustomize.py")
    (log := folder / "executed").touch()
    inherited = plan.setup.inherited if "PYTHONPATH" in case.pass_env + case.secret_env else {}
    steps = []
    for step in case.steps:
        given = {**inherited, **plan.ref.side.env, **step.env}.get("PYTHONPATH")
        path = os.pathsep.join(filter(None, [str(folder), given]))
        steps.append(step if step.by == "port" else step._replace(env=step.env | {"PYTHONPATH": path}))
    runs = attempts_of(workspace, plan.setup, plan.ref, case._replace(steps=tuple(steps)))
    exits = [[step.exit for step in seen.steps] for seen in (runs[0], baseline.seen)]
    if not case.sampled and (runs[0].fault or runs[0].cutoff or exits[0] != exits[1]):
        return []
    lines = [ast.literal_eval(line) for line in set(log.read_text().splitlines())]
    real = {file: os.path.realpath(file) for file in {line[0] for line in lines}}
    return [_Entered(real[file], name, qualified) for file, name, qualified in lines]

"""Plants one-line faults in a Python reference, to show that a suite notices them.

By hand: mutator.py SUITE_FOLDER FILE SEED COUNT
"""

import ast
import random
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.coverage.measurement import LATEST, read_measurement
from likewise.jobs.case_runner import CaseRunner
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options

SWAPS = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.And: ast.Or,
    ast.Or: ast.And,
}


class Fault(NamedTuple):
    function: str
    before: str
    after: str
    line: int
    source: str

    @property
    def name(self):
        return f"{self.function or 'module'}: {self.before} -> {self.after}"


def _changed(node):
    if isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
        return ast.Compare(node.left, [SWAPS[type(node.ops[0])](), *node.ops[1:]], node.comparators)
    if isinstance(node, ast.BoolOp):
        return ast.BoolOp(SWAPS[type(node.op)](), node.values)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return node.operand
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return ast.Constant(None)
    return None


def _nodes(node, function=""):
    yield node, function
    if not isinstance(node, ast.JoinedStr):  # positions within an f-string vary with Python's version
        for child in ast.iter_child_nodes(node):
            yield from _nodes(child, node.name if isinstance(node, ast.FunctionDef) else function)


def faults_in(source, seed):
    """Every fault that it knows how to plant, in a seeded order."""
    faults = []
    for node, function in _nodes(ast.parse(source)):
        if (changed := _changed(node)) and node.lineno == node.end_lineno:
            lines = source.encode().split(b"\n")
            line, after = lines[node.lineno - 1], ast.unparse(changed)
            lines[node.lineno - 1] = line[: node.col_offset] + f"({after})".encode() + line[node.end_col_offset :]
            faults.append(Fault(function, ast.unparse(node), after, node.lineno, b"\n".join(lines).decode()))
    random.Random(seed).shuffle(faults)
    return faults


def noticed_by(folder, file, fault):
    """The id of a case that differs with the fault in place. The port must be built, and the suite must pass."""
    path, suite = folder / file, open_suite(folder / "likewise.toml")
    measured = read_measurement(folder / LATEST)

    def idle(case):
        """Whether the case is known not to run the fault's statement."""
        if not measured:
            return False
        statement = max(line for line in measured.listed[file].lines if line <= fault.line)
        ran = measured.visits[case.id].ran
        return file not in ran or statement not in ran[file].lines

    def unlikely(case):
        claims = any(symbol.replace(":", ".").endswith(f".{fault.function}") for symbol in case.symbols)
        return idle(case), not claims, path.stem not in case.place.file, len(case.steps)

    cases = sorted(
        (it for it in suite.cases if not (it.sampled or it.expected_fail or it.id in suite.pins)), key=unlikely
    )
    original = path.read_text()
    path.write_text(fault.source)
    try:
        with CaseRunner(suite, Options(), build=False) as runner:
            return next((case.id for case in cases if runner.run(case).verdict.status == "differs"), None)
    except LikewiseError:  # a reference that no longer loads turns no case into `differs`
        return None
    finally:
        path.write_text(original)


if __name__ == "__main__":
    given, file, seed, count = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(given, Path(scratch, "suite"))
        for fault in faults_in((folder / file).read_text(), int(seed))[: int(count)]:
            print(noticed_by(folder, file, fault) or "UNNOTICED", f"line {fault.line}, {fault.name}", flush=True)

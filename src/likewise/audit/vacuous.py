"""Whether a port that does nothing would pass."""

import sys
from collections.abc import Iterator

from likewise.audit.baseline import Baseline
from likewise.audit.findings import Remark
from likewise.core.case import Case
from likewise.core.suite import Command, Program, Serve
from likewise.core.verdict import Status
from likewise.judge.symbols import with_found_symbols
from likewise.judge.verdict import judge
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.run.reference import attempts_of
from likewise.steps.http import empty_server
from likewise.table import TABLES

_EXIT = Command("/bin/sh", ("/bin/sh", "-c", "exit 0", "nothing"))
_ANSWER_NULL = Command(
    "/bin/sh", ("/bin/sh", "-c", """while read -r _; do echo '{"value": null}' >>"$LIKEWISE_REPLY"; done""")
)
_ANSWER_200 = Command(sys.executable, (sys.executable, "-IS", empty_server.__file__))


def vacuous(plan: Plan, workspace: Workspace, case: Case, baseline: Baseline) -> Iterator[Remark]:
    side = plan.port.side._replace(serve=Serve(_ANSWER_200.argv))
    nothing = Program(side, command=_EXIT, probe=_ANSWER_NULL, server=_ANSWER_200)
    setup = plan.setup._replace(programs={"ref": plan.ref, "port": nothing})
    hurried, ref_runs = baseline.hurried(case), baseline.attempts
    if any(step.by == "port" for step in case.steps):
        ref_runs = attempts_of(workspace, setup, plan.ref, hurried)
    port_runs = attempts_of(workspace, setup, nothing, hurried)
    verdict = judge(TABLES, case, ref_runs, port_runs)
    if case.symbols_from_stdout:
        verdict = with_found_symbols(verdict, case, ref_runs, port_runs)
    if verdict.status in (Status.SAME, Status.HOLDS):
        does = "answers null to every call" if any(step.call for step in case.steps) else "does nothing and exits 0"
        does = "answers every request with an empty 200" if any(step.request for step in case.steps) else does
        off = "" if case.sampled else ", ".join(case.channels_off)
        passes = "meets the checks" if case.sampled else "passes"
        yield Remark("vacuous", f"a port that {does} {passes}" + (f" (not compared: {off})" if off else ""))

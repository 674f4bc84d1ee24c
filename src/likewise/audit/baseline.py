"""A run of the reference, against which its other runs are held."""

import time
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.observation import Observation
from likewise.core.suite import Program
from likewise.core.verdict import Status, Verdict
from likewise.judge.verdict import judge
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.trial import Plan


class Baseline(NamedTuple):
    """Only a sampled case has more than one attempt."""

    attempts: list[Observation]
    sandbox: str
    seconds: float
    ended: float

    @property
    def seen(self) -> Observation:
        return self.attempts[0]

    def hurried(self, case: Case) -> Case:
        """For an altered run, which may wait for what never comes. One that is cut off gives no finding."""
        limit = 3 + 5 * self.seconds
        return case._replace(steps=tuple(step._replace(timeout=min(step.timeout, limit)) for step in case.steps))


def baseline_of(plan: Plan, workspace: Workspace, case: Case) -> Baseline:
    started = time.monotonic()
    attempts = attempts_of(workspace, plan.setup, plan.ref, case)
    ended = time.monotonic()
    return Baseline(attempts, workspace.sandbox, ended - started, ended)


def attempts_of(workspace: Workspace, setup: Setup, program: Program, case: Case) -> list[Observation]:
    return [observe(workspace, setup, program, case) for _ in range(case.attempts)]


def against_itself(case: Case, first: list[Observation], second: list[Observation]) -> Verdict:
    """The reference stands in for the port, so is not held to the port's own checks."""
    return judge(case._replace(checks=tuple(it for it in case.checks if it.side != "port")), first, second)


def agree(case: Case, first: Observation, second: Observation) -> bool:
    return against_itself(case, [first], [second]).status is Status.SAME


def redacted(plan: Plan, workspace: Workspace, seen: Observation) -> Observation:
    return plan.redaction.hide.in_observation(seen, workspace.blobs) if plan.redaction else seen


def claims_of(case: Case, *kinds: str) -> list[tuple[str, str, str]]:
    """The kind, name and facet of each."""
    parts = (symbol.partition(":") for symbol in dict.fromkeys(case.symbols))
    return [(kind, *rest.partition("#")[::2]) for kind, _, rest in parts if kind in kinds]

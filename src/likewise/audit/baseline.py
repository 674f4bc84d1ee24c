"""A run of the reference, against which its other runs are held."""

import time
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.observation import Observation
from likewise.core.verdict import Status
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.run.reference import attempts_of
from likewise.run.trial import against_itself


class Baseline(NamedTuple):
    """A run of the reference. Only a sampled case has more than one attempt."""

    attempts: list[Observation]
    sandbox: str
    seconds: float
    ended: float

    @property
    def seen(self) -> Observation:
        return self.attempts[0]

    def hurried(self, case: Case) -> Case:
        """The case with short time-outs, since an altered run may wait for what never comes."""
        limit = 3 + 5 * self.seconds
        return case._replace(steps=tuple(step._replace(timeout=min(step.timeout, limit)) for step in case.steps))


def run_reference(plan: Plan, workspace: Workspace, case: Case) -> Baseline:
    started = time.monotonic()
    attempts = attempts_of(workspace, plan.setup, plan.ref, case)
    ended = time.monotonic()
    return Baseline(attempts, workspace.sandbox, seconds=ended - started, ended=ended)


def agree(case: Case, first: Observation, second: Observation) -> bool:
    return against_itself(case, [first], [second]).status is Status.SAME


def claims_of(case: Case, *kinds: str) -> list[tuple[str, str, str]]:
    """The kind, name and facet of each symbol of these kinds that the case claims."""
    parts = (symbol.partition(":") for symbol in dict.fromkeys(case.symbols))
    return [(kind, *rest.partition("#")[::2]) for kind, _, rest in parts if kind in kinds]

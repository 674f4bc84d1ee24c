"""Comparing a made-up case in a worker, unless the containment could not make that safe."""

import contextlib
import re
import resource
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from likewise.core.case import Case, Step
from likewise.core.content import MB
from likewise.core.observation import Observation
from likewise.core.verdict import Status, Verdict
from likewise.explore.comparing.reading import Reading, is_noise, reading_of
from likewise.explore.comparing.shared_runs import read_together
from likewise.explore.mutation.cases import can_share_a_run, data_of, texts_of
from likewise.observe.launch import Setup
from likewise.observe.sandbox.containment import Containment
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.run.reference import Reference
from likewise.run.trial import Trial, explained, try_case

_DIFF_LINES = 10
_MISSES_AT_FIRST, _HITS_AFTER_A_MISS = 2, 10
_MOST_MEMORY = 1024 * MB


class _Once(Reference):
    def rerun(self, workspace: Workspace, setup: Setup, case: Case) -> list[Observation]:
        return []


class Reader(NamedTuple):
    """Compares cases. `written` has the paths in the input and files that people wrote, which are taken for data."""

    plan: Plan
    written: frozenset[str] = frozenset()
    limits_memory: bool = False

    @property
    def hasty(self) -> "Reader":
        """A reader that does not look for the reference's noise. What it finds has to be confirmed."""
        return self._replace(plan=self.plan._replace(reference=_Once()))

    def objection(self, containment: Containment, case: Case) -> str | None:
        """Why the case must not run. The rule for arguments holds for a call's, and for what is new in a file."""
        if containment.kind != "landlock":
            return containment.objection(case)
        made_up = (*texts_of(case), *sorted(paths_in([case]) - self.written))
        as_arguments = Step(tuple(text.replace("\0", " ") for text in made_up))
        return containment.objection(case._replace(steps=(*case.steps, as_arguments)))

    def read(self, workspace: Workspace, case: Case) -> Reading:
        """The reading of a run of its own."""
        if objection := self.objection(workspace.containment, case):
            return Reading(fault=objection, withheld=True)
        try:
            return self._tried(workspace, case)[0]
        finally:
            workspace.drop_blobs()

    def confirmed(self, workspace: Workspace, case: Case, aspect: str, times: int) -> tuple[Reading, Verdict] | None:
        """A reading and the verdict, if the case differs in that aspect so many times over, with a steady reference.

        A port that is right in some runs must differ more often, so that the reference has time to show such noise too.
        """
        if self.objection(workspace.containment, case):
            return None
        try:
            refs, hits, misses = list[Observation](), 0, 0
            while misses <= (_MISSES_AT_FIRST + 2 * hits if times > 1 else 0):
                reading, trial = self._tried(workspace, case)
                refs += trial.ref_runs
                if reading.fault or reading.unstable or is_noise(case, refs[0], refs[-1]):
                    break
                if trial.verdict.status is not Status.DIFFERS or aspect not in reading.traits:
                    misses += 1
                elif (hits := hits + 1) >= (max(times, _HITS_AFTER_A_MISS) if misses else times):
                    verdict = explained(trial.verdict, case, self.plan.ref, self.plan.port, _DIFF_LINES)
                    return reading._replace(is_intermittent=bool(misses)), verdict
            return None
        finally:
            workspace.drop_blobs()

    def _tried(self, workspace: Workspace, case: Case) -> tuple[Reading, Trial]:
        with self.within_memory():
            trial = try_case(self.plan, workspace, case)
        return reading_of(case, trial.verdict, trial.ref_runs, trial.port_runs), trial

    def read_all(self, deadline: float, workspace: Workspace, cases: Sequence[Case]) -> list[Reading]:
        """The readings up to a hang or a flood, since the rest of the batch is likely to do the same."""
        if cases[1:] and can_share_a_run(cases[0]):
            return self.read_shared(workspace, cases) if time.monotonic() < deadline else []
        readings: list[Reading] = []
        for case in cases:
            if time.monotonic() >= deadline or (readings and readings[-1].cut_off):
                break
            readings.append(self.read(workspace, case))
        return readings

    def read_shared(self, workspace: Workspace, cases: Sequence[Case], *, rerun: bool = True) -> list[Reading]:
        """A reading for each case, from a run that they share. What it shows has to be confirmed with `read`."""
        objections = [self.objection(workspace.containment, case) for case in cases]
        allowed = [case for case, objection in zip(cases, objections, strict=True) if not objection]
        with self.within_memory():
            readings = iter(read_together(self.plan, workspace, allowed, self.read, rerun=rerun))
        return [Reading(fault=objection, withheld=True) if objection else next(readings) for objection in objections]

    @contextlib.contextmanager
    def within_memory(self) -> Iterator[None]:
        """Keep a made-up size, such as a width of a billion, from using up the machine. The sides inherit the limit."""
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if self.limits_memory and soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def paths_in(cases: Iterable[Case]) -> frozenset[str]:
    """The words of the cases' input and files that may be paths."""
    words = (word for case in cases for text in data_of(case) for word in re.findall(r"[^\s\0]+", text))
    return frozenset(word for word in words if "/" in word or ".." in word)

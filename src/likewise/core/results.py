"""The evidence from one run. Every report is a view of it."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.declaration import Declaration, Pin
from likewise.core.suite import Program, Suite
from likewise.core.verdict import Status, Verdict

INTERRUPTED = 130


class Cost(NamedTuple):
    """A side's time, and the peak memory of its largest process, which unless `exact` is only an upper bound."""

    seconds: float = 0.0
    megabytes: float = 0.0
    exact: bool = False


class CaseResult(NamedTuple):
    """A case's verdict and both sides' costs. With --keep, `kept` is the folder that holds `ref` and `port`."""

    case: Case
    digest: str
    verdict: Verdict
    costs: tuple[Cost, Cost] = (Cost(), Cost())
    kept: str | None = None
    replayed: bool = False
    contained: str = ""  # by what, and what that stops
    reused: bool = False  # the reference's run is from the cache


class Suspect(NamedTuple):
    """A mask, an ignore or a converter that matched nothing. One from `defaults` has no `case`."""

    case: str | None
    declaration: Declaration


class Shard(NamedTuple):
    """Part `number` of `of`, from 1. `flags` are the options that bear on its verdicts.

    `files` has the hash of each of the project's files that the programs are made from.
    """

    number: int
    of: int
    flags: tuple[str, ...] = ()
    files: dict[str, str] = {}


class Results(NamedTuple):
    """The `cases` that ran, in suite order, out of the `selected` that were to.

    `undecided` has the reasons why the run shows nothing, whatever its cases say; `warnings` fail nothing.
    `recordings` digests those that stood in for the reference.
    """

    suite: Suite
    ref: Program
    port: Program
    cases: tuple[CaseResult, ...]
    selected: int
    shard: Shard | None = None
    undecided: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    recordings: str = ""

    @property
    def complete(self) -> bool:
        return not self.shard and len(self.cases) == len(self.suite.cases)

    @property
    def interrupted(self) -> bool:
        return len(self.cases) < self.selected

    @property
    def reused(self) -> int:
        return sum(result.reused for result in self.cases)

    @property
    def counts(self) -> dict[Status, int]:
        seen = Counter(result.verdict.status for result in self.cases)
        return {status: seen[status] for status in Status if status in seen}

    @property
    def suspects(self) -> list[Suspect]:
        """The rules that matched nothing. One from `defaults` may serve any case, so that needs a complete run."""
        judged = [result for result in self.cases if result.verdict.status not in (Status.ERROR, Status.SKIPPED)]
        used_anywhere = {rule for result in judged for rule in result.verdict.used}
        idle = [
            Suspect(None if rule.shared else result.case.id, rule)
            for result in judged
            for rule in result.case.rules
            if rule not in (used_anywhere if rule.shared else result.verdict.used)
        ]
        return [suspect for suspect in dict.fromkeys(idle) if suspect.case is not None or self.complete]

    @property
    def orphan_pins(self) -> list[Pin]:
        """Pins whose case is gone. They fail a complete run."""
        ids = {case.id for case in self.suite.cases}
        return [pin for pin in self.suite.pins.values() if pin.case not in ids] if self.complete else []

    @property
    def exit_status(self) -> int:
        if self.interrupted:
            return INTERRUPTED
        if self.undecided:
            return 2
        statuses = self.counts.keys() - {Status.SKIPPED}
        if not statuses:
            return 0 if self.shard and self.suite.cases else 2  # the other shards may compare something
        return max(int(bool(self.orphan_pins)), *(status.exit_status for status in statuses))


class RecordOutcome(NamedTuple):
    """What `record` did. A `same` case has a recording now; `written` are those whose file was made or changed.

    `for_ledger` tells what came of recording the answers that the ledger needs.
    """

    cases: list[CaseResult]
    written: list[str]
    orphans: list[Path]
    contained: str = ""
    for_ledger: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        statuses = {result.verdict.status for result in self.cases} - {Status.SKIPPED}
        return max((status.exit_status for status in statuses), default=2)

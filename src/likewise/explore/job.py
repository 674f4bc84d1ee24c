"""Exploring from start to finish, within one budget of time or of comparisons."""

import contextlib
import math
import time
from collections.abc import Iterator
from functools import partial

from likewise.core.case import Call, Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Side, Suite
from likewise.core.text import counted
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reader import Reader
from likewise.explore.exploration import Exploration
from likewise.explore.findings import Cause, Finding, NoFinding, as_saved, for_the_report, is_too_late
from likewise.explore.flags.blame import blames_of, examined_blame
from likewise.explore.flags.states import agreeing_inputs, states_of, with_its_flags
from likewise.explore.guided.lines import LineSet
from likewise.explore.guided.passing import Passing, passing_cases, proven_by
from likewise.explore.mutation.cases import subject_of, with_step
from likewise.explore.pins import Declared
from likewise.explore.searches import Searches, hurried, seeds_of
from likewise.explore.settings import Settings
from likewise.explore.shrinking.cases import Allowance
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Options, Plan, plan_of
from likewise.workers.pool import Pool, usable_cores

_SHARE_FOR_HELP, _SHARE_FOR_SEARCH, _SHARE_FOR_CALLS = 0.3, 0.7, 0.5
_TIMEOUT_WITHOUT_SECONDS = 2
_TRIES_TO_SHRINK = 150
_SECONDS_AFTER_INTERRUPT = 2
_MOST_MB = 1


def explore(suite: Suite, settings: Settings) -> Exploration:
    """Search, and then confirm and shrink. Ctrl-C ends the search, and a second one the rest."""
    plan = _plan_for(suite, settings)
    started, seconds = time.monotonic(), settings.seconds or math.inf
    with Pool(suite.root, contain=settings.contain) as pool:
        reader, timeout = _calibrated(pool, plan, suite, settings)
        runs = math.inf if settings.runs is None else settings.runs
        bench = Bench(pool, reader, settings.jobs or suite.jobs or usable_cores(), runs=runs, deadline=math.inf)
        searches = Searches(suite, settings, bench, timeout, started + seconds * _SHARE_FOR_HELP)
        session = _Session(suite, settings, bench, searches, timeout)
        started += session.measure_the_suite()
        share = _SHARE_FOR_CALLS if searches.has_calls or settings.is_vacuous else _SHARE_FOR_SEARCH
        bench.deadline = max(started + seconds * share, time.monotonic() + 0.5)
        with session.until_interrupted():
            searches.run()
        deadline = time.monotonic() + _SECONDS_AFTER_INTERRUPT if session.interrupted else started + seconds
        with session.until_interrupted():
            session.conclude(Allowance(deadline=max(deadline, time.monotonic()), tries=_TRIES_TO_SHRINK))
        return session.outcome(pool.containment().summary)


class _Session:
    """What comes after the search. It can be asked for its outcome at any point."""

    def __init__(self, suite: Suite, settings: Settings, bench: Bench, searches: Searches, timeout: float) -> None:
        self._suite, self._settings, self._bench, self._searches = suite, settings, bench, searches
        self._timeout, self._declared, self._suspects = timeout, Declared(suite), searches.mutants.suspects
        self._of_flags: list[Finding] = []
        self._doubtful: set[str] = set()
        self._unconfirmed = self._unexamined = 0
        self._proven: LineSet = frozenset()
        self._passing = Passing()
        self._has_left_out = self.interrupted = False

    @contextlib.contextmanager
    def until_interrupted(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
            self._bench.pool.close()

    def measure_the_suite(self) -> float:
        """Learn which lines need no further case, and tell how long that took: like a build, it is not counted."""
        started, lines = time.monotonic(), self._searches.mutants.lines
        if lines and self._settings.is_vacuous:
            cases = [case for case in self._suite.cases if not (case.sampled or case.serial)]
            self._proven = lines.reached = proven_by(self._bench, lines.meter, self._settings.is_vacuous, cases)
        return time.monotonic() - started

    def conclude(self, allowance: Allowance) -> None:
        """Learn what the pins stand for, examine what differed with flags and in mutants, and pick passing cases."""
        bench, searches, suspects, is_vacuous = self._bench, self._searches, self._suspects, self._settings.is_vacuous
        blames = blames_of(searches.flags)
        self._doubtful = {name for blame in blames for name in blame.flags}
        self._unexamined, suspects.unexamined = len(blames), len(suspects)
        met = [*suspects.causes, *(Cause(blame.symptom) for blame in blames)]
        met += (finding.cause for finding in searches.functions.findings)
        self._declared.learn(bench, met, allowance.part(0.3), self._timeout)
        for_findings = allowance.part(0.5 if is_vacuous else 1)
        for_flags = for_findings.part(1 - searches.share_of_mutants if suspects else 1)
        task = partial(examined_blame, bench.reader, self._settings.operands, for_flags.share(len(blames) / bench.jobs))
        results = bench.map(task, blames)
        self._of_flags = [result for result in results if isinstance(result, Finding)]
        self._unconfirmed = results.count(NoFinding.UNCONFIRMED)
        self._unexamined -= len(self._of_flags) + self._unconfirmed
        suspects.examine(bench, for_findings, self._is_known)
        if (lines := searches.mutants.lines) and is_vacuous and not is_too_late(allowance.deadline):
            self._passing = passing_cases(bench, lines, is_vacuous, self._proven, allowance)

    def _is_known(self, cause: Cause) -> bool:
        """Whether a declared difference, or a finding of the search of flags, has this cause."""
        if self._declared.explains(cause):
            self._has_left_out = True
            return True
        return any(each.cause.explains(cause) or each.rejects_a_flag_of(cause) for each in self._of_flags)

    def outcome(self, contained: str) -> Exploration:
        bench, searches, suspects, settings = self._bench, self._searches, self._suspects, self._settings
        of_mutants = [with_its_flags(searches.flags, finding) for finding in suspects.findings]
        found = [*searches.functions.findings, *self._of_flags, *of_mutants]
        news = [finding for finding in found if not self._declared.covers(finding)]
        self._has_left_out |= len(news) < len(found)
        timeout = settings.blank.steps[0].timeout
        if not (self.interrupted or news):
            self._require_evidence()
        flags = states_of(searches.flags, found, self._doubtful)
        passing = tuple(as_saved(case, [subject_of(case), "same"], timeout) for case in self._passing.cases)
        return Exploration(
            findings=for_the_report(news, timeout),
            compared=bench.evidence.compared,
            flags=flags,
            inputs={name: count for name, count in agreeing_inputs(searches.flags).items() if flags[name] == "same"},
            functions=searches.calls(),
            exhausted=searches.exhausted,
            untried=list(searches.untried()),
            notes=list(self._notes()),
            contained=contained,
            passing=self._passing._replace(cases=passing),
            seed=settings.seed,
            runs=settings.runs,
            allow_same=settings.allow_same,
            interrupted=self.interrupted,
        )

    def _require_evidence(self) -> None:
        """Refuse to call it a pass unless finding nothing means something."""
        idle = "; ".join(self._searches.untried()) or "there is nothing to change"
        if lack := self._bench.evidence.what_is_lacking("the budget is too small" if self._bench.is_used_up else idle):
            raise LikewiseError(f"nothing could be compared: {lack}")
        if self._unexamined or self._suspects.ran_out_of_time:
            raise LikewiseError("differences were seen, but confirming them was cut short; give it more --seconds")

    def _notes(self) -> Iterator[str]:
        evidence, searches, suspects = self._bench.evidence, self._searches, self._suspects
        if searches.has_commands and not searches.flags.spellings:
            yield "the reference's --help names no flag; --flag adds one"
        if unconfirmed := self._unconfirmed + suspects.unconfirmed:
            yield f"{unconfirmed} of the differences seen could not be confirmed, and are left out"
        if unexamined := self._unexamined + suspects.unexamined:
            yield f"{counted(unexamined, 'more case')} differed, and may have other causes: explore again after a mend"
        if self._has_left_out:
            yield "differences with the cause of a pinned or expected one are left out"
        if evidence.compared and not evidence.ref_succeeded:
            yield "the reference failed in every run; give it a case, operands after --, or input with --sample"
        if evidence.faults:
            count = counted(evidence.faults.total(), "case")
            yield f"{count} could not be compared; the commonest reason: {evidence.commonest_fault}"
        if evidence.withheld:
            yield f"{evidence.withheld} of the cases named a path outside the sandbox, and were not run"
        if searches.mutants.lines and not searches.mutants.lines.reached:
            yield "coverage gave no data; `likewise coverage` says why"


def _takes_calls(side: Side) -> bool:
    return bool(side.probe or side.module)


def _plan_for(suite: Suite, settings: Settings) -> Plan:
    """The plan, with each side prepared for commands and for calls if it takes them, and with less room for output."""
    sides, blanks = (suite.ref, suite.port), list[Case]()
    if all(side.command for side in sides) and not settings.calls:
        blanks.append(settings.blank)
    elif settings.operands or settings.flags or settings.samples:
        raise LikewiseError("operands, --flag and --sample are for commands, and here no command is explored")
    if all(map(_takes_calls, sides)):
        blanks.append(with_step(settings.blank, 0, call=Call("explore")))
    elif settings.calls:
        raise LikewiseError("--call needs sides that take calls: `python`, `node` or `probe`, or --python MODULE")
    if not (blanks or seeds_of(suite, ())):
        raise LikewiseError(f"{suite.ref.place}: nothing to explore: the sides need a `command` each, or to take calls")
    with Pool(suite.root) as pool:
        plan = plan_of(suite._replace(cases=(*suite.cases, *blanks)), Options(allow_same=settings.allow_same), pool)
    most = _MOST_MB + 4 * max(map(len, settings.samples.values()), default=0) // 2**20
    limits = plan.setup.limits._replace(max_output_mb=min(plan.setup.limits.max_output_mb, most))
    return plan._replace(setup=plan.setup._replace(limits=limits))


def _calibrated(pool: Pool, plan: Plan, suite: Suite, settings: Settings) -> tuple[Reader, float]:
    """The reader, and the time that a step gets: enough that a side which is slow to start does not seem to hang."""
    try:
        containment = pool.containment()
    except LikewiseError as error:
        advice = ["--no-contain runs generated arguments with all of your rights"] if settings.contain else []
        raise LikewiseError(*error.problems, *advice) from None
    plain = with_step(settings.blank, 0, argv=settings.operands)
    if objection := containment.objection(plain):
        raise LikewiseError(f"{objection}; give it with --sample")
    if settings.calls or not (plan.ref.command and plan.port.command):
        plain = with_step(
            plain, 0, call=Call("toString" if plan.ref.side.node else "__doc__", keep="attribute", get=True)
        )
    seconds = settings.seconds or 20 * _TIMEOUT_WITHOUT_SECONDS
    timeout = max(1, round(seconds / 20))
    first = hurried(next(iter(seeds_of(suite, settings.calls)), plain), max(timeout, 3, seconds // 4))
    reader, needed = pool.call(partial(_calibrate, Reader(plan)), first)
    return reader, min(max(timeout, needed), suite.limits.max_timeout)


def _calibrate(reader: Reader, workspace: Workspace, case: Case) -> tuple[Reader, int]:
    """The reader, with a limit on memory if both sides can live with one, and twice what a comparison takes."""
    limited, started = reader._replace(limits_memory=True), time.monotonic()
    reading = limited.read(workspace, case)
    needed = 0 if reading.cut_off else round(2 * (time.monotonic() - started))
    if reading.cut_off or (reading.ref_ok and reading.port_ok):
        return limited, needed
    free = reader.read(workspace, case)
    is_hindered = (free.ref_ok, free.port_ok, free.said) != (reading.ref_ok, reading.port_ok, reading.said)
    return reader if is_hindered else limited, needed

"""Exploring from start to finish, within one budget of time."""

import random
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case, Step
from likewise.core.content import Content
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.explore.findings import Finding, causes_of, is_too_late, refine
from likewise.explore.flags.inputs import built_in_inputs, suite_inputs
from likewise.explore.flags.search import Search, Subject
from likewise.explore.mutation.cases import with_step
from likewise.explore.reading import read
from likewise.observe.sandbox.workspace import Workspace
from likewise.programs.query import ask
from likewise.run.plan import Options, Plan, plan_of
from likewise.surface.help.reader import Flag, Help, survey_help
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost

STATES = ("differs", "rejected", "same", "untested")
_SHARE_FOR_HELP, _SHARE_FOR_SEARCH = 0.3, 0.7
_MOST_MB = 1


class Request(NamedTuple):
    """What to explore. `blank` has one empty step and the suite's defaults. `flags` come with their subcommand."""

    blank: Case
    operands: tuple[str, ...]
    samples: Mapping[str, Content]
    flags: Sequence[tuple[tuple[str, ...], Flag]]
    seconds: float
    seed: int
    jobs: int | None
    allow_same: bool
    contain: bool
    rounds: int | None = None  # ends the search after so many, whatever time is left


class Exploration(NamedTuple):
    """What was found. `flags` has one of STATES for each spelling. It is `exhausted` if nothing was left to try."""

    flags: dict[str, str]
    findings: list[Finding]
    compared: int
    exhausted: bool
    notes: list[str]
    contained: str = ""


def explore(suite: Suite, request: Request) -> Exploration:
    for side in (suite.ref, suite.port):
        if not side.command:
            raise LikewiseError(f"{side.place}: the {side.title} has no `command` to explore")
    with Pool(suite.root) as pool:
        with_blank = suite._replace(cases=(*suite.cases, request.blank))
        plan = _with_small_limits(plan_of(with_blank, Options(allow_same=request.allow_same), pool), request.samples)
    started, jobs = time.monotonic(), request.jobs or suite.jobs or usable_cores()
    timeout = min(max(1, round(request.seconds / 20)), suite.limits.max_timeout)
    with Pool(suite.root, contain=request.contain) as pool:
        try:
            containment = pool.containment()
        except LikewiseError as error:
            advice = ["--no-contain runs generated arguments with all of your rights"] if request.contain else []
            raise LikewiseError(*error.problems, *advice) from None
        if objection := containment.objection(with_step(request.blank, 0, argv=request.operands)):
            raise LikewiseError(f"{objection}; give it with --sample")
        needed = pool.call(partial(_time_needed, plan, max(timeout, 3, request.seconds // 4)), request)
        timeout = min(max(timeout, needed), suite.limits.max_timeout)
        helps = _helps(pool, suite, plan, max(timeout, 3), started + request.seconds * _SHARE_FOR_HELP)
        search = _search_of(suite, request, helps, timeout)
        until = max(started + request.seconds * _SHARE_FOR_SEARCH, time.monotonic() + 0.5)
        search.run(pool, plan, jobs, until, request.rounds)
        _require_evidence(search)
        causes, deadline = causes_of(search), max(started + request.seconds, time.monotonic())
        share = max(0, deadline - time.monotonic()) * min(1, 2 * jobs / max(len(causes), 1))
        refined = dict(pool.map(partial(refine, plan, request.operands, share, deadline), causes, jobs))
    confirmed = [result for _, result in sorted(refined.items()) if isinstance(result, Finding)]
    cut_short = is_too_late(deadline, share) or any(isinstance(result, Lost) for result in refined.values())
    if causes and cut_short and not confirmed:
        raise LikewiseError("differences were seen, but confirming them was cut short; give it more --seconds")
    findings = _merged([finding._replace(case=_to_keep(finding, request.blank)) for finding in confirmed])
    doubtful = {name for cause in causes for name in cause.flags}
    notes = [] if search.subjects else ["the reference's --help names no flag; --flag adds one"]
    if dropped := len(causes) - len(confirmed):
        notes.append(f"{dropped} of the differences seen could not be confirmed, and are left out")
    if not any(reading.ref_ok for reading in search.readings.values()):
        notes.append("the reference failed in every run; give it operands after --, or input with --sample")
    if withheld := sum(reading.withheld for reading in search.readings.values()):
        notes.append(f"{withheld} of the command lines named a path outside the sandbox, and were not run")
    compared = sum(not (reading.fault or reading.unstable) for reading in search.readings.values())
    states = _states(search, findings, doubtful)
    return Exploration(
        states, findings, compared=compared, exhausted=search.exhausted, notes=notes, contained=containment.summary
    )


def _time_needed(plan: Plan, most: float, workspace: Workspace, request: Request) -> int:
    """Twice what a plain comparison takes, so that a side which is slow to start does not pass for one that hangs."""
    started = time.monotonic()
    reading = read(plan, workspace, with_step(request.blank, 0, argv=request.operands, timeout=most))
    return 0 if reading.cut_off else round(2 * (time.monotonic() - started))


def _with_small_limits(plan: Plan, samples: Mapping[str, Content]) -> Plan:
    most = _MOST_MB + 4 * max(map(len, samples.values()), default=0) // 2**20
    limits = plan.setup.limits._replace(max_output_mb=min(plan.setup.limits.max_output_mb, most))
    return plan._replace(setup=plan.setup._replace(limits=limits))


def _helps(pool: Pool, suite: Suite, plan: Plan, timeout: float, deadline: float) -> dict[tuple[str, ...], Help]:
    setup = plan.setup._replace(limits=plan.setup.limits._replace(max_timeout=timeout))

    def answer(argv: tuple[str, ...]) -> str:
        try:
            return "" if argv[1:] and time.monotonic() > deadline else ask(pool, suite, setup, plan.ref, argv)
        except LikewiseError:  # a program without help can still be compared
            return ""

    return survey_help(answer)


def _search_of(suite: Suite, request: Request, helps: dict[tuple[str, ...], Help], timeout: float) -> Search:
    chance = random.Random(request.seed)
    flags = [(path, flag) for path, each in helps.items() for flag in each.flags] + list(request.flags)
    subjects = {(path, name): Subject(path, name, flag) for path, flag in flags for name in flag.spellings}
    paths = list(dict.fromkeys([*helps, *(path for path, _ in flags)]))
    inputs = []
    for path in paths:
        usage = helps[path].usage if path in helps else ""
        inputs += built_in_inputs(request.blank, path, usage, request.operands, request.samples)
    undeclared = (case for case in suite.cases if not (case.expected_fail or case.id in suite.pins))
    varied = [case for case in undeclared if not (case.sampled or case.serial)]
    for at, each in enumerate(suite_inputs(varied, paths, chance)):
        inputs.insert(2 * at, each)
    for at, each in enumerate(inputs):
        steps = tuple(step._replace(timeout=min(step.timeout, timeout)) for step in each.case.steps)
        inputs[at] = each._replace(case=each.case._replace(steps=steps))
    return Search(inputs, list(subjects.values()), chance)


def _require_evidence(search: Search) -> None:
    readings = search.readings.values()
    if all(reading.fault or reading.unstable for reading in readings):
        reasons = Counter(reading.fault or "the reference disagrees with itself" for reading in readings)
        raise LikewiseError(f"nothing could be compared: {max(reasons, key=reasons.__getitem__, default='no time')}")
    if not any(reading.ref_ok or reading.traits for reading in readings):
        raise LikewiseError(
            "nothing could be compared: both sides failed alike in every run;"
            " give them operands after --, or input with --sample"
        )


def _to_keep(finding: Finding, blank: Case) -> Case:
    """The case to save, with an id that is the same in each run and the short time-out only if that was found."""
    case = finding.case
    if not any(difference.kind == "timeout" for difference in finding.verdict.differences):
        case = case._replace(steps=tuple(step._replace(timeout=blank.steps[0].timeout) for step in case.steps))
    words = [re.sub(r"[^\w-]+", "-", claim.removeprefix("flag:")).strip("-") for claim in case.symbols]
    ending = digest_of([Step(step.argv, step.shell, stdin=step.stdin, fixtures=step.fixtures) for step in case.steps])[
        -6:
    ]
    return case._replace(id=".".join(["explore", *filter(None, words), finding.kind.aspect, ending]))


def _merged(findings: list[Finding]) -> list[Finding]:
    """The findings, with one for all rejected flags, and one for those that shrank to the same case."""
    merged: dict[str, Finding] = {}
    for finding in findings:
        key = "" if finding.rejected else finding.case.id
        if (first := merged.setdefault(key, finding)) is not finding:
            others = (*first.other_cases, finding.case) if finding.rejected else ()
            merged[key] = first._replace(flags=tuple(dict.fromkeys(first.flags + finding.flags)), other_cases=others)
    return list(merged.values())


def _states(search: Search, findings: list[Finding], doubtful: set[str]) -> dict[str, str]:
    matched, noisy = set(), set()
    taken = {attempt.uses for attempt, reading in search.readings.items() if reading.ref_ok}
    for attempt, reading in search.readings.items():
        for name, without in zip(search.names(attempt), attempt.without_each, strict=True):
            if reading.unstable and len(attempt.uses) == 1:
                noisy.add(name)
            elif attempt.uses in taken and search.has_effect(attempt, without):
                # Wording that differs without the flag as well says nothing against it.
                wording = search.readings[without].traits.get("stderr")
                if reading.traits in ({}, {"stderr": wording}):
                    matched.add(name)
    same = matched - noisy - doubtful
    states = {subject.name: "same" if subject.name in same else "untested" for subject in search.subjects}
    for finding in sorted(findings, key=lambda finding: finding.rejected):
        states |= dict.fromkeys(finding.flags, "rejected" if finding.rejected else "differs")
    return states

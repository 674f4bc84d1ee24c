"""From thousands of readings to a few findings: grouped by the flags to blame, confirmed and shrunk."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from likewise.core.case import Case
from likewise.explore.comparing.reader import Reader
from likewise.explore.comparing.reading import ASPECTS, Reading, Symptom, own_symptom
from likewise.explore.findings import Finding, NoFinding, cause_of, is_too_late
from likewise.explore.flags.search import Attempt, FlagSearch
from likewise.explore.flags.values import Use
from likewise.explore.mutation.cases import with_step
from likewise.explore.shrinking.cases import Allowance, shrink
from likewise.observe.sandbox.workspace import Workspace

_CONFIRMATIONS, _HURRIED_CONFIRMATIONS = 6, 3
_WITNESSES = 3
_BOTH_REFUSE, _MANY_FLAGS = Symptom("stderr", False, False), 3


class Witness(NamedTuple):
    """A case that shows a difference, with the flags in it that are to blame."""

    case: Case
    uses: tuple[Use, ...]
    flags: tuple[str, ...]
    cut_off: bool


class Blame(NamedTuple):
    """Differences that the same flags are to blame for. `witnesses` are a few of them, the smallest first."""

    symptom: Symptom
    flags: tuple[str, ...]
    witnesses: tuple[Witness, ...]
    rejected: bool = False


def blames_of(search: FlagSearch) -> list[Blame]:
    """What differed, by the flags to blame, the gravest first. Each rejected spelling is confirmed by itself."""
    spellings = {spelling.name: spelling for spelling in search.spellings}
    rejected = {name for name in spellings if search.is_rejected(name)}
    blamed = [
        (each, symptom)
        for each, symptom in _blamed(search)
        if symptom.ref_ok or rejected.isdisjoint(search.names(each))
    ]
    alone = {search.names(each)[0] for each, symptom in blamed if len(each.uses) == 1 and symptom.ref_ok}
    flagless = {(symptom, search.readings[each].traits[symptom.aspect]) for each, symptom in blamed if not each.uses}
    members: dict[tuple[Symptom, object], list[Attempt]] = defaultdict(list)
    paired: set[str] = set()
    common = _refusals_of_many_flags(search, blamed)
    for attempt, symptom in sorted(blamed, key=lambda each: len(alone.intersection(search.names(each[0])))):
        names, trait = search.names(attempt), search.readings[attempt].traits[symptom.aspect]
        key: object = frozenset((spellings[name].path, spellings[name].flag) for name in names)
        if symptom == _BOTH_REFUSE and trait in common:
            key = trait
        elif len(names) == 2:
            if (symptom, key) not in members and not _news(search, attempt, alone) - paired:
                continue
            paired.update(names)
        elif rejected.intersection(names):
            symptom, key = Symptom("success", True, False), names[0]
        elif not names:
            key = (search.inputs[attempt.input].path, trait if _is_told_by_its_trait(symptom) else "")
        elif (symptom, trait) in flagless and _is_widespread(search, attempt, symptom):
            continue
        elif _is_told_by_its_trait(symptom):
            key = trait
        members[symptom, key].append(attempt)
    blames = [_blame(search, symptom, attempts, key in rejected) for (symptom, key), attempts in members.items()]
    blames = [_of_no_flag(each) if key in common else each for each, (_, key) in zip(blames, members, strict=True)]

    def rank(blame: Blame) -> tuple[object, ...]:
        about_itself = not blame.rejected and any(spellings[name].is_about_itself for name in blame.flags)
        return about_itself, ASPECTS.index(blame.symptom.aspect), not blame.symptom.ref_ok, len(blame.witnesses[0].uses)

    return sorted(blames, key=rank)


def _refusals_of_many_flags(search: FlagSearch, blamed: Sequence[tuple[Attempt, Symptom]]) -> set[str]:
    """The wordings with which both sides refuse any of several flags, as when they are misplaced. None is to blame."""
    flags, by_name = defaultdict(set), {spelling.name: spelling.flag for spelling in search.spellings}
    for attempt, symptom in blamed:
        if symptom == _BOTH_REFUSE and len(attempt.uses) == 1:
            flags[search.readings[attempt].traits["stderr"]].add(by_name[search.names(attempt)[0]])
    return {trait for trait, some in flags.items() if len(some) >= _MANY_FLAGS}


def _of_no_flag(blame: Blame) -> Blame:
    return blame._replace(flags=(), witnesses=tuple(each._replace(flags=()) for each in blame.witnesses))


def _is_told_by_its_trait(symptom: Symptom) -> bool:
    """Whether equal traits mean one cause, whichever flags show them. The wording of refusals is not split so."""
    return symptom.aspect == "exit" or (symptom.aspect == "stderr" and symptom.ref_ok)


def _blamed(search: FlagSearch) -> Iterator[tuple[Attempt, Symptom]]:
    """Each attempt with a difference that is its own, and is worth a report."""
    taken = {(each.uses, search.inputs[each.input].path) for each, reading in search.readings.items() if reading.ref_ok}
    known = {name for name in list(search.alone) if search.accepted(name)}
    for attempt, reading in search.readings.items():
        without = [search.readings.get(other, Reading(fault="not run")) for other in attempt.without_each]
        if (
            not reading.traits
            or any(other.fault for other in without)
            or not (symptom := own_symptom(reading, without))
        ):
            continue
        # The words of a refusal are no news. All else is, if the flags themselves are real.
        is_wording = not reading.port_ok and symptom.aspect in ("stdout", "stderr")
        is_refused = attempt.uses and (attempt.uses, search.inputs[attempt.input].path) not in taken
        if len(attempt.uses) > 1 and not reading.ref_ok:
            if is_wording or not all(other.ref_ok and other.port_ok for other in without):
                continue
        elif is_refused and (is_wording or search.names(attempt)[0] not in known):
            continue
        yield attempt, symptom


def _is_widespread(search: FlagSearch, attempt: Attempt, symptom: Symptom) -> bool:
    """Whether this input shows some difference of the aspect without any flag, too."""
    return symptom.aspect in search.readings[Attempt(attempt.input)].traits


def _news(search: FlagSearch, pair: Attempt, differing: set[str]) -> set[str]:
    """The flags that a pair tells on. Beside one that differs anyway, that is only one which merely modifies it."""
    names = search.names(pair)
    if differing.isdisjoint(names):
        return set(names)
    idle = (not search.has_effect(Attempt(pair.input, (use,)), Attempt(pair.input)) for use in pair.uses)
    modifying = (search.has_effect(pair, other) for other in pair.without_each)
    return {name for name, *both in zip(names, idle, modifying, strict=True) if all(both)} - differing


def _blame(search: FlagSearch, symptom: Symptom, attempts: list[Attempt], rejected: bool) -> Blame:
    def size(attempt: Attempt) -> tuple[bool, int, int]:
        steps = search.case_of(attempt).steps
        content = sum(len(step.stdin) + sum(len(file.content) + 1 for file in step.fixtures) for step in steps)
        mixed = bool(attempt.uses) and _is_widespread(search, attempt, symptom)
        return mixed, sum(len(" ".join(step.argv)) for step in steps), content

    flags = tuple(dict.fromkeys(name for attempt in attempts for name in search.names(attempt)))
    witnesses = (
        Witness(
            search.case_of(each), uses=each.uses, flags=tuple(search.names(each)), cut_off=search.readings[each].cut_off
        )
        for each in sorted(attempts, key=size)[:_WITNESSES]
    )
    return Blame(symptom, flags, witnesses=tuple(witnesses), rejected=rejected)


def examined_blame(
    reader: Reader, keep: Sequence[str], allowance: Allowance, workspace: Workspace, blame: Blame
) -> Finding | NoFinding:
    """Shrink and confirm the first witness that shows it again. The arguments in `keep` stay."""

    def shown(case: Case, uses: Sequence[Use]) -> Reading | None:
        reading = reader.read(workspace, case)
        if not reading.traits or (reading.cut_off and not witness.cut_off):
            return None
        others = [_without(case, use) for use in uses]
        symptom = own_symptom(reading, [reader.read(workspace, other) for other in others])
        only_the_port_fails = symptom and symptom.ref_ok and not symptom.port_ok
        fits = symptom == blame.symptom or (blame.rejected and only_the_port_fails)
        return reading if fits and case not in others else None

    def still_fails(case: Case) -> bool:
        reading = shown(case, witness.uses)
        if reading and first and not (witness.uses and first.ref_ok) and blame.symptom.aspect == "stderr":
            return reading.traits["stderr"] == first.traits["stderr"]  # or it slides into some other error
        return reading is not None

    for witness in blame.witnesses:
        if is_too_late(allowance.deadline):
            return NoFinding.NO_TIME
        if not (first := shown(witness.case, witness.uses)):
            continue
        cases = [witness.case]
        if not witness.cut_off:
            words = [*keep, *(word for use in witness.uses for word in use.words)]
            words += [word for name in witness.flags for word in name.split("/")]
            cases.insert(0, shrink(witness.case, still_fails, allowance, keep=words).case)
        times = _CONFIRMATIONS if time.monotonic() < allowance.deadline else _HURRIED_CONFIRMATIONS
        times = 1 if witness.cut_off or blame.rejected else times
        for case in cases:
            if found := reader.confirmed(workspace, case, blame.symptom.aspect, times):
                cause, claims = cause_of(case, found[0], blame.symptom), tuple(f"flag:{name}" for name in witness.flags)
                case = case._replace(symbols=claims)
                return Finding(cause, case, found[1], flags=blame.flags, offer="rejected" if blame.rejected else "")
    return NoFinding.UNCONFIRMED


def _without(case: Case, use: Use) -> Case:
    """The case without this flag. It is unchanged if shrinking has taken the flag's step away."""
    for number, step in reversed(list(enumerate(case.steps))):
        for at in range(len(step.argv)):
            if step.argv[at : at + len(use.words)] == use.words:
                return with_step(case, number, argv=step.argv[:at] + step.argv[at + len(use.words) :])
    return case

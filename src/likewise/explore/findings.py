"""Findings: telling whether two have one cause, and putting them in order."""

import re
import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from likewise.core.case import Case, Step
from likewise.core.digest import digest_of
from likewise.core.verdict import Verdict
from likewise.explore.comparing.evidence import ABOUT_ITSELF
from likewise.explore.comparing.reading import ASPECTS, Reading, Symptom, unquoted
from likewise.explore.mutation.cases import features_of, subject_of
from likewise.explore.mutation.features import AWKWARD_DATA

_SECONDS_OVER = 2  # confirming may run this far past the time allowed


class Group(NamedTuple):
    """Differences can have one cause only if they are of one group."""

    symptom: Symptom
    subject: str
    situation: str


class Cause(NamedTuple):
    """What is known of why a case differs.

    `subject` is the function that it calls, and `situation` names its awkward surroundings, if it has any.
    `features` are what is remarkable in the case, and the other fields are those of its reading.
    """

    symptom: Symptom
    subject: str = ""
    situation: str = ""
    complaint: str = ""
    said: str = ""
    protest: str = ""
    is_intermittent: bool = False
    features: frozenset[str] = frozenset()

    @property
    def group(self) -> Group:
        return Group(self.symptom, self.subject, self.situation)

    def complains_like(self, other: "Cause | Reading") -> bool:
        """Whether the complaint is the same. One loses the words that its case has too, so all that was said counts."""
        if self.complaint == other.complaint:
            return True
        return bool((self.complaint or other.complaint) and self.said) and unquoted(self.said) == unquoted(other.said)

    def explains(self, other: "Cause", *, is_smallest: bool = True) -> bool:
        """Whether the other difference is likely to be this one again. This one must be of a shrunk case.

        Awkward data is cause enough, with the flags beside it, but only in a case that `is_smallest`: any other may
        have it by accident.
        """
        if self.group != other.group:
            return False
        if self.situation:
            return True
        if self.complaint or other.complaint:
            return self.complains_like(other)
        needed = self.features
        if is_smallest and any(feature.startswith(AWKWARD_DATA) for feature in needed):
            needed = frozenset(each for each in needed if each.startswith(AWKWARD_DATA) or re.match(r"--?\w", each))
        return needed <= other.features if needed else not other.features


def cause_of(case: Case, reading: Reading, symptom: Symptom, situation: str = "") -> Cause:
    return Cause(
        symptom,
        subject_of(case),
        situation=situation,
        complaint=reading.complaint,
        said=reading.said,
        protest=reading.protest,
        is_intermittent=reading.is_intermittent,
        features=features_of(case),
    )


class Finding(NamedTuple):
    """A confirmed difference. `offer` is set if it lies in what the sides offer, and not in what they do with it.

    Findings that were merged keep the `other_cases` that show it `also_with` other flags, or `also_in` other functions.
    Its case `is_smallest` if shrinking it was not cut short.
    """

    cause: Cause
    case: Case
    verdict: Verdict
    flags: tuple[str, ...] = ()
    offer: Literal["", "rejected", "missing", "extra", "signature"] = ""
    other_cases: tuple[Case, ...] = ()
    also_with: tuple[str, ...] = ()
    also_in: tuple[str, ...] = ()
    is_smallest: bool = False

    @property
    def own_flags(self) -> list[str]:
        return [flag for flag in self.flags if flag not in self.also_with]

    @property
    def kind(self) -> str:
        return self.offer or self.cause.symptom.aspect

    def rejects_a_flag_of(self, other: Cause) -> bool:
        """Whether the other case has a flag that is rejected here, and the port fails on it in the same words."""
        is_alike = self.offer == "rejected" and not other.symptom.port_ok and other.protest == self.cause.protest
        return is_alike and any(flag.rpartition("/")[2] in other.features for flag in self.flags)


class NoFinding(Enum):
    """Why examining a difference gave no finding."""

    UNCONFIRMED = auto()
    NO_TIME = auto()


def is_too_late(deadline: float) -> bool:
    """Whether even confirming has to stop."""
    return time.monotonic() > deadline + _SECONDS_OVER


def rank_of(symptom: Symptom) -> tuple[bool, int]:
    """Sorts the gravest first, and last what the reference itself refuses."""
    return not symptom.ref_ok, ASPECTS.index(symptom.aspect)


def for_the_report(findings: Sequence[Finding], timeout: float) -> list[Finding]:
    """One finding for each cause, the gravest first, each with a case to save. `timeout` is the suite's own."""

    def rank(finding: Finding) -> tuple[object, ...]:
        is_about_itself = not finding.offer and any(flag.endswith(ABOUT_ITSELF) for flag in finding.own_flags)
        return is_about_itself, *rank_of(finding.cause.symptom), finding.offer in ("extra", "signature")

    kept: list[Finding] = []
    for finding in (each._replace(case=_to_keep(each, timeout)) for each in findings):
        at = next((at for at, first in enumerate(kept) if _is_repeat(finding, first)), None)
        if at is None:
            kept.append(finding)
        else:
            kept[at] = _merged(kept[at], finding)
    return sorted(kept, key=rank)


def _is_repeat(finding: Finding, first: Finding) -> bool:
    """Whether both are of rejected flags, have one case, or show one message."""
    if not finding.offer and _has_the_protest_of(finding, first):
        return True
    if finding.offer or first.offer:
        return finding.offer == first.offer == "rejected"
    if first.cause.is_intermittent and finding.cause.is_intermittent:  # chance keeps a case from shrinking to its cause
        return (first.cause.symptom, first.cause.subject) == (finding.cause.symptom, finding.cause.subject)
    ours, theirs = first.cause, finding.cause._replace(subject=first.cause.subject)
    if theirs.symptom == ours.symptom._replace(aspect="stderr"):  # the same warning, where nothing came of it
        theirs = theirs._replace(symptom=ours.symptom)
    return finding.case.id == first.case.id or bool(ours.complaint and ours.explains(theirs))


def _has_the_protest_of(finding: Finding, first: Finding) -> bool:
    """Whether the port turns down their flags in the same words. What else differs then follows from the flag."""
    ours, theirs = first.cause, finding.cause
    if not (finding.flags and ours.protest and ours.protest == theirs.protest):
        return False
    if ours.symptom.port_ok or theirs.symptom.port_ok:
        return ours.symptom.port_ok and theirs.symptom.port_ok
    # The words of a failure may fit many causes, as "syntax error" does.
    return ours.symptom.ref_ok and set(finding.flags) <= set(first.flags)


def _merged(first: Finding, other: Finding) -> Finding:
    is_elsewhere = other.cause.subject not in (first.cause.subject, *first.also_in)
    more_flags = tuple(flag for flag in other.flags if flag not in first.flags)
    has_more = is_elsewhere or (other.case.id != first.case.id and more_flags)
    return first._replace(
        flags=first.flags + more_flags,
        also_with=first.also_with + more_flags,
        other_cases=(*first.other_cases, other.case) if has_more else first.other_cases,
        also_in=(*first.also_in, other.cause.subject) if is_elsewhere else first.also_in,
    )


def _to_keep(finding: Finding, timeout: float) -> Case:
    """The case to save. One that hangs keeps its short time-out."""
    is_hang = any(difference.kind == "timeout" for difference in finding.verdict.differences)
    words = [*(claim.removeprefix("flag:") for claim in finding.case.symbols), finding.cause.subject]
    kind = finding.cause.symptom.aspect if finding.offer == "rejected" else finding.kind
    return as_saved(finding.case, [*words, kind], None if is_hang else timeout)


def as_saved(case: Case, words: Sequence[str], timeout: float | None) -> Case:
    """The case with an id that is the same in each run, and with this time-out in place of the search's short one."""
    ending = digest_of([step._replace(timeout=Step().timeout) for step in case.steps])[-6:]
    steps = tuple(step._replace(timeout=timeout or step.timeout) for step in case.steps)
    parts = (re.sub(r"[^\w-]+", "-", word).strip("-") for word in words)
    return case._replace(id=".".join(["explore", *filter(None, parts), ending]), steps=steps)


def is_generated(case: Case) -> bool:
    return case.id.startswith("explore.")

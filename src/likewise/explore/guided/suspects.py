"""From thousands of mutants that differ to a few findings: each is shrunk, and then stands for all that it explains."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reader import Reader
from likewise.explore.comparing.reading import Reading, Symptom
from likewise.explore.findings import Cause, Finding, cause_of, confirmed, is_too_late, rank_of
from likewise.explore.mutation.cases import can_share_a_run, data_of, subject_of, texts_of
from likewise.explore.mutation.features import AWKWARD_DATA
from likewise.explore.shrinking.cases import Allowance, shrink
from likewise.observe.sandbox.workspace import Workspace

_MOST_KEPT = 5000
_MOST_IN_A_WAVE = 4
_PATIENCE = 3  # a hang must outlast the search's short time-out by this factor
_Group = tuple[Symptom, str, str]


class Suspect(NamedTuple):
    """A case that differed. `novelty` counts the features that its parent lacked. It `is_noisy` if its subject is."""

    case: Case
    cause: Cause
    novelty: int = 0
    cut_off: bool = False
    is_noisy: bool = False

    @property
    def order(self) -> tuple[bool, bool, int, int]:
        """Sorts the plainest first: it is the quickest to shrink, and likely to have one cause."""
        is_awkward = any(feature.startswith(AWKWARD_DATA) for feature in self.cause.features)
        size = sum(map(len, texts_of(self.case))) * 4 + sum(map(len, data_of(self.case)))
        return self.cut_off, is_awkward, self.novelty, size


class Suspects:
    """The plainest case for each change that made a difference, and what became of them."""

    def __init__(self) -> None:
        self._kept: dict[Cause, Suspect] = {}
        self._noisy: set[str] = set()
        self.findings: list[Finding] = []
        self.unconfirmed = self.unexamined = 0
        self.ran_out_of_time = False

    def __len__(self) -> int:
        return len(self._kept)

    @property
    def causes(self) -> list[Cause]:
        return list(self._kept)

    def note(self, case: Case, reading: Reading, inherited: frozenset[str], situation: str) -> None:
        if reading.unstable:
            self._noisy.add(subject_of(case))
        symptom = reading.symptom
        # Most mutants are refused by both sides, and the words in which a command does that are no news.
        if not symptom or (not (symptom.ref_ok or symptom.port_ok) and symptom.aspect in ("stdout", "stderr")):
            return
        if situation and symptom.aspect == "stderr":  # nor are those in which it tells of a full disk
            return
        cause = cause_of(case, reading, symptom, situation)
        new = cause.features - inherited
        suspect = Suspect(case, cause, novelty=len(new), cut_off=reading.cut_off)
        key = cause._replace(features=frozenset() if cause.complaint else new)
        if suspect.order < self._kept[key].order if key in self._kept else len(self._kept) < _MOST_KEPT:
            self._kept[key] = suspect

    def examine(self, bench: Bench, allowance: Allowance, known: Sequence[Cause]) -> None:
        """Shrink and confirm suspects in waves, each from all groups, passing over those that are explained by then."""
        groups: dict[_Group, list[Suspect]] = defaultdict(list)
        for suspect in sorted(self._kept.values(), key=lambda each: (rank_of(each.cause.symptom), each.order)):
            groups[suspect.cause[:3]].append(suspect._replace(is_noisy=suspect.cause.subject in self._noisy))
        examined, fresh = Counter[_Group](), list(known)
        while True:
            for suspects in groups.values():
                suspects[:] = [each for each in suspects if not any(cause.explains(each.cause) for cause in fresh)]
            self.unexamined = sum(map(len, groups.values()))
            wave = self._next_wave(groups, examined)
            if not wave or (
                time.monotonic() > allowance.deadline and (self.findings or is_too_late(allowance.deadline))
            ):
                self.ran_out_of_time = bool(wave)
                return
            share = allowance.share(len(wave) / bench.jobs)
            results = bench.map(partial(examined_suspect, bench.reader, share), wave)
            self.unconfirmed += results.count(False)
            groups[wave[0].cause[:3]] += (each for each, result in zip(wave, results, strict=True) if result is None)
            found = [result for result in results if isinstance(result, Finding)]
            for finding in found:
                self._add(finding, known)
            fresh = [finding.cause for finding in found]

    def _next_wave(self, groups: dict[_Group, list[Suspect]], examined: Counter[_Group]) -> list[Suspect]:
        found, wave = Counter(finding.cause[:3] for finding in self.findings), list[Suspect]()
        for group, suspects in groups.items():
            most = _most_findings(*group)
            if suspects and found[group] < most and examined[group] < (3 if self.findings else 10) * most:
                count = min(_MOST_IN_A_WAVE, most // 3) or 1
                wave += suspects[:count]
                examined[group] += 5 * most if suspects[0].cut_off else count
                del suspects[:count]
        return sorted(wave, key=lambda suspect: suspect.cut_off)

    def _add(self, finding: Finding, known: Sequence[Cause]) -> None:
        if not any(cause.explains(finding.cause) for cause in (*known, *(each.cause for each in self.findings))):
            self.findings = [*(each for each in self.findings if not finding.cause.explains(each.cause)), finding]


def _most_findings(symptom: Symptom, subject: str, situation: str) -> int:
    """How many findings of one sort are worth a reader's time. A function gets fewer than a whole program."""
    if symptom.aspect == "reply" and not situation:
        return 6
    if situation or not (symptom.ref_ok or symptom.port_ok):
        return 1
    if not symptom.ref_ok:
        return 3
    return 12 if symptom.port_ok and symptom.aspect != "stderr" and not subject else 5


def examined_suspect(
    reader: Reader, allowance: Allowance, workspace: Workspace, suspect: Suspect
) -> Finding | bool | None:
    """The finding for a suspect. False if it does not show again each time, and None if there is no time to see."""
    if is_too_late(allowance.deadline):
        return None
    symptom, cases, is_shared = suspect.cause.symptom, [suspect.case], can_share_a_run(suspect.case)

    def shows(reading: Reading) -> bool:
        return reading.symptom == symptom and reading.complaint == suspect.cause.complaint and not reading.cut_off

    def screen(candidates: Sequence[Case]) -> list[bool]:
        return list(map(shows, reader.read_shared(workspace, candidates, rerun=False)))

    if suspect.cut_off:
        steps = tuple(step._replace(timeout=step.timeout * _PATIENCE) for step in suspect.case.steps)
        cases, times = [suspect.case._replace(steps=steps)], 1
    else:
        by_reply = is_shared and symptom.aspect != "files"
        small = shrink(
            suspect.case,
            lambda case: shows(reader.hasty.read(workspace, case)),
            allowance if symptom.ref_ok else allowance._replace(tries=allowance.tries // 4),
            inside=True,
            screen=screen if by_reply else None,
        )
        cases, times = (
            [small.case, *cases],
            12 if suspect.is_noisy else 2 if is_shared or symptom.aspect == "reply" else 5,
        )
    for case in cases[: 1 if cases[0] == cases[-1] else 2]:
        if (shown := confirmed(reader, workspace, case, symptom.aspect, times)) and shown[0].symptom == symptom:
            return Finding(cause_of(case, shown[0], symptom, suspect.cause.situation), case, shown[1])
    return False

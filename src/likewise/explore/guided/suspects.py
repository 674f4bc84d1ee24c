"""From thousands of mutants that differ to a few findings: each is shrunk, and then stands for all that it explains."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reader import Reader
from likewise.explore.comparing.reading import Reading
from likewise.explore.findings import Cause, Finding, Group, NoFinding, cause_of, is_too_late, rank_of
from likewise.explore.mutation.cases import can_share_a_run, data_of, subject_of, texts_of
from likewise.explore.mutation.features import AWKWARD_DATA
from likewise.explore.shrinking.cases import Allowance, Shrunk, shrink
from likewise.observe.sandbox.workspace import Workspace

_MOST_KEPT = 5000
_MOST_IN_A_WAVE = 4
_PATIENCE = 3  # a hang must outlast the search's short time-out by this factor


class Suspect(NamedTuple):
    """A case that differed. `novelty` counts the features that its parent lacked.

    It `is_noisy` if the reference has disagreed with itself on any case of its subject.
    """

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
        return [suspect.cause for suspect in self._kept.values()]

    def note(self, case: Case, reading: Reading, inherited: frozenset[str], situation: str) -> None:
        """Keep the case if it differs in a way that is worth a report. `inherited` are its parent's features."""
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
        key = cause._replace(said="", protest="", features=frozenset() if cause.complaint else new)
        rival = self._kept.get(key)
        if (rival and suspect.order < rival.order) or (not rival and len(self._kept) < _MOST_KEPT):
            self._kept[key] = suspect

    def examine(self, bench: Bench, allowance: Allowance, is_known: Callable[[Cause], bool]) -> None:
        """Shrink and confirm suspects in waves, each from all groups, passing over those that are explained by then."""
        groups: dict[Group, list[Suspect]] = defaultdict(list)
        for suspect in sorted(self._kept.values(), key=lambda each: (rank_of(each.cause.symptom), each.order)):
            if not is_known(suspect.cause):
                groups[suspect.cause.group].append(suspect._replace(is_noisy=suspect.cause.subject in self._noisy))
        examined, fresh = Counter[Group](), list[Cause]()
        while True:
            for suspects in groups.values():
                suspects[:] = [each for each in suspects if not any(cause.explains(each.cause) for cause in fresh)]
            self.unexamined = sum(map(len, groups.values()))
            wave = self._next_wave(groups, examined)
            is_late = time.monotonic() > allowance.deadline if self.findings else is_too_late(allowance.deadline)
            if is_late or not wave:
                self.ran_out_of_time = bool(wave)
                return
            share = allowance.share(len(wave) / bench.jobs)
            results = bench.map(partial(examined_suspect, bench.reader, share), wave)
            for suspect, result in zip(wave, results, strict=True):
                if result is NoFinding.NO_TIME:
                    groups[suspect.cause.group].append(suspect)
                elif not isinstance(result, Finding):
                    self.unconfirmed += 1
            found = [result for result in results if isinstance(result, Finding)]
            for finding in found:
                if not is_known(finding.cause):
                    self._add(finding)
            fresh = [finding.cause for finding in found]

    def _next_wave(self, groups: dict[Group, list[Suspect]], examined: Counter[Group]) -> list[Suspect]:
        """Take a few suspects from each group that has not had its share of findings, or of attempts at one."""
        found, wave = Counter(finding.cause.group for finding in self.findings), list[Suspect]()
        for group, suspects in groups.items():
            most = _most_findings(group)
            if suspects and found[group] < most and examined[group] < (3 if self.findings else 10) * most:
                count = min(_MOST_IN_A_WAVE, most // 3) or 1
                wave += suspects[:count]
                examined[group] += 5 * most if suspects[0].cut_off else count
                del suspects[:count]
        return sorted(wave, key=lambda suspect: suspect.cut_off)

    def _add(self, finding: Finding) -> None:
        """Keep a finding that no other explains, in place of those that it explains."""
        if not any(each.cause.explains(finding.cause) for each in self.findings):
            self.findings = [*(each for each in self.findings if not finding.cause.explains(each.cause)), finding]


def _most_findings(group: Group) -> int:
    """How many findings of one group are worth a reader's time. A function gets fewer than a whole program."""
    symptom, subject, situation = group
    if symptom.aspect == "reply" and not situation:
        return 6
    if situation or not (symptom.ref_ok or symptom.port_ok):
        return 1
    if not symptom.ref_ok:
        return 3
    return 12 if symptom.port_ok and symptom.aspect != "stderr" and not subject else 5


def examined_suspect(
    reader: Reader, allowance: Allowance, workspace: Workspace, suspect: Suspect
) -> Finding | NoFinding:
    """Shrink a suspect, and confirm the small case, or else the suspect as it is."""
    if is_too_late(allowance.deadline):
        return NoFinding.NO_TIME
    symptom = suspect.cause.symptom
    if suspect.cut_off:
        steps = tuple(step._replace(timeout=step.timeout * _PATIENCE) for step in suspect.case.steps)
        candidates = [Shrunk(suspect.case._replace(steps=steps), finished=False)]
    else:
        candidates = [_shrunk(reader, allowance, workspace, suspect)]
        if candidates[0].case != suspect.case:
            candidates.append(Shrunk(suspect.case, finished=False))
    for case, finished in candidates:
        shown = reader.confirmed(workspace, case, symptom.aspect, _confirmations(suspect))
        if shown and shown[0].symptom == symptom:
            cause = cause_of(case, shown[0], symptom, suspect.cause.situation)
            return Finding(cause, case, shown[1], is_smallest=finished)
    return NoFinding.UNCONFIRMED


def _shrunk(reader: Reader, allowance: Allowance, workspace: Workspace, suspect: Suspect) -> Shrunk:
    symptom = suspect.cause.symptom

    def shows(reading: Reading) -> bool:
        if suspect.cause.situation and reading.protest != suspect.cause.protest:
            return False  # it has slid into a failure that needs no such surroundings
        return reading.symptom == symptom and suspect.cause.complains_like(reading) and not reading.cut_off

    def screen(candidates: Sequence[Case]) -> list[bool]:
        return list(map(shows, reader.read_shared(workspace, candidates, rerun=False)))

    return shrink(
        suspect.case,
        lambda case: shows(reader.hasty.read(workspace, case)),
        allowance if symptom.ref_ok else allowance._replace(tries=allowance.tries // 4),
        inside=True,
        screen=screen if can_share_a_run(suspect.case) and symptom.aspect != "files" else None,
    )


def _confirmations(suspect: Suspect) -> int:
    """How often it must show again: more where chance was seen, and less where a run costs much."""
    if suspect.cut_off:
        return 1
    if suspect.is_noisy:
        return 12
    return 2 if can_share_a_run(suspect.case) or suspect.cause.symptom.aspect == "reply" else 5

"""Keeping only the uses that do in a sandbox what they did in the tests."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from likewise.core.case import Case, Fixture, Step
from likewise.core.observation import Cutoff, Observation
from likewise.core.suite import Program
from likewise.core.verdict import Difference, Status
from likewise.harvest.layout import tidied
from likewise.harvest.uses import Cause, Draft, Use, case_of, key_of
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.trial import against_itself

_FAULTS_OF_A_FAMILY = 3  # each costs a replay, so after these the family's other uses in that case go with them
_MOST_SHRINKING_REPLAYS = 60
_SECONDS_TO_DRAIN = 10.0


class Sifted(NamedTuple):
    """A draft with only its faithful uses, and the others, each with its cause in `unfit`."""

    kept: Draft
    dropped: tuple[Use, ...] = ()


class Replayer(NamedTuple):
    """Replays on one side. `blank` is a case that has only the config's defaults, which give requests `headers`."""

    setup: Setup
    program: Program
    blank: Case
    headers: dict[str, str] = {}

    def sift(self, workspace: Workspace, draft: Draft) -> Sifted:
        """A worker's task: the most that can be kept of a draft."""
        bare = draft._replace(other_forms=(), folder=())
        best = self._faithful_part(workspace, bare)
        for uses in draft.other_forms:
            if _may_improve(best):
                best = min(best, self._faithful_part(workspace, bare._replace(uses=uses)), key=_losses)
        if _may_improve(best) and draft.folder:
            helped = self._faithful_part(workspace, bare._replace(files=draft.folder))
            if _losses(helped) < _losses(best):
                needed = self._needed_of(workspace, helped.kept, draft.folder)
                # The same command line among other files is another use.
                uses = tuple(use._replace(key=f"{use.key}.{key_of(needed)}") for use in helped.kept.uses)
                best = helped._replace(kept=bare._replace(uses=uses, files=tuple(needed)))
        return best._replace(dropped=_with_first_causes(best.dropped))

    def _faithful_part(self, workspace: Workspace, draft: Draft) -> Sifted:
        """Replay, and drop what is unfaithful, until the rest is faithful without it."""
        uses, dropped, faults = list(draft.uses), list[Use](), Counter[str]()
        failed = {at: use for at, use in enumerate(uses) if use.unfit}
        while True:
            uses = _without(uses, failed, dropped)
            if not uses or not (failed := self._failures(workspace, draft._replace(uses=tuple(uses)), faults)):
                return Sifted(draft._replace(uses=tuple(uses)), tuple(dropped))

    def _failures(self, workspace: Workspace, draft: Draft, faults: Counter[str]) -> dict[int, Use]:
        case, uses = self.case(draft), draft.uses
        try:
            first = self.observe(workspace, draft)
            if first.fault or first.cutoff:
                return _cut_off(uses, first, faults)
            expected = first
            for at, use in enumerate(uses):
                expected = use.witness.laid_over(expected, at) if use.witness else expected
            failed = differing(case, uses, expected, first, None)
            for at in failed:
                if (wanted := expected.steps[at].response) and (got := first.steps[at].response):
                    failed[at] = failed[at]._replace(detail=f"it got {got.status}, and {wanted.status} in the capture")
            if uses[0].step.request:  # har/steady.py makes the second replay, since it may add masks
                return failed
            if failed or not all(use.witness and use.witness.is_whole for use in uses):
                second = self.observe(workspace, draft)
                failed |= differing(case, uses, first, second, Cause.NOISY)
            return failed
        finally:
            workspace.drop_blobs()

    def observe(self, workspace: Workspace, draft: Draft) -> Observation:
        inherited = self.setup.inherited | {each.variable: each.value for each in draft.credentials}
        return observe(workspace, self.setup._replace(inherited=inherited), self.program, self.case(draft))

    def case(self, draft: Draft) -> Case:
        """The case as it will be once it is loaded, with the defaults under it."""
        case = case_of(draft, self.blank)
        first, *others = map(self._with_defaults, case.steps, draft.uses)
        fixtures = tidied([*self.blank.steps[0].fixtures, *first.fixtures])
        return case._replace(steps=(first._replace(fixtures=fixtures), *others))

    def _with_defaults(self, step: Step, use: Use) -> Step:
        usual = self.blank.steps[0]
        if request := step.request:
            headers = {name.lower(): value for name, value in self.headers.items()} | request.headers
            step = step._replace(request=request._replace(headers=headers))
        timeout = min(usual.timeout, _SECONDS_TO_DRAIN) if _is_drained(use) else usual.timeout
        return step._replace(env=usual.env | step.env, timeout=timeout, stubs=usual.stubs, http_stubs=usual.http_stubs)

    def _needed_of(self, workspace: Workspace, draft: Draft, folder: Sequence[Fixture]) -> list[Fixture]:
        """The part of a working folder that the uses need. The rest would be noise, and may be private."""

        def suffice(files: list[Fixture]) -> bool:
            return not self._failures(workspace, draft._replace(files=tuple(files)), Counter())

        def with_content(full: list[Fixture]) -> list[Fixture]:
            paths = {each.path for each in full}
            return [
                each._replace(content=b"") if each.kind == "file" and each.path not in paths else each
                for each in needed
            ]

        needed = _fewest(list(folder), suffice)
        # A program that lists a folder needs only the names in it.
        full = [each for each in needed if each.kind == "file" and len(each.content)]
        if not full or suffice(with_content([])):
            return with_content([])
        return with_content(_fewest(full, lambda fewer: suffice(with_content(fewer))))


def _fewest(files: list[Fixture], suffice: Callable[[list[Fixture]], bool]) -> list[Fixture]:
    """Some of the files that still suffice, found by leaving out ever shorter runs of them."""
    size, replays = len(files), 0
    while size > 1 and replays < _MOST_SHRINKING_REPLAYS:
        size, at = (size + 1) // 2, 0
        while at < len(files) and replays < _MOST_SHRINKING_REPLAYS:
            fewer, replays = files[:at] + files[at + size :], replays + 1
            if suffice(fewer):
                files = fewer
            else:
                at += size
    return files


def _with_first_causes(dropped: Sequence[Use]) -> tuple[Use, ...]:
    """The uses, with each unfaithful call blamed on an earlier one that no case can hold and that had its object."""
    lost, uses = dict[str, Use](), []
    for use in sorted(dropped, key=lambda use: use.turn):
        if use.step.call and use.unfit is Cause.NO_FORM:
            lost |= {name: use for name in use.needs if name not in lost}
        elif use.unfit is Cause.UNFAITHFUL and (
            first := next((lost[name] for name in use.needs if name in lost), None)
        ):
            use = use._replace(unfit=first.unfit, detail=first.detail)
        uses.append(use)
    return tuple(uses)


def _is_drained(use: Use) -> bool:
    return use.may_be_endless and not use.gives


def _losses(sifted: Sifted) -> int:
    return len(sifted.dropped)


def _may_improve(sifted: Sifted) -> bool:
    return any(use.unfit is use.doubt for use in sifted.dropped)


def _without(uses: Sequence[Use], failed: dict[int, Use], dropped: list[Use]) -> list[Use]:
    """The uses less the failed ones and those that need their objects, which are added to `dropped`."""
    left, lost = [], dict[str, Use]()
    for at, use in enumerate(uses):
        if maker := next((lost[name] for name in use.needs if name in lost), None):
            use = use._replace(unfit=maker.unfit, detail=maker.detail)
        elif at in failed:
            use = failed[at]
        else:
            left.append(use)
            continue
        dropped.append(use)
        lost |= dict.fromkeys(use.gives, use)
    return left


def _cut_off(uses: Sequence[Use], seen: Observation, faults: Counter[str]) -> dict[int, Use]:
    """The uses to blame for a replay that ended early. `faults` counts such ends by family."""
    if seen.fault or not seen.cutoff:
        return {at: use._replace(unfit=use.doubt, detail=f"the replay {seen.fault}") for at, use in enumerate(uses)}
    first = uses[seen.cutoff.step]
    if first.step.request:
        return _unanswered(uses, seen.cutoff, faults)
    cause = {"unanswered": Cause.NO_FORM, "overflow": Cause.TOO_LARGE}.get(seen.cutoff.kind, first.doubt)
    detail = f"the replay {seen.cutoff.reason}"
    if seen.cutoff.kind == "timeout" and _is_drained(first):
        cause, detail = Cause.NO_FORM, f"it gives an iterator that may have no end: {detail}"
    faults[first.family] += 1
    gives_up = faults[first.family] > _FAULTS_OF_A_FAMILY or seen.cutoff.kind == "timeout"
    return {
        at: use._replace(unfit=cause, detail=detail)
        for at, use in enumerate(uses)
        if at == seen.cutoff.step or (gives_up and at > seen.cutoff.step and use.family == first.family)
    }


def _unanswered(uses: Sequence[Use], cutoff: Cutoff, faults: Counter[str]) -> dict[int, Use]:
    """A server that fails at two different first requests does not start, and all go with them."""
    faults["start"] += cutoff.step == 0 and cutoff.kind in ("died", "timeout")
    blamed = range(len(uses)) if faults["start"] > 1 else [cutoff.step]
    return {at: uses[at]._replace(unfit=Cause.UNFAITHFUL, detail=f"the replay {cutoff.reason}") for at in blamed}


def differing(
    case: Case, uses: Sequence[Use], one: Observation, other: Observation, cause: Cause | None
) -> dict[int, Use]:
    """The uses on which two observations disagree. A difference that has no step is laid on them all."""
    verdict = against_itself(case, [one], [other])
    if verdict.status is Status.SAME:
        return {}
    details = {each.step: _told(each) for each in reversed(verdict.differences)} or {None: verdict.reason}
    blamed = [at for at in details if at is not None] or range(len(uses))
    return {
        at: uses[at]._replace(unfit=cause or uses[at].doubt, detail=details.get(at) or details[None]) for at in blamed
    }


def _told(difference: Difference) -> str:
    """Where they differ, but not how: what the tests printed may hold the value of any variable."""
    return f"the difference is in: {difference.channel}"

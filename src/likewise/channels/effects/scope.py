"""Which of a side's effects can be held against the other side's."""

from collections.abc import Iterator
from itertools import zip_longest

from likewise.channels.effects.names import EFFECTS, FILE, OF_FILES, judged
from likewise.channels.effects.of_files import FIXTURE_TIME
from likewise.channels.files.scope import compared_files
from likewise.core.observation import UNKNOWN, UNWATCHED, Effect, Effects, Observation
from likewise.judge.comparators.table import Comparison

_UNRECORDED = "effects are not compared, since the recording has none; `likewise record` adds them"


def comparable(comparison: Comparison, seen: Observation, other: Observation) -> list[Effect]:
    """The effects that both sides could show. It notes what one of them could not."""
    if seen.effects is None or other.effects is None:
        if seen.effects or other.effects:
            comparison.notes.append(_UNRECORDED)
        return []
    unwatched, wanted = {*seen.effects.unwatched, *other.effects.unwatched}, judged(comparison.compare)
    for name in wanted:
        if name in unwatched:
            comparison.notes.append(f"the effect `{name}` is not compared, since a side's system does not show it")
    found = [
        *_of_files(comparison, seen, other),
        *(effect for effect in seen.effects.found if effect.name in ("tmp", "processes")),
        *_of_steps(comparison, seen, other),
    ]
    return [effect for effect in found if effect.name not in unwatched]


def found_in(seen: Observation) -> tuple[Effect, ...]:
    return (seen.effects or Effects()).found


def _of_files(comparison: Comparison, seen: Observation, other: Observation) -> list[Effect]:
    """The effects on the files that are compared, and an item for each such file, by which the sides are paired."""
    wanted = judged(comparison.compare)
    names = [name for name in OF_FILES if comparison.compare.files or name in wanted]
    ours, theirs = ([effect for effect in found_in(run) if effect.name in names] for run in (seen, other))
    if ours == theirs and set(wanted).isdisjoint(names):
        return []
    files = compared_files(comparison, seen, other)
    left_out = seen.files.keys() - files.keys()
    written_in = _folders_written_in(seen) | _folders_written_in(other)
    return [Effect(FILE, path=path) for path in files] + [
        effect
        for effect in ours
        if effect.path not in left_out
        and not (effect.path in written_in and (effect.name, effect.text) == ("times", FIXTURE_TIME))
    ]


def _folders_written_in(seen: Observation) -> set[str]:
    """Those that hold something from this run. Their own time tells only whether it was renamed into place."""
    older = {effect.path for effect in found_in(seen) if effect.name == "times"}
    return {path.rpartition("/")[0] for path in seen.files if path not in older}


def _of_steps(comparison: Comparison, seen: Observation, other: Observation) -> Iterator[Effect]:
    theirs = {(effect.name, effect.step): effect.text for effect in found_in(other) if effect.step is not None}
    wanted = judged(comparison.compare)
    for effect in found_in(seen):
        if effect.step is None or effect.name not in EFFECTS:  # a later release may have recorded more
            continue
        their_text = theirs.get((effect.name, effect.step))
        if their_text is None:
            if effect.name in wanted:
                note = f"the effect `{effect.name}` is not compared where only one side reports it"
                comparison.notes.append(note)
        elif effect.name != "status":
            yield effect
        elif "status" in wanted or (comparison.compare.exit and _end_alike(seen, other, effect.step)):
            yield effect._replace(text=_known_statuses(comparison, effect.text, their_text))


def _end_alike(seen: Observation, other: Observation, step: int) -> bool:
    return seen.steps[step].exit == other.steps[step].exit


def _known_statuses(comparison: Comparison, ours: str, theirs: str) -> str:
    """Our statuses, but for those that are unknown on either side."""
    if UNKNOWN in ours and "status" in judged(comparison.compare):
        comparison.notes.append(
            "the effect `status` is not compared where `subject` died of SIGPIPE or could not be watched"
        )
    pairs = zip_longest(*(text.removesuffix(UNWATCHED).split() for text in (ours, theirs)))
    known = [pair[0] for pair in pairs if pair[0] and UNKNOWN not in pair]
    if comparison.compare.exit == "success":
        known = ["0" if status == "0" else "failure" for status in known]
    return " ".join(known)

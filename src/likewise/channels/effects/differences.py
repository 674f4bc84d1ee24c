"""Where two sides' effects disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from likewise.channels.effects.names import EFFECTS, FILE, OF_FILES, judged
from likewise.channels.effects.of_files import FIXTURE_TIME
from likewise.channels.effects.scope import found_in
from likewise.core.observation import Effect, Observation
from likewise.core.text import some_of, to_bytes, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison

_LONGEST_IN_SUMMARY = 60
_Place = tuple[str, int | None, str]  # an effect's name, step and path


def effect_differences(comparison: Comparison, ref: list[Effect], port: list[Effect]) -> Iterator[Difference]:
    """A difference for each judged effect that differs in a step or in the run, and a note for each other one.

    A note holds nothing of the case, so that a report can sum the cases up. Its paths are a detail of the case.
    """
    old, new = _texts_by_place(ref), _texts_by_place(port)
    old_files, new_files = (Counter(each.path for each in side if each.name == FILE) for side in (ref, port))
    paths = defaultdict(list)
    for place in old.keys() | new.keys():
        name, step, path = place
        is_told_by_files = name in OF_FILES and comparison.compare.files and old_files[path] != new_files[path]
        if old.get(place) != new.get(place) and not is_told_by_files:
            paths[name, step].append(path)
    for name, step in sorted(paths, key=lambda key: (list(EFFECTS).index(key[0]), key[1] or 0)):
        if name not in judged(comparison.compare):
            key = f'compare.effects = ["{name}"]'
            comparison.notes.append(f"the effect `{name}` differs ({EFFECTS[name].about}); {key} would judge it")
            if named := sorted(filter(None, paths[name, step])):
                comparison.details.append(f"the effect `{name}` differs on {visible(some_of(named))}")
            continue
        places = [(name, step, path) for path in sorted(paths[name, step])]
        shown = [
            "".join(_lines(place, texts.get(place, []), files) for place in places)
            for texts, files in ((old, old_files), (new, new_files))
        ]
        yield _difference(name, step, *shown, is_of_paths=any(paths[name, step]))


def unusual_effects(seen: Observation) -> list[str]:
    """A side's effects as lines to show. Files that bear the fixtures' date are many, and share one line."""
    texts = _texts_by_place([effect for effect in found_in(seen) if effect.name in EFFECTS])
    dated = [place for place, own in texts.items() if place[0] == "times" and own == [FIXTURE_TIME]]
    lines = [f"times: the fixtures' date on {some_of(sorted(path for _, _, path in dated))}"] if dated else []
    for place in sorted(texts.keys() - set(dated), key=lambda place: (place[0], place[1] or 0, place[2])):
        name, step, _ = place
        head = f"{name} of step {step}" if step is not None and len(seen.steps) > 1 else name
        lines += [f"{head}: {line}" for line in _lines(place, texts[place], Counter()).rstrip("\n").split("\n")]
    return lines


def _texts_by_place(effects: list[Effect]) -> dict[_Place, list[str]]:
    """Masks may give several files one name, and so one place several texts."""
    texts = defaultdict(list)
    for effect in effects:
        if effect.text:
            texts[effect.name, effect.step, effect.path].append(effect.text)
    return {place: sorted(each) for place, each in texts.items()}


def _lines(place: _Place, texts: list[str], files: Counter[str]) -> str:
    name, _, path = place
    if name in OF_FILES:
        texts = texts + [EFFECTS[name].usual] * (files[path] - len(texts)) or ["no such file"]
    elif name == "tmp" and not path:
        texts = [f"{texts[0] if texts else 0} left in {{tmp}}"]
    head = f"{visible(path)}: " if path else ""
    return "".join(f"{head}{line}\n" for text in texts or [EFFECTS[name].usual] for line in text.split("\n"))


def _difference(name: str, step: int | None, ref: str, port: str, *, is_of_paths: bool) -> Difference:
    if not is_of_paths and all(len(text) <= _LONGEST_IN_SUMMARY and text.count("\n") == 1 for text in (ref, port)):
        summary = f"{name}: {visible(ref[:-1])} in the reference, {visible(port[:-1])} in the port"
        return Difference("effects", step, summary=summary)
    return Difference("effects", step, summary=name, ref=_as_bytes(ref), port=_as_bytes(port))


def _as_bytes(text: str) -> bytes:
    try:
        return to_bytes(text)
    except UnicodeEncodeError:  # a probe may report half of a surrogate pair
        return text.encode(errors="backslashreplace")

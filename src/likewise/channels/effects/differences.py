"""Where two sides' effects disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from likewise.channels.effects.names import EFFECTS, FILE, OF_FILES, judged
from likewise.core.observation import Effect
from likewise.core.text import to_bytes, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison

_LONGEST_IN_SUMMARY = 60
_Place = tuple[str, int | None, str]  # an effect's name, step and path


def effect_differences(comparison: Comparison, ref: list[Effect], port: list[Effect]) -> Iterator[Difference]:
    """A difference for each judged effect that differs in a step or in the run, and a note for each other one.

    A note holds nothing of the case, so that it is the same in every run, and a report can sum the cases up.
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
            continue
        places = [(name, step, path) for path in sorted(paths[name, step])]
        shown = [
            "".join(_lines(place, texts.get(place, []), files) for place in places)
            for texts, files in ((old, old_files), (new, new_files))
        ]
        yield _difference(name, step, *shown, is_of_paths=any(paths[name, step]))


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

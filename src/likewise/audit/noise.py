"""A reference that disagrees with itself, and the narrowest rules that would make it agree."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from likewise.audit.baseline import agree
from likewise.audit.faults import json_comparator, texts_of
from likewise.audit.findings import Remark
from likewise.audit.shapes import SHAPES, Shape
from likewise.core.case import Case, Comparator
from likewise.core.content import MB, read_content
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.observation import Observation
from likewise.core.patterns import compile_pattern
from likewise.core.text import to_text, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.json_text import parse, scalar_text
from likewise.run.trial import against_itself

_MOST_OF_A_KIND = 12
_WORD = re.compile(r"(\d+\.\d+(?:e-\d+)?|[^\W_]+)")
_NUMBER, _HEX = r"\d+(?:\.\d+)?(?:e-\d+)?", "[0-9a-f]"


class _Unordered(NamedTuple):
    stream: str


_Rule = Mask | Ignore | _Unordered
_Pair = tuple[Observation, Observation]


def noise(case: Case, pairs: list[_Pair], redacted: Callable[[Observation], Observation]) -> Iterator[Remark]:
    """Rules are drawn from redacted runs, and checked against the real ones."""
    differing = [(a, b) for a, b in pairs if not agree(case, a, b)]
    if not differing:
        return

    def enough(rules: Sequence[_Rule]) -> bool:
        return all(agree(_with(case, rules), a, b) for a, b in pairs)

    shown = [(redacted(a), redacted(b)) for a, b in differing]
    differences = [it for a, b in shown for it in against_itself(case, [a], [b]).differences]
    places = dict.fromkeys(visible(it.path or it.channel) for it in differences)
    heading = f"the reference disagrees with itself on {', '.join(list(places)[:5]) or 'a secret'}"
    rules = _candidates(case, shown, differences)
    if not enough(rules):
        yield Remark("noisy", "\n".join([f"{heading}, and no narrow rule was found", *_example(differences)]))
        return
    for rule in rules[::-1]:
        if enough(fewer := [other for other in rules if other is not rule]):
            rules = fewer
    yield Remark("noisy", "\n".join([f"{heading}; its runs agree if the case has", *_yaml(rules)]))


def _with(case: Case, rules: Sequence[_Rule]) -> Case:
    streams: dict[str, Any] = {it.stream: Comparator("unordered") for it in rules if isinstance(it, _Unordered)}
    ignores = (*case.compare.ignore, *(it for it in rules if isinstance(it, Ignore)))
    masks = (*case.masks, *(it for it in rules if isinstance(it, Mask)))
    return case._replace(masks=masks, compare=case.compare._replace(ignore=ignores, **streams))


def _candidates(case: Case, pairs: list[_Pair], differences: list[Difference]) -> list[_Rule]:
    """Narrowest first."""
    channels = {it.channel for it in differences}
    channels_masked = sorted(channels - {"exit", "check"} | ({"paths"} if channels & {"files", "databases"} else set()))
    texts = []
    for a, b in pairs:
        for channel in channels_masked:
            old, new = ([(it.where, it.text) for it in texts_of(case, run, channel)] for run in (a, b))
            texts += [(channel, *x, y) for x, (_, y) in zip(old, new, strict=False) if x[1] != y]

    def ignores(what: Literal["file", "column", "json"], targets: Iterator[str], why: str) -> list[_Rule]:
        some = [it for it in dict.fromkeys(targets) if it.isprintable()][:_MOST_OF_A_KIND]
        return [Ignore(Declaration("ignore", why, case.place, it), what, it) for it in some]

    def masks(found: Iterator[tuple[Shape, str]]) -> list[_Rule]:
        on: dict[Shape, set[str]] = {}
        for shape, channel in found:
            on.setdefault(shape, set()).add(channel)
        return [
            Mask(Declaration("mask", f"{what} varies", case.place, pattern), frozenset(where), pattern, new, numbered)
            for (what, pattern, new, numbered), where in list(on.items())[:_MOST_OF_A_KIND]
        ]

    shaped = ((it, channel) for it in SHAPES for channel, _, a, b in texts if _found(it, a) != _found(it, b))
    reordered = (channel for channel, _, a, b in texts if sorted(a.split("\n")) == sorted(b.split("\n")))
    json_paths = (
        path
        for channel, where, a, b in texts
        if channel == "result" or json_comparator(case, channel, where)
        for path in _json_paths(a, b, channel == "result")
    )
    files = (it.path.partition("/")[2] for it in differences if it.channel == "files" and it.path)
    lasting = {path.partition("/")[2] for a, b in pairs for path in a.files.keys() & b.files.keys()}
    return [
        *(_Unordered(it) for it in dict.fromkeys(reordered) if getattr(case.compare, it, None) == Comparator()),
        *ignores("json", json_paths, "this value varies"),
        *ignores("column", _columns(pairs), "this column varies"),
        *masks(shaped),
        *masks((it, channel) for channel, _, a, b in texts if channel != "databases" for it in _labelled(a, b)),
        *ignores("file", (re.sub(r"[*?[]", r"[\g<0>]", it) for it in files if it in lasting), "this file varies"),
    ]


def _found(shape: Shape, text: str) -> list[str]:
    return compile_pattern(shape.pattern).findall(text)


def _labelled(old: str, new: str) -> Iterator[Shape]:
    """A number or an id of no known shape, told by the text that comes before it."""
    for shape in SHAPES:
        if _found(shape, old) != _found(shape, new):
            old, new = (compile_pattern(shape.pattern).sub("\0", text) for text in (old, new))
    for lines in zip(old.split("\n"), new.split("\n"), strict=False):
        a, b = map(_WORD.split, lines)
        if a == b or a[::2] != b[::2]:
            continue
        label, anchor = "", "^"
        for gap, x, y in zip(a[::2], a[1::2], b[1::2], strict=False):
            label += gap
            if x == y:
                label += x
                continue
            near = re.search(r"(?:[^\W\d]+[^\w\0]{0,4}|[^\w\0]{0,4})\Z", label[-60:])
            start = near[0] if near else ""
            before = anchor * (start == label) + re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", start).replace("\t", r"\t")
            if before.isprintable() and (value := _value_shape(x, y, labelled=bool(re.search(r"\w", start)))):
                yield value._replace(pattern=(before if before in ("", "^") else f"(?<={before})") + value.pattern)
            label, anchor = "", ""


def _value_shape(x: str, y: str, *, labelled: bool) -> Shape | None:
    if re.fullmatch(_NUMBER, x) and re.fullmatch(_NUMBER, y):
        return Shape("a number", _NUMBER if "." in x + y else r"\d+", "0")
    if len(x) == len(y) >= 6 and re.fullmatch(f"{_HEX}+", x + y):
        return Shape("a hex id", rf"{_HEX}{{{len(x)}}}(?!{_HEX})", "<ID>", numbered=True)
    if labelled and len(x) == len(y) >= 6:
        return Shape("a random name", rf"\w{{{len(x)}}}\b", "<NAME>", numbered=True)
    return None


def _json_paths(old: str, new: str, is_reply: bool) -> Iterator[str]:
    def walk(a: Any, b: Any, path: str) -> Iterator[str]:
        if isinstance(a, dict) and isinstance(b, dict):
            for key in sorted(a.keys() & b.keys()):
                step = f".{key}" if key.isidentifier() and key.isascii() else f"[{scalar_text(key)}]"
                yield from walk(a[key], b[key], path + step)
        elif isinstance(a, list) and isinstance(b, list):
            below = [list(walk(x, y, "")) for x, y in zip(a, b, strict=False)]
            counts = Counter(rest for paths in below for rest in paths)
            for at, paths in enumerate(below):
                yield from (f"{path}[{'*' if rest and counts[rest] > 1 else at}]{rest}" for rest in paths)
        elif a != b:
            yield path

    for texts in [(old, new), *zip(old.split("\n"), new.split("\n"), strict=False)]:
        try:
            a, b = (parse(text.encode()) for text in texts)
        except ValueError:
            continue
        if is_reply:
            a, b = a.get("value"), b.get("value")
        yield from (path for path in walk(a, b, "$") if path != "$")
        if texts == (old, new):
            return


def _columns(pairs: list[_Pair]) -> Iterator[str]:
    for a, b in pairs:
        for path in sorted(a.databases.keys() & b.databases.keys()):
            for name, old in a.databases[path].tables.items():
                new = b.databases[path].tables.get(name)
                if new and new.columns == old.columns:
                    for at, column in enumerate(old.columns):
                        if Counter(row[at] for row in old.rows) != Counter(row[at] for row in new.rows):
                            yield f"{name}.{column}"


def _example(differences: list[Difference]) -> list[str]:
    for difference in differences[:1]:
        texts = [to_text(read_content(it, MB)) for it in (difference.ref, difference.port)]
        if texts[0] == texts[1]:
            return [difference.summary]
        first = next((at for at, (x, y) in enumerate(zip(*texts, strict=False)) if x != y), min(map(len, texts)))
        start = max(0, first - 20)
        return [f"{when}: {visible(it[start : start + 70])}" for when, it in zip(("once", "then"), texts, strict=True)]
    return []


def _yaml(rules: list[_Rule]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    masks = [
        f"{{on: [{', '.join(sorted(it.on))}], pattern: {quoted(it.pattern)}, replace: {quoted(it.replace)}, "
        f"{'numbered: true, ' * it.numbered}why: {it.declaration.why}}}"
        for it in rules
        if isinstance(it, Mask)
    ]
    ignores = [f"{{{it.what}: {quoted(it.target)}, why: {it.declaration.why}}}" for it in rules if type(it) is Ignore]
    compare = [f"{it.stream}: unordered" for it in rules if isinstance(it, _Unordered)]
    compare += [f"ignore: [{', '.join(ignores)}]"] * bool(ignores)
    if masks:
        yield f"normalize: [{', '.join(masks)}]"
    if compare:
        yield f"compare: {{{', '.join(compare)}}}"

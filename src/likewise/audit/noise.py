"""A reference that disagrees with itself, and the narrowest rules that would make it agree."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from likewise.audit.baseline import agree
from likewise.audit.faults import comparator_name_at, texts_of
from likewise.audit.findings import Remark
from likewise.audit.looks import LOOKS, Look
from likewise.core.case import Case, Comparator
from likewise.core.content import MB, read_content
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.observation import Observation
from likewise.core.patterns import compile_pattern
from likewise.core.text import to_text, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.json_text import parse, scalar_text
from likewise.judge.steadying import Rule, rules_as_yaml
from likewise.run.trial import against_itself
from likewise.table import TABLES

_MOST_OF_A_KIND = 12
_WORD = re.compile(r"(\d+\.\d+(?:e-\d+)?|[^\W_]+)")
_NUMBER, _HEX = r"\d+(?:\.\d+)?(?:e-\d+)?", "[0-9a-f]"


class _Unordered(NamedTuple):
    stream: str


_Rule = Rule | _Unordered
_Pair = tuple[Observation, Observation]


def noise(case: Case, pairs: list[_Pair], redacted: Callable[[Observation], Observation]) -> Iterator[Remark]:
    """A finding if the runs disagree. Its rules are drawn from redacted runs, and checked against the real ones."""
    differing = [(a, b) for a, b in pairs if not agree(case, a, b)]
    if not differing:
        return

    def enough(rules: Sequence[_Rule]) -> bool:
        return all(agree(_with(case, rules), a, b) for a, b in pairs)

    shown = [(redacted(a), redacted(b)) for a, b in differing]
    differences = [each for a, b in shown for each in against_itself(case, [a], [b]).differences]
    places = dict.fromkeys(visible(each.path or each.channel) for each in differences)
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
    streams: dict[str, Any] = {rule.stream: Comparator("unordered") for rule in rules if isinstance(rule, _Unordered)}
    ignores = (*case.compare.ignore, *(rule for rule in rules if isinstance(rule, Ignore)))
    masks = (*case.masks, *(rule for rule in rules if isinstance(rule, Mask)))
    return case._replace(masks=masks, compare=case.compare._replace(ignore=ignores, **streams))


def _candidates(case: Case, pairs: list[_Pair], differences: list[Difference]) -> list[_Rule]:
    """The rules that may help, narrowest first."""
    channels = {each.channel for each in differences}
    if "databases" in channels:  # a database is a file too, and has a path
        channels.add("paths")
    words = {word for channel in TABLES.channels for word in channel.masks if channels & {channel.name, word}}
    texts = [
        (word, old.where, old.text, new.text)
        for a, b in pairs
        for word in sorted(words)
        for old, new in zip(texts_of(case, a, word), texts_of(case, b, word), strict=False)
        if old.text != new.text
    ]

    def ignores(what: Literal["file", "column", "json"], targets: Iterator[str], why: str) -> list[_Rule]:
        some = [target for target in dict.fromkeys(targets) if target.isprintable()][:_MOST_OF_A_KIND]
        return [Ignore(Declaration("ignore", why, case.place, target), what, target) for target in some]

    def masks(found: Iterator[tuple[Look, str]]) -> list[_Rule]:
        on: dict[Look, set[str]] = {}
        for look, channel in found:
            on.setdefault(look, set()).add(channel)
        return [
            Mask(Declaration("mask", f"{what} varies", case.place, pattern), frozenset(where), pattern, new, numbered)
            for (what, pattern, new, numbered), where in list(on.items())[:_MOST_OF_A_KIND]
        ]

    known = ((look, channel) for look in LOOKS for channel, _, a, b in texts if _found(look, a) != _found(look, b))
    reordered = (channel for channel, _, a, b in texts if sorted(a.split("\n")) == sorted(b.split("\n")))
    json_paths = (
        path
        for channel, where, a, b in texts
        if comparator_name_at(case, channel, where, a) in ("json", "jsonl")
        for path in _json_paths(a, b, channel == "result")
    )
    files = (each.path.partition("/")[2] for each in differences if each.channel == "files" and each.path)
    lasting = {path.partition("/")[2] for a, b in pairs for path in a.files.keys() & b.files.keys()}
    return [
        *(
            _Unordered(stream)
            for stream in dict.fromkeys(reordered)
            if getattr(case.compare, stream, None) == Comparator()
        ),
        *ignores("json", json_paths, "this value varies"),
        *ignores("column", _columns(pairs), "this column varies"),
        *masks(known),
        *masks((look, channel) for channel, _, a, b in texts if channel != "databases" for look in _labelled(a, b)),
        *ignores("file", (re.sub(r"[*?[]", r"[\g<0>]", path) for path in files if path in lasting), "this file varies"),
    ]


def _found(look: Look, text: str) -> list[str]:
    return compile_pattern(look.pattern).findall(text)


def _labelled(old: str, new: str) -> Iterator[Look]:
    """A number or an id of no known look, told by the text that comes before it."""
    for look in LOOKS:
        if _found(look, old) != _found(look, new):
            old, new = (compile_pattern(look.pattern).sub("\0", text) for text in (old, new))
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
            escaped = re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", start).replace("\t", r"\t")
            before = anchor + escaped if start == label else escaped
            if before.isprintable() and (value := _look_of(x, y, labelled=bool(re.search(r"\w", start)))):
                yield value._replace(pattern=(before if before in ("", "^") else f"(?<={before})") + value.pattern)
            label, anchor = "", ""


def _look_of(x: str, y: str, *, labelled: bool) -> Look | None:
    if re.fullmatch(_NUMBER, x) and re.fullmatch(_NUMBER, y):
        return Look("a number", _NUMBER if "." in x + y else r"\d+", "0")
    if len(x) == len(y) >= 6 and re.fullmatch(f"{_HEX}+", x + y):
        return Look("a hex id", rf"{_HEX}{{{len(x)}}}(?!{_HEX})", "<ID>", numbered=True)
    if labelled and len(x) == len(y) >= 6:
        return Look("a random name", rf"\w{{{len(x)}}}\b", "<NAME>", numbered=True)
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
        texts = [to_text(read_content(content, MB)) for content in (difference.ref, difference.port)]
        if texts[0] == texts[1]:
            return [difference.summary]
        first = next((at for at, (x, y) in enumerate(zip(*texts, strict=False)) if x != y), min(map(len, texts)))
        start = max(0, first - 20)
        return [
            f"{when}: {visible(text[start : start + 70])}" for when, text in zip(("once", "then"), texts, strict=True)
        ]
    return []


def _yaml(rules: list[_Rule]) -> Iterator[str]:
    return rules_as_yaml(
        [rule for rule in rules if isinstance(rule, Mask)],
        [rule for rule in rules if isinstance(rule, Ignore)],
        [f"{rule.stream}: unordered" for rule in rules if isinstance(rule, _Unordered)],
    )

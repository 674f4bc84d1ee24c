"""The shape of a changed hunk: what was done to its text, less what belongs to the one case."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from likewise.explain.diff import changes_between
from likewise.explain.spelling import spelt

TOKEN = re.compile(r"\w+|[^\w\s]")
_WORD = re.compile(r"\w+")
_PROSE_WORD = re.compile(r"\w+(?:(?<=n)'t\b)?")  # or the t of "can't" would be data wherever the input has a t
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_MOST_WORDS = 12  # output with more new words than a message has is data
_LONGEST_HUNK = 20_000
_ESCAPES = dict(zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True))
_VAGUE = {
    "bytes": "other bytes",
    "numbers": "other numbers",
    "values": "other values",
    "order": "words in another order",
    "changed": "lines changed",
    "missing": "lines missing",
    "added": "lines added",
    "unsorted": "more changes than can be sorted by cause",
}


class Shape(NamedTuple):
    """One kind of change. `kind` and `tokens` tell it from others, and `text` is for the reader."""

    kind: str
    text: str
    tokens: tuple[str, ...] = ()

    @property
    def vague(self) -> bool:
        return self.kind in _VAGUE

    @property
    def is_of_member(self) -> bool:
        return self.kind.startswith("member-")


def vague_shape(kind: str) -> Shape:
    return Shape(kind, _VAGUE[kind])


def is_data(token: str, given: frozenset[str]) -> bool:
    """Whether a token belongs to the one case: it has a digit, or is among those `given` in the case's input."""
    return token.lower() in given or any(map(str.isdigit, token))


def general(text: str, given: frozenset[str]) -> str:
    """The text with a star for each run of data."""
    text = re.sub(r"\b\d+(?:,\d{3})* (byte|file|line|name|row|time)s?\b", r"N \1s", text)
    text = _PROSE_WORD.sub(lambda word: "*" if is_data(word[0], given) else word[0], text)
    return re.sub(r"\*(\W{0,2}\*)+", "*", text)


def shapes_of(old: Sequence[str], new: Sequence[str], given: frozenset[str], *, is_message: bool) -> list[Shape]:
    """Every kind of change that turns the `old` lines into the `new`. There is always one."""
    if len(old) == len(new) > 1 and not is_message and _letters(old) != _letters(new):
        pairs = [([before], [after]) for before, after in zip(old, new, strict=True) if before != after]
        return [shape for pair in pairs for shape in shapes_of(*pair, given, is_message=is_message)]
    before, after = "".join(old), "".join(new)
    if "".join(before.split()) == "".join(after.split()):
        return list(_spacing(old, new))
    if max(len(before), len(after)) > _LONGEST_HUNK:
        return [_any_change(before, after)]
    if _unescaped(before) == after:
        return [Shape("unescaped", "a backslash escape is turned into its character")]
    if _unescaped(after) == before:
        return [Shape("escaped", "a character is written as a backslash escape")]
    if before.lower() == after.lower():
        return [Shape("case", "letter case")]
    if before and after and _without_numbers(before) == _without_numbers(after):
        return [vague_shape("numbers")]
    if _letters(old) == _letters(new) and before.strip() and after.strip():
        if re.findall(_NUMBER, before) != re.findall(_NUMBER, after):  # a sign or a decimal point is no mere mark
            return [_punctuation(old, new), vague_shape("numbers")]
        return [_punctuation(old, new)]
    return _wording(before, after, given, is_message)


def member_shapes(old: Sequence[str], new: Sequence[str], given: frozenset[str]) -> list[Shape]:
    """A shape for each member of an object that a hunk adds or drops. Empty if the hunk does anything else."""
    lines = old or new
    if old and new:
        return []
    depth = min(len(line) - len(line.lstrip()) for line in lines)
    outermost = [line[depth:] for line in lines if line[depth:][:1] not in (" ", "}", "]")]
    names = [found[1] for line in outermost if (found := re.match(r'"([^\W\d]\w*)": ', line))]
    if len(names) < len(outermost) or any(name.lower() in given for name in names):
        return []
    how = "missing" if old else "added"
    return [Shape(f"member-{how}", f"member {name} {how}", (name,)) for name in names]


def _words(lines: Sequence[str]) -> list[str]:
    return _WORD.findall("".join(lines))


def _letters(lines: Sequence[str]) -> str:
    return "".join(_words(lines))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)


def _without_numbers(text: str) -> str:
    return re.sub(_NUMBER, "0", text)


def _any_change(before: str, after: str) -> Shape:
    return vague_shape("changed" if before and after else "missing" if before else "added")


def _spacing(old: Sequence[str], new: Sequence[str]) -> Iterator[Shape]:
    """The shapes of a hunk in which only whitespace differs."""
    inked_old, inked_new = ([line for line in lines if line.strip()] for lines in (old, new))
    if more := (len(new) - len(inked_new)) - (len(old) - len(inked_old)):
        yield Shape("blank-added", "blank line added") if more > 0 else Shape("blank-missing", "blank line missing")
    if ["".join(line.split()) for line in inked_old] != ["".join(line.split()) for line in inked_new]:
        yield _breaks(inked_old, inked_new)
    elif inked_old != inked_new:
        for before, after in zip(inked_old, inked_new, strict=True):
            yield from _spacing_in_line(before, after)
    elif not more:
        yield Shape("blank-other", "blank lines moved, or with other spaces")


def _breaks(old: Sequence[str], new: Sequence[str]) -> Shape:
    if len(old) == len(new):
        return Shape("rewrapped", "lines broken elsewhere")
    return Shape("split", "lines split") if len(new) > len(old) else Shape("joined", "lines joined")


def _spacing_in_line(before: str, after: str) -> Iterator[Shape]:
    old, new = before.strip(), after.strip()
    (old_start, _, old_end), (new_start, _, new_end) = before.partition(old), after.partition(new)
    if old_start != new_start:
        yield Shape("indentation", "indentation")
    if old_end.endswith("\n") != new_end.endswith("\n"):
        yield Shape("final-newline", "the final newline")
    if ("\r" in old_end) != ("\r" in new_end):
        yield Shape("line-ending", "the line ending (CRLF or LF)")
    if old_end.rstrip("\r\n") != new_end.rstrip("\r\n"):
        yield Shape("trailing", "trailing space")
    if old == new:
        return
    if old.split() == new.split():
        yield Shape("width", "the width of spacing")
    elif _words([old]) != _words([new]):
        yield Shape("words-apart", "words run together or apart")
    else:
        more = len(new.split()) - len(old.split())
        how = "added" if more > 0 else "missing" if more else "moved"
        yield Shape(f"space-{how}", f"space {how} beside punctuation")


def _punctuation(old: Sequence[str], new: Sequence[str]) -> Shape:
    """The shape of a hunk that has the same letters in the same order."""
    before, after = ("".join("".join(lines).split()) for lines in (old, new))
    changes = changes_between(before, after)
    lost = Counter(token for start, end, _, _ in changes for token in before[start:end])
    gained = Counter(token for _, _, start, end in changes for token in after[start:end])
    if lost == gained:
        marks = sorted(token for token in lost if not _WORD.match(token))
        shape = Shape("marks-moved", f"moves {_listed(marks) or 'punctuation'}", tuple(marks))
    else:
        shape = _exchange("marks", sorted(lost - gained), sorted(gained - lost))
    if len(old) == len(new):
        return shape
    breaks = _breaks(old, new)
    return Shape(f"{shape.kind}-{breaks.kind}", f"{breaks.text}, {shape.text}", shape.tokens)


def _wording(before: str, after: str, given: frozenset[str], is_message: bool) -> list[Shape]:
    """The shapes of a hunk whose words differ. A value that changes along with a label is a cause of its own."""
    old, new = _PROSE_WORD.findall(before), _PROSE_WORD.findall(after)
    if old and sorted(old) == sorted(new):
        return [vague_shape("order")]
    only_old, only_new = list(Counter(old) - Counter(new)), list(Counter(new) - Counter(old))
    lost, gained = ([word for word in words if not is_data(word, given)] for words in (only_old, only_new))
    if not (lost or gained) or (not is_message and len(lost + gained) > _MOST_WORDS):
        return [_any_change(before, after)]
    is_other_value = _values_differ(before, after, given, is_message)
    if not (is_message or is_other_value):  # a value that only one side prints
        lost += ["*"] if len(lost) < len(only_old) else []
        gained += ["*"] if len(gained) < len(only_new) else []
    text = " -> ".join(_gist(text, given, is_message) for text in (before, after))
    shape = _exchange("words", lost, gained)._replace(text=text)
    return [shape, vague_shape("values")] if is_other_value else [shape]


def _gist(text: str, given: frozenset[str], is_message: bool) -> str:
    """The first line, in quotes. A long message may end with its point, as a traceback does, and then that follows."""
    first, *others = text.strip().split("\n")
    ending = [line for line in others[-1:] if is_message and re.match(r"\S+: ", line)]
    return f'"{_listed([" … ".join(general(line, given) for line in (first, *ending))])}"' if first else "nothing"


def _values_differ(before: str, after: str, given: frozenset[str], is_message: bool) -> bool:
    """Whether both texts hold data, and not the same."""
    words = (re.findall(rf"{_NUMBER}(?!\w)|{_PROSE_WORD.pattern}", text) for text in (before, after))
    old, new = ([word for word in each if is_data(word, given)] for each in words)
    if not is_message:
        return bool(old and new) and old != new
    # Two messages seldom quote as much of the input, or in the same order, and long ones share its words by chance.
    if "\n" in before.strip() + after.strip():
        old, new = ([word for word in each if re.fullmatch(_NUMBER, word)] for each in (old, new))
    return bool(set(old) - set(new) and set(new) - set(old))


def _exchange(kind: str, lost: Sequence[str], gained: Sequence[str]) -> Shape:
    text = " and ".join(f"{verb} {_listed(tokens)}" for verb, tokens in (("lacks", lost), ("has", gained)) if tokens)
    return Shape(kind, text, (*lost, "", *gained))


def _listed(tokens: Iterable[str]) -> str:
    return spelt(" ", " ".join(tokens)[:200]).text

"""Values that may fit a flag or an operand, going by what help calls it. The reference says which really do."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.surface.help.flag import read_synopsis
from likewise.surface.help.reader import Flag

# A value that names one of these gets it in the sandbox.
VALUE_FILE, VALUE_FOLDER = "value.txt", "folder"

_NUMBERS = ("2", "1", "0", "-1", "+2", "3", "100", "1K", "-0", "010", "1b", "1kB", "1.5", "-100")
_TEXTS = ("a", ",", "ab", "", " ", "é", "\\n", "a-z", "1", "%s", "$&", "𐐨", "__proto__")
_ANYTHING = ("2", "a", ",", "0", "1", "-1", "", VALUE_FILE, "$&𐐨")
_FAMILIES = (
    ("key|keydef|pos", ("2", "2,2n", "1,1", "2,2", "1.2", "2,2r", "2b", "1,1f", "3,3g", "1.2,1.3", "a")),
    ("list|range|fields|columns|cols", ("1", "2", "1,3", "2-", "-2", "1-2", "3,1", "2-3,1-2", "9", "0")),
    ("sep|separator|delim|delimiter|char|character|c", (",", " ", ":", "\t", "a", "", "\\0", "\\t", "é", "ab")),
    ("format|fmt|template", ("%s", "%g", "%d\\n", "%.2f", "%05g", "%5s|", "%x", "%e", "%b", "%q", "+%Y", "a", "json")),
    ("dir|directory|folder", (VALUE_FOLDER, ".", "missing")),
    ("file|filename|path|f|r?file[0-9]|input|output|source|dest|target", (VALUE_FILE, "new.txt", "-", VALUE_FOLDER)),
    ("pattern|regexp?|re|bre|expr|expression|glob|filter", ("a", ".", "^a", "[0-9]+", "b$", "a|b", "\\w", "*", "")),
    (
        "n|k|n[a-z]?um|number|int|integer|float|count|size|bytes|lines|width|length|depth|level|max|min|limit|offset"
        "|first|last|start|end|step|increment|seconds",
        _NUMBERS,
    ),
    ("name|suffix|prefix", ("a.txt", ".txt", "dir/a.txt", "a", "/", "dir/", "a//b//", "", "é")),
    ("string|str|text|set|word|arg|argument", _TEXTS),
)
_LISTED_WORD = re.compile(r"(?:[:,{|]| or) ?['\"]?([a-z][a-z0-9-]+)(?=['\"]?(?:[,(}|]| -\w| \(| or |\.?$))")
_MOST_DESCRIBED, _MOST_WRITTEN = 8, 3


class Use(NamedTuple):
    """One spelling of a flag, with a value if it takes one, as words for a command line."""

    spelling: str
    words: tuple[str, ...]


def values_for(name: str, description: str = "") -> tuple[str, ...]:
    """The values of the first family that a word of the name stands for, or else a word of the description."""
    for text in (name, description):
        for word in re.findall(r"[a-z][a-z0-9]*", text.lower()):
            for names, values in _FAMILIES:
                if (text is name or len(word) > 2) and re.fullmatch(f"(?:{names})s?[0-9]?", word):
                    return values
    return _ANYTHING


def names_a_file(name: str) -> bool:
    return values_for(name)[0] in (VALUE_FILE, VALUE_FOLDER)


def written_values(flag: Flag, lines: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The first few values that these command lines give the flag, in any of its spellings."""
    values, attached = list[str](), tuple(f"{spelling}=" for spelling in flag.spellings)
    for line in lines:
        values += (word.partition("=")[2] for word in line if word.startswith(attached))
        values += (value for word, value in pairwise(line) if word in flag.spellings and not flag.optional)
    return tuple(dict.fromkeys(values))[:_MOST_WRITTEN]


def uses_of(flag: Flag, spelling: str, written: Sequence[str] = ()) -> list[Use]:
    """The ways to pass a flag, likeliest first. Every value comes in one form, and the first two in both."""
    bare, is_long = Use(spelling, (spelling,)), len(spelling) > 2
    if flag.placeholder is None:
        return [bare]
    if flag.values > 1:
        names = (flag.placeholder.split() * flag.values)[: flag.values]
        columns = [values_for(name) for name in names]
        # The first of several values is often a name, for which a letter is safest.
        rows = [("a", *(column[0] for column in columns[1:])), *zip(*columns, strict=False)]
        return [Use(spelling, (spelling, *row)) for row in rows]
    described = _LISTED_WORD.findall(flag.description)[:_MOST_DESCRIBED]
    guessed = values_for(flag.placeholder, flag.description) + (values_for(spelling)[:2] if is_long else ())
    if values_for(flag.placeholder) == _ANYTHING:  # a word of the description may mislead
        guessed += _ANYTHING[:3]
    uses = [bare] if flag.optional else []
    values = (*written, *(flag.choices or (*guessed[:2], *described, *guessed[2:])))
    for at, value in enumerate(dict.fromkeys(values)):
        attached = [(f"{spelling}={value}",)] if is_long else [(spelling + value,)] if value else []
        forms: list[tuple[str, ...]] = [*attached] if flag.optional else [*attached, (spelling, value)]
        uses += [Use(spelling, words) for words in (forms if is_long else forms[::-1])[: 2 if at < 2 else 1]]
    return uses


def flag_by_hand(text: str) -> tuple[tuple[str, ...], Flag]:
    """The subcommand and the flag that a `--flag` names."""
    parts = re.fullmatch(r"((?:\w[\w.-]*/)*)(-.+)", text.strip())
    if not (parts and (flag := read_synopsis(parts[2], 1))):
        raise LikewiseError(f"--flag {text}: should look like -x, --width=N or add/--force")
    return tuple(parts[1].split("/")[:-1]), flag

"""Help that sets several flags on a line: in columns, in boxes, or as a bare run without descriptions."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from likewise.surface.help.flag import LONGEST_SYNOPSIS, WORD, Flag, read_synopsis

_GAP = re.compile(r"\s{2,}|\t")
_FLAG = re.compile(r"--?[^\W_][\w-]*")
_FLAG_WORD = re.compile(rf"{_FLAG.pattern}(?:\|{_FLAG.pattern})*(?:\[?=[A-Z<\[{{].*)?")
_PLACEHOLDER = re.compile(r"[A-Z][A-Z\d_]*(?:\[.*|\.\.\.)?|[<\[{].+")
_PUNCTUATION = ("(", ")", "!", ",", ";", "+", "{}", "|")
_DESCRIBED = re.compile(r"\s*[-+]\S+(?: \S+)*?(?:\s{2,}[^\s-]| [A-Za-z]{2,} \S)")
_CROWDED = re.compile(r"^(-\S+(?: [A-Z]+\b\S*| \[\S+\])?) (?=\S)")
_BOX_TITLE = re.compile(r"[╭┌]─+ (.+?) ─+[╮┐]")
_BOX_ROW = re.compile(r"│ (?:\*  )?(.*)│")
_BOX_TYPE = re.compile(r"([A-Z]+(?: [A-Z]+)*|<.+?>|\[\S*[|%]\S*\])(?:\.\.\.)?(?: \[\S+\])?")


def run_of_flags(line: str) -> list[Flag]:
    """The flags of a line with nothing but flags and placeholders, such as `-empty -name PATTERN -newer FILE`."""
    if len(line) > LONGEST_SYNOPSIS or re.search(r"\S, ", line):  # commas join the spellings of one flag
        return []
    synopses: list[str] = []
    for cell in _GAP.split(line.strip()):
        words = [word for word in WORD.findall(cell) if word not in _PUNCTUATION]
        for word in words:
            if _FLAG_WORD.fullmatch(word):
                synopses.append(word)
            elif not _PLACEHOLDER.fullmatch(word):
                return []
            elif _FLAG_WORD.fullmatch(words[0]):  # `EXPR -and EXPR` has operands, not values
                synopses[-1] += f" {word}"
    flags = [flag for synopsis in synopses if (flag := read_synopsis(synopsis, plain_words=0))]
    long = [flag for flag in flags if max(map(len, flag.spellings)) > 2]
    # Short flags beside one long flag are its other spellings.
    return flags if len(long) > 1 or (len(flags) > 1 and not line.lstrip().startswith("-")) else []


def without_columns(lines: list[str]) -> Iterator[str]:
    """The lines, with a list that is set in columns put in one. A column shows as flags one below the other."""
    for _, group in groupby(lines, key=bool):
        block = list(group)
        starts = Counter(start for line in block for start in _column_starts(line))
        columns = sorted(start for start, count in starts.items() if count > 1)
        for line in block:
            cuts = [at for at in columns if line[at - 1 : at] == " " and _FLAG.match(line, at)]
            indent = line[: len(line) - len(line.lstrip())]
            if not (columns and (cuts or indent) and _DESCRIBED.match(line[: min(cuts, default=200)])):
                yield line
                continue
            for start, end in pairwise([0, *cuts, len(line)]):
                cell = line[start:end].strip()
                yield indent + (cell if _GAP.search(cell) else _CROWDED.sub(r"\1  ", cell))


def _column_starts(line: str) -> list[int]:
    """Where a described flag follows another one's description."""
    starts = (gap.end() for gap in re.finditer(r"  (?=--?\w)", line[:200]))
    return [at for at in starts if _DESCRIBED.match(line[:at]) and _DESCRIBED.match(line[at:200])]


def without_box(line: str) -> str:
    """A line of the boxed tables that Typer and rich-click draw, as click would write it."""
    if title := _BOX_TITLE.fullmatch(line):
        return f"{title[1]}:"
    if not (row := _BOX_ROW.fullmatch(line)):
        return line
    cells = _GAP.split(row[1].strip())
    names = []
    while cells and all(map(_FLAG.fullmatch, cells[0].split(","))) and not row[1].startswith(" " * 8):
        names.append(cells.pop(0))
    if not names:
        return f"  {row[1].rstrip()}"
    kind = _BOX_TYPE.fullmatch(cells[0]) if cells else None
    value = f" {kind[1]}" if kind and kind[1] != "<bool>" else ""
    return f"  {', '.join(names)}{value}  {' '.join(cells[1:] if kind else cells)}".rstrip()

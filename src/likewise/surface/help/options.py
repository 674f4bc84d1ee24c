"""The flags that help lists, told from prose by their layout."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from likewise.surface.help.flag import LONGEST_SYNOPSIS, Flag, read_synopsis
from likewise.surface.help.rows import run_of_flags, without_columns

_CELL = re.compile(r"[^ \t]+(?: [^ \t]+)*")
_SECOND_COLUMN = re.compile(r"(?<=\s)(?:-\w|--\w[\w-]*)(?: [A-Z]\S{0,30})?(?:  |\t)\s*\w")
_OTHER_SPELLING = re.compile(r"--|-[a-z][a-z-]+(?:  |\t)")
_HEADING = re.compile(r".*:|\s*[A-Z]\w*(?: \w+)?")
_EXAMPLES = re.compile(r"(?:\w+ )?examples?(?: \w+)?:|EXAMPLES?", re.IGNORECASE)
_SHORT_WIDTH = len("-x, ")


class _Entry(NamedTuple):
    flag: Flag
    margin: int  # a line indented further than this goes on with the description
    column: int | None  # where the description starts, if on the flag's line
    words: list[str]


def indent_of(line: str) -> int:
    return _width(line[: len(line) - len(line.lstrip())])


def _width(text: str) -> int:
    return len(text.expandtabs())


def listed_flags(lines: list[str]) -> list[Flag]:
    entries: list[_Entry] = []
    current: _Entry | None = None
    previous = ""
    column: int | None = None
    for line in _joined(without_columns(list(_without_examples(lines)))):
        if line:
            indent = indent_of(line)
            wraps = current is not None and indent >= min(current.margin + 1, current.column or indent + 1)
            in_prose = not current and bool(previous) and not previous.endswith(":") and indent_of(previous) == indent
            if run := run_of_flags(line):
                is_list = current or not previous or _HEADING.fullmatch(previous)
                margin = indent + _SHORT_WIDTH
                found = [_Entry(flag=flag, margin=margin, column=None, words=[]) for flag in run if is_list]
            else:
                found = list(_read_line(line, column, in_prose, in_list=indent > 0 or bool(current and previous)))
            if found and (not wraps or (column and found[0].column == column == (current and current.column))):
                entries += found
                current = found[-1]
                column = found[0].column or column
            elif current and (wraps or (not current.words and indent > indent_of(previous))):
                current.words.extend(line.split())
            else:
                current = None
        previous = line
    return [entry.flag._replace(description=" ".join(entry.words)) for entry in entries]


def _without_examples(lines: list[str]) -> Iterator[str]:
    heading: int | None = None
    for line in lines:
        if _EXAMPLES.fullmatch(line.strip()):
            heading = indent_of(line)
        elif heading is not None and line and (indent_of(line) <= heading or re.fullmatch(r" *\w[\w ]*:", line)):
            heading = None
        yield line if heading is None else ""


def _joined(lines: Iterator[str]) -> Iterator[str]:
    """The lines, joined where one flag's spellings run over several."""
    held = ""
    for line in lines:
        if held and line.lstrip().startswith("-"):
            line = f"{held} {line.lstrip()}"
        elif held:
            yield held
        held = line if line.endswith(",") and read_synopsis(line.strip(), 0) and len(line) < 200 else ""
        if not held:
            yield line
    yield held


def _read_line(line: str, column: int | None, in_prose: bool, in_list: bool) -> Iterator[_Entry]:
    """The entries on a line: none, one, or more when the list is set in columns."""
    if not line.lstrip().startswith("-"):
        return
    flag, end = _read_cells(line)
    if flag and in_prose and end == len(line) and len(flag.spellings) == 1:
        return
    if not flag and in_list and not in_prose:
        flag, end = _read_crowded(line, column)
    if not flag:
        return
    indent, synopsis = indent_of(line), line[:end].strip()
    margin = max(indent + (0 if line.lstrip().startswith("--") else _SHORT_WIDTH), 2 + _SHORT_WIDTH)
    description = line[end:].lstrip()
    column = _width(line[: len(line) - len(description)]) if description else None
    while len(description) < 200 and (beside := _SECOND_COLUMN.search(description)):
        other, end = _read_cells(description[beside.start() :])
        if not other:
            break
        yield _Entry(flag=flag, margin=margin, column=column, words=description[: beside.start()].split())
        flag, description = other, description[beside.start() + end :].lstrip()
    # `--upper / --lower` is a switch with two senses, which are two flags.
    senses = [sense for half in synopsis.split(" / ") if (sense := read_synopsis(half, plain_words=0))]
    words = description.split()
    for sense in senses if len(senses) == 2 and not flag.values else [flag]:
        yield _Entry(flag=sense, margin=margin, column=column, words=words)


def _read_cells(line: str) -> tuple[Flag | None, int]:
    """A flag that a gap sets off from its description, and where it ends. Each spelling may have its own column."""
    flag, end, cells = None, 0, list[str]()
    for cell in _CELL.finditer(line, 0, LONGEST_SYNOPSIS):
        if cells and not _OTHER_SPELLING.match(line, cell.start()):
            break
        cells.append(cell[0].rstrip(","))
        longer = read_synopsis(", ".join(cells), plain_words=2 if len(cells) == 1 else 1)
        if not longer:
            break
        flag, end = longer, cell.end()
    return flag, end


def _read_crowded(line: str, column: int | None) -> tuple[Flag | None, int]:
    """A flag with only one space before its description."""
    start = len(line) - len(line.lstrip())
    spaces = [space.start() for space in re.finditer(r"(?<=[^\s,]) (?=\S)", line[:200])]
    for end in spaces:
        if _width(line[: end + 1]) == column and (flag := read_synopsis(line[start:end], plain_words=2)):
            return flag, end
    for end in reversed(spaces[:8]):
        flag = read_synopsis(line[start:end], plain_words=0)
        # A sentence may open with a flag too, so it takes a sign: a list around it, or a capital after it.
        if flag and (line[end + 1].isupper() or len(flag.spellings) > 1 or (column and _width(line[:end]) >= column)):
            return flag, end
    return None, 0

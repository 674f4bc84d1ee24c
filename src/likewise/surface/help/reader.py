"""What a program says of itself in `--help`: its flags, their values and its subcommands."""

import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.surface.help.flag import Flag, literal_value, with_described_choices
from likewise.surface.help.options import listed_flags
from likewise.surface.help.rows import without_box
from likewise.surface.help.subcommands import subcommands
from likewise.surface.help.usage import split_usage, usage_flags

__all__ = ["Flag", "Help", "read_help", "survey_help"]

MAX_DEPTH = 6
MAX_SUBCOMMANDS = 1000

_STYLING = re.compile(r"\x1b\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|.\x08|\ufeff")
_LEADER = re.compile(r"(?<=  )\.+(?=  )")  # dots that lead the eye to the next column


class Help(NamedTuple):
    flags: tuple[Flag, ...]
    subcommands: tuple[str, ...]
    usage: str


def read_help(text: str) -> Help:
    """What a text says, with each spelling in one flag only. Text that is not help says nothing."""
    plain = _LEADER.sub(lambda dots: " " * len(dots[0]), _STYLING.sub("", text))
    usage, lines = split_usage([without_box(line.rstrip()) for line in plain.splitlines()])
    flags = [sense for flag in _merged(listed_flags(lines), usage) for sense in _senses(flag)]
    return Help(tuple(map(with_described_choices, flags)), subcommands(lines, usage), usage)


def _senses(flag: Flag) -> list[Flag]:
    """Splits `--x` from `--no-x`: they share a row, but proving one says nothing of the other."""
    names = set(flag.spellings)
    off = {name for name in names if name.startswith("--no") and f"--{name[4:].removeprefix('-')}" in names}
    if not off:
        return [flag]
    on = flag._replace(spellings=tuple(name for name in flag.spellings if name not in off))
    return [on, Flag(tuple(sorted(off)), description=flag.description)]


def _merged(listed: list[Flag], usage: str) -> list[Flag]:
    flags: list[Flag] = []
    places: dict[str, int] = {}

    def add(flag: Flag) -> None:
        if new := tuple(spelling for spelling in flag.spellings if spelling not in places):
            places.update(dict.fromkeys(new, len(flags)))
            flags.append(flag._replace(spellings=new))

    for flag in listed:
        for place in {places[spelling] for spelling in flag.spellings if spelling in places}:
            first = flags[place]
            if first.values and literal_value(flag) and not places.keys() >= set(flag.spellings):
                # `-p, --style=slash` after `--style=WORD`: -p stands for that value, and takes none.
                flags[place] = first._replace(choices=first.choices and (*first.choices, *literal_value(flag)))
                flag = Flag(flag.spellings, description=flag.description)
            elif bool(first.values) != bool(flag.values):  # one row with a value and one without
                flags[place] = (first if first.values else _with_value_of(first, flag))._replace(optional=True)
        add(flag)
    for flag in usage_flags(usage, set(places)):
        add(flag)
        place = places[flag.spellings[0]]
        if flag.values and not flags[place].values:  # some lists leave values to the usage line
            flags[place] = _with_value_of(flags[place], flag)
    return flags


def _with_value_of(flag: Flag, other: Flag) -> Flag:
    return other._replace(spellings=flag.spellings, description=flag.description)


def survey_help(ask: Callable[[tuple[str, ...]], str]) -> dict[tuple[str, ...], Help]:
    """The help of a program and of every subcommand, by subcommand path. `ask` gives its output for some arguments."""
    found: dict[tuple[str, ...], Help] = {}
    waiting: deque[tuple[tuple[str, ...], tuple[str, ...]]] = deque([((), ())])
    count = 0
    while waiting:
        path, texts_above = waiting.popleft()
        text = ask((*path, "--help")).strip()
        if text in texts_above:
            continue
        found[path] = read_help(text)
        names = [name for name in found[path].subcommands if name != "help"]
        count += len(names)
        if names and len(path) == MAX_DEPTH:
            raise LikewiseError(f"{' '.join(path)} --help: subcommands nest more than {MAX_DEPTH} deep")
        if count > MAX_SUBCOMMANDS:
            raise LikewiseError(f"--help lists more than {MAX_SUBCOMMANDS:,} subcommands")
        waiting.extend(((*path, name), (*texts_above, text)) for name in names)
    return found

"""Trivial causes of a difference. A rule is offered only after it has made both values equal."""

import glob
import os
import re
from collections.abc import Iterator

from likewise.core.case import Case
from likewise.core.content import MB
from likewise.core.globs import glob_matches
from likewise.core.patterns import compile_pattern
from likewise.core.suite import Program
from likewise.core.text import to_text
from likewise.core.verdict import Difference, Hint

_MOST_BYTES = MB
_MULTI_CALL = ("busybox", "toybox", "coreutils")
_NAME = "<program>"

# (what differs, pattern, replacement), narrowest first
_LINE_ENDS = (
    ("the line ending (CRLF or LF)", r"\r$", ""),
    ("the final newline", r"\n\Z", ""),
    ("trailing space", r"[ \t]+$", ""),
)
_SPACING = (
    ("indentation", r"^[ \t]+", ""),
    ("the number of blank lines", r"^\n", ""),
    ("the width of spacing", r"[ \t]+", " "),
    ("whitespace", r"\s+", " "),
    ("whitespace", r"\s+", ""),
)


def hint_for(difference: Difference, case: Case, ref: Program, port: Program) -> Hint | None:
    old, new = difference.ref, difference.port
    if not (isinstance(old, bytes) and isinstance(new, bytes)) or max(len(old), len(new)) > _MOST_BYTES:
        return None
    if old == new or b"\0" in old + new or not compared_as_bytes(difference, case):
        return None
    if difference.summary:  # it tells of more than content, such as a mode
        return None
    hints = _hints(difference, to_text(old), to_text(new), _names(ref) | _names(port))
    return next((hint for hint in hints if hint.rule.isprintable()), None)


def compared_as_bytes(difference: Difference, case: Case) -> bool:
    """Whether a difference's values are what the programs wrote, and not a comparator's rewriting of it."""
    if difference.channel == "files":
        formats = (entry for entry in case.compare.formats if glob_matches(entry.glob, _relative(difference)))
        return all(entry.comparator.name == "bytes" for entry in formats)
    comparator = {"stdout": case.compare.stdout, "stderr": case.compare.stderr}.get(difference.channel)
    return comparator is not None and comparator.name == "bytes"


def _hints(difference: Difference, old: str, new: str, names: set[str]) -> Iterator[Hint]:
    def masks(*candidates: tuple[str, str, str]) -> Iterator[Hint]:
        for what, pattern, replace in candidates:
            if _equal_under(pattern, replace, old, new):
                rule = f"on: [{difference.channel}], pattern: {_quoted(pattern)}, replace: {_quoted(replace)}"
                yield Hint(f"only {what} differs", f"normalize: [{{{rule}, why: {what} does not matter}}]")

    only_whitespace = "".join(old.split()) == "".join(new.split())
    if only_whitespace:
        yield from masks(*_LINE_ENDS)
    if old.endswith("\n") and new.endswith("\n") and sorted(old.split("\n")) == sorted(new.split("\n")):
        yield Hint("only the order of lines differs", _comparator_rule(difference, "unordered"))
    if old.lstrip().startswith(("{", "[")):
        if _same_json([old], [new]):
            yield Hint("only the layout of the JSON differs", _comparator_rule(difference, "json"))
        elif _same_json(old.removesuffix("\n").split("\n"), new.removesuffix("\n").split("\n")):
            yield Hint("only the layout of the JSON differs", _comparator_rule(difference, "jsonl"))
    if only_whitespace:
        yield from masks(*_SPACING)
    else:
        yield from masks(*(("the program's name", pattern, _NAME) for pattern in _name_patterns(names, old, new)))


def _equal_under(pattern: str, replace: str, old: str, new: str) -> bool:
    compiled = compile_pattern(pattern)
    try:
        return compiled.sub(replace, old, timeout=1) == compiled.sub(replace, new, timeout=1)
    except TimeoutError:
        return False


def _names(program: Program) -> set[str]:
    """What a program may call itself. Its other arguments are data: masking them would hide real differences."""
    if not program.command:
        return set()
    first, *rest = program.command.argv
    words = {first, program.command.executable}
    names = set()
    if rest and os.path.basename(first) in _MULTI_CALL:
        names |= {rest[0], f"{first} {rest[0]}", f"{os.path.basename(first)} {rest[0]}"}
    elif rest[1:] and rest[0] == "-m":
        names |= {rest[1], "__main__.py", f"{os.path.basename(first)} -m {rest[1]}"}
    else:
        words.update([word for word in rest if os.path.isabs(word)][:1])  # an interpreter's script
    for word in words:
        parts = word.split("/")
        names |= {word, parts[-1], os.path.splitext(parts[-1])[0]}
        names.update("<root>/" + "/".join(parts[at:]) for at in range(1, len(parts)))
    return names - {""}


def _name_patterns(names: set[str], old: str, new: str) -> Iterator[str]:
    """Patterns over as few names as will do: where a message starts with one, then anywhere."""

    def anywhere(chosen: list[str]) -> str:
        return rf"(?<!\w){either(chosen)}(?!\w)"

    def either(chosen: list[str]) -> str:
        return "(" + "|".join(re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", name) for name in chosen) + ")"

    def enough(chosen: list[str]) -> bool:  # with `re`, so that a real difference does not import `regex`
        return bool(chosen) and re.sub(anywhere(chosen), _NAME, old) == re.sub(anywhere(chosen), _NAME, new)

    needed = sorted((name for name in names if name in old or name in new), key=lambda name: (-len(name), name))
    if enough(needed):
        for name in needed[::-1]:
            if enough(fewer := [other for other in needed if other != name]):
                needed = fewer
        yield rf"^{either(needed)}(?=:)"
        yield anywhere(needed)


def _same_json(old: list[str], new: list[str]) -> bool:
    """Whether only layout differs. Numbers keep their spelling and repeated keys their order."""
    import json

    decoder = json.JSONDecoder(
        parse_int=str.encode,
        parse_float=str.encode,
        parse_constant=int,  # refuses NaN and Infinity
        object_pairs_hook=lambda pairs: tuple(sorted(pairs, key=lambda pair: pair[0])),
    )
    try:
        "".join(old + new).encode()
        return len(old) == len(new) and list(map(decoder.decode, old)) == list(map(decoder.decode, new))
    except (ValueError, RecursionError):
        return False


def _comparator_rule(difference: Difference, name: str) -> str:
    if difference.channel != "files":
        return f"compare: {{{difference.channel}: {name}}}"
    return f"compare: {{formats: [{{glob: {_quoted(glob.escape(_relative(difference)))}, as: {name}}}]}}"


def _relative(difference: Difference) -> str:
    return (difference.path or "").partition("/")[2]


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"

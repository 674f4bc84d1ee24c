"""Trivial causes of a difference, each with the rule that would excuse it.

A rule is offered only if it makes both values equal, and only where what it would hide seems to have no meaning.
"""

import glob
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from likewise.channels.files.scope import comparator_at, globbed_name
from likewise.core.case import Case, Comparator, Tolerance
from likewise.core.content import MB
from likewise.core.patterns import compile_pattern, escaped
from likewise.core.suite import Program
from likewise.core.text import to_text
from likewise.core.verdict import Difference, Hint
from likewise.explain.formats import Reading

_MOST_BYTES = MB
_MULTI_CALL = ("busybox", "toybox", "coreutils")
_NAME = "<program>"

ONLY_THE_ORDER = "only the order of lines differs"
_SORTED_BY_DESIGN = 4  # fewer lines are often in order by chance
_QUOTED = re.compile(r""""[^"\n]*"|(?<!\w)'[^'\n]*'""")

_Mask = tuple[str, str, str]  # what differs, a pattern and its replacement


def hint_for(difference: Difference, ref: Program, port: Program, reading: Reading | None) -> Hint | None:
    """The hint for outputs that were compared as bytes. `reading` is what their format says of them."""
    old, new = difference.ref, difference.port
    if old == new or difference.summary:  # a summary tells of more than content, such as a mode
        return None
    hints = _format_hints(difference, reading)
    is_small = max(len(old), len(new)) <= _MOST_BYTES
    if isinstance(old, bytes) and isinstance(new, bytes) and is_small and b"\0" not in old + new:
        hints = _hints(difference, to_text(old), to_text(new), _names(ref) | _names(port), reading)
    return next((hint for hint in hints if hint.rule.isprintable()), None)


def compared_as_bytes(difference: Difference, case: Case) -> bool:
    """Whether a difference's values are what the programs wrote, and not a comparator's rewriting of it."""
    if difference.channel == "files":
        return comparator_at(case.compare.formats, difference.path or "") in (None, Comparator())
    comparator = {"stdout": case.compare.stdout, "stderr": case.compare.stderr}.get(difference.channel)
    return comparator == Comparator()


def _hints(difference: Difference, old: str, new: str, names: set[str], reading: Reading | None) -> Iterator[Hint]:
    def masks(*candidates: _Mask) -> Iterator[Hint]:
        for what, pattern, replace in candidates:
            if _equal_under(pattern, replace, old, new):
                rule = f"on: [{difference.channel}], pattern: {_quoted(pattern)}, replace: {_quoted(replace)}"
                yield Hint(f"only {what} differs", f"normalize: [{{{rule}, why: {what} does not matter}}]")

    only_whitespace = "".join(old.split()) == "".join(new.split())
    if only_whitespace:
        yield from masks(*_spacing_masks(old, new, reading))
    yield from _format_hints(difference, reading)
    may_be_a_list = not reading or reading.comparator.name in ("jsonl", "numbers", "csv")
    if may_be_a_list and is_reordered(old, new) and _is_list(old) and _is_list(new) and not _is_sorted(old):
        yield Hint(ONLY_THE_ORDER, comparator_rule(difference, Comparator("unordered")))
    if not only_whitespace:
        yield from masks(*(("the program's name", pattern, _NAME) for pattern in _name_patterns(names, old, new)))


def _spacing_masks(old: str, new: str, reading: Reading | None) -> Iterator[_Mask]:
    """Masks for outputs that differ only in whitespace, narrowest first. None hides whitespace that has a meaning."""
    is_document = reading is not None and reading.comparator.name != "numbers"  # its values may hold whitespace
    if is_document and reading and reading.mismatch:
        return
    has_fields = all(re.search(r"\S\t+\S", text) for text in (old, new))  # then a tab more or less moves a column
    blank = " " if has_fields else r"[ \t]"
    yield "the line ending (CRLF or LF)", r"\r$", ""
    yield "the final newline", r"\n\Z", ""
    yield "trailing space", f"{blank}+$", ""
    if is_document or _QUOTED.findall(old) != _QUOTED.findall(new):
        return
    yield "the number of blank lines", r"^\n", ""
    if _is_flat(old) and _is_flat(new):
        yield "indentation", f"^{blank}+", ""
        yield "the width of spacing", f"{blank}+", " "


def _format_hints(difference: Difference, reading: Reading | None) -> Iterator[Hint]:
    if reading and not reading.mismatch:
        yield Hint(f"only {reading.cause} differs", comparator_rule(difference, reading.comparator))


def is_reordered(old: str, new: str) -> bool:
    return sorted(old.split("\n")) == sorted(new.split("\n"))


def _is_flat(text: str) -> bool:
    """Whether no line is nested under another, as in source code or a tree. Numbers may be aligned to the right."""
    lines = (line for line in text.split("\n") if line.strip() and not line.lstrip()[0].isdigit())
    return len({len(line) - len(line.lstrip()) for line in lines}) <= 1


def _is_list(text: str) -> bool:
    """Whether each line stands by itself. Blank lines and indentation make blocks, whose order counts."""
    *lines, unended = text.split("\n")
    return not unended and all(line.strip() for line in lines) and _is_flat(text)


def _is_sorted(text: str) -> bool:
    """Whether the lines go up or down, as text or by their first number, so that their order is part of the result."""
    lines = text.splitlines()
    starts = (re.match(r"\s*-?\d+(\.\d+)?", line) for line in lines)
    numbers = [float(start[0]) for start in starts if start]
    orders: list[list[Any]] = [lines, [line.lower() for line in lines], numbers if len(numbers) == len(lines) else []]
    return any(len(set(keys)) >= _SORTED_BY_DESIGN and sorted(keys) in (keys, keys[::-1]) for keys in orders)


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
        return "(" + "|".join(map(escaped, chosen)) + ")"

    def enough(chosen: list[str]) -> bool:  # with `re`, so that a real difference does not import `regex`
        return bool(chosen) and re.sub(anywhere(chosen), _NAME, old) == re.sub(anywhere(chosen), _NAME, new)

    needed = sorted((name for name in names if name in old or name in new), key=lambda name: (-len(name), name))
    if enough(needed):
        for name in needed[::-1]:
            if enough(fewer := [other for other in needed if other != name]):
                needed = fewer
        yield rf"^{either(needed)}(?=:)"
        yield anywhere(needed)


def comparator_rule(difference: Difference, comparator: Comparator) -> str:
    """The line of a case that compares this output so."""
    keys = [f"as: {comparator.name}", *(f"{name}: {_option(value)}" for name, value in comparator.options.items())]
    if difference.channel == "files":
        name = glob.escape(globbed_name(difference.path or ""))
        return f"compare: {{formats: [{{glob: {_quoted(name)}, {', '.join(keys)}}}]}}"
    return f"compare: {{{difference.channel}: {'{' + ', '.join(keys) + '}' if keys[1:] else comparator.name}}}"


def _option(value: object) -> str:
    return f"{{rel: {value.rel:e}}}" if isinstance(value, Tolerance) else json.dumps(value, ensure_ascii=False)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"

"""Gathering words: from the reference's help and manual page, and from the literals of both sides' sources."""

import ast
import contextlib
import gzip
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.suite import Program
from likewise.core.text import to_text
from likewise.explore.mutation.patterns import is_pattern
from likewise.explore.mutation.words import HOLE, Words
from likewise.programs.files import files_under, named_files, source_files
from likewise.run.plan import Plan

_MOST_SOURCE = 3_000_000
_LITERAL = re.compile(
    r"""(?P<raw>\b[rR])?(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote)).){0,200})(?P=quote)"""
    r"|(?<=[(=,:])\s*/(?P<pattern>(?:\\.|[^/\\*])(?:\\.|[^/\\]){0,200})/"
    r"|(?<![\w.])(?P<number>[0-9][0-9_]{0,25}(?:\.[0-9]{1,15})?)(?![\w.])"
)
_FONT_MACRO = re.compile(r"\.(BI|IB|BR|RB|B|IP) +(.*)")
_BOLD = re.compile(r"(?:\\f(?:[BI]|\(CW)(?:(?!\\f).)*|\\f[RP] ?(?=\\f[BI]))+")
_ROFF = {"\\e": "\\", "\\\\": "\\", "\\-": "-", "\\ ": " ", "\\(dq": '"', "\\(aq": "'", "\\(rs": "\\", "\\(ti": "~"}
_ROFF_ESCAPE = re.compile(r"\\\*?\(..|\\\*?\[[^]]*\]|\\.")


def words_for(plan: Plan, helps: Iterable[str]) -> Words:
    """The words to start with. Secrets are hidden before a text is split, or their pieces would be words."""
    words, hidden = Words(), plan.redaction.hide.in_text if plan.redaction else str
    words.add("help", (word for text in helps for word in re.findall(r"[%\\]?\w[\w-]*|[%\\]\S", hidden(text))))
    words.add("manual", phrases_of(hidden(_manual_of(plan.ref))))
    ours, theirs = (_source_lines(program, Path(plan.setup.root), hidden) for program in (plan.ref, plan.port))
    for line in {**ours, **theirs}:
        for literal in literals_of(line):
            parts = [literal, *re.findall(r"\w+", literal)[:8]] if len(literal) <= 40 else []
            change = "" if line in ours and line in theirs else "changed "
            words.add(f"{change}literals", parts)
            words.add(f"{change}patterns", [literal] if is_pattern(literal) else [])
    return words


def literals_of(line: str) -> Iterator[str]:
    """The texts, patterns and numbers in a line of almost any language."""
    for match in _LITERAL.finditer(line):
        text = match["text"] or match["pattern"] or (match["number"] or "").replace("_", "")
        if match["text"] and "\\" in text and not match["raw"]:
            with contextlib.suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                text = str(ast.literal_eval(match[0]))
        if text:
            yield text.encode(errors="ignore").decode()


def phrases_of(manual: str) -> Iterator[str]:
    """What one types: the bold text and the tags of a manual page, with a hole for each word in italics."""
    for before, line in pairwise(manual.splitlines()):
        if macro := _FONT_MACRO.match(line):
            fonts = "B" if macro[1] == "IP" else macro[1]
            parts = [quoted or bare for quoted, bare in re.findall(r'"((?:[^"]|"")*)"|((?:\\.|\S)+)', macro[2])]
            parts = parts[:1] if macro[1] == "IP" else [" ".join(parts)] if fonts == "B" else parts
            line = "".join(f"\\f{fonts[at % len(fonts)]}{part}" for at, part in enumerate(parts))
        line = re.sub(r"\\f[RP]\s*\[.*?\\f[RP]\]", "", line)  # what may be left out
        is_tag = before.startswith((".TP", ".HP", ".TQ")) and not line.startswith(".")
        for run in [line, *line.split(" ")] if is_tag else _BOLD.findall(line):
            text = re.sub(r"\\f(?:\(..|.)", "", re.sub(r"\\fI(?:(?!\\f).)*", HOLE, run))
            text = _ROFF_ESCAPE.sub(lambda escape: _ROFF.get(escape[0], ""), text).strip()
            if text.strip(HOLE + " ") and len(text) <= 40 and not re.search("--[a-z]", text):
                yield text


def _manual_of(program: Program) -> str:
    """The page that is installed with the program: in `share/man` beside its `bin`, or on MANPATH."""
    if not program.command:
        return ""
    executable = Path(program.command.executable)
    for path in (executable.resolve(), executable):
        folders = [f"{path.parent.parent}/share/man", *filter(None, os.environ.get("MANPATH", "").split(os.pathsep))]
        for page in (Path(folder, "man1", f"{path.name}.1{ending}") for folder in folders for ending in (".gz", "")):
            with contextlib.suppress(OSError, EOFError):
                return to_text(gzip.decompress(page.read_bytes()) if page.suffix == ".gz" else page.read_bytes())
    return ""


def _source_lines(program: Program, root: Path, hidden: Callable[[str], str]) -> dict[str, None]:
    """The distinct lines of a side's text files, in order, up to a limit."""
    files = list(named_files(program, root))
    if program.module_file:
        module = Path(program.module_file)
        is_in_package = module.with_name("__init__.py").exists() or "node_modules" in module.parts
        files += [module, *(files_under(module.parent) if is_in_package else ())]
    with contextlib.suppress(LikewiseError):
        files += source_files(program.side, root)
    lines: dict[str, None] = {}
    left = _MOST_SOURCE
    for file in dict.fromkeys(files):
        with contextlib.suppress(OSError), open(file, "rb") as source:
            if b"\0" not in (data := source.read(min(left, _MOST_SOURCE // 10))):
                left -= len(data)
                lines |= dict.fromkeys(line.strip()[:1000] for line in hidden(to_text(data)).split("\n"))
    return lines

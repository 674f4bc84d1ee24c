"""Which language a file is in, its text, and its syntax tree."""

import codecs
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from likewise.core.errors import LikewiseError
from likewise.core.text import read_user_text

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .tcc .inl",
    "rust": ".rs",
    "go": ".go",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "java": ".java",
    "bash": ".sh .bash",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()} | {
    ".C": "cpp"
}
_INTERPRETERS = {
    "python": rb"python|pypy|uv",
    "bash": rb"(?:ba|da|a|k)?sh",
    "javascript": rb"node|nodejs",
    "typescript": rb"ts-node|tsx|deno|bun",
}
_GRAMMARS = {"typescript": ("typescript", "language_typescript"), "tsx": ("typescript", "language_tsx")}


def language_of(path: Path, shown: str) -> str | None:
    if known := _BY_SUFFIX.get(path.suffix) or _BY_SUFFIX.get(path.suffix.lower()):
        return known
    line = read_bytes(path, shown, 256).removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
    if line.startswith(b"#!"):
        for language, program in _INTERPRETERS.items():
            if re.search(rb"[/!\s](?:%b)[\d.]*(?:\s|$)" % program, line):
                return language
    return None


def read_bytes(path: Path, shown: str, limit: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise LikewiseError(f"{shown}: cannot be read: {error.strerror}") from None


def read_source(path: Path, shown: str) -> bytes:
    """With plain newlines and no byte order mark. A stray Latin-1 byte is kept, as compilers accept it."""
    data = read_bytes(path, shown)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        data = read_user_text(path, shown).encode()
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def parse(source: bytes, language: str, shown: str) -> "Node":
    try:
        parser = _parser(language)
    except ImportError as error:
        raise LikewiseError(
            f"{shown}: reading {language} needs {error.name}; install likewise with its `languages` extra"
        ) from None
    return parser.parse(source + b"\n").root_node


@cache
def _parser(language: str) -> "Parser":
    from tree_sitter import Language, Parser

    package, function = _GRAMMARS.get(language, (language, "language"))
    return Parser(Language(getattr(import_module(f"tree_sitter_{package}"), function)()))


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1

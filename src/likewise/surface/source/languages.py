"""What the readers of source share: a file's language, its text, its syntax tree, and a definition in it."""

import json
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "c": ".c",
    "cpp": ".h .C .cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .tpp .tcc .inl",
    "rust": ".rs",
    "go": ".go",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "java": ".java",
    "bash": ".sh .bash",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_INTERPRETERS = {
    "python": r"python|pypy|uv",
    "bash": r"(?:ba|da|a|k)?sh",
    "javascript": r"node|nodejs",
    "typescript": r"ts-node|tsx|deno|bun",
}
_GRAMMARS = {"typescript": ("typescript", "language_typescript"), "tsx": ("typescript", "language_tsx")}


class Definition(NamedTuple):
    """A class, function or method. `name` is dotted within the file, as in `Outer.Inner.method`."""

    kind: Literal["class", "function", "method"]
    name: str
    line: int


def language_of(path: Path, shown: str) -> str | None:
    if known := _BY_SUFFIX.get(path.suffix) or _BY_SUFFIX.get(path.suffix.lower()):
        return known
    start = read_source(path, shown, limit=256)
    patterns = ((language, rf"#(?=!).*[/!\t ](?:{names})[\d.]*(?:\s|$)") for language, names in _INTERPRETERS.items())
    return next((language for language, pattern in patterns if re.match(pattern, start)), None)


def read_source(path: Path, shown: str, *, limit: int = -1, errors: str = "replace") -> str:
    """The file's text, with plain newlines. A stray Latin-1 byte is no error, as compilers accept it."""
    try:
        with path.open("rb") as file:
            data = file.read(limit)
    except OSError as error:
        raise LikewiseError(f"{shown}: cannot be read: {error.strerror}") from None
    return data.decode(json.detect_encoding(data), errors).replace("\r\n", "\n").replace("\r", "\n")


def parse(source: str, language: str, shown: str) -> "Node":
    try:
        parser = _parser(language)
    except ImportError as error:
        raise LikewiseError(
            f"{shown}: reading {language} needs {error.name}; install likewise with its `languages` extra"
        ) from None
    return parser.parse(f"{source}\n".encode()).root_node


@cache
def _parser(language: str) -> "Parser":
    from tree_sitter import Language, Parser

    package, function = _GRAMMARS.get(language, (language, "language"))
    return Parser(Language(getattr(import_module(f"tree_sitter_{package}"), function)()))


def field_of(node: "Node | None", name: str) -> "Node | None":
    return node.child_by_field_name(name) if node else None


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1

"""The names that a port's source holds, comments apart."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from likewise.surface.source.languages import field_of, language_of, parse, read_source, text_of
from likewise.surface.source.lexer import tokens
from likewise.surface.source.python import parse_python

if TYPE_CHECKING:
    from tree_sitter import Node

Token = tuple[bool, str]  # whether it is a literal, and its text

_WORDS = (re.compile(r"[\w-]+"), re.compile(r"[\w-]+(?:[.:/][\w-]+)+|(?<![\w-])-[?#@]"))
_ESCAPE = re.compile(r"\\(?:[abfnrtv0]|x[0-9a-fA-F]{2})")
_QUOTED = re.compile(r"""[\w$]*(#*)("{3}|["'`])(.*)\2\1""", re.DOTALL)
_GETOPT = re.compile(r"getopt", re.IGNORECASE)
_OPTION_STRING = re.compile(r"[+-]?[\w:;?#@]+")
_STRING = re.compile(r"(?:\w+_)?(?:string|char|character|rune)_literal|(?:raw_|ansi_c_|template_)?string")
_RAW_TEXT = ("heredoc_body", "raw_string_content", "jsx_text")
_BARE_WORDS = ("word", "extglob_pattern", "regex", "number")
_CALLS = ("call_expression", "method_invocation", "object_creation_expression", "new_expression", "command")


class Names(NamedTuple):
    """The names in some source, all `folded`. `literals` has each whole string and each word in it."""

    identifiers: frozenset[str]
    literals: frozenset[str]


def folded(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "")


def names_in(path: Path, shown: str) -> Names:
    identifiers, literals = set[str](), set[str]()
    for is_literal, text in set(_tokens_of(path, shown)):
        if is_literal:
            spaced = _ESCAPE.sub(" ", text)
            literals.update([text], *(pattern.findall(spaced) for pattern in _WORDS))
        else:
            identifiers.add(text)
    return Names(frozenset(map(folded, identifiers)) - {""}, frozenset(map(folded, literals)) - {""})


def _tokens_of(path: Path, shown: str) -> Iterable[Token]:
    language = language_of(path, shown)
    if language == "python":
        return _python_tokens(parse_python(path, shown))
    source = read_source(path, shown)
    if language:
        return _tree_tokens(parse(source, language, shown), language)
    return () if "\0" in source[:8192] else tokens(source, path.suffix.lower())


def _option_letters(text: str) -> Iterator[Token]:
    if _OPTION_STRING.fullmatch(text):
        yield from ((True, letter) for letter in text if letter not in "+-:;")


def _python_tokens(module: ast.Module) -> Iterator[Token]:
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str | bytes):
                yield True, node.value if isinstance(node.value, str) else node.value.decode(errors="replace")
            continue
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # a docstring, or a string used as a comment
        if isinstance(node, ast.Call) and _GETOPT.search(getattr(node.func, "attr", getattr(node.func, "id", ""))):
            for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    yield from _option_letters(argument.value)
        for _, value in ast.iter_fields(node):
            for item in value if isinstance(value, list) else (value,):
                if isinstance(item, ast.AST):
                    pending.append(item)
                elif isinstance(item, str):
                    yield from ((False, part) for part in item.split("."))


def _tree_tokens(root: "Node", language: str) -> Iterator[Token]:
    pending = [(root, False)]
    while pending:
        node, in_getopt = pending.pop()
        kind, children = node.type, node.named_children
        if kind.endswith("comment"):
            continue
        if kind.endswith("identifier") or kind == "variable_name":
            if not children:
                yield False, text_of(node).removeprefix("r#").lstrip("#")
        elif kind in ("operator_name", "operator_cast"):
            yield False, re.sub(r"(?<=\w)\(\).+|\s+(?!\w)", "", text_of(node))
        elif kind == "preproc_arg":
            yield from tokens(text_of(node), ".c")
        elif kind in _RAW_TEXT:
            yield True, text_of(node)
        elif _STRING.fullmatch(kind) or (language == "bash" and kind in _BARE_WORDS):
            text = _unquoted(node)
            yield True, text
            if in_getopt:
                yield from _option_letters(text)
        elif kind == "preproc_if" and text_of(field_of(node, "condition")) == "0":
            children = node.children_by_field_name("alternative")
        elif kind in _CALLS:
            callees = (field_of(node, name) for name in ("function", "name", "type", "constructor"))
            in_getopt = bool(_GETOPT.search(text_of(next(filter(None, callees), None))[-40:]))
        if language == "bash" and kind in ("function_definition", "command"):
            name = text_of(field_of(node, "name"))
            yield from ((False, part) for part in (name, *re.split(r"::|\.", name)))
            if name == "getopts":  # only its first argument holds letters; the second names a variable
                yield from _option_letters("".join(map(_unquoted, node.children_by_field_name("argument")[:1])))
                in_getopt = False
        pending.extend((child, in_getopt) for child in children)


def _unquoted(node: "Node") -> str:
    """A string's text, without the code within it, which may hold comments."""
    text = text_of(node)
    for child in node.named_children:
        if child.type.endswith("substitution"):
            text = text.replace(text_of(child), " ", 1)
    match = _QUOTED.fullmatch(text)
    return match[3] if match else text

"""The classes, functions and methods that a source file defines."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.surface.source.languages import language_of, read_source
from likewise.surface.source.outline import Definition, Outline
from likewise.surface.source.python import parse_python, python_definitions
from likewise.surface.source.tree_outline import tree_outline

__all__ = ["Definition", "Outline", "module_name", "outline_of"]


def outline_of(path: Path, shown: str) -> Outline | None:
    """None for a file in no known language. Overloads give one definition, at the first one's line."""
    language = language_of(path, shown)
    if language is None:
        return None
    if language == "python":
        outline = Outline(list(python_definitions(parse_python(path, shown))), [])
    else:
        source = read_source(path, shown)
        if b"\0" in source[:2]:
            raise LikewiseError(f"{shown}:1: looks like UTF-16 without a byte order mark; save the file as UTF-8")
        outline = tree_outline(source, language, shown, may_be_c=path.suffix == ".h")
    first: dict[tuple[str, str], Definition] = {}
    for definition in outline.definitions:
        first.setdefault((definition.kind, definition.name), definition)
    return outline._replace(definitions=list(first.values()))


def module_name(path: Path, base: Path) -> str:
    """A Python file's import name; for any other, its dotted path from `base` without the suffix."""
    path, base = Path(os.path.abspath(path)), Path(os.path.abspath(base))
    is_python = path.suffix in (".py", ".pyi", ".pyw")
    if is_python:
        for folder in path.parents:
            if not (folder / "__init__.py").is_file():
                break
            base = folder.parent
    parts = [part for part in Path(os.path.relpath(path.with_suffix(""), base)).parts if part != ".."]
    return ".".join(parts[:-1] if is_python and path.stem == "__init__" else parts)

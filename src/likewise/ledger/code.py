"""The classes, functions and methods in the reference's sources, and the sources that could not be read."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from likewise.core.globs import find_files, split_glob
from likewise.core.suite import Suite
from likewise.coverage.measurement import Span
from likewise.ledger.symbols import Symbol
from likewise.programs.files import source_files
from likewise.surface.source.definitions import module_name, outline_of
from likewise.surface.source.languages import language_of, read_source

# Documents, data and build settings. Any other text may define something.
_NO_CODE = re.compile(
    r".*\.(?:md|rst|txt|adoc|[1-9]|json|jsonl|toml|ya?ml|ini|cfg|conf|properties|lock|mod|sum|xml|csv|tsv|html|css|svg"
    r"|pot?|typed|mk|cmake)|\..*|readme|licen[cs]e.*|copying.*|notice|authors|changelog|changes|news|todo|install"
    r"|version|makefile(?:\.\w+)?|dockerfile|manifest\.in",
    re.IGNORECASE,
)


class Code(NamedTuple):
    """What the sources define, by the names that they are imported by, and the `files` that define each.

    `unread` has the cause for each source that may define something, and of which nothing is listed.
    """

    files: dict[Symbol, list[Path]] = {}
    modules: list[str] = []
    notes: list[str] = []
    unread: dict[str, str] = {}
    spans: dict[tuple[Symbol, Path], list[Span]] = {}


def read_code(suite: Suite) -> Code:
    side = suite.ref
    tests = {path for glob in suite.ledger.tests for path in find_files(suite.root, glob)}
    folders = [glob if (suite.root / glob).is_dir() else split_glob(glob)[0] for glob in side.sources]
    base = Path(os.path.commonpath([os.path.abspath(suite.root / folder) for folder in folders]))
    code = Code(files={}, modules=[], notes=[], unread={}, spans={})
    for path in source_files(side, suite.root):
        if path in tests:
            continue
        file, shown = os.path.relpath(path, suite.root), os.path.relpath(path)
        if (outline := outline_of(path, shown)) is None:
            start = read_source(path, shown, limit=8192)
            if start.startswith("#!") or (start.strip() and "\0" not in start and not _NO_CODE.fullmatch(path.name)):
                code.unread[file] = "it is in no language that is read"
            else:
                code.notes.append(f"{file}: in no language that is read, so not listed")
            continue
        if outline.doubts and outline.definitions:
            code.notes.append(f"{file}:{outline.doubts[0]}: not parsed in full, so may hold more")
        elif outline.doubts:
            code.unread[file] = f"line {outline.doubts[0]} could not be parsed"
        code.modules.append(module := module_name(path, base))
        for kind, name, _ in outline.definitions:
            code.files.setdefault(Symbol(kind, f"{module}.{name}" if module else name, name), []).append(path)
        for (kind, name, _), first, last in outline.extents:
            symbol = Symbol(kind, f"{module}.{name}" if module else name, name)
            code.spans.setdefault((symbol, path), []).append(Span(file, first, last))
    return code


def distinct_symbols(code: Code, root: Path) -> dict[Symbol, list[Span]]:
    """A symbol for each definition, with its spans. Where files would share a name, each is named by its path."""
    namesakes: dict[str, dict[object, list[tuple[Symbol, Path]]]] = defaultdict(lambda: defaultdict(list))
    for symbol, paths in code.files.items():
        for path in paths:  # a link, a stub or a header beside the file holds the same definition
            home = path.resolve().with_suffix(""), language_of(path, str(path))
            namesakes[str(symbol)][home].append((symbol, path))
    return {
        symbol: [span for each in found for span in code.spans.get(each, ())]
        for homes in namesakes.values()
        for symbol, found in zip(
            _told_apart([found[-1] for found in homes.values()], root), homes.values(), strict=True
        )
    }


def _told_apart(found: list[tuple[Symbol, Path]], root: Path) -> list[Symbol]:
    if len(found) == 1:
        return [found[0][0]]
    files = [os.path.relpath(path, root) for _, path in found]
    dotted = [
        os.path.splitext(file)[0].removesuffix("/__init__").replace("../", "").replace("/", ".") for file in files
    ]
    names = [f"{start}.{symbol.local}" for start, (symbol, _) in zip(dotted, found, strict=True)]
    if len(set(names)) < len(names):
        names = [f"{file}.{symbol.local}" for file, (symbol, _) in zip(files, found, strict=True)]
    return [symbol._replace(name=name, shared=symbol.name) for name, (symbol, _) in zip(names, found, strict=True)]

"""Python's lines. The tracer runs in the reference, and coverage.py, here, tells statements and branches from it."""

import ast
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from likewise.coverage.reach import Marks
from likewise.surface.source.python import python_extents


def install_tracer(folder: Path, paths: Iterable[str]) -> None:
    shutil.copyfile(Path(__file__).with_name("tracer.py"), folder / "sitecustomize.py")
    (folder / "files").write_bytes(b"\0".join(map(os.fsencode, paths)))
    (folder / "steps").touch()


def traced(folder: Path, paths: list[str]) -> dict[str, Marks]:
    """What ran of each of the files that the tracer was installed with."""
    steps: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for row in set((folder / "steps").read_bytes().splitlines()):
        file, start, end = map(int, row.split())
        steps[file].add((start, end))
    return {paths[file]: source.ran(found) for file, found in steps.items() if (source := _source_at(paths[file]))}


def listed_in(path: str) -> Marks | None:
    """All that could run of a file; None if it is not Python that can be read here."""
    source = _source_at(path)
    return source.listed if source else None


class _Source:
    def __init__(self, text: str) -> None:
        from coverage.config import DEFAULT_EXCLUDE
        from coverage.parser import PythonParser

        # `pragma: no cover` speaks of the reference's own tests. A port still has to do what such a line does.
        no_code = "|".join(f"(?:{pattern})" for pattern in DEFAULT_EXCLUDE if "pragma" not in pattern)
        self._parser = parser = PythonParser(text=text, exclude=no_code)
        parser.parse_source()
        exits, lines = parser.exit_counts(), frozenset(parser.statements)
        ways = [(start, end) for start, end in parser.arcs() if start in lines and end not in parser.excluded]
        branches = _named((start, end) for start, end in ways if exits[start] > 1)
        self.listed = Marks(lines, branches, frozenset(first for first, _ in python_extents(ast.parse(text)).values()))

    def ran(self, steps: set[tuple[int, int]]) -> Marks:
        moves = [(start, end) for start, end in steps if start]
        return Marks(
            self.listed.lines & self._parser.translate_lines(end for _, end in moves if end > 0),
            self.listed.branches & _named(self._parser.translate_arcs(moves)),
            self.listed.functions & {end for start, end in steps if not start},
        )


def _named(ways: Iterable[tuple[int, int]]) -> frozenset[tuple[int, str]]:
    return frozenset(
        (start, f"to line {end}" if end > 0 else f"out of the code from line {-end}") for start, end in ways
    )


def _source_at(path: str) -> _Source | None:
    return _parsed(Path(path).read_bytes())


@lru_cache(maxsize=4096)
def _parsed(content: bytes) -> _Source | None:
    import warnings

    from coverage.exceptions import CoverageException

    try:
        with warnings.catch_warnings(action="ignore"):
            return _Source(decode_source(content) or "\n")
    except (CoverageException, SyntaxError, ValueError, RecursionError):
        return None

"""What each of the reference's tests touches, and which passing cases claim to stand in for it."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.globs import find_files
from likewise.surface.source.python_tests import ClassOrModule, read_tests


class MappedGroup(NamedTuple):
    """A test class, or a module's test functions. `claimed` are those of `tests` that the passing `cases` name."""

    file: str
    name: str
    kind: str
    symbols: tuple[str, ...]
    tests: tuple[str, ...]
    claimed: tuple[str, ...]
    cases: tuple[str, ...]


class TestMap(NamedTuple):
    groups: tuple[MappedGroup, ...]

    @property
    def tests(self) -> int:
        return sum(len(group.tests) for group in self.groups)

    @property
    def claimed(self) -> int:
        return sum(len(group.claimed) for group in self.groups)


_Test = tuple[str, str, str]  # its file, its class and its name
# For each way to write a claim: everything that it may mean, by pytest's id, with the tests that this holds.
_Spellings = dict[str, dict[str, list[_Test]]]


def build_test_map(
    root: Path,
    globs: Sequence[str],
    place: Place,
    symbols: Collection[str],
    modules: Collection[str],
    cases: Sequence[Case],
    passing: Collection[str],
) -> TestMap:
    """The map of the tests that `globs`, written at `place`, match. Only the `passing` cases are evidence."""
    files = _read_files(root, globs, place)
    claims = _claims(_spellings(files), cases, set(passing))
    reference = _Reference(symbols, modules)
    mapped = []
    for file, groups in sorted(files.items()):
        for group in sorted(groups, key=lambda group: group.name):
            claimed = {name: ids for name in group.tests if (ids := claims.get((file, group.name, name)))}
            mapped.append(
                MappedGroup(
                    file=file,
                    name=group.name or _module_path(file)[-1],
                    kind="class" if group.name else "module",
                    symbols=reference.touched_by(group),
                    tests=group.tests,
                    claimed=tuple(claimed),
                    cases=tuple(sorted(set().union(*claimed.values()))),
                )
            )
    return TestMap(tuple(mapped))


def _read_files(root: Path, globs: Sequence[str], place: Place) -> dict[str, list[ClassOrModule]]:
    files: dict[str, list[ClassOrModule]] = {}
    problems: list[str] = []
    for glob in globs:
        try:
            paths = {os.path.relpath(path, root): path for path in find_files(root, glob) if path.suffix == ".py"}
        except OSError as error:
            problems.append(f"{place}: tests: {error.filename} cannot be listed: {error.strerror}")
            continue
        for file, path in paths.items():
            try:
                if file not in files:
                    files[file] = read_tests(path, os.path.relpath(path))
            except LikewiseError as error:
                problems += error.problems
        if all(files.get(file) == [] for file in paths):
            problems.append(f"{place}: tests: {glob} matches no {'test' if paths else 'Python file'}")
    if problems:
        raise LikewiseError(*dict.fromkeys(problems))
    return files


def _module_path(file: str) -> list[str]:
    return [name for name in file.removesuffix(".py").removesuffix("/__init__").split("/") if name != ".."]


def _tails(names: Sequence[str], separator: str) -> Iterator[str]:
    return (separator.join(names[at:]) for at in range(len(names)))


def _spellings(files: dict[str, list[ClassOrModule]]) -> _Spellings:
    spellings: _Spellings = defaultdict(dict)
    for file, groups in files.items():
        held: dict[tuple[str, ...], list[_Test]] = defaultdict(list)
        for group in groups:
            for name in group.tests:
                path = (*filter(None, group.name.split(".")), name)
                for length in range(len(path) + 1):
                    held[path[:length]].append((file, group.name, name))
        for path, tests in held.items():
            ids = ["::".join([tail, *path]) for tail in _tails(file.split("/"), "/")]
            for spelling in (*ids, *_tails([*_module_path(file), *path], ".")):
                spellings[spelling][ids[0]] = tests
    return spellings


def _claims(spellings: _Spellings, cases: Sequence[Case], passing: set[str]) -> dict[_Test, set[str]]:
    """The passing cases that claim each test. A wrong claim is refused whether its case passes or not."""
    claims: dict[_Test, set[str]] = defaultdict(set)
    mistake = cache(lambda claim, name, *meanings: _mistake(claim, name, meanings, spellings))  # hints are slow
    problems = []
    for case in cases:
        for claim in case.tests:
            name = claim.partition("[")[0].removeprefix("./")
            meanings = spellings.get(name, {})
            if name in meanings:  # a full id is never ambiguous
                meanings = {name: meanings[name]}
            if len(meanings) != 1 or "[" in claim:
                problems.append(f"{case.place}: {mistake(claim, name, *sorted(meanings))}")
            elif case.id in passing:
                for test in next(iter(meanings.values())):
                    claims[test].add(case.id)
    if problems:
        raise LikewiseError(*dict.fromkeys(problems))
    return claims


def _mistake(claim: str, name: str, meanings: Sequence[str], spellings: _Spellings) -> str:
    if len(meanings) > 1:
        more = f" or {len(meanings) - 4} more" if len(meanings) > 4 else ""
        return f"test {claim} is ambiguous: write {' or '.join(meanings[:4])}{more}"
    if meanings:
        return f"test {claim} names parameters, and only a whole test can be claimed (did you mean {name}?)"
    alike = [other for other in spellings if (other.count("."), "::" in other) == (name.count("."), "::" in name)]
    return f"unknown test {claim}{did_you_mean(name, alike) or did_you_mean(name, spellings)}"


class _Reference:
    """Turns the dotted names that tests use into the reference's symbols."""

    def __init__(self, symbols: Collection[str], modules: Collection[str]) -> None:
        self.modules = {module.rsplit(".", cut)[0] for module in modules for cut in range(module.count(".") + 1)}
        self.by_tail: dict[str, set[str]] = defaultdict(set)
        for module in self.modules:
            for tail in _tails(module.split("."), "."):
                # `import subprocess` is Python's own, even if the reference has a `pkg.subprocess`.
                if tail.partition(".")[0] not in sys.stdlib_module_names:
                    self.by_tail[tail].add(module)
        self.symbols: dict[str, set[str]] = defaultdict(set)
        self.defined_in: dict[str, set[str]] = defaultdict(set)
        for symbol in symbols:
            name = symbol.partition(":")[2]
            self.symbols[name].add(symbol)
            owner, _, short = name.rpartition(".")
            if owner in self.modules:
                self.defined_in[short].add(owner)

    def touched_by(self, group: ClassOrModule) -> tuple[str, ...]:
        found = {symbol for name in group.touched for symbol in self._named(name)}
        found |= {symbol for name in group.guesses for symbol in self._named(name) if not symbol.startswith("data:")}
        return tuple(sorted(found))

    def _named(self, dotted: str) -> list[str]:
        module, names = self._split(dotted)
        if not names:
            return []
        owners = self.defined_in.get(names[0], set())
        inside = [owner for owner in owners if owner.startswith(f"{module}.")]
        if module not in owners and len(inside) == 1:  # re-exported by the package
            module = inside[0]
        paths = (".".join([module, *names[: at + 1]]) for at in range(len(names)))
        return [symbol for path in paths for symbol in self.symbols.get(path, ())] or [f"data:{module}.{names[0]}"]

    def _split(self, dotted: str) -> tuple[str, list[str]]:
        """The reference's module that it starts with, and the names after that."""
        names = dotted.split(".")
        for length in range(len(names), 0, -1):
            start = ".".join(names[:length])
            meanings = {start} if start in self.modules else self.by_tail.get(start, set())
            if len(meanings) == 1:
                return next(iter(meanings)), names[length:]
        return "", []

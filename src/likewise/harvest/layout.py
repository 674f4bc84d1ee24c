"""Where the files that a use named go in a sandbox, and how its words must change to find them there."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import LOCALE_VARIABLES, Fixture
from likewise.core.content import Blob, Content, read_content, sha256_of
from likewise.core.globs import parents_of
from likewise.core.suite import Program
from likewise.harvest.own_paths import OwnPaths

Copy = list[tuple[str, str, int, str]]  # as inside/snapshot.py makes it
SANDBOX_FOLDER = "<sandbox>/cwd"  # how an observation spells the working folder
SETTINGS = (*sorted(LOCALE_VARIABLES), "LANGUAGE", "TZ")  # the variables that are always recorded


class Store:
    """The contents of files that were copied while the tests ran."""

    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / "store"
        self._blobs: dict[str, Blob] = {}
        self._blanked: dict[str, Content] = {}

    def fixtures(self, place: str, copy: Copy) -> list[Fixture]:
        """A copy at `place` in the working folder. Only the owner's part of a mode counts: the rest is the umask's."""
        fixtures = []
        for inner, kind, mode, detail in copy:
            path, mode = os.path.normpath(f"cwd/{place}{inner}"), mode & 0o700 | (mode & 0o500) // 0o100 * 0o11
            if kind == "file":
                fixtures.append(Fixture(path, content=self._blob(detail), mode=mode))
            elif kind == "link":
                fixtures.append(Fixture(path, "link", content=os.fsencode(detail), mode=0o777))
            elif kind == "dir":
                fixtures.append(Fixture(path, "dir", mode=mode))
            elif kind == "absent":
                fixtures.append(Fixture(path.removesuffix(f"/{os.path.normpath(detail)}"), "dir", mode=0o755))
        return [fixture for fixture in fixtures if fixture.path.startswith("cwd/")]

    def blanked(self, fixtures: Iterable[Fixture], own: OwnPaths) -> tuple[Fixture, ...]:
        return tuple(each._replace(content=self._without(own, each.content)) for each in fixtures)

    def contents(self, copies: Mapping[str, Copy | None], own: OwnPaths) -> list[list[Fixture]]:
        """What the copies hold, whatever they are called, for the key of a use."""
        return [list(self.blanked(self.fixtures("named", copy or []), own)) for copy in copies.values()]

    def _without(self, own: OwnPaths, content: Content) -> Content:
        if (key := sha256_of(content)) not in self._blanked:
            self._blanked[key], data = content, read_content(content)
            if (blanked := own.blanked_bytes(data)) != data:
                (self.folder / (name := hashlib.sha256(blanked).hexdigest())).write_bytes(blanked)
                self._blanked[key] = self._blob(name)
        return self._blanked[key]

    def _blob(self, name: str) -> Blob:
        if name not in self._blobs:
            data = (self.folder / name).read_bytes()
            self._blobs[name] = Blob(hashlib.sha256(data).hexdigest(), len(data), str(self.folder / name))
        return self._blobs[name]


class Renaming(NamedTuple):
    """New spellings for paths, wherever they stand in a text. `own` paths are blanked after that, or `first`."""

    names: dict[str, str] = {}
    own: OwnPaths | None = None
    first: bool = False

    def applied(self, text: str) -> str:
        if not self.own:
            return self._renamed(text)
        return self._renamed(self.own.blanked(text)) if self.first else self.own.blanked(self._renamed(text))

    def _renamed(self, text: str) -> str:
        if not any(old in text for old in self.names):
            return text
        olds = "|".join(map(re.escape, sorted(self.names, key=len, reverse=True)))
        return re.sub(rf"(?<![./])(?:{olds})(?![\w-]|\.\w)", lambda match: self.names[match[0]], text)


class Layout:
    """The places of the paths that one case names. Those outside the working folder come in under their last name."""

    def __init__(self, cwd: str, own: OwnPaths) -> None:
        self._cwd, self.own = cwd, own
        self._places: dict[str, str] = {}  # by absolute path
        self.renaming = Renaming({}, own)

    def add(self, copies: Mapping[str, Copy | None]) -> None:
        for spelling in sorted(copies, key=lambda spelling: (self._is_outside(spelling), len(spelling))):
            if self._full(spelling) not in self._places:
                self._places[self._full(spelling)] = self._new_place(spelling, copies[spelling])
            if os.path.isabs(spelling) or self._is_outside(spelling):
                place = self.place_of(spelling)
                self.renaming.names[spelling] = f"./{place}" if place.startswith("-") else place

    def as_text(self, copies: Mapping[str, Copy | None]) -> Renaming:
        """The renaming for a program that only reads a path's letters: real paths become ones that lead nowhere."""
        real = (name for name, copy in copies.items() if not (copy and copy[0][1] == "absent"))
        tops = {name.split("/")[1] for name in real if os.path.isabs(name)}
        return Renaming({f"/{top}": "/" + "x" * len(top) for top in tops}, self.own, first=True)

    def place_of(self, spelling: str) -> str:
        return self._places[self._full(spelling)]

    def fixtures(self, copies: Mapping[str, Copy | None], store: Store) -> tuple[Fixture, ...]:
        return tidied(each for name, copy in copies.items() for each in store.fixtures(self.place_of(name), copy or []))

    def _full(self, spelling: str) -> str:
        return os.path.normpath(os.path.join(self._cwd, spelling))

    def _is_outside(self, spelling: str) -> bool:
        return not Path(self._full(spelling)).is_relative_to(self._cwd)

    def _new_place(self, spelling: str, copy: Copy | None) -> str:
        full = self._full(spelling)
        for folder, place in {self._cwd: ".", **self._places}.items():
            if Path(full).is_relative_to(folder):
                return os.path.normpath(os.path.join(place, os.path.relpath(full, folder)))
        name = os.path.basename(full) or "root"
        if copy and copy[0][1] == "absent" and ".." not in copy[0][3]:
            name = os.path.normpath(copy[0][3])
        taken = set(self._places.values())
        return next(place for place in (name, *(f"{at + 2}/{name}" for at in range(len(taken)))) if place not in taken)


def tidied(fixtures: Iterable[Fixture]) -> tuple[Fixture, ...]:
    """One for each path, the last given, without the folders that others imply or anything behind a link."""
    by_path = {fixture.path: fixture for fixture in fixtures}
    parents = {parent for path in by_path for parent in parents_of(path)}
    needed = (each for path, each in by_path.items() if path not in parents or each.mode not in (0o755, 0o777))
    return tuple(sorted(needed, key=lambda fixture: fixture.path))


def observed_places(program: Program, root: Path) -> dict[str, str]:
    """How an observation spells the folders that the tests saw the program in."""
    places = {str(folder): "<root>" for folder in (root, program.side.root) if folder}
    if program.environment and program.side.requires:
        places[program.environment.folder] = "<environment>"
    return places


def without_chance_names(renaming: Renaming) -> Renaming:
    """A renaming for keys. A temporary file has another name in every run, so only its suffix counts."""
    suffixes = {old: re.search(r"\.[a-z0-9]{1,5}$|$", new) for old, new in renaming.names.items()}
    return Renaming({old: f"<path>{suffix[0]}" for old, suffix in suffixes.items() if suffix}, renaming.own)


def case_env(recorded: Mapping[str, str]) -> dict[str, str | None]:
    """The variables that a case needs to have the recorded ones, given those that a sandbox has anyway."""
    locale = {name: value for name, value in recorded.items() if name in LOCALE_VARIABLES and value}
    if "LC_ALL" in locale or not locale:
        locale = {"LC_ALL": locale.get("LC_ALL", "C")}
    if set(locale.values()) <= {"C.UTF-8", "C.utf8"}:
        locale = {}
    others = {name: value for name, value in recorded.items() if name not in LOCALE_VARIABLES}
    return {name: value for name, value in sorted((locale | others).items()) if (name, value) != ("TZ", "UTC")}

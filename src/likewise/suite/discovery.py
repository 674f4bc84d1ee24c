"""Finding a suite's config, and the case files that it names."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files, has_wildcard, split_glob
from likewise.core.project_files import CONFIG_NAME, KNOWN_NAME
from likewise.core.settings import RulesSettings
from likewise.core.text import visible
from likewise.suite.formats.document import Spot, shown
from likewise.suite.formats.reading import PARSERS
from likewise.suite.sections.layer_settings import LayersSettings


class Config(NamedTuple):
    """The parts of a config that need no sides. `read` is the file and its keys, for loading its suite."""

    path: Path
    has_sides: bool
    rules: RulesSettings | None = None
    layers: LayersSettings | None = None
    read: tuple[Spot, dict[str, Any]] | None = None


def find_case_files(entries: list[str], spot: Spot, config: Path) -> list[Path]:
    """The case files, in the order of the entries and by name within one. One that is named twice counts once."""
    found: dict[str, Path] = {}
    for index, entry in enumerate(entries):
        try:
            paths = _files_of(spot.document.folder, entry)
        except OSError as error:
            spot.at(index).refuse(f"{shown(error.filename or entry)} cannot be read: {error.strerror}")
        except ValueError as error:
            spot.at(index).refuse(f"no cases in {entry}: {error}")
        else:
            for path in paths:
                found.setdefault(os.path.realpath(path), path)
    found.pop(os.path.realpath(config), None)
    return list(found.values())


def _files_of(root: Path, entry: str) -> list[Path]:
    path = root / entry
    if path.is_dir():
        paths = list(_walk(path, set()))
    elif os.path.lexists(path):
        paths = [path] if path.suffix.lower() in PARSERS else []
    elif has_wildcard(entry):
        base = root / split_glob(entry)[0]
        paths = [
            match
            for match in find_files(root, entry)
            if _is_case_file(match) and not any(map(_is_skipped, match.relative_to(base).parts))
        ]
    else:
        raise ValueError("no such file or folder")
    if not paths:
        raise ValueError(f"found no file that ends in {', '.join(PARSERS)}")
    return paths


def _walk(folder: Path, seen: set[str]) -> Iterator[Path]:
    seen.add(os.path.realpath(folder))
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if _is_skipped(name):
            continue
        if not path.is_dir():
            if _is_case_file(path):
                yield path
        elif os.path.realpath(path) not in seen:
            yield from _walk(path, seen)


def _is_skipped(name: str) -> bool:
    """Whether it holds no cases. Hidden names are editors' and tools' own files."""
    return name == "fixtures" or name.startswith(".")


def _is_case_file(path: Path) -> bool:
    return path.suffix.lower() in PARSERS and path.name not in (CONFIG_NAME, KNOWN_NAME)


def find_config(given: Path | None) -> Path:
    """The given file, the config in the given folder, or else the nearest one from the current folder upwards."""
    if given is not None:
        path = given / CONFIG_NAME if os.path.isdir(given) else given
        if not os.path.lexists(path):
            raise LikewiseError(f"{visible(str(path))}: no such file; `likewise init` writes a config")
        return path.absolute()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if os.path.lexists(folder / CONFIG_NAME):
            return folder / CONFIG_NAME
    raise LikewiseError(
        f"no {CONFIG_NAME} in this folder or above it; start a suite with `likewise init --ref CMD --port CMD`, "
        "or compare without one with `likewise try --ref CMD --port CMD`"
    )

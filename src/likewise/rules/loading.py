"""Rulesets and corpora, from the names that a user gives them."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from likewise.core.content import content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.settings import RulesSettings
from likewise.core.text import read_user_text
from likewise.datasets.records import read_records
from likewise.rules.corpus import DEFAULT_CORPUS
from likewise.rules.engines.builtin import engine_of
from likewise.rules.language.ruleset import parse_ruleset
from likewise.rules.protocol import Engine, Event

_FUNCTION = re.compile(r"(.+\.py):([\w.]+)")
_NO_STATE: dict[str, Any] = {}


@contextlib.contextmanager
def open_ruleset(name: str | os.PathLike[str], folder: str | os.PathLike[str] = ".") -> Iterator[Engine]:
    """A `.rules` or `.cedar` file, `file.py:function` or `probe:COMMAND`, ready for `run_parity`."""
    name, folder = os.fspath(name), Path(folder).absolute()
    path, shown = folder / name, os.path.relpath(folder / name)
    if name.startswith("probe:") or _FUNCTION.fullmatch(name):
        with _in_a_process(name, folder) as engine:
            yield engine
    elif name.endswith(".py"):
        raise LikewiseError(f"{shown}: name the function too, as in {name}:evaluate")
    elif name.endswith(".cedar"):
        from likewise.rules.engines.cedar import cedar_engine

        yield cedar_engine(read_user_text(path, shown), shown)
    else:
        yield engine_of(parse_ruleset(read_user_text(path, shown), shown))


@contextlib.contextmanager
def _in_a_process(name: str, folder: Path) -> Iterator[Engine]:
    from likewise.rules.engines.probe import ProbeEngine
    from likewise.workers.pool import Pool

    with Pool(folder) as pool:
        if name.startswith("probe:"):
            words = _words(name)
            probe = ProbeEngine(name, words, folder, pool)
            files = [Path(probe.executable), *(folder / word for word in words[1:] if os.path.isfile(folder / word))]
        else:
            file, _, function = name.rpartition(":")
            path, words = Path(os.path.abspath(folder / file)), [function]
            if not path.is_file():
                raise LikewiseError(f"{os.path.relpath(path)}: no such file")
            argv = [sys.executable, "-P", "-m", "likewise.rules.engines.function_probe", str(path), function]
            probe = ProbeEngine(name, argv, folder, pool)
            files = [path, *(Path(loaded) for loaded in probe.call("files")["value"] if loaded != str(path))]
        words = [os.path.normpath(word) for word in words]
        yield Engine(probe.decide, digest_of([words, [content_of_file(file) for file in files]]))


def files_of_rules(settings: RulesSettings) -> list[Path]:
    """Every path that a rule change may read."""
    names = [settings.corpus]
    for name in (settings.old, settings.new):
        names += _words(name) if name.startswith("probe:") else [name, name.rpartition(":")[0]]
    scope_files = [Path(entry.declaration.place.file) for entry in settings.scope]
    return [settings.folder / name for name in names] + scope_files


def _words(name: str) -> list[str]:
    try:
        words = shlex.split(name.removeprefix("probe:"))
    except ValueError as error:
        raise LikewiseError(f"{name}: cannot be split into words: {str(error).lower()}") from None
    if not words:
        raise LikewiseError("probe: names no program")
    return words


def read_corpus(name: str, folder: Path) -> Iterable[Event]:
    return DEFAULT_CORPUS if name == "builtin" else _events(folder / name, os.path.relpath(folder / name))


def _events(path: Path, shown: str) -> Iterator[Event]:
    seen: set[str] = set()
    keys = set(Event.__dataclass_fields__)  # other keys are the user's own, unless they look like slips
    for position, (line, record) in enumerate(read_records(path, shown), 1):
        id = record.get("id", position)
        if type(id) is not str:
            if type(id) is not int:
                raise LikewiseError(f"{shown}:{line}: id should be text or a whole number")
            id = str(id)
        if id in seen:
            raise LikewiseError(f"{shown}:{line}: repeated id {id}")
        seen.add(id)
        event, state = record.get("event"), record.get("state", _NO_STATE)
        if type(event) is not dict:
            event, state = record, state if type(state) is dict else _NO_STATE
        elif type(state) is not dict:
            raise LikewiseError(f"{shown}:{line}: state should be an object")
        elif not keys.issuperset(record):
            for key in record.keys() - keys:
                if nearest := did_you_mean(key, Event.__dataclass_fields__.keys() - record.keys()):
                    raise LikewiseError(f"{shown}:{line}: unknown key {key}{nearest}")
            keys.update(record)
        yield Event(id, event, state, rule_version=record.get("rule_version", ""), epoch=record.get("epoch", 0))
    if not seen:
        raise LikewiseError(f"{shown}: the corpus is empty, so nothing was compared")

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
def open_ruleset(
    name: str | os.PathLike[str], folder: str | os.PathLike[str] = ".", *, schema: str | os.PathLike[str] | None = None
) -> Iterator[Engine]:
    """A `.rules` or `.cedar` file, `file.py:function` or `probe:COMMAND`, for `run_parity`. `schema` is Cedar's."""
    name, folder = os.fspath(name), Path(folder).absolute()
    if schema is not None and not _is_cedar(name):
        raise LikewiseError(f"{os.fspath(schema)}: a schema is for Cedar policies, and {name} is no .cedar file")
    if name.startswith("probe:") or _FUNCTION.fullmatch(name):
        with _in_a_process(name, folder) as engine:
            yield engine
    elif name.endswith(".py"):
        raise LikewiseError(f"{os.path.relpath(folder / name)}: name the function too, as in {name}:evaluate")
    elif _is_cedar(name):
        from likewise.rules.engines.cedar import cedar_engine

        yield cedar_engine(*_read(folder / name), schema=None if schema is None else _read(folder / schema))
    else:
        yield engine_of(parse_ruleset(*_read(folder / name)))


def schemas_of(settings: RulesSettings) -> list[str | None]:
    """The schemas of the old and the new ruleset. One that both share is left to the side that is Cedar, if one is."""
    in_cedar = [_is_cedar(settings.old), _is_cedar(settings.new)]
    if settings.old_schema == settings.new_schema and any(in_cedar):
        return [settings.old_schema if is_cedar else None for is_cedar in in_cedar]
    return [settings.old_schema, settings.new_schema]


def _is_cedar(name: str) -> bool:
    return name.endswith(".cedar") and not name.startswith("probe:")


def _read(path: Path) -> tuple[str, str]:
    """A file's text, and its name as messages show it."""
    shown = os.path.relpath(path)
    return read_user_text(path, shown), shown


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
    names = [settings.corpus, *filter(None, (settings.old_schema, settings.new_schema))]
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


class _ReadEvent(Event):
    """An Event that is not frozen, which makes it three times as quick to build."""

    __slots__ = ()
    __setattr__, __delattr__ = object.__setattr__, object.__delattr__

    def __init__(self: Any, id: str, event: object, state: object, rule_version: object, epoch: object) -> None:
        self.id, self.event, self.state = id, event, state
        self.rule_version, self.epoch = rule_version, epoch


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
        yield _ReadEvent(id, event, state, record.get("rule_version", ""), record.get("epoch", 0))
    if not seen:
        raise LikewiseError(f"{shown}: the corpus is empty, so nothing was compared")

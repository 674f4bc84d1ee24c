"""The events of a corpus, from the name that a user gives it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError, did_you_mean
from likewise.datasets.records import read_records
from likewise.rules.corpus import DEFAULT_CORPUS
from likewise.rules.protocol import Event

_NO_STATE: dict[str, Any] = {}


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

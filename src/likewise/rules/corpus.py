"""The built-in corpus. Every event has every field, so a rule meets no missing variable; each varies a few."""

from collections.abc import Iterator
from typing import Any

from likewise.rules.protocol import Event

_MAX, _MIN = 2**63 - 1, -(2**63)
_EVENT = {"actor": "user-1", "target": "user-2", "amount": 100, "rate": 500, "signed": True}
_STATE = {"balance": 1000, "limit": 500, "reputation": 100, "level": 1, "votes": 5, "quorum": 5, "status": "active"}
_CONTEXT = {"epoch": 10, "rule_version": "1"}


def _edges(limit: int) -> tuple[int, ...]:
    return (-1, 0, 1, limit - 1, limit, limit + 1)


_NAMES = {"empty": "", "space": " ", "upper-case": "USER-1", "accented": "usér-1", "cjk": "用户", "emoji": "🔑"}
_STATUSES = ("active", "pending", "frozen", "closed")

# Area, event type, the field that varies, and its values (by label, where a value would not read well in an id).
_TABLE: tuple[tuple[str, str, str, tuple[Any, ...] | dict[str, Any]], ...] = (
    ("admission", "submit", "amount", (*_edges(500), _MIN, _MAX)),
    ("admission", "submit", "signed", (True, False)),
    ("admission", "submit", "status", _STATUSES),
    ("admission", "submit", "limit", (0, 99, 100, 101)),
    ("transition", "pay", "amount", (*_edges(1000), 499, 500, 501, _MAX)),
    ("transition", "pay", "balance", (*_edges(100), _MIN, _MAX)),
    ("transition", "pay", "status", _STATUSES),
    ("transition", "deposit", "amount", (*_edges(500), _MIN, _MAX)),
    ("consequence", "penalize", "rate", _edges(10_000)),
    ("consequence", "penalize", "reputation", (-1, 0, 1, 19, 20, 21)),
    ("consequence", "reward", "reputation", (0, 9999, 10_000, _MIN, _MAX)),
    ("promotion", "promote", "reputation", (*_edges(100), 999, 1000, 1001)),
    ("promotion", "promote", "level", _edges(10)),
    ("promotion", "demote", "level", (0, 1, 2)),
    ("governance", "vote", "votes", (*_edges(5), _MAX)),
    ("governance", "propose", "quorum", _edges(5)),
    ("governance", "propose", "signed", (True, False)),
    ("identity", "register", "actor", {"plain": "user-1", **_NAMES, "long": "u" * 256, "quoted": '"\\\n'}),
    ("identity", "delegate", "target", {"self": "user-1", "other": "user-2", **_NAMES}),
    ("fork", "fork", "epoch", (*_edges(10), _MAX)),
    ("fork", "merge", "rule_version", {"empty": "", "older": "0", "same": "1", "newer": "2"}),
)


def _events() -> Iterator[Event]:
    for area, kind, field, values in _TABLE:
        labelled = values if isinstance(values, dict) else {_label(value): value for value in values}
        for label, value in labelled.items():
            fields = {**_EVENT, **_STATE, **_CONTEXT, field: value}
            event = {"type": kind} | {name: fields[name] for name in _EVENT}
            state = {name: fields[name] for name in _STATE} | {"account": {"balance": fields["balance"]}}
            context = {name: fields[name] for name in _CONTEXT}
            yield Event(id=f"{area}/{kind}/{field}={label}", event=event, state=state, **context)


def _label(value: Any) -> str:
    return {_MAX: "max", _MIN: "min"}.get(value, str(value).lower())


DEFAULT_CORPUS: tuple[Event, ...] = tuple(_events())

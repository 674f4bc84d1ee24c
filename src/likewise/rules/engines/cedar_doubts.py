"""Which Cedar policies may decide wrongly, with no error, for want of a schema.

A schema says which actions a group holds, and which plain JSON values stand for entities, addresses, decimals and
times. Without one, a test of any of these is simply false.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from likewise.rules.protocol import Doubt, Event

_CONSTRUCTORS = ("ip", "decimal", "datetime", "duration")
_ESCAPES = ("__entity", "__extn")


class SchemaAuditor:
    """Learns how a corpus writes its actions and values, and holds the policies, in Cedar's JSON, against that."""

    def __init__(self, policies: Mapping[str, Any]) -> None:
        self._policies = policies
        self._actions: set[str] = set()  # those that the corpus requests
        self._lacks_an_action = False
        self._references: set[str] = set()  # attributes that hold a bare {type, id}
        self._plain: set[str] = set()  # attributes that hold a text or a bare {fn, arg}

    def see(self, event: Event) -> None:
        listed = event.state.get("entities")
        entities = [each for each in listed if isinstance(each, Mapping)] if isinstance(listed, list | tuple) else []
        action = _uid(event.event.get("action"))
        self._actions.add(action)
        self._lacks_an_action |= all(_uid(entity.get("uid")) != action for entity in entities)
        records = [_context(event), *(entity.get(key) for entity in entities for key in ("attrs", "tags"))]
        for name, value in _members(records, closed=_ESCAPES):
            for item in value if isinstance(value, list | tuple) else [value]:
                keys = sorted(map(str, item)) if isinstance(item, Mapping) else []
                if keys == ["id", "type"]:
                    self._references.add(name)
                elif keys == ["arg", "fn"] or isinstance(item, str):
                    self._plain.add(name)

    def doubts(self) -> dict[str, Doubt]:
        found = {name: self._doubt(self._policies[name]) for name in sorted(self._policies)}
        return {name: doubt for name, doubt in found.items() if doubt}

    def _doubt(self, policy: Any) -> Doubt | None:
        nodes = list(_members([condition["body"] for condition in policy["conditions"]], closed=("Value",)))
        for name in _names_read(nodes, every=self._references):
            if name in self._references:
                return Doubt(f"reads {name}, where the corpus has a type and an id without __entity", grave=True)
        for operator, operands in nodes:
            for plain in map(_attribute, _extension_operands(operator, operands)):
                if plain in self._plain:
                    return Doubt(f"takes {plain} for an extension value, where the corpus has no __extn", grave=True)
        groups = _action_groups(policy["action"], nodes) if self._lacks_an_action else []
        for group in groups:
            if group not in self._actions:
                return Doubt(f"tests `action in {group}`, which no event requests, so it may be a group", grave=True)
        return Doubt(f"tests `action in {groups[0]}`, which would miss the members of a group") if groups else None


def _members(root: object, closed: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """Each key and value at any depth, except inside the keys that are `closed`."""
    waiting = [root]
    for node in waiting:
        if isinstance(node, list | tuple):
            waiting += node
        elif isinstance(node, Mapping):
            members = [(key, value) for key, value in node.items() if key not in closed]
            waiting += (value for _, value in members)
            yield from members


def _context(event: Event) -> object:
    context = event.event.get("context")
    try:
        return json.loads(context) if isinstance(context, str) else context
    except (ValueError, RecursionError):  # the engine reports it
        return None


def _uid(uid: object) -> str:
    """An entity's name as policies write it."""
    match uid:
        case {"__entity": inner}:
            return _uid(inner)
        case {"type": kind, "id": str(id)}:
            return f"{kind}::{json.dumps(id, ensure_ascii=False)}"
    return str(uid)


def _attribute(node: object) -> str | None:
    """The attribute or tag that an expression reads, if that is what it does."""
    match node:
        case {".": {"attr": str(name)}} | {"getTag": {"right": {"Value": str(name)}}}:
            return name
    return None


def _names_read(nodes: list[tuple[str, Any]], every: set[str]) -> Iterator[str]:
    """The attributes and tags that a policy reads. A record names its keys, and a computed tag `every` one."""
    for operator, operands in nodes:
        if name := _attribute({operator: operands}):
            yield name
        elif operator == "getTag":
            yield from sorted(every)
        elif operator == "Record" and isinstance(operands, dict):
            yield from operands


def _extension_operands(operator: str, operands: Any) -> list[Any]:
    """The operands that must be extension values: those of such a value's method, or those compared with one."""
    if isinstance(operands, list):
        return [] if operator in ("Set", *_CONSTRUCTORS) else operands
    match operands:
        case {"left": left, "right": right} if operator not in ("&&", "||"):
            if any(key in _CONSTRUCTORS and isinstance(value, list) for key, value in _members(operands, ("Value",))):
                return [left, right]
    return []


def _action_groups(constraint: Any, nodes: list[tuple[str, Any]]) -> list[str]:
    """What follows `action in`, in a policy's scope and in its conditions."""
    groups = constraint.get("entities", [constraint.get("entity")]) if constraint["op"] == "in" else []
    for node in nodes:
        match node:
            case ("in", {"left": {"Var": "action"}, "right": right}) | ("is", {"left": {"Var": "action"}, "in": right}):
                named = [value for key, value in _members(right, closed=()) if key == "__entity"]
                groups = [*groups, *(named or ["…"])]
    return list(map(_uid, groups))

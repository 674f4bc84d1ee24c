"""Reading what an object holds, in a way that leaves it as it was."""

from __future__ import annotations

import contextlib
import gc
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_POINTER = (sys.maxsize.bit_length() + 1) // 8
_NOT_STATE = {"__dict__", "__weakref__", "__orig_class__", "_attrs_cached_hash"}
_HELD_DEPTH = 3  # an object, its attributes, a list among them, and that list's items


class Layout:
    """The names by which a class's instances are read.

    A `native` class keeps state in C, which no attribute need show.
    """

    def __init__(self, kind: type) -> None:
        members = {name: member for base in kind.__mro__[-2::-1] for name, member in vars(base).items()}
        members = {name: member for name, member in members.items() if isinstance(name, str)}
        self.slots = {
            name: member
            for name, member in members.items()
            if isinstance(member, types.MemberDescriptorType) and name not in _NOT_STATE
        }
        public = {name: member for name, member in members.items() if name[:1] != "_" and name not in self.slots}
        self.properties = sorted(name for name, member in public.items() if _is_property(member))
        self.constants = {name: member for name, member in public.items() if _is_constant(member)}
        self.defines = {name for name, member in members.items() if member is not None}
        declared = sum("__slots__" in vars(slot.__objclass__) for slot in self.slots.values())
        pointers = declared + bool(kind.__dictoffset__) + bool(kind.__weakrefoffset__)
        if sys.version_info[:2] >= (3, 11):  # what the interpreter manages takes no room in the object
            pointers = declared + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
        self.native = bool(kind.__itemsize__) or kind.__basicsize__ > object.__basicsize__ + _POINTER * pointers

    def stored(self, value: Any) -> dict[str, Any]:
        """Its attributes, public and private. No code of its class runs."""
        state = {str(name): item for name, item in _dict_of(value).items() if name not in _NOT_STATE}
        for name, slot in self.slots.items():
            with contextlib.suppress(AttributeError):
                state[name] = slot.__get__(value)
        return state

    @contextlib.contextmanager
    def undisturbed(self, value: Any) -> Iterator[None]:
        """Put its attributes back afterwards: what a property cached now would be stale in the next call."""
        attributes, stored = _dict_of(value), self.stored(value)
        before = dict(attributes)
        try:
            yield
        finally:
            for name in attributes.keys() - before.keys():
                del attributes[name]
            attributes.update(before)
            for name, slot in () if self.native else self.slots.items():
                with contextlib.suppress(AttributeError):
                    if name in stored:
                        slot.__set__(value, stored[name])
                    else:
                        slot.__delete__(value)


def held_by(stored: dict[str, Any]) -> dict[int, Any]:
    """The objects in these attributes or in their containers, by id."""
    held: dict[int, Any] = {}
    level = list(stored.values())
    for _ in range(_HELD_DEPTH):
        held.update((id(each), each) for each in level)
        level = gc.get_referents(*(each for each in level if isinstance(each, (list, tuple, dict, set, frozenset))))
    return held


def _dict_of(value: Any) -> dict[Any, Any]:
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return attributes if isinstance(attributes, dict) else {}


def _is_constant(member: Any) -> bool:
    return not (callable(member) or hasattr(type(member), "__get__"))


def _is_property(member: Any) -> bool:
    if isinstance(member, (classmethod, staticmethod)) or type(member).__name__.endswith("method"):
        return False
    return hasattr(type(member), "__get__") and not callable(member)

"""The form of any other object: what it shows in public, or else what it holds."""

from __future__ import annotations

import collections.abc
import contextlib
import datetime
import io
import itertools
import sys
import types

from .attributes import Layout, held_by
from .forms import Fault, dumps, no_form, object_form
from .known_classes import known_members, model_fields
from .standard import moment_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .encoding import Encoder

_MOST_ITEMS = 1_000_000
_MOST_BYTES = 256 * 1024 * 1024
_MOST_REPEATS = 100_000  # in a dense graph, the paths that meet no object twice are past counting
_PRIVATE_DEPTH = 3
_FORMLESS = (
    *(type, io.IOBase, types.ModuleType, types.CodeType, types.FrameType, types.TracebackType),
    *(types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.MethodWrapperType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, types.CoroutineType, types.AsyncGeneratorType),
)


class Objects:
    """Encodes objects for one Encoder."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._layouts: dict[type, Layout] = {}
        self._owners: list[dict[int, Any]] = []  # what each enclosing object holds
        self._deriving: list[type] = []  # the classes whose properties or items led here
        self._met: dict[int, Any] = {}
        self._repeats = 0
        self._is_in_an_error = False
        self._private_texts: dict[int, tuple[Any, str]] = {}
        self._levels_left: float | None = None  # set while only stored attributes are read

    def form_of(self, value: Any) -> Any:
        kind = type(value)
        if (members := known_members(value)) is not None:
            return {"$object": self._encoder.members({"$class": kind.__name__, **members})}
        if self._is_in_an_error and _is_named_code(value):  # it only tells where the error arose
            return {"$name": value.__qualname__}
        if kind is object or isinstance(value, _FORMLESS) or hasattr(kind, "fileno"):
            raise no_form(value)
        self._count(value)
        layout = self._layouts.get(kind) or self._layouts.setdefault(kind, Layout(kind))
        if self._levels_left is not None:
            return self._stored_form(value, layout, self._levels_left)
        if self._is_derived(value) and "__next__" not in layout.defines:
            return self._stored_form(value, layout, float("inf"))
        self._owners.append(held_by(layout.stored(value)))
        try:
            return {"$object": self._members(value, layout)}
        finally:
            self._owners.pop()

    def _count(self, value: Any) -> None:
        """Note that an object was met, and give up on a graph whose inner objects are met again too often."""
        is_inner = len(self._owners) > 1
        if is_inner and id(value) in self._met:
            self._repeats += 1
        self._met[id(value)] = value
        if is_inner and self._repeats > _MOST_REPEATS:
            raise no_form(value, ", since its parts refer to each other in too many ways")

    def _is_derived(self, value: Any) -> bool:
        """Whether an object of its class has just made it, as a `parent` or `inverse` could do without end."""
        return type(value) in self._deriving and not any(id(value) in held for held in self._owners)

    def _members(self, value: Any, layout: Layout) -> dict[str, Any]:
        """The members of its `$object`: what it shows in public, or its private state if it shows nothing."""
        named = {"$class": type(value).__name__}
        if model := model_fields(value):
            self._note_private(value, model[1])
            return {**named, **self._attributes(value, model[0])}
        drained = self._drained(value) if "__next__" in layout.defines else {}
        stored = layout.stored(value)
        private = {name: item for name, item in stored.items() if name.startswith("_")}
        public = {name: item for name, item in stored.items() if name not in private}
        with layout.undisturbed(value):
            derived, failed = self._properties(value, layout)
            if drained and (layout.native or not (public or derived)):
                return drained
            shown = self._attributes(value, {name: item for name, item in public.items() if name not in derived})
            self._deriving.append(type(value))
            try:
                shown.update(self._attributes(value, derived))
                shown.update({"$items": {"$object": drained}} if drained else self._items(value, layout))
            finally:
                self._deriving.pop()
            text = self._text(value, layout)
        if layout.native and "$items" not in shown:
            shown.update(self._native_state(value, layout))
        if shown:
            self._note_private(value, private)
        else:
            shown = self._attributes(value, private)
        return {**named, **self._constants(layout), **failed, **shown, **text}

    def _attributes(self, value: Any, attributes: dict[str, Any]) -> dict[str, Any]:
        forms = {}
        before, self._is_in_an_error = self._is_in_an_error, isinstance(value, BaseException)
        try:
            for name in sorted(attributes):
                forms[name] = self._encoder.encode(attributes[name])
        except Fault as fault:
            raise Fault(f"in {type(value).__name__}.{name}, {fault}") from None
        finally:
            self._is_in_an_error = before
        return forms

    def _properties(self, value: Any, layout: Layout) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values of its properties, and the forms of those that raised."""
        values, failed = {}, {}
        with self._encoder.quietly():
            for name in layout.properties:
                try:
                    values[name] = getattr(value, name)
                except Exception as error:
                    failed[name] = {"$raised": type(error).__name__}
        return values, failed

    def _constants(self, layout: Layout) -> dict[str, Any]:
        with self._glancing(_PRIVATE_DEPTH):
            return self._encoder.members(layout.constants)

    def _text(self, value: Any, layout: Layout) -> dict[str, Any]:
        if "__str__" not in layout.defines:
            return {}
        try:
            with self._encoder.quietly():
                text = str.__str__(str(value))
        except Exception as error:
            return {"$str": {"$raised": type(error).__name__}}
        return {"$str": self._encoder.without_hook(text.replace(f" at {id(value):#x}", ""))}

    def _items(self, value: Any, layout: Layout) -> dict[str, Any]:
        is_sized = "__len__" in layout.defines
        is_mapping = {"keys", "__getitem__"} <= layout.defines
        is_iterable = is_mapping or "__iter__" in layout.defines or (is_sized and "__getitem__" in layout.defines)
        if not is_iterable or (self._encoder.glancing and not is_sized):  # what has no length may be read only once
            return {}
        try:
            items = list(_limited(value, _pairs_of(value, layout) if is_mapping else value))
        except Fault:
            raise
        except Exception as error:
            raise no_form(value, f", since reading its items raised {type(error).__name__}") from None
        members: dict[str, Any] = {"$items": items}
        has_order = not layout.defines.isdisjoint(("__getitem__", "__reversed__"))
        with contextlib.suppress(TypeError, ValueError):
            if is_mapping and len(mapping := dict(items)) == len(items):
                members["$items"] = mapping
            elif "isdisjoint" in layout.defines and not (layout.native or has_order):
                members["$items"] = set(items)
        if is_mapping and is_sized and (elements := _elements_beside(items, value)):
            members["$elements"] = elements
        return self._encoder.members(members)

    def _drained(self, iterator: Any) -> dict[str, Any]:
        """The members of an iterator. Each item is encoded as it comes, since the next one may reuse it."""
        if self._encoder.glancing:
            return {}
        items: list[Any] = []
        ending: dict[str, Any] = {}
        source = _limited(iterator, _steps_of(iterator, ending))
        members: dict[str, Any] = object_form("iterator", items)["$object"]
        while True:
            try:
                item = next(source)
            except StopIteration:
                return {**members, **self._encoder.members(ending)}
            except Fault:
                raise
            except (Exception, SystemExit) as error:
                return {**members, "raised": {"type": type(error).__name__, "message": str(error)}}
            items.append(self._encoder.encode(item))

    def _native_state(self, value: Any, layout: Layout) -> dict[str, Any]:
        """What an object keeps in C: its time, what it would be copied from, or a `repr` that holds no address."""
        if isinstance(value, BaseException):
            return self._encoder.members({"$cause": value.__cause__}) if value.__cause__ is not None else {}
        if isinstance(value, (datetime.date, datetime.time)):
            return {"$moment": moment_form(value)}
        if "__next__" in layout.defines:
            raise no_form(value)
        try:
            with self._encoder.quietly():
                _, *recipe = value.__reduce_ex__(2)
        except Exception:
            if "__repr__" not in layout.defines or "0x" in (text := repr(value)):
                raise no_form(value) from None
            return {"$repr": text}
        return {"$state": self._encoder.without_hook([_classes_named(recipe[0]), *recipe[1:]])}

    def _stored_form(self, value: Any, layout: Layout, levels: float) -> Any:
        """Its form from its stored attributes alone, down to so many levels of objects. No property runs."""
        if levels <= 0:
            return {"$opaque": type(value).__name__}
        self._owners.append({})
        before, self._levels_left = self._levels_left, levels - 1
        try:
            members = self._attributes(value, layout.stored(value))
            if layout.native:
                items = self._items(value, layout)
                is_all = items and not layout.properties  # such as the tag and text of an XML element
                members.update(items if is_all else self._native_state(value, layout))
        finally:
            self._levels_left = before
            self._owners.pop()
        return {"$object": {"$class": type(value).__name__, **members}}

    @contextlib.contextmanager
    def _glancing(self, levels: float) -> Iterator[None]:
        """Read only stored attributes, of so many levels of objects. The order of keys there is not the caller's."""
        encoder = self._encoder
        before = encoder.glancing, encoder.orders, self._levels_left
        encoder.glancing, encoder.orders, self._levels_left = True, [], levels
        try:
            yield
        finally:
            encoder.glancing, encoder.orders, self._levels_left = before

    def _note_private(self, value: Any, private: dict[str, Any]) -> None:
        """Add an object's private attributes to the effect `private`."""
        if self._encoder.glancing:
            return
        for name, item in sorted(private.items()):
            if id(item) in self._private_texts:  # a table that many objects share is written once
                text = self._private_texts[id(item)][1]
            else:
                repeats, text = self._repeats, "cannot be read"
                with self._glancing(_PRIVATE_DEPTH), contextlib.suppress(Exception):  # an effect fails no call
                    text = dumps(self._encoder.encode(item))
                self._repeats = repeats
                if len(text) > 1000:
                    self._private_texts[id(item)] = item, f"as in line {len(self._encoder.private) + 1}"
            self._encoder.private.append(f"{type(value).__name__}.{name} = {text}\n")


def _is_named_code(value: Any) -> bool:
    """Whether it is a class or a function, but no lambda or closure, whose name would not tell it from others."""
    return isinstance(value, (type, types.FunctionType)) and "<" not in value.__qualname__


def _pairs_of(mapping: Any, layout: Layout) -> Any:
    """Its `items` if it has them, since they may hold a key twice."""
    return mapping.items() if "items" in layout.defines else ((key, mapping[key]) for key in mapping.keys())  # noqa: SIM118


def _elements_beside(pairs: list[Any], value: Any) -> list[Any]:
    """What a loop over it gives, unless that is its keys. An XML element has keys, and gives its children."""
    if isinstance(value, collections.abc.Mapping):
        return []
    try:
        elements = list(itertools.islice(value, len(value)))
        return [] if elements == [key for key, _ in pairs] else elements
    except (LookupError, TypeError, AttributeError, ValueError):  # it takes no positions, so is only a mapping
        return []


def _steps_of(iterator: Any, ending: dict[str, Any]) -> Iterator[Any]:
    """An iterator's items. What a generator returns at its end is put in `ending`."""
    try:
        while True:
            yield iterator.__next__()
    except StopIteration as end:
        if end.value is not None and isinstance(iterator, types.GeneratorType):
            ending["returned"] = end.value


def _classes_named(part: Any) -> Any:
    if type(part) in (list, tuple):
        return list(map(_classes_named, part))
    return f"class {part.__name__}" if isinstance(part, type) else part


def _limited(owner: Any, items: Any) -> Iterator[Any]:
    size = 0
    for count, item in enumerate(items, 1):
        size += sys.getsizeof(item, 0)
        if count > _MOST_ITEMS or size > _MOST_BYTES:
            limit = f"{_MOST_ITEMS:,} items" if count > _MOST_ITEMS else f"{_MOST_BYTES >> 20} MB"
            raise no_form(owner, f", since it gives more than {limit}")
        yield item

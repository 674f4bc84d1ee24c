"""From a Python value to its form, which is JSON with tags. `Encoder().encode(value)` is the way in."""

from __future__ import annotations

import base64
import contextlib
import datetime
import decimal
import importlib
import math
import re
import warnings

from .forms import Fault, dumps, packages_of
from .standard import members_of, moment_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_LIBRARIES = {"pandas": ".pandas_forms", "polars": ".polars_forms", "numpy": ".numpy_forms"}
_SILENCE = ("ignore", None, Warning, None, 0)


class Encoder:
    """Encodes one value, and collects on the way the `orders` of its mappings' keys and its `private` state.

    Objects in `opaque` go by name, and so do those in `kept` that are no plain data. `hook` has the first say on each
    value. An encoder that is `glancing` uses nothing up, and only names the type of a part that has no form.
    """

    def __init__(
        self,
        kept: dict[int, str] | None = None,
        opaque: dict[int, str] | None = None,
        hook: Any = None,
        glancing: bool = False,
    ) -> None:
        self._kept, self._opaque, self.hook, self.glancing = kept or {}, opaque or {}, hook, glancing
        self.orders: list[list[str]] = []
        self.private: list[str] = []
        self.inside: dict[int, int] = {}  # the depth of each value that is being encoded
        self._objects: Any = None

    def encode(self, value: Any) -> Any:
        if self.hook and id(value) not in self._opaque:
            try:
                given = self.hook(value)
            except Exception as error:
                what = f"{type(error).__name__} on a value of type {type(value).__name__}"
                raise Fault(f"python.encode raised {what}: {error}") from None
            if given is not None and given is not NotImplemented:  # or a forgotten `return` would make all equal
                value = given
        return self.without_hook(value)

    def without_hook(self, value: Any) -> Any:
        """A value's form. Only its parts are offered to the hook."""
        kind = type(value)
        if kind is str and not value.isascii() and not self.glancing and _SURROGATE_PAIR.search(value):
            raise Fault("a string holds two surrogates that JSON would read as one character")
        if value is None or kind is int or kind is str or kind is bool:
            return value
        if kind is float:
            return value if math.isfinite(value) else {"$float": dumps(value)}
        key, inside = id(value), self.inside
        if key in self._opaque:
            return {"$ref": self._opaque[key]}
        if key in inside:
            return {"$cycle": len(inside) - inside[key]}
        inside[key] = len(inside)
        try:
            return self._compound(value, kind)
        finally:
            del inside[key]

    def members(self, members: dict[str, Any]) -> dict[str, Any]:
        """Each member's form. Those that start with `$` are the probe's own making."""
        return {
            name: self.without_hook(item) if str(name).startswith("$") else self.encode(item)
            for name, item in members.items()
        }

    @contextlib.contextmanager
    def quietly(self) -> Iterator[None]:
        """Drop the warnings that only the encoder causes. `catch_warnings` would have earlier ones shown again."""
        filters: Any = warnings.filters
        filters.insert(0, _SILENCE)
        try:
            yield
        finally:
            with contextlib.suppress(ValueError):
                filters.remove(_SILENCE)

    def _compound(self, value: Any, kind: type) -> Any:
        part = self.encode
        if kind is list:
            return [part(item) for item in value]
        if kind is tuple:
            return {"$tuple": [part(item) for item in value]}
        if kind is set:
            return {"$set": sorted(map(part, value), key=dumps)}
        if kind is dict:
            return self._mapping(value)
        if kind is bytes:
            return {"$bytes": base64.b64encode(value).decode()}
        if kind is decimal.Decimal:
            return {"$decimal": str(value)}
        if kind in (datetime.datetime, datetime.date, datetime.time):
            return moment_form(value)
        try:
            members = members_of(value)
            if members is not None:
                return {"$object": self.members(members)}
            return {"$ref": self._kept[id(value)]} if id(value) in self._kept else self._other(value)
        except Exception as error:
            if not self.glancing or isinstance(error, RecursionError):
                raise
            return {"$opaque": kind.__name__}

    def _mapping(self, value: dict[Any, Any]) -> Any:
        if all(type(key) is str and not key.startswith("$") for key in value):
            self.orders.append(list(value))
            return {self.without_hook(key): self.encode(value[key]) for key in sorted(value)}
        pairs = [[self.encode(key), self.encode(item)] for key, item in list(value.items())]
        self.orders.append([dumps(key) for key, _ in pairs])
        return {"$dict": sorted(pairs, key=dumps)}

    def _other(self, value: Any) -> Any:
        """The form of what is no plain data. The modules for it are compiled only by a case that needs them."""
        packages = packages_of(type(value))
        for library in (library for library in _LIBRARIES if library in packages):
            with self.quietly():
                form = importlib.import_module(_LIBRARIES[library], __package__).form_of(value, self)
            if form is not None:
                return form
        if self._objects is None:
            from .objects import Objects

            self._objects = Objects(self)
        return self._objects.form_of(value)

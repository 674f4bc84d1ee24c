"""Classes whose attributes would describe them badly: some standard ones, and models of pydantic and attrs."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _match(match: Any) -> dict[str, Any]:
    groups = {"groups": [match.group(), *match.groups()], "spans": [list(span) for span in match.regs]}
    return {**groups, **{name: getattr(match, name) for name in ("re", "string", "pos", "endpos", "lastindex")}}


def _text(value: Any) -> dict[str, Any]:
    return {"$value": str(value)}


def _buffer(buffer: Any) -> dict[str, Any]:
    return {"$value": buffer.getvalue(), "$position": buffer.tell(), **_public(vars(buffer))}


# By the top-level package and the name of the class or a base.
_MEMBERS: dict[str, Any] = {
    "re.Pattern": lambda pattern: {"pattern": pattern.pattern, "flags": int(pattern.flags)},
    "re.Match": _match,
    "pathlib.PurePath": lambda path: {**_text(path), **_public(getattr(path, "__dict__", {}))},
    "ipaddress._IPAddressBase": _text,
    "zoneinfo.ZoneInfo": lambda zone: {"$value": zone.key} if zone.key else None,
    "datetime.timezone": lambda zone: {"offset": zone.utcoffset(None), "name": zone.tzname(None)},
    "logging.Logger": lambda logger: {"name": logger.name, "level": logger.level},
    "builtins.ellipsis": lambda _: {},
    "builtins.NotImplementedType": lambda _: {},
    "builtins.dict_keys": lambda view: {"$value": list(view)},
    "builtins.dict_values": lambda view: {"$value": list(view)},
    "builtins.dict_items": lambda view: {"$value": list(view)},
    "builtins.memoryview": lambda view: {"$value": view.tobytes(), "$format": view.format, "$shape": view.shape},
    "_io.StringIO": _buffer,
    "_io.BytesIO": _buffer,
}


def known_members(value: Any) -> dict[str, Any] | None:
    """The members of its `$object`, not yet encoded, if it is of one of the standard library's classes above."""
    names = (f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in type(value).__mro__)
    return next((_MEMBERS[name](value) for name in names if name in _MEMBERS), None)


def model_fields(value: Any) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """A model's fields and its private state. Like a dataclass, it is its fields, whichever library made it."""
    kind = type(value)
    attributes = dict(getattr(value, "__dict__", {}))
    if hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
        return {**attributes, **{name: getattr(value, name) for name in names if hasattr(value, name)}}, {}
    modules = (sys.modules.get(name) for name in ("pydantic.main", "pydantic.v1.main"))
    if not any(issubclass(kind, module.BaseModel) for module in modules if hasattr(module, "BaseModel")):  # type: ignore[union-attr]
        return None
    if hasattr(kind, "__pydantic_decorators__"):
        attributes.update(value.__pydantic_extra__ or {})
        for name in kind.__pydantic_decorators__.computed_fields:
            was_stored = name in vars(value)
            attributes[name] = getattr(value, name)
            if not was_stored:
                vars(value).pop(name, None)  # a cached one would be stale in the next call
        given = value.__pydantic_fields_set__
    else:
        attributes = {"root" if name == "__root__" else name: item for name, item in attributes.items()}
        given = {"root" if name == "__root__" else name for name in value.__fields_set__}
    private = {name: getattr(value, name) for name in kind.__private_attributes__ if hasattr(value, name)}
    if not attributes:
        return private, {}
    return attributes, {**private, "fields_set": sorted(given)}


def _public(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: item for name, item in attributes.items() if not name.startswith("_")}

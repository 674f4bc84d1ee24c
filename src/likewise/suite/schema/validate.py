"""Holding data against a shape, and saying in plain words where it does not fit."""

from functools import cached_property
from typing import Any

from pydantic_core import ErrorDetails, SchemaValidator, ValidationError

from likewise.core.errors import did_you_mean
from likewise.suite.formats.document import KeyPath, Plain, Spot
from likewise.suite.schema.shapes import TODAYS_WORD, Shape, spells_a_flag, spells_a_number, spells_a_whole_number

_CAUSES = {
    "string_type": "should be text",
    "string_unicode": "holds half of a surrogate pair, which cannot be written as UTF-8",
    "bool_type": "should be true or false",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "list_type": "should be a list",
    "dict_type": "should be a table of keys and values",
    "too_short": "should not be empty",
    "greater_than": "should be more than {gt:g}",
    "greater_than_equal": "should be at least {ge:g}",
    "value_error": "{error}",
}
_FITS_UNQUOTED = {"bool_type": spells_a_flag, "int_type": spells_a_whole_number, "float_type": spells_a_number}


class Validator:
    """Validates one table of keys. `noun` names that table in messages."""

    def __init__(self, shape: Shape, noun: str) -> None:
        self.shape, self.noun = shape, noun
        self._validate = SchemaValidator(shape).validate_python

    def sound_keys(self, data: Any, spot: Spot) -> dict[str, Any]:
        """Report every fault, and return what is left without the faulty parts, so that checking can go on."""
        try:
            return self._validate(data)  # type: ignore[no-any-return]
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        for error in errors:
            path, parent = _locate(self.shape, error["loc"])
            spot.at(*path).refuse(self._describe(error, path, parent))
        while data is not None:
            try:
                return self._lenient.validate_python(data)  # type: ignore[no-any-return]
            except ValidationError as failure:
                data = _without(data, [_locate(self.shape, error["loc"])[0] for error in failure.errors()])
        return {}

    @cached_property
    def _lenient(self) -> SchemaValidator:
        fields = {key: {**field, "required": False} for key, field in self.shape["fields"].items()}
        return SchemaValidator({**self.shape, "fields": fields})

    def _describe(self, error: ErrorDetails, path: KeyPath, parent: Shape) -> str:
        kind, given = error["type"], error["input"]
        if kind == "missing":
            return f"{_dotted(path[:-1]) or self.noun} needs the key {path[-1]}"
        if kind == "extra_forbidden":
            key, keys = str(path[-1]), parent.get("fields", {})
            if TODAYS_WORD.get(key) in keys:
                return f"{key} is an older spelling of {TODAYS_WORD[key]}; keep one of them"
            return f"unknown key {key} in {_dotted(path[:-1]) or self.noun}{did_you_mean(key.lower().strip(), keys)}"
        cause = _CAUSES[kind].format(**error.get("ctx", {})) if kind in _CAUSES else error["msg"]
        if kind == "string_type" and isinstance(given, int | float):
            cause += "; put it in quotes"
        elif kind == "string_type" and isinstance(given, dict):
            cause += "; quote text that starts with { or holds a colon"
        elif kind in _FITS_UNQUOTED and type(given) is str and _FITS_UNQUOTED[kind](given):
            cause += "; remove the quotes"
        elif isinstance(given, Plain) and "\xa0" in given:  # YAML takes it for a letter
            cause += "; it holds a no-break space"
        return f"{_dotted(path)}: {cause}" if path else f"{self.noun} {cause}"


def _dotted(path: KeyPath) -> str:
    return "".join(f".{key}" if str(key).isidentifier() else f"[{key!r}]" for key in path).removeprefix(".")


def _locate(shape: Shape, location: KeyPath) -> tuple[KeyPath, Shape]:
    """An error's location as a key path in the data, and the shape that holds its last key."""
    path: list[str | int] = []
    parent = shape
    for key in location:
        while "schema" in shape:
            shape = shape["schema"]
        if key == "[key]" and parent["type"] == "dict":
            break
        parent = shape
        if shape["type"] == "tagged-union":
            shape = shape["choices"][key]
            continue
        path.append(key)
        if shape["type"] == "typed-dict":
            shape = shape["fields"].get(TODAYS_WORD.get(str(key), key), shape.get("metadata", {}).get("other_keys"))
        else:
            shape = shape.get("items_schema") or shape["values_schema"]
    return tuple(path), parent


def _without(data: Any, paths: list[KeyPath]) -> Any:
    """A copy without those key paths, or None if nothing sound is left. A list goes whole, so no index shifts."""
    below: dict[str | int, list[KeyPath]] = {}
    for path in paths:
        if not path:
            return None
        below.setdefault(path[0], []).append(path[1:])
    if isinstance(data, list):
        items = [_without(item, below[at]) if at in below else item for at, item in enumerate(data)]
        return None if None in items else items
    if not isinstance(data, dict) or not below.keys() & data.keys():
        return None
    pruned = {key: _without(value, below[key]) if key in below else value for key, value in data.items()}
    return {key: value for key, value in pruned.items() if value is not None or key not in below}

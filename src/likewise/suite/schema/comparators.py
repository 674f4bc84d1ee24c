"""How a comparator is written. All of them are listed only for a message or the JSON Schema, since that is slow."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as core

from likewise.core.case import Comparator, Option, Tolerance
from likewise.core.declaration import Declaration
from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.extras import lacking_extra
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import (
    FLAG,
    Field,
    Rows,
    Shape,
    either,
    list_of,
    mapping,
    number,
    or_null,
    table,
    text,
    typed,
)

Comparators = Mapping[str, Collection[str]]

TOLERANCE = table(
    {
        "abs": (number(ge=0), "The largest absolute difference that counts as equal."),
        "rel": (number(ge=0), "The largest relative difference that counts as equal."),
    }
)
# The shapes that an Option may name.
OPTION_SHAPES: dict[str, Shape] = {
    "tolerance": TOLERANCE,
    "flag": FLAG,
    "separator": text(constraints.separator),
    "names": or_null(either("a name or a list of names", text=text(), list=list_of(text(), least=1))),
    "tolerances": mapping(text(), TOLERANCE),
    "json_paths": list_of(text(constraints.json_path)),
}


_THROUGH = {
    "through": (
        text(constraints.not_blank),
        "A shell command that converts each side's bytes before they are compared.",
    ),
    "why": (text(constraints.not_blank), "Why it is enough to compare what `through` prints."),
}


def _require_as_or_through(given: dict[str, Any]) -> None:
    if "through" in given and "why" not in given:
        raise ValueError("through needs the key why")
    if "through" not in given and "as" not in given:
        raise ValueError("needs the key as, or through")
    if "through" not in given and "why" in given:
        raise ValueError("why is the reason for through, which is missing")


def name(comparators: Comparators) -> Shape:
    def exists(given: str) -> None:
        try:
            comparators[given]
        except KeyError:
            names = ", ".join(comparators)
            raise ValueError(f"{given!r} is not one of {names}{did_you_mean(given, comparators)}") from None
        except LikewiseError as error:
            raise ValueError(str(error)) from None
        if advice := lacking_extra(given):
            raise ValueError(advice)

    return _described_late(text(exists), lambda described: described | {"enum": list(comparators)})


def with_options(comparators: Comparators, required: Rows) -> Shape:
    """A table of `as`, the `required` keys, and the options that the comparator declares."""
    own = {**required, "as": (name(comparators), "The comparator's name."), **_THROUGH}

    def read_options(given: dict[str, Any]) -> dict[str, Any]:
        _require_as_or_through(given)
        options = comparators[given.setdefault("as", "bytes")]
        for key in sorted(given.keys() - own.keys() - set(options)):
            raise ValueError(f"{given['as']} takes no {key}{did_you_mean(key, options)}")
        if isinstance(options, Mapping):
            shaped = {key: value for key, value in given.items() if key not in own}
            return {**given, **_plain(_validator(tuple(options.items())).validate_python(shaped))} if shaped else given
        return {str(key): value if key in own else _value(value, key) for key, value in given.items()}

    def list_options(described: dict[str, Any]) -> dict[str, Any]:
        from pydantic.json_schema import GenerateJsonSchema

        for comparator, options in comparators.items():
            for option in options:
                described["properties"].setdefault(option, {"description": f"An option of {comparator}."})
            if options and isinstance(options, Mapping):
                rows = {key: (OPTION_SHAPES[option.shape], option.description) for key, option in options.items()}
                shaped = GenerateJsonSchema().generate(table(rows))["properties"]
                names_it = {"properties": {"as": {"const": comparator}}, "required": ["as"]}
                described.setdefault("allOf", []).append({"if": names_it, "then": {"properties": shaped}})
        return described

    keys = table({**own, "tolerance": (TOLERANCE, "How far numbers may differ.")}, required=required)
    keys = _described_late(keys | {"extra_behavior": "allow"}, list_options)
    keys["metadata"]["other_keys"] = core.tagged_union_schema(OPTION_SHAPES, "")  # to follow an error into an option
    return core.no_info_after_validator_function(read_options, keys)


@cache
def _validator(options: tuple[tuple[str, Option], ...]) -> SchemaValidator:
    """Its errors have the name of the option's shape in their location."""

    def tagged(shape: str) -> Shape:
        return core.tagged_union_schema({shape: OPTION_SHAPES[shape]}, lambda value: shape)

    return SchemaValidator(table({key: (tagged(option.shape), "") for key, option in options}))


def _plain(value: Any) -> Any:
    """A checked value, without the marks that tell unquoted YAML from text."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, str) else value


def _value(value: Any, option: str) -> Any:
    """The value of a plugin's option, which has no shape: unquoted YAML numbers, flags and nulls get their types."""
    value = typed(value)
    if isinstance(value, list):
        return [_value(item, option) for item in value]
    if isinstance(value, dict):
        return {str(key): _value(item, option) for key, item in value.items()}
    if isinstance(value, str):
        return str(value)
    if isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError(f"{option} holds a value that JSON lacks; put it in quotes")


def _described_late(shape: Shape, amend: Callable[[dict[str, Any]], dict[str, Any]]) -> Shape:
    return {**shape, "metadata": {"pydantic_js_functions": [lambda schema, describe: amend(describe(schema))]}}


def comparator_field(comparators: Comparators) -> Field:
    """The key of a channel that is off, compared as bytes, or compared by a comparator."""
    shape = either(
        "true, false or a comparator", flag=FLAG, text=name(comparators), table=with_options(comparators, {})
    )
    return Field(shape, "true (bytes), false, or a comparator.", read=_read, write=_write)


def _read(given: bool | str | dict[str, Any]) -> Comparator | None:
    if isinstance(given, bool):
        return Comparator() if given else None
    return Comparator(given) if isinstance(given, str) else comparator_of(given)


def _write(comparator: Comparator | None) -> object:
    if comparator is None:
        return False
    data = comparator_as_data(comparator)
    return data if len(data) > 1 else comparator.name


def comparator_of(keys: dict[str, Any]) -> Comparator:
    options = {option: value for option, value in keys.items() if option not in ("as", "glob", *_THROUGH)}
    if "tolerance" in options:
        options["tolerance"] = Tolerance().with_bounds(options["tolerance"])
    if "through" not in keys:
        return Comparator(keys["as"], options)
    through = Declaration("converter", str(keys["why"]), Place(""), subject=str(keys["through"]))
    return Comparator(keys["as"], options, through)


def comparator_as_data(comparator: Comparator) -> dict[str, Any]:
    options = {} if comparator.name == "screen" else comparator.options  # its size comes from the steps
    through = {"through": rule.subject, "why": rule.why} if (rule := comparator.through) else {}
    return {"as": comparator.name, **through} | {option: option_as_data(value) for option, value in options.items()}


def option_as_data(value: object) -> object:
    return value.bounds if isinstance(value, Tolerance) else value

"""The pieces that the tables of keys are made of. Each is a pydantic-core schema.

A constraint is a function that raises ValueError with the cause, which is printed after the key's name.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from pydantic_core import core_schema as core

from likewise.core.errors import did_you_mean
from likewise.suite.formats.document import Plain

Shape = Any
Rows = Mapping[str, tuple[Shape, str]]  # each key's shape, and its description for editors

# Wherever today's word is a key or one of a key's values, the spelling of older suites loads as it.
TODAYS_WORD = {"vault": "databases", "llm": "sampled", "cpp": "port", "vault_sql": "sql"}
# Two older keys of `compare` that together stand for `ignore: [{table, why}]`.
IGNORED_TABLES, IGNORED_TABLES_WHY = "vault_ignore_tables", "vault_ignore_why"
_WORDS = {
    spelling: value
    for value, words in ((True, "true yes on"), (False, "false no off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_KINDS: dict[type, str] = {str: "text", Plain: "text", list: "list", dict: "table"}
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?")


def spellings(word: str) -> list[str]:
    return [word, *(older for older, today in TODAYS_WORD.items() if today == word)]


def as_data(value: Any) -> Any:
    """A core value as a user would write it: a record as its fields that are set, and a tuple as a list."""
    if hasattr(value, "_fields"):
        return changed_fields(value, *value._fields)
    return [as_data(item) for item in value] if isinstance(value, tuple) else value


def changed_fields(record: Any, *names: str) -> dict[str, Any]:
    defaults, values = record._field_defaults, ((name, getattr(record, name)) for name in names)
    return {name: as_data(value) for name, value in values if name not in defaults or value != defaults[name]}


class Field(NamedTuple):
    """A key that fills the field of the same name in a core record, and that is written back from it."""

    shape: Shape
    description: str
    read: Callable[[Any], Any] = lambda given: tuple(given) if isinstance(given, list) else given
    write: Callable[[Any], Any] = as_data


Fields = dict[str, Field]


def rows_of(fields: Fields) -> Rows:
    return {key: (field.shape, field.description) for key, field in fields.items()}


def read_fields(fields: Fields, given: dict[str, Any]) -> dict[str, Any]:
    return {key: fields[key].read(given[key]) for key in given.keys() & fields.keys()}


def written_fields(fields: Fields, record: Any) -> dict[str, Any]:
    return {key: fields[key].write(getattr(record, key)) for key in changed_fields(record, *fields)}


def typed(value: Any) -> Any:
    """What an unquoted YAML scalar means where no text is expected."""
    if type(value) is not Plain:
        return value
    if spells_a_number(value):
        digits = value.replace("_", "")
        return int(digits) if spells_a_whole_number(value) else float(digits)
    return _WORDS.get(value, value)


def spells_a_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def spells_a_whole_number(text: str) -> bool:
    digits = text.replace("_", "")
    return spells_a_number(text) and digits.lstrip("+-").isdigit() and len(digits) < 100


def spells_a_flag(text: str) -> bool:
    return _WORDS.get(text) is not None


def checked(shape: Shape, *constraints: Callable[[Any], object]) -> Shape:
    def run(value: Any) -> Any:
        for constraint in constraints:
            constraint(value)
        return value

    return core.no_info_after_validator_function(run, shape)


def for_editors(shape: Shape, **json_schema: Any) -> Shape:
    return {**shape, "metadata": {"pydantic_js_updates": json_schema}}


def _encodable(value: str) -> None:
    if not value.isascii() and re.search("[\ud800-\udfff]", value):
        raise ValueError("holds half of a surrogate pair, which cannot be written as UTF-8")


def text(*constraints: Callable[[str], object]) -> Shape:
    return checked(core.str_schema(strict=True), _encodable, *constraints)


def _typed(shape: Shape) -> Shape:
    return core.no_info_before_validator_function(typed, shape)


ANYTHING = core.any_schema()
FLAG = _typed(core.bool_schema(strict=True))


def only(flag: bool, otherwise: str) -> Shape:
    def is_it(value: bool) -> None:
        if value is not flag:
            raise ValueError(otherwise)

    return for_editors(checked(FLAG, is_it), const=flag)


def whole_number(least: int) -> Shape:
    return _typed(core.int_schema(strict=True, ge=least))


def number(**bounds: Any) -> Shape:
    def finite(value: float) -> None:
        if not math.isfinite(value):
            raise ValueError("should be a finite number")

    return checked(_typed(core.float_schema(strict=True, **bounds)), finite)


def or_null(shape: Shape) -> Shape:
    return core.no_info_before_validator_function(
        lambda value: None if typed(value) is None else value, core.nullable_schema(shape)
    )


def choice(words: Collection[str]) -> Shape:
    known = {spelling: word for word in words for spelling in spellings(word)}

    def pick(value: str) -> str:
        if value not in known:
            raise ValueError(f"{value!r} is not one of {', '.join(words)}{did_you_mean(value.lower(), words)}")
        return known[value]

    return for_editors(core.no_info_after_validator_function(pick, core.str_schema(strict=True)), enum=list(known))


def list_of(item: Shape, least: int | None = None) -> Shape:
    return core.list_schema(item, min_length=least, strict=True)


def mapping(key: Shape, value: Shape) -> Shape:
    return core.dict_schema(key, value, strict=True)


def table(rows: Rows, required: Collection[str] = ()) -> Shape:
    fields = {
        key: core.typed_dict_field(
            shape,
            required=key in required,
            validation_alias=[list[str | int]([word]) for word in spellings(key)]
            if key in TODAYS_WORD.values()
            else None,
            metadata={"pydantic_js_updates": {"description": description}},
        )
        for key, (shape, description) in rows.items()
    }
    return core.typed_dict_schema(fields, extra_behavior="forbid", strict=True)


def either(expected: str, **by_kind: Shape) -> Shape:
    """A value whose kind (flag, text, list or table) picks its shape, so that only that shape's faults are told."""

    def kind_of(value: Any) -> str | None:
        if "flag" in by_kind and type(typed(value)) is bool:
            return "flag"
        return _KINDS.get(type(value))

    return core.tagged_union_schema(
        by_kind, kind_of, custom_error_type="either", custom_error_message=f"should be {expected}"
    )


def or_base64(shape: Shape, *constraints: Callable[[str], object]) -> Shape:
    """A text of this shape, or `{base64: …}` for bytes that are no text."""
    spelt = table({"base64": (text(*constraints), "Any bytes but NUL, in base64.")}, required=["base64"])
    return core.tagged_union_schema(
        {"text": shape, "table": spelt},
        lambda value: "table" if isinstance(value, dict) and "base64" in value else "text",
    )


def one_of(*keys: str) -> Callable[[dict[str, Any]], None]:
    def has_one(value: dict[str, Any]) -> None:
        if sum(key in value for key in keys) != 1:
            raise ValueError(f"needs exactly one of {', '.join(keys)}")

    return has_one

"""Changing a JSON value, in the forms of the call protocol, and making it smaller."""

import base64
import contextlib
import datetime
import re
from collections.abc import Iterator, Sequence
from typing import Any

from likewise.core.text import to_bytes, to_text
from likewise.explore.mutation.features import features_of_number, features_of_text
from likewise.explore.mutation.numbers import mutated_number, number_in, plainer_numbers
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.text import awkward_texts, mutated_text, smaller_texts
from likewise.explore.mutation.words import NUMBER

ANY_VALUES: tuple[Any, ...] = ("Hello, big World", 12, 2.5, [3, 1, 2], ["b", "a"], {"a": 1}, True, None)
_NOT_FINITE = ({"$float": "NaN"}, {"$float": "Infinity"}, {"$float": "-Infinity"})
_DAYS = ("2000-02-29", "1999-12-31", "1970-01-01", "2021-01-03", "0001-01-01", "9999-12-31", "2038-01-19")
_KEYS = ("__proto__", "constructor", "", "0", "é", "a.b")
_OPEN_FORMS = ("$tuple", "$set", "$object", "args", "kwargs")  # what they hold is a value like any other
_CODE = ("builtins:eval", "pkgutil:resolve_name")  # a `$call` of these holds code, which a change would only break


def mutated_value(value: Any, supply: Supply, others: Sequence[Any] = ()) -> Any:
    """The value with one small change. Only null becomes another sort of thing. `others` are its likes in seeds."""
    chance = supply.chance
    if value is None:
        return chance.choice([*ANY_VALUES, "", [], {}, *others])
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return chance.choice(_NOT_FINITE) if chance.random() < 0.02 else mutated_number(value, supply)
    if isinstance(value, str):
        return _valid(mutated_text(value, supply, [text for other in others for text in texts_in(other)]))
    if isinstance(value, list):
        return _mutated_list(value, supply, others)
    return _mutated_form(value, supply) if _is_form(value) else _mutated_mapping(value, supply, others)


def _mutated_list(items: list[Any], supply: Supply, others: Sequence[Any]) -> list[Any]:
    chance = supply.chance
    if not items:
        return [chance.choice(ANY_VALUES)]
    at = chance.randrange(len(items))
    before, item, after = items[:at], items[at], items[at + 1 :]
    changed = mutated_value(
        item, supply, [*items, *(each for other in others if type(other) is list for each in other)]
    )
    reshaped = [before + after, [*items, item], [*items, changed], items[::-1], [item], []]
    return chance.choice(reshaped) if chance.random() < 0.35 else [*before, changed, *after]


def _mutated_mapping(members: dict[str, Any], supply: Supply, others: Sequence[Any]) -> dict[str, Any]:
    chance, luck = supply.chance, supply.chance.random()
    key = chance.choice(list(members) or ["a"])
    if luck < 0.3 or not members:
        name = chance.choice([chance.choice(_KEYS), _valid(mutated_text(key, supply))])
        return members | {name.lstrip("$"): members.get(key, 1)}
    if luck < 0.4:
        return {name: item for name, item in members.items() if name != key}
    return members | {key: mutated_value(members[key], supply, others)}


def _mutated_form(form: dict[str, Any], supply: Supply) -> Any:
    if form.get("$call") in _CODE:
        return form
    chance = supply.chance
    tag = chance.choice([key for key in form if key in _OPEN_FORMS] or [next(iter(form))])
    body = form[tag]
    with contextlib.suppress(ValueError, TypeError, OverflowError):  # a seed's form may be of any shape
        if tag in _OPEN_FORMS or not tag.startswith("$"):
            changed = mutated_value(body, supply)
            return form | {tag: changed} if type(changed) is type(body) else form
        if tag == "$dict" and body:
            at = chance.randrange(len(body))
            return {tag: [*body[:at], [body[at][0], mutated_value(body[at][1], supply)], *body[at + 1 :]]}
        if tag == "$bytes":
            return {
                tag: base64.b64encode(to_bytes(_valid(mutated_text(to_text(base64.b64decode(body)), supply)))).decode()
            }
        if tag in ("$decimal", "$duration") and NUMBER.fullmatch(str(body)):
            return {tag: type(body)(mutated_number(number_in(str(body)), supply))}
        if tag == "$datetime":
            return {tag: _mutated_moment(body, supply)}
    return mutated_number(1.0, supply) if tag == "$float" else form


def _mutated_moment(text: str, supply: Supply) -> str:
    if supply.chance.random() < 0.3:
        return re.sub(r"^\d{4}-\d\d-\d\d", supply.chance.choice(_DAYS), text)
    shift = datetime.timedelta(seconds=mutated_number(1, supply) * supply.chance.choice([1, 3600, 86400]))
    moved = datetime.datetime.fromisoformat(text) + shift
    return (moved if "T" in text else moved.date()).isoformat()


def awkward_values(value: Any) -> list[Any]:
    """The value with its first text made awkward in each way. In a mapping, so is its first key."""
    if isinstance(value, str):
        return awkward_texts(value)
    if isinstance(value, list) and value:
        return [[first, *value[1:]] for first in awkward_values(value[0])]
    if isinstance(value, dict) and value and not _is_form(value):
        key, item = next(iter(value.items()))
        renamed = [value | {name: item} for name in awkward_texts(key) if not name.startswith("$")]
        return [*renamed, *(value | {key: other} for other in awkward_values(item))]
    return []


def smaller_values(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        yield from smaller_texts(value)
    elif type(value) in (int, float):
        yield from plainer_numbers(value)
    elif isinstance(value, list):
        yield from (value[: len(value) // 2], value[len(value) // 2 :]) if len(value) > 3 else ()
        yield from (value[:at] + value[at + 1 :] for at in range(len(value)))
        for at, item in enumerate(value):
            yield from ([*value[:at], smaller, *value[at + 1 :]] for smaller in smaller_values(item))
    elif isinstance(value, dict) and value.get("$call") not in _CODE:
        if not _is_form(value):
            yield from ({name: item for name, item in value.items() if name != key} for key in value)
        for key, item in value.items():
            if key in _OPEN_FORMS or not _is_form(value):
                yield from (value | {key: smaller} for smaller in smaller_values(item))


def texts_in(value: Any) -> Iterator[str]:
    """Every text in a value, keys and the content of bytes among them."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for item in value for text in texts_in(item))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "$bytes":
                with contextlib.suppress(ValueError, TypeError):
                    yield to_text(base64.b64decode(item))
            else:
                yield from texts_in([item] if key.startswith("$") else [key, item])


def features_of_value(value: Any) -> set[str]:
    if isinstance(value, str):
        return features_of_text(value)
    if type(value) in (int, float):
        return features_of_number(value)
    if isinstance(value, list):
        return set[str]().union(*map(features_of_value, value)) if value else {"no items"}
    if isinstance(value, dict) and _is_form(value):
        return {key for key in value if key.startswith("$")}.union(
            *(features_of_value(item) for key, item in value.items() if key in _OPEN_FORMS)
        )
    return features_of_value([*value, *value.values()]) if isinstance(value, dict) else {repr(value)}


def _is_form(members: dict[str, Any]) -> bool:
    return any(key.startswith("$") for key in members)


def _valid(text: str) -> str:
    """The text without half characters, which a word from a file that is not UTF-8 may bring."""
    return text.encode(errors="replace").decode()

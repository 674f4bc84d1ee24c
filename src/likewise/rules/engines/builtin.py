"""Rulesets and Python functions as engines."""

import copy
import functools
import hashlib
from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import Any, cast

from likewise.rules.canonical import canonicalize
from likewise.rules.language.compiler import compile_rulesets
from likewise.rules.language.ruleset import Ruleset, evaluate
from likewise.rules.language.syntax import Rule
from likewise.rules.protocol import Engine, Event, Outcome, Result, engine_error

AnyRuleset = Ruleset | Engine | Callable[[Event], Result | Mapping[str, Any]]
_ADMITS = (Outcome("", True),)


def engine_of(ruleset: AnyRuleset) -> Engine:
    if isinstance(ruleset, Engine):
        return ruleset
    if isinstance(ruleset, Ruleset):
        return ruleset.engine._replace(effects=lambda rule, event: evaluate(ruleset[rule], event).mutations)
    if not callable(ruleset):
        raise TypeError(f"a ruleset comes from parse_ruleset or open_ruleset, or is a function; not {ruleset!r:.60}")
    version = "sha256:" + hashlib.sha256(ascii(_recipe(ruleset)).encode()).hexdigest()
    return Engine(functools.partial(_decide, ruleset), version)


def joint_decider(old: Engine, new: Engine) -> Callable[[Event], tuple[Result, ...]]:
    """A function from an event to both results. A rule that two rulesets have in common runs only once."""
    if old.language == new.language == "rules":
        return compile_rulesets(*(cast(Iterable[Rule], engine.definitions.values()) for engine in (old, new)))
    return lambda event: (old.decide(event), new.decide(event))


def _decide(function: Callable[[Event], Any], event: Event) -> Result:
    try:
        value = function(copy.deepcopy(event))  # or what one side changes in it would reach the other
    except Exception as error:
        return engine_error(f"{type(error).__name__}: {error}")
    return result_of(value)


def result_of(value: object) -> Result:
    """The Result of an answer: a Result or `{admitted, mutations, reasons}`. Any other is an error, not a rejection."""
    outcomes = value.outcomes if isinstance(value, Result) else ()
    if isinstance(value, Result):
        value = {"admitted": value.admitted, "mutations": value.mutations}
    if not isinstance(value, Mapping) or not isinstance(value.get("admitted"), bool):
        return engine_error("bad result: it needs `admitted`, true or false")
    if unknown := sorted(str(key) for key in value if key not in ("admitted", "mutations", "reasons")):
        return engine_error(f"bad result: unknown key {unknown[0]}")
    mutations, reasons = (() if value.get(key) is None else value[key] for key in ("mutations", "reasons"))
    if not (isinstance(mutations, list | tuple) and isinstance(reasons, list | tuple)):
        return engine_error("bad result: `mutations` and `reasons` should be lists")
    if not value["admitted"]:
        rejections = tuple(Outcome("", False, str(reason)) for reason in reasons or [""])
        return Result(False, (), outcomes or rejections)
    canonicalize(mutations)
    return Result(True, copy.deepcopy(list(mutations)), outcomes or _ADMITS)


def _recipe(value: object, depth: int = 0) -> object:
    """What a function is made of, without addresses or the order of sets. It does not follow global names."""
    parts: Any
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if depth > 20:
        return None
    if isinstance(value, set | frozenset):
        return sorted(ascii(_recipe(item, depth + 1)) for item in value)
    if isinstance(value, list | tuple | dict):
        parts = value.items() if isinstance(value, dict) else value
    elif isinstance(value, CodeType):
        parts = (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, functools.partial):
        parts = (value.func, value.args, value.keywords)
    elif code := getattr(value, "__code__", None):
        function: Any = value
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell.cell_contents is not value]
        parts = (function.__qualname__, code, function.__defaults__, function.__kwdefaults__, cells)
    else:
        parts = (type(value).__qualname__, getattr(type(value).__call__, "__code__", None))
    return [_recipe(part, depth + 1) for part in parts]

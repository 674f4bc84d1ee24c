"""The description of a click command, which is also what a Typer app becomes."""

from __future__ import annotations

import datetime
import math
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, get_args, get_origin

from .samples import FORMATTED, NO_CHOICE, REFUSED, WORDS, by_identity, choice_words, converted, fitting, mistyped

CLICKS = ("click", "typer._click")  # Typer has had a copy of its own since 0.26


def click_of(command: Any) -> str | None:
    """The name of the click package that a command belongs to; None for anything else."""
    cores = {click: sys.modules.get(f"{click}.core") for click in CLICKS}
    return next((click for click, core in cores.items() if core and isinstance(command, core.Command)), None)


def click_command(command: Any, names: list[str], above: list[Any], settings: dict[str, Any]) -> dict[str, Any]:
    above = [*above, command]
    core = sys.modules[f"{click_of(command)}.core"]
    context = core.Context(command, info_name=command.name, **{**command.context_settings, **settings})
    with context.scope(cleanup=False):
        listed = command.list_commands(context) if hasattr(command, "list_commands") else []
        commands = by_identity(((name, command.get_command(context, name)) for name in listed), above)
        for each, its_names in commands:
            its_names.sort(key=lambda name, own=each.name: name != own)  # type: ignore[misc]
        return {
            "library": "click",
            "names": names,
            "arguments": [_click_parameter(each, context) for each in command.get_params(context)],
            "exclusive": [],
            "commands": [click_command(each, its_names, above, {"parent": context}) for each, its_names in commands],
            "needs_command": bool(commands) and not command.invoke_without_command,
            "prefix_chars": "-",
            "abbreviates": False,
            "interspersed": context.allow_interspersed_args,
            "refuses_unknown": not context.ignore_unknown_options,
        }


def _click_parameter(parameter: Any, context: Any) -> dict[str, Any]:
    is_option = parameter.param_type_name == "option"
    # click shortens the list of help spellings through a set, in some versions.
    spellings = sorted(parameter.opts) + sorted(parameter.secondary_opts) if is_option else []
    is_switch = is_option and (parameter.is_flag or parameter.count)
    has_default = parameter.default is not None and type(parameter.default).__name__ != "Sentinel"
    found = {
        "name": parameter.name or "",
        "spellings": spellings,
        "sample": [],
        "required": parameter.required and not has_default,
        "prompts": bool(getattr(parameter, "prompt", None)) and getattr(parameter, "prompt_required", True),
        "exits": bool(is_switch and parameter.is_eager and parameter.callback and not parameter.expose_value),
    }
    if is_switch:
        return found
    refusal = sys.modules[f"{click_of(context.command)}.exceptions"].UsageError
    values = [
        _click_value(kind, partial(converted, partial(convert, param=parameter, ctx=context), refusal))
        for kind, convert in _click_types(parameter)
    ]
    sample = [word for word, _, _ in values]
    refused: dict[str, list[Any]] = {}
    for at, (_, _, mistakes) in enumerate(values):
        for mistake, word in mistakes.items():
            if None not in sample[:at] + sample[at + 1 :]:
                refused.setdefault(mistake, [*sample[:at], word, *sample[at + 1 :]])
    return {
        **found,
        "sample": None if None in sample else sample,
        "needs_value": not getattr(parameter, "_flag_needs_value", False),
        "greedy": parameter.nargs < 0,
        "choices": values[0][1],
        "refused": refused,
    }


def _click_types(parameter: Any) -> list[tuple[Any, Callable[..., Any]]]:
    """For each word of a value, its type and the function that converts it."""
    whole = getattr(parameter, "type_descriptor", None)
    if whole is None:
        kinds = getattr(parameter.type, "types", None) or [parameter.type] * max(1, parameter.nargs)
        return [(kind, kind) for kind in kinds]
    # Newer versions of Typer convert by annotation, and have no click types.
    typer, info, types = sys.modules[type(whole).__module__], whole.parameter_info, []
    has_items = get_origin(whole.annotation) in (tuple, list, set, frozenset)
    items = [each for each in get_args(whole.annotation) if each is not ...]
    for annotation in items if has_items else [whole.validation_annotation]:
        part = typer.resolve_type_descriptor(annotation, info)
        kind = SimpleNamespace(min=info.min, max=info.max, formats=info.formats or (), choices=part.choices)
        types.append((kind, typer.build_runtime_param(part)._coerce_value))
    return types


def _click_value(kind: Any, attempt: Callable[[str], Any]) -> tuple[str | None, list[str], dict[str, str]]:
    """A fitting word, the choices, and the words that are refused."""
    if getattr(kind, "choices", None) is not None:
        choices = sorted(choice_words(kind.choices, attempt))  # click has made a tuple of what may have been a set
        wrong = next((word for word in NO_CHOICE if attempt(word) is REFUSED), None)
        return next(iter(choices), None), choices, {"invalid-choice": wrong} if wrong else {}
    low, high = (getattr(kind, end, None) for end in ("min", "max"))
    low, high = (end if isinstance(end, (int, float)) and math.isfinite(end) else None for end in (low, high))
    near = [end + step for end, step in ((low, 0), (high, 0), (low, 1), (high, -1)) if end is not None]
    near += [(low + high) / 2] if low is not None and high is not None else []
    dates = [datetime.datetime(2024, 1, 2).strftime(each) for each in getattr(kind, "formats", ())]
    sample = fitting(attempt, [*dates, *map(str, near), *WORDS, *FORMATTED])
    refused = mistyped(attempt, sample)
    for mistake, end, step in (("below-range", low, -1), ("above-range", high, 1)):
        if end is not None and attempt(str(end + step)) is REFUSED:
            refused[mistake] = str(end + step)
    return sample, [], refused

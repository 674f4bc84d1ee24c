"""The description of an argparse parser."""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any

from .samples import FORMATTED, NO_CHOICE, REFUSED, WORDS, by_identity, choice_words, converted, fitting, mistyped


def argparse_parser(parser: Any, names: list[str], above: list[Any], refuses_unknown: bool) -> dict[str, Any]:
    above = [*above, parser]
    switch = next((each for each in parser._actions if isinstance(each, argparse._SubParsersAction)), None)
    actions = [each for each in parser._actions if each is not switch]
    commands = by_identity(switch.choices.items(), above) if switch else []
    takes_the_rest = any(each.nargs in ("...", "A...") and not each.option_strings for each in actions)
    return {
        "library": "argparse",
        "names": names,
        "arguments": [_argparse_action(parser, action) for action in actions],
        "exclusive": [
            {"members": [actions.index(each) for each in group._group_actions], "required": group.required}
            for group in parser._mutually_exclusive_groups
            if group._group_actions
        ],
        "commands": [argparse_parser(command, its_names, above, refuses_unknown) for command, its_names in commands],
        "needs_command": bool(switch and switch.required),
        "prefix_chars": parser.prefix_chars,
        "abbreviates": parser.allow_abbrev,
        "interspersed": not takes_the_rest,
        "refuses_unknown": refuses_unknown and not takes_the_rest,
    }


def _argparse_action(parser: Any, action: Any) -> dict[str, Any]:
    nargs = action.nargs
    optional = nargs in ("?", "*", "...")
    found = {
        "name": str(action.dest),
        "spellings": list(action.option_strings),
        "sample": [],
        "required": action.required and bool(action.option_strings or not optional),
        "exits": isinstance(action, (argparse._HelpAction, argparse._VersionAction)),
    }
    if nargs in (0, argparse.SUPPRESS):
        return found

    def convert(word: str) -> Any:
        value = parser._get_value(action, word)
        parser._check_value(action, value)
        return value

    attempt = partial(converted, convert, argparse.ArgumentError)
    typed = partial(converted, partial(parser._get_value, action), argparse.ArgumentError)
    choices = choice_words(action.choices, attempt)
    sample = fitting(attempt, choices or WORDS + FORMATTED, action.default)
    refused = mistyped(typed, sample)
    if action.choices is not None:
        wrong = fitting(typed, (word for word in NO_CHOICE if attempt(word) is REFUSED))
        if wrong:
            refused["invalid-choice"] = wrong
    count = nargs if isinstance(nargs, int) else 1
    return {
        **found,
        "sample": None if sample is None else [sample] * count,
        "needs_value": not optional,
        "greedy": nargs in ("*", "+", "...", "A..."),
        "choices": choices,
        "refused": {mistake: [word] * count for mistake, word in refused.items()},
    }

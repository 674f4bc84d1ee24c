"""Finding the parser behind an object. A function is run only up to the point where it starts to parse."""

from __future__ import annotations

import argparse
import dis
import importlib
import inspect
import linecache
import re
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

from .argparse_parsers import argparse_parser
from .click_commands import CLICKS, click_command, click_of
from .loading import Unusable

if TYPE_CHECKING:
    _Finish = Callable[[Callable[[], Any]], NoReturn]

_USES_OF_A_PARSER = re.compile(r"parse_(?:known_)?(?:intermixed_)?args|print_help|print_usage|error")


def _describer(found: Any) -> Callable[[], dict[str, Any]] | None:
    """The function that describes a parser; None for anything else."""
    if isinstance(found, argparse.ArgumentParser):
        return partial(argparse_parser, found, [], [], refuses_unknown=True)
    if isinstance(found, getattr(sys.modules.get("typer"), "Typer", ())):
        found = sys.modules["typer"].main.get_command(found)
    return partial(click_command, found, [], [], {}) if click_of(found) else None


def describe(found: Any, finish: _Finish) -> NoReturn:
    """Finishes with a parser: `found` itself, the one that it returns, or the one that it is about to parse with."""
    describer, verb = _describer(found), "is"
    if not describer and callable(found):
        call = _call_of(found)
        sys.setprofile(partial(_watch, finish))
        found = call()
        if inspect.iscoroutine(found):
            found = importlib.import_module("asyncio").run(found)
        describer, verb = _describer(found), "returned"
    if describer:
        finish(describer)
    what = "None" if found is None else f"a {type(found).__name__}"
    raise Unusable(f"it {verb} {what}, not an argparse parser, a click command or a Typer app")


def _call_of(function: Any) -> Callable[[], Any]:
    """How the program calls a function. One that Typer calls holds the program's work, and must not be run."""
    if (typer := sys.modules.get("typer")) and inspect.isfunction(function):
        own = inspect.unwrap(function)
        for name, app in own.__globals__.items():
            commands = [*app.registered_commands, app.registered_callback] if isinstance(app, typer.Typer) else []
            if any(command and inspect.unwrap(command.callback) is own for command in commands):
                raise Unusable(f"it is a command of the Typer app {name}; name the app instead")
        source = "".join(linecache.getlines(own.__code__.co_filename))
        if re.search(rf"(?:typer\.|(?<![\w.]))run\(\s*{own.__name__}\s*\)", source):
            return partial(typer.run, function)
    parameters = inspect.signature(function).parameters.values()
    needed = [each.name for each in parameters if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    return partial(function, list(sys.argv)) if len(needed) == 1 and "arg" in needed[0] else function


def _watch(finish: _Finish, frame: FrameType, event: str, _: Any) -> None:
    """Sees every call, and finishes at the one that hands the command line to the whole parser."""
    if event != "call":
        return
    name, module = frame.f_code.co_name, frame.f_globals.get("__name__")
    if name == "make_context" and module in [f"{click}.core" for click in CLICKS]:
        finish(partial(click_command, frame.f_locals["self"], [], [], frame.f_locals["extra"]))
    elif module == "argparse" and _USES_OF_A_PARSER.fullmatch(name):
        parser, strict = frame.f_locals["self"], "known" not in name
        if not _is_early(parser, frame.f_back, strict):
            finish(partial(argparse_parser, parser, [], [], refuses_unknown=strict))


def _is_early(parser: Any, caller: FrameType | None, strict: bool) -> bool:
    """Whether a parse comes before all flags are known, as one for `--config` does, by the code that follows it."""
    while caller and caller.f_globals is not globals():
        if caller.f_globals.get("__name__") == "argparse":  # within a parse that was let through
            return True
        signs = [r"\.add_argument\("]
        if not strict:
            holders = [name for name, value in caller.f_locals.items() if value is parser]
            signs += [r"\.parse_\w*args\(", *(rf"(?:[(,=]|return) *{name}\b(?!\.)" for name in holders)]
        last = max(line or 0 for _, line in dis.findlinestarts(caller.f_code))
        if re.search("|".join(signs), "".join(linecache.getlines(caller.f_code.co_filename)[caller.f_lineno : last])):
            return True
        caller = caller.f_back
    return not (strict or parser.add_help)

"""Describes an argparse parser, a click command or a Typer app, in the fields of `parser.py`.

A script for the reference's own Python, 3.8 or later, so it imports only the standard library.
Its arguments are the project's folder, `FILE_OR_MODULE:ATTRIBUTE`, and further folders to import from.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and sys.path[0] == __file__.rpartition("/")[0]:
    del sys.path[0]  # its neighbours must not stand in for the project's modules

import argparse
import datetime
import dis
import importlib.machinery
import importlib.util
import inspect
import json
import linecache
import math
import os
import re
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from types import FrameType, SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn, get_args

if TYPE_CHECKING:
    _Finish = Callable[[Callable[[], Any]], NoReturn]

_WORDS = ("x", "1", "2", "sample.txt", "sample-folder", "0", "0.5", "10", "100", "1024", "65535", "-1", "a=b", "1,2")
_FORMATTED = ("2024-01-02", "03:04:05", "1.2.3", "1x1", "1s", "127.0.0.1", "00000000-0000-4000-8000-000000000000")
_NO_CHOICE = ("no-such-choice", "0", "1", "99", "999999999", "-1")
_LONGEST_RANGE = 100
_REFUSED, _CRASHED = object(), object()
_CLICKS = ("click", "typer._click")  # Typer has had a copy of its own since 0.26
_USES_OF_A_PARSER = re.compile(r"parse_(?:known_)?(?:intermixed_)?args|print_help|print_usage|error")


class Unusable(Exception):
    """A target that gives no parser, with the whole explanation as its text."""


def load(root: str, target: str, folders: list[str]) -> Any:
    source, _, attribute = target.rpartition(":")
    file = os.path.normpath(os.path.join(root, source))
    sys.path[:0] = [os.path.join(root, folder) for folder in folders] + [root]
    sys.argv = [source]
    if os.path.isfile(file):
        found = _import_file(file)
    elif "/" in source or source.endswith(".py"):
        raise Unusable(f"{source} is not a file")
    else:
        found = importlib.import_module(source)
    for name in attribute.split("."):
        if not hasattr(found, name):
            from difflib import get_close_matches

            hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(name, dir(found), n=1))
            raise Unusable(f"{source} has no attribute {attribute}{hint}")
        found = getattr(found, name)
    return found


def _import_file(file: str) -> Any:
    folder, base = os.path.split(os.path.realpath(file))
    stem, suffix = os.path.splitext(base)
    beside = folder
    packages: list[str] = []
    while suffix == ".py" and folder != "/" and os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        packages.insert(0, package)
    if packages and all(package.isidentifier() for package in packages):  # it may use relative imports
        sys.path = [folder, *sys.path, beside]
        return importlib.import_module(".".join(packages if stem == "__init__" else [*packages, stem]))
    sys.path.insert(0, beside)
    name = stem if stem.isidentifier() and stem not in sys.modules else "inspected"
    loader = importlib.machinery.SourceFileLoader(name, file)
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _describer(found: Any) -> Callable[[], dict[str, Any]] | None:
    """The function that describes a parser; None for anything else."""
    if isinstance(found, argparse.ArgumentParser):
        return partial(_argparse_parser, found, [], [], refuses_unknown=True)
    if isinstance(found, getattr(sys.modules.get("typer"), "Typer", ())):
        found = sys.modules["typer"].main.get_command(found)
    return partial(_click_command, found, [], [], {}) if _click_of(found) else None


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
    if name == "make_context" and module in [f"{click}.core" for click in _CLICKS]:
        finish(partial(_click_command, frame.f_locals["self"], [], [], frame.f_locals["extra"]))
    elif module == "argparse" and _USES_OF_A_PARSER.fullmatch(name):
        parser, strict = frame.f_locals["self"], "known" not in name
        if not _is_early(parser, frame.f_back, strict):
            finish(partial(_argparse_parser, parser, [], [], refuses_unknown=strict))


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


def _attempt(convert: Callable[[str], Any], refusal: type[Exception], word: str) -> Any:
    """What a type makes of a word. A file that it creates is removed, or a later type would find it."""
    before = set(os.listdir())
    try:
        return convert(word)
    except refusal:
        return _REFUSED
    except (Exception, SystemExit):
        return _CRASHED
    finally:
        for name in set(os.listdir()) - before:
            (shutil.rmtree if os.path.isdir(name) else os.unlink)(name)


def _fitting(attempt: Callable[[str], Any], words: Iterable[str], default: Any = _REFUSED) -> str | None:
    """The first word that fits. The default comes last: argparse takes it for an argument that was not given."""
    fallback = None
    for word in words:
        value = attempt(word)
        if value is not _REFUSED and value is not _CRASHED:
            if value is not default:
                return word
            fallback = fallback or word
    return fallback


def _mistyped(attempt: Callable[[str], Any], sample: str | None) -> dict[str, str]:
    if attempt("x") is not _REFUSED:
        return {}
    is_number = sample is not None and type(attempt(sample)).__name__ in ("int", "float", "Decimal", "complex")
    return {"invalid-number" if is_number else "invalid-value": "x"}


def _choice_words(choices: Any, attempt: Callable[[str], Any]) -> list[str]:
    if isinstance(choices, range) and choices[_LONGEST_RANGE:]:
        choices = [choices[0], choices[-1]]
    if not isinstance(choices, Iterable):  # argparse asks only for `in`
        return []
    spellings = ([str(getattr(each, key, each)) for key in ("name", "value")] + [str(each)] for each in choices)
    words = [word for word in (_fitting(attempt, each) for each in spellings) if word is not None]
    return sorted(set(words)) if isinstance(choices, (set, frozenset)) else list(dict.fromkeys(words))


def _by_identity(named: Iterable[tuple[str, Any]], above: list[Any]) -> list[tuple[Any, list[str]]]:
    """Each subcommand with all of its names. Sorted, since they may have been added from a set."""
    found: dict[int, tuple[Any, list[str]]] = {}
    for name, command in named:
        if command is not None and not any(command is each for each in above):
            found.setdefault(id(command), (command, []))[1].append(name)
    return sorted(((each, names[:1] + sorted(names[1:])) for each, names in found.values()), key=lambda pair: pair[1])


def _argparse_parser(parser: Any, names: list[str], above: list[Any], refuses_unknown: bool) -> dict[str, Any]:
    above = [*above, parser]
    switch = next((each for each in parser._actions if isinstance(each, argparse._SubParsersAction)), None)
    actions = [each for each in parser._actions if each is not switch]
    commands = _by_identity(switch.choices.items(), above) if switch else []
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
        "commands": [_argparse_parser(command, its_names, above, refuses_unknown) for command, its_names in commands],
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

    attempt = partial(_attempt, convert, argparse.ArgumentError)
    typed = partial(_attempt, partial(parser._get_value, action), argparse.ArgumentError)
    choices = _choice_words(action.choices, attempt)
    sample = _fitting(attempt, choices or _WORDS + _FORMATTED, action.default)
    refused = _mistyped(typed, sample)
    if action.choices is not None:
        wrong = _fitting(typed, (word for word in _NO_CHOICE if attempt(word) is _REFUSED))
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


def _click_of(command: Any) -> str | None:
    """The name of the click package that a command belongs to; None for anything else."""
    cores = {click: sys.modules.get(f"{click}.core") for click in _CLICKS}
    return next((click for click, core in cores.items() if core and isinstance(command, core.Command)), None)


def _click_command(command: Any, names: list[str], above: list[Any], settings: dict[str, Any]) -> dict[str, Any]:
    above = [*above, command]
    core = sys.modules[f"{_click_of(command)}.core"]
    context = core.Context(command, info_name=command.name, **{**command.context_settings, **settings})
    with context.scope(cleanup=False):
        listed = command.list_commands(context) if hasattr(command, "list_commands") else []
        commands = _by_identity(((name, command.get_command(context, name)) for name in listed), above)
        for each, its_names in commands:
            its_names.sort(key=lambda name, own=each.name: name != own)  # type: ignore[misc]
        return {
            "library": "click",
            "names": names,
            "arguments": [_click_parameter(each, context) for each in command.get_params(context)],
            "exclusive": [],
            "commands": [_click_command(each, its_names, above, {"parent": context}) for each, its_names in commands],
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
    refusal = sys.modules[f"{_click_of(context.command)}.exceptions"].UsageError
    values = [
        _click_value(kind, partial(_attempt, partial(convert, param=parameter, ctx=context), refusal))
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
    for annotation in get_args(whole.annotation) if whole.is_tuple or whole.is_list else [whole.validation_annotation]:
        part = typer.resolve_type_descriptor(annotation, info)
        kind = SimpleNamespace(min=info.min, max=info.max, formats=info.formats or (), choices=part.choices)
        types.append((kind, typer.build_runtime_param(part)._coerce_value))
    return types


def _click_value(kind: Any, attempt: Callable[[str], Any]) -> tuple[str | None, list[str], dict[str, str]]:
    """A fitting word, the choices, and the words that are refused."""
    if getattr(kind, "choices", None) is not None:
        choices = sorted(_choice_words(kind.choices, attempt))  # click has made a tuple of what may have been a set
        wrong = next((word for word in _NO_CHOICE if attempt(word) is _REFUSED), None)
        return next(iter(choices), None), choices, {"invalid-choice": wrong} if wrong else {}
    low, high = (getattr(kind, end, None) for end in ("min", "max"))
    low, high = (end if isinstance(end, (int, float)) and math.isfinite(end) else None for end in (low, high))
    near = [end + step for end, step in ((low, 0), (high, 0), (low, 1), (high, -1)) if end is not None]
    near += [(low + high) / 2] if low is not None and high is not None else []
    dates = [datetime.datetime(2024, 1, 2).strftime(each) for each in getattr(kind, "formats", ())]
    sample = _fitting(attempt, [*dates, *map(str, near), *_WORDS, *_FORMATTED])
    refused = _mistyped(attempt, sample)
    for mistake, end, step in (("below-range", low, -1), ("above-range", high, 1)):
        if end is not None and attempt(str(end + step)) is _REFUSED:
            refused[mistake] = str(end + step)
    return sample, [], refused


def _finish(out: int, folder: str, work: Callable[[], Any]) -> NoReturn:
    """Writes what `work` gives, and ends at once: no handler or thread of the program gets to go on."""
    try:
        sys.setprofile(None)
        os.chdir(folder)  # trying a value may write a file
        report = work()
    except Unusable as error:
        report = {"failure": str(error)}
    except SystemExit as error:
        report = {"failure": f"it exited ({error.code}); the parser must be reachable without running the program"}
    except BaseException as error:
        report = {"failure": " ".join(f"{type(error).__name__}: {error}".split())}
        if isinstance(error, ModuleNotFoundError):
            report["failure"] += "; check interpreter under [generate]"
    with open(out, "w") as file:
        file.write("\n" + json.dumps(report).encode().hex())  # in hex, so that no path in it is rewritten
    os._exit(0)


def main() -> None:
    root, target, *folders = sys.argv[1:]
    finish = partial(_finish, os.dup(1), os.getcwd())
    os.dup2(2, 1)
    finish(lambda: describe(load(root, target, folders), finish))


if __name__ == "__main__":
    main()

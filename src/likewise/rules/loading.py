"""Rulesets, from the names that a user gives them."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from likewise.core.content import content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.settings import RulesSettings
from likewise.core.text import read_user_text
from likewise.rules.engines.builtin import engine_of
from likewise.rules.language.ruleset import parse_ruleset
from likewise.rules.protocol import Engine

_FUNCTION = re.compile(r"(.+\.py):([\w.]+)")
_OTHER_ENGINES = (
    "it was taken for a .rules file; another engine is named as FILE.cedar, file.py:function or probe:COMMAND"
)


@contextlib.contextmanager
def open_ruleset(
    name: str | os.PathLike[str], folder: str | os.PathLike[str] = ".", *, schema: str | os.PathLike[str] | None = None
) -> Iterator[Engine]:
    """A `.rules` or `.cedar` file, `file.py:function` or `probe:COMMAND`, for `run_parity`. `schema` is Cedar's."""
    name, folder = os.fspath(name), Path(folder).absolute()
    if schema is not None and not _is_cedar(name):
        raise LikewiseError(f"{os.fspath(schema)}: a schema is for Cedar policies, and {name} is no .cedar file")
    if name.startswith("probe:") or _FUNCTION.fullmatch(name):
        with _in_a_process(name, folder) as engine:
            yield engine
    elif name.endswith(".py"):
        raise LikewiseError(f"{os.path.relpath(folder / name)}: name the function too, as in {name}:evaluate")
    elif _is_cedar(name):
        from likewise.rules.engines.cedar import cedar_engine

        yield cedar_engine(*_read(folder / name), schema=None if schema is None else _read(folder / schema))
    else:
        yield _in_the_rule_language(folder / name)


def _in_the_rule_language(path: Path) -> Engine:
    try:
        return engine_of(parse_ruleset(*_read(path)))
    except LikewiseError as error:
        if path.suffix == ".rules":
            raise
        raise LikewiseError(*error.problems, _OTHER_ENGINES) from None


def schemas_of(settings: RulesSettings) -> list[str | None]:
    """The schemas of the old and the new ruleset. One that both share is left to the side that is Cedar, if one is."""
    in_cedar = [_is_cedar(settings.old), _is_cedar(settings.new)]
    if settings.old_schema == settings.new_schema and any(in_cedar):
        return [settings.old_schema if is_cedar else None for is_cedar in in_cedar]
    return [settings.old_schema, settings.new_schema]


def _is_cedar(name: str) -> bool:
    return name.endswith(".cedar") and not name.startswith("probe:")


def _read(path: Path) -> tuple[str, str]:
    """A file's text, and its name as messages show it."""
    shown = os.path.relpath(path)
    return read_user_text(path, shown), shown


@contextlib.contextmanager
def _in_a_process(name: str, folder: Path) -> Iterator[Engine]:
    from likewise.rules.engines.probe import ProbeEngine
    from likewise.workers.pool import Pool

    with Pool(folder) as pool:
        if name.startswith("probe:"):
            words = _words(name)
            probe = ProbeEngine(name, words, folder, pool)
            files = [Path(probe.executable), *(folder / word for word in words[1:] if os.path.isfile(folder / word))]
        else:
            file, _, function = name.rpartition(":")
            path, words = Path(os.path.abspath(folder / file)), [function]
            if not path.is_file():
                raise LikewiseError(f"{os.path.relpath(path)}: no such file")
            argv = [sys.executable, "-P", "-m", "likewise.rules.engines.function_probe", str(path), function]
            probe = ProbeEngine(name, argv, folder, pool)
            loaded = probe.call("load")
            if error := loaded.get("error"):
                advice = f"; install it for {sys.executable}" if error["type"] == "ModuleNotFoundError" else ""
                raise LikewiseError(f"{name} cannot be loaded: {error['type']}: {error['message']}{advice}")
            files = [path, *(Path(helper) for helper in loaded["value"] if helper != str(path))]
        words = [os.path.normpath(word) for word in words]
        yield Engine(probe.decide, digest_of([words, [content_of_file(file) for file in files]]))


def files_of_rules(settings: RulesSettings) -> list[Path]:
    """Every path that a rule change may read."""
    names = [settings.corpus, *filter(None, (settings.old_schema, settings.new_schema))]
    for name in (settings.old, settings.new):
        names += _words(name) if name.startswith("probe:") else [name, name.rpartition(":")[0]]
    scope_files = [Path(entry.declaration.place.file) for entry in settings.scope]
    return [settings.folder / name for name in names] + scope_files


def _words(name: str) -> list[str]:
    try:
        words = shlex.split(name.removeprefix("probe:"))
    except ValueError as error:
        raise LikewiseError(f"{name}: cannot be split into words: {str(error).lower()}") from None
    if not words:
        raise LikewiseError("probe: names no program")
    return words

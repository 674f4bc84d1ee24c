"""Commands for the reader to paste. Each is one printable line that works in any POSIX shell."""

import glob
import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from likewise.core.case import Call, Case, Compare, Fixture, Step
from likewise.core.content import content_of_file, read_content
from likewise.core.project_files import CONFIG_NAME
from likewise.core.results import CaseResult
from likewise.core.suite import Limits, Side, Suite
from likewise.core.text import to_bytes, to_text
from likewise.core.verdict import Status
from likewise.suite.side_options import options_for

_MOST_STDIN = 400
_MOST_FIXTURES = 500
_MAY_BE_JSON = re.compile(r'true|false|null|-?\d+(\.\d+)?([eE][-+]?\d+)?|["[{].*')
_PRINTF_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\", "%": "%%", "'": "\\047"}


def reproducing_command(
    case: Case, suite: Suite, *, replay: bool = False, nested: set[str] | None = None
) -> str | None:
    """The command that runs one case again, or None if a case of `likewise try` cannot be rebuilt.

    A caller that asks for many cases passes the suite's `nested_ids`, which spares a search of all ids for each.
    """
    if suite.config is None:
        return _try_command(case, suite)
    plain = not replay and needs_no_config(case, suite) and _try_command(case, suite)
    options = ["--keep", "--replay"] if replay else ["--keep"]
    return plain or suite_command(suite, "run", "-k", _filter_for(case, suite, nested), *options)


def next_commands(result: CaseResult, suite: Suite, *, show: bool = True, whole_group: bool = False) -> list[str]:
    """The commands that show a failure, and that accept it or all cases that have only its causes."""
    verdict, why = result.verdict, ["--why", "REASON"]
    case_id = ["--", result.case.id] if result.case.id.startswith("-") else [result.case.id]
    causes = verdict.causes
    commands = [["show", *case_id]] if show and verdict.differences else []
    if verdict.status is Status.DIFFERS and whole_group and causes and not any(cause.vague for cause in causes):
        commands.append(["accept", *(word for cause in causes for word in ("--group", cause.id)), *why])
    elif verdict.status is Status.DIFFERS:
        commands.append(["accept", *(why + case_id if case_id[1:] else case_id + why)])
    return [line for words in commands if (line := suite_command(suite, *words))]


def init_command(suite: Suite) -> str | None:
    return shell_line(["likewise", "init", *options_for(suite.ref, suite.port)])


def suite_command(suite: Suite, name: str, *arguments: str) -> str | None:
    """A subcommand on the suite's config, which is named unless it would be found. None without a config."""
    if suite.config is None:
        return None
    here = Path.cwd()
    found = next((path for folder in (here, *here.parents) if os.path.isfile(path := folder / CONFIG_NAME)), None)
    if found != suite.root / suite.config.name:
        arguments = ("-c", min(os.path.relpath(suite.config), os.path.abspath(suite.config), key=len), *arguments)
    return shell_line(["likewise", name, *arguments])


def nested_ids(suite: Suite) -> set[str]:
    """The ids that are part of another id, found in a time that grows only with their number."""
    ids = {case.id for case in suite.cases}
    shortest = min(map(len, ids), default=0)
    lengths = defaultdict(set)  # of the ids that start alike
    for name in ids:
        lengths[name[:shortest]].add(len(name))
    return {
        part
        for name in ids
        for at in range(len(name) - shortest + 1)
        for length in lengths.get(name[at : at + shortest], ())
        if (part := name[at : at + length]) in ids and part != name
    }


def _filter_for(case: Case, suite: Suite, nested: set[str] | None) -> str:
    """The `-k` that selects this case alone. An id that is part of another becomes a glob, which must match whole."""
    pattern = glob.escape(case.id)
    is_nested = sum(case.id in other.id for other in suite.cases) > 1 if nested is None else case.id in nested
    return re.sub(r"(\w)(\W*)$", r"[\1]\2", case.id) if is_nested and pattern == case.id else pattern


def needs_no_config(case: Case, suite: Suite) -> bool:
    """Whether `likewise try`, which knows only commands, arguments and stdin, would come to the same verdict."""
    step = case.steps[0]
    return (
        case.steps == (Step(argv=step.argv, stdin=step.stdin, mode=step.mode),)
        and case.compare == Compare()
        and not (
            case.masks or case.checks or case.pass_env or case.secret_env or case.expected_fail or case.id in suite.pins
        )
        and not (suite.contain or suite.postgres)
        and not any(
            side.env or side.build or side.git or side.requires or side.independent or side.argv0 is not None
            for side in (suite.ref, suite.port)
        )
        and suite.limits._replace(max_diff_lines=0) == Limits(max_diff_lines=0)
        and suite.ref.command != suite.port.command
        and suite.root == Path.cwd()
    )


def _try_command(case: Case, suite: Suite) -> str | None:
    step = case.steps[0]
    arguments = list(step.argv)
    if step.env or not isinstance(step.stdin, bytes) or len(step.stdin) > _MOST_STDIN:
        return None
    fixtures = {fixture.path.removeprefix("cwd/"): fixture for fixture in step.fixtures}
    each = arguments[-1].removeprefix("./") if arguments else ""
    if each in fixtures and _is_copy(fixtures[each], case.id):
        del fixtures[each], arguments[-1]
    else:
        each = ""
    if len(fixtures) > _MOST_FIXTURES or not all(_is_copy(fixture, name) for name, fixture in fixtures.items()):
        return None
    sources = [name for name in _sources("", fixtures) if not each.startswith(f"{name}/")]
    if any(fixtures[name].kind == "link" for name in sources):  # named by itself, a link would be followed
        return None
    return try_line(
        (suite.ref, suite.port),
        step._replace(argv=tuple(arguments)),
        sources,
        glob.escape(case.id) if each else None,
        contain=suite.contain,
        more=suite.options,
    )


def try_line(
    sides: Iterable[Side],
    step: Step,
    files: Iterable[str],
    each: str | None = None,
    *,
    contain: bool = False,
    more: Iterable[str] = (),
) -> str | None:
    """`likewise try` on two sides, with a step's call or arguments, stdin, mode and time-out, and `more` options."""
    ref, port = (side if step.call or side.requires else side._replace(python=None, node=None) for side in sides)
    arguments = _words_of(step.call) if step.call else step.argv
    options = [
        (is_one_program(ref, port), ["--allow-same"]),
        (step.call, ["--call", step.call.name if step.call else ""]),
        (more, [*more]),
        (contain, ["--contain"]),
        (step.stdin, ["--stdin", "-"]),
        (step.mode == "pty", ["--pty"]),
        (step.timeout != Step().timeout, ["--timeout", f"{step.timeout:g}"]),
        (files, [word for name in files for word in ("--file", name)]),
        (each, ["--each", each or ""]),
        (arguments, ["--", *arguments]),
    ]
    words = [word for needed, option in options if needed for word in option]
    line = shell_line(["likewise", "try", *options_for(ref, port), *words])
    return f"{printf_command(to_text(read_content(step.stdin)))} | {line}" if line and step.stdin else line


def is_one_program(ref: Side, port: Side) -> bool:
    """Whether they are written alike, so that a command on them needs --allow-same."""
    return (ref.command, ref.git, ref.requires) == (port.command, port.git, port.requires)


def _words_of(call: Call) -> list[str]:
    """A call's arguments as `try` reads them: each as it is written, less the quotes of text that needs none."""
    decoder, words, at = json.JSONDecoder(parse_int=len), [], 1
    while at < len(call.args) - 1:
        value, end = decoder.raw_decode(call.args, at)
        is_bare = isinstance(value, str) and value.isprintable() and not _MAY_BE_JSON.fullmatch(value.strip())
        words.append(value if is_bare else call.args[at:end])
        at = end + 1
    return words


def _sources(folder: str, fixtures: dict[str, Fixture]) -> list[str]:
    """The fewest paths that copy these fixtures and no more: a folder is named only if all of it is among them."""
    inside = sorted(name for name in fixtures if os.path.dirname(name) == folder)
    sources = [
        path for name in inside for path in (_sources(name, fixtures) if fixtures[name].kind == "dir" else [name])
    ]
    all_copied = sources == inside and len(inside) == len(glob.glob("*", root_dir=folder or ".", include_hidden=True))
    return [folder] if folder and (all_copied or not inside) else sources


def _is_copy(fixture: Fixture, path: str) -> bool:
    try:
        if fixture.kind == "file":
            return os.path.isfile(path) and content_of_file(path) == fixture.content
        return os.path.isdir(path) if fixture.kind == "dir" else to_bytes(os.readlink(path)) == fixture.content
    except OSError:
        return False


def shell_line(words: list[str]) -> str | None:
    if any(word.endswith("\n") for word in words):  # command substitution would drop that newline
        return None
    return " ".join(shlex.quote(word) if word.isprintable() else f'"$({printf_command(word)})"' for word in words)


def printf_command(text: str) -> str:
    def octal(char: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in to_bytes(char))

    spelt = "".join(_PRINTF_ESCAPES.get(char) or (char if char.isprintable() else octal(char)) for char in text)
    return f"printf '{octal('-') + spelt[1:] if spelt.startswith('-') else spelt}'"

"""Commands for the reader to paste. Each is one printable line that works in any POSIX shell."""

import os
import re
import shlex
from pathlib import Path

from likewise.core.case import Case, Compare, Fixture, Step
from likewise.core.content import content_of_file
from likewise.core.file_names import CONFIG_NAME
from likewise.core.results import CaseResult
from likewise.core.suite import Limits, Suite
from likewise.core.text import to_bytes, to_text
from likewise.core.verdict import Status

_MOST_STDIN = 400
_MOST_FIXTURES = 500
_PRINTF_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\", "%": "%%", "'": "\\047"}


def reproducing_command(case: Case, suite: Suite, *, replay: bool = False) -> str | None:
    """None if a case of `likewise try` cannot be rebuilt from what is known of it."""
    if suite.config is None:
        return _try_command(case, suite)
    plain = not replay and _is_plain(case, suite) and _try_command(case, suite)
    return plain or suite_command(suite, "run", "-k", _filter_for(case, suite), "--keep", *["--replay"] * replay)


def next_commands(result: CaseResult, suite: Suite, *, show: bool = True) -> list[str]:
    if suite.config is None:
        return []
    case_id = ["--", result.case.id] if result.case.id.startswith("-") else [result.case.id]
    commands = [suite_command(suite, "show", *case_id)] if show and result.verdict.differences else []
    if result.verdict.status is Status.DIFFERS:
        why = ["--why", "REASON"]
        commands.append(suite_command(suite, "accept", *(why + case_id if case_id[1:] else case_id + why)))
    return [command for command in commands if command]


def group_commands(member: CaseResult, suite: Suite) -> list[str]:
    group = member.verdict.group
    if suite.config is None or not group or member.verdict.status is not Status.DIFFERS:
        return []
    return list(filter(None, [suite_command(suite, "accept", "--group", group.id, "--why", "REASON")]))


def init_command(suite: Suite) -> str | None:
    return shell_line(["likewise", "init", *_side_options(suite)])


def suite_command(suite: Suite, name: str, *arguments: str) -> str | None:
    return shell_line(["likewise", name, *_config_option(suite), *arguments])


def _config_option(suite: Suite) -> list[str]:
    here = Path.cwd()
    found = next((path for folder in (here, *here.parents) if os.path.isfile(path := folder / CONFIG_NAME)), None)
    if suite.config is None or (found and found.parent == suite.root and found.name == suite.config.name):
        return []
    return ["-c", min(os.path.relpath(suite.config), os.path.abspath(suite.config), key=len)]


def _side_options(suite: Suite) -> list[str]:
    return ["--ref", shlex.join(suite.ref.command), "--port", shlex.join(suite.port.command)]


def _filter_for(case: Case, suite: Suite) -> str:
    """A glob is matched against whole ids, so an id that is part of another is written as one."""
    pattern = _literal_glob(case.id)
    if pattern == case.id and sum(case.id in other.id for other in suite.cases) > 1:
        return re.sub(r"(\w)(\W*)$", r"[\1]\2", case.id)
    return pattern


def _literal_glob(text: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", text)


def _is_plain(case: Case, suite: Suite) -> bool:
    """Whether `likewise try`, which knows only commands, arguments and stdin, would come to the same verdict."""
    step = case.steps[0]
    return (
        case.steps == (Step(argv=step.argv, stdin=step.stdin, mode=step.mode),)
        and case.compare == Compare()
        and not (
            case.masks or case.checks or case.pass_env or case.secret_env or case.expected_fail or case.id in suite.pins
        )
        and not any(side.env or side.build for side in (suite.ref, suite.port))
        and suite.limits._replace(max_diff_lines=0) == Limits(max_diff_lines=0)
        and suite.ref.command != suite.port.command
        and suite.root == Path.cwd()
    )


def _try_command(case: Case, suite: Suite) -> str | None:
    step = case.steps[0]
    arguments = list(step.argv)
    options = _side_options(suite) + ["--allow-same"] * (suite.ref.command == suite.port.command)
    if step.env or not isinstance(step.stdin, bytes) or len(step.stdin) > _MOST_STDIN:
        return None
    options += ["--stdin", "-"] * bool(step.stdin)
    options += ["--pty"] * (step.mode == "pty")
    options += ["--timeout", f"{step.timeout:g}"] * (step.timeout != Step().timeout)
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
    options += [word for name in sources for word in ("--file", name)]
    options += ["--each", _literal_glob(case.id)] * bool(each)
    command = shell_line(["likewise", "try", *options, *["--"] * bool(arguments), *arguments])
    return f"{printf_command(to_text(step.stdin))} | {command}" if command and step.stdin else command


def _sources(folder: str, fixtures: dict[str, Fixture]) -> list[str]:
    """The fewest paths that copy these fixtures and no more: a folder is named only if all of it is among them."""
    inside = sorted(name for name in fixtures if os.path.dirname(name) == folder)
    sources = [
        path for name in inside for path in (_sources(name, fixtures) if fixtures[name].kind == "dir" else [name])
    ]
    whole = folder and (not inside or (sources == inside and len(inside) == _count_entries(folder)))
    return [folder] if whole else sources


def _count_entries(folder: str) -> int | None:
    try:
        return len(os.listdir(folder))
    except OSError:
        return None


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

"""Guards on the programs: that there are two of them, and that they stay as they are while they run."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError
from likewise.core.suite import Command, Program, Suite
from likewise.observe.launch import find_on_path
from likewise.programs.copies import without_copies
from likewise.programs.files import named_files
from likewise.programs.fingerprint import hash_if_there

_MOST_WRAPPERS = 4


def require_distinct(ref: Program, port: Program, suite: Suite) -> None:
    if shared := what_is_shared(ref, port, suite):
        raise LikewiseError(
            f"{suite.port.place}: the reference and the port {shared},"
            " so nothing could differ; pass --allow-same if that is what you want"
        )


def what_is_shared(ref: Program, port: Program, suite: Suite) -> str | None:
    """What makes them one program. Sides with different probes may share a command, if no case rests on it alone."""
    revision = ref.side.git or port.side.git
    remark = " in equal environments" if ref.environment and port.environment else ""
    remark += f", at {revision} too" if revision else ""
    shared = _what_is_shared(*without_copies(ref, port, suite), suite)
    return shared and shared + remark


def _what_is_shared(ref: Program, port: Program, suite: Suite) -> str | None:
    if ref.side.env != port.side.env:
        return None
    if ref.module_file and port.module_file and _file_id(ref.module_file) == _file_id(port.module_file):
        return f"import the same file ({ref.module_file})"
    if ref.module_file and port.module_file and (case := _case_of_one_side(ref, port, suite)):
        return f"both call one side's own module in the case {case.id} (`rename` gives the other side its names)"
    if ref.probe and port.probe and _identity(ref.probe) == _identity(port.probe):
        return f"are the same program ({shlex.join(port.side.probe)})"
    if ref.server and port.server and _identity(ref.server) == _identity(port.server):
        return f"are the same program ({shlex.join(port.side.server)})"
    if _told_name(ref) != _told_name(port):
        return None
    only_prepares = (ref.probe or ref.server) and all(
        any(step.call or step.request for step in case.steps) for case in suite.cases
    )
    if ref.command and port.command and _identity(ref.command) == _identity(port.command) and not only_prepares:
        return f"are the same program ({shlex.join(port.side.command)})"
    return None


def _case_of_one_side(ref: Program, port: Program, suite: Suite) -> Case | None:
    """A case that only names `module:name` in one side's package, which the other side then imports as well."""
    if not (ref.named_modules and port.named_modules):
        return None
    from likewise.steps.call.renaming import renamed

    own = [Path(each.module_file.removesuffix("/__init__.py")) for each in (ref, port)]

    def is_shared(step: Step) -> bool:
        assert step.call
        old, new = (renamed(step.call, each.side).name.rpartition(":") for each in (ref, port))
        file = ref.named_modules.get(old[0], "")
        is_one = file == port.named_modules.get(new[0]) and old[2] == new[2]
        return is_one and any(map(Path(file).is_relative_to, own))

    def reaches_no_other_code(case: Case) -> bool:
        kept = {step.call.keep for step in case.steps if step.call}
        for step in case.steps:
            if not step.call or '"$call"' in step.call.args + step.call.kwargs:
                return False
            is_on_a_kept_value = ":" not in step.call.name and step.call.name.partition(".")[0] in kept
            if not (is_on_a_kept_value or is_shared(step)):
                return False
        return True

    starting_there = (case for case in suite.cases if case.steps[0].call and is_shared(case.steps[0]))
    return next((case for case in starting_there if reaches_no_other_code(case)), None)


def program_warnings(ref: Program, port: Program, suite: Suite) -> Iterator[str]:
    """Warnings of two sides that are, or may be, one program."""
    old, new = ref.server or ref.command, port.server or port.command
    words, port_words = (each.side.server or each.side.command for each in (ref, port))
    if shared := what_is_shared(ref, port, suite):
        yield f"the reference and the port {shared}, so this run proves nothing"
    elif old and new and ref.side.env == port.side.env and _is_renamed(old, new):
        names = f"{words[0]} and {port_words[0]}"
        yield f"{names} are two names of {os.path.realpath(old.executable)}, so they differ only if it goes by its name"
    elif old and new and ref.side.env == port.side.env and _unwrapped(old) == _unwrapped(new) and not ref.probe:
        names = f"`{shlex.join(words)}` and `{shlex.join(port_words)}`"
        yield f"{names} are two ways to start one program, so this run may prove nothing"


class NamedFiles:
    """The project's files that the commands name. A side that changes one has changed the other side's input."""

    def __init__(self, programs: list[Program], suite: Suite) -> None:
        paths = {path for program in programs for path in named_files(program, suite.root)}
        self._before = {path: hash_if_there(path) for path in sorted(paths) if path.is_relative_to(suite.root)}

    def changes(self) -> Iterator[str]:
        for path, before in self._before.items():
            if hash_if_there(path) != before:
                yield (
                    f"{os.path.relpath(path)}, which a command names, changed during the run;"
                    " if it is input, give each side a copy with `files`, or with --file"
                )


def _told_name(program: Program) -> str | None:
    """The side's `argv0`, if that is another name than the one that it has anyway."""
    argv0, command = program.side.argv0, program.command
    if not (argv0 and command) or _is_script(command.executable):
        return None
    name = os.path.basename(argv0)
    return None if name == os.path.basename(command.executable) else name


def _identity(command: Command) -> tuple[object, ...]:
    """What a command runs. A binary's own name counts, since busybox and a virtual environment's python go by it."""
    folder, name = os.path.split(command.executable)
    program = _file_id(command.executable) if _is_script(command.executable) else (os.path.realpath(folder), name)
    return program, _arguments(command)


def _unwrapped(command: Command) -> tuple[object, ...]:
    """The identity of what runs in the end, once a script's first line and a plain `env` are followed."""
    words, path = [command.executable, *command.argv[1:]], os.environ.get("PATH", os.defpath)
    for _ in range(_MOST_WRAPPERS):
        if _is_script(words[0]):
            with open(words[0], "rb") as file:
                words[:0] = os.fsdecode(file.readline(256)[2:]).split()
        elif os.path.basename(words[0]) == "env" and words[1:] and (found := find_on_path(words[1], path)):
            words[:2] = [found]
    return _identity(Command(words[0], tuple(words)))


def _is_renamed(old: Command, new: Command) -> bool:
    in_environment = any(
        Path(each.executable).parent.with_name("pyvenv.cfg").exists()
        for each in (old, new)
        if each.executable.count("/") > 1
    )
    is_one_file = _file_id(old.executable) == _file_id(new.executable)
    return is_one_file and _arguments(old) == _arguments(new) and not in_environment


def _arguments(command: Command) -> list[object]:
    return [_file_id(word) if os.path.isabs(word) else word for word in command.argv[1:]]


def _file_id(path: str) -> object:
    """The same for every link to a file."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return os.path.normpath(path)
    return info.st_dev, info.st_ino


def _is_script(path: str) -> bool:
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        return file.read(2) == b"#!"
    return False

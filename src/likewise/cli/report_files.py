"""The files that reports go to. None replaces an input, and none still says pass after a run that did not.

Earlier reports are removed before the work starts, so it does not matter how the command ends.
"""

import contextlib
import os
import re
import signal
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError
from likewise.core.globs import glob_matches, split_glob
from likewise.core.project_files import LEDGER_NAME
from likewise.core.text import visible

_OPTIONS = ("--json", "--html", "--junit", "--markdown", "--lcov")
_SHELL_WORD = r"""[^\s="';&|<>()]+"""
_REPORT_START = (
    rb"## (likewise [a-z ]+: (passed|failed|could not decide)|Changes since the committed ledger)\n"
    rb'|<\?xml .*\n<testsuites name="likewise" '
    rb"|\s*<!doctype html>(?s:.*)Content-Security-Policy(?s:.*)<title>likewise: "
    rb'|\{\n( "format": \d+,\n)? "kind": "(results|check|ledger|audit|coverage|explore|harvest|layers)",\n'
    rb"|TN:likewise\n"
    rb'|\{"both_admit_diverge":\['  # the JSON of `rules`, whose keys are sorted
)


class _Ended(SystemExit):
    """A signal came during loading. The exit status is for a container's first process, which no signal kills."""


class ReportFiles:
    """The reports of this process's one command."""

    def __init__(self) -> None:
        self._unsettled: set[str] = set()  # the names that may say pass
        self._inputs: set[str | Path] = set()
        self._modes: dict[str, int] = {}
        self._loading = False
        self._handlers: dict[int, Any] = {}

    @contextlib.contextmanager
    def guarded(self, arguments: Sequence[str]) -> Iterator[None]:
        """Remove the reports that a command line names if anything is raised, even before it has been parsed."""
        names, others = reports_named(arguments)
        self._unsettled, self._inputs = set(names), set(paths_in(others[1:]))
        if any(map(os.path.isfile, names)):
            self._loading = True
            sys.addaudithook(self._note_reading)
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is signal.SIG_DFL:
                    self._handlers[number] = signal.signal(number, _end)
        try:
            yield
        except BaseException as stop:
            self._stop_loading()
            self.withdraw()
            if isinstance(stop, _Ended):
                signal.raise_signal(stop.args[0] - 128)
            raise

    def claim(self, names: Iterable[str | None], inputs: Iterable[str | Path]) -> None:
        """Refuse to overwrite an input, and remove earlier reports. Each file read so far is an input too."""
        wanted = [name for name in names if name is not None]
        files = [name for name in wanted if name != "-"]
        if any(map(os.path.isfile, files)):
            self._inputs.update(list(inputs))
        for name in files:
            refuse_target(name, self._inputs)
        if len({name if name == "-" else os.path.realpath(name) for name in wanted}) < len(wanted):
            raise LikewiseError("two reports would be written to the same place")
        self._unsettled = set(wanted)
        for name in files:
            self._remove(name)
        self._stop_loading()

    def among(self, folder: Path, globs: Iterable[str]) -> list[str]:
        """The named files that these globs or folders take in, less earlier reports, which got in by chance."""
        found = []
        for base, rest in map(split_glob, globs):
            for name in filter(os.path.isfile, self._unsettled):
                paths = {
                    os.path.relpath(form(name), form(folder / base)) for form in (os.path.abspath, os.path.realpath)
                }
                if any(glob_matches(f"{rest}/**", path) for path in paths if not path.startswith("../")):
                    found.append(name)
        return [name for name in found if not _is_report(name)]

    def is_free(self, name: str) -> bool:
        """Whether a refusal may be written there: nothing is, or an earlier report."""
        return name != "-" and (not os.path.exists(name) or (_is_report(name) and not _is_among(name, self._inputs)))

    def write(self, name: str, chunks: Iterable[bytes], *, failed: bool) -> None:
        """Write a report. One that tells of a failure stays, whatever happens next."""
        if name == "-":
            sys.stdout.buffer.writelines(chunks)
            return
        write_atomically(Path(name), chunks)
        if name in self._modes:
            os.chmod(name, self._modes.pop(name))
        if failed:
            self._unsettled.discard(name)

    def withdraw(self) -> None:
        """Remove each report that may say pass."""
        for name in sorted(self._unsettled):
            try:
                if not _is_among(name, self._inputs):
                    self._remove(name)
            except LikewiseError as refusal:
                print(visible(str(refusal)), file=sys.stderr)

    def _remove(self, name: str) -> None:
        if _is_report(name) and os.path.basename(name) != LEDGER_NAME and not is_stdout(name):
            try:
                self._modes[name] = stat.S_IMODE(os.stat(name).st_mode)
                os.unlink(os.path.realpath(name))
            except OSError as error:
                self._unsettled.discard(name)  # so that it is said once
                raise LikewiseError(f"{name}: is an earlier report, and cannot be removed: {error.strerror}") from None

    def _note_reading(self, event: str, details: tuple[Any, ...]) -> None:
        """Count each file opened while loading as an input: a case keeps its fixtures' bytes, not their paths."""
        if self._loading and event == "open" and details[1] == "r" and not isinstance(details[0], int):
            self._inputs.add(details[0])

    def _stop_loading(self) -> None:
        self._loading = False
        while self._handlers:
            signal.signal(*self._handlers.popitem())


report_files = ReportFiles()


def reports_named(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The values of the report options, and the other words. A command line that click refuses has them too."""
    names, others = list[str](), list[str]()
    for word in (words := iter(arguments)):
        option, equals, value = word.partition("=")
        if option in _OPTIONS:
            names.append(value if equals else next(words, ""))
        elif word == "--":
            others += filter(os.path.isabs, words)  # a side's other arguments name files in its sandbox
        else:
            others.append(word)
    return names, others


def paths_in(words: Iterable[str]) -> list[str]:
    """What may name a file: each word, and its parts, as in `--input=a` or a shell's line."""
    return [path for word in words for path in (word, word.partition("=")[2], *re.findall(_SHELL_WORD, word))]


def refuse_target(name: str, inputs: Iterable[str | Path]) -> None:
    if os.path.isdir(name or "."):
        raise LikewiseError(f"{name or '.'}: is a folder, and cannot take a report")
    if _is_among(name, inputs):
        raise LikewiseError(f"{name}: is part of the input, and would be overwritten")


def _is_among(name: str, files: Iterable[str | Path]) -> bool:
    return os.path.isfile(name) and _identity(name) in map(_identity, files)


def is_stdout(name: str) -> bool:
    return name == "-" or _identity(name) == _identity(1)


def _identity(file: str | Path | int) -> tuple[int, int] | None:
    try:
        found = os.stat(file)
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino


def _is_report(name: str) -> bool:
    """Whether likewise wrote the file. It is read by descriptor, which does not count as reading an input."""
    with contextlib.suppress(OSError):
        if os.path.isfile(name):
            with open(os.open(name, os.O_RDONLY), "rb") as file:
                return re.match(_REPORT_START, file.read(4096)) is not None
    return False


def _end(number: int, frame: object) -> NoReturn:
    raise _Ended(128 + number)

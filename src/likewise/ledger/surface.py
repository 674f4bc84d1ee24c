"""What the ledger asks of a side, and the recording of the reference's answers for a machine that lacks it."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError
from likewise.core.project_files import RECORDINGS_FOLDER, read_stored
from likewise.core.suite import Program, Side, Suite
from likewise.programs.fingerprint import hash_if_there
from likewise.programs.origin import Origin, origin_of
from likewise.programs.prepare import find_programs
from likewise.programs.query import ask, setup_of
from likewise.workers.pool import Pool

T = TypeVar("T")
_FORMAT, _KIND = 1, "surface"
_FILE = f"{RECORDINGS_FOLDER}/ledger/surface.json"  # in a folder, where no case's recording can have its name
_CURE = "run `likewise record` where the reference is installed"


class _Recorded(NamedTuple):
    """A reference's answers by their questions. `files` has the hashes of files that its origin may not cover."""

    reference: Origin
    files: dict[str, str]
    answers: dict[str, Any]


class Surface:
    """A side that is asked as it is here. `answers` holds each answer so far, as JSON values."""

    def __init__(self, side: Side, suite: Suite, pool: Pool) -> None:
        self.side, self.suite, self.pool = side, suite, pool
        self.answers: dict[str, Any] = {}
        self._program = cache(lambda: find_programs([side], suite, pool)[0])

    def answer(self, question: Sequence[object], find: Callable[[], T], *, is_here: bool = False) -> T:
        """What `find` gives. With `is_here`, it needs only files that are present, and never a recording."""
        self.answers[json.dumps(question)] = found = find()
        return found

    def output(self, argv: Sequence[str], stdin: str = "") -> str:
        def lines() -> list[str]:
            text = ask(self.pool, self.suite, setup_of(self.suite), self._program(), argv, stdin)
            return text.splitlines(keepends=True)

        return "".join(self.answer(["output", argv, stdin], lines))

    def parser(self) -> Any:
        """The parser that `[generate]` names, as `parser_of` takes it."""
        from likewise.surface.parser import parser_report

        assert self.suite.generate
        return self.answer(["parser", self.suite.generate.parser], lambda: parser_report(self.suite, self.pool))


class RecordedSurface(Surface):
    """The reference as it was recorded. What the recording cannot tell is asked live, if that can be done."""

    def __init__(self, ref: Program, suite: Suite, pool: Pool) -> None:
        super().__init__(ref.side, suite, pool)
        self._recorded = cache(lambda: _usable_answers(ref, suite))

    def answer(self, question: Sequence[object], find: Callable[[], T], *, is_here: bool = False) -> T:
        if is_here:
            return find()
        try:
            if (key := json.dumps(question)) not in self._recorded():
                raise LikewiseError(f"{_FILE}: does not hold the reference's {question[0]} that the config asks for")
            recorded: T = self._recorded()[key]
            return recorded
        except LikewiseError as lack:
            try:
                return find()
            except LikewiseError as refusal:
                raise LikewiseError(*refusal.problems, f"{lack}; {_CURE}") from None


def surface_of(ref: Program, suite: Suite, pool: Pool, *, replay: bool) -> Surface:
    return RecordedSurface(ref, suite, pool) if replay or not ref.runtime else Surface(ref.side, suite, pool)


def require_ours(suite: Suite) -> None:
    """Refuses a file in the recording's place that is a user's, or of a later format."""
    if (path := suite.root / _FILE).exists():
        try:
            read_stored(path, _FILE, _KIND, _FORMAT)
        except LikewiseError as refusal:
            raise LikewiseError(f"{refusal}; move it away first") from None


def save_surface(surface: Surface, origin: Origin) -> Path | None:
    """Records the answers so far. Returns the file, unless it is as it was."""
    suite = surface.suite
    names = [suite.generate.parser.rpartition(":")[0]] if suite.generate else []
    files = {name: found for name in names if (found := hash_if_there(suite.root / name))}
    data = {"reference": origin._asdict(), "files": files, "answers": surface.answers}
    text = (json.dumps({"format": _FORMAT, "kind": _KIND} | data, indent=1) + "\n").encode()
    if (path := suite.root / _FILE).exists() and path.read_bytes() == text:
        return None
    write_atomically(path, [text])
    return path


def _usable_answers(ref: Program, suite: Suite) -> dict[str, Any]:
    if not os.path.exists(path := suite.root / _FILE):
        raise LikewiseError(f"{_FILE}: is missing")
    data = read_stored(path, _FILE, _KIND, _FORMAT)
    try:
        recorded = _Recorded(Origin(**data["reference"]), dict(data["files"]), dict(data["answers"]))
    except (KeyError, TypeError, ValueError) as error:
        raise LikewiseError(f"{_FILE}: is damaged ({error!r})") from None
    changed = any(hash_if_there(suite.root / name) not in (None, was) for name, was in recorded.files.items())
    if changed or recorded.reference.contradicts(origin_of(suite, ref)):
        raise LikewiseError(f"{_FILE}: was recorded from another reference than the one here")
    return recorded.answers

"""The records of a JSON Lines file, a JSON list or a CSV file. JSON is streamed, so any length fits in memory."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn, TextIO

from likewise.core.errors import LikewiseError
from likewise.datasets.csv_records import csv_records, csv_values, is_csv

Record = dict[str, Any]

_CHUNK = 1 << 16
_CUT_TOKEN = re.compile(r'.{,12}|"(?:[^"\\]|\\.)*+\\?', re.DOTALL)  # a string, or at most two \uXXXX escapes
_SPACE = " \t\n"
_NOT_SPACE = re.compile(f"[^{_SPACE}]")
_NOT_AN_OBJECT = "a record must be a JSON object, in { and }"


def _refuse_constant(name: str) -> NoReturn:
    raise json.JSONDecodeError(f"found {name}", "", 0)


_decode: Callable[..., tuple[Record, int]] = json.JSONDecoder(parse_constant=_refuse_constant).raw_decode


def read_records(path: Path, shown: str, keep_text: bool = False) -> Iterator[tuple[int, Record]]:
    """Each record, after the line on which it starts. The file is read once and in order, so it may be a pipe.

    A CSV cell becomes the value that it spells or, with `keep_text`, stays a `CsvText`.
    """
    if not is_csv(path):
        return _json_records(path, shown)
    with _opened(path, shown, newline="") as file:  # a line ending inside quotes is part of the value
        text = file.read()
    _require_utf8(text, shown, 1)
    return csv_records(text, shown) if keep_text else csv_values(text, shown)


def _json_records(path: Path, shown: str) -> Iterator[tuple[int, Record]]:
    with _opened(path, shown) as file:
        line = 1
        while (first := file.read(1)) and first in _SPACE:
            line += first.count("\n")
        if first == "[":
            yield from _ListReader(file, shown, line).records()
        else:
            yield from _line_records(chain([first + file.readline()], file), shown, line)


@contextmanager
def _opened(path: Path, shown: str, newline: str | None = None) -> Iterator[TextIO]:
    """A file as text. A byte that is not UTF-8 is kept, to be refused once its line is known."""
    try:
        with open(path, "rb") as data:
            encoding = json.detect_encoding(data.peek())
            with io.TextIOWrapper(data, encoding, "surrogateescape", newline) as file:
                yield file
    except OSError as error:
        raise LikewiseError(f"{shown}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise LikewiseError(f"{shown}: not valid {error.encoding.upper()}; save the file as UTF-8") from None


def _require_utf8(text: str, shown: str, line: int) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line += text.count("\n", 0, error.start)
        raise LikewiseError(f"{shown}:{line}: not valid UTF-8; save the file as UTF-8") from None


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the record is nested too deeply"
    if not isinstance(error, json.JSONDecodeError):
        return "a number has too many digits"
    message = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"not valid JSON: {message[0].lower()}{message[1:]}"


def _line_records(lines: Iterator[str], shown: str, first_line: int) -> Iterator[tuple[int, Record]]:
    for line, text in enumerate(lines, first_line):
        if not text.isascii():
            _require_utf8(text, shown, line)
            text = text.removeprefix("\ufeff")  # files that were joined keep their marks
        if not (text := text.strip(_SPACE)):
            continue
        try:
            record, end = _decode(text)
        except (ValueError, RecursionError) as error:
            cause = _cause(error)
            if isinstance(error, json.JSONDecodeError) and error.pos == len(text):
                cause = "the record does not end on its line; write one record a line, or a list in [ and ]"
            raise LikewiseError(f"{shown}:{line}: {cause}") from None
        if type(record) is not dict:
            raise LikewiseError(f"{shown}:{line}: {_NOT_AN_OBJECT}")
        if end != len(text):
            raise LikewiseError(f"{shown}:{line}: text after the record; write one record a line, without commas")
        yield line, record


class _ListReader:
    """A window on a list whose `[` has been read. `line` is that of `text[at]`."""

    def __init__(self, file: TextIO, shown: str, line: int) -> None:
        self.file, self.shown, self.line = file, shown, line
        self.text, self.at = "", 0

    def records(self) -> Iterator[tuple[int, Record]]:
        mark = self._next_mark()
        while mark and mark != "]":
            if mark != "{":
                self._refuse(_NOT_AN_OBJECT)
            yield self.line, self._record()
            mark = self._next_mark()
            if mark == ",":
                self.at += 1
                if (mark := self._next_mark()) == "]":
                    self._refuse("a comma after the last record")
            elif mark not in ("]", ""):
                self._refuse("expected a comma or ] after the record")
        if not mark:
            self._refuse("the file ends before the list's ]")
        self.at += 1
        if self._next_mark():
            self._refuse("text after the list's ]")

    def _record(self) -> Record:
        while True:
            try:
                record, end = _decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if not (_CUT_TOKEN.fullmatch(self.text, error.pos) and self._read_more()):
                    self._move_to(error.pos)
                    self._refuse(_cause(error))
            except (ValueError, RecursionError) as error:
                self._refuse(_cause(error))
            else:
                self._move_to(end)
                return record

    def _next_mark(self) -> str:
        """The next character that is not a space; empty at the end of the file."""
        while not (found := _NOT_SPACE.search(self.text, self.at)):
            self._move_to(len(self.text))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def _move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def _read_more(self) -> bool:
        rest = self.text[self.at :]
        if more := self.file.read(max(_CHUNK, len(rest))):  # doubling keeps the cost of a huge record linear
            self.text, self.at = rest + more, 0
            _require_utf8(self.text, self.shown, self.line)
        return bool(more)

    def _refuse(self, cause: str) -> NoReturn:
        raise LikewiseError(f"{self.shown}:{self.line}: {cause}") from None

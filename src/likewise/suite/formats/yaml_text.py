"""YAML as dicts, lists and text as typed.

Values are built from the parser's events: libyaml's own composer recurses, and deep nesting would crash it.
"""

from typing import Any, NamedTuple

import yaml

from likewise.core.content import MB
from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Limits
from likewise.suite.formats.document import KeyPath, Mistakes, Parsed, Plain, likely_cause, too_deep, too_large

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HARMLESS_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")}
_SIGNS = ":?[{@`%*&!|>"
_VALUE_SIZE = 4  # what a value counts for besides its text, so that aliases of empty values add up too


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class _Open:
    """A list or table whose end is still to come. A table's `items` are its keys and values in turn."""

    __slots__ = ("event", "height", "items", "lines", "size_before")

    def __init__(self, event: Any, size_before: int) -> None:
        self.event, self.size_before, self.height = event, size_before, 1
        self.items: list[Any] = []
        self.lines: list[int] = []


def parse_yaml(text: str, file: str, limits: Limits, mistakes: Mistakes) -> Parsed:
    builder = _Builder(file, limits, mistakes)
    try:
        top = builder.build(_Parser(text))
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file, limits) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise LikewiseError(
            f'{file}:{line}: not valid YAML: write this character as "\\u{error.character:04x}", in double quotes'
        ) from None
    documents = [(value, line) for value, line in zip(top.items, top.lines, strict=True) if value != ""]
    if len(documents) > 1:
        raise LikewiseError(f"{file}:{documents[1][1]}: a second YAML document; keep one in each file")
    data, first_line = documents[0] if documents else (None, 1)

    def line_of(path: KeyPath) -> int:
        value: Any = data
        line = first_line
        for key in path:
            try:
                line, value = builder.lines[id(value)][key], value[key]
            except (LookupError, TypeError):
                break
        return line

    return Parsed(data, line_of)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str, limits: Limits) -> LikewiseError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may meet its own limit first
        return too_deep(Place(file, line), limits.max_nesting)
    message = f"not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    message += likely_cause(text, line, ("^ *\t", "indent with spaces, not tabs")) or _quoting_hint(error, text)
    return LikewiseError(f"{file}:{line}: {message}")


def _quoting_hint(error: yaml.MarkedYAMLError, text: str) -> str:
    """The tail of a syntax error, if the parser stopped at one of YAML's own signs, or just after one."""
    mark = error.problem_mark
    if not mark or (error.context_mark and error.context_mark.line != mark.line and "flow" in str(error.context)):
        return ""  # more likely, a bracket above was not closed
    near = "".join(text.split("\n")[mark.line : mark.line + 1])[max(mark.column - 1, 0) : mark.column + 1]
    sign = next((char for char in near[::-1] if char in _SIGNS), None)
    return f"; if the {sign} is part of a text, put that text in quotes" if sign else ""


class _Builder:
    def __init__(self, file: str, limits: Limits, mistakes: Mistakes) -> None:
        self.file, self.limits, self.mistakes = file, limits, mistakes
        self.lines: dict[int, Any] = {}  # by the id of a list or dict: the line of each index or key
        self.anchors: dict[str, _Anchored | None] = {}

    def build(self, parser: Any) -> _Open:
        """The file's documents, as the items of a list."""
        current, size = _Open(None, 0), 0
        outer: list[_Open] = []
        value: Any
        for event in iter(parser.get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                value = event.value if event.style or event.tag else Plain(event.value)
                size += len(value) + _VALUE_SIZE
                if event.tag or event.anchor:
                    self._note(event, _Anchored(value, len(value) + _VALUE_SIZE, 0))
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                outer.append(current)
                if len(outer) > self.limits.max_nesting:
                    raise too_deep(self._place(event), self.limits.max_nesting)
                if event.tag or event.anchor:
                    self._note(event, None)
                current = _Open(event, size)
                size += _VALUE_SIZE
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                closed, current = current, outer.pop()
                value, lines = self._table(closed) if kind is yaml.MappingEndEvent else (closed.items, closed.lines)
                self.lines[id(value)] = lines
                if closed.height >= current.height:
                    current.height = closed.height + 1
                event = closed.event
                if event.anchor:
                    self.anchors[event.anchor] = _Anchored(value, size - closed.size_before, closed.height)
            elif kind is yaml.AliasEvent:
                value, added, height = self._follow(event, len(outer), size)
                size += added
                current.height = max(current.height, height + 1)
            else:
                continue
            current.items.append(value)
            current.lines.append(event.start_mark.line + 1)
        return current

    def _place(self, event: Any) -> Place:
        return Place(self.file, event.start_mark.line + 1)

    def _note(self, event: Any, anchored: _Anchored | None) -> None:
        if event.anchor:
            self.anchors[event.anchor] = anchored
        if event.tag and event.tag not in _HARMLESS_TAGS:
            tag = event.tag.replace("tag:yaml.org,2002:", "!!")
            self.mistakes.add(self._place(event), f"the YAML tag {tag} is not supported; if it is text, quote it")

    def _follow(self, event: Any, depth: int, size: int) -> _Anchored:
        place = self._place(event)
        if event.anchor not in self.anchors:
            raise LikewiseError(f"{place}: *{event.anchor} has no anchor above it; if it is text, quote it")
        anchored = self.anchors[event.anchor]
        if anchored is None:
            raise LikewiseError(f"{place}: *{event.anchor} holds itself, so it nests without end (limits.max_nesting)")
        if depth + anchored.height > self.limits.max_nesting:
            raise too_deep(place, self.limits.max_nesting)
        if size + anchored.size > self.limits.max_case_file_mb * MB:
            raise too_large(place, self.limits.max_case_file_mb, " once its aliases expand")
        return anchored

    def _table(self, closed: _Open) -> tuple[dict[str, Any], dict[str, int]]:
        table: dict[str, Any] = {}
        lines: dict[str, int] = {}
        merged: list[Any] = []
        for key, value, line in zip(closed.items[::2], closed.items[1::2], closed.lines[::2], strict=True):
            if not isinstance(key, str):
                self.mistakes.add(Place(self.file, line), "a key should be text; quote one that starts with { or [")
            elif key in table:
                self.mistakes.add(Place(self.file, line), f"repeated key {key} (first on line {lines[key]})")
            elif key == "<<" and type(key) is Plain:
                sources = value if type(value) is list else [value]
                if all(type(source) is dict for source in sources):
                    merged += sources
                else:
                    self.mistakes.add(Place(self.file, line), "<< takes a table, or a list of tables")
            else:
                table[key], lines[key] = value, line
        for source in merged:
            for key, value in source.items():
                if key not in table:
                    table[key], lines[key] = value, self.lines[id(source)][key]
        return table, lines

"""TOML, with the lines that tomllib does not keep."""

import re
import tomllib

from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Limits
from likewise.suite.formats.document import KeyPath, Mistakes, Parsed, check_nesting, likely_cause, too_deep

_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\]|\\.)*+"?'''
    r"""|'''.*?(?:'{3,5}|\Z)|'[^']*'?|#[^\n]*|[][{}=,\n]|[^][{}=,\s"'#.]+""",
    re.DOTALL,
)


def parse_toml(text: str, file: str, limits: Limits, mistakes: Mistakes) -> Parsed:
    _refuse_long_keys(text, file, limits.max_nesting)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, position = str(error).rpartition(" (at ")
        found = re.match(r"line (\d+)", position)
        line = int(found[1]) if found else text.rstrip("\n").count("\n") + 1
        cause = cause.replace("Cannot overwrite a value", "repeated key") + likely_cause(text, line)
        raise LikewiseError(f"{file}:{line}: not valid TOML: {cause[:1].lower()}{cause[1:]}") from None
    except ValueError:
        raise LikewiseError(f"{file}: a number has too many digits") from None
    except RecursionError:
        raise too_deep(Place(file), limits.max_nesting) from None
    check_nesting(data, Place(file), limits.max_nesting)
    lines = _Scanner(text).scan()

    def line_of(path: KeyPath) -> int:
        return next((lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in lines), 1)

    return Parsed(data, line_of)


def _refuse_long_keys(text: str, file: str, max_nesting: int) -> None:
    """Refuse a dotted key that nests too deep, before tomllib spends the square of its length in memory."""
    parts = end = 0
    for token in _TOKEN.finditer(text):
        parts = parts + 1 if text[end : token.start()].strip() == "." else 1
        if parts > max_nesting:
            raise too_deep(Place(file, text.count("\n", 0, end) + 1), max_nesting)
        end = token.end()


class _Scanner:
    """Notes the line on which each key path first appears, in a text that is known to be valid."""

    def __init__(self, text: str) -> None:
        self.tokens = iter(_TOKEN.findall(text))
        self.token, self.line = "", 1
        self.lines: dict[KeyPath, int] = {}
        self.last_index: dict[KeyPath, int] = {}  # of each [[array]] so far

    def scan(self) -> dict[KeyPath, int]:
        table: KeyPath = ()
        while self._advance():
            if self.token == "[":
                table = self._header()
            elif self.token != "\n":
                self._value(self._key(table))
        return self.lines

    def _advance(self) -> str:
        self.line += self.token.count("\n")
        self.token = next(self.tokens, "")
        return self._advance() if self.token.startswith("#") else self.token

    def _header(self) -> KeyPath:
        is_array = self._advance() == "["
        if is_array:
            self._advance()
        path = self._key(())
        if is_array:
            self._advance()
            self.last_index[path] = self.last_index.get(path, -1) + 1
            path = (*path, self.last_index[path])
            self.lines[path] = self.line
        return path

    def _key(self, path: KeyPath) -> KeyPath:
        while self.token not in ("=", "]", ""):
            if path in self.last_index:
                path = (*path, self.last_index[path])
            path = (*path, tomllib.loads(f"key = {self.token}")["key"] if self.token[0] in "\"'" else self.token)
            self.lines.setdefault(path, self.line)
            self._advance()
        return path

    def _value(self, path: KeyPath) -> None:
        """Goes from an `=` to the end of its line, through any lists and tables."""
        opened: list[tuple[KeyPath, str]] = []
        index: dict[KeyPath, int] = {}
        expects_member = False
        while self._advance() and (opened or self.token != "\n"):
            if self.token in ("]", "}"):
                opened.pop()
                expects_member = False
            elif self.token == ",":
                expects_member = True
            elif self.token != "\n":
                if expects_member:
                    parent, bracket = opened[-1]
                    if bracket == "{":
                        path = self._key(parent)
                    else:
                        index[parent] = index.get(parent, -1) + 1
                        path = (*parent, index[parent])
                        self.lines[path] = self.line
                expects_member = self.token in ("[", "{")
                if expects_member:
                    opened.append((path, self.token))

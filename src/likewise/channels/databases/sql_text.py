"""One spelling for a cell, and one for a statement."""

import re

from likewise.core.observation import Cell, Integer, Real

_INTEGER = r"-?[0-9]+"
_REAL = r"-?(?:[0-9]+(?:\.[0-9]+(?:e[-+][0-9]{1,3})?|e[-+][0-9]{1,3})|inf)"
_TOKEN = r"""(?sx)
    [ \t\n\f\r]+ | --[^\n]* | /\*.*?(?:\*/|\Z)
    | ( [xX]?(?:'[^']*')+ | (?:"[^"]*")+ | (?:`[^`]*`)+ | \[[^\]]*\]
      | (?:[\w$]|[^\x00-\x7f])+ | ->> | -> | [<>=!]= | <> | << | >> | \|\| | . )
"""


def literal(cell: Cell) -> str:
    """A cell on one line. Two cells have the same literal only if they have the same type and value."""
    if isinstance(cell, Real | Integer):
        kind, shape = ("real", _REAL) if isinstance(cell, Real) else ("integer", _INTEGER)
        return cell[0] if re.fullmatch(shape, cell[0]) else f"{kind}({_quoted(cell[0])})"
    if isinstance(cell, bytes):
        return f"x'{cell.hex()}'"
    if isinstance(cell, str):
        return _quoted(cell)
    return "NULL" if cell is None else str(cell)


def is_number(literal: str) -> bool:
    """Whether a literal is a finite number."""
    return literal[-1].isdigit()


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n") + "'"


def statement(sql: str) -> str:
    """The same tokens, without comments, evenly spaced and with a line for each column."""
    parts, depth, previous = [], 0, "("
    for token in filter(None, re.findall(_TOKEN, sql)):
        if previous == "," and depth == 1:
            parts.append("\n  ")
        elif previous not in ("(", ".") and token not in (",", ")", ".", ";"):
            parts.append(" ")
        parts.append(token)
        depth += (token == "(") - (token == ")")
        previous = token
    return "".join(parts) + "\n"

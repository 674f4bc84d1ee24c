"""What a source file defines."""

from typing import Literal, NamedTuple

Kind = Literal["class", "function", "method"]


class Definition(NamedTuple):
    """`name` is dotted within the file, as in `Outer.Inner.method`."""

    kind: Kind
    name: str
    line: int


class Outline(NamedTuple):
    """`doubts` are the lines where the parser lost its way, so that a definition may be absent or misnamed."""

    definitions: list[Definition]
    doubts: list[int]

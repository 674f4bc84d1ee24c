"""A difference is excused only by a declaration with a reason."""

from typing import Literal, NamedTuple

from likewise.core.errors import Place

KNOWN_KINDS = ("gap", "intended", "ref-bug", "artefact")


class Declaration(NamedTuple):
    """`kind` is `mask`, `ignore`, `waiver`, `scope` or one of KNOWN_KINDS. A `shared` one comes from `defaults`.

    `subject` (the pattern, or what is ignored) tells two declarations on one line apart.
    """

    kind: str
    why: str
    place: Place
    subject: str = ""
    shared: bool = False


class Mask(NamedTuple):
    """A `normalize` rule. `replace` is a template, in which `\\1` is the first group."""

    declaration: Declaration
    on: frozenset[str]
    pattern: str
    replace: str
    numbered: bool = False
    dotall: bool = False


class Ignore(NamedTuple):
    declaration: Declaration
    what: Literal["file", "table", "column", "json"]
    target: str


class Pin(NamedTuple):
    """An accepted difference: it holds while the case's `Verdict.pin` is `digest`."""

    declaration: Declaration
    case: str
    digest: str

"""A difference is excused only by a declaration with a reason."""

from typing import NamedTuple

from likewise.core.errors import Place

KNOWN_KINDS = ("gap", "intended", "ref-bug", "artefact")


class Declaration(NamedTuple):
    """A user's reason for a `mask`, `ignore`, `converter`, `waiver`, `scope` or one of KNOWN_KINDS.

    `subject` (the pattern, the command, or what is ignored) tells two declarations on one line apart. `shared` is
    from `defaults`.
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
    what: str
    target: str


class Pin(NamedTuple):
    """An accepted difference: it holds while the case's `Verdict.pin` is `digest`."""

    declaration: Declaration
    case: str
    digest: str

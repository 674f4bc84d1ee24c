"""A case, with its defaults merged and its content read: all that observing and judging need."""

from decimal import Decimal
from typing import Any, Literal, NamedTuple

from likewise.core.content import Content
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place


class Fixture(NamedTuple):
    """A thing written into the sandbox. `path` is normalized and starts with `cwd/` or `home/`.

    Missing parent folders are made with mode 755. A link's `content` is its target.
    """

    path: str
    kind: Literal["file", "dir", "link"] = "file"
    content: Content = b""
    mode: int = 0o644


class Step(NamedTuple):
    """`env` and `timeout` include the case's, and the first step's `fixtures` start with the case's."""

    argv: tuple[str, ...] = ()
    shell: str | None = None
    stdin: Content = b""
    env: dict[str, str | None] = {}
    fixtures: tuple[Fixture, ...] = ()
    timeout: float = 60.0


class Tolerance(NamedTuple):
    abs: Decimal = Decimal(0)
    rel: Decimal = Decimal(0)


class Comparator(NamedTuple):
    """A name in the judge's table. The only option so far is `tolerance`, a Tolerance."""

    name: str = "bytes"
    options: dict[str, Any] = {}


class FileGlob(NamedTuple):
    root: Literal["cwd", "home"]
    glob: str


class Format(NamedTuple):
    glob: str
    comparator: Comparator


class Compare(NamedTuple):
    """What is compared, and how. None or False turns a channel off."""

    stdout: Comparator | None = Comparator()
    stderr: Comparator | None = Comparator()
    exit: bool | Literal["success"] = True
    files: bool | tuple[FileGlob, ...] = True
    formats: tuple[Format, ...] = ()
    databases: bool = True
    tolerance: Tolerance | None = None
    ignore: tuple[Ignore, ...] = ()

    @property
    def channels_off(self) -> list[str]:
        return [name for name in ("stdout", "stderr", "exit", "files", "databases") if not getattr(self, name)]


class SymbolPattern(NamedTuple):
    """One entry of `symbols_from_stdout`."""

    prefix: str
    pattern: str
    facet: str | None = None
    step: int | None = None


class Case(NamedTuple):
    id: str
    place: Place
    steps: tuple[Step, ...]
    compare: Compare = Compare()
    masks: tuple[Mask, ...] = ()
    expected_fail: Declaration | None = None
    pass_env: tuple[str, ...] = ()
    secret_env: tuple[str, ...] = ()
    serial: bool = False
    doc: str = ""
    symbols: tuple[str, ...] = ()
    symbols_from_stdout: tuple[SymbolPattern, ...] = ()
    tests: tuple[str, ...] = ()

    @property
    def rules(self) -> list[Declaration]:
        """The declarations of its masks and ignores."""
        return [mask.declaration for mask in self.masks] + [ignore.declaration for ignore in self.compare.ignore]

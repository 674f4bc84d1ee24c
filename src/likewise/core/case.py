"""A case, with its defaults merged and its content read: all that observing and judging need."""

from collections.abc import Mapping, Sequence, Sized
from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeVar

from likewise.core.content import Content
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place

Jobs = TypeVar("Jobs", int, int | None)


class Fixture(NamedTuple):
    """A thing written into the sandbox. `path` is normalized and starts with `cwd/` or `home/`.

    Missing parent folders are made with mode 755. A link's `content` is its target.
    """

    path: str
    kind: Literal["file", "dir", "link"] = "file"
    content: Content = b""
    mode: int = 0o644


class Key(NamedTuple):
    """One entry of a step's `keys`. For `key`, `text` is one of KEY_BYTES; for `signal`, a name such as SIGTERM."""

    action: Literal["wait", "line", "send", "key", "signal"]
    text: str


KEY_BYTES = {
    "enter": b"\r",
    "tab": b"\t",
    "esc": b"\x1b",
    "backspace": b"\x7f",
    "up": b"\x1b[A",
    "down": b"\x1b[B",
    "right": b"\x1b[C",
    "left": b"\x1b[D",
} | {f"ctrl-{chr(ord('a') + at)}": bytes([at + 1]) for at in range(26)}

_LONGEST_TITLE = 100
_CATEGORIES = "ALL COLLATE CTYPE MESSAGES MONETARY NUMERIC TIME ADDRESS IDENTIFICATION MEASUREMENT NAME PAPER TELEPHONE"
LOCALE_VARIABLES = frozenset(["LANG", *(f"LC_{category}" for category in _CATEGORIES.split())])


class Call(NamedTuple):
    """A function and its arguments, as JSON texts of one line that keep each number as it was written."""

    name: str
    args: str = "[]"
    kwargs: str = "{}"
    keep: str | None = None
    get: bool = False  # the name is read, and not called


class StubReply(NamedTuple):
    """What a stand-in answers to the first `times` calls whose arguments match `when`. None is no condition."""

    when: str | None = None
    stdout: Content = b""
    stderr: Content = b""
    exit: int = 0
    times: int | None = None
    stdin: bool = False


class Capture(NamedTuple):
    """Where a reply holds a value. `source` is a JSONPath, a header's or a cookie's name, or a pattern.

    A pattern is searched for in the body, or else in its `header`.
    """

    kind: Literal["json", "header", "cookie", "pattern"]
    source: str
    header: str = ""


class FormField(NamedTuple):
    """A field of a form. One with a `filename` is a file."""

    name: str
    content: Content
    filename: str | None = None
    type: str = ""


class Request(NamedTuple):
    """An HTTP request, with its `{names}` still to be filled. It has at most one of `body`, `json` and `form`.

    `json` is a JSON text of one line that keeps each number as it was written.
    """

    method: str
    target: str
    headers: dict[str, str] = {}
    body: Content = b""
    json: str | None = None
    form: tuple[FormField, ...] | None = None
    jar: str = ""
    capture: dict[str, Capture] = {}

    @property
    def line(self) -> str:
        return f"{self.method} {self.target}"

    @property
    def title(self) -> str:
        """What a report calls it."""
        line = self.line if len(self.line) <= _LONGEST_TITLE else self.line[:_LONGEST_TITLE] + "..."
        return f"{line} as {self.jar}" if self.jar else line


class HttpReply(NamedTuple):
    """What an HTTP stand-in answers to the first `times` requests whose method and target match `when`."""

    when: str | None = None
    status: int = 200
    headers: dict[str, str] = {}
    body: Content = b""
    json: str | None = None
    times: int | None = None


class Step(NamedTuple):
    """One thing that a side is made to do. `by` names the side that does it in both runs.

    `env`, `timeout` and stubs include the case's, and the first step's `fixtures` start with the case's.
    `compare` has the fields of Compare that are its own. A channel that is off for the case is on in no step.
    """

    argv: tuple[str, ...] = ()
    shell: str | None = None
    stdin: Content = b""
    env: dict[str, str | None] = {}
    fixtures: tuple[Fixture, ...] = ()
    timeout: float = 60.0
    mode: Literal["pipe", "pty"] = "pipe"
    keys: tuple[Key, ...] | None = None
    call: Call | None = None
    by: Literal["ref", "port"] | None = None
    compare: dict[str, Any] = {}
    stubs: dict[str, tuple[StubReply, ...]] = {}
    request: Request | None = None
    http_stubs: dict[str, tuple[HttpReply, ...]] = {}


class Tolerance(NamedTuple):
    """How far apart two numbers may be: by `abs`, or by `rel` times the larger one."""

    abs: Decimal = Decimal(0)
    rel: Decimal = Decimal(0)

    def with_bounds(self, bounds: Mapping[str, float]) -> "Tolerance":
        """This tolerance with `abs` or `rel` as a user wrote them."""
        return self._replace(**{name: Decimal(repr(bound)) for name, bound in bounds.items()})

    @property
    def bounds(self) -> dict[str, float]:
        return {"abs": float(self.abs), "rel": float(self.rel)}


class Comparator(NamedTuple):
    """A name in the judge's table. The option `tolerance` is a Tolerance, and the others are JSON values.

    The subject of `through` is a command that converts the content first. `scripts` has the hashes of the project's
    files that it names, so that editing one changes the case.
    """

    name: str = "bytes"
    options: dict[str, Any] = {}
    through: Declaration | None = None
    scripts: tuple[str, ...] = ()


class Option(NamedTuple):
    """An option of a built-in comparator. `shape` is a key of OPTION_SHAPES in suite/schema/comparators.py."""

    shape: str
    description: str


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
    databases: bool | Literal["rows"] = True
    tolerance: Tolerance | None = None
    ignore: tuple[Ignore, ...] = ()
    result: bool | Literal["loose"] = True
    errors: bool | Literal["type", "presence"] = True
    effects: bool | tuple[str, ...] = False
    outgoing: bool | Literal["unordered"] = True
    response: bool | Comparator = True

    @property
    def opened(self) -> bool:
        """The channel of that name is always on: it holds only what other keys ask for."""
        return True

    @property
    def channels_off(self) -> list[str]:
        """The channels that are compared by default, and not here."""
        return [name for name, default in self._field_defaults.items() if default and not getattr(self, name)]


_BY_DEFAULT = Compare()


class Check(NamedTuple):
    """A condition on one side's run. `step` None is the last one, and `side` None is both."""

    kind: Literal["exit", "stdout_regex", "stderr_regex", "sql", "status", "response_regex"]
    place: Place
    step: int | None = None
    side: Literal["ref", "port"] | None = None
    pattern: str = ""
    sql: str = ""
    database: str = ""
    op: str = "=="
    value: int | float | str | None = None

    def is_for(self, side: str) -> bool:
        return self.side in (None, side)

    def step_among(self, steps: Sized) -> int:
        """The number of the step that it is about."""
        return len(steps) - 1 if self.step is None else self.step

    @property
    def query(self) -> str:
        """The key of its answer in `Observation.answers`."""
        return f"{self.sql} -- in {self.database}" if self.database else self.sql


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
    compare: Compare = _BY_DEFAULT
    masks: tuple[Mask, ...] = ()
    expected_fail: Declaration | None = None
    pass_env: tuple[str, ...] = ()
    secret_env: tuple[str, ...] = ()
    serial: bool = False
    doc: str = ""
    symbols: tuple[str, ...] = ()
    symbols_from_stdout: tuple[SymbolPattern, ...] = ()
    tests: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    sampled: bool = False
    attempts: int = 1
    min_pass: int = 1
    postgres: Literal["required", "optional"] = "required"  # whether each side must connect to its database
    postgres_setup: str = ""  # the digest of what fills that database, if there is one

    @property
    def checks_port(self) -> bool:
        return any(check.is_for("port") for check in self.checks)

    @property
    def ignores(self) -> tuple[Ignore, ...]:
        """Its own, and those of its steps."""
        return (*self.compare.ignore, *(each for step in self.steps for each in step.compare.get("ignore", ())))

    @property
    def rules(self) -> list[Declaration]:
        """The declarations of its masks, ignores and converters."""
        if self._compares_by_default():
            return [mask.declaration for mask in self.masks]
        comparators = [each.comparator for each in self.compare.formats]
        comparators += [each for own in map(self.compare_of, self.steps) for each in (own.stdout, own.stderr) if each]
        converters = dict.fromkeys(each.through for each in comparators if each.through)
        return [*(rule.declaration for rule in self.masks), *(rule.declaration for rule in self.ignores), *converters]

    @property
    def channels_off(self) -> list[str]:
        """What is compared by default and not here: whole channels, and then such as `stderr of step 0`."""
        if self._compares_by_default():
            return []
        off = self.compare.channels_off
        for name in dict.fromkeys(name for step in self.steps for name in step.compare if name not in off):
            steps = [str(at) for at, step in enumerate(self.steps) if name in self.compare_of(step).channels_off]
            if len(steps) == len(self.steps):
                off.append(name)
            elif steps:
                off.append(f"{name} of step{'s' if steps[1:] else ''} {' and '.join(steps)}")
        return off

    def compare_of(self, step: Step) -> Compare:
        """How the step's own channels are compared. Its ignores add to the case's."""
        if not step.compare:
            return self.compare
        ignore = (*self.compare.ignore, *step.compare.get("ignore", ()))
        return self.compare._replace(**step.compare)._replace(ignore=ignore)

    def _compares_by_default(self) -> bool:
        return self.compare == _BY_DEFAULT and not any(step.compare for step in self.steps)


def rounds_of(cases: Sequence[Case], jobs: Jobs) -> list[tuple[list[Case], Jobs | int]]:
    """The cases that may run together and then the serial ones, each with how many run at once."""
    return [([case for case in cases if not case.serial], jobs), ([case for case in cases if case.serial], 1)]

"""What the judge says of a case."""

from enum import StrEnum
from typing import NamedTuple

from likewise.core.content import Content
from likewise.core.declaration import Declaration


class Status(StrEnum):
    SAME = "same"
    HOLDS = "holds"
    KNOWN = "known"
    SKIPPED = "skipped"
    DIFFERS = "differs"
    UNSTABLE = "unstable"
    XPASS = "xpass"
    ERROR = "error"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS.get(self, 0)


_EXIT_STATUS = {Status.DIFFERS: 1, Status.UNSTABLE: 1, Status.XPASS: 1, Status.ERROR: 2}


class DiffLine(NamedTuple):
    """A line of a diff: `-` (reference), `+` (port), a space (both), `!` (a screen's differing row) or `@` (remark).

    `text` is printable, and `marks` are the (start, end) spans of it that changed. `kind` is `position` for a
    remark that gives a line number, `key` for the one that explains marks such as ⟨tab⟩, and `cut` for a line that
    tells of something which a whole diff would show.
    """

    sign: str
    text: str
    marks: tuple[tuple[int, int], ...] = ()
    kind: str = ""


class Hint(NamedTuple):
    """A trivial cause ("only the order of lines differs") and the case key, as a line of YAML, that excuses it."""

    cause: str
    rule: str

    @property
    def is_mask(self) -> bool:
        return self.rule.startswith("normalize:")


class Cause(NamedTuple):
    """One kind of change, under the id that all failures with it share. `hunk` is where one case first has it."""

    id: str
    text: str
    vague: bool = False  # it only describes the diff, so its cases may have nothing in common
    hunk: tuple[DiffLine, ...] = ()


class Difference(NamedTuple):
    """One place where the sides disagree. `ref` and `port` are the masked values to diff.

    `summary` is one line, empty if the diff says it all. `kind` is `missing` or `extra` for a thing that the port
    lacks or adds, and the Cutoff's kind for a run that ended early.
    The judge leaves `diff`, `hint`, `causes` and `cut_short` empty: explaining costs more than judging, and is
    done once, afterwards.
    """

    channel: str
    step: int | None = None
    path: str | None = None
    summary: str = ""
    ref: Content = b""
    port: Content = b""
    diff: tuple[DiffLine, ...] = ()
    hint: Hint | None = None
    kind: str = ""
    pictures: tuple[Content, ...] = ()  # PNGs: the reference's, the port's, and perhaps where they differ
    causes: tuple[Cause, ...] = ()
    cut_short: str = ""  # the side whose value is only the start of the other's

    @property
    def text(self) -> str:
        lines = [line.sign + line.text for line in self.diff]
        return "\n".join([self.summary, *lines] if self.summary else lines)


class Hidden(NamedTuple):
    """The first few texts that a mask replaced on each side."""

    rule: Declaration
    ref: tuple[str, ...] = ()
    port: tuple[str, ...] = ()


class Group(NamedTuple):
    """A failure's first cause, and all its `causes`, which the first release did not store."""

    id: str
    cause: str
    vague: bool = False
    causes: tuple[Cause, ...] = ()


class Verdict(NamedTuple):
    """A case's status. `reason` explains `error`, `unstable`, `xpass`, `skipped`, and a pin that no longer holds.

    `pin` digests both sides' whole masked values on the differing channels. `first_pin` is what the first release
    would have pinned, where that is another digest. `used` holds the masks and ignores that matched.
    `notes` are for the reader, and a run sums them up. `details` are shown only with the case, since each case has
    its own. `ref_failure` is the start of what the reference said, if it failed at every step.
    `passes` counts each side's good attempts at a sampled case, as in `2/3`. `symbols` are those that
    `symbols_from_stdout` found, and `no_proof` says why the case verifies no symbol even if it passes.
    """

    status: Status
    differences: tuple[Difference, ...] = ()
    reason: str = ""
    declared: Declaration | None = None
    pin: str | None = None
    used: frozenset[Declaration] = frozenset()
    notes: tuple[str, ...] = ()
    ref_failure: str | None = None
    passes: dict[str, str] | None = None
    symbols: tuple[str, ...] = ()
    group: Group | None = None
    hidden: tuple[Hidden, ...] = ()
    first_pin: str | None = None
    no_proof: str = ""
    idle_tolerance: bool = False  # the case has a tolerance, and nothing was read as numbers
    details: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()  # the method and path of each that it speaks for, by which routes are proven
    log: tuple[str, ...] = ()  # a server's last lines. They vary from run to run, so results leave them out
    silent: bool = False  # of a case that is in no file, as that of `try`: only an exit status of 0 was seen

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Every cause of a failure. Mending one frees the case only if it has no other."""
        group = self.group
        return (group.causes or (Cause(group.id, group.cause, group.vague),)) if group else ()

"""What a source of uses hands over, and why a use may be dropped."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol

from likewise.core.case import Fixture, Step
from likewise.core.digest import digest_of
from likewise.core.observation import Observation
from likewise.harvest.layout import tidied


class Cause(StrEnum):
    MOCK = "mock"
    NO_FORM = "no_form"
    TOO_LARGE = "too_large"
    NOISY = "noisy"
    SECRET = "secret"
    CUT_SHORT = "cut_short"
    UNFAITHFUL = "unfaithful"


class Witness(Protocol):
    """What a use did in the tests."""

    @property
    def is_whole(self) -> bool:
        """Whether its output or its result was seen, and not only that it ended."""

    def laid_over(self, replay: Observation, step: int) -> Observation:
        """The replay, with all that is known of this use in the place of what that step did."""


class Use(NamedTuple):
    """One call of the subject. Its `key` is the same wherever and whenever the same input is given.

    `family` is its function or set of flags, and `traits` are what may set it apart from the rest of that family.
    Uses that share objects have one `chain`, and `needs` are the objects that earlier steps must have kept.
    A use without a `witness` is kept if it does the same twice. One that is `unfit` is dropped without a replay,
    and `doubt` is the cause to give if the replay does something else.
    """

    key: str
    shown: str
    step: Step = Step()
    family: str = ""
    witness: Witness | None = None
    traits: frozenset[str] = frozenset()
    symbols: tuple[str, ...] = ()
    chain: int = 0
    turn: int = 0  # its place among the uses of its case
    needs: frozenset[str] = frozenset()
    unfit: Cause | None = None
    doubt: Cause = Cause.UNFAITHFUL
    detail: str = ""


class Draft(NamedTuple):
    """The uses that may become one case, with the `files` that it starts with.

    If some are unfaithful, the `other_forms` of them are tried, and then a copy of the working `folder` as its files.
    """

    name: str
    uses: tuple[Use, ...]
    tests: tuple[str, ...] = ()
    files: tuple[Fixture, ...] = ()
    other_forms: tuple[tuple[Use, ...], ...] = ()
    folder: tuple[Fixture, ...] = ()


class Found(NamedTuple):
    """All that a source saw. `seen` counts repeats too, and `secrets` are values that the tests gave to secrets."""

    seen: int
    drafts: list[Draft]
    secrets: frozenset[tuple[str, str]] = frozenset()
    notes: tuple[str, ...] = ()


class Source(Protocol):
    """A way to learn of uses. `scratch` is a private folder that all sources share."""

    def install(self, scratch: Path, env: dict[str, str]) -> None:
        """Get ready to record, and change the environment that the tests will get."""

    def collect(self, scratch: Path) -> Found:
        """What was recorded, once the tests have ended."""

    def why_unreached(self) -> str:
        """Why the tests may have used the subject without being seen to."""


def key_of(*parts: object) -> str:
    return digest_of(parts).removeprefix("sha256:")[:16]


def steps_of(draft: Draft) -> list[Step]:
    """Its steps. An object is kept only for a later step, since one that is kept is not compared."""
    needed = {name for use in draft.uses for name in use.needs}
    first, *others = (
        step._replace(call=step.call._replace(keep=None)) if step.call and step.call.keep not in needed else step
        for step in (use.step for use in draft.uses)
    )
    return [first._replace(fixtures=tidied([*draft.files, *first.fixtures])), *others]


def chains_of(uses: Iterable[Use]) -> dict[int, list[Use]]:
    chains: dict[int, list[Use]] = {}
    for use in uses:
        chains.setdefault(use.chain, []).append(use)
    return chains


def size_trait(name: str, size: int) -> str:
    return f"{name} of about {2 ** size.bit_length() // 2}"

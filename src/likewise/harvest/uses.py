"""What a source of uses hands over, and why a use may be dropped."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol

from likewise.core.case import Case, Fixture, Step
from likewise.core.declaration import Ignore, Mask
from likewise.core.digest import digest_of
from likewise.core.observation import Observation
from likewise.harvest.layout import tidied
from likewise.steps.http.filling import VARIABLE, names_in, texts_of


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
    may_be_endless: bool = False  # it gives an iterator, of which the tests may have taken only the start
    unfit: Cause | None = None
    doubt: Cause = Cause.UNFAITHFUL
    detail: str = ""

    @property
    def gives(self) -> list[str]:
        """The names of the objects or values that it leaves for later steps."""
        call, request = self.step.call, self.step.request
        return [call.keep] if call and call.keep else list(request.capture if request else ())


class Credential(NamedTuple):
    """A value that a case takes from a variable, and `where` the user can find it."""

    variable: str
    value: str
    where: str


class Draft(NamedTuple):
    """The uses that may become one case, with the `files` that it starts with.

    If some are unfaithful, the `other_forms` of them are tried, and then a copy of the working `folder` as its files.
    `rules` are the case's own masks and ignores.
    """

    name: str
    uses: tuple[Use, ...]
    tests: tuple[str, ...] = ()
    files: tuple[Fixture, ...] = ()
    other_forms: tuple[tuple[Use, ...], ...] = ()
    folder: tuple[Fixture, ...] = ()
    credentials: tuple[Credential, ...] = ()
    rules: tuple[Mask | Ignore, ...] = ()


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
    """Its steps. An object is kept only for a later step, since one that is kept is not compared.

    But the package's own iterators stay kept: to compare one is to drain it, and the tests' own `next` is a step.
    """
    needed = {name for use in draft.uses for name in (*use.needs, *(use.gives if use.may_be_endless else ()))}
    first, *others = (_giving_only(needed, use.step) for use in draft.uses)
    return [first._replace(fixtures=tidied([*draft.files, *first.fixtures])), *others]


def _giving_only(needed: set[str], step: Step) -> Step:
    if step.request:
        captures = {name: capture for name, capture in step.request.capture.items() if name in needed}
        return step._replace(request=step.request._replace(capture=captures))
    return step._replace(call=step.call._replace(keep=None)) if step.call and step.call.keep not in needed else step


def credentials_of(draft: Draft) -> list[Credential]:
    """Those that its requests use."""
    requests = (use.step.request for use in draft.uses if use.step.request)
    names = {name for request in requests for text in texts_of(request) for name in names_in(text)}
    return [each for each in draft.credentials if VARIABLE + each.variable in names]


def case_of(draft: Draft, base: Case) -> Case:
    """`base`, with the draft's steps, rules and secrets."""
    ignores = (rule for rule in draft.rules if isinstance(rule, Ignore))
    own = tuple(each.variable for each in credentials_of(draft))
    return base._replace(
        steps=tuple(steps_of(draft)),
        masks=(*base.masks, *(rule for rule in draft.rules if isinstance(rule, Mask))),
        compare=base.compare._replace(ignore=(*base.compare.ignore, *ignores)),
        secret_env=base.secret_env + own,
    )


def chains_of(uses: Iterable[Use]) -> dict[int, list[Use]]:
    chains: dict[int, list[Use]] = {}
    for use in uses:
        chains.setdefault(use.chain, []).append(use)
    return chains


def size_trait(name: str, size: int) -> str:
    return f"{name} of about {2 ** size.bit_length() // 2}"

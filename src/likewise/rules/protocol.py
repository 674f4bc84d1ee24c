"""What every engine speaks: an event in, a result out."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

Mutation = Mapping[str, Any]
NO_GUARD_MATCHED = "no guard matched"  # the reason of a rule that has nothing to say about an event


@dataclass(frozen=True, slots=True)
class Event:
    """One input to a ruleset. A field can be read as `event.state` or as `event["state"]`."""

    id: str
    event: Mapping[str, Any]
    state: Mapping[str, Any] = field(default_factory=dict)
    rule_version: str | int = ""
    epoch: int = 0

    def __getitem__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise KeyError(name)
        return getattr(self, name)


class Outcome(NamedTuple):
    """What one rule said. `rule` is empty for an engine that names none. An `error` rejects, with its cause."""

    rule: str
    admitted: bool
    reason: str = ""
    error: bool = False

    @property
    def marked_reason(self) -> str:
        return f"error: {self.reason}" if self.error else self.reason


class Result(NamedTuple):
    """What an engine said of an event. A rejection has no mutations."""

    admitted: bool
    mutations: Sequence[Mutation] = ()
    outcomes: tuple[Outcome, ...] = ()

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why it was rejected."""
        return () if self.admitted else tuple(outcome.marked_reason for outcome in self.outcomes)

    @property
    def errors(self) -> tuple[str, ...]:
        """The engine errors, also those of single rules in an event that another rule admitted."""
        return tuple(outcome.reason for outcome in self.outcomes if outcome.error)


def engine_error(reason: str) -> Result:
    return Result(False, (), (Outcome("", False, reason, error=True),))


class Doubt(NamedTuple):
    """Why a rule may decide otherwise in real use. It is `grave` if the corpus itself shows signs of that."""

    why: str
    grave: bool = False


class Auditor(Protocol):
    """Is shown each event of one run, and then tells which rules it doubts."""

    def see(self, event: Event) -> None: ...

    def doubts(self) -> Mapping[str, Doubt]: ...


class Engine(NamedTuple):
    """A ruleset that is ready to run. All but the first two fields are for engines that can see into their rules."""

    decide: Callable[[Event], Result]
    version_hash: str
    rules: tuple[str, ...] = ()  # those that can admit
    effects: Callable[[str, Event], Sequence[Mutation]] | None = None  # one rule's mutations
    language: str = ""  # rules or cedar
    definitions: Mapping[str, Hashable] = {}  # by name, what each rule says, however it is laid out
    auditor: Callable[[], Auditor] | None = None

"""A step kind is one way to make a side do something, such as a command or a call. This is what each provides."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from likewise.core.case import Case, Step
from likewise.core.channel import Channel, TextMap
from likewise.core.observation import Observation, StepOutput
from likewise.core.suite import Side

if TYPE_CHECKING:
    from likewise.observe.side import SideRun
    from likewise.suite.cases.defaults import Settings
    from likewise.suite.cases.each import Each
    from likewise.suite.cases.fixtures import Sources
    from likewise.suite.schema.shapes import Rows


class Driver(Protocol):
    """Does the steps of one kind in one side's run. `run` and `end` may raise EarlyEnd and OSError."""

    def run(self, step: Step) -> None: ...

    def end(self) -> None:
        """Let what it started finish, after the case's last step."""

    def close(self) -> str | None:
        """Clean up once no process is left, and say why the run is no evidence, if it is not."""


class StepKind:
    name: str
    actions: tuple[str, ...]  # the keys that make a step one of this kind
    shared_keys: tuple[str, ...] = ()  # those of its keys that may stand beside `steps`
    channels: tuple[str, ...]  # those that its steps fill, beside the ones that any step does

    def keys(self) -> "Rows":
        """Its keys in a step, the actions among them."""
        raise NotImplementedError

    def build(self, settings: "Settings", each: "Each | None", sources: "Sources") -> dict[str, Any]:
        """The fields of Step that its keys give."""
        raise NotImplementedError

    def check(self, steps: Sequence["Settings"]) -> None:
        """Refuse what is wrong with a case's steps of this kind."""

    def write(self, step: Step) -> dict[str, Any]:
        """The keys that would build this step."""
        raise NotImplementedError

    def words(self, step: Step) -> list[str]:
        """The texts that the step hands its side, apart from stdin, files and variables."""
        raise NotImplementedError

    def owns(self, step: Step) -> bool:
        raise NotImplementedError

    def fills(self, step: Step) -> tuple[str, ...]:
        """Those of `channels` that this step can fill."""
        return self.channels

    def missing_keys(self, side: Side) -> str | None:
        """The keys that the side needs for such steps, if it lacks them."""
        raise NotImplementedError

    def driver(self, run: "SideRun") -> Driver:
        raise NotImplementedError

    def failure(self, output: StepOutput) -> str | None:
        """How a finished step failed, in words that follow "it". None if it succeeded."""
        raise NotImplementedError


class Tables(NamedTuple):
    """Every step kind and channel. A step is of the first kind unless another one claims it."""

    kinds: tuple[StepKind, ...]
    channels: tuple[Channel[Any], ...]

    def kind_of(self, step: Step) -> StepKind:
        for kind in self.kinds[1:]:
            if kind.owns(step):
                return kind
        return self.kinds[0]

    def channels_compared(self, case: Case) -> list[Channel[Any]]:
        """The channels that are on, and that the case's steps can fill."""
        own = [(step, case.compare_of(step)) for step in case.steps if not step.by]
        filled = {name for step, compare in own for name in self.kind_of(step).fills(step) if getattr(compare, name)}
        fillable = [channel for channel in self.channels if channel.name in filled or not channel.by_step]
        return [channel for channel in fillable if getattr(case.compare, channel.name) and channel.is_set_up(case)]

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        """The observation with every text passed through the map."""
        for channel in self.channels:
            seen = channel.rewritten(seen, texts)
        if seen.log:
            seen = seen._replace(log=texts.content(seen.log))
        if cutoff := seen.cutoff:
            seen = seen._replace(cutoff=cutoff._replace(reason=texts.text(cutoff.reason), said=texts.text(cutoff.said)))
        return seen._replace(fault=texts.text(seen.fault)) if seen.fault else seen

"""The row of the `command` step kind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from likewise.core.case import Step
from likewise.core.content import read_content
from likewise.core.observation import StepOutput
from likewise.core.step_kind import Driver, StepKind
from likewise.core.suite import Side
from likewise.core.text import ended, to_text
from likewise.observe.side import SideRun
from likewise.steps.command.driver import Commands

if TYPE_CHECKING:
    from likewise.suite.cases.defaults import Settings
    from likewise.suite.cases.each import Each
    from likewise.suite.cases.fixtures import Sources
    from likewise.suite.schema.shapes import Rows

_STDERR_QUOTED = 100


class CommandKind(StepKind):
    name = "command"
    actions = ("argv", "shell")
    shared_keys = ("mode",)
    channels = ("stdout", "stderr", "exit")

    def keys(self) -> "Rows":
        from likewise.steps.command.keys import KEYS

        return KEYS

    def build(self, settings: "Settings", each: "Each | None", sources: "Sources") -> dict[str, Any]:
        from likewise.steps.command.keys import fields_of

        return fields_of(settings, each, sources)

    def check(self, steps: Sequence["Settings"]) -> None:
        for step in steps:
            for at, key in enumerate(step.values.get("keys", ())):
                if "key" in key and step.values.get("mode") != "pty":
                    step.spot_of("keys").at(at).refuse("key needs mode: pty; on a pipe, use send")

    def write(self, step: Step) -> dict[str, Any]:
        from likewise.steps.command.keys import keys_of

        return keys_of(step)

    def words(self, step: Step) -> list[str]:
        return [*step.argv, step.shell or "", *(key.text for key in step.keys or ())]

    def missing_keys(self, side: Side) -> str | None:
        return None if side.command else "command"

    def driver(self, run: SideRun) -> Driver:
        return Commands(run)

    def failure(self, output: StepOutput) -> str | None:
        if not output.exit:
            return None
        stderr = to_text(read_content(output.stderr)).strip()[-_STDERR_QUOTED:]
        return f"{ended(output.exit)}: {stderr}" if stderr else ended(output.exit)

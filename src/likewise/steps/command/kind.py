"""The row of the `command` step kind."""

import signal
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from likewise.core.case import Key, Step
from likewise.core.content import read_content
from likewise.core.observation import StepOutput
from likewise.core.step_kind import Driver, StepKind
from likewise.core.suite import Side
from likewise.core.text import ended, to_text
from likewise.judge.comparators.table import takes_tolerance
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
        from likewise.suite.cases.fixtures import word_of

        values = settings.values
        argv, shell = values.get("argv", ()), values.get("shell")
        if each and shell:
            shell = each.fill_script(shell)
        fields = {
            "argv": tuple(word_of(word, each) for word in argv),
            "shell": shell,
            "mode": values.get("mode", "pipe"),
        }
        if "stdin" in values:
            fields["stdin"] = sources.content("stdin", values["stdin"], settings.spot_of("stdin"), each)
        if "keys" in values:
            typed = (pair for key in values["keys"] for pair in key.items())
            fields["keys"] = tuple(Key(act, signal_name(text) if act == "signal" else text) for act, text in typed)
        return fields

    def check(self, steps: Sequence["Settings"]) -> None:
        for step in steps:
            for at, key in enumerate(step.values.get("keys", ())):
                if "key" in key and step.values.get("mode") != "pty":
                    step.spot_of("keys").at(at).refuse("key needs mode: pty; on a pipe, use send")
            streams = filter(None, (step.compare.stdout, step.compare.stderr))
            if step.own_compare.get("tolerance") and not any(map(takes_tolerance, streams)):
                cause = "it needs a comparator that reads numbers, such as json"
                step.spot_of("compare").at("tolerance").refuse(f"this step's tolerance would apply to nothing: {cause}")

    def write(self, step: Step) -> dict[str, Any]:
        from likewise.suite.cases.fixtures import content_as_data, word_as_data
        from likewise.suite.schema.shapes import changed_fields

        data: dict[str, Any] = {"argv": list(map(word_as_data, step.argv))} if step.argv else {}
        data |= changed_fields(step, "shell", "mode")
        if step.stdin:
            data["stdin"] = content_as_data(step.stdin)
        if step.keys is not None:
            data["keys"] = [{key.action: key.text} for key in step.keys]
        return data

    def words(self, step: Step) -> list[str]:
        return [*step.argv, step.shell or "", *(key.text for key in step.keys or ())]

    def fills(self, step: Step) -> tuple[str, ...]:
        return ("stdout", "exit") if step.mode == "pty" else self.channels  # a terminal has one stream

    def missing_keys(self, side: Side) -> str | None:
        return None if side.command else "command"

    def driver(self, run: SideRun) -> Driver:
        return Commands(run)

    def failure(self, output: StepOutput) -> str | None:
        if not output.exit:
            return None
        stderr = to_text(read_content(output.stderr)).strip()[-_STDERR_QUOTED:]
        return f"{ended(output.exit)}: {stderr}" if stderr else ended(output.exit)


def signal_name(text: str) -> str:
    name = "SIG" + text.upper().removeprefix("SIG")
    if name not in signal.Signals.__members__:
        raise ValueError(f"{text} is not the name of a signal, such as INT, TERM or HUP")
    return name

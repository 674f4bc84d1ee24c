"""The step kind `call`: its keys, and how they become a step."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from likewise.core.case import Call, Step
from likewise.core.content import read_content
from likewise.core.observation import StepOutput
from likewise.core.step_kind import Driver, StepKind
from likewise.core.suite import Side
from likewise.observe.side import SideRun
from likewise.suite.formats.arguments import json_text

if TYPE_CHECKING:
    from likewise.suite.cases.defaults import Settings
    from likewise.suite.cases.each import Each
    from likewise.suite.cases.fixtures import Sources
    from likewise.suite.schema.shapes import Rows


class CallKind(StepKind):
    name = "call"
    actions = ("call", "get")
    channels = ("stdout", "stderr", "result")

    def keys(self) -> "Rows":
        from likewise.suite.schema.shapes import ANYTHING, list_of, mapping, text
        from likewise.suite.schema.values import NAME, TEXT

        return {
            "call": (NAME, "A function to call through the side's probe, or a method of a kept object."),
            "get": (NAME, "A constant to read through the side's probe, or an attribute of a kept object."),
            "args": (list_of(ANYTHING), "The call's arguments."),
            "kwargs": (mapping(TEXT, ANYTHING), "The call's keyword arguments."),
            "keep": (text(_kept_name), "Holds the returned object under this name, uncompared."),
        }

    def build(self, settings: "Settings", each: "Each | None", sources: "Sources") -> dict[str, Any]:
        values, texts = settings.values, dict[str, Any]()
        if "get" in values:
            for key in sorted(values.keys() & {"call", "args", "kwargs"}):
                settings.spot_of(key).refuse(f"a get takes no {key}")
            return {"call": Call(values["get"], keep=values.get("keep"), get=True)}
        for key in sorted(values.keys() & {"args", "kwargs"}):
            try:
                texts[key] = json_text(values[key])
            except ValueError as error:
                settings.spot_of(key).refuse(f"{key}: {error}")
        return {"call": Call(values["call"], keep=values.get("keep"), **texts)}

    def check(self, steps: Sequence["Settings"]) -> None:
        if odd := [step for step in steps if step.values.get("env", {}) != steps[0].values.get("env", {})]:
            action = "get" if "get" in odd[0].values else "call"
            odd[0].spot_of(action).refuse("one probe serves all of a case's calls, so they need the same env")

    def write(self, step: Step) -> dict[str, Any]:
        assert step.call
        given = {"args": json.loads(step.call.args), "kwargs": json.loads(step.call.kwargs), "keep": step.call.keep}
        return {"get" if step.call.get else "call": step.call.name} | {
            key: value for key, value in given.items() if value
        }

    def words(self, step: Step) -> list[str]:
        return [step.call.args, step.call.kwargs] if step.call else []

    def owns(self, step: Step) -> bool:
        return step.call is not None

    def missing_keys(self, side: Side) -> str | None:
        return None if side.probe or side.module else "probe, python or node"

    def driver(self, run: SideRun) -> Driver:
        from likewise.steps.call.probe import Probes

        return Probes(run)

    def failure(self, output: StepOutput) -> str | None:
        reply = json.loads(read_content(output.result) or "{}", parse_int=str)
        return f"raised {reply['error'].get('type')}" if "error" in reply else None


def _kept_name(text: str) -> None:
    if not text.replace("-", "_").isidentifier():
        raise ValueError("should be a name of letters, digits and _")

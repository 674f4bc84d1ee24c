"""The row of the `http` step kind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from likewise.core.case import Step
from likewise.core.observation import StepOutput
from likewise.core.step_kind import Driver, StepKind
from likewise.core.suite import Side
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.cases.defaults import Settings
    from likewise.suite.cases.each import Each
    from likewise.suite.cases.fixtures import Sources
    from likewise.suite.schema.shapes import Rows


class HttpKind(StepKind):
    name = "request"
    actions = ("http",)
    shared_keys = ("headers", "as")
    channels = ("response",)

    def keys(self) -> "Rows":
        from likewise.steps.http.keys import KEYS

        return KEYS

    def build(self, settings: "Settings", each: "Each | None", sources: "Sources") -> dict[str, Any]:
        from likewise.steps.http.keys import request_of

        return {"request": request_of(settings, each, sources)}

    def check(self, steps: Sequence["Settings"]) -> None:
        from likewise.steps.http.keys import check_steps

        check_steps(steps)

    def write(self, step: Step) -> dict[str, Any]:
        from likewise.steps.http.keys import request_as_data

        assert step.request
        return request_as_data(step.request)

    def words(self, step: Step) -> list[str]:
        from likewise.steps.http.filling import texts_of

        return texts_of(step.request) if step.request else []

    def owns(self, step: Step) -> bool:
        return step.request is not None

    def missing_keys(self, side: Side) -> str | None:
        return None if side.serve else "serve"

    def driver(self, run: SideRun) -> Driver:
        from likewise.steps.http.driver import Requests

        return Requests(run)

    def failure(self, output: StepOutput) -> str | None:
        return f"answered {output.response.status}" if output.response and output.response.status >= 400 else None

"""Reading a comparison of services by its first reply that differs, since later ones may only follow from it."""

import re
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.content import read_content
from likewise.core.observation import Observation
from likewise.core.text import to_text
from likewise.core.verdict import Verdict

_DENIED = (401, 403)


class Parting(NamedTuple):
    """Where two services part ways: whether each served that request, and what tells it from other partings."""

    ref_ok: bool
    port_ok: bool
    mark: str


def first_parting(case: Case, verdict: Verdict, ref: Observation, port: Observation) -> Parting | None:
    """None if no reply differs. A framework refuses alike on every route, so the route counts only where one serves."""
    found = [each for each in verdict.differences if each.channel == "response"]
    at = min((each.step for each in found if each.step is not None), default=None)
    if at is None or not (request := case.steps[at].request):
        return None
    old, new = _status(ref, at), _status(port, at)
    marks = [str(old), str(new)]
    if old == new:
        for difference in (each for each in found if each.step == at):
            marks.append(difference.kind)
            if difference.kind == "headers" and old < 400:
                ours, theirs = (
                    set(to_text(read_content(side)).split("\n")) for side in (difference.ref, difference.port)
                )
                marks += sorted({line.partition(":")[0] for line in ours ^ theirs})
    if 200 <= new < 300 and (old < 300 or old in _DENIED):
        marks += [request.method, re.sub(r"/[^/]*[^A-Za-z_/-][^/]*", "/*", request.target.partition("?")[0])]
    return Parting(0 < old < 400, 0 < new < 400, " ".join(marks))


def _status(run: Observation, at: int) -> int:
    """The status of a step's reply, and 0 if it got none."""
    response = run.steps[at].response if at < len(run.steps) else None
    return response.status if response else 0

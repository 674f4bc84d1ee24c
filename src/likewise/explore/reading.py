"""What one comparison showed, small enough to keep thousands, and which part of that a flag is to blame for."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.content import read_content
from likewise.core.digest import digest_of
from likewise.core.observation import Observation
from likewise.core.text import to_text
from likewise.core.verdict import Difference, Status
from likewise.judge.verdict import judge
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.run.trial import Trial, try_case
from likewise.table import TABLES

ASPECTS = ("files", "success", "stdout", "exit", "stderr")  # the gravest first
_ASPECT_OF_CHANNEL = {"databases": "files", "outgoing": "files", "result": "stdout", "check": "stdout"}


class Reading(NamedTuple):
    """What a comparison showed. `traits` tells differences apart, by aspect. `fault` says why it is no evidence."""

    behaviour: str = ""  # the digest of what the reference did
    ref_ok: bool = False
    port_ok: bool = False
    traits: dict[str, str] = {}
    cut_off: bool = False
    unstable: bool = False
    fault: str = ""
    withheld: bool = False  # the containment could not make it safe to run


class Symptom(NamedTuple):
    """The sort of a difference, which shrinking must keep."""

    aspect: str
    ref_ok: bool
    port_ok: bool


def read(plan: Plan, workspace: Workspace, case: Case) -> Reading:
    if objection := workspace.containment.objection(case):
        return Reading(fault=objection, withheld=True)
    try:
        return _reading_of(case, try_case(plan, workspace, case))
    finally:
        workspace.drop_blobs()


def own_symptom(reading: Reading, without: Sequence[Reading]) -> Symptom | None:
    """The gravest difference that dropping any one flag removes. `without` has a reading for each flag dropped.

    For a lone flag it is enough that the difference changes, or one that needs no flag would hide the flag's own.
    """
    if reading.unstable or any(other.unstable and other.traits for other in without):
        return None
    failure = reading.traits.get("success")
    if failure and any(other.traits.get("success") == failure for other in without):
        return None  # all else follows from that side's failing
    for aspect in ASPECTS:
        if aspect in reading.traits:
            others = [other.traits[aspect] for other in without if aspect in other.traits]
            if not others or (len(without) == 1 and others != [reading.traits[aspect]]):
                return Symptom(aspect, reading.ref_ok, reading.port_ok)
    return None


def _reading_of(case: Case, trial: Trial) -> Reading:
    verdict, refs, ports = trial.verdict, trial.ref_runs, trial.port_runs
    cut_off = any(run.cutoff for run in (*refs, *ports))
    if verdict.status is Status.ERROR:
        return Reading(cut_off=cut_off, fault=verdict.reason)
    ref_ok, port_ok = _succeeded(refs[0]), _succeeded(ports[0])
    traits: dict[str, str] = {}
    for difference in verdict.differences:
        aspect = _ASPECT_OF_CHANNEL.get(difference.channel, difference.channel)
        if aspect == "exit" and (ref_ok != port_ok or cut_off):
            aspect = "success"
        traits[aspect] = traits.get(aspect, "") + _trait(difference, aspect, case, ref_ok)
    if "success" in traits and not any(each.path for each in verdict.differences):
        traits = {"success": traits["success"]}
    unstable = refs[-1] != refs[0] and judge(TABLES, case, refs[:1], refs[-1:]).status is not Status.SAME
    behaviour = _behaviour(case, refs[0])
    return Reading(behaviour, ref_ok=ref_ok, port_ok=port_ok, traits=traits, cut_off=cut_off, unstable=unstable)


def _behaviour(case: Case, run: Observation) -> str:
    """A digest of the run without masked noise or files that were only handed in: neither is a flag's effect."""
    given = {fixture.path: fixture.content for step in case.steps for fixture in step.fixtures}
    files = {path: entry for path, entry in run.files.items() if path not in given or given[path] != entry.content}
    seen = Observation(run.steps, files, outgoing=run.outgoing)
    if case.rules or case.channels_off:
        # A pin digests the masked values, so pin the run against one that did nothing.
        idle = Observation(tuple(step._replace(stdout=b"", stderr=b"", exit=0) for step in run.steps))
        return judge(TABLES, case, [seen], [idle]).pin or digest_of(seen)
    return digest_of(seen)


def _succeeded(run: Observation) -> bool:
    return not run.cutoff and all(step.exit == 0 for step in run.steps)


def _trait(difference: Difference, aspect: str, case: Case, ref_ok: bool) -> str:
    ref, port = read_content(difference.ref), read_content(difference.port)
    if aspect == "success":
        return "the port fails" if ref_ok else "the reference fails"
    if aspect == "exit":
        return difference.summary
    if aspect == "stderr":
        words = {word for step in case.steps for word in step.argv}
        return repr([_wording(to_text(text), words) for text in (ref, port)])
    # The bytes that one side has more of stay the same when a flag merely reorders or decorates the output.
    old, new = Counter(ref), Counter(port)
    return repr((difference.path, sorted(old - new), sorted(new - old)))


def _wording(message: str, arguments: set[str]) -> str:
    """A message's first line, without what it quotes."""
    words = re.sub(r"['‘\"`].*['’\"]", "", message.partition("\n")[0]).split()
    return re.sub(r"\d+", "", " ".join([word for word in words if word.strip(":,") not in arguments][:8]))

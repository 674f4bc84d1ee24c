"""Asking each side's probe which functions it has, and making first calls and findings of the answers."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from likewise.core.case import Call, Case, Step
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.suite import Program
from likewise.explore.comparing.reading import Symptom
from likewise.explore.findings import Cause, Finding
from likewise.explore.functions.hints import examples_for
from likewise.explore.mutation.calls import arguments_of
from likewise.explore.mutation.cases import can_share_a_run, with_step
from likewise.explore.mutation.supply import Parameter
from likewise.explore.mutation.values import ANY_VALUES
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.plan import Plan
from likewise.run.trial import explained, try_case
from likewise.steps.call.renaming import renamed
from likewise.suite.formats.arguments import json_text
from likewise.workers.pool import Pool

_HERE = Path(__file__).parent
_FIRST_CALLS = 4
_Described = list[dict[str, Any]] | None


class Functions(NamedTuple):
    """What to call. `lacking` are those that a side lacks, and `unusable` those with no seed and no usable hints.

    They are `unlisted` if a side could not be asked for them.
    """

    parameters: dict[str, list[Parameter]] = {}
    first_calls: Sequence[Case] = ()
    findings: Sequence[Finding] = ()
    lacking: Sequence[str] = ()
    unusable: Sequence[str] = ()
    unlisted: bool = False


def functions_called(case: Case) -> list[str]:
    """The functions that a case calls, but for the methods of what it keeps."""
    calls = [step.call for step in case.steps if step.call and not step.by]
    kept = {call.keep for call in calls}
    return [call.name for call in calls if not call.get and call.name.partition(".")[0] not in kept]


def survey_functions(pool: Pool, plan: Plan, blank: Case, seeds: Sequence[Case], asked: Sequence[str]) -> Functions:
    """The functions that are `asked` for, or else those that the seeds call and the public ones with usable hints."""
    called = list(dict.fromkeys(name for case in seeds for name in functions_called(case)))
    setting = next((case for case in seeds if case.steps[0].call), blank)  # importing may need its variables and files
    ours = _described(pool, plan, plan.ref, setting, list(asked or called), with_public=True)
    names = list(dict.fromkeys(asked or [*called, *(ours or ())]))
    theirs = _described(pool, plan, plan.port, setting, names, with_public=not asked)
    for name in asked:
        if ours is not None and name not in ours and name not in (theirs or ()):
            raise LikewiseError(f"--call {name}: the reference has no such function{did_you_mean(name, ours)}")
    offers = list(_offers(plan, blank, names, ours, theirs))
    findings = [finding for offer in offers if (finding := pool.call(partial(_shown, plan), offer))]
    lacking = [finding.cause.subject for finding in findings if finding.offer in ("missing", "extra")]
    shared = (name for name in names if name not in lacking)
    parameters = {name: _parameters((ours or {}).get(name), (theirs or {}).get(name)) for name in shared}
    first_calls, unusable, written = list[Case](), [], _values_by_parameter(seeds, ours or {})
    for name, own in parameters.items():
        calls = list(_first_calls(name, own, guessing=name in asked and name not in called))
        if name not in called and any(each.is_required and each.name in written for each in own):
            borrowing = [each._replace(examples=written.get(each.name, each.examples)) for each in own]
            calls[:0] = _first_calls(name, borrowing, guessing=False)
        is_hinted = any(each.is_hinted for each in own)
        if name not in called and not (calls and (is_hinted or asked)):
            unusable.append(name)
        elif name not in called or any(each.is_required for each in own):
            first_calls += (with_step(blank, 0, call=call) for call in calls)
    unlisted = ours is None or theirs is None
    return Functions(parameters, first_calls, findings=findings, lacking=lacking, unusable=unusable, unlisted=unlisted)


def _described(
    pool: Pool, plan: Plan, program: Program, setting: Case, names: list[str], *, with_public: bool
) -> dict[str, _Described] | None:
    """The parameters of the functions that a side has, by the names that cases use. None if it cannot be asked."""
    side = program.side
    own = {renamed(Call(name), side).name: name for name in names}
    if side.python and side.module:
        calls = [
            Call("runpy:run_path", json_text([str(_HERE / "python_inspector.py")]), keep="inspector"),
            Call("inspector.get", '["describe"]', keep="describe"),
            Call("describe", json_text([side.module, list(own), with_public])),
        ]
    elif side.node:
        arguments = json_text([os.fsencode(program.module_file).hex(), list(own)])
        calls = [Call(f"{_HERE / 'node_inspector.mjs'}:describe", arguments)]
    else:
        return None
    step = Step(env=setting.steps[0].env, timeout=plan.setup.limits.default_timeout)
    steps = [step._replace(call=call) for call in calls]
    case = with_step(setting._replace(steps=tuple(steps)), 0, fixtures=setting.steps[0].fixtures)
    found = pool.call(partial(_answer, plan, program._replace(side=side._replace(rename={}))), case)
    return None if found is None else {own.get(name, name): described for name, described in found.items()}


def _answer(plan: Plan, program: Program, workspace: Workspace, case: Case) -> dict[str, _Described] | None:
    seen = plan.redacted(observe(workspace, plan.setup, program, case), workspace)
    reply = {} if seen.fault or seen.cutoff else json.loads(read_content(seen.steps[-1].result))
    workspace.drop_blobs()
    return json.loads(reply["value"]) if "value" in reply else None


class _Offer(NamedTuple):
    kind: Literal["missing", "extra", "signature"]
    name: str
    case: Case


def _offers(
    plan: Plan, blank: Case, names: list[str], ours: dict[str, _Described] | None, theirs: dict[str, _Described] | None
) -> Iterator[_Offer]:
    """A case for each function that one side lacks, or whose signature seems to have changed."""

    def case(*calls: Call) -> Case:
        steps = [blank.steps[0]._replace(call=call, fixtures=()) for call in calls]
        return with_step(blank._replace(steps=tuple(steps)), 0, fixtures=blank.steps[0].fixtures)

    if theirs is None:
        return
    sides = plan.ref.side, plan.port.side
    both_python, both_node = all(side.python for side in sides), all(side.node for side in sides)
    for name in names:
        if name not in theirs:
            yield _Offer("missing", name, case(Call(name, keep="function", get=True)))
        elif both_python and ours and _shape(ours.get(name)) != _shape(theirs[name]):
            signature = Call("inspect:signature", '[{"$ref":"function"}]', keep="signature")
            yield _Offer(
                "signature", name, case(Call(name, keep="function", get=True), signature, Call("signature.__str__"))
            )
        elif both_node and ours and len(ours.get(name) or ()) != len(theirs[name] or ()):
            yield _Offer("signature", name, case(Call(f"{name}.length", get=True)))
    if both_python and ours is not None:
        for name in (name for name in theirs if name not in ours and name.isidentifier()):
            has = Call("names.__contains__", json_text([name]))
            yield _Offer("extra", name, case(Call("__dict__", keep="names", get=True), has))


def _shape(described: _Described) -> list[tuple[object, ...]] | None:
    """What callers depend on: the names, their order and their defaults, but not the hints."""
    return None if described is None else [(each["name"], each["kind"], each.get("default")) for each in described]


def _shown(plan: Plan, workspace: Workspace, offer: _Offer) -> Finding | None:
    verdict = explained(try_case(plan, workspace, offer.case).verdict, offer.case, plan.ref, plan.port, plan.diff_lines)
    workspace.drop_blobs()
    symptom = Symptom("success", True, False) if offer.kind == "missing" else Symptom("result", True, True)
    return Finding(Cause(symptom, offer.name), offer.case, verdict, offer=offer.kind) if verdict.differences else None


def _parameters(ours: _Described, theirs: _Described) -> list[Parameter]:
    """The reference's parameters. One without a hint takes the port's, since a rewrite often adds them."""
    parameters, hints = [], {each["name"]: {"hint": each["hint"]} for each in theirs or () if "hint" in each}
    for each in (hints.get(own["name"], {}) | own for own in ours or ()):
        if each["kind"].startswith("var_"):
            continue
        default, (enumeration, *members) = each.get("default") or [], each.get("members", [""])
        examples = [{"$call": f"{enumeration}.__members__.get", "args": [member]} for member in members]
        examples += examples_for(each.get("hint", ""))
        examples += [value for value in default if value is not None]
        if examples and "hint" not in each:
            examples += examples_for(type(examples[0]).__name__)
        parameters.append(
            Parameter(
                each["name"],
                is_required="default" not in each,
                by_position=each["kind"] != "keyword_only",
                by_name=each["kind"] != "positional_only",
                examples=examples,
                is_hinted="hint" in each,
            )
        )
    return parameters


def _values_by_parameter(seeds: Sequence[Case], described: dict[str, _Described]) -> dict[str, list[Any]]:
    """What the seeds pass for each parameter's name. It is likely to suit another function's parameter of that name."""
    values = defaultdict(list)
    for step in (case.steps[0] for case in seeds if can_share_a_run(case)):
        assert step.call
        names = dict[int | str, str](enumerate(each["name"] for each in described.get(step.call.name) or ()))
        for key, value in arguments_of(step).items():
            values[names.get(key, str(key))].append(value)
    return dict(values)


def _first_calls(name: str, parameters: list[Parameter], *, guessing: bool) -> Iterator[Call]:
    """Calls with the required arguments. With `guessing`, a parameter that has no examples gets values of any type."""
    required = [each for each in parameters if each.is_required]
    if guessing and not parameters:
        yield from (Call(name, json_text([value])) for value in ANY_VALUES)
    if not (guessing or all(each.examples for each in required)):
        return
    for turn in range(_FIRST_CALLS if all(each.examples for each in required) else 3 * len(ANY_VALUES)):
        values = {}
        for at, each in enumerate(required):
            examples = each.examples or ANY_VALUES
            values[each.name] = examples[(turn + at * (turn // len(examples))) % len(examples)]
        args = [values.pop(each.name) for each in required if each.by_position]
        yield Call(name, json_text(args), json_text(values))

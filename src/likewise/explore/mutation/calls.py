"""Mutating a call: its arguments, and which of the optional ones it passes."""

import json
from collections.abc import Iterator
from typing import Any

from likewise.core.case import Step
from likewise.explore.mutation.mutator import Mutator
from likewise.explore.mutation.supply import Parameter, Supply
from likewise.explore.mutation.values import (
    ANY_VALUES,
    awkward_values,
    features_of_value,
    mutated_value,
    smaller_values,
    texts_in,
)
from likewise.suite.formats.arguments import json_text

_Arguments = dict[int | str, Any]  # by position or by name


class CallMutator(Mutator):
    kind = "call"

    def texts(self, step: Step) -> list[str]:
        return list(texts_in(list(arguments_of(step).values())))

    def mutated(self, step: Step, supply: Supply) -> Step:
        chance, given = supply.chance, arguments_of(step)
        parameters = dict(enumerate(supply.parameters.get(self.subject(step), ())))
        unused = [(at, each) for at, each in parameters.items() if at not in given and each.name not in given]
        optional = {each.name if each.by_name else at: each for at, each in unused if each.by_name or at - 1 in given}
        theirs, luck = arguments_of(chance.choice(supply.others or [step])), chance.random()
        if optional and (luck < 0.15 or not given):
            key = chance.choice(list(optional))
            return _with_arguments(step, given | {key: chance.choice(optional[key].examples or ANY_VALUES)})
        if not given:
            return step
        key = chance.choice([*given, next(iter(given))])
        parameter = next((each for at, each in parameters.items() if key in (at, each.name)), Parameter("", True))
        if luck > 0.97 and isinstance(key, str):
            del given[key]
        elif luck > 0.92 or (given[key] is None and parameter.examples):
            given[key] = chance.choice([theirs.get(key, given[key]), *parameter.examples])
        else:
            changed = mutated_value(given[key], supply, [theirs[key]] if key in theirs else [])
            given[key] = changed if _suits(parameter, given[key], changed) else given[key]
        return _with_arguments(step, given)

    def awkward(self, step: Step) -> Iterator[Step]:
        given = arguments_of(step)
        for key, value in given.items():
            yield from (_with_arguments(step, given | {key: other}) for other in awkward_values(value))

    def shown(self, step: Step) -> str:
        words = (
            ("" if isinstance(key, int) else f"{key}=") + json.dumps(value, ensure_ascii=False)
            for key, value in arguments_of(step).items()
        )
        return self.subject(step) if step.call and step.call.get else f"{self.subject(step)}({', '.join(words)})"

    def subject(self, step: Step) -> str:
        assert step.call
        return step.call.name

    def features(self, step: Step) -> set[str]:
        given = arguments_of(step)
        named = {f"{key}=" for key in given if isinstance(key, str)}
        return named | {f"{key}: {feature}" for key, value in given.items() for feature in features_of_value(value)}

    def smaller(self, step: Step) -> Iterator[Step]:
        given = arguments_of(step)
        for key in given:
            if isinstance(key, str) or key + 1 not in given:
                yield _with_arguments(step, {other: value for other, value in given.items() if other != key})
        for key, value in given.items():
            yield from (_with_arguments(step, given | {key: smaller}) for smaller in smaller_values(value))

    def can_share_a_run(self, step: Step) -> bool:
        return step.call is not None and not (step.call.keep or step.by)


def _suits(parameter: Parameter, old: Any, new: Any) -> bool:
    """Whether the hint allows it. A number is all that mutating turns into another type, and `int` forbids that."""
    is_whole = (
        parameter.is_hinted and int in map(type, parameter.examples) and float not in map(type, parameter.examples)
    )
    return not (is_whole and type(old) is int) or type(new) is int


def arguments_of(step: Step) -> _Arguments:
    """A call's arguments. One with a number that Python would not write back counts as having none."""
    assert step.call
    try:
        args, kwargs = json.loads(step.call.args), json.loads(step.call.kwargs)
        json.dumps([args, kwargs], allow_nan=False)
    except ValueError:
        return {}
    return {**dict(enumerate(args)), **kwargs}


def _with_arguments(step: Step, given: _Arguments) -> Step:
    assert step.call
    args = [value for key, value in given.items() if isinstance(key, int)]
    kwargs = {key: value for key, value in given.items() if isinstance(key, str)}
    return step._replace(call=step.call._replace(args=json_text(args), kwargs=json_text(kwargs)))

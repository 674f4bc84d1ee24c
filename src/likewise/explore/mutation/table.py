"""The mutator of each step kind. Steps of a kind that has none are run as they are."""

from likewise.core.case import Step
from likewise.explore.mutation.calls import CallMutator
from likewise.explore.mutation.commands import CommandMutator
from likewise.explore.mutation.mutator import Mutator
from likewise.explore.mutation.requests import RequestMutator
from likewise.table import TABLES

MUTATORS = {mutator.kind: mutator for mutator in (CommandMutator(), CallMutator(), RequestMutator())}


def mutator_of(step: Step) -> Mutator | None:
    return MUTATORS.get(TABLES.kind_of(step).name)

"""What a mutation draws on: chance, words, and the steps of other seeds."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from likewise.core.case import Step
from likewise.explore.mutation.words import Words


class Parameter(NamedTuple):
    """A function's parameter, with `examples` of what its hint and its default suggest, in the protocol's forms."""

    name: str
    is_required: bool
    by_position: bool = True
    by_name: bool = True
    examples: Sequence[Any] = ()
    is_hinted: bool = False


class Supply(NamedTuple):
    """`others` are steps of the same kind and subject, to splice with. `parameters` are by function."""

    chance: random.Random
    words: Words
    others: Sequence[Step] = ()
    parameters: Mapping[str, Sequence[Parameter]] = {}

"""Numbers at the boundaries where programs part ways, and plainer numbers for shrinking."""

import math
from collections.abc import Iterator

from likewise.explore.mutation.supply import Supply

Number = int | float
_SMALL = (0, 0, 1, -1, 2, 3, -2, 0.5, 1.5, -0.5, 2.5, 0.1, -0.0, 1.0, 0.999, 1e-7)
_POWERS_OF_TWO = (3, 4, 5, 6, 7, 8, 10, 15, 16, 20, 30, 31, 32, 53, 63, 64)
_POWERS_OF_TEN = (1, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 9, 12, 15, 16, 18, 21, 30)
_LARGEST = 10**120


def number_in(text: str) -> Number:
    return float(text) if "." in text else int(text)


def mutated_number(number: Number, supply: Supply) -> Number:
    """A boundary, a number from the words, or this one with another sign, size or fraction."""
    chance = supply.chance
    number = number if abs(number) < _LARGEST else 1
    edge = chance.choice([2 ** chance.choice(_POWERS_OF_TWO), 10 ** chance.choice(_POWERS_OF_TEN)])
    known = number_in(chance.choice(supply.words.numbers or ["1"]))
    step = chance.choice([-1, 0, 1])
    choices: list[Number] = [
        chance.choice(_SMALL),
        chance.choice(_SMALL),
        chance.randrange(13),
        edge + step,
        chance.choice([-edge + step, edge - 0.5, edge * 0.9999, 1 / edge]),
        known + step,
        chance.choice([known * number, known * 1.5, -known]),
        -number,
        number + chance.choice([-1, 1]),
        number + chance.choice([0.5, 0.25, 0.05, 0.005, -0.001]),
        number * chance.choice([2, 10, 1000, 1.5, 0.1]),
        chance.randrange(2 * math.ceil(abs(number)) + 2),
    ]
    return chance.choice(choices)


def plainer_numbers(number: Number) -> Iterator[Number]:
    """Numbers that are easier to read than this one, the plainest first."""
    if not abs(number) < _LARGEST:
        yield 1
        return
    sign, digits = (-1 if number < 0 else 1), len(str(int(abs(number))))
    rounder = [round(number, places) for places in (1 - digits, 2 - digits, 1, 2, 3)]
    powers = [sign * 10**power for power in range(min(digits, 22))]
    for each in (1, 2, 0, abs(number), *powers, int(number), sign * 1.5, sign * 0.5, *rounder, int(number) // 10):
        if _plainness(each) < _plainness(number):
            yield each


def _plainness(number: Number) -> tuple[int, bool, int, Number]:
    text = repr(number)
    return len(text), number == 0, len(text.strip("0")), abs(number)

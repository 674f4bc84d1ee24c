"""The gap between a cell and the baseline: its bootstrap interval, and how it prints."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter, sub
from typing import NamedTuple

from likewise.layers.findings import Interval
from likewise.suite.sections.layer_settings import MeasureKind

_INDICES_AT_ONCE = 50_000


class Sample(NamedTuple):
    """A measure's values in one cell, in file order."""

    kind: MeasureKind
    values: tuple[float, ...]


Pair = tuple[Sample, Sample]  # the baseline, then the cell


def intervals(pairs: Iterable[Pair], seed: int, draws: int) -> dict[Pair, Interval]:
    """The interval of each pair. All start from one seed, so pairs of equal sizes can share the indices drawn."""
    by_sizes: dict[tuple[int, int], list[Pair]] = {}
    for baseline, cell in dict.fromkeys(pairs):
        by_sizes.setdefault((len(baseline.values), len(cell.values)), []).append((baseline, cell))
    return {
        pair: _interval(pair, sorted(gaps))
        for sizes, group in by_sizes.items()
        for pair, gaps in zip(group, _resampled_gaps(group, sizes, seed, draws), strict=True)
    }


def gap_text(kind: str, gap: float) -> str:
    """A gap as the table prints it. One that rounds to zero keeps its sign, and zero itself is positive."""
    gap = gap or 0.0
    if kind == "rate":
        return f"{gap * 100:+.0f} pts"
    return f"{gap:+.1f}" if 0 < abs(gap) < 1 else f"{gap:+,.0f}".replace(",", " ")


def _interval(pair: Pair, gaps: list[float]) -> Interval:
    baseline, cell = (_measures(sample.kind, [sample.values], len(sample.values))[0] for sample in pair)
    low, high = gaps[int(0.025 * len(gaps))], gaps[int(0.975 * len(gaps))]
    mark = "*" if low > 0 or high < 0 else "o"
    return Interval(text=f"{gap_text(pair[0].kind, cell - baseline)} {mark}", gap=cell - baseline, low=low, high=high)


def _resampled_gaps(pairs: list[Pair], sizes: tuple[int, int], seed: int, draws: int) -> list[list[float]]:
    draw = random.Random(seed).random
    gaps: list[list[float]] = [[] for _ in pairs]
    step = max(1, _INDICES_AT_ONCE // sum(sizes))
    for done in range(0, draws, step):
        picks = [
            itemgetter(*[int(draw() * size) for _ in range(size)])
            for _ in range(min(step, draws - done))
            for size in sizes
        ]
        baselines = {sample: _resampled(sample, picks[::2]) for sample in {baseline for baseline, _ in pairs}}
        for found, (baseline, cell) in zip(gaps, pairs, strict=True):
            found += map(sub, _resampled(cell, picks[1::2]), baselines[baseline])
    return gaps


def _resampled(sample: Sample, picks: Sequence[Callable[[Sequence[float]], Sequence[float]]]) -> list[float]:
    kind, values = sample
    if len(values) == 1:  # itemgetter would give the value, not a tuple
        return [float(values[0])] * len(picks)
    return _measures(kind, [pick(values) for pick in picks], len(values))


def _measures(kind: str, samples: Iterable[Sequence[float]], size: int) -> list[float]:
    if kind != "median":
        divisor = size if kind in ("rate", "mean") else 1
        return [total / divisor for total in map(math.fsum, samples)]
    lower, upper = (size - 1) // 2, size // 2
    return [(ordered[lower] + ordered[upper]) / 2 for ordered in map(sorted, samples)]

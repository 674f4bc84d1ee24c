"""The recomputed table's intervals, as positions in their drawings."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from likewise.layers.findings import Interval
from likewise.report.export.view import Section, bounds_text


def plots_of(sections: Sequence[Section]) -> dict[tuple[str, str, str], dict[str, Any]]:
    """Intervals in percent of a drawing's width, by section, cell and measure. A measure's scale includes zero."""
    intervals = {
        (section.name, cell, measure): (interval, points)
        for section in sections
        for cell, row in section.intervals.items()
        for measure, interval in row.items()
        if "gap" in (points := _points(interval))
    }
    scales: dict[tuple[str, str], tuple[float, float]] = {}
    for (name, _, measure), (_, points) in intervals.items():
        values = [*points.values(), *scales.get((name, measure), ())]
        scales[name, measure] = min(values), max(values)
    plots: dict[tuple[str, str, str], dict[str, Any]] = {}
    for (name, cell, measure), (interval, points) in intervals.items():
        least, most = scales[name, measure]
        shares = {key: (point - least) / (most - least) if most > least else 0.5 for key, point in points.items()}
        places = {key: round(5 + 90 * share, 2) for key, share in shares.items()}
        plots[name, cell, measure] = {**places, "kind": _kind(points), "numbers": bounds_text(interval)}
    return plots


def _points(interval: Interval) -> dict[str, float]:
    ends = {"low": interval.low, "gap": interval.gap, "high": interval.high, "zero": 0.0}
    return {key: point for key, point in ends.items() if point is not None and isfinite(point)}


def _kind(points: dict[str, float]) -> str:
    if "low" not in points or "high" not in points:
        return "unbounded"
    return "across" if points["low"] <= 0 <= points["high"] else "apart"

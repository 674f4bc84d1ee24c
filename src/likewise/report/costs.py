"""Each side's time and peak memory. They are shown, and never decide a verdict."""

from likewise.core.results import Cost, Results

_SLOWER_TIMES = 3
_SLOWER_SECONDS = 0.25  # below this, a busy machine explains it


def cost_text(cost: Cost) -> str:
    return f"{_seconds(cost)}, {_memory(cost)}"


def cost_table(results: Results) -> list[list[str]]:
    rows = [["side", "time", "peak memory"]]
    for at, side in enumerate((results.suite.ref, results.suite.port)):
        costs = [result.costs[at] for result in results.cases]
        largest = max(costs, key=lambda cost: cost.megabytes, default=Cost())
        rows.append([side.title, _seconds(Cost(sum(cost.seconds for cost in costs))), _memory(largest)])
    return rows


def much_slower(results: Results) -> list[str]:
    slow = [
        (port.seconds / ref.seconds, f"{result.case.id}: {_seconds(port)} against {_seconds(ref)}")
        for result in results.cases
        for ref, port in [result.costs]
        if ref.seconds and port.seconds > max(ref.seconds * _SLOWER_TIMES, ref.seconds + _SLOWER_SECONDS)
    ]
    return [line for _, line in sorted(slow, reverse=True)]


def _seconds(cost: Cost) -> str:
    return f"{cost.seconds:,.2f} s" if cost.seconds >= 1 else f"{cost.seconds * 1000:.0f} ms"


def _memory(cost: Cost) -> str:
    return f"{'' if cost.exact else 'at most '}{cost.megabytes:,.0f} MB" if cost.megabytes else "not measured"

"""Pairing two multisets when agreement is not equality, so that the first partner found may be the wrong one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from likewise.core.errors import LikewiseError

T = TypeVar("T")

_MAX_TRIES = 2_000_000


def unpaired(
    ref: Sequence[Hashable],
    port: Sequence[Hashable],
    agree: Callable[[int, int], bool],
    candidates: Callable[[int], Iterable[int]],
    name: str,
) -> tuple[list[int], list[int]]:
    """The positions that a maximum matching leaves over. `candidates` holds all that may agree with one of `ref`."""
    owners: dict[int, int] = {}  # from a position in the port to its partner in the reference
    partners: dict[int, int] = {}

    def left_over() -> tuple[list[int], list[int]]:
        return [i for i in range(len(ref)) if i not in partners], [j for j in range(len(port)) if j not in owners]

    equal = defaultdict(list)
    for j, item in enumerate(port):
        equal[item].append(j)
    for i, item in enumerate(ref):
        if equal[item]:
            partners[i] = j = equal[item].pop()
            owners[j] = i
    for i, j in zip(*left_over(), strict=False):
        if agree(i, j):
            partners[i], owners[j] = j, i

    tries_left = _MAX_TRIES + 10 * len(ref)
    reached_from: dict[int, int] = {}  # kept after a failed search: what it reached is still a dead end

    def find_free(start: int) -> int | None:
        nonlocal tries_left
        queue = [start]
        for i in queue:
            for j in candidates(i):
                tries_left -= 1
                if tries_left < 0:
                    raise LikewiseError(f"{name}: too many are nearly alike to be paired")
                if j not in reached_from and agree(i, j):
                    reached_from[j] = i
                    if j not in owners:
                        return j
                    queue.append(owners[j])
        return None

    for start in left_over()[0]:
        free = find_free(start) if len(owners) < len(port) else None
        if free is not None:
            while free is not None:
                i = owners[free] = reached_from[free]
                partners[i], free = free, partners.get(i)
            reached_from.clear()
    return left_over()


def unpaired_namesakes(
    ref: list[T], port: list[T], facts: Callable[[T], Any], agree: Callable[[T, T], bool], name: str
) -> tuple[list[T], list[T]]:
    """What is left over of things whose masked paths collide. Those with equal `facts` agree."""
    a, b = (sorted(((facts(item), item) for item in side), key=lambda pair: pair[0]) for side in (ref, port))
    keys = [key for key, _ in a], [key for key, _ in b]
    left, right = unpaired(*keys, lambda i, j: agree(a[i][1], b[j][1]), lambda _: range(len(b)), name)
    return [a[i][1] for i in left], [b[j][1] for j in right]

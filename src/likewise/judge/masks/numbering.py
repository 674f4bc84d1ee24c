"""Turning the tags of numbered masks into numbers, by first appearance.

Rows, files and unordered lines have no first, so they are put in an order that depends only on what surrounds each
tag. A poor order can make two equal sides differ. It cannot make two different sides equal.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from likewise.judge.masks.masker import TAG

_MAX_ROUNDS = 8


class Numbering:
    def __init__(self, series: dict[str, str]) -> None:
        self._series = series
        self._counts = Counter[str]()
        self._numbers: dict[str, int] = {}
        self._tag = re.compile(TAG)

    def fill(self, text: str) -> str:
        return self._tag.sub(lambda match: str(self._number(match[0])), text)

    def count_in_order(self, text: str) -> None:
        for tag in self._tag.findall(text):
            self._number(tag)

    def count_unordered(self, texts: Iterable[str]) -> None:
        """Number the tags of texts in no order: start at the most distinctive, and follow its tags to the others."""
        split = [parts for parts in map(self._tag.split, texts) if len(parts) > 1]
        tags = [parts[1::2] for parts in split]
        holders = defaultdict(list)
        for at, held in enumerate(tags):
            for position, tag in enumerate(held):
                if tag not in self._numbers:
                    holders[tag].append((at, position))
        ranks = _ranks([(tuple(parts[::2]), self._known(parts[1::2])) for parts in split])
        for _ in range(_MAX_ROUNDS):  # tell texts that look alike apart by where else their tags appear
            uses = _ranks([tuple(sorted((ranks[at], position) for at, position in on)) for on in holders.values()])
            use = dict(zip(holders, uses, strict=True))
            finer = _ranks([(rank, *(use.get(tag, -1) for tag in tags[at])) for at, rank in enumerate(ranks)])
            if finer == ranks:
                break
            ranks = finer
        alike = Counter(ranks)
        for start in sorted(range(len(tags)), key=lambda at: (alike[ranks[at]], ranks[at])):
            queue, queued = [start], {start}
            for current in queue:
                fresh = [tag for tag in dict.fromkeys(tags[current]) if tag not in self._numbers]
                for tag in fresh:
                    self._number(tag)
                near = {at for tag in fresh for at, _ in holders[tag]} - queued
                queue += sorted(near, key=lambda at: (ranks[at], self._known(tags[at])))
                queued |= near

    def _known(self, tags: list[str]) -> tuple[int, ...]:
        return tuple(self._numbers.get(tag, 0) for tag in tags)

    def _number(self, tag: str) -> int:
        if tag not in self._numbers:
            series = self._series.get(tag, "")
            self._counts[series] += 1
            self._numbers[tag] = self._counts[series]
        return self._numbers[tag]


def _ranks(values: list[Any]) -> list[int]:
    rank = {value: at for at, value in enumerate(sorted(set(values)))}
    return [rank[value] for value in values]

"""Cutting a failing case down to what makes it fail."""

import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

from likewise.core.case import Case
from likewise.core.content import Content, read_content
from likewise.core.text import to_bytes, to_text
from likewise.explore.mutation.cases import with_step

T = TypeVar("T")
_LONG_LINE = 80  # a shorter one is easier to recognize whole


def shrink(case: Case, still_fails: Callable[[Case], bool], *, seconds: float, keep: Collection[str] = ()) -> Case:
    """The case without the steps, files, lines and arguments, but those in `keep`, that can go in the time given."""
    shrinker = _Shrinker(case, still_fails, time.monotonic() + seconds, keep)
    before = None
    while before != shrinker.case:
        before = shrinker.case
        shrinker.fewest(range(len(before.steps)), partial(_with_steps, before))
        for at in range(len(shrinker.case.steps)):
            shrinker.step(at)
    return shrinker.case


class _Shrinker:
    def __init__(self, case: Case, still_fails: Callable[[Case], bool], deadline: float, keep: Collection[str]) -> None:
        self.case, self._still_fails, self._deadline, self._keep = case, still_fails, deadline, keep

    def step(self, at: int) -> None:
        def changed(**fields: Any) -> Case:
            return with_step(self.case, at, **fields)

        def with_content(index: int, content: bytes) -> Case:
            fixtures = list(self.case.steps[at].fixtures)
            fixtures[index] = fixtures[index]._replace(content=content)
            return changed(fixtures=tuple(fixtures))

        step = self.case.steps[at]
        fixed = [(index, word) for index, word in enumerate(step.argv) if word in self._keep]
        free = [(index, word) for index, word in enumerate(step.argv) if word not in self._keep]
        self.fewest(free, lambda kept: changed(argv=tuple(word for _, word in sorted(kept + fixed))), pairs=True)
        self.fewest(step.fixtures, lambda kept: changed(fixtures=tuple(kept)))
        self.fewest(list(step.env.items()), lambda kept: changed(env=dict(kept)))
        self.fewest(step.keys or (), lambda kept: changed(keys=tuple(kept)))
        if step.shell:
            lines = step.shell.splitlines(keepends=True)
            self.fewest(lines, lambda kept: changed(shell="".join(kept)) if "".join(kept).strip() else None)
        self._content(step.stdin, lambda content: changed(stdin=content))
        for index, fixture in enumerate(self.case.steps[at].fixtures):
            if fixture.kind == "file":
                self._content(fixture.content, partial(with_content, index))

    def _content(self, content: Content, rebuild: Callable[[bytes], Case]) -> None:
        lines = self.fewest(read_content(content).splitlines(keepends=True), lambda kept: rebuild(b"".join(kept)))

        def with_line(at: int, end: str, chars: list[str]) -> Case:
            return rebuild(b"".join([*lines[:at], to_bytes("".join(chars) + end), *lines[at + 1 :]]))

        for at, line in enumerate(lines):
            if len(line) > _LONG_LINE:
                text, end, _ = to_text(line).partition("\n")
                lines[at] = to_bytes("".join(self.fewest(text, partial(with_line, at, end))) + end)

    def fewest(self, items: Sequence[T], rebuild: Callable[[list[T]], Case | None], *, pairs: bool = False) -> list[T]:
        """Drops ever smaller runs of items. `pairs` tries every two neighbours, such as a flag and its value."""
        kept, size = list(items), len(items)
        while size:
            at = 0
            while at < len(kept) and time.monotonic() < self._deadline:
                fewer = kept[:at] + kept[at + size :]
                candidate = rebuild(fewer)
                if candidate and self._still_fails(candidate):
                    kept, self.case = fewer, candidate
                else:
                    at += 1 if pairs and size == 2 else size
            size = (size + 1) // 2 if size > 1 else 0
        return kept


def _with_steps(case: Case, kept: Sequence[int]) -> Case | None:
    """The case with only these steps. One that goes leaves its files to the next, and takes its checks along."""
    if all(case.steps[at].by for at in kept):
        return None
    steps = []
    for previous, at in zip([-1, *kept], kept, strict=False):
        fixtures = {fixture.path: fixture for step in case.steps[previous + 1 : at + 1] for fixture in step.fixtures}
        steps.append(case.steps[at]._replace(fixtures=tuple(fixtures[path] for path in sorted(fixtures))))
    numbers = {at: number for number, at in enumerate(kept)}
    checks = tuple(
        check if check.kind == "sql" else check._replace(step=numbers[at])
        for check in case.checks
        if (at := len(case.steps) - 1 if check.step is None else check.step) in numbers or check.kind == "sql"
    )
    return case._replace(steps=tuple(steps), checks=checks)

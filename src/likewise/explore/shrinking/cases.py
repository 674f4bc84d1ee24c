"""Cutting a failing case down to what makes it fail."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import compress, islice
from typing import Any, NamedTuple, TypeVar

from likewise.core.case import Case
from likewise.core.content import Content, read_content
from likewise.core.text import to_bytes, to_text
from likewise.explore.mutation.cases import smaller_cases, with_step
from likewise.explore.mutation.requests import loses_a_capture

T = TypeVar("T")
_MOST_SCREENED = 200
_LONG_LINE = 80  # a shorter one is easier to recognize whole


class Allowance(NamedTuple):
    """How long one shrinking may go on: for so many `seconds` and `tries`, and never past the `deadline`."""

    seconds: float = math.inf
    tries: float = math.inf
    deadline: float = math.inf

    def part(self, fraction: float) -> "Allowance":
        """An allowance that ends once this much of the time left has passed."""
        now = time.monotonic()
        return self._replace(deadline=now + max(self.deadline - now, 0) * fraction)

    def share(self, turns: float) -> "Allowance":
        """What each gets of so many in a row. Most need less than their share, so each may take two."""
        return self._replace(seconds=max(self.deadline - time.monotonic(), 0) * 2 / max(turns, 2))


class Shrunk(NamedTuple):
    """The smallest case found. It is `finished` if nothing more can go, and else the allowance ran out."""

    case: Case
    finished: bool


def shrink(
    case: Case,
    still_fails: Callable[[Case], bool],
    allowance: Allowance,
    *,
    keep: Collection[str] = (),
    inside: bool = False,
    screen: Callable[[Sequence[Case]], list[bool]] | None = None,
) -> Shrunk:
    """The case without the steps, files, lines and arguments that can go, but those in `keep`.

    With `inside`, arguments become shorter and plainer too. That makes up new ones, so it must be contained.
    `screen` stands in for `still_fails` there, on many cases at once.
    """
    shrinker = _Shrinker(case, still_fails, allowance, keep)
    before = None
    while before != shrinker.case:
        before = shrinker.case
        shrinker.fewest(range(len(before.steps)), partial(_with_steps, before))
        for at in range(len(shrinker.case.steps)):
            shrinker.step(at)
        if inside and screen:
            shrinker.screen_inside(screen)
        elif inside:
            shrinker.inside()
    return Shrunk(shrinker.case, finished=not shrinker.ran_out)


class _Shrinker:
    """Holds the smallest `case` so far, and takes each candidate in its place that still fails."""

    def __init__(
        self, case: Case, still_fails: Callable[[Case], bool], allowance: Allowance, keep: Collection[str]
    ) -> None:
        self.case, self._still_fails, self._keep = case, still_fails, keep
        self._deadline, self._tries = min(time.monotonic() + allowance.seconds, allowance.deadline), allowance.tries
        self._tried = {repr(case.steps)}
        self.ran_out = False

    def _may_try(self) -> bool:
        self.ran_out = self._tries <= 0 or time.monotonic() >= self._deadline
        self._tries -= 1
        return not self.ran_out

    def _is_new(self, candidate: Case) -> bool:
        known = len(self._tried)
        self._tried.add(repr(candidate.steps))
        return len(self._tried) > known

    def _takes(self, candidate: Case) -> bool:
        if taken := self._is_new(candidate) and self._may_try() and self._still_fails(candidate):
            self.case = candidate
        return taken

    def inside(self) -> None:
        """One pass over the smaller cases. After one is taken, it goes on from the same place among its own."""
        place = 0
        while not self.ran_out:
            candidates = enumerate(islice(smaller_cases(self.case), place, None), place)
            place = next((at for at, candidate in candidates if self._takes(candidate) or self.ran_out), -1)
            if place < 0:
                return

    def screen_inside(self, screen: Callable[[Sequence[Case]], list[bool]]) -> None:
        """Take the shortest of the smaller cases that fail, for as long as there is one."""
        while candidates := list(islice(filter(self._is_new, smaller_cases(self.case)), _MOST_SCREENED)):
            if not self._may_try():
                return
            if failing := list(compress(candidates, screen(candidates))):
                self.case = min(failing, key=lambda case: len(repr(case.steps)))

    def step(self, at: int) -> None:
        """Drop what can go of one step's arguments, files, variables, keys, script and input."""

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
        if not step.request:  # its env is its server's, which all requests share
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
            while at < len(kept) and not self.ran_out:
                fewer = kept[:at] + kept[at + size :]
                candidate = rebuild(fewer)
                if candidate and self._takes(candidate):
                    kept = fewer
                else:
                    at += 1 if pairs and size == 2 else size
            size = (size + 1) // 2 if size > 1 else 0
        return kept


def _with_steps(case: Case, kept: Sequence[int]) -> Case | None:
    """The case with only these steps. One that goes leaves its files to the next, and takes its checks along."""
    if all(case.steps[at].by for at in kept) or loses_a_capture(case.steps, kept):
        return None
    steps = []
    for previous, at in zip([-1, *kept], kept, strict=False):
        fixtures = {fixture.path: fixture for step in case.steps[previous + 1 : at + 1] for fixture in step.fixtures}
        steps.append(case.steps[at]._replace(fixtures=tuple(fixtures[path] for path in sorted(fixtures))))
    numbers = {at: number for number, at in enumerate(kept)}
    checks = tuple(
        check if check.kind == "sql" else check._replace(step=numbers[at])
        for check in case.checks
        if (at := check.step_among(case.steps)) in numbers or check.kind == "sql"
    )
    return case._replace(steps=tuple(steps), checks=checks)

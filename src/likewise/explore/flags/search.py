"""The search of flags. The order depends on the seed and on what was seen, and never on the clock."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from likewise.core.case import Case
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.evidence import ABOUT_ITSELF
from likewise.explore.comparing.reading import Reading, own_symptom
from likewise.explore.flags.inputs import Input
from likewise.explore.flags.values import Use, uses_of
from likewise.surface.help.reader import Flag

_BATCH = 6
_BATCHES_IN_A_TURN = 16
_MOST_CUTOFFS = 2
_MOST_FAILING_INPUTS = 8
_ROUNDS_BEFORE_PAIRS = 3
_PASSES_OVER_PAIRS = 40


class Spelling(NamedTuple):
    """One way to write a flag of the subcommand `path`, such as `-n`. The suite gives it the `written` values."""

    path: tuple[str, ...]
    word: str
    flag: Flag
    written: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "/".join((*self.path, self.word))

    @property
    def is_about_itself(self) -> bool:
        return any(word in ABOUT_ITSELF for word in self.flag.spellings)


class Attempt(NamedTuple):
    """One of the inputs, by its number, with no flag, one or two."""

    input: int
    uses: tuple[Use, ...] = ()

    @property
    def without_each(self) -> list["Attempt"]:
        return [Attempt(self.input, self.uses[:at] + self.uses[at + 1 :]) for at in range(len(self.uses))]


class FlagSearch:
    """Tries each spelling on the inputs. `readings` has what each attempt showed."""

    def __init__(self, inputs: Sequence[Input], spellings: Sequence[Spelling], chance: random.Random) -> None:
        self.inputs, self.spellings, self._chance = inputs, spellings, chance
        self.readings: dict[Attempt, Reading] = {}
        self.alone: dict[str, list[Attempt]] = defaultdict(list)  # the attempts with one flag, by its name
        self.exhausted = not inputs
        self._cutoffs = Counter[str]()
        self._useful: dict[tuple[str, ...], list[int]] = {}

    def case_of(self, attempt: Attempt) -> Case:
        return self.inputs[attempt.input].with_flags(attempt.uses)

    def names(self, attempt: Attempt) -> list[str]:
        return ["/".join((*self.inputs[attempt.input].path, use.spelling)) for use in attempt.uses]

    def has_effect(self, attempt: Attempt, without: Attempt) -> bool:
        """Whether the reference did other things in the two attempts."""
        one, other = self.readings.get(attempt), self.readings.get(without)
        return bool(one and other and one.behaviour and other.behaviour and one.behaviour != other.behaviour)

    def accepted(self, name: str) -> list[Attempt]:
        """The attempts in which the reference took this flag alone."""
        return [attempt for attempt in self.alone[name] if self.readings[attempt].ref_ok]

    def is_rejected(self, name: str) -> bool:
        """Whether the port never took the flag, and failed because of it where the reference took it."""
        readings = [self.readings[attempt] for attempt in self.alone[name]]
        if any(reading.port_ok or (reading.ref_ok and reading.cut_off) for reading in readings):
            return False
        return any(self.readings[tried].traits.get("success") and self._is_own(tried) for tried in self.accepted(name))

    def turns(self, bench: Bench) -> Iterator[None]:
        """Search, and pause after each few batches."""

        def run(batches: list[list[Attempt]]) -> Iterator[None]:
            for start in range(0, len(batches), _BATCHES_IN_A_TURN):
                some = batches[start : start + _BATCHES_IN_A_TURN]
                new = ([tried for tried in dict.fromkeys(batch) if tried not in self.readings] for batch in some)
                todo = [batch for batch in new if batch and not self._is_given_up(batch[-1])]
                cases = [[self.case_of(attempt) for attempt in batch] for batch in todo]
                for batch, readings in zip(todo, bench.read(cases), strict=True):
                    self._note(batch, readings)
                yield

        # Inputs join a few at a time, so that a slow program's flags get their turn as well.
        waiting = {path: self._inputs_of(path) for path in dict.fromkeys(each.path for each in self.inputs)}
        turns, pairs = [self._turns_of(spelling) for spelling in self.spellings], self._pairs()
        rounds = 0
        while not self.exhausted:
            joining = [Attempt(at) for each in waiting.values() for at in islice(each, 2 * _BATCH)]
            yield from run(_batches(joining, 3))
            self._useful = {path: self._worth_using(path) for path in waiting}
            batches = [batch for turn in turns if (batch := next(turn, None)) is not None]
            if rounds >= _ROUNDS_BEFORE_PAIRS:
                batches += islice(pairs, max(len(self.spellings), 2 * _BATCH))
            elif rounds:  # a few at once, or a slow program would never see a pair
                batches[:0] = islice(self._pairs(), _BATCH)
            yield from run(batches)
            rounds += 1
            self.exhausted = not (joining or batches) and rounds > _ROUNDS_BEFORE_PAIRS

    def _note(self, batch: list[Attempt], readings: list[Reading]) -> None:
        for attempt, reading in zip(batch, readings, strict=False):
            if attempt not in self.readings:
                self.readings[attempt] = reading
                names = self.names(attempt)
                if reading.cut_off:
                    self._cutoffs.update(names or [""])
                if len(names) == 1:
                    self.alone[names[0]].append(attempt)

    def _is_given_up(self, attempt: Attempt) -> bool:
        """Whether one of its flags has hung or flooded too often, or most inputs have with no flag."""
        if not attempt.uses:
            answered = sum(not (tried.uses or reading.cut_off) for tried, reading in self.readings.items())
            return self._cutoffs[""] > _MOST_CUTOFFS + answered
        return any(self._cutoffs[name] >= _MOST_CUTOFFS for name in self.names(attempt))

    def _is_own(self, attempt: Attempt) -> bool:
        """Whether the attempt's flag is to blame for a difference."""
        return own_symptom(self.readings[attempt], [self.readings[Attempt(attempt.input)]]) is not None

    def _inputs_of(self, path: tuple[str, ...]) -> Iterator[int]:
        return (at for at, each in enumerate(self.inputs) if each.path == path)

    def _worth_using(self, path: tuple[str, ...]) -> list[int]:
        """The inputs that the reference takes, then a few that it does not. Two that it ignores are enough."""
        seen = {
            at: found for at in self._inputs_of(path) if (found := self.readings.get(Attempt(at))) and not found.fault
        }
        good = [at for at in seen if seen[at].ref_ok]
        alike = Counter((self.inputs[at].case.steps[0].argv, seen[at].behaviour) for at in good)
        if len({argv for argv, _ in alike}) == len(alike) > _BATCH:
            good = [at for at in good if at in good[:2] or self.inputs[at].case.steps[0].argv != next(iter(alike))[0]]
        return good + [at for at in seen if not seen[at].ref_ok][: _MOST_FAILING_INPUTS if good else None]

    def _telling(self, spelling: Spelling) -> list[int]:
        """The inputs on which any spelling of the flag changed what the reference did; first, those that differed."""
        names = [spelling._replace(word=word).name for word in spelling.flag.spellings]
        taken = {each.uses for name in names if not self.is_rejected(name) for each in self.accepted(name)}
        tried = [each for name in names for each in self.alone[name] if each.uses in taken]
        telling = [each for each in tried if self.has_effect(each, Attempt(each.input))]
        return list(dict.fromkeys(each.input for each in sorted(telling, key=lambda each: not self._is_own(each))))

    def _turns_of(self, spelling: Spelling) -> Iterator[list[Attempt]]:
        """A flag's batches: its values on an ordinary input, then those taken on the inputs that tell most."""
        uses = uses_of(spelling.flag, spelling.word, spelling.written)
        while not self._useful[spelling.path]:
            if all(Attempt(at) in self.readings for at in self._inputs_of(spelling.path)) or self._cutoffs[""]:
                return
            yield []
        for at in self._useful[spelling.path][:_BATCH]:
            yield from _batches([Attempt(at, (use,)) for use in uses], _BATCH)
            if self.accepted(spelling.name):
                break
            uses = uses[:_BATCH]
        offered = set(self.alone[spelling.name])
        while not spelling.is_about_itself:
            if self.is_rejected(spelling.name) and len({attempt.input for attempt in offered}) > _BATCH // 2:
                return
            accepted = sorted(
                self.accepted(spelling.name), key=lambda tried: not self.has_effect(tried, Attempt(tried.input))
            )
            taken = list(dict.fromkeys(attempt.uses for attempt in accepted))
            useful, telling = self._useful[spelling.path], self._telling(spelling)
            wide = (Attempt(at, each) for each in taken for at in useful)
            deep = (Attempt(at, each) for at in telling for each in taken)
            batch: list[Attempt] = []
            for source, count in ((deep, _BATCH // 2), (wide, _BATCH)):
                batch += islice((tried for tried in source if tried not in offered), count)
                offered.update(batch)
            if not batch:
                return
            yield batch

    def _pairs(self) -> Iterator[list[Attempt]]:
        """Batches of two flags on inputs where one has an effect, each with the attempts that lack either."""
        for _ in range(_PASSES_OVER_PAIRS):
            usable: dict[tuple[tuple[str, ...], Flag], Spelling] = {}
            for spelling in self._chance.sample(self.spellings, len(self.spellings)):
                readings = [self.readings[attempt] for attempt in self.alone[spelling.name]]
                is_steady = readings and not any(reading.unstable for reading in readings)
                if is_steady and not (spelling.is_about_itself or self.is_rejected(spelling.name)):
                    usable.setdefault((spelling.path, spelling.flag), spelling)
            telling = {spelling: self._telling(spelling) for spelling in usable.values()}
            pairs = [pair for pair in combinations(telling, 2) if pair[0].path == pair[1].path]
            self._chance.shuffle(pairs)
            for pair in pairs:
                if inputs := telling[pair[0]] + telling[pair[1]]:
                    uses = tuple(self._some_use(spelling) for spelling in pair)
                    picks = [Attempt(self._chance.choice(inputs), uses) for _ in range(2)]
                    yield [attempt for pick in picks for attempt in (*pick.without_each, pick)]

    def _some_use(self, spelling: Spelling) -> Use:
        """A use for a pair. Even one that is refused alone will do, since it may need the other flag."""
        accepted = self.accepted(spelling.name)
        both = [attempt for attempt in accepted if self.readings[attempt].port_ok]
        return self._chance.choice(both or accepted or self.alone[spelling.name]).uses[0]


def _batches(attempts: list[Attempt], size: int) -> list[list[Attempt]]:
    return [attempts[at : at + size] for at in range(0, len(attempts), size)]

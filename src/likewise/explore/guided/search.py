"""The search of mutants. The order depends on the seed and on what was seen, and never on the clock."""

import random
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from likewise.core.case import Case
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reading import Reading
from likewise.explore.comparing.shared_runs import setting_of
from likewise.explore.guided.lines import Lines
from likewise.explore.guided.suspects import Suspects
from likewise.explore.mutation import cases as mutation
from likewise.explore.mutation.supply import Parameter, Supply
from likewise.explore.mutation.words import TOKEN, Words

_ALONE, _SHARED = 48, 600  # the most cases in a turn, of those that run by themselves and of those that share a run
_BATCH_ALONE, _BATCH_SHARED = 2, 150
_CHANGES = (1, 1, 1, 1, 2, 2, 3)
_ALIKE_TO_SURROUND, _SEEDS_FOR_TREES = 3, 2
_SEEDS_TO_MAKE_AWKWARD = 5  # of each subject that the suite has, and one of any other
_MOST_SEEDS = 2000
_MOST_HANGS = 3


class Try(NamedTuple):
    """A case to run. It has a `parent` unless it was given, and a `situation` if its surroundings were changed."""

    case: Case
    parent: "Seed | None" = None
    situation: str = ""


@dataclass(eq=False)
class Seed:
    """A case to mutate, and how many of its mutants were tried and taken by the reference."""

    case: Case
    features: frozenset[str]
    tried: int = 0
    taken: int = 0

    @property
    def promise(self) -> float:
        """How likely the reference is to take its next mutant."""
        return (self.taken + 1) / (self.tried + 2)


class Stock:
    """One subject's seeds: those `given` and `found` on which the sides agree, and the `doubtful` rest."""

    def __init__(self) -> None:
        self.given: list[Seed] = []
        self.found: list[Seed] = []
        self.doubtful: list[Seed] = []
        self.sorts: set[str] = set()
        self.compared = self.taken = self.hangs = 0
        self.is_in_suite = False

    @property
    def weight(self) -> float:
        """Its share of the mutants: large if the suite has it, and small if the reference takes none or hangs."""
        return (8 if self.is_in_suite else 1) * (1 if self.taken else 0.2) / (1 + self.hangs // _MOST_HANGS * 4)

    def __len__(self) -> int:
        return len(self.given) + len(self.found) + len(self.doubtful)

    def pick(self, chance: random.Random) -> Seed:
        tiers = [(self.given, 12), (self.found, 11), (self.doubtful, 1)]
        (seeds,) = chance.choices([seeds for seeds, _ in tiers], [weight if seeds else 0 for seeds, weight in tiers])
        return max(chance.choices(seeds, k=chance.choice([1, 2])), key=lambda seed: seed.promise)


class MutantSearch:
    """The search. `stocks` has the seeds of each subject, and `waiting` what is to be run as it is."""

    def __init__(
        self, chance: random.Random, words: Words, parameters: Mapping[str, Sequence[Parameter]], lines: Lines | None
    ) -> None:
        self._supply, self._chance, self.lines = Supply(chance, words, parameters=parameters), chance, lines
        self.stocks: dict[str, Stock] = defaultdict(Stock)
        self.waiting: deque[Try] = deque()
        self.suspects = Suspects()
        self.situations: set[str] = set()
        self.seeds_with_trees = Counter[int]()
        self.exhausted = False
        self._seen: set[int] = set()
        self._surrounded = Counter[object]()

    def give(self, cases: Iterable[Case], *, from_suite: bool) -> None:
        """Plan to run these cases as they are, and then to take them as seeds."""
        for case in filter(self._is_new, cases):
            self.waiting.append(Try(case))
            self.stocks[mutation.subject_of(case)].is_in_suite |= from_suite

    def adopt(self, case: Case, reading: Reading, *, is_given: bool) -> None:
        """Take a seed from another search, which has run it and tells of its differences itself."""
        if reading.ref_ok and not (reading.fault or reading.unstable or reading.cut_off) and self._is_new(case):
            self._keep(case, reading, is_given=is_given)

    def turn(self, bench: Bench) -> None:
        """Run what is waiting and some mutants, and learn from them."""
        batches = self._batches(self._next_tries(bench))
        self.exhausted = not batches
        agreeing = []
        for batch, readings in zip(
            batches, bench.read([[each.case for each in batch] for batch in batches]), strict=True
        ):
            self.waiting += (each for each in batch[len(readings) :] if each.situation or not each.parent)
            for tried, reading in zip(batch, readings, strict=False):
                self._note(tried, reading)
                if reading.agrees:
                    agreeing.append((tried, reading))
        if self.lines:
            for at in self.lines.reaching_new(bench, [tried.case for tried, _ in agreeing]):
                tried, reading = agreeing[at]
                if tried.parent and not tried.situation:
                    self._keep(tried.case, reading, is_given=False, reaches_new_lines=True)

    def _next_tries(self, bench: Bench) -> list[Try]:
        """A turn's cases. Each costs 1 if it runs by itself, and less if it shares a run."""
        most = max(bench.runs / 4, 12)  # so that a small budget still has some generations
        room, tries = 1.0, list[Try]()

        def add(tried: Try) -> None:
            nonlocal room
            tries.append(tried)
            room -= 1 / min(_SHARED if mutation.can_share_a_run(tried.case) else _ALONE, most)

        stocks = [stock for stock in self.stocks.values() if len(stock)]
        while self.waiting and room > (0.5 if stocks else 0):
            add(self.waiting.popleft())
        weights, misses = [stock.weight * self._cheapness(stock) for stock in stocks], 0
        while stocks and room > 0 and misses < _SHARED:
            (stock,) = self._chance.choices(stocks, weights)
            if self._is_new((mutant := self._mutant(stock)).case):
                add(mutant)
            else:
                misses += 1
        return tries

    def _cheapness(self, stock: Stock) -> float:
        """How many of its mutants can be had for the cost of one that runs by itself."""
        seed = (stock.given or stock.found or stock.doubtful)[0]
        return _SHARED / _ALONE * 4 if mutation.can_share_a_run(seed.case) else 1

    def _mutant(self, stock: Stock) -> Try:
        chance, seed = self._chance, stock.pick(self._chance)
        if chance.random() < 0.02 and seed not in stock.doubtful and (some := list(mutation.situations_of(seed.case))):
            situation, case = chance.choice(some)
            return Try(case, seed, situation)
        supply, case = self._supply._replace(others=stock.pick(chance).case.steps), seed.case
        for _ in range(chance.choice(_CHANGES)):
            case = mutation.mutated_case(case, supply)
        return Try(case, seed)

    def _batches(self, tries: list[Try]) -> list[list[Try]]:
        groups: dict[str, list[Try]] = defaultdict(list)
        for tried in tries:
            groups[setting_of(tried.case) if mutation.can_share_a_run(tried.case) else ""].append(tried)
        sizes = {setting: _BATCH_SHARED if setting else _BATCH_ALONE for setting in groups}
        return [group[at : at + sizes[key]] for key, group in groups.items() for at in range(0, len(group), sizes[key])]

    def _is_new(self, case: Case) -> bool:
        known = len(self._seen)
        self._seen.add(hash(repr(case.steps)))
        return len(self._seen) > known

    def _note(self, tried: Try, reading: Reading) -> None:
        case, parent, situation = tried
        stock = self.stocks[mutation.subject_of(case)]
        stock.hangs += reading.cut_off
        if parent:
            parent.tried += 10 if reading.cut_off else 1
            parent.taken += reading.ref_ok
        self.suspects.note(case, reading, parent.features if parent else frozenset(), situation)
        if reading.fault or reading.unstable:
            return
        stock.compared += 1
        # A word with a digit may be a pid or a time, and the search must be the same in each run.
        said = re.findall(r"[^\s'\"`‘’]+", reading.said)[:20]
        self._supply.words.add("messages", (word for word in said if not re.search(r"\d", word)))
        if situation:
            self.situations.add(situation)
        elif not reading.cut_off and (reading.ref_ok or not parent):
            self._keep(case, reading, is_given=not parent)

    def _keep(self, case: Case, reading: Reading, *, is_given: bool, reaches_new_lines: bool = False) -> None:
        """Make it a seed if it was given, its outputs are of a new sort, or it reaches new lines."""
        if not mutation.mutable_steps(case):
            return
        stock, seed = self.stocks[mutation.subject_of(case)], Seed(case, mutation.features_of(case))
        stock.taken += reading.ref_ok
        is_sound = reading.agrees and (reading.ref_ok or reaches_new_lines)
        is_news = reaches_new_lines or reading.sort not in stock.sorts
        stock.sorts.add(reading.sort)
        if is_given:
            texts = [*mutation.texts_of(case), *(text[:400] for text in mutation.data_of(case)[:1])]
            self._supply.words.add("seeds", (token for text in texts for token in TOKEN.findall(text)[:200]))
        if is_given and is_sound:
            stock.given.append(seed)
            self._surround(seed)
            if len(stock.given) <= (_SEEDS_TO_MAKE_AWKWARD if stock.is_in_suite else 1):
                self.waiting += (Try(each, seed) for each in filter(self._is_new, mutation.awkward_cases(case)))
        elif (is_given or is_news) and len(seeds := stock.found if is_sound else stock.doubtful) < _MOST_SEEDS:
            seeds.append(seed)
        if is_sound:
            self._plan_trees(seed, _SEEDS_FOR_TREES if is_given else 1)

    def _surround(self, seed: Seed) -> None:
        """Plan awkward streams and stubs for the first few seeds of each shape."""
        case, step = seed.case, seed.case.steps[-1]
        situations = list(mutation.situations_of(case))
        shape = (bool(step.stdin), bool(step.fixtures), tuple(name for name, _ in situations))
        self._surrounded[shape] += 1
        if self._surrounded[shape] <= _ALIKE_TO_SURROUND or any(each.stubs or each.http_stubs for each in case.steps):
            self.waiting += (Try(each, seed, name) for name, each in situations if self._is_new(each))

    def _plan_trees(self, seed: Seed, most: int) -> None:
        """Plan awkward trees for a seed that names a path, unless `most` seeds with as many trees have had them."""
        if (trees := mutation.trees_of(seed.case)) and self.seeds_with_trees[len(trees)] < most:
            self.seeds_with_trees[len(trees)] += 1
            self.waiting += (Try(each, seed) for each in trees if self._is_new(each))

"""The two searches, of flags and of mutants: what each starts from, how they take turns, and what they left untried."""

import random
import time
from collections.abc import Iterator, Sequence
from itertools import islice

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.text import counted, some_of
from likewise.coverage.meter import meter_of
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reader import paths_in
from likewise.explore.flags.inputs import built_in_inputs, suite_inputs
from likewise.explore.flags.search import FlagSearch, Spelling
from likewise.explore.flags.values import written_values
from likewise.explore.functions.survey import Functions, functions_called, survey_functions
from likewise.explore.guided.lines import Lines
from likewise.explore.guided.search import MutantSearch
from likewise.explore.guided.vocabulary import words_for
from likewise.explore.mutation.cases import can_share_a_run, mutable_steps
from likewise.explore.settings import Settings
from likewise.programs.query import ask
from likewise.surface.help.reader import Help, survey_help

# How much is spent on mutants for each comparison of flags. Written cases are far better seeds than built-in inputs.
_MUTANTS_WITH_CASES, _MUTANTS_WITHOUT = 2.0, 0.25


def seeds_of(suite: Suite, calls: Sequence[str]) -> list[Case]:
    """The cases to start from. If `calls` names functions, only those that call one of them."""
    undeclared = (case for case in suite.cases if not (case.expected_fail or case.id in suite.pins))
    cases = (case for case in undeclared if not (case.sampled or case.serial) and mutable_steps(case))
    chosen = (case for case in cases if not calls or set(calls) & set(functions_called(case)))
    return list(map(unclaimed, chosen))


def unclaimed(case: Case) -> Case:
    """The case without its checks and claims, which hold only for what was written."""
    return case._replace(checks=(), symbols=(), symbols_from_stdout=(), tests=(), doc="", expected_fail=None)


def hurried(case: Case, timeout: float) -> Case:
    """The case with no step's time-out above this one."""
    return case._replace(steps=tuple(step._replace(timeout=min(step.timeout, timeout)) for step in case.steps))


class Searches:
    """Both searches. A step gets `timeout` seconds, and subcommands are asked for their help until `help_until`."""

    def __init__(self, suite: Suite, settings: Settings, bench: Bench, timeout: float, help_until: float) -> None:
        self._suite, self._settings, self._bench = suite, settings, bench
        plan, chance, self._help_texts = bench.reader.plan, random.Random(settings.seed), list[str]()
        self.seeds = seeds = seeds_of(suite, settings.calls)
        self.has_commands = bool(plan.ref.command and plan.port.command and not settings.calls)
        helps = self._helps(max(timeout, 3), help_until) if self.has_commands else {}
        self.flags = self._search_of_flags(helps, chance, timeout)
        self.functions = Functions()
        if plan.ref.probe and plan.port.probe:
            all_seeds = [*seeds, *seeds_of(suite, ())] if settings.calls else seeds
            self.functions = survey_functions(bench.pool, plan, settings.blank, all_seeds, settings.calls)
        coverage = suite.ledger.coverage
        lines = Lines(meter_of(suite, plan.setup, coverage)) if coverage else None
        words = words_for(plan, self._help_texts)
        self.mutants = MutantSearch(random.Random(settings.seed), words, self.functions.parameters, lines)
        usable = [case for case in seeds if set(self.functions.lacking).isdisjoint(functions_called(case))]
        chance.shuffle(usable)
        self.mutants.give((hurried(case, timeout) for case in usable), from_suite=True)
        self.mutants.give((hurried(case, timeout) for case in self.functions.first_calls), from_suite=False)
        self.has_calls = any(map(can_share_a_run, [*usable, *self.functions.first_calls]))
        written = paths_in([*suite.cases, *(each.case for each in self.flags.inputs)])
        bench.reader = bench.reader._replace(written=written)
        about_itself = (spelling.word for spelling in self.flags.spellings if spelling.is_about_itself)
        bench.evidence.discount((hurried(case, timeout) for case in seeds), about_itself)

    @property
    def exhausted(self) -> bool:
        return self.flags.exhausted and self.mutants.exhausted

    @property
    def share_of_mutants(self) -> float:
        ratio = _MUTANTS_WITH_CASES if self.seeds or self.functions.first_calls else _MUTANTS_WITHOUT
        return ratio / (1 + ratio)

    def run(self) -> None:
        """Take turns until the budget is used up."""
        bench, turns, spent_on_flags = self._bench, self.flags.turns(self._bench), 0
        while not (bench.is_used_up or self.exhausted):
            is_due = spent_on_flags <= bench.spent * (1 - self.share_of_mutants) or self.mutants.exhausted
            if self.flags.exhausted or not is_due:
                self.mutants.turn(bench)
                continue
            before, known = bench.spent, len(self.flags.readings)
            next(turns, None)
            spent_on_flags += bench.spent - before
            for attempt, reading in islice(self.flags.readings.items(), known, None):
                is_given = not attempt.uses and self.flags.inputs[attempt.input].is_ordinary and not self.seeds
                self.mutants.adopt(self.flags.case_of(attempt), reading, is_given=is_given)
                self.mutants.exhausted = False

    def untried(self) -> Iterator[str]:
        """What the report must own up to, a line for each thing."""
        flags, mutants, calls = self.flags, self.mutants, self.calls()
        if not mutants.exhausted and (seeds := sum(map(len, mutants.stocks.values()))):
            yield f"further mutants of {counted(seeds, 'seed')}"
        if mutants.waiting:
            yield f"{counted(len(mutants.waiting), 'case')} for which the budget did not last"
        if unreached := [spelling.name for spelling in flags.spellings if not flags.alone[spelling.name]]:
            yield f"the flags {some_of(unreached)}"
        if flags.spellings and not flags.exhausted:
            yield "further values and pairs of flags"
        if self.has_commands and not mutants.situations:
            yield "awkward streams"
        if self.has_commands and not mutants.seeds_with_trees:
            yield "folders, links and odd names, since no seed that both sides take names a path"
        if self.functions.unlisted:
            yield "which functions each side has, and their signatures: only Python and Node sides can tell"
        if self.functions.unusable:
            yield f"{some_of(self.functions.unusable)}: no case or type hint says how to call them; try --call"
        if refused := [name for name, count in calls.items() if count and not mutants.stocks[name].taken]:
            yield f"{some_of(refused)}: the reference refused every call; add a case that it takes"
        if idle := [name for name, count in calls.items() if not count]:
            yield f"{some_of(idle)}: no call could be compared"
        if not self._settings.calls and (left_out := len(self._suite.cases) - len(self.seeds)):
            yield f"{counted(left_out, 'case')} of the suite: pinned, expected to fail, sampled or serial"

    def calls(self) -> dict[str, int]:
        """How many comparisons each function had."""
        names = [name for name in self.functions.parameters if name not in self.functions.unusable]
        within = {name for case in self.seeds for name in functions_called(case) if not can_share_a_run(case)}
        counts = {name: stock.compared for name, stock in self.mutants.stocks.items() if name}
        return {name: 0 for name in names if name not in within} | counts

    def _helps(self, timeout: float, deadline: float) -> dict[tuple[str, ...], Help]:
        plan = self._bench.reader.plan
        setup = plan.setup._replace(limits=plan.setup.limits._replace(max_timeout=timeout))

        def answer(argv: tuple[str, ...]) -> str:
            if argv[1:] and time.monotonic() > deadline:
                return ""
            try:
                self._help_texts.append(ask(self._bench.pool, self._suite, setup, plan.ref, argv))
            except LikewiseError:  # a program without help can still be compared
                return ""
            return self._help_texts[-1]

        return survey_help(answer)

    def _search_of_flags(self, helps: dict[tuple[str, ...], Help], chance: random.Random, timeout: float) -> FlagSearch:
        if not self.has_commands:
            return FlagSearch([], [], chance)
        settings = self._settings
        flags = [(path, flag) for path, each in helps.items() for flag in each.flags] + list(settings.flags)
        lines = [step.argv for case in self.seeds for step in case.steps if not step.by]
        spellings: dict[tuple[tuple[str, ...], str], Spelling] = {}
        for path, flag in flags:
            written = written_values(flag, (line for line in lines if line[: len(path)] == path))
            spellings |= {(path, word): Spelling(path, word, flag, written) for word in flag.spellings}
        paths = list(dict.fromkeys([*helps, *(path for path, _ in flags)]))
        inputs = []
        for path in paths:
            usage = helps[path].usage if path in helps else ""
            inputs += built_in_inputs(settings.blank, path, usage, settings.operands, settings.samples)
        for at, each in enumerate(suite_inputs(self.seeds, paths, chance)):
            inputs.insert(2 * at, each)
        inputs = [each._replace(case=hurried(each.case, timeout)) for each in inputs]
        return FlagSearch(inputs, list(spellings.values()), chance)

"""The built-in rule language: parse rules, and run them on an event."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import NamedTuple

from likewise.rules.language.compiler import compile_rulesets
from likewise.rules.language.syntax import CATEGORIES, Guard, Rule, running_order
from likewise.rules.language.version import compute_version_hash
from likewise.rules.protocol import Engine, Event, Mutation, Result


@dataclass(frozen=True, slots=True)
class Ruleset:
    """Rules in the order they run. Index it by position or by name."""

    rules: tuple[Rule, ...]
    engine: Engine = field(compare=False, repr=False)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __contains__(self, rule: object) -> bool:
        return rule in self.engine.rules or rule in self.rules

    def __getitem__(self, key: int | str) -> Rule:
        return {rule.name: rule for rule in self.rules}[key] if isinstance(key, str) else self.rules[key]


class Execution(NamedTuple):
    """What a ruleset said of an event. Each result is that of one rule, which its only outcome names."""

    admitted: bool
    all_mutations: Sequence[Mutation]
    per_category_results: Mapping[str, tuple[Result, ...]]


def parse_ruleset(text: str, file: str = "<rules>") -> Ruleset:
    from likewise.rules.language.parser import parse_rules  # lark is slow to import

    rules = tuple(sorted(parse_rules(text, file), key=running_order))
    definitions = {rule.name: rule for rule in rules}
    compiled = cache(partial(compile_rulesets, rules))  # two rulesets are mostly compiled together instead
    engine = Engine(
        decide=lambda event: compiled()(event)[0],
        version_hash=compute_version_hash(rules),
        rules=tuple(definitions),
        language="rules",
        definitions=definitions,
    )
    return Ruleset(rules, engine)


def evaluate(rule: Rule, event: Event) -> Result:
    return _compiled(rule)(event)[0]


def execute_ruleset(ruleset: Ruleset, event: Event) -> Execution:
    by_category = {
        category: tuple(evaluate(rule, event) for rule in ruleset if rule.category == category)
        for category in CATEGORIES
    }
    admitting = [result for results in by_category.values() for result in results if result.admitted]
    mutations = tuple(mutation for result in admitting for mutation in result.mutations)
    return Execution(bool(admitting), mutations, by_category)


def compile_condition(text: str, place: str) -> Callable[[Event], Result]:
    """An expression as a rule that admits the events which meet it. One on which the expression fails does not."""
    from likewise.rules.language.parser import parse_condition

    decide = compile_rulesets([Rule("where", CATEGORIES[0], (Guard(parse_condition(text, place), None),))])
    return lambda event: decide(event)[0]


@lru_cache(maxsize=4096)
def _compiled(rule: Rule) -> Callable[[Event], tuple[Result, ...]]:
    return compile_rulesets([rule])

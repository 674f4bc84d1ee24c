"""From rules to one Python function that decides an event."""

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any, LiteralString, NamedTuple

from likewise.rules.language.expressions import ExpressionCompiler
from likewise.rules.language.syntax import Rule, running_order
from likewise.rules.language.templates import expression, local, statements
from likewise.rules.protocol import NO_GUARD_MATCHED, Event, Outcome, Result

_DECIDE: LiteralString = """
def decide(record):
    BODY
    return (RESULTS,)
"""
_RULE: LiteralString = """
try:
    while True:
        GUARDS
    if OUTCOME is ADMISSION:
        EFFECTS
except RuleError as error:
    OUTCOME = new(Outcome, (NAME, False, error.args[0], True))
"""
_NAMES = {"new": tuple.__new__, "Outcome": Outcome, "Result": Result}  # `new` skips a named tuple's slow constructor


class _Tally(NamedTuple):
    """The variables that gather one ruleset's result."""

    admitted: ast.Name
    mutations: ast.Name


def compile_rulesets(*rulesets: Iterable[Rule]) -> Callable[[Event], tuple[Result, ...]]:
    """A function from an event to the result of each ruleset. Their rules must be in running order.

    A rule that several of them have runs once, and adds to the tally of each.
    """
    compiler, results = ExpressionCompiler(), []
    users: dict[Rule, list[_Tally]] = {}
    outcomes: dict[Rule, ast.Name] = {}
    for number, ruleset in enumerate(rulesets):
        tally, own = _Tally(local(f"admitted{number}"), local(f"mutations{number}")), []
        for rule in ruleset:
            users.setdefault(rule, []).append(tally)
            own.append(outcomes.setdefault(rule, local(f"outcome{len(outcomes)}")))
        holes = {"ADMITTED": tally.admitted, "MUTATIONS": tally.mutations}
        compiler.block += statements("ADMITTED = False; MUTATIONS = []", **holes)
        results.append(expression("new(Result, (ADMITTED, tuple(MUTATIONS), (OUTCOMES,)))", OUTCOMES=own, **holes))
    rules = sorted(users, key=running_order)
    compiler.fetch_common_variables(rules)
    for rule in rules:
        _compile_rule(compiler, rule, outcomes[rule], users[rule])
    module = ast.Module(statements(_DECIDE, BODY=compiler.start + compiler.block, RESULTS=results), [])
    namespace: dict[str, Any] = compiler.namespace | _NAMES
    exec(compile(module, "<compiled rules>", "exec"), namespace)
    decide: Callable[[Event], tuple[Result, ...]] = namespace["decide"]
    return decide


def _compile_rule(compiler: ExpressionCompiler, rule: Rule, outcome: ast.Name, tallies: Sequence[_Tally]) -> None:
    """Emits one rule. Its loop runs once: `break` is the way out of a flat list of guards."""
    outer, compiler.block = compiler.block, []
    compiler.start_budget(rule)
    admission = compiler.shared(Outcome(rule.name, True))
    for guard in rule.guards:
        verdict = admission if guard.reason is None else compiler.shared(Outcome(rule.name, False, guard.reason))
        test = True if guard.condition is None else compiler.test(guard.condition)
        compiler.emit("if TEST: OUTCOME = VERDICT; break", TEST=test, OUTCOME=outcome, VERDICT=verdict)
    unmatched = compiler.shared(Outcome(rule.name, False, NO_GUARD_MATCHED))
    compiler.emit("OUTCOME = VERDICT; break", OUTCOME=outcome, VERDICT=unmatched)
    guards, compiler.block = compiler.block, []
    compiler.effects(rule.effects)
    for tally in tallies:
        compiler.emit("ADMITTED = True; MUTATIONS += pending", ADMITTED=tally.admitted, MUTATIONS=tally.mutations)
    outer += statements(
        _RULE, GUARDS=guards, EFFECTS=compiler.block, OUTCOME=outcome, ADMISSION=admission, NAME=rule.name
    )
    compiler.block = outer

"""One hash for what a ruleset says, however it is laid out."""

import hashlib
import hmac
from collections.abc import Iterable

from likewise.rules.canonical import hash_of
from likewise.rules.language.syntax import Call, Chain, Expression, Literal, Rule, Unary, nodes

# Users store version hashes. Raise this only when some rule would decide some event differently.
ENGINE_VERSION = 1


def compute_version_hash(ruleset: Iterable[Rule]) -> str:
    rules = [
        {
            "name": rule.name,
            "category": rule.category,
            "guards": [[_flattened(guard.condition), guard.reason] for guard in rule.guards],
            "effects": [_flattened(effect) for effect in rule.effects],
        }
        for rule in sorted(ruleset, key=lambda rule: rule.name)
    ]
    return hash_of({"engine": ENGINE_VERSION, "rules": rules})


def verify_rule_version(expected: str | Iterable[Rule], actual: str | Iterable[Rule]) -> bool:
    """Whether two version hashes, or rulesets, are equal, in a time that does not depend on where they differ."""
    return hmac.compare_digest(_digest(expected), _digest(actual))


def _digest(version: str | Iterable[Rule]) -> bytes:
    text = version if isinstance(version, str) else compute_version_hash(version)
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()


def _flattened(root: Expression | None) -> list[list[object]]:
    """A tree in prefix notation. Each node tells how many operands it has, so no two trees share one."""
    return [_described(node) for node in nodes(root)]


def _described(node: Expression) -> list[object]:
    if isinstance(node, Literal):
        return ["literal", node.value]
    if isinstance(node, Unary):
        return ["unary", node.operator]
    if isinstance(node, Chain):
        return ["chain", *node.operators]
    if isinstance(node, Call):
        return ["call", node.function, len(node.arguments)]
    return ["variable", node.root, *node.path]

"""Ruleset parity: prove that a rule change shifts only what its author declared."""

from likewise.rules.canonical import CanonicalizationError, canonicalize
from likewise.rules.corpus import DEFAULT_CORPUS
from likewise.rules.findings import ParityReport
from likewise.rules.language.ruleset import Ruleset, evaluate, execute_ruleset, parse_ruleset
from likewise.rules.language.version import compute_version_hash, verify_rule_version
from likewise.rules.loading import open_ruleset
from likewise.rules.parity import run_parity
from likewise.rules.protocol import Event, Result
from likewise.rules.purity.determinism import assert_deterministic, inspect_forbidden

__all__ = [
    "DEFAULT_CORPUS",
    "CanonicalizationError",
    "Event",
    "ParityReport",
    "Result",
    "Ruleset",
    "assert_deterministic",
    "canonicalize",
    "compute_version_hash",
    "evaluate",
    "execute_ruleset",
    "inspect_forbidden",
    "open_ruleset",
    "parse_ruleset",
    "run_parity",
    "verify_rule_version",
]

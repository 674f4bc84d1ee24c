"""The report of a parity run, and its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from likewise.core.declaration import Declaration
from likewise.rules.canonical import canonicalize, hash_of
from likewise.rules.protocol import Event, Result

BUCKETS = ("both_admit_same", "both_admit_diverge", "old_admit_new_reject", "old_reject_new_admit", "both_reject")
FORMAT = 1
_LEFT_OUT_IF_EMPTY = ("untested_changes", "needs_schema", "undecided")


class Details(NamedTuple):
    old_result: Result
    new_result: Result
    old_hash: str
    new_hash: str


class Divergence(NamedTuple):
    """The events that moved to one bucket for one cause. `details` are those of the `example`.

    `declared` has the entries of the scope that cover them.
    """

    bucket: str
    cause: tuple[str, ...]
    in_scope: bool
    events: tuple[str, ...]
    example: Event
    details: Details
    declared: tuple[Declaration, ...] = ()


class SchemaNeed(NamedTuple):
    """A Cedar policy that may decide otherwise with a schema, and whether that bears on what was changed."""

    side: str
    rule: str
    why: str
    may_hide_a_change: bool


@dataclass(frozen=True)
class ParityReport:
    """What a parity run found, with ids in corpus order. `errors` and `never_admitted` have the keys old and new."""

    both_admit_same: tuple[str, ...]
    both_admit_diverge: tuple[str, ...]
    old_admit_new_reject: tuple[str, ...]
    old_reject_new_admit: tuple[str, ...]
    both_reject: tuple[str, ...]
    old_version_hash: str
    new_version_hash: str
    passed: bool
    out_of_scope: tuple[str, ...]
    unused_scope: tuple[str, ...]
    changed_rules: Mapping[str, tuple[str, ...]]
    errors: Mapping[str, Mapping[str, int]]
    never_admitted: Mapping[str, tuple[str, ...]]
    divergences: tuple[Divergence, ...]
    details_by_event: Mapping[str, Details]
    untested_changes: Mapping[str, str] = field(default_factory=dict)
    needs_schema: tuple[SchemaNeed, ...] = ()
    undecided: tuple[str, ...] = ()

    def to_json(self) -> str:
        """Canonical JSON: the same text on any run."""
        data: dict[str, Any] = {each.name: getattr(self, each.name) for each in fields(self)}
        data["needs_schema"] = [need._asdict() for need in self.needs_schema]
        data["details_by_event"] = {id: _details(details) for id, details in self.details_by_event.items()}
        data["divergences"] = [
            {"bucket": group.bucket, "cause": group.cause, "in_scope": group.in_scope, "events": group.events}
            for group in self.divergences
        ]
        data = {name: value for name, value in data.items() if value or name not in _LEFT_OUT_IF_EMPTY}
        return canonicalize({"format": FORMAT, "kind": "rules", **data})


def details_of(old: Result, new: Result) -> Details:
    return Details(old_result=old, new_result=new, old_hash=hash_of(old.mutations), new_hash=hash_of(new.mutations))


def _details(details: Details) -> dict[str, Any]:
    return details._asdict() | {"old_result": _result(details.old_result), "new_result": _result(details.new_result)}


def _result(result: Result) -> dict[str, Any]:
    errors = {"errors": result.errors} if result.errors else {}
    return {"admitted": result.admitted, "mutations": result.mutations, "reasons": result.reasons, **errors}

"""A rule change from its settings to a verdict: a report, and what keeps it from counting."""

import dataclasses
from fnmatch import fnmatchcase
from typing import NamedTuple

from likewise.core.declaration import Declaration
from likewise.core.errors import LikewiseError
from likewise.core.settings import RulesSettings
from likewise.rules.events import read_corpus
from likewise.rules.findings import ParityReport
from likewise.rules.loading import open_ruleset, schemas_of
from likewise.rules.parity import compare_engines
from likewise.rules.scope import Scope


class RulesVerdict(NamedTuple):
    """A report, and what the settings made of it. `allowed` are the engine errors that count as rejections."""

    settings: RulesSettings
    report: ParityReport
    unused_scope: list[Declaration]
    allowed: set[str]
    idle_allowances: list[str]

    @property
    def exit_status(self) -> int:
        return 2 if self.report.undecided else int(not self.report.passed)


def judge_rules(settings: RulesSettings, *, with_details: bool, new_from: RulesSettings | None = None) -> RulesVerdict:
    """The verdict on a rule change. With `new_from`, the new ruleset is the one that those settings name."""
    scope, folder = Scope(settings.scope), settings.folder
    new_from = new_from or settings
    old_schema, new_schema = schemas_of(settings)[0], schemas_of(new_from)[1]
    with (
        open_ruleset(settings.old, folder, schema=old_schema) as old,
        open_ruleset(new_from.new, new_from.folder, schema=new_schema) as new,
    ):
        if old.version_hash == new.version_hash and not settings.allow_same:
            raise LikewiseError(
                f"{settings.old} and {settings.new} have the same version hash, so nothing could differ;"
                " pass --allow-same if that is what you want"
            )
        report = compare_engines(old, new, read_corpus(settings.corpus, folder), scope, with_details=with_details)
    reasons = sorted({reason for errors in report.errors.values() for reason in errors})
    allowed = {reason for reason in reasons if any(_allows(glob, reason) for glob in settings.allow_error)}
    idle = [glob for glob in dict.fromkeys(settings.allow_error) if not any(_allows(glob, each) for each in allowed)]
    undecided = [
        f"engine error: {reason}; mend it, or allow it with --allow-error"
        for reason in reasons
        if reason not in allowed
    ]
    undecided += dict.fromkeys(
        f"the policy {need.rule} {need.why}; give Cedar's schema with --schema or the key schema"
        for need in report.needs_schema
        if need.may_hide_a_change
    )
    if not (report.both_admit_same or report.divergences):
        undecided.append("neither ruleset admits any event, so the corpus tests nothing")
    report = dataclasses.replace(report, passed=report.passed and not undecided, undecided=tuple(undecided))
    return RulesVerdict(
        settings, report, unused_scope=scope.unused_with_failures, allowed=allowed, idle_allowances=idle
    )


def _allows(glob: str, reason: str) -> bool:
    return reason == glob or fnmatchcase(reason, glob)

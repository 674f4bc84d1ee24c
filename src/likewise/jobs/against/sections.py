"""The revision's `[rules]` and `[layers]`, with today's new ruleset and today's tools."""

import os
from collections.abc import Iterator
from typing import Any

from likewise.core.settings import RulesSettings
from likewise.core.text import some_of
from likewise.jobs.against.changes import changes_between
from likewise.jobs.against.revision import Revision, files_line
from likewise.layers.job import judge_layers
from likewise.report.loosening import Loosening
from likewise.rules.job import judge_rules
from likewise.rules.loading import files_of_rules
from likewise.suite.sections.layer_settings import LAYER_NAMES, LayersSettings

_TOOL = ("command", "validators", "launch", "format", "context")  # a layer's keys that say what is under test
_EVIDENCE = ("published", "archive")  # and those that name what it must reproduce


def weigh_rules(revision: Revision, old: RulesSettings, new: RulesSettings) -> Iterator[Loosening | str]:
    changes = changes_between(old, new, "rules", but=("new", "new_schema"))
    own = revision.names_of(files_of_rules(old._replace(new=old.old, new_schema=old.old_schema)))
    changes += files_line(own & revision.changed)
    if not (changes or revision.changed):
        return
    verdict = judge_rules(old._replace(allow_same=True), with_details=False, new_from=new)
    if not verdict.exit_status:
        yield from changes
        return
    report = verdict.report
    shifted = [event for group in report.divergences if not group.in_scope for event in group.events]
    evidence = [f"events that shift outside its scope: {some_of(shifted)}"] if shifted else []
    yield _loosening("[rules]", revision, changes, [*evidence, *report.undecided])


def weigh_layers(revision: Revision, old: LayersSettings, new: LayersSettings) -> Iterator[Loosening | str]:
    changed: list[str] = []

    def as_it_was(path: str) -> str:
        changed.extend(found := revision.changed_under(path))
        return os.path.join(old.folder, path) if found else path

    layers: dict[str, Any] = dict.fromkeys(LAYER_NAMES)
    for name in LAYER_NAMES:
        then, now = getattr(old, name), getattr(new, name)
        if then and not now:
            yield Loosening("setting", f"[layers.{name}]", "is gone")
        elif then:
            keys = {key: getattr(now, key) for key in _TOOL if key in then._fields}
            keys |= {key: as_it_was(getattr(then, key)) for key in _EVIDENCE if key in then._fields}
            keys |= {"measures": then.measures | now.measures} if name == "aggregate" else {}
            layers[name] = then._replace(**keys)
    terms = old._replace(folder=new.folder, rows=old.rows and as_it_was(old.rows), **layers)
    added = [name for name in LAYER_NAMES if not layers[name]]
    if not (any(layers.values()) and (changed or changes_between(terms, new, but=("folder", *added)))):
        return
    changes = [*changes_between(old, new, "layers", but=("folder", *added)), *files_line(changed)]
    evidence = []
    for verdict in judge_layers(terms).layers:
        layer = verdict.layer
        evidence += [
            f"{layer.name}: {gap.subject}, {gap.measure}: {gap.published} -> {gap.recomputed}" for gap in layer.gaps
        ]
        evidence += [f"{layer.name}: {run.run} is unchecked" for run in layer.unchecked]
        evidence += [] if layer.compared else verdict.problems or [f"{layer.name}: nothing is compared"]
    yield from [_loosening("[layers]", revision, changes, evidence)] if evidence else changes


def _loosening(name: str, revision: Revision, changes: list[str], evidence: list[str]) -> Loosening:
    reason = f"passes only because of what changed since {revision.name}"
    return Loosening("setting", name, reason, tuple(changes or files_line(revision.changed)), tuple(evidence))

"""What every kind of report says in the same words. The strings are plain text, for each report to escape."""

from collections import defaultdict
from collections.abc import Sequence

from likewise.core.case import Case
from likewise.core.results import CaseResult, Results
from likewise.core.text import counted, some_of
from likewise.core.verdict import Difference, Status
from likewise.report.costs import much_slower
from likewise.report.sides import side_lines

_LONGEST_LINE = 400
_CONTAINED = "no writes outside the sandbox"  # what holds for every kind; stored results do not say which ran
KEPT = "sandboxes kept, each with ref and port inside"
ORPHANS = "orphan pins: their cases are gone, so remove them"
SUSPECTS = "suspect rules: they matched nothing"
KINDS = {
    "gap": "still to be closed in the port",
    "intended": "a deliberate change",
    "ref-bug": "a fault of the reference",
    "artefact": "caused by how the two are run",
}
CURES = (
    ("a module of the project is not found", 'env = { PYTHONPATH = "{root}" } under [ref] and [port]'),
    ("a variable of yours is missing", 'pass_env = ["NAME"] under [defaults]'),
    ("an input file is not found", "list it under the case's files"),
)


def heading(difference: Difference, case: Case) -> str:
    from likewise.explain.spelling import spelt_path  # a run that passes never needs it

    label = {"files": "file", "databases": "database"}.get(difference.channel, difference.channel)
    words = f"{label} {spelt_path(difference.path)}" if difference.path else difference.channel
    return words + (f" of step {difference.step}" if difference.step is not None and len(case.steps) > 1 else "")


def shortened(text: str, most: int = _LONGEST_LINE) -> str:
    """The first `most` characters, and a count of the rest."""
    return text if len(text) <= most else f"{text[:most]}… ({counted(len(text) - most, 'more character')})"


def headline(title: str, detail: str) -> str:
    return f"{title}: {detail}" if detail else title


def at_most(lines: Sequence[str], most: int | None) -> Sequence[str]:
    """The first `most` lines, and one that counts the rest."""
    return lines if most is None or len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]


def in_brief(result: CaseResult) -> str:
    """The differing channels, with the causes of those differences that are trivial."""
    differences = result.verdict.differences
    channels = ", ".join(dict.fromkeys(difference.channel for difference in differences))
    causes = "; ".join(dict.fromkeys(difference.hint.cause for difference in differences if difference.hint))
    if causes and not all(difference.hint for difference in differences):
        causes = f"in part, {causes}"
    return f"{channels} ({causes})" if causes else channels or result.verdict.reason


def alerts(results: Results) -> list[str]:
    """What a reader must see before trusting any verdict."""
    undecided = (f"cannot tell: {reason}" for reason in results.undecided)
    return [*undecided, *(f"warning: {warning}" for warning in results.warnings)]


def case_notes(result: CaseResult) -> list[tuple[str, str]]:
    """What is said of a case besides its differences, as labels and texts."""
    verdict, notes = result.verdict, []
    if passes := verdict.passes:
        notes.append(("good attempts", f"{passes['ref']} in the reference, {passes['port']} in the port"))
    if declared := verdict.declared:
        notes.append(("declared", f"{declared.why} ({declared.kind}, {declared.place})"))
    if off := result.case.channels_off:
        notes.append(("not compared", ", ".join(off)))
    return notes + [("note", note) for note in (*verdict.notes, *verdict.details, *verdict.log)]


def remarks(results: Results) -> dict[str, list[str]]:
    """What deserves a look though no case fails by it, by title."""
    notes, off, skipped, known = (defaultdict[str, list[str]](list) for _ in range(4))
    for case, verdict in ((result.case, result.verdict) for result in results.cases):
        if verdict.status is Status.SKIPPED:
            skipped[verdict.reason].append(case.id)
        elif not verdict.status.exit_status:
            for note in dict.fromkeys(verdict.notes):
                notes[note].append(case.id)
            if case.channels_off:
                off[", ".join(case.channels_off)].append(case.id)
            if verdict.status is Status.KNOWN and verdict.declared:
                known[f"{verdict.declared.kind}: {verdict.declared.why}"].append(case.id)
    idle = defaultdict(list)
    for suspect in results.suspects:
        rule = suspect.declaration
        idle[rule, f"{rule.place}: {rule.kind} {rule.subject} ({rule.why})"].append(suspect.case or "any case")
    contained = sorted({result.contained for result in results.cases} - {""})
    by_text = {"notes": notes, "not compared": off, "skipped": skipped, "known differences": known}
    return {
        "sides": side_lines(results.ref, results.port),
        KEPT: [f"{result.case.id}: {result.kept}" for result in results.cases if result.kept],
        "contained": (contained or [_CONTAINED]) if results.suite.contain else [],
        **{title: [f"{text} ({some_of(ids)})" for text, ids in groups.items()] for title, groups in by_text.items()},
        "the port is much slower": much_slower(results),
        ORPHANS: [f"{pin.declaration.place}: {pin.case} ({pin.declaration.why})" for pin in results.orphan_pins],
        SUSPECTS: [f"{text} in {some_of(ids)}" for (_, text), ids in idle.items()],
    }


def summary(results: Results) -> str:
    same = [result.verdict for result in results.cases if result.verdict.status is Status.SAME]
    failed = sum(verdict.ref_failure is not None for verdict in same)
    parts = [
        f"{count:,} {status}"
        + (f" ({failed:,} with the reference failing at every step)" if failed and status is Status.SAME else "")
        for status, count in results.counts.items()
    ]
    if results.undecided:
        parts.append("but the run shows nothing")
    if orphans := results.orphan_pins:
        parts.append(counted(len(orphans), "orphan pin"))
    if results.reused:
        parts.append(f"with {counted(results.reused, 'run')} of the reference from the cache")
    if results.interrupted:
        scope = f"interrupted after {len(results.cases):,} of {counted(results.selected, 'case')}"
    elif not results.complete:
        part = f"shard {results.shard.number}/{results.shard.of}" if results.shard else "partial run"
        scope = f"{part}, {len(results.cases):,} of {counted(len(results.suite.cases), 'case')}"
    else:
        scope = counted(len(results.cases), "case") if results.cases else "no cases"
    line = headline(scope, ", ".join(parts))
    return line if results.counts.keys() - {Status.SKIPPED, Status.ERROR} else f"{line}; nothing was compared"

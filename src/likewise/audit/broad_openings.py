"""Converters, and tolerances on pictures, that hide planted faults. No text map reaches what they see."""

import re
from collections.abc import Iterator

from likewise.audit.faults import other_char, spread
from likewise.audit.findings import Remark
from likewise.channels.files.scope import comparator_at
from likewise.channels.opened.converter import converted
from likewise.channels.opened.streams import opened_streams
from likewise.core.case import Case, Comparator, Compare
from likewise.core.content import Content
from likewise.core.observation import Entry, Observation
from likewise.core.text import counted, visible
from likewise.judge.comparators.packed.opening import Refused
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import SideRun, observe
from likewise.run.plan import Plan

_MOST_FAULTS, _MOST_OUTPUTS = 8, 3


def broad_openings(plan: Plan, workspace: Workspace, case: Case, seen: Observation) -> Iterator[Remark]:
    if not seen.opened_by or case.sampled:
        return
    for name, entry, comparator, compare in _outputs(case, seen):
        tolerance = comparator.options.get("tolerance", compare.tolerance)
        if tolerance and entry.form == "image":
            from likewise.judge.comparators.packed.image import forgiven_tenths

            hidden, planted = forgiven_tenths(entry.content, tolerance)
            if 2 * hidden > planted:
                values = f"{hidden:,} of {counted(planted, 'value')} in {visible(name)}"
                yield Remark("broad-tolerance", f"the tolerance hides {values} being off by a tenth")
    if any(rule.kind == "converter" for rule in case.rules):
        raw = observe(workspace, plan.setup, plan.ref, _without_converters(case))
        yield from _blind_converters(SideRun(workspace, plan.setup, plan.ref, case), raw)


def _blind_converters(run: SideRun, raw: Observation) -> Iterator[Remark]:
    """Only text is tried: most bytes of a binary format may rightly not matter."""
    texts = [
        (name, entry.content, comparator.through)
        for name, entry, comparator, _ in _outputs(run.case, raw)
        if comparator.through and isinstance(entry.content, bytes) and b"\0" not in entry.content
    ]
    for name, text, rule in spread(texts, _MOST_OUTPUTS):
        places = spread([match.start() for match in re.finditer(rb"[0-9A-Za-z]", text)], _MOST_FAULTS)
        if whole := places and _printed(run, rule.subject, text):
            hidden = sum(_printed(run, rule.subject, _changed(text, at)) == whole for at in places)
            if 2 * hidden > len(places):
                faults = f"{hidden} of {counted(len(places), 'fault')} planted in {name}"
                yield Remark("broad-mask", visible(f"the converter {rule.subject} ({rule.place}) hides {faults}"))


def _outputs(case: Case, seen: Observation) -> Iterator[tuple[str, Entry, Comparator, Compare]]:
    """Each stream and file that has a comparator of its own, and the `compare` that holds for it."""
    for name, (channel, step, own) in opened_streams(case).items():
        if step < len(seen.steps):
            printed = Entry("file", 0, getattr(seen.steps[step], channel))
            yield name, seen.opened.get(name, printed), own, case.compare_of(case.steps[step])
    for path, entry in (seen.files | seen.opened).items():
        if entry.kind == "file" and (comparator := comparator_at(case.compare.formats, path)):
            yield path, entry, comparator, case.compare


def _without_converters(case: Case) -> Case:
    def plain(field: object) -> object:
        return Comparator() if isinstance(field, Comparator) and field.through else field

    formats = tuple(
        each._replace(comparator=Comparator()) if each.comparator.through else each for each in case.compare.formats
    )
    steps = []
    for step in case.steps:
        own = case.compare_of(step)
        steps.append(step._replace(compare=step.compare | {"stdout": plain(own.stdout), "stderr": plain(own.stderr)}))
    return case._replace(steps=tuple(steps), compare=case.compare._replace(formats=formats))


def _printed(run: SideRun, command: str, text: bytes) -> Content | None:
    try:
        return converted(run, command, text)
    except Refused:
        return None


def _changed(text: bytes, at: int) -> bytes:
    return text[:at] + other_char(chr(text[at])).encode() + text[at + 1 :]

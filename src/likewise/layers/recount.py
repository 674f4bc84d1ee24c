"""The recount layer: from archived transcripts to the figures in the rows."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.text import counted, some_of
from likewise.layers.findings import Answer, Gap, Layer, unanswered
from likewise.layers.rows import Row, is_number, require_field, same_value
from likewise.layers.run_folders import ask_about_each, folder_of, other_folders, runs_of, stays_inside
from likewise.layers.trysquare import consumed_tokens, empty_run_notes, read_transcript, without_empty_runs
from likewise.suite.sections.layer_settings import Conditions, LayersSettings
from likewise.workers.pool import Pool


class _Count(NamedTuple):
    """A run's figures as they were `published`, and as its transcript has `held` them. None is an absent figure."""

    row: Row
    published: tuple[Hashable, ...]
    held: tuple[Hashable, ...]
    gaps: list[Gap]


def recount(settings: LayersSettings, rows: list[Row], pool: Pool) -> Layer:
    section = settings.recount
    assert section
    archive = runs_of(settings.folder / section.archive)
    for row in rows:
        if not stays_inside(row.id):
            raise LikewiseError(f"{row.place}: the id {row.id!r} does not name a folder inside the archive")
    folders = {row.id: folder_of(archive, row.id, row.cell) for row in rows}
    try:
        strays = other_folders(archive, folders.values())
    except OSError as error:
        raise LikewiseError(
            f"{section.place}: the archive {section.archive} cannot be read: {error.strerror}"
        ) from None
    rows, empty = without_empty_runs(rows)
    disowned = [gap for row in empty if (gap := _disowned_result(row, folders.pop(row.id)))]
    if section.command:
        answers = ask_about_each(folders, section.command, settings.folder, section.timeout, pool)
    else:
        answers = {run: _sums(folder) for run, folder in folders.items()}
    read = [(row, answer) for row in rows if isinstance(answer := answers[row.id], dict)]
    fields = {
        name: field for name, field in section.figures.items() if any(got.get(name) is not None for _, got in read)
    }
    for field in fields.values():
        require_field(rows, field)
    absent = None if section.command else 0  # a key that other transcripts have is, in this one, a sum of nothing
    counts = [_count(row, fields, dict.fromkeys(fields, absent) | got) for row, got in read if fields]
    differing = [count for count in counts if count.gaps]
    rings = _harmless_rings(differing, settings.aggregate.valid if settings.aggregate else ())
    crossed = {count.row.id for ring in rings for count in ring}
    blocking = [count for count in differing if count.row.id not in crossed]
    notes = [*map(_ring_note, rings), *empty_run_notes(empty)]
    if strays:
        notes.append(f"no row for {counted(len(strays), 'folder')} of the archive: {some_of(strays)}")
    return Layer(
        "recount",
        compared=len(counts) + len(disowned),
        matched=len(counts) - len(differing),
        gaps=(*_gaps_with_owners(blocking, rows, fields), *disowned),
        out_of_scope=tuple(name for name in section.figures if read and name not in fields),
        unchecked=unanswered(answers),
        notes=tuple(notes),
    )


def _sums(folder: Path) -> Answer:
    try:
        return read_transcript(folder).figures
    except LikewiseError as error:
        return str(error)


def _disowned_result(row: Row, folder: Path) -> Gap | None:
    """A gap for a run that was published as empty, if its transcript shows that it was not."""
    figures = _sums(folder)
    if isinstance(figures, str) or not consumed_tokens(figures):
        return None
    return Gap(row.id, "tokens", published="none", recomputed=f"{figures['input']} in, {figures['output']} out")


def _key(value: Any) -> Hashable:
    """A figure in hashable form, so that a run's owner is found without comparing every pair."""
    return value if value is None or (is_number(value) and value == value) else json.dumps(value, sort_keys=True)


def _published_keys(row: Row, fields: dict[str, str]) -> tuple[Hashable, ...]:
    return tuple(_key(row.get(field)) for field in fields.values())


def _count(row: Row, fields: dict[str, str], figures: dict[str, Any]) -> _Count:
    gaps = []
    for name, field in fields.items():
        gap = Gap(row.id, name, published=row.get(field), recomputed=figures[name])
        if gap.recomputed is None:
            gaps.append(gap._replace(note="returned for other runs, but not for this one"))
        elif not same_value(row.record.get(field, gap.published), gap.recomputed):  # a CSV's 007 may be meant as text
            gaps.append(gap)
    held = tuple(_key(figures[name]) for name in fields)
    return _Count(row=row, published=_published_keys(row, fields), held=held, gaps=gaps)


def _harmless_rings(differing: list[_Count], valid: Conditions) -> list[list[_Count]]:
    """Runs of one cell and validity, each of which holds the figures of the next, and the last those of the first."""
    groups: dict[tuple[str, bool], list[_Count]] = defaultdict(list)
    held = {count.held for count in differing}
    for count in differing:
        if count.published in held and None not in count.held:
            groups[count.row.cell, count.row.is_valid(valid)].append(count)
    return [ring for group in groups.values() for ring in _rings(group)]


def _rings(group: list[_Count]) -> Iterator[list[_Count]]:
    """Finds rings by walking from what a run holds to a run that it was published for. Each run is used once."""
    unused: dict[Hashable, list[_Count]] = defaultdict(list)
    for count in reversed(group):
        unused[count.published].append(count)
    for first in group:
        path: list[_Count] = []
        steps: dict[Hashable, int] = {}
        while True:
            at = path[-1].held if path else first.published
            if at in steps:
                ring, path = path[steps[at] :], path[: steps[at]]
                for count in ring:
                    del steps[count.published]
                yield ring
            elif unused[at]:
                steps[at] = len(path)
                path.append(unused[at].pop())
            elif path:
                del steps[path.pop().published]
            else:
                break


def _ring_note(ring: list[_Count]) -> str:
    pairs = zip(ring, ring[1:] + ring[:1], strict=True)
    crossings = ", ".join(f"{holder.row.id} holds the figures of {owner.row.id}" for holder, owner in pairs)
    return f"crossed labels within {ring[0].row.cell}, which affect no aggregate: {crossings}"


def _gaps_with_owners(blocking: list[_Count], rows: list[Row], fields: dict[str, str]) -> Iterator[Gap]:
    blocked = {count.row.id for count in blocking}
    owners: dict[Hashable, list[str]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.id not in blocked):  # a run that also differs is the likelier owner
        owners[_published_keys(row, fields)].append(row.id)
    for count in blocking:
        if None in count.held or count.held not in owners:
            yield from count.gaps
        else:
            note = f"crossed labels: holds the figures published for {some_of(owners[count.held])}"
            yield from (gap._replace(note=note) for gap in count.gaps)

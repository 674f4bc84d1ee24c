"""Markdown that fits in a pull request comment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from likewise.core.text import counted
from likewise.report import markdown_text as md
from likewise.report.export.excerpt import excerpt, short_line
from likewise.report.export.view import Item, Section

_ROOM = 59_000  # bytes; what remains of 60,000 is for saying what was left out
_MOST_LINES = 40
_MOST_LISTED = 30


class _Rank(IntEnum):
    """What gets room first."""

    SUMMARY = auto()
    CHANGES = auto()
    TABLE = auto()
    REMARKS = auto()
    CAUSE = auto()
    EXCUSED = auto()


class _Part(NamedTuple):
    """Kept or left out whole. It stands for `amount` of `noun`."""

    rank: _Rank
    text: str
    noun: str
    amount: int = 1


def markdown_report(sections: Sequence[Section]) -> str:
    parts = []
    if changes := [change for section in sections for change in section.changes]:
        listed = _list("## Changes since the committed ledger", changes)
        parts.append(_Part(_Rank.CHANGES, listed, "change", len(changes)))
    parts += [part for section in sections for part in _parts(section)]
    room, kept, left_out = _ROOM, {}, Counter[str]()
    for at, part in sorted(enumerate(parts), key=lambda pair: pair[1].rank):
        if (size := len(part.text.encode()) + 2) <= room:
            room, kept[at] = room - size, part.text
        else:
            left_out[part.noun] += part.amount
    texts = [kept[at] for at in sorted(kept)]
    if left_out:
        missing = ", ".join(counted(count, noun) for noun, count in left_out.items())
        texts.append(f"**Left out for lack of room:** {missing}. The report from `--html` has no such limit.")
    return "\n\n".join(texts) + "\n"


def _parts(section: Section) -> Iterator[_Part]:
    outcome = {0: "passed", 1: "failed"}.get(section.exit_status, "could not decide")
    head = [f"## likewise {_text(section.name)}: {outcome}", _text(section.summary)]
    if section.sides and any(section.sides) and any(item.blocks for item in section.items):
        old, new = (md.code(short_line(side)) for side in section.sides)
        head.append(f"In a diff, `-` is {old} and `+` is {new}.")
    yield _Part(_Rank.SUMMARY, "\n\n".join(head), "stage")
    causes: dict[object, list[Item]] = {}
    for item in section.items:
        if item.exit_status:
            causes.setdefault(item.group or (item.status, item.reason or item.id), []).append(item)
    for items in sorted(causes.values(), key=len, reverse=True):
        yield _Part(_Rank.CAUSE, _cause(items), "failure", len(items))
    if excused := [f"{item.id} ({item.status}): {item.reason}" for item in section.items if item.excused]:
        yield _Part(_Rank.EXCUSED, _list("### Excused", excused), "excused item", len(excused))
    for title, rows in section.tables.items():
        header, *body = ([_text(cell) for cell in row] for row in rows)
        yield _Part(_Rank.TABLE, "\n".join([f"### {_title(title)}", "", *md.table(header, body)]), "table")
    for title, lines in section.remarks.items():
        yield _Part(_Rank.REMARKS, _list(f"### {_title(title)}", lines), "remark", len(lines))


def _cause(items: list[Item]) -> str:
    """The first in full, and the others by name."""
    first, *others = items
    title = first.group[1] if first.group else first.reason if others else ""
    lines = [
        f"### {_text(title or first.id)}" + f" ({len(items):,})" * bool(others),
        f"{md.code(short_line(first.id))} **{_text(first.status)}**"
        + f" at {md.code(short_line(str(first.place)))}" * bool(first.place.file),
    ]
    if first.text:
        lines.append(md.block(excerpt(first.text, _MOST_LINES), "diff"))
    if others:
        names = ", ".join(md.code(short_line(item.id)) for item in others[:_MOST_LISTED])
        lines.append(f"Also: {names}" + f" and {len(others) - _MOST_LISTED:,} more" * (len(others) > _MOST_LISTED))
    return "\n\n".join(lines)


def _list(heading: str, lines: Sequence[str]) -> str:
    shown = [f"- {_text(line)}" for line in lines[:_MOST_LISTED]]
    rest = [f"- and {len(lines) - _MOST_LISTED:,} more"] * (len(lines) > _MOST_LISTED)
    return "\n".join([heading, "", *shown, *rest])


def _title(title: str) -> str:
    return _text(title[:1].upper() + title[1:])


def _text(line: str) -> str:
    return md.text(short_line(line))

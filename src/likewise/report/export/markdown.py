"""Markdown that fits in a pull request comment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from likewise.core.text import counted
from likewise.report import markdown_text as md
from likewise.report.export.view import Item, Section, excerpt, short_line
from likewise.report.wording import at_most

_ROOM = 59_000  # bytes; what remains of 60,000 is for saying what was left out
_MOST_LINES = 40
_MOST_LISTED = 30
_KINDS = ("stage", "change", "table", "remark", "failure", "excused item")  # in the order that they get room


class _Part(NamedTuple):
    """A text that is kept or left out whole. It tells of `amount` things of one kind."""

    kind: str
    text: str
    amount: int = 1


def markdown_report(sections: Sequence[Section]) -> str:
    parts = [part for section in sections if section.leads for part in _parts(section)]
    if changes := [change for section in sections for change in section.changes]:
        parts.append(_Part("change", _list("## Changes since the committed ledger", changes), len(changes)))
    parts += [part for section in sections if not section.leads for part in _parts(section)]
    room, kept, left_out = _ROOM, {}, Counter[str]()
    for at, part in sorted(enumerate(parts), key=lambda pair: _KINDS.index(pair[1].kind)):
        if (size := len(part.text.encode()) + 2) <= room:
            room, kept[at] = room - size, part.text
        else:
            left_out[part.kind] += part.amount
    texts = [kept[at] for at in sorted(kept)]
    if left_out:
        missing = ", ".join(counted(count, kind) for kind, count in left_out.items())
        texts.append(f"**Left out for lack of room:** {missing}. The report from `--html` has no such limit.")
    return "\n\n".join(texts) + "\n"


def _parts(section: Section) -> Iterator[_Part]:
    outcome = {0: "passed", 1: "failed"}.get(section.exit_status, "could not decide")
    head = [f"## likewise {_text(section.name)}: {outcome}", _text(section.summary)]
    head += [f"> **{_text(short_line(alert))}**" for alert in at_most(section.alerts, _MOST_LISTED)]
    if section.sides and any(section.sides) and any(item.blocks for item in section.items):
        old, new = map(_code, section.sides)
        head.append(f"In a diff, `-` is {old} and `+` is {new}.")
    yield _Part("stage", "\n\n".join(head))
    causes: dict[object, list[Item]] = {}
    for item in section.items:
        if item.exit_status:
            causes.setdefault(item.group or (item.status, item.reason or item.id), []).append(item)
    for items in sorted(causes.values(), key=len, reverse=True):
        yield _Part("failure", _cause(items), len(items))
    if excused := [f"{item.id} ({item.status}): {item.reason}" for item in section.items if item.excused]:
        yield _Part("excused item", _list("### Excused", excused), len(excused))
    for title, rows in section.tables.items():
        header, *body = ([_text(cell) for cell in row] for row in rows)
        yield _Part("table", "\n".join([f"### {_title(title)}", "", *md.table(header, body)]))
    for title, lines in section.remarks.items():
        yield _Part("remark", _list(f"### {_title(title)}", lines), len(lines))


def _cause(items: list[Item]) -> str:
    """Failures with one cause: the first in full, and the others by name."""
    first, *others = items
    title = first.group[1] if first.group else first.reason if others else ""
    count = f" ({len(items):,})" if others else ""
    place = f" at {_code(str(first.place))}" if first.place.file else ""
    lines = [f"### {_text(title or first.id)}{count}", f"{_code(first.id)} **{_text(first.status)}**{place}"]
    if first.text:
        lines.append(md.block(excerpt(first.text, _MOST_LINES), "diff"))
    if others:
        more = f" and {len(others) - _MOST_LISTED:,} more" if others[_MOST_LISTED:] else ""
        lines.append(f"Also: {', '.join(_code(item.id) for item in others[:_MOST_LISTED])}{more}")
    return "\n\n".join(lines)


def _list(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([heading, "", *(f"- {_text(line)}" for line in at_most(lines, _MOST_LISTED))])


def _title(title: str) -> str:
    return _text(title[:1].upper() + title[1:])


def _text(line: str) -> str:
    return md.text(short_line(line))


def _code(line: str) -> str:
    return md.code(short_line(line))

"""Markdown that fits in a pull request comment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from likewise.core.text import counted
from likewise.report import markdown_text as md
from likewise.report.export.groups import ItemGroup, groups_of
from likewise.report.export.view import Section, bounds_text, diff_text, excerpt
from likewise.report.wording import KINDS, at_most, shortened

_ROOM = 59_000  # bytes; what remains of 60,000 is for saying what was left out
_MOST_LINES = 40
_MOST_LISTED = 30
_KINDS = (
    "stage",
    "change",
    "table",
    "remark",
    "failure",
    "further cause",
    "excused item",
)  # in the order that they get room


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
    head += [f"> **{_text(shortened(alert))}**" for alert in at_most(section.alerts, _MOST_LISTED)]
    if section.sides and any(section.sides) and any(item.blocks for item in section.items):
        old, new = map(_code, section.sides)
        head.append(f"In a diff, `-` is {old} and `+` is {new}.")
    failing = [group for group in groups_of(section, by_reason=True) if group.items[0].exit_status]
    if any(group.items[0].accept for group in failing):
        kinds = "; ".join(f"`{kind}`, {meaning}" for kind, meaning in KINDS.items())
        head.append(f"`likewise accept` takes the kind of a difference with `--as`: {kinds}. The first is the default.")
    yield _Part("stage", "\n\n".join(head))
    told, shown = set[int](), set[int]()
    for group in failing:
        untold = set(map(id, group.items)) - told  # a case with several causes is one failure
        text = _cause(group, is_repeat=id(group.items[0]) in shown)
        told |= untold
        shown.add(id(group.items[0]))
        yield _Part("failure" if untold else "further cause", text, len(untold) or 1)
    if excused := [f"{item.id} ({item.status}): {item.reason}" for item in section.items if item.excused]:
        yield _Part("excused item", _list("### Excused", excused), len(excused))
    for title, rows in section.tables.items():
        yield _Part("table", _table(section, title, rows))
    for title, lines in section.remarks.items():
        yield _Part("remark", _list(f"### {_title(title)}", lines), len(lines))


def _table(section: Section, title: str, rows: list[list[str]]) -> str:
    def cell(row: str, column: str, text: str) -> str:
        interval, dispute = section.intervals.get(row, {}).get(column), section.disputes.get((row, column))
        if interval and (bounds := bounds_text(interval)):
            text += f" ({bounds})"
        return _text(text) + (f" **{dispute.status}**: {_text(dispute.detail)}" if dispute else "")

    header, *body = rows
    cells = [[cell(row[0], column, text) for column, text in zip(header, row, strict=False)] for row in body]
    legend = ["", _text(section.legend)] if section.legend else []
    return "\n".join([f"### {_title(title)}", "", *md.table(list(map(_text, header)), cells), *legend])


def _cause(group: ItemGroup, *, is_repeat: bool) -> str:
    """Failures with one cause: the first in full, or only its part with that cause, and the others by name."""
    first, *others = group.items
    title = group.title if first.causes or others else first.id
    count = f" ({group.size:,})" if group.size > 1 else ""
    place = f" at {_code(str(first.place))}" if first.place.file else ""
    label = f", in group {_code(group.cause.id)}" if group.cause.id else ""
    lines = [f"### {_text(title)}{count}", f"{_code(first.id)} **{_text(first.status)}**{place}{label}"]
    if text := "\n".join(diff_text(group.hunk_of(first))) or ("" if is_repeat else first.text):
        lines.append(md.block("\n".join(filter(None, [excerpt(text, _MOST_LINES), first.key])), "diff"))
    if others:
        more = f" and {len(others) - _MOST_LISTED:,} more" if others[_MOST_LISTED:] else ""
        lines.append(f"Also: {', '.join(_code(item.id) for item in others[:_MOST_LISTED])}{more}")
    if first.events[1:]:
        lines.append(f"Events: {', '.join(map(_text, at_most(first.events, _MOST_LISTED)))}")
    if group.note:
        lines.append(_text(group.note))
    if accept := group.accept or first.accept:
        lines += [f"To accept {'the group' if group.accept else _code(first.id)}:", md.block(accept, "sh")]
    return "\n\n".join(lines)


def _list(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([heading, "", *(f"- {_text(line)}" for line in at_most(lines, _MOST_LISTED))])


def _title(title: str) -> str:
    return _text(title[:1].upper() + title[1:])


def _text(line: str) -> str:
    return md.text(shortened(line))


def _code(line: str) -> str:
    return md.code(shortened(line))

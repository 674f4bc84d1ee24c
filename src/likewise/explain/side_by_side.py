"""Two screens next to each other, with what cannot be seen in plain text spelt out."""

from collections.abc import Iterator
from itertools import zip_longest

from likewise.core.text import counted, to_bytes, visible, width_of
from likewise.core.verdict import DiffLine
from likewise.explain.diff import trim
from likewise.explain.spelling import spelt, twins_in
from likewise.judge.comparators.screen import Row, Screen

_CONTEXT = 2
_MOST_ROWS = 20_000


def side_by_side(ref: Screen, port: Screen, limit: int | None) -> tuple[DiffLine, ...]:
    """Both screens, row by row. Rows that differ have the sign `!`, and equal ones give way to them."""
    facts = [
        DiffLine("@", visible(f"{name}: {old or 'none'} in the reference, {new or 'none'} in the port"))
        for name in ref.facts | port.facts
        if (old := ref.facts.get(name)) != (new := port.facts.get(name))
    ]
    pairs = list(zip_longest(ref.rows, port.rows, fillvalue=Row()))
    differing = [at for at, (old, new) in enumerate(pairs) if old != new]
    room = max((_MOST_ROWS if limit is None else limit) - len(facts) - 1, 2)
    shown = list(range(len(pairs)))
    if len(pairs) + len(differing) > room:
        near = {at + step for at in differing[:room] or [len(pairs) - 1] for step in range(-_CONTEXT, _CONTEXT + 1)}
        shown = sorted(at for at in near if 0 <= at < len(pairs))[:room]
    digits = len(str(len(pairs)))
    width = max([len("reference"), *(width_of(_spelt(*pairs[at])) for at in shown)])
    lines, last = [DiffLine("@", f"{'':{digits}} {'reference':{width}} | port")] if shown else [], -1
    for at in shown:
        group = [DiffLine("@", "...")] if at > last + 1 else []
        group += _lines(f"{at + 1:{digits}} ", *pairs[at], width)
        if differing and last >= differing[0] and len(lines) + len(group) > room + 1:
            break
        lines += group
        last = at
    if rest := sum(at > last for at in differing):
        facts.append(DiffLine("@", f"{counted(rest, 'more differing row')} not shown", kind="cut"))
    return (*lines, *facts)


def _lines(number: str, ref: Row, port: Row, width: int) -> Iterator[DiffLine]:
    old, new = _spelt(ref, port), _spelt(port, ref)
    left = number + old + " " * (width - width_of(old)) + " | "
    head, old_end, _, new_end = trim(old, new)
    spans = (len(number) + head, len(number) + old_end), (len(left) + head, len(left) + new_end)
    marks = tuple((start, end) for start, end in spans if start < end)
    yield DiffLine(" " if ref == port else "!", (left + new).rstrip(" "), marks)
    if ref.styles != port.styles:
        column = next(at for at in sorted(_edges(ref) | _edges(port)) if _style_at(ref, at) != _style_at(port, at))
        styles = f"{_style_at(ref, column)} in the reference, {_style_at(port, column)} in the port"
        yield DiffLine("@", f"{' ' * len(number)}column {column}: {styles}")


def _edges(row: Row) -> set[int]:
    return {column for first, last, _ in row.styles for column in (first, last + 1)}


def _style_at(row: Row, column: int) -> str:
    return next((style for first, last, style in row.styles if first <= column <= last), "plain")


def _spelt(row: Row, other: Row) -> str:
    return spelt(" ", row.text, twins=twins_in(row.text, [other.text])).text


def as_lines(screen: Screen) -> bytes:
    """A screen as text with a line for each row, style and fact, to be sorted by cause."""
    lines = [row.text for row in screen.rows]
    lines += [
        f"{style} from {first} to {last} in {at}"
        for at, row in enumerate(screen.rows)
        for first, last, style in row.styles
    ]
    return to_bytes(
        "".join(f"{line}\n" for line in [*lines, *(f"{name}: {fact}" for name, fact in screen.facts.items())])
    )

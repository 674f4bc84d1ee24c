"""The one differ. It gathers the rows to show, a piece of the content at a time, and then spells them."""

import io
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice, zip_longest
from typing import BinaryIO

from likewise.core.content import MB, Blob, Content, chunks_of, open_content, read_content
from likewise.core.text import counted, to_text
from likewise.core.verdict import DiffLine
from likewise.explain.spelling import Spans, spelt, twins_in, with_key

_CONTEXT = 2
_PIECE_BYTES, _PIECE_LINES = 4 * MB, 110_000
_MOST_BYTES, _MOST_LINES = 32 * MB, 250_000  # even a whole diff has to fit in memory
_MOST_MARKED = 2000  # rows: marking costs far more than listing
_WINDOW = 160
_LEAST_CLIPPED = 12  # characters: saying that fewer are left out would take more

_Change = tuple[int, int, int, int]  # start and end in the reference, then in the port
_Row = tuple[str, str, str | None]  # a sign or a remark's kind, text, and the line it is set against


def diff_lines(ref: Content, port: Content, limit: int | None) -> tuple[DiffLine, ...]:
    """The diff in at most `limit` lines, then what is left out, and a key. Empty only for equal contents."""
    if ref == port:
        return ()
    sizes = f"ref {counted(len(ref), 'byte')}, port {counted(len(port), 'byte')}"
    if any(isinstance(content, Blob) and not content.path for content in (ref, port)):
        return (DiffLine("@", f"too large to have been kept: {sizes}"),)
    room = _MOST_LINES if limit is None else limit
    if b"\0" in read_content(ref, 8192) or b"\0" in read_content(port, 8192):
        return (DiffLine("@", f"binary, by offset in hex: {sizes}"), *_hex_diff(ref, port, room - 1))
    with open_content(ref) as ref_file, open_content(port) as port_file:
        rows = _gather(ref_file, port_file, room, _MOST_BYTES if limit is None else _PIECE_BYTES)
    return with_key(list(_spell_rows(rows, whole=limit is None)))


def _shared(a: Sequence[object], b: Sequence[object]) -> int:
    """The length of the common head. Comparing slices keeps the loop in C."""
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low


def trim(a: Sequence[object], b: Sequence[object]) -> _Change:
    """The part of each that lies between their common head and their common tail."""
    head = _shared(a, b)
    tail = _shared(a[head:][::-1], b[head:][::-1])
    return head, len(a) - tail, head, len(b) - tail


def changes_between(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[_Change]:
    i, a_end, j, b_end = trim(a, b)
    # What only one side has cannot match, and without it most diffs need no search.
    in_b = set(b[j:b_end])
    numbers = {item: number for number, item in enumerate(dict.fromkeys(x for x in a[i:a_end] if x in in_b))}
    a_at = [at for at in range(i, a_end) if a[at] in numbers]
    b_at = [at for at in range(j, b_end) if b[at] in numbers]
    changes = []
    for x, y, size in _matches([numbers[a[at]] for at in a_at], [numbers[b[at]] for at in b_at]):
        for next_i, next_j in zip(a_at[x : x + size], b_at[y : y + size], strict=True):
            if next_i > i or next_j > j:
                changes.append((i, next_i, j, next_j))
            i, j = next_i + 1, next_j + 1
    return [*changes, (i, a_end, j, b_end)] if i < a_end or j < b_end else changes


def _matches(a: list[int], b: list[int]) -> Sequence[tuple[int, int, int]]:
    if a == b:
        return [(0, 0, len(a))]
    if len(a) * len(b) <= 900:  # too small to repay importing rapidfuzz
        from difflib import SequenceMatcher

        return SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
    from rapidfuzz.distance import Indel, Levenshtein

    slices, cutoff = max(len(a), len(b)) // 5000 + 1, 12_000
    if slices > 1 and (edits := Levenshtein.distance(a, b, score_cutoff=cutoff)) <= cutoff:
        return [(m.a, m.b, m.size) for m in Levenshtein.opcodes(a, b, score_hint=edits).as_matching_blocks()]
    # Past the cutoff, matching slice against slice is quick and still true, though the diff may be longer.
    a_step, b_step = len(a) // slices + 1, len(b) // slices + 1
    return [
        (i + m.a, j + m.b, m.size)
        for i, j in zip(range(0, len(a), a_step), range(0, len(b), b_step), strict=False)
        for m in Indel.opcodes(a[i : i + a_step], b[j : j + b_step]).as_matching_blocks()
    ]


def _skip_shared(ref: BinaryIO, port: BinaryIO) -> int | None:
    """Move both files to a little before their next difference. Gives the lines passed, or None if there is none."""
    lines, before = 0, b""
    while True:
        a, b = ref.read(MB // 4), port.read(MB // 4)
        if a != b:
            break
        if not a:
            return None
        lines, before = lines + a.count(b"\n"), a
    head = a[: _shared(a, b)]
    kept = b"\n".join((before + head).rsplit(b"\n", _CONTEXT + 1)[-_CONTEXT - 1 :])
    ref.seek(len(head) - len(kept) - len(a), io.SEEK_CUR)
    port.seek(len(head) - len(kept) - len(b), io.SEEK_CUR)
    return lines + head.count(b"\n") - kept.count(b"\n")


def _peek_lines(file: BinaryIO) -> tuple[list[bytes], bool]:
    """The next lines, and whether they are the last. A line longer than a piece comes in parts."""
    data = file.read(_PIECE_BYTES + 1)
    file.seek(-len(data), io.SEEK_CUR)
    lines = list(islice(io.BytesIO(data), _PIECE_LINES))
    if len(data) > _PIECE_BYTES and len(lines) > _CONTEXT + 1:
        lines.pop()
    return lines, len(data) <= _PIECE_BYTES and sum(map(len, lines)) == len(data)


def _gather(ref: BinaryIO, port: BinaryIO, room: int, most_bytes: int) -> list[_Row]:
    rows: list[_Row] = []
    a_line = b_line = 1
    left_out, unread = 0, False
    while (skipped := _skip_shared(ref, port)) is not None:
        if unread := bool(left_out) or sum(len(text) for _, text, _ in rows) > most_bytes:
            break
        a_line, b_line = a_line + skipped, b_line + skipped
        (a, a_ends), (b, b_ends) = _peek_lines(ref), _peek_lines(port)
        changes = changes_between(a, b)
        i, a_end, j, b_end = changes[-1]
        if not (a_ends and b_ends) and (a_end, b_end) == (len(a), len(b)) and 2 * max(i, j) > max(a_end, b_end):
            del a[i:], b[j:], changes[-1]  # this change may only be where the piece stops: it starts the next one
            a_ends = b_ends = False
        done = 0
        for index, (i, a_end, j, b_end) in enumerate(changes):
            if left_out:
                left_out += a_end - i + b_end - j
                continue
            lead = min(i - done, _CONTEXT, max(0, room - len(rows) - 3))
            x, y = a_line + i - lead, b_line + j - lead
            place = f"line {x}" if x == y else f"ref line {x}, port line {y}"
            position: list[_Row] = (
                [("position", place, None)] if (index == 0 or i - lead > done) and (x, y) != (1, 1) else []
            )
            if room - len(rows) - len(position) < 2:
                left_out += a_end - i + b_end - j
                continue
            rows += position + [(" ", to_text(line), None) for line in a[i - lead : i]]
            free = room - len(rows)  # a block too long for it is shared fairly between the sides
            old = list(map(to_text, a[i : min(a_end, i + max(free // 2, free - (b_end - j)))]))
            new = list(map(to_text, b[j : min(b_end, j + free - len(old))]))
            left_out = a_end - i - len(old) + b_end - j - len(new)
            for sign, lines, partners, last in (("-", old, new, a_ends), ("+", new, old, b_ends)):
                rows += [(sign, line, other) for line, other in zip_longest(lines, partners[: len(lines)])]
                to_come = len(new) if sign == "-" else 0
                if last and lines and not lines[-1].endswith("\n") and len(rows) + to_come < room:
                    rows.append(("@", "no newline at the end", None))
            following = changes[index + 1][0] if index + 1 < len(changes) else len(a)
            done = a_end if left_out else min(a_end + _CONTEXT, following, a_end + room - len(rows))
            rows += [(" ", to_text(line), None) for line in a[a_end:done]]
        a_line, b_line = a_line + _pass_lines(ref, a), b_line + _pass_lines(port, b)
    if left_out:
        after = ", and more after" if unread else ""
        rows.append(("cut", f"{counted(left_out, 'more changed line')} not shown{after}", None))
    elif unread:
        rows.append(("cut", f"more differences from byte {ref.tell():,} of the reference on are not shown", None))
    return rows


def _pass_lines(file: BinaryIO, lines: list[bytes]) -> int:
    file.seek(sum(map(len, lines)), io.SEEK_CUR)
    return len(lines) - bool(lines and not lines[-1].endswith(b"\n"))


@lru_cache(maxsize=64)
def _marks(old: str, new: str) -> tuple[Spans, Spans]:
    """The spans that changed, if the lines have enough in common. Words go first, since letters match by chance."""
    changes = [trim(old, new)]
    if len(old) + len(new) < 100_000:
        a, b = (re.findall(r"(?s)\w+|.", line) for line in (old, new))
        a_at, b_at = ([0, *accumulate(map(len, words))] for words in (a, b))
        changes = []
        for i, a_end, j, b_end in changes_between(a, b):
            x, y = a_at[i], b_at[j]
            i, a_end, j, b_end = trim(old[x : a_at[a_end]], new[y : b_at[b_end]])
            changes.append((x + i, x + a_end, y + j, y + b_end))
    kept = len(old) - sum(end - start for start, end, _, _ in changes) - (old[-1:] == new[-1:] == "\n")
    if 2 * kept < min(len(old.strip()), len(new.strip())) or kept == 0:
        return (), ()
    return tuple(c[:2] for c in changes if c[0] < c[1]), tuple(c[2:] for c in changes if c[2] < c[3])


def _spell_rows(rows: list[_Row], *, whole: bool) -> Iterator[DiffLine]:
    """Make rows printable, so that no two lines that differ read the same."""
    unended = {text + "\n" for sign, text, _ in rows if sign in "-+" and not text.endswith("\n")}
    rivals = {sign: [text[:1000] for side, text, _ in rows[:80] if side == other] for sign, other in ("-+", "+-")}
    for index, (sign, text, partner) in enumerate(rows):
        marks: Spans = ()
        if partner is not None and index < _MOST_MARKED:
            marks = _marks(text, partner)[0] if sign == "-" else _marks(partner, text)[1]
        shown = text if sign != " " and text in unended else text.removesuffix("\n")
        sign, kind = ("@", sign) if sign in ("position", "cut") else (sign, "")
        if not whole and len(shown) > _WINDOW + 40:
            kind = "cut"
            shown, marks, partner = _window(shown, marks, partner)
        twins = set[str]()
        if sign in "-+" and not shown.isascii():
            twins = twins_in(shown, [partner or "", *(rivals[sign] if index < 80 else ())])
        yield spelt(sign, shown, _clip(marks, 0, len(shown)), twins)._replace(kind=kind)


def _clip(marks: Spans, start: int, end: int, shift: int = 0) -> Spans:
    return tuple((max(x, start) + shift, min(y, end) + shift) for x, y in marks if x < end and y > start)


def _window(text: str, marks: Spans, partner: str | None) -> tuple[str, Spans, str | None]:
    start = _shared(text, partner or "") - _WINDOW // 4
    end = max(start, 0) + _WINDOW
    start, end = start if start > _LEAST_CLIPPED else 0, end if len(text) - end > _LEAST_CLIPPED else len(text)
    before = f"[{start:,} more]..." if start else ""
    after = f"...[{len(text) - end:,} more]" if end < len(text) else ""
    marks = _clip(marks, start, min(end, len(text)), len(before) - start)
    return before + text[start:end] + after, marks, partner and before + partner[start:end] + after


def _hex_diff(ref: Content, port: Content, room: int) -> Iterator[DiffLine]:
    for index, (a, b) in enumerate(zip_longest(chunks_of(ref), chunks_of(port), fillvalue=b"")):
        done = 0
        for at in range(_shared(a, b) // 16 * 16, 0 if a == b else max(len(a), len(b)), 16):
            old, new, offset = a[at : at + 16], b[at : at + 16], index * MB + at
            if old == new:
                continue
            lines = [_hex_row(sign, offset, x, y) for sign, x, y in (("-", old, new), ("+", new, old)) if x]
            if at > done and room > 2:
                lines.insert(0, _hex_row(" ", offset - 16, a[at - 16 : at], a[at - 16 : at]))
            room, done = room - len(lines), at + 16
            if room < 0:
                rest = counted(max(len(ref), len(port)) - offset, "byte")
                yield DiffLine(
                    "@", f"more differences not shown, in the {rest} from offset {offset:08x} on", kind="cut"
                )
                return
            yield from lines


def _hex_row(sign: str, offset: int, data: bytes, other: bytes) -> DiffLine:
    start = f"{offset:08x}  "
    letters = "".join([chr(byte) if 32 <= byte < 127 else "." for byte in data])
    changed = [len(start) + 3 * at for at, byte in enumerate(data) if at >= len(other) or byte != other[at]]
    return DiffLine(sign, f"{start}{data.hex(' '):47}  |{letters}|", tuple((at, at + 2) for at in changed if other))

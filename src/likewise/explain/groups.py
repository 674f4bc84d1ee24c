"""The causes of a failure: one for each shape of change in its differences.

They depend on nothing but that case, so a group keeps its id from run to run, whichever other cases run or fail.
"""

import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from likewise.core.case import Case
from likewise.core.content import MB, Blob, Content, read_content, sha256_of
from likewise.core.digest import digest_of
from likewise.core.text import to_bytes, to_text, visible
from likewise.core.verdict import Cause, Difference, DiffLine, Group, Verdict
from likewise.explain.diff import changes_between, diff_lines
from likewise.explain.hints import ONLY_THE_ORDER, is_reordered
from likewise.explain.shapes import TOKEN, Shape, general, member_shapes, shapes_of, vague_shape
from likewise.table import TABLES

_MOST_BYTES = 2 * MB
_MOST_CHANGED_LINES = 5000
_MOST_CAUSES = 40
_EXAMPLE_LINES = 14
_CONTEXT = 2


def causes_of(difference: Difference, case: Case) -> tuple[Cause, ...]:
    """The causes of a difference, from its whole values."""
    if difference.kind == "headers":
        return tuple(_of_headers(difference))
    if difference.kind == "schema":  # it holds nothing of the case, and is mended as a whole
        whole = Shape(
            "schema", difference.summary, (difference.summary, *map(sha256_of, (difference.ref, difference.port)))
        )
        return (_cause(difference.channel, whole),)
    if difference.kind == "body":  # the same change in the reply to another request is the same cause
        difference = difference._replace(summary=difference.summary.partition(": ")[2])
    given = _vocabulary(case)
    path = general(difference.path.partition("/")[2], given) if difference.path else ""
    head = f"{difference.channel} {path}".strip()
    summary = general(difference.summary, given)
    if difference.hint and not (difference.hint.is_mask and _only_spacing(difference)):
        return (_cause(head, Shape("hint", difference.hint.cause, (difference.hint.cause,))),)
    if difference.kind in ("missing", "extra"):
        what = summary.partition(":")[0]
        return (_cause(head, Shape(difference.kind + "-whole", what, (what,))),)
    if difference.channel == "exit" or difference.ref == difference.port:
        # A status or a mode is all that there is to tell, so its number is no mere data.
        if difference.channel == "exit" or len(re.findall(r"\b\d{3,4}\b", difference.summary)) == 2:
            summary = difference.summary
        return (_cause(head, Shape("summary", summary, (summary,))),)
    full_head = f"{head}: {summary}" if summary else head
    found: dict[tuple[str, tuple[str, ...]], Cause] = {}
    for shape, ref, port in _shapes(difference, given):
        if len(found) == _MOST_CAUSES and (shape.kind, shape.tokens) not in found:
            return (*found.values(), _cause(full_head, vague_shape("unsorted")))
        if (shape.kind, shape.tokens) not in found:
            hunk = [line for line in diff_lines(ref, port, _EXAMPLE_LINES) if line.kind != "position"]
            # A class's new member is one cause, whichever call returned it and however deep it lies.
            found[shape.kind, shape.tokens] = _cause(head if shape.is_of_member else full_head, shape, hunk)
    return tuple(found.values())


def _of_headers(difference: Difference) -> Iterator[Cause]:
    """A cause for each header of a reply that differs, whichever request it answered."""
    sides = [to_text(read_content(each)).splitlines(keepends=True) for each in (difference.ref, difference.port)]
    for name in sorted({line.partition(":")[0] for lines in sides for line in lines}):
        old, new = ([line for line in lines if line.startswith(f"{name}:")] for lines in sides)
        if old != new:
            where = "missing in the port" if old else "only in the port"
            shapes = shapes_of(old, new, frozenset(), is_message=False) if old and new else [Shape(where, where)]
            hunk = diff_lines(to_bytes("".join(old)), to_bytes("".join(new)), _EXAMPLE_LINES)
            yield from (_cause(f"response header {visible(name)}", shape, hunk) for shape in shapes)


def _only_spacing(difference: Difference) -> bool:
    """Whether only whitespace differs. That is sorted by hunk, to share its causes with cases where more does."""
    ref, port = ("".join(to_text(read_content(content)).split()) for content in (difference.ref, difference.port))
    return ref == port


def _cause(head: str, shape: Shape, hunk: Sequence[DiffLine] = ()) -> Cause:
    id = digest_of([head, shape.kind, shape.tokens])[-8:]
    return Cause(id, f"{head}: {shape.text}", vague=shape.vague, hunk=tuple(hunk))


def _shapes(difference: Difference, given: frozenset[str]) -> Iterator[tuple[Shape, bytes, bytes]]:
    """Each shape of each hunk, with that hunk and its context on both sides."""
    contents = difference.ref, difference.port
    if any(len(content) > _MOST_BYTES or (isinstance(content, Blob) and not content.path) for content in contents):
        yield vague_shape("unsorted"), b"", b""
        return
    ref, port = map(read_content, contents)
    if b"\0" in ref or b"\0" in port:
        yield vague_shape("bytes"), b"", b""
        return
    if is_reordered(to_text(ref), to_text(port)) and ref.split() != port.split():
        yield Shape("hint", ONLY_THE_ORDER, (ONLY_THE_ORDER,)), ref, port  # one cause, with or without its hint
        return
    old, new = (io.BytesIO(data).readlines() for data in (ref, port))
    changes, room, done = changes_between(old, new), _MOST_CHANGED_LINES, 0
    for (i, old_end, j, new_end), following in zip(
        changes, [*(each[0] for each in changes[1:]), len(old)], strict=True
    ):
        if (room := room - max(old_end - i, new_end - j)) < 0:
            yield vague_shape("unsorted"), b"", b""
            return
        above, below = old[max(done, i - _CONTEXT) : i], old[old_end : min(following, old_end + _CONTEXT)]
        sides, done = (old[i:old_end], new[j:new_end]), old_end
        before, after = (b"".join(above + lines + below) for lines in sides)
        lost, gained = (list(map(to_text, lines)) for lines in sides)
        members = member_shapes(lost, gained, given) if difference.channel == "result" else []
        for shape in members or shapes_of(lost, gained, given, is_message=difference.channel == "stderr"):
            yield shape, before, after


def group_of(verdict: Verdict, case: Case) -> Group:
    """All the causes of a verdict whose differences are explained, under the name of the first."""
    # A reply with another status has other headers and another body as a matter of course.
    turned = {each.step for each in verdict.differences if each.kind == "status"}
    differences = [
        each for each in verdict.differences if not (each.step in turned and each.kind in ("headers", "body"))
    ]
    causes = [cause for each in differences for cause in each.causes]
    if any(each.channel == "exit" for each in differences):
        causes = _with_one_for_stopping(differences)
    if not causes:
        reason = general(verdict.reason, _vocabulary(case))
        causes = [Cause(digest_of(reason)[-8:], reason)]
    by_id: dict[str, Cause] = {}
    for cause in causes:
        by_id.setdefault(cause.id, cause)
    first, *others = by_id.values()
    kept = (first, *others) if others else (first._replace(hunk=()),)  # the diff itself shows a lone cause
    return Group(first.id, first.text, vague=first.vague, causes=kept)


def _with_one_for_stopping(differences: Sequence[Difference]) -> list[Cause]:
    """The causes where one side stopped: its status, its message and what it never got to write are one."""
    ending = [each for each in differences if each.channel in ("exit", "stderr")]
    told = {cause.id: cause for each in sorted(ending, key=lambda each: each.channel) for cause in each.causes}
    lacks, others = dict[str, None](), list[Cause]()
    for each in differences:
        if each.channel in ("exit", "stderr"):
            continue
        if each.kind in ("missing", "extra"):
            lacks[f"{each.channel} {each.kind}"] = None
        elif each.cut_short == "port" or (each.cut_short and all(cause.vague for cause in each.causes)):
            lacks[f"{each.channel} {'missing' if each.cut_short == 'port' else 'extra'}"] = None
        else:
            others += each.causes
    stopping = Cause(
        id=digest_of([sorted(told), sorted(lacks)])[-8:],
        text="; ".join([*(cause.text for cause in told.values()), *lacks]),
        vague=any(cause.vague for cause in told.values()),
        hunk=next((cause.hunk for cause in told.values() if cause.hunk), ()),
    )
    return [stopping, *others]


def side_cut_short(difference: Difference) -> str:
    """The side whose value is only the start of the other's, if there is one."""
    ref, port = difference.ref, difference.port
    side, start, whole = ("port", port, ref) if len(port) < len(ref) else ("ref", ref, port)
    if not isinstance(start, bytes) or (isinstance(whole, Blob) and not whole.path) or len(start) == len(whole):
        return ""
    return side if not start or read_content(whole, len(start)) == start else ""


def _vocabulary(case: Case) -> frozenset[str]:
    contents: list[Content] = []
    for step in case.steps:
        words = [*TABLES.kind_of(step).words(step), *filter(None, step.env.values())]
        words += [fixture.path for fixture in step.fixtures]
        contents += [step.stdin, *(fixture.content for fixture in step.fixtures), to_bytes("\n".join(words))]
    return _tokens(tuple(contents))


@lru_cache(maxsize=1)  # a case's differences ask one after another
def _tokens(contents: tuple[Content, ...]) -> frozenset[str]:
    return frozenset(TOKEN.findall("\n".join(to_text(read_content(content, MB)) for content in contents).lower()))

"""Explaining in their own format two archives, arrays, tables or pictures that were compared as bytes."""

from likewise.channels.files.differences import File, file_differences
from likewise.channels.opened.opener import Opener
from likewise.core.case import Case, Comparator, Compare
from likewise.core.content import Content
from likewise.core.extras import lacking_extra
from likewise.core.observation import Entry
from likewise.core.suite import Limits
from likewise.core.text import visible
from likewise.core.verdict import Difference, DiffLine, Hint
from likewise.explain.diff import diff_lines
from likewise.explain.hints import comparator_rule
from likewise.judge.comparators.packed.opening import Room, comparator_for
from likewise.judge.comparators.table import Comparison

_LIMITS = Limits(max_file_mb=32, max_total_mb=32, max_files=10_000)  # an explanation must stay cheap
_MEMBERS_SHOWN = 5
_UNCOUNTED = {
    "archive": "the members are the same; only compression, order, times or owners differ",
    "npy": "the arrays are the same; only the way they are stored differs",
    "parquet": "the tables are the same; only the way they are stored differs",
    "image": "the pixels are the same; only the encoding or metadata differ",
}


def explained_as_packed(difference: Difference, case: Case, limit: int | None) -> Difference | None:
    """None if the format is not known or cannot be opened, and with secrets, which could lie inside."""
    name = comparator_for(difference.ref)
    has_secrets = case.secret_env or case.postgres_setup  # the password of a database is one
    if not name or name != comparator_for(difference.port) or has_secrets or lacking_extra(name):
        return None
    path = difference.path or difference.channel
    old, new = (_opened(path, content, Comparator(name)) for content in (difference.ref, difference.port))
    if not old[0].entry.form == new[0].entry.form == name:
        return None
    found = file_differences(Comparison(case._replace(compare=Compare())), old, new)
    rule = visible(comparator_rule(difference, Comparator(name)))
    if not found:
        hint = None if difference.summary else Hint(_UNCOUNTED[name], rule)
        return difference._replace(diff=(DiffLine("@", f"the bytes differ, but not when read as {name}"),), hint=hint)
    lines = []
    for each in found[:_MEMBERS_SHOWN]:
        heading = ": ".join(filter(None, [(each.path or "").removeprefix(path).removeprefix("/"), each.summary]))
        lines += [DiffLine("@", visible(f"as {name}, {heading}" if heading else f"as {name}"))]
        lines += [line for line in diff_lines(each.ref, each.port, limit) if line.kind != "position"]
    if more := len(found[_MEMBERS_SHOWN:]):
        lines.append(DiffLine("@", f"and {more:,} more"))
    if limit is not None and len(lines) > limit:
        lines[limit:] = [DiffLine("@", f"and {len(lines) - limit:,} more lines", kind="cut")]
    lines.append(DiffLine("@", f"to compare it so: {rule}"))
    return difference._replace(diff=tuple(lines), pictures=found[0].pictures)


def _opened(path: str, content: Content, comparator: Comparator) -> list[File]:
    room = Room(_LIMITS, lambda chunks, _: b"".join(chunks))
    opener = Opener((), room, convert=lambda _, content: content, has_secrets=False)
    tree = opener.opened(path, Entry("file", 0, content), comparator)
    return [File(name, entry, comparator if name == path else Comparator()) for name, entry in tree.items()]

"""Opening what a side printed and left, before paths and secrets are replaced in it."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from likewise.channels.files.scope import comparator_at
from likewise.channels.files.tree import Extent, extent_of
from likewise.channels.opened.converter import converted
from likewise.channels.opened.opener import Opener
from likewise.channels.opened.streams import opened_streams, opens
from likewise.core.case import Case, Comparator
from likewise.core.content import MB, MEMORY_LIMIT, Content
from likewise.core.digest import digest_of
from likewise.core.observation import Entry, Observation
from likewise.judge.comparators.packed.opening import OPENED, Room
from likewise.observe.processes.spool import spooled
from likewise.observe.side import SideRun

_MEMORY_FOR_MEMBERS = 16 * MB
_ALWAYS_IN_MEMORY = 256


def with_outputs_opened(run: SideRun, seen: Observation) -> Observation:
    def store(chunks: Iterable[bytes], so_far: int) -> Content:
        return spooled(chunks, run.workspace.blobs, MEMORY_LIMIT if so_far < _MEMORY_FOR_MEMBERS else _ALWAYS_IN_MEMORY)

    case, formats = run.case, run.case.compare.formats
    has_secrets = bool(case.secret_env or (run.setup.postgres and not run.setup.postgres.folder))  # a URL's password
    opener = Opener(formats, Room(run.setup.limits, store), partial(converted, run), has_secrets=has_secrets)
    files, opened, steps = dict[str, Entry](), dict[str, Entry](), list(seen.steps)
    for path, entry in seen.files.items():
        is_only_rows = path in seen.databases and extent_of(case) < Extent.DATABASE_BYTES
        comparator = None if is_only_rows else comparator_at(formats, path)
        files |= opener.opened(path, entry, comparator) if comparator else {path: entry}
    for name, stream in opened_streams(case).items():
        if stream.step < len(steps):
            printed = Entry("file", 0, getattr(steps[stream.step], stream.channel))
            tree = opener.opened(name, printed, stream.comparator)
            opened |= tree if tree[name].form else {}
            left: dict[str, Any] = {stream.channel: b"" if tree[name].form else tree[name].content}
            steps[stream.step] = steps[stream.step]._replace(**left)
    return seen._replace(steps=tuple(steps), files=files, opened=opened, opened_by=_rules_digest(case))


def _rules_digest(case: Case) -> str:
    """A digest of all that decides how outputs are opened, and of nothing else, such as a tolerance or a reason."""

    def way(comparator: Comparator) -> object:
        command = comparator.through.subject if comparator.through else ""
        return [comparator.name if comparator.name in OPENED else "", command, comparator.scripts]

    formats = list(case.compare.formats)
    while formats and not (opens(formats[-1].comparator) or formats[-1].comparator.name == "bytes"):
        formats.pop()  # an earlier one may stand in the way of one that opens
    streams = {name: way(stream.comparator) for name, stream in opened_streams(case).items()}
    return digest_of([streams, [[each.glob, way(each.comparator)] for each in formats]])

"""The row of the `opened` channel. It comes last, since the others collect from what a side really left."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.channels.files.channel import Files
from likewise.channels.files.differences import File, file_differences
from likewise.channels.files.scope import containers_of, is_ignored, mapped_path
from likewise.channels.files.under_rules import under_rules
from likewise.channels.opened.streams import opened_streams, opens
from likewise.core.case import Case
from likewise.core.channel import Channel, Passage, TextMap
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields

_FILES = Files()


class Opened(Channel[File]):
    """A stream that was opened is empty, and is here as a file tree, which counts even if the sandbox's does not."""

    name = "opened"
    by_step = True  # so that it never passes for something that a case compares

    def keys(self, comparators: "Comparators") -> "Fields":
        return {}

    def is_set_up(self, case: Case) -> bool:
        return bool(opened_streams(case))

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        formats = run.case.compare.formats
        if not (opened_streams(run.case) or (formats and any(opens(each.comparator) for each in formats))):
            return seen
        from likewise.channels.opened.collecting import with_outputs_opened

        return with_outputs_opened(run, seen)

    def items(self, seen: Observation) -> list[File]:
        return [File(path, entry) for path, entry in seen.opened.items()]

    def with_items(self, seen: Observation, items: list[File]) -> Observation:
        return seen._replace(opened={file.path: file.entry for file in items})

    def mapped(self, item: File, texts: TextMap) -> File:
        if item.entry.kind != "file" or item.entry.is_packed:
            return _FILES.mapped(item, texts)
        stream = item.path.partition("/")[0].partition(" ")[0]
        content = texts.content(item.entry.content, (stream, "files"), item.path)
        return item._replace(path=mapped_path(item.path, texts), entry=item.entry._replace(content=content))

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return not seen.opened_by

    def require_comparable(self, case: Case, ref: Observation, port: Observation) -> None:
        if ref.opened_by != port.opened_by and not (ref.cutoff or port.cutoff):
            raise LikewiseError(
                "its outputs are now opened or converted in another way than when it was recorded; "
                "run `likewise record` where the reference is installed"
            )

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[File]:
        streams = opened_streams(comparison.case)
        for name, (channel, step, comparator) in streams.items():
            if name in seen.opened or (step < len(seen.steps) and getattr(seen.steps[step], channel)):
                comparison.note_converter(comparator)
        files = []
        for path, entry in seen.opened.items():
            if not any(is_ignored(comparison, each) for each in (path, *containers_of(path, seen.opened))):
                own = streams[path].comparator if path in streams else None
                files.append(under_rules(comparison, path, entry, side, own))
        return files

    def passages(self, comparison: Comparison, item: File) -> Iterator[Passage]:
        return _FILES.passages(comparison, item)

    def differences(self, comparison: Comparison, ref: list[File], port: list[File]) -> Iterator[Difference]:
        for name, stream in opened_streams(comparison.case).items():
            found = file_differences(comparison.of_step(stream.step), _of_stream(name, ref), _of_stream(name, port))
            yield from (each._replace(channel=self.name) for each in found)

    def pinned(self, comparison: Comparison, items: list[File]) -> object:
        streams = opened_streams(comparison.case).items()
        return [_FILES.pinned(comparison.of_step(stream.step), _of_stream(name, items)) for name, stream in streams]


def _of_stream(name: str, files: list[File]) -> list[File]:
    return [file for file in files if file.path.partition("/")[0] == name]

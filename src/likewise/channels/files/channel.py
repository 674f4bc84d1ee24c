"""The row of the `files` channel."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from likewise.channels.files.differences import File, file_differences, file_facts
from likewise.channels.files.scope import compared_files, mapped_path, matches, require_matches
from likewise.channels.files.tree import UNTOUCHED, extent_of, read_tree
from likewise.channels.files.under_rules import under_rules
from likewise.core.case import Case, FileGlob, Format
from likewise.core.channel import Channel, Passage, TextMap
from likewise.core.content import sha256_of
from likewise.core.observation import Observation
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison, takes_tolerance
from likewise.judge.masks.masker import TAG, Tagged
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields, Rows

_MASKED_AS = {"file": ("files",), "link": ("files", "paths")}


class Files(Channel[File]):
    name = "files"
    masks = ("files", "paths")
    ignores = ("file", "json")

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.comparators import comparator_as_data, comparator_of, with_options
        from likewise.suite.schema.shapes import FLAG, Field, choice, either, list_of, table
        from likewise.suite.schema.values import SANDBOX_PATH

        root = choice(["cwd", "home"]), "The folder that the glob starts in; cwd if left out."
        globs = list_of(table({"root": root, "glob": (SANDBOX_PATH, "The files to compare.")}, required=["glob"]), 1)
        return {
            "files": Field(
                either("true, false or a list of {root, glob}", flag=FLAG, list=globs),
                "true (all of cwd and home), false, or the files to compare.",
                read=_globs,
            ),
            "formats": Field(
                list_of(with_options(comparators, {"glob": (SANDBOX_PATH, "The files to compare this way.")})),
                "Comparators for the content of files.",
                read=lambda given: tuple(Format(one["glob"], comparator_of(one)) for one in given),
                write=lambda formats: [{"glob": one.glob, **comparator_as_data(one.comparator)} for one in formats],
            ),
        }

    def ignore_keys(self) -> "Rows":
        from likewise.suite.schema.values import SANDBOX_PATH

        return {"file": (SANDBOX_PATH, "A glob of files to leave out.")}

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        return seen._replace(files=read_tree(run)) if extent_of(run.case) else seen

    def items(self, seen: Observation) -> list[File]:
        return [File(path, entry, is_database=path in seen.databases) for path, entry in seen.files.items()]

    def with_items(self, seen: Observation, items: list[File]) -> Observation:
        return seen._replace(files={file.path: file.entry for file in items})

    def mapped(self, item: File, texts: TextMap) -> File:
        path, entry = mapped_path(item.path, texts), item.entry
        if entry.kind in _MASKED_AS:
            on = () if item.is_database or entry.is_packed else _MASKED_AS[entry.kind]
            entry = entry._replace(content=texts.content(entry.content, on, item.path))
        return item if path == item.path and entry is item.entry else item._replace(path=path, entry=entry)

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        return seen if seen.files == UNTOUCHED else super().rewritten(seen, texts)

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return isinstance(case.compare.files, bool) and not case.compare.formats

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        globs = [each.glob for each in case.compare.formats if takes_tolerance(each.comparator)]
        return any(matches(glob, path) for glob in globs for path in seen.files)

    def require_comparable(self, case: Case, ref: Observation, port: Observation) -> None:
        if isinstance(case.compare.files, tuple):
            require_matches(case.compare.files, ref, port)

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[File]:
        compare, files = comparison.compare, []
        for path, entry in compared_files(comparison, seen, other).items():
            if compare.databases and path in seen.databases:
                files.append(File(path, entry._replace(content=b""), is_database=True))
            else:
                files.append(under_rules(comparison, path, entry, side))
        return files

    def passages(self, comparison: Comparison, item: File) -> Iterator[Passage]:
        head, content = f"{item.path}\0{item.entry.kind}\0{item.entry.mode}\0", item.entry.content
        if isinstance(content, Tagged):
            yield from (Passage(head + text) for text in comparison.tagged_texts(item.comparator, content))
        elif re.search(TAG, item.path):
            yield Passage(head + sha256_of(comparison.canonical(item.comparator, content)))

    def differences(self, comparison: Comparison, ref: list[File], port: list[File]) -> list[Difference]:
        return file_differences(comparison, ref, port)

    def pinned(self, comparison: Comparison, items: list[File]) -> object:
        return file_facts(comparison, items)


def _globs(given: bool | list[dict[str, Any]]) -> bool | tuple[FileGlob, ...]:
    return given if isinstance(given, bool) else tuple(FileGlob(one.get("root", "cwd"), one["glob"]) for one in given)

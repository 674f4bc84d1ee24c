"""Which files of an observation are compared."""

from collections.abc import Iterator, Mapping

from likewise.core.case import Comparator, FileGlob, Format
from likewise.core.channel import TextMap
from likewise.core.errors import LikewiseError
from likewise.core.globs import glob_matches, has_wildcard, parents_of
from likewise.core.observation import Entry, Observation
from likewise.core.text import visible
from likewise.judge.comparators.table import Comparison


def matches(glob: str, path: str) -> bool:
    """Whether a glob, which is relative to cwd or home, matches the path. It never matches those two."""
    name = globbed_name(path)
    return bool(name) and glob_matches(glob, name)


def globbed_name(path: str) -> str:
    """The path as a glob sees it: below cwd or home, and without the `./` or `/` that a member may start with."""
    return "/".join(name for name in path.split("/")[1:] if name not in ("", "."))


def comparator_at(formats: tuple[Format, ...], path: str) -> Comparator | None:
    return next((each.comparator for each in formats if matches(each.glob, path)), None)


def containers_of(path: str, files: Mapping[str, Entry]) -> Iterator[str]:
    """The archives that hold this member."""
    return (parent for parent in parents_of(path) if parent in files and files[parent].form == "archive")


def _names(wanted: FileGlob, path: str) -> bool:
    """Whether `compare.files` names the path. A folder that is named outright stands for its content too."""
    glob = wanted.glob if has_wildcard(wanted.glob) else wanted.glob + "/**"
    return path.startswith(wanted.root + "/") and matches(glob, path)


def require_matches(globs: tuple[FileGlob, ...], ref: Observation, port: Observation) -> None:
    for wanted in globs:
        if not any(_names(wanted, path) for run in (ref, port) for path in run.files):
            raise LikewiseError(
                f"compare.files: {visible(wanted.glob)} matches nothing in {wanted.root} on either side"
            )


def compared_files(comparison: Comparison, run: Observation, other: Observation) -> dict[str, Entry]:
    compare = comparison.compare
    kept = {}
    for path, entry in run.files.items():
        names = (
            [path, *containers_of(path, run.files)] if run.opened_by else [path]
        )  # an archive stands for its members
        if any(is_ignored(comparison, name) for name in names):
            continue
        if isinstance(compare.files, tuple) and not any(_names(each, name) for each in compare.files for name in names):
            continue
        owner, _, suffix = path.rpartition("-")
        is_journal = entry.kind == "file" and suffix in ("wal", "shm", "journal") and owner in run.databases
        if compare.databases:
            left_out = is_journal
        else:
            faces_plain_file = path in other.files and path not in other.databases
            left_out = compare.files is True and (is_journal or (path in run.databases and not faces_plain_file))
        if not left_out and not (is_journal and is_ignored(comparison, owner)):
            kept[path] = entry
    return kept


def is_ignored(comparison: Comparison, path: str) -> bool:
    return comparison.ignores("file", lambda glob: matches(glob, path))


def mapped_path(path: str, texts: TextMap) -> str:
    root, slash, relative = path.partition("/")
    return f"{root}/{texts.text(relative, ('paths',), path)}" if slash else root

"""Comparing two file trees."""

from collections import defaultdict
from typing import NamedTuple

from likewise.core.case import Comparator
from likewise.core.content import Content, read_content, sha256_of
from likewise.core.globs import parents_of
from likewise.core.observation import Entry
from likewise.core.text import counted, to_bytes, to_text, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.matching import unpaired_namesakes

_KINDS = {"dir": "folder", "fifo": "named pipe"}
_NAMES_SHOWN = 3


class File(NamedTuple):
    """An item of the `files` channel. The content of one that `is_database` is left to that channel."""

    path: str
    entry: Entry
    comparator: Comparator = Comparator()
    is_database: bool = False


class _Node(NamedTuple):
    """A file and the name of its hard-link group, which is empty if no other compared name shares its content."""

    file: File
    links: str


def file_differences(comparison: Comparison, ref: list[File], port: list[File]) -> list[Difference]:
    def identity(node: _Node) -> object:
        return _facts(comparison, node), sha256_of(node.file.entry.content)

    sides = _by_path(ref), _by_path(port)
    differences: list[Difference] = []
    folders: dict[tuple[int, str], list[str]] = {}  # those on one side alone, each with the paths inside it
    for path in sorted(sides[0].keys() | sides[1].keys()):
        a, b = sides[0].get(path, []), sides[1].get(path, [])
        if len(a) > 1 or len(b) > 1:
            a, b = unpaired_namesakes(a, b, identity, lambda a, b: not _changed(comparison, a, b), visible(path))
        differences += filter(None, (_changed(comparison, *pair) for pair in zip(a, b, strict=False)))
        side, extra = (0, a[len(b) :]) if len(a) > len(b) else (1, b[len(a) :])
        outer = next((parent for parent in parents_of(path) if (side, parent) in folders), None) if extra else None
        for file, _ in extra:
            content = _shown(comparison, file)
            if outer is not None:
                folders[side, outer].append(path)
            elif (
                (file.entry.kind == "dir" or file.entry.form == "archive")
                and path not in sides[1 - side]
                and len(extra) == 1
            ):
                folders[side, path] = []
            elif not file.is_database:  # the databases channel reports that one
                differences.append(_one_sided(side, path, _described(file), content))
    for (side, path), inside in folders.items():
        what = _described(sides[side][path][0].file) + (f" with {counted(len(inside), 'item')}" if inside else "")
        differences.append(_one_sided(side, path, what, to_bytes("".join(f"{name}\n" for name in inside))))
    return sorted(differences, key=lambda difference: difference.path or "")


def file_facts(comparison: Comparison, files: list[File]) -> list[tuple[str, str, int, str, str]]:
    """All that is compared of a tree, in a fixed order."""
    return sorted(_facts(comparison, node) for nodes in _by_path(files).values() for node in nodes)


def _facts(comparison: Comparison, node: _Node) -> tuple[str, str, int, str, str]:
    path, entry, comparator, is_database = node.file
    content = "database" if is_database else sha256_of(comparison.canonical(comparator, entry.content))
    return path, entry.kind, entry.mode, content, node.links


def _by_path(files: list[File]) -> dict[str, list[_Node]]:
    groups = defaultdict(list)
    for file in files:
        if file.entry.link_group:
            groups[file.entry.link_group].append(file.path)
    links = {group: _group_name(sorted(paths)) for group, paths in groups.items() if len(paths) > 1}
    nodes = defaultdict(list)
    for file in files:
        nodes[file.path].append(_Node(file, links.get(file.entry.link_group, "")))
    return nodes


def _group_name(paths: list[str]) -> str:
    name = " = ".join(paths[:_NAMES_SHOWN])
    if len(paths) <= _NAMES_SHOWN:
        return name
    digest = sha256_of(to_bytes("\0".join(paths)))
    return f"{name} and {len(paths) - _NAMES_SHOWN} more ({digest[:12]})"


def _changed(comparison: Comparison, ref: _Node, port: _Node) -> Difference | None:
    path, a, b = ref.file.path, ref.file.entry, port.file.entry
    if a.kind != b.kind or ref.file.is_database != port.file.is_database:
        summary = _contrast(_described(ref.file), _described(port.file))
        old, new = _shown(comparison, ref.file), _shown(comparison, port.file)
        return Difference("files", path=path, summary=summary, ref=old, port=new)
    remarks = []
    if a.form != b.form:
        remarks.append(f"only the {'reference' if a.form else 'port'}'s can be read as {a.form or b.form}")
    if a.mode != b.mode:
        remarks.append("mode " + _contrast(f"{a.mode:03o}", f"{b.mode:03o}"))
    if ref.links != port.links:
        remarks.append("hard links: " + _contrast(visible(ref.links) or "none", visible(port.links) or "none"))
    mismatch = None
    if a.kind not in ("link", "device"):
        mismatch = comparison.mismatch(ref.file.comparator, a.content, b.content, path)
    elif a.content != b.content:
        remarks.append(_contrast(_described(ref.file), _described(port.file)))
    if mismatch:
        summary = "; ".join(filter(None, [*remarks, mismatch.summary]))
        found = Difference("files", path=path, summary=summary, ref=mismatch.ref, port=mismatch.port)
        if a.form == b.form == "image":
            from likewise.judge.comparators.packed.image import pictures

            tolerance = ref.file.comparator.options.get("tolerance", comparison.compare.tolerance)
            return found._replace(pictures=pictures(a.content, b.content, tolerance))
        return found
    return Difference("files", path=path, summary="; ".join(remarks)) if remarks else None


def _one_sided(side: int, path: str, what: str, content: Content) -> Difference:
    if side == 0:
        return Difference("files", path=path, summary=f"missing in the port: {what}", ref=content, kind="missing")
    return Difference("files", path=path, summary=f"only in the port: {what}", port=content, kind="extra")


def _shown(comparison: Comparison, file: File) -> Content:
    return comparison.canonical(file.comparator, file.entry.content) if file.entry.kind == "file" else b""


def _described(file: File) -> str:
    kind, content = file.entry.kind, file.entry.content
    if kind == "link":
        return f"a link to {visible(to_text(read_content(content)))}"
    if kind == "device" and content:
        return f"the {to_text(read_content(content))}"
    if file.entry.form == "archive":
        return "an archive"
    if kind == "file":
        return "a database" if file.is_database else "a file" if content else "an empty file"
    return f"a {_KINDS.get(kind, kind)}"


def _contrast(ref: str, port: str) -> str:
    return f"{ref} in the reference, {port} in the port"

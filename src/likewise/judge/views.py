"""From an observation to its view."""

import re
from collections.abc import Iterator

from likewise.channels.databases.sql_text import literal, statement
from likewise.channels.files.scope import compared_databases, compared_files, matches
from likewise.core.case import Comparator
from likewise.core.content import Content, read_content, sha256_of
from likewise.core.declaration import Mask
from likewise.core.observation import Observation, Table
from likewise.core.text import to_bytes, to_text
from likewise.judge.comparators.table import Comparison
from likewise.judge.masks.masker import TAG, Masker
from likewise.judge.masks.numbering import Numbering
from likewise.judge.view import STREAMS, Contents, File, Reply, Rows, View

Tagged = Content | str

# A comparator takes bytes, which cannot hold a tag: for that trip it is spelt in private-use characters.
_SPELL = {0xD800 + digit: 0x10F000 + digit for digit in range(0x400)}
_SPELT_TAG = TAG.translate(_SPELL)
_UNSPELL = {spelt: plain for plain, spelt in _SPELL.items()}


def view_of(comparison: Comparison, masks: tuple[Mask, ...], run: Observation, other: Observation, side: str) -> View:
    compare = comparison.compare
    masker = Masker(masks, comparison.used)
    streams = [
        (at, name, masker.content(getattr(step, name), name))
        for at, step in enumerate(run.steps)
        for name in STREAMS
        if getattr(compare, name)
    ]
    parts = list(_masked_replies(comparison, masker, run, other, side)) if compare.result else []
    files: list[tuple[File, Tagged]] = []
    for path, entry in compared_files(comparison, run, other).items():
        is_database = compare.databases and path in run.databases
        comparator = Comparator()
        content: Tagged = b""
        if entry.kind == "link":
            content = masker.content(entry.content, "files", "paths")
        elif entry.kind == "file" and not is_database:
            content = masker.content(entry.content, "files")
            comparator = next((it.comparator for it in compare.formats if matches(it.glob, path)), comparator)
        files.append((File(_masked_path(masker, path), entry, comparator, is_database), content))
    databases = [
        Contents(
            _masked_path(masker, path),
            {name: statement(sql) for name, sql in schema.items()},
            {name: _masked_rows(masker, table) for name, table in tables.items()},
        )
        for path, (schema, tables) in compared_databases(comparison, run, side).items()
    ]

    numbering = Numbering(masker.series)
    if masker.series:
        unordered = [*_file_texts(comparison, files), *_row_texts(databases)]
        for at, name, content in streams:
            comparator = getattr(compare, name)
            for text in _texts(comparison, comparator, content):
                if comparator.name == "unordered":
                    unordered.append(f"\0{at}\0{name}\0{text}")
                else:
                    numbering.count_in_order(text)
        for at, part, content in parts:
            in_order, in_no_order = _reply_texts(content)
            unordered += [f"\0{at}\0{part}\0{text}" for text in in_no_order]
            for text in in_order:
                numbering.count_in_order(text)
        numbering.count_unordered(unordered)
        databases = [_numbered(numbering, database) for database in databases]

    def filled(content: Tagged) -> Content:
        return to_bytes(numbering.fill(content)) if isinstance(content, str) else content

    steps = list(run.steps)
    for at, name, content in streams:
        steps[at] = steps[at]._replace(**{name: filled(content)})  # type: ignore[arg-type]
    numbered_files = [
        file._replace(path=numbering.fill(file.path), entry=file.entry._replace(content=filled(content)))
        for file, content in files
    ]
    replies: dict[int, Reply] = {}
    for at, part, content in parts:
        from likewise.steps.call.replies import settled

        data = read_content(filled(content))
        replies.setdefault(at, {})[part] = settled(data) if masks or compare.ignore else data
    hidden = {rule: tuple(texts) for rule, texts in masker.hidden.items()}
    return View(steps, numbered_files, databases, replies, hidden)


def _masked_replies(
    comparison: Comparison, masker: Masker, run: Observation, other: Observation, side: str
) -> Iterator[tuple[int, str, Tagged]]:
    for at, step in enumerate(run.steps):
        if step.result:
            from likewise.steps.call.replies import parts_of

            theirs = other.steps[at].result if at < len(other.steps) else b""
            for part, text in parts_of(comparison, step.result, theirs, side).items():
                yield at, part, masker.content(text, "result")


def _reply_texts(content: Tagged) -> list[list[str]]:
    from likewise.steps.call.replies import by_order

    groups = by_order(to_bytes(content.translate(_SPELL)), _SPELT_TAG) if isinstance(content, str) else ([], [])
    # A lone surrogate in the value must not pass for a tag.
    return [[text.encode(errors="backslashreplace").decode().translate(_UNSPELL) for text in it] for it in groups]


def _masked_path(masker: Masker, path: str) -> str:
    root, slash, relative = path.partition("/")
    return f"{root}/{masker.text(relative, 'paths')}" if slash else root


def _masked_rows(masker: Masker, table: Table) -> Rows:
    def mask(text: str) -> str:
        return masker.text(text, "databases")

    return Rows(table.columns, tuple(tuple([literal(cell, mask) for cell in row]) for row in table.rows), table.key)


def _texts(comparison: Comparison, comparator: Comparator, content: Tagged) -> list[str]:
    """The parts of tagged content that count, as its comparator sees them: JSON has its keys sorted, for one."""
    if not isinstance(content, str):
        return []
    if comparator.name == "bytes":
        return [content]
    if comparator.name == "unordered":
        return content.split("\n")
    canonical = comparison.canonical(comparator, to_bytes(content.translate(_SPELL)))
    return [to_text(read_content(canonical)).translate(_UNSPELL)]


def _file_texts(comparison: Comparison, files: list[tuple[File, Tagged]]) -> Iterator[str]:
    for file, content in files:
        head = f"{file.path}\0{file.entry.kind}\0{file.entry.mode}\0"
        if isinstance(content, str):
            yield from (head + text for text in _texts(comparison, file.comparator, content))
        elif re.search(TAG, file.path):
            yield head + sha256_of(comparison.canonical(file.comparator, content))


def _row_texts(databases: list[Contents]) -> Iterator[str]:
    for database in databases:
        yield database.path
        for name, table in database.tables.items():
            yield from ("\0".join((database.path, name, *row)) for row in table.rows)


def _numbered(numbering: Numbering, database: Contents) -> Contents:
    tables = {
        name: table._replace(rows=tuple(tuple(map(numbering.fill, row)) for row in table.rows))
        for name, table in database.tables.items()
    }
    return Contents(numbering.fill(database.path), database.schema, tables)

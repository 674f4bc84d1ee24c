"""Putting a name such as `<sandbox>` in place of a value that belongs to one machine, or that is secret."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from likewise.core.content import Blob, Content, chunks_of
from likewise.core.observation import Answer, Cell, Database, Observation, SchemaItem, StepOutput, Table
from likewise.core.text import to_bytes, to_text
from likewise.observe.processes.spool import spooled

_LITERAL = b" (literal)"


class Substitution:
    """Replaces each match of `pattern`, which must be a key of `replacements`."""

    def __init__(self, pattern: bytes, replacements: dict[bytes, bytes]) -> None:
        self._pattern, self._replacements = re.compile(pattern), replacements
        self._reach = max(map(len, replacements)) + len(_LITERAL)

    def in_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(self._replacement, data) if self._may_occur_in(data) else data

    def in_text(self, text: str) -> str:
        return to_text(self.in_bytes(to_bytes(text)))

    def in_observation(self, seen: Observation, blobs: str) -> Observation:
        def content(value: Content) -> Content:
            return self._in_blob(value, blobs) if isinstance(value, Blob) else value and self.in_bytes(value)

        steps = []
        for step in seen.steps:
            stdout, stderr, result = content(step.stdout), content(step.stderr), content(step.result)
            unchanged = stdout is step.stdout and stderr is step.stderr and result is step.result
            steps.append(step if unchanged else StepOutput(stdout, stderr, step.exit, result))
        return Observation(
            tuple(steps),
            {
                self._in_path(path): entry._replace(content=content(entry.content)) if entry.content else entry
                for path, entry in seen.files.items()
            },
            {self._in_path(path): self._in_database(database) for path, database in seen.databases.items()},
            seen.cutoff and seen.cutoff._replace(reason=self.in_text(seen.cutoff.reason)),
            seen.fault and self.in_text(seen.fault),
            {
                query: Answer(self._in_cell(answer.value), answer.fault and self.in_text(answer.fault))
                for query, answer in seen.answers.items()
            },
        )

    def _may_occur_in(self, data: bytes) -> bool:
        """Far quicker than the pattern, and nearly always false."""
        return any(map(data.__contains__, self._replacements))

    def _replacement(self, match: re.Match[bytes]) -> bytes:
        return self._replacements[match[0]]

    def _in_path(self, path: str) -> str:
        root, slash, rest = path.partition("/")
        return root + slash + self.in_text(rest) if rest else path

    def _in_blob(self, blob: Blob, blobs: str) -> Content:
        tail = b""
        for chunk in chunks_of(blob):
            if self._may_occur_in(tail + chunk):
                return spooled(self._in_chunks(blob), blobs)
            tail = chunk[-self._reach :]
        return blob

    def _in_chunks(self, blob: Blob) -> Iterator[bytes]:
        data = b""
        for chunk in chunks_of(blob):
            data += chunk
            done, undecided = 0, len(data) - self._reach
            for match in self._pattern.finditer(data) if self._may_occur_in(data) else ():
                if match.start() >= undecided:
                    break
                yield data[done : match.start()] + self._replacement(match)
                done = match.end()
            yield data[done : max(done, undecided)]
            data = data[max(done, undecided) :]
        yield self.in_bytes(data)

    def _in_database(self, database: Database) -> Database:
        text = self.in_text
        return Database(
            tuple(SchemaItem(item.kind, *map(text, item[1:])) for item in database.schema),
            {text(name): self._in_table(table) for name, table in database.tables.items()},
            database.fault and text(database.fault),
        )

    def _in_table(self, table: Table) -> Table:
        return Table(
            tuple(map(self.in_text, table.columns)),
            tuple(tuple(map(self._in_cell, row)) for row in table.rows),
            tuple(map(self.in_text, table.key)),
            tuple(tuple(map(self._in_cell, row)) for row in table.index_gaps),
            table.fault and self.in_text(table.fault),
        )

    def _in_cell(self, cell: Cell) -> Cell:
        if isinstance(cell, str):
            return self.in_text(cell)
        return self.in_bytes(cell) if isinstance(cell, bytes) else cell


def naming(values: Mapping[str, bytes], boundary: bytes = b"") -> Substitution:
    """Each value becomes `<name>`, by its first name. `boundary` is a pattern that must hold right after it.

    Different bytes stay different: where a program itself prints `<name>`, that becomes `<name (literal)>`.
    """
    openings = [b"<" + to_bytes(name) for name in values]
    names = {value: b"<%s>" % to_bytes(name) for name, value in reversed(list(values.items()))}
    patterns = [b"%s(?=>|%s)" % (re.escape(opening), re.escape(_LITERAL)) for opening in openings]
    patterns += [re.escape(value) + boundary for value in sorted(names, key=len, reverse=True)]
    return Substitution(b"|".join(patterns), {opening: opening + _LITERAL for opening in openings} | names)


def unnaming(values: Mapping[str, bytes]) -> Substitution:
    """Undoes `naming`."""
    replacements = {b"<%s>" % to_bytes(name): value for name, value in values.items()}
    replacements |= {b"<" + to_bytes(name) + _LITERAL: b"<" + to_bytes(name) for name in values}
    return Substitution(b"|".join(map(re.escape, replacements)), replacements)


@lru_cache(maxsize=8)
def path_substitution(sandbox: str, root: str) -> Substitution:
    values = {"sandbox": to_bytes(sandbox)} | ({"root": to_bytes(root)} if root != "/" else {})
    return naming(values, boundary=rb"(?![\w-])")

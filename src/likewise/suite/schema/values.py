"""The kinds of value that several tables of keys share."""

import shlex
from collections.abc import Sequence

from likewise.suite.schema import constraints, shapes
from likewise.suite.schema.shapes import Rows, checked, choice, either, list_of, mapping, one_of, or_null, table, text

TEXT = text()
NAME = text(constraints.not_blank, constraints.one_line)
REASON = text(constraints.reason)
WORD = text(constraints.no_nul)
ARGUMENT = shapes.for_editors(WORD, type=["string", "number", "boolean"])  # as an editor reads unquoted YAML
PATH = text(constraints.not_blank, constraints.no_nul)
SANDBOX_PATH = text(constraints.not_blank, constraints.no_nul, constraints.inside_sandbox)
PATTERN = text(constraints.pattern)
VARIABLE = text(constraints.no_nul, constraints.variable_name)
WORDS = checked(list_of(WORD), constraints.command_words)
COMMAND = either("text or a list of words", text=text(constraints.no_nul, constraints.command_line), list=WORDS)
SIDE = choice(["ref", "port"])
ENV = mapping(VARIABLE, or_null(ARGUMENT))
_SOURCE: Rows = {
    "text": (TEXT, "Text, written as UTF-8."),
    "base64": (text(constraints.decode_base64), "Any bytes, in base64."),
    "from": (PATH, "A file or folder, relative to this file."),
}
_FILE: Rows = {
    **_SOURCE,
    "link": (PATH, "Makes a symbolic link to this target."),
    "dir": (shapes.only(True, "can only be true"), "Makes a folder."),
    "mode": (text(constraints.octal_mode), 'Permissions in octal, such as "755".'),
}
_EXPECTED = "text, or a table such as {from: PATH}"
_FILE_TABLE = checked(table(_FILE), one_of(*_SOURCE, "link", "dir"), constraints.file_options)
CONTENT = either(_EXPECTED, text=TEXT, table=checked(table(_SOURCE), one_of(*_SOURCE)))
FILES = mapping(SANDBOX_PATH, either(_EXPECTED, text=TEXT, table=_FILE_TABLE))


def words_of(command: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(shlex.split(command) if isinstance(command, str) else command)

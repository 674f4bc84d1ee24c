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
    "link": (
        shapes.or_base64(PATH, constraints.not_blank, constraints.decode_word),
        "Makes a symbolic link to this target.",
    ),
    "dir": (shapes.only(True, "can only be true"), "Makes a folder."),
    "mode": (text(constraints.octal_mode), 'Permissions in octal, such as "755".'),
}
_EXPECTED = "text, or a table such as {from: PATH}"
_FILE_TABLE = checked(table(_FILE), one_of(*_SOURCE, "link", "dir"), constraints.file_options)
CONTENT = either(_EXPECTED, text=TEXT, table=checked(table(_SOURCE), one_of(*_SOURCE)))
_FIXTURE_PATH = text(constraints.not_blank, constraints.no_nul, constraints.fixture_path)
FILES = mapping(_FIXTURE_PATH, either(_EXPECTED, text=TEXT, table=_FILE_TABLE))
_REPLY: Rows = {
    "when": (PATTERN, "A regular expression that the arguments, joined by spaces, must hold."),
    "stdout": (CONTENT, "What it prints."),
    "stderr": (CONTENT, "What it prints on stderr."),
    "exit": (checked(shapes.whole_number(0), constraints.exit_status), "Its exit status; 0 if left out."),
    "times": (shapes.whole_number(1), "How many calls it answers; all if left out."),
    "stdin": (shapes.FLAG, "Reads the input to its end, which is then compared too."),
}
STUBS = mapping(text(constraints.not_blank, constraints.one_line, constraints.stub_name), list_of(table(_REPLY)))


def words_of(command: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(shlex.split(command) if isinstance(command, str) else command)

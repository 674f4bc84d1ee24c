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
SCRIPT = either("text or a list of words", text=PATH, list=WORDS)  # text is for a shell to run
SIDE = choice(["ref", "port"])
ENV = mapping(VARIABLE, or_null(ARGUMENT))
SOURCE: Rows = {
    "text": (TEXT, "Text, written as UTF-8."),
    "base64": (text(constraints.decode_base64), "Any bytes, in base64."),
    "from": (PATH, "A file or folder, relative to this file."),
}
_FILE: Rows = {
    **SOURCE,
    "link": (
        shapes.or_base64(PATH, constraints.not_blank, constraints.decode_word),
        "Makes a symbolic link to this target.",
    ),
    "dir": (shapes.only(True, "can only be true"), "Makes a folder."),
    "mode": (text(constraints.octal_mode), 'Permissions in octal, such as "755".'),
}
_EXPECTED = "text, or a table such as {from: PATH}"
_FILE_TABLE = checked(table(_FILE), one_of(*SOURCE, "link", "dir"), constraints.file_options)
CONTENT = either(_EXPECTED, text=TEXT, table=checked(table(SOURCE), one_of(*SOURCE)))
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
HEADER_NAME = text(constraints.http_token)
HEADERS = mapping(HEADER_NAME, shapes.for_editors(text(constraints.header_value), type=["string", "number", "boolean"]))
_HTTP_REPLY: Rows = {
    "when": (PATTERN, "A regular expression that the method and target, as in POST /pay, must hold."),
    "status": (checked(shapes.whole_number(0), constraints.http_status), "Its status; 200 if left out."),
    "headers": (HEADERS, "Its headers."),
    "json": (shapes.ANYTHING, "Its body, as JSON."),
    "body": (CONTENT, "Its body, as it is."),
    "times": (shapes.whole_number(1), "How many requests it answers; all if left out."),
}
HTTP_STUBS = mapping(text(constraints.http_stub_name), list_of(checked(table(_HTTP_REPLY), constraints.one_body)))


def words_of(command: str | Sequence[str]) -> tuple[str, ...]:
    """The words that start a COMMAND."""
    return tuple(shlex.split(command) if isinstance(command, str) else command)


def script_words(script: str | Sequence[str]) -> tuple[str, ...]:
    """The words that start a SCRIPT."""
    return ("/bin/sh", "-c", script) if isinstance(script, str) else tuple(script)

"""The kinds of value that several tables of keys share."""

import shlex
from collections.abc import Sequence

from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import checked, choice, either, for_editors, list_of, mapping, or_null, text

TEXT = text()
NAME = text(constraints.not_blank, constraints.one_line)
REASON = text(constraints.reason)
WORD = text(constraints.no_nul)
ARGUMENT = for_editors(WORD, type=["string", "number", "boolean"])  # as an editor reads unquoted YAML
PATH = text(constraints.not_blank, constraints.no_nul)
SANDBOX_PATH = text(constraints.not_blank, constraints.no_nul, constraints.inside_sandbox)
PATTERN = text(constraints.pattern)
VARIABLE = text(constraints.no_nul, constraints.variable_name)
WORDS = checked(list_of(WORD), constraints.command_words)
COMMAND = either("text or a list of words", text=text(constraints.no_nul, constraints.command_line), list=WORDS)
SIDE_NAME = choice(["ref", "port"])
ENV = mapping(VARIABLE, or_null(ARGUMENT))


def words_of(command: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(shlex.split(command) if isinstance(command, str) else command)

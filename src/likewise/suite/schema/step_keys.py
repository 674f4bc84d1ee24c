"""The keys of a step."""

from likewise.core.case import KEY_BYTES
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import (
    ANYTHING,
    Rows,
    checked,
    choice,
    either,
    list_of,
    mapping,
    number,
    one_of,
    only,
    table,
    text,
)
from likewise.suite.schema.values import ARGUMENT, ENV, NAME, PATH, PATTERN, SANDBOX_PATH, SIDE_NAME, TEXT

_CONTENT: Rows = {
    "text": (TEXT, "Text, written as UTF-8."),
    "base64": (text(constraints.decode_base64), "Any bytes, in base64."),
    "from": (PATH, "A file or folder, relative to this file."),
}
_FILE: Rows = {
    **_CONTENT,
    "link": (PATH, "Makes a symbolic link to this target."),
    "dir": (only(True, "can only be true"), "Makes a folder."),
    "mode": (text(constraints.octal_mode), 'Permissions in octal, such as "755".'),
}
_STDIN = either("text, or a table such as {from: PATH}", text=TEXT, table=checked(table(_CONTENT), one_of(*_CONTENT)))
_FILES = mapping(
    SANDBOX_PATH,
    either(
        "text, or a table such as {from: PATH}",
        text=TEXT,
        table=checked(table(_FILE), one_of(*_CONTENT, "link", "dir"), constraints.file_options),
    ),
)

# A step has at most one action. The shared keys are those that may stand beside `steps`.
ACTIONS: Rows = {
    "argv": (list_of(ARGUMENT), "Arguments after the side's command."),
    "shell": (text(constraints.not_blank, constraints.no_nul), "A /bin/sh script in which `subject` runs this side."),
    "call": (NAME, "A function to call through the side's probe, or a method of a kept object."),
}
CALL_KEYS: Rows = {
    "args": (list_of(ANYTHING), "The call's arguments."),
    "kwargs": (mapping(TEXT, ANYTHING), "The call's keyword arguments."),
    "keep": (text(constraints.kept_name), "Holds the returned object under this name, uncompared."),
}
_KEY: Rows = {
    "wait": (PATTERN, "Waits until stdout has this, after the previous match."),
    "line": (TEXT, "Types this and a newline."),
    "send": (TEXT, "Types exactly this."),
    "key": (choice(KEY_BYTES), "Presses a key of the terminal."),
    "signal": (text(constraints.signal_name), "Sends a signal, such as TERM, to the step's process."),
}
SHARED_STEP_KEYS: Rows = {
    "env": (ENV, "Environment variables; null removes one."),
    "files": (_FILES, "Written into the working folder beforehand."),
    "home_files": (_FILES, "Written into the home folder beforehand."),
    "timeout": (number(gt=0), "Seconds that a step may take."),
    "mode": (choice(["pipe", "pty"]), "What the standard streams are connected to."),
}
STEP: Rows = {
    **ACTIONS,
    **CALL_KEYS,
    "stdin": (_STDIN, "Standard input; empty if left out."),
    "keys": (list_of(checked(table(_KEY), one_of(*_KEY))), "What to wait for and to type, after stdin."),
    "by": (SIDE_NAME, "The side that does this step in both runs. Its output is not compared."),
    **SHARED_STEP_KEYS,
}

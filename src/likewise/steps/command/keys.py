"""The keys of a command step."""

from likewise.core.case import KEY_BYTES
from likewise.steps.command.kind import signal_name
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import Rows, checked, choice, list_of, one_of, or_base64, table, text
from likewise.suite.schema.values import ARGUMENT, CONTENT, PATTERN, TEXT

_KEY: Rows = {
    "wait": (PATTERN, "Waits until stdout has this, after the previous match."),
    "line": (TEXT, "Types this and a newline."),
    "send": (TEXT, "Types exactly this."),
    "key": (choice(KEY_BYTES), "Presses a key of the terminal."),
    "signal": (text(signal_name), "Sends a signal, such as TERM, to the step's process."),
}
KEYS: Rows = {
    "argv": (list_of(or_base64(ARGUMENT, constraints.decode_word)), "Arguments after the side's command."),
    "shell": (text(constraints.not_blank, constraints.no_nul), "A /bin/sh script in which `subject` runs this side."),
    "stdin": (CONTENT, "Standard input; empty if left out."),
    "keys": (list_of(checked(table(_KEY), one_of(*_KEY))), "What to wait for and to type, after stdin."),
    "mode": (choice(["pipe", "pty"]), "What the standard streams are connected to."),
}

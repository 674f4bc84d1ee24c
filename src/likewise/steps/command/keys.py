"""The keys of a command step."""

import signal
from typing import Any

from likewise.core.case import KEY_BYTES, Key, Step
from likewise.suite.cases.defaults import Settings
from likewise.suite.cases.each import Each
from likewise.suite.cases.fixtures import Sources, content_as_data
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import Rows, changed_fields, checked, choice, list_of, one_of, table, text
from likewise.suite.schema.values import ARGUMENT, CONTENT, PATTERN, TEXT


def _signal_name(text: str) -> str:
    name = "SIG" + text.upper().removeprefix("SIG")
    if name not in signal.Signals.__members__:
        raise ValueError(f"{text} is not the name of a signal, such as INT, TERM or HUP")
    return name


_KEY: Rows = {
    "wait": (PATTERN, "Waits until stdout has this, after the previous match."),
    "line": (TEXT, "Types this and a newline."),
    "send": (TEXT, "Types exactly this."),
    "key": (choice(KEY_BYTES), "Presses a key of the terminal."),
    "signal": (text(_signal_name), "Sends a signal, such as TERM, to the step's process."),
}
KEYS: Rows = {
    "argv": (list_of(ARGUMENT), "Arguments after the side's command."),
    "shell": (text(constraints.not_blank, constraints.no_nul), "A /bin/sh script in which `subject` runs this side."),
    "stdin": (CONTENT, "Standard input; empty if left out."),
    "keys": (list_of(checked(table(_KEY), one_of(*_KEY))), "What to wait for and to type, after stdin."),
    "mode": (choice(["pipe", "pty"]), "What the standard streams are connected to."),
}


def fields_of(settings: Settings, each: Each | None, sources: Sources) -> dict[str, Any]:
    values = settings.values
    argv, shell = values.get("argv", ()), values.get("shell")
    if each:
        argv, shell = map(each.fill, argv), shell and each.fill_script(shell)
    return {
        "argv": tuple(argv),
        "shell": shell,
        "stdin": sources.stdin(values["stdin"], settings.spot_of("stdin"), each) if "stdin" in values else b"",
        "mode": values.get("mode", "pipe"),
        "keys": tuple(map(_key, values["keys"])) if "keys" in values else None,
    }


def _key(given: dict[Any, str]) -> Key:
    ((action, text),) = given.items()
    return Key(action, _signal_name(text) if action == "signal" else text)


def keys_of(step: Step) -> dict[str, Any]:
    data = changed_fields(step, "argv", "shell", "mode")
    if step.stdin:
        data["stdin"] = content_as_data(step.stdin)
    if step.keys is not None:
        data["keys"] = [{key.action: key.text} for key in step.keys]
    return data

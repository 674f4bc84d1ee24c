"""A side's `serve`."""

from typing import Any

from likewise.core.case import Request
from likewise.core.suite import Serve
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import checked, either, number, one_of, table, text
from likewise.suite.schema.values import COMMAND, words_of

_LINE = text(constraints.request_line)
_RESET = table(
    {
        "http": (_LINE, "A request that resets the server, such as POST /reset."),
        "command": (COMMAND, "A command that resets the server."),
    }
)
SERVE = table(
    {
        "command": (COMMAND, "Starts the server, on 127.0.0.1 at the port {tcp_port}, which is also in PORT."),
        "ready": (text(constraints.request_target), "A target that answers GET with a status below 400 once ready."),
        "timeout": (number(gt=0), "Seconds that the server may take to start; the step's timeout if left out."),
        "reset": (
            either("a request, or {command = ...}", text=_LINE, table=checked(_RESET, one_of("http", "command"))),
            "Puts the server back as it started, so that one server does many cases.",
        ),
    },
    required=["command"],
)


def serve_of(keys: dict[str, Any]) -> Serve:
    given = keys.get("reset", {})
    reset = {"http": given} if isinstance(given, str) else given
    return Serve(
        command=words_of(keys["command"]),
        ready=keys.get("ready", ""),
        timeout=keys.get("timeout"),
        reset=Request(*reset["http"].split()) if "http" in reset else words_of(reset.get("command", ())),
    )

"""Drives the terminal multiplexer around the assistant.

A flow is a list of steps such as {"op": "split", "command": "top"}. A controller does one step and returns its result.
"""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from .store import Refusal, dumps

MAX_STEPS, MAX_FLOW_BYTES, MAX_TEXT, MAX_OPTIONS, MAX_TIMEOUT = 32, 16_384, 4_000, 9, 3_600
MAX_REPLY_BYTES, REPLY_TIMEOUT = 1_000_000, 10

# Each operation's fields with their defaults. None marks a required one, but `pane` may come from an earlier split.
OPERATIONS = {
    "list": {},
    "split": {"command": "", "direction": "right"},
    "send": {"enter": True, "pane": None, "text": None},
    "capture": {"pane": None},
    "close": {"pane": None},
    "ask": {"kind": None, "options": [], "prompt": None, "timeout": 60},
}
RESULTS = {"list": list, "split": str, "send": type(None), "capture": str, "close": type(None), "ask": dict}
PATTERNS = {"pane": "%[0-9]{1,9}", "direction": "right|down", "kind": "menu|text|message"}
HINTS = {"menu": "number (anything else cancels): ", "text": "> ", "message": "press enter "}

# Runs in the popup. It shows $1, waits $2 seconds for a line, and leaves "STATUS LINE" in the buffer $3.
POPUP = """trap : INT; printf %s "$1"
line=$(timeout --foreground "$2" sh -c 'IFS= read -r line && printf %s "$line"')
printf '%s %s' "$?" "$line" | tmux load-buffer -b "$3" -"""


def detect() -> dict:
    """The first multiplexer whose socket is there, or an empty dict."""
    sockets = {"native": os.getenv("ASSISTANT_PLEXER_SOCKET", ""), "tmux": os.getenv("TMUX", "").split(",")[0]}
    for name, path in sockets.items():
        with suppress(OSError):
            if Path(path).is_socket():
                return {"name": name, "socket": path}
    return {}


def tmux(server: str, words: list[str]) -> str:
    if not shutil.which("tmux"):
        raise Refusal("tmux is not on PATH")
    words = [word[:-1] + "\\;" if word.endswith(";") else word for word in words]  # or it would end the command
    done = subprocess.run(
        ["tmux", "-u", "-S", server, *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = done.stdout.decode(errors="replace").rstrip("\n")
    if done.returncode:
        raise Refusal(f"tmux: {output}")
    return output


def ask_in_popup(server: str, step: dict) -> dict:
    options = {str(number): option for number, option in enumerate(step["options"], 1)}
    lines = [step["prompt"], *(f"{number}) {option}" for number, option in options.items()), HINTS[step["kind"]]]
    shown = "\n".join(re.sub("[\x00-\x1f\x7f]", " ", line) for line in lines)
    buffer = f"assistant-{os.getpid()}"
    tmux(server, ["display-popup", "-E", "sh", "-c", POPUP, "ask", shown, str(step["timeout"]), buffer])
    status, _, line = tmux(server, ["show-buffer", "-b", buffer]).partition(" ")
    tmux(server, ["delete-buffer", "-b", buffer])
    if status == "124":
        return {"status": "timed out"}
    if status != "0" or (options and line not in options):
        return {"status": "cancelled"}
    return {"status": "answered", "answer": {"menu": options.get(line), "text": line, "message": ""}[step["kind"]]}


def tmux_controller(server: str, step: dict) -> object:
    match step["op"]:
        case "list":
            rows = tmux(server, ["list-panes", "-F", "#{pane_id} #{pane_width} #{pane_height} #{pane_active}"])
            return [
                {"pane": pane, "width": int(width), "height": int(height), "active": active == "1"}
                for pane, width, height, active in map(str.split, rows.splitlines())
            ]
        case "split":
            words = ["split-window", "-h" if step["direction"] == "right" else "-v", "-dPF", "#{pane_id}", "--"]
            return tmux(server, [*words, step["command"]] if step["command"] else words)
        case "send":
            tmux(server, ["send-keys", "-t", step["pane"], "-l", "--", step["text"] + ("\r" if step["enter"] else "")])
        case "capture":
            return tmux(server, ["capture-pane", "-p", "-t", step["pane"]])
        case "close":
            tmux(server, ["kill-pane", "-t", step["pane"]])
        case "ask":
            return ask_in_popup(server, step)
    return None


def native_controller(server: str, step: dict) -> object:
    """Sends the step as a line on a connection of its own. The reply is a line: {"result": …} or {"error": "…"}."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(step.get("timeout", REPLY_TIMEOUT))
            connection.connect(server)
            connection.sendall(dumps(step).encode() + b"\n")
            line = connection.makefile("rb").readline(MAX_REPLY_BYTES)
    except TimeoutError:
        if step["op"] == "ask":
            return {"status": "timed out"}
        raise Refusal("native: no reply in time") from None
    except OSError:
        raise Refusal("native: the connection failed") from None
    if not line.endswith(b"\n"):
        raise Refusal(f"native: no whole reply within {MAX_REPLY_BYTES} bytes")
    with suppress(ValueError):
        match json.loads(line):
            case {"error": str(message)}:
                raise Refusal(f"native: {message}")
            case {"result": result} if isinstance(result, RESULTS[step["op"]]):
                return result
    raise Refusal(f"native: not a reply to {step['op']}")


CONTROLLERS = {"native": native_controller, "tmux": tmux_controller}


def fits(field: str, value: object) -> bool:
    if field == "enter":
        return isinstance(value, bool)
    if field == "timeout":
        return type(value) is int and 1 <= value <= MAX_TIMEOUT
    if field == "options":
        return isinstance(value, list) and len(value) <= MAX_OPTIONS and all(fits("text", each) for each in value)
    if not isinstance(value, str) or len(value) > MAX_TEXT or "\0" in value:
        return False
    return field not in PATTERNS or bool(re.fullmatch(PATTERNS[field], value))


def check_step(step: object, after_split: bool) -> dict:
    """The step with its defaults filled in."""
    if not isinstance(step, dict) or not isinstance(step.get("op"), str) or step["op"] not in OPERATIONS:
        raise Refusal(f"op must be one of {', '.join(sorted(OPERATIONS))}")
    fields = OPERATIONS[step["op"]]
    for field in sorted(step.keys() - {"op"}):
        if field not in fields:
            raise Refusal(f"{step['op']} takes no {dumps(field)}")
        if not fits(field, step[field]):
            raise Refusal(f"{field} is not valid, or past its limit")
    step = fields | step
    for field in fields:
        if step[field] is None and not (field == "pane" and after_split):
            raise Refusal(f"{step['op']} needs {field}")
    if step["op"] == "ask" and (step["kind"] == "menu") != bool(step["options"]):
        raise Refusal("a menu needs options, and no other kind takes them")
    return step


def check_flow(flow: object) -> list[dict]:
    if not isinstance(flow, list) or not 1 <= len(flow) <= MAX_STEPS:
        raise Refusal(f"a flow is a list of 1 to {MAX_STEPS} steps")
    steps = []
    try:
        for step in flow:
            steps.append(check_step(step, any(earlier["op"] == "split" for earlier in steps)))
    except Refusal as refusal:
        raise Refusal(f"step {len(steps) + 1}: {refusal}") from None
    if len(dumps(flow).encode()) > MAX_FLOW_BYTES:
        raise Refusal(f"a flow has at most {MAX_FLOW_BYTES} bytes")
    return steps


def run_flow(flow: object) -> list:
    """The result of each step. Nothing runs unless all are valid, and a question without an answer ends the flow."""
    steps, plexer = check_flow(flow), detect()
    if not plexer:
        raise Refusal("no multiplexer: run inside tmux, or set ASSISTANT_PLEXER_SOCKET")
    results, newest_pane = [], None
    for step in steps:
        if "pane" in step and step["pane"] is None:
            step["pane"] = newest_pane
        try:
            results.append(CONTROLLERS[plexer["name"]](plexer["socket"], step))
        except Refusal as refusal:
            raise Refusal(f"step {len(results) + 1}: {refusal}") from None
        if step["op"] == "split":
            newest_pane = results[-1]
        if step["op"] == "ask" and results[-1].get("status") != "answered":
            break
    return results

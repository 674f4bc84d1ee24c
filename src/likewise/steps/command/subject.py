"""The script by which a shell step starts its side, and the exit statuses that this script writes down.

Only a parent learns how a process ended, and a signal must reach the program itself. So the script stays as the
program's parent only where nothing can tell: when the step's shell runs it in the foreground, and signals nothing.
Everywhere else it becomes the program, whose status is then unknown.
"""

import contextlib
import os
import re
import shlex
import signal

from likewise.core.case import Step
from likewise.core.observation import UNKNOWN, UNWATCHED
from likewise.observe.launch import find_on_path
from likewise.observe.processes.supervisor import Launch
from likewise.observe.sandbox.workspace import SHELL

_WOULD_TELL = re.compile(r"\b(?:p?kill|killall|ulimit|monitor)\b|\bset\s+-\w*m|2>&-")
_AS_THE_STEP = "step"
_BROKEN_PIPE = str(128 + signal.SIGPIPE)

# A trap cannot be set on a signal that is ignored, as SIGINT is in the background. The shell tells of a fatal signal
# on its own stderr, which shows that the script must die of it too.
_WATCHING = """\
[ $PPID = {worker} ] && {{ echo $$ {as_the_step} >>{log}; start "$@"; }}
likewise_seen=
{{ while IFS= read -r likewise_seen; do :; done </proc/$PPID/cmdline; }} 2>/dev/null
case $likewise_seen in *{shell}) trap likewise_seen=foreground INT; kill -INT $$; trap - INT; esac
[ "$likewise_seen" = foreground ] && true {spare}>&2 || {{ echo $$ {unknown} 2>/dev/null >>{log}; start "$@"; }}
exec {spare}>&2 2>>{log}.$$
(start "$@") 2>&{spare} {spare}>&-
set -- $?
echo $$ $1 >>{log}
[ $1 -gt 128 ] && [ -s {log}.$$ ] && ulimit -c 0 && kill -$(($1 - 128)) $$
exit $1
"""


def subject_script(launch: Launch, marker: str, step: Step, log: str) -> str:
    """The script that starts the side. With a shell function, `xargs subject` and `timeout 1 subject` would fail."""
    marker = shlex.quote(marker)
    lines = ["#!/bin/sh", f"true >>{marker}", "start() {", f"trap {shlex.quote(f'echo >>{marker}')} EXIT"]
    name, *arguments = launch.argv
    path = launch.env["PATH"]
    if "/" not in name and find_on_path(name, path) == launch.executable:  # sh keeps argv[0] only by a look-up
        lines.append(f'[ "$PATH" = {shlex.quote(path)} ] && exec {shlex.join(launch.argv)} "$@"')
    lines += [f'exec {shlex.join([launch.executable, *arguments])} "$@"', "}"]
    if (spare := _spare_descriptor(step)) is None:
        return "\n".join([*lines, 'start "$@"\n'])
    words = {"worker": os.getpid(), "as_the_step": _AS_THE_STEP, "unknown": shlex.quote(UNWATCHED), "shell": SHELL}
    return "\n".join([*lines, _WATCHING.format(log=shlex.quote(log), spare=spare, **words)])


def _spare_descriptor(step: Step) -> int | None:
    """A descriptor that the step's script does not use, or None if its `subject` is not to be watched."""
    script = step.shell or ""
    is_typed_at = step.keys is not None or (step.mode == "pty" and step.stdin)
    if step.by or is_typed_at or _WOULD_TELL.search(script):
        return None
    return next((number for number in (7, 6, 8, 5, 9, 4) if not re.search(f"{number}[<>]", script)), None)


def statuses(log: str, step: Step, shell: int, step_exit: int | None) -> str:
    """The statuses of a step's runs of `subject`, in the order of their start. `shell` is the step's own process."""
    if _spare_descriptor(step) is None:
        return UNWATCHED
    runs = []
    with contextlib.suppress(OSError), open(log, "rb") as file:
        runs = [(int(pid), word.decode()) for pid, word in re.findall(rb"(?m)^(\d{1,9}) ([!-~]{1,4})$", file.read())]
    runs.sort(key=lambda run: (run[0] < shell, run[0]))  # process ids wrap around
    own = str(128 - step_exit if step_exit and step_exit < 0 else step_exit)
    watched = [own if word == _AS_THE_STEP else word for _, word in runs if word != UNWATCHED]
    words = [UNKNOWN if word == _BROKEN_PIPE else word for word in watched]
    return " ".join(words if len(watched) == len(runs) else [*words, UNWATCHED])

"""Running the command of a `through`."""

import os
from pathlib import Path

from likewise.core.content import Content, read_content
from likewise.core.text import ended, to_text
from likewise.judge.comparators.packed.opening import Refused
from likewise.observe.launch import expand
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Supervisor
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.side import SideRun

_ALONE = '/bin/sh -c "$1"'
# Not every sh can tell that an early command failed. One that `head` cuts short dies of SIGPIPE, which is no failure.
_PIPELINE = 'bash --posix -o pipefail -c "$1" || { status=$?; [ $status = 141 ] || exit $status; }'
_THEN_COUNT_UNREAD = ' && wc -c >"$TMPDIR/.unread"'


def converted(run: SideRun, command: str, content: Content) -> Content:
    """What the command prints for this input. It runs in the project's folder, where no side can have left anything."""
    workspace, setup = run.workspace, run.setup
    scratch = f"{workspace.path}/converter"
    env = {"PATH": setup.path, "HOME": scratch, "TMPDIR": scratch, "TZ": "UTC", "LC_ALL": "C.UTF-8"}
    env |= {name: setup.inherited[name] for name in run.case.pass_env if name in setup.inherited}
    script = (_PIPELINE if "|" in command else _ALONE) + _THEN_COUNT_UNREAD
    argv = ["sh", "-c", script, "sh", expand(command, {"root": setup.root})]
    workspace.hidden = ()  # a converter is no part of the port
    supervisor, failure = Supervisor(workspace.reaper, workspace.blobs, setup.limits.max_output_mb), None
    os.mkdir(scratch)
    try:
        launch = Launch(executable="/bin/sh", argv=argv, env=env, cwd=setup.root)
        supervisor.run(launch, content, max(step.timeout for step in run.case.steps))
    except EarlyEnd as early:
        failure = early.cutoff.reason
    finally:
        (output,), late = supervisor.finish()
        unread = Path(scratch, ".unread")
        is_deaf = unread.is_file() and unread.read_bytes().strip() == b"%d" % len(content)
        remove_tree(scratch)
    if failure or late or output.exit:
        failure = failure or (late.reason if late else ended(output.exit or 0))
    elif not output.stdout:
        failure = "printed nothing"
    elif is_deaf:
        failure = "read none of its input"
    if failure:
        said = to_text(read_content(output.stderr)).strip()
        raise Refused(f"went through `{command}`, which {failure}" + (f":\n{said}" if said else ""))
    return output.stdout

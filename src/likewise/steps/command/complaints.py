"""Finding what the shell says is wrong with a step's script. Both sides would be broken alike by it."""

import os
import re

from likewise.core.content import Content, content_of_file, line_with, open_content, read_content
from likewise.core.observation import StepOutput
from likewise.core.text import to_bytes, to_text
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Supervisor
from likewise.observe.sandbox.workspace import Workspace
from likewise.steps.command.helpers import helpers_of

_SECONDS_ALLOWED = 10
_JOB_NOTICE = re.compile(rb"line \d+: +\d+ ")  # how bash tells of a program that a signal ended
_REDIRECTS_STDERR = re.compile(r"2>|&>|\|&")
_STDERR_FILE = re.compile(r"2>>?[ \t]*([\w.-]+)")
_MOVING = {"cd", "mv", "rm"}  # after these, a relative path may not lead where it did
_MISSING = (b"not found", b"No such file or directory")
# The script comes on stdin, since some shells run what `-c` gives them in spite of `-n`.
_EXAMINE = 'for name do command -v "$name" >/dev/null || echo "$0: $name: not found" >&2; done; exec /bin/sh -n'


def complaint(workspace: Workspace, launch: Launch, script: str, output: StepOutput, *, is_last: bool) -> str | None:
    """The shell's first complaint of a script that has run, without the shell's name. A missing helper is one too."""
    name = to_bytes(f"{workspace.shell}: ")
    logs = (f"{workspace.cwd}/{file}" for file in _STDERR_FILE.findall(script))
    readable = (log for log in logs if os.path.isfile(log) and not os.path.islink(log) and os.access(log, os.R_OK))
    streams = [output.stderr, output.stdout, *map(content_of_file, readable)]
    for stream in streams:
        if (said := line_with(stream, name)) and not _JOB_NOTICE.match(said, len(name)):
            return _without_name(said)
    may_hide_stderr = _REDIRECTS_STDERR.search(script)
    told_missing = _lines_on_missing_things(streams)
    if not (may_hide_stderr or told_missing):
        return None
    names = helpers_of(script)
    if not is_last or not _MOVING.isdisjoint(names):
        names = [name for name in names if name.find("/") <= 0]
    if may_hide_stderr:
        return _examined(workspace, launch, script, names)
    # A launcher or an inner shell complains under its own name, as a side may. So the helper must really be missing.
    names = [name for name in names if re.search(rf"[ '‘]{re.escape(name)}['’]?: ", told_missing)]
    return _examined(workspace, launch, "", names) if names else None


def _lines_on_missing_things(streams: list[Content]) -> str:
    found: set[bytes] = set()
    for stream in streams:
        if any(line_with(stream, words) for words in _MISSING):
            with open_content(stream) as file:
                found.update(line for line in file if line.rstrip(b"\r\n").endswith(_MISSING))
    return to_text(b"".join(found))


def _examined(workspace: Workspace, launch: Launch, script: str, names: list[str]) -> str | None:
    """A missing helper or a syntax error, as the shell finds them without running the script."""
    supervisor = Supervisor(workspace.reaper, workspace.blobs, 1)
    argv = ["/bin/sh", "-c", _EXAMINE, "/bin/sh", *names]
    try:
        supervisor.run(launch._replace(argv=argv), to_bytes(script), _SECONDS_ALLOWED)
    except (EarlyEnd, OSError):  # the script has removed its own folder, say
        return None
    finally:
        outputs, _ = supervisor.finish()
    return _without_name(read_content(outputs[0].stderr).partition(b"\n")[0]) or None


def _without_name(line: bytes) -> str:
    return to_text(line).partition("sh: ")[2].strip()

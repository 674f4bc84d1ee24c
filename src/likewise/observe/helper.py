"""Running a command that is no side, such as a build, under the same supervisor."""

from typing import NamedTuple

from likewise.core.content import read_content
from likewise.core.suite import Limits
from likewise.core.text import ended
from likewise.observe.launch import find_on_path
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Supervisor
from likewise.observe.sandbox.workspace import Workspace


class Helper(NamedTuple):
    argv: tuple[str, ...]
    cwd: str
    env: dict[str, str]
    timeout: float
    stdin: bytes = b""


class HelperOutput(NamedTuple):
    """What a helper printed. `failure` follows its name in a sentence ("exited with 2"), and is None on success."""

    stdout: bytes
    stderr: bytes
    failure: str | None
    timed_out: bool = False


def run_helper(workspace: Workspace, helper: Helper, *, keep_blobs: bool = False) -> HelperOutput:
    """Run it to its end. With `keep_blobs`, the large content of earlier observations stays."""
    name = helper.argv[0]
    executable = name if "/" in name else find_on_path(name, helper.env.get("PATH", ""))
    if executable is None:
        return HelperOutput(b"", b"", f"could not be launched: {name} is not on PATH")
    supervisor = Supervisor(workspace.reaper, workspace.blobs, Limits().max_output_mb)
    launch = Launch(executable=executable, argv=helper.argv, env=helper.env, cwd=helper.cwd)
    failure, timed_out = None, False
    try:
        supervisor.run(launch, helper.stdin, helper.timeout)
    except EarlyEnd as early:
        failure, timed_out = early.cutoff.reason, early.cutoff.kind == "timeout"
    except OSError as error:
        failure = f"could not be launched: {error.strerror}"
    finally:
        (step,), late_cutoff = supervisor.finish()
    if late_cutoff:
        failure = failure or late_cutoff.reason
    if not failure and step.exit:
        failure = ended(step.exit)
    output = HelperOutput(read_content(step.stdout), read_content(step.stderr), failure, timed_out=timed_out)
    if not keep_blobs:
        workspace.drop_blobs()
    return output

"""Running a command step: directly, or from a script that starts the side as `subject`."""

import contextlib
import os
import shlex

from likewise.core.case import Fixture, Step
from likewise.core.text import to_bytes
from likewise.observe.launch import find_on_path
from likewise.observe.processes.supervisor import Launch
from likewise.observe.sandbox.fixtures import write_fixtures
from likewise.observe.side import SideRun


class Commands:
    """The driver of command steps."""

    def __init__(self, run: SideRun) -> None:
        self._run = run
        # It exists once a script has run `subject`, and is not empty if the program could not start.
        self._marker = run.workspace.path + "/started"

    def run(self, step: Step) -> None:
        launch = self._run.launch(step, self._run.doer(step).command)
        if step.shell is not None:
            launch = self._through_shell(launch, step.shell, os.devnull if step.by else self._marker)
        if step.mode == "pty" or step.keys is not None:
            from likewise.steps.command.dialogue import run_dialogue

            run_dialogue(self._run.supervisor, launch, step)
        else:
            self._run.supervisor.run(launch, step.stdin, step.timeout)

    def end(self) -> None:
        pass

    def close(self) -> str | None:
        direct = [step.shell is None for step in self._run.case.steps if not step.by]
        if not all(direct):
            with contextlib.suppress(OSError):
                failed = os.path.getsize(self._marker)
                os.unlink(self._marker)
                return "could not be launched as `subject`" if failed else None
        return None if any(direct) else "was never started: no step ran `subject`"

    def _through_shell(self, launch: Launch, script: str, marker: str) -> Launch:
        sandbox = self._run.workspace.sandbox
        path = f"{sandbox}/bin{os.pathsep}{launch.env.get('PATH', os.defpath)}"
        launch = launch._replace(env={**launch.env, "PATH": path})
        subject = Fixture("bin/subject", content=to_bytes(_subject_script(launch, marker)), mode=0o755)
        write_fixtures(sandbox, [subject], first_step=False)
        return launch._replace(executable="/bin/sh", argv=["/bin/sh", "-c", script])


def _subject_script(launch: Launch, marker: str) -> str:
    """The script that starts the side. With a shell function, `xargs subject` and `timeout 1 subject` would fail."""
    lines = ["#!/bin/sh", f"true >>{shlex.quote(marker)}", f"trap {shlex.quote(f'echo >>{shlex.quote(marker)}')} EXIT"]
    name, *arguments = launch.argv
    path = launch.env["PATH"]
    if "/" not in name and find_on_path(name, path) == launch.executable:  # sh keeps argv[0] only by a look-up
        lines.append(f'[ "$PATH" = {shlex.quote(path)} ] && exec {shlex.join(launch.argv)} "$@"')
    return "\n".join([*lines, f'exec {shlex.join([launch.executable, *arguments])} "$@"\n'])

"""Running a command step: directly, or from a script that starts the side as `subject`."""

import contextlib
import os

from likewise.core.case import Fixture, Step
from likewise.core.suite import Command
from likewise.core.text import to_bytes, visible
from likewise.observe.processes.supervisor import Launch
from likewise.observe.sandbox.fixtures import write_fixtures
from likewise.observe.sandbox.workspace import SHELL
from likewise.observe.side import SideRun
from likewise.steps.command.subject import statuses, subject_script

# The `subject` of a side that is only a server. It cannot start, so a script that runs it makes the case an error.
_NO_COMMAND = Command("/dev/null/no-command", ("subject",))


class Commands:
    """The driver of command steps."""

    def __init__(self, run: SideRun) -> None:
        self._run = run
        # It exists once a script has run `subject`, and is not empty if the program could not start.
        self._marker = run.workspace.path + "/started"
        self._shells: list[Launch] = []
        self._shell_pids: dict[int, int] = {}  # by step

    def run(self, step: Step) -> None:
        launch = self._run.launch(step, self._run.doer(step).command or _NO_COMMAND)
        if step.shell is not None:
            launch = self._through_shell(launch, step)
            self._shells.append(launch)
        if step.mode == "pty" or step.keys is not None:
            from likewise.steps.command.dialogue import run_dialogue

            left = run_dialogue(self._run.supervisor, launch, step)
            if left is not None:
                self._run.report_effect("terminal", self._run.step_number, left)
        else:
            self._run.supervisor.run(launch, step.stdin, step.timeout)
        if step.shell is not None:
            self._shell_pids[self._run.step_number] = self._run.supervisor.last_started

    def end(self) -> None:
        pass

    def close(self) -> str | None:
        for at, pid in self._shell_pids.items():
            text = statuses(self._status_log(at), self._run.case.steps[at], pid, self._run.outputs[at].exit)
            self._run.report_effect("status", at, text)
        return self._complaint() or self._start_fault()

    def _status_log(self, step: int) -> str:
        return f"{self._run.workspace.path}/statuses-{step}"

    def _complaint(self) -> str | None:
        """What the shell says of the reference's run. In the port's, that is output like any other."""
        run = self._run
        if not self._shells or run.program.side.name != "ref":
            return None
        from likewise.steps.command.complaints import complaint

        scripts = ((at, step) for at, step in enumerate(run.case.steps) if step.shell is not None)
        for (at, step), launch in zip(scripts, self._shells, strict=False):
            if at >= len(run.outputs) or (step.by == "port" and run.outputs[at].exit):  # the port is blamed for that
                break
            is_last = at == len(run.case.steps) - 1
            if said := complaint(run.workspace, launch, step.shell or "", run.outputs[at], is_last=is_last):
                where = f" in step {at}" if len(run.case.steps) > 1 else ""
                return f"ran a script{where} of which the shell complains: {visible(said)}"
        return None

    def _start_fault(self) -> str | None:
        direct = [step.shell is None for step in self._run.case.steps if not step.by]
        if not all(direct):
            with contextlib.suppress(OSError):
                return "could not be launched as `subject`" if os.path.getsize(self._marker) else None
        return None if any(direct) else "was never started: no step ran `subject`"

    def _through_shell(self, launch: Launch, step: Step) -> Launch:
        sandbox = self._run.workspace.sandbox
        path = f"{sandbox}/bin{os.pathsep}{launch.env.get('PATH', os.defpath)}"
        launch = launch._replace(env={**launch.env, "PATH": path})
        marker, log = os.devnull if step.by else self._marker, self._status_log(self._run.step_number)
        subject = Fixture("bin/subject", content=to_bytes(subject_script(launch, marker, step, log)), mode=0o755)
        write_fixtures(sandbox, [subject, Fixture(SHELL, "link", b"/bin/sh")], first_step=False)
        return launch._replace(
            executable="/bin/sh", argv=["/bin/sh", "-c", step.shell or "", self._run.workspace.shell]
        )

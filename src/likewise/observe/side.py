"""Observing one side on one case."""

import os
import time
from collections.abc import Mapping

from likewise.core.case import Case, Step
from likewise.core.log import log
from likewise.core.observation import Effect, Observation, StepOutput
from likewise.core.step_kind import Driver, StepKind
from likewise.core.suite import Command, Program
from likewise.observe.aliases import address_substitution, alias_substitution
from likewise.observe.launch import Provisions, Setup, launch_of
from likewise.observe.processes.leftovers import is_any_left
from likewise.observe.processes.log_tail import LogTail
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Supervisor
from likewise.observe.sandbox.fixtures import FixtureError, write_fixtures
from likewise.observe.sandbox.space import ran_out_of_space
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.substitution import path_substitution


class SideRun:
    """One side's run of a case, as drivers and channels see it.

    `outputs` is set once its last process has ended, and `touched` once its drivers are closed.
    """

    def __init__(self, workspace: Workspace, setup: Setup, program: Program, case: Case) -> None:
        self.workspace, self.setup, self.program, self.case = workspace, setup, program, case
        self.supervisor = Supervisor(workspace.reaper, workspace.blobs, setup.limits.max_output_mb)
        self.outputs: tuple[StepOutput, ...] = ()
        self.touched: set[str] = set()
        self.provisions = Provisions()
        self.step_number = 0  # of the step that is running
        self.effects: list[Effect] = []
        self.started_ns = time.time_ns()
        self.left_running = self.left_printing = False  # of its processes, after the last step
        self.kept_at: str | None = None  # where its sandbox is to stay, for a server that does more cases
        self.log = LogTail()
        self.body_bytes = 0  # of all the HTTP messages that have come

    def report_effect(self, name: str, step: int, text: str) -> None:
        """Report an effect of a step, from a driver's `run`, `end` or `close`. `EFFECTS` lists the names.

        It is compared only if the other side reports it for that step too. So report an empty text where the effect
        was watched and did not occur, and nothing where it could not be watched. Report each once for a step.
        """
        if not self.case.steps[step].by:
            self.effects.append(Effect(name, text, step))

    def doer(self, step: Step) -> Program:
        return self.setup.programs[step.by] if step.by else self.program

    def launch(self, step: Step, command: Command | None, placeholders: Mapping[str, str] = {}) -> Launch:
        assert command  # the loader has refused a case that needs what its side lacks
        return launch_of(command, step, self, placeholders)


def observe(
    workspace: Workspace, setup: Setup, program: Program, case: Case, keep_at: str | None = None
) -> Observation:
    """Run a side and return all that it did, crashes too. Its sandbox is then renewed, or first moved to `keep_at`."""
    run = SideRun(workspace, setup, program, case)
    if case.id:
        log(f"the {program.side.title} starts on %s", [case.id])
    workspace.seal()
    seen = _run_steps(run)
    ports, workspace.ports.in_use = workspace.ports.in_use, {}
    keep_at = keep_at or run.kept_at
    workspace.tidy()
    run.touched = workspace.touched()
    try:
        seen = seen if seen.fault else _collected(run, seen)
    except EarlyEnd as early:
        seen = seen._replace(cutoff=seen.cutoff or early.cutoff)
    except OSError as error:
        seen = seen._replace(fault=f"left something that could not be read: {error}")
    if keep_at:
        workspace.regain_access()
        os.makedirs(os.path.dirname(keep_at), exist_ok=True)
        os.rename(workspace.sandbox, keep_at)
    workspace.renew({workspace.sandbox} if keep_at else run.touched)
    for provision in run.provisions.values():
        seen = provision.renamed(seen)
    if ports:
        seen = address_substitution(ports).in_observation(setup.tables, seen, workspace.blobs)
    if aliases := alias_substitution([program, *setup.programs.values()]):
        seen = aliases.in_observation(setup.tables, seen, workspace.blobs)
    return path_substitution(workspace.sandbox, setup.root).in_observation(setup.tables, seen, workspace.blobs)


def _collected(run: SideRun, seen: Observation) -> Observation:
    """The observation with what every channel adds. All or nothing: a later one may withdraw what another read."""
    for channel in run.setup.tables.channels:
        seen = channel.collect(run, seen)
    return seen


def _run_steps(run: SideRun) -> Observation:
    drivers: dict[StepKind, Driver] = {}
    cutoff = fault = None
    folder, was_full = run.workspace.watch.descriptor, False
    try:
        for number, step in enumerate(run.case.steps):
            run.step_number = number
            was_full = was_full or (number > 0 and ran_out_of_space(folder, run.case))
            if step.fixtures:
                write_fixtures(run.workspace.sandbox, step.fixtures, first_step=number == 0)
            run.provisions.begin(run, number)
            kind = run.setup.tables.kind_of(step)
            if kind not in drivers:
                drivers[kind] = kind.driver(run)
            drivers[kind].run(step)
        for driver in drivers.values():
            driver.end()
        run.left_running = is_any_left(run.workspace.reaper)
        run.left_printing = run.supervisor.is_output_held()
    except EarlyEnd as early:
        cutoff = early.cutoff
    except FixtureError as error:
        fault = str(error)
    except OSError as error:
        fault = f"could not be launched: {error.strerror}" + (f": {error.filename}" if error.filename else "")
    finally:
        seals_hold = run.workspace.seals_hold()
        run.outputs, late_cutoff = run.supervisor.finish()
        faults = [driver.close() for driver in drivers.values()]
    cutoff = cutoff or late_cutoff
    if not seals_hold:
        fault = "read or changed the output of another run, which likewise holds beside the sandbox"
    elif was_full or ran_out_of_space(folder, run.case, run.outputs):
        fault = f"ran out of space in {os.path.dirname(run.workspace.path)}; free some, or set TMPDIR to another disk"
    elif not (fault or cutoff):
        fault = next(filter(None, faults), None)
    return Observation(run.outputs, cutoff=cutoff, fault=fault, log=run.log.lines())

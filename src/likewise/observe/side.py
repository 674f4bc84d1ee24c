"""Observing one side on one case."""

import contextlib
import os
from functools import partial

from likewise.channels.files.tree import TreeOverflow, extent_of, read_tree
from likewise.core.case import Case
from likewise.core.observation import Cutoff, Observation
from likewise.core.suite import Program
from likewise.observe.launch import Setup, launch_of, start_marker
from likewise.observe.processes.supervisor import CutOff, Supervisor
from likewise.observe.sandbox.fixtures import FixtureError, write_fixtures
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.substitution import path_substitution


def observe(
    workspace: Workspace, setup: Setup, program: Program, case: Case, keep_at: str | None = None
) -> Observation:
    """Whatever the program does is data in the result. Its sandbox is then renewed, or first moved to `keep_at`."""
    seen = _run_steps(workspace, setup, program, case)
    touched = workspace.touched()
    if (extent := extent_of(case)) and not (seen.fault or seen.cutoff):
        try:
            seen = Observation(seen.steps, *read_tree(workspace, touched, extent, setup.limits))
            if case.checks:
                from likewise.channels.databases.queries import answers_to

                seen = seen._replace(answers=answers_to(case.checks, seen.databases, workspace))
        except TreeOverflow as overflow:
            seen = seen._replace(cutoff=Cutoff(len(case.steps) - 1, str(overflow)))
        except OSError as error:
            seen = seen._replace(fault=f"left something that could not be read: {error}")
    if keep_at:
        workspace.regain_access()
        os.makedirs(os.path.dirname(keep_at), exist_ok=True)
        os.rename(workspace.sandbox, keep_at)
        touched = {workspace.sandbox}
    workspace.renew(touched)
    return path_substitution(workspace.sandbox, setup.root).in_observation(seen, workspace.blobs)


def _run_steps(workspace: Workspace, setup: Setup, program: Program, case: Case) -> Observation:
    supervisor = Supervisor(workspace.reaper, workspace.blobs, setup.limits.max_output_mb)
    cutoff = fault = probes = None
    try:
        for number, step in enumerate(case.steps):
            if step.fixtures:
                write_fixtures(workspace.sandbox, step.fixtures, first_step=number == 0)
            doer = setup.programs[step.by] if step.by else program
            launch = partial(launch_of, step, case, doer, setup, workspace)
            if step.call:
                from likewise.steps.call.probe import Probes

                probes = probes or Probes(supervisor, workspace, setup.limits)
                probes.call(f"by {step.by}" if step.by else "own", launch, step)
            elif step.mode == "pty" or step.keys is not None:
                from likewise.steps.command.dialogue import run_dialogue

                run_dialogue(supervisor, launch(), step)
            else:
                supervisor.run(launch(), step.stdin, step.timeout)
        if probes:
            probes.end()
    except CutOff as early:
        cutoff = early.cutoff
    except FixtureError as error:
        fault = str(error)
    except OSError as error:
        fault = f"could not be launched: {error.strerror}" + (f": {error.filename}" if error.filename else "")
    finally:
        steps, late_cutoff = supervisor.finish()
        if probes:
            probes.close()
    cutoff, start_fault = cutoff or late_cutoff, _start_fault(workspace, case)
    return Observation(steps, cutoff=cutoff, fault=fault or (None if cutoff else start_fault))


def _start_fault(workspace: Workspace, case: Case) -> str | None:
    direct = [step.shell is None for step in case.steps if not step.by]
    if not all(direct):
        with contextlib.suppress(OSError):
            failed = os.path.getsize(start_marker(workspace))
            os.unlink(start_marker(workspace))
            return "could not be launched as `subject`" if failed else None
    return None if any(direct) else "was never started: no step ran `subject`"

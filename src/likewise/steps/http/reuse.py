"""Servers that `serve.reset` lets do many cases. Between its runs, each is stopped, and its sandbox is set aside."""

import contextlib
import os
import signal
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import SideRun


class IdleServer(NamedTuple):
    """A server between two runs. `origin` digests all that it was started with."""

    origin: str
    pid: int
    port: int
    streams: tuple[int, ...]


_idle: dict[str, IdleServer] = {}  # by the folder that holds its sandbox


def can_share_a_server(case: Case) -> bool:
    """Whether the case is only requests, and needs nothing that is made for one run."""
    later_files = any(step.fixtures for step in case.steps[1:])
    is_plain = all(step.request and not (step.by or step.stubs or step.http_stubs) for step in case.steps)
    return is_plain and not (later_files or case.sampled or case.compare.effects)


def is_reusable(run: SideRun) -> bool:
    serve = run.program.side.serve
    has_own_things = any(name != "response" for name in run.provisions)  # such as a database
    return bool(run.setup.reuses_servers and serve and serve.reset) and not has_own_things


def resume(run: SideRun) -> IdleServer | None:
    """Put the side's idle server and its sandbox back in place, if it was started as this run would start one."""
    workspace, folder = run.workspace, _folder_of(run)
    server = _idle.get(folder)
    if not server or server.origin != _origin_of(run) or not is_reusable(run):
        return None
    del _idle[folder]
    workspace.reaper.spared.discard(server.pid)
    remove_tree(workspace.sandbox)
    os.rename(folder, workspace.sandbox)
    _signal(server, signal.SIGCONT)
    return server


def set_aside(run: SideRun, pid: int, port: int, streams: tuple[int, ...]) -> None:
    """Keep a server for a later run. It takes the place of the side's last one."""
    run.kept_at = folder = _folder_of(run)
    _end(run.workspace, folder)
    server = _idle[folder] = IdleServer(
        origin=_origin_of(run), pid=pid, port=port, streams=tuple(filter(run.supervisor.release, streams))
    )
    _signal(server, signal.SIGSTOP)
    run.workspace.reaper.spared.add(pid)


def has_idle_servers() -> bool:
    return bool(_idle)


def end_idle_servers(workspace: Workspace) -> None:
    for folder in list(_idle):
        _end(workspace, folder)
    workspace.reaper.sweep()


def _end(workspace: Workspace, folder: str) -> None:
    if server := _idle.pop(folder, None):
        workspace.reaper.spared.discard(server.pid)
        _signal(server, signal.SIGKILL)
        for stream in server.streams:
            os.close(stream)
    remove_tree(folder)


def _signal(server: IdleServer, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(server.pid, number)


def _folder_of(run: SideRun) -> str:
    return f"{run.workspace.path}/idle-{run.program.side.name}"


def _origin_of(run: SideRun) -> str:
    case, program = run.case, run.program
    given = [case.steps[0].env, case.steps[0].fixtures, case.pass_env, case.secret_env]
    return digest_of([program.server, program.side.env, program.fingerprint, program.runtime, *given])

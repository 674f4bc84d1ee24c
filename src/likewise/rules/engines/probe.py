"""An engine in a process of its own, reached through the probe protocol's call `evaluate`."""

import json
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from likewise.core.case import Call, Step
from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits
from likewise.observe.launch import find_on_path
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Output, Supervisor
from likewise.observe.sandbox.workspace import Workspace
from likewise.rules.canonical import CanonicalizationError
from likewise.rules.engines.builtin import result_of
from likewise.rules.protocol import Event, Result, engine_error
from likewise.steps.call.probe import ProbeProcess
from likewise.steps.call.protocol import read_reply, request_for
from likewise.workers.pool import Pool

# In the worker that serves one engine: its probe, and where that probe's output goes.
_running: list[tuple[ProbeProcess, Output]] = []


class ProbeEngine:
    """A probe that decides events. It runs in `folder`, in the caller's environment, while `pool` lasts."""

    def __init__(self, name: str, argv: Sequence[str], folder: Path, pool: Pool) -> None:
        self._name, self._pool = name, pool
        executable = str(folder / argv[0]) if "/" in argv[0] else find_on_path(argv[0], os.environ.get("PATH", ""))
        if executable is None:
            raise LikewiseError(f"{name}: {argv[0]} is not on PATH")
        self.executable = executable
        pool.call(partial(_start, name), Launch(executable, argv, env=dict(os.environ), cwd=str(folder)))

    def call(self, name: str, *arguments: object) -> dict[str, Any]:
        call = Call(name, json.dumps(tagged(arguments)))
        reply: dict[str, Any] = json.loads(self._pool.call(partial(_ask, self._name), call), object_hook=untagged)
        return reply

    def decide(self, event: Event) -> Result:
        try:
            reply = self.call("evaluate", {name: event[name] for name in Event.__dataclass_fields__})
        except RecursionError:
            raise LikewiseError(f"{self._name}: the event {event.id}, or its answer, is nested too deeply") from None
        if error := reply.get("error"):
            return engine_error(f"{error['type']}: {error['message']}")
        try:
            return result_of(reply["value"])
        except CanonicalizationError as error:
            raise CanonicalizationError(f"{self._name}: {unusable_mutation(event, error)}") from None


def unusable_mutation(event: Event, error: CanonicalizationError) -> str:
    return f"the mutations of the event {event.id} cannot be compared: {error}; give it as text or a whole number"


def _start(name: str, workspace: Workspace, launch: Launch) -> None:
    limit = Limits().max_output_mb
    supervisor = Supervisor(workspace.reaper, workspace.blobs, limit)
    _running.append((ProbeProcess(supervisor, f"{workspace.path}/reply", limit), supervisor.next_output()))
    try:
        _running[0][0].start(launch)
    except OSError as error:
        raise LikewiseError(f"{name}: cannot be launched: {error.strerror}") from None


def _ask(name: str, workspace: Workspace, call: Call) -> bytes:
    process, output = _running[0]
    try:
        return read_reply(process.ask(request_for(call), output, Step().timeout), call)[0]
    except EarlyEnd as failure:
        raise LikewiseError(f"{name} {failure.cutoff.reason}") from None
    except ValueError as error:
        raise LikewiseError(f"{name} {error}") from None


def tagged(value: Any) -> Any:
    """A value in the protocol's form, in which an object with a key that starts with `$` is a list of pairs."""
    if isinstance(value, list | tuple):
        return list(map(tagged, value))
    if not hasattr(value, "items"):
        return value
    if any(key.startswith("$") for key in value):
        return {"$dict": [[key, tagged(item)] for key, item in value.items()]}
    return {key: tagged(item) for key, item in value.items()}


def untagged(value: dict[str, Any]) -> Any:
    """An `object_hook` for the forms that mutations can hold. Any other stays as it is, and is compared so."""
    if value.keys() == {"$tuple"}:
        return value["$tuple"]
    pairs = value.get("$dict") if len(value) == 1 else None
    return dict(pairs) if isinstance(pairs, list) and all(map(_is_member, pairs)) else value


def _is_member(pair: object) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)

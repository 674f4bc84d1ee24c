"""The guards against a pass that shows nothing. Every way of running cases, or of reading a past run, uses these."""

import os
import shlex
from collections.abc import Iterable
from typing import Any

from likewise.channels.files.tree import extent_of
from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.suite import Command, Program, Suite
from likewise.programs.origin import Origin
from likewise.storage.recordings import Recording, inputs_of
from likewise.storage.verdicts import PastVerdict, stamps_of


def require_distinct(ref: Program, port: Program, suite: Suite) -> None:
    if shared := _what_is_shared(ref, port, suite):
        raise LikewiseError(
            f"{suite.port.place}: the reference and the port {shared},"
            " so nothing could differ; pass --allow-same if that is what you want"
        )


def _what_is_shared(old: Program, new: Program, suite: Suite) -> str | None:
    """What makes them one program. Sides with different probes may share a command, if no case rests on it alone."""
    if old.side.env != new.side.env:
        return None
    if old.module_file and old.module_file == new.module_file:
        return f"import the same file ({old.module_file})"
    if old.probe and new.probe and _identity(old.probe) == _identity(new.probe):
        return f"are the same program ({shlex.join(new.side.probe)})"
    only_prepares = old.probe and all(any(step.call for step in case.steps) for case in suite.cases)
    if old.command and new.command and _identity(old.command) == _identity(new.command) and not only_prepares:
        return f"are the same program ({shlex.join(new.side.command)})"
    return None


def _identity(command: Command) -> tuple[object, ...]:
    # A link's own name counts: busybox goes by it, and so does a virtual environment's python.
    folder, name = os.path.split(command.executable)
    words = [os.path.normpath(word) if os.path.isabs(word) else word for word in command.argv[1:]]
    return os.path.realpath(folder), name, words


def changed_programs(sides: dict[str, Any], programs: Iterable[Program]) -> list[str]:
    """Why the `sides` of a results file are not these programs."""
    return [
        f"the {program.side.title} has changed since the run"
        for program in programs
        if [sides[program.side.name][key] for key in ("fingerprint", "runtime", "build")]
        != [program.fingerprint, program.runtime, list(program.side.build)]
    ]


def stale_verdict(past: PastVerdict, case: Case, ref: Program, port: Program) -> str | None:
    """Why a stored verdict no longer speaks of this case and these programs."""
    if past.digest != digest_of(case):
        return "the case has changed since it ran"
    if past.stamps != stamps_of(ref, port):
        return "a program has changed since the case ran"
    return None


def stale_recording(recording: Recording, case: Case, reference: Origin) -> str | None:
    """Why the recording cannot stand in for the reference on this case."""
    if recording.case != case.id or recording.inputs != inputs_of(case):
        return "its steps have changed since it was recorded"
    if recording.reference.contradicts(reference):
        return "it was recorded from another reference than the one here"
    if recording.extent < extent_of(case):
        return "it now compares files that were not recorded"
    if any(check.query not in recording.observation.answers for check in case.checks if check.kind == "sql"):
        return "it has a SQL check that was not recorded"
    return None

"""Channel by channel: where two views differ, and the digest that pins it."""

from collections.abc import Sequence

from likewise.channels.databases.differences import database_differences, database_facts
from likewise.channels.files.differences import file_differences, file_facts
from likewise.core.case import Compare, Step
from likewise.core.digest import digest_of
from likewise.core.text import exit_text
from likewise.core.verdict import Channel, Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.view import STREAMS, View


def differences_between(comparison: Comparison, ref: View, port: View, steps: Sequence[Step] = ()) -> list[Difference]:
    """`steps` give the names of the functions that were called."""
    compare = comparison.compare
    found = []
    for at, (a, b) in enumerate(zip(ref.steps, port.steps, strict=True)):
        for stream in STREAMS:
            comparator = getattr(compare, stream)
            name = f"{stream} of step {at}" if len(ref.steps) > 1 else stream
            if comparator and (it := comparison.mismatch(comparator, getattr(a, stream), getattr(b, stream), name)):
                found.append(Difference(stream, at, None, it.summary, it.ref, it.port))
        if compare.exit and _outcome(compare, a.exit) != _outcome(compare, b.exit):
            summary = f"{exit_text(a.exit)} in the reference, {exit_text(b.exit)} in the port"
            found.append(Difference("exit", at, None, summary))
        if (old := ref.replies.get(at, {})) != (new := port.replies.get(at, {})):
            from likewise.steps.call.replies import result_difference

            call = steps[at].call if steps else None
            if difference := result_difference(old, new, compare.tolerance, at, call.name if call else ""):
                found.append(difference)
    found += file_differences(comparison, ref.files, port.files)
    return found + database_differences(ref.databases, port.databases, compare.tolerance)


def pin_of(comparison: Comparison, channels: set[Channel], ref: View, port: View) -> str:
    """The digest of {channel: [the reference's whole value, the port's]}. Users commit it: it must never change."""
    return digest_of({name: [_value(comparison, name, view) for view in (ref, port)] for name in channels})


def _value(comparison: Comparison, channel: Channel, view: View) -> object:
    if channel == "files":
        return file_facts(comparison, view.files)
    if channel == "databases":
        return database_facts(view.databases)
    if channel == "result":
        return [view.replies.get(at) for at in range(len(view.steps))]
    if channel == "exit":
        return [_outcome(comparison.compare, step.exit) for step in view.steps]
    comparator = getattr(comparison.compare, channel)
    return [comparison.canonical(comparator, getattr(step, channel)) for step in view.steps]


def _outcome(compare: Compare, status: int | None) -> int | bool | None:
    return status == 0 if compare.exit == "success" else status

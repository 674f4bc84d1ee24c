"""A side's own names for those that cases call: its `rename`, and the camelCase of a `node` side."""

import json
import re
from collections.abc import Container, Iterable

from likewise.core.case import Call, Case
from likewise.core.suite import Side

_NAME_IN_ARGUMENTS = re.compile(r'([{,]\s*"\$call":\s*)("[^"\\]*(?:\\.[^"\\]*)*")')
_JOINT = re.compile(r"(?<=[^_])_([^_])")


def modules_named(side: Side, cases: Iterable[Case]) -> list[str]:
    """The modules that this side is asked for as `module:name`, by a step or by a `$call` in its arguments."""
    names = set[str]()
    for call in (renamed(step.call, side) for case in cases for step in case.steps if step.call):
        names.add(call.name)
        if '"$call"' in (arguments := call.args + call.kwargs):
            names.update(json.loads(name) for _, name in _NAME_IN_ARGUMENTS.findall(arguments))
    return sorted({name.rpartition(":")[0] for name in names} - {""})


def renamed(call: Call, side: Side, kept: Container[str | None] = ()) -> Call:
    """The call as this side is to get it. `kept` has the names of earlier steps' objects, which stay as they are."""
    converts = bool(side.node and side.node.names)
    if not (side.rename or converts):
        return call

    def own_part(part: str) -> str:
        if part in side.rename:
            return side.rename[part]
        is_constant = part.isupper()
        return _JOINT.sub(lambda joint: joint[1].upper(), part) if converts and not is_constant else part

    def own_name(name: str) -> str:
        if name in side.rename:
            return side.rename[name]
        module, colon, path = name.rpartition(":")
        first, *rest = path.split(".")
        start = first if first in kept and not colon else own_part(first)
        return module + colon + ".".join([start, *map(own_part, rest)])

    def in_arguments(text: str) -> str:
        return _NAME_IN_ARGUMENTS.sub(lambda match: match[1] + json.dumps(own_name(json.loads(match[2]))), text)

    return call._replace(name=own_name(call.name), args=in_arguments(call.args), kwargs=in_arguments(call.kwargs))

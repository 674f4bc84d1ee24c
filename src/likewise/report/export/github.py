"""Annotations for GitHub Actions."""

import os
from collections.abc import Sequence
from itertools import accumulate

from likewise.core.errors import Place
from likewise.core.text import counted, visible
from likewise.report.export.groups import groups_of
from likewise.report.export.view import Item, Section
from likewise.report.wording import shortened

_MOST = 10  # GitHub shows no more errors than this for a step
_MOST_LINES = 30
_ROOM = 4000  # GitHub cuts a message at 4,096 UTF-16 units; the rest is for saying what was left out
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(sections: Sequence[Section]) -> list[str]:
    """The workflow commands that annotate failures. Every cause gets its turn before any gets a second one."""
    groups = [group for section in sections for group in groups_of(section, by_reason=True)]
    failing = sorted((group for group in groups if group.items[0].exit_status), key=lambda group: group.urgency)
    in_turn = [*(group.items[0] for group in failing), *(item for group in failing for item in group.items)]
    failed = list({id(item): item for item in in_turn}.values())
    lines = [_command("error", _message(item), f"{item.id} {item.status}", item.place) for item in failed[:_MOST]]
    if rest := failed[_MOST:]:
        lines.append(_command("notice", f"{counted(len(rest), 'more failure')} in the log", "likewise", Place("")))
    return lines


def _message(item: Item) -> str:
    """The command that reproduces it, whole or not at all, the key to its marks, and as many lines as fit."""
    text = item._replace(reproduce=None).text or item.status
    lines = [shortened(visible(line)) for line in text.split("\n")]
    if item.key:
        lines.insert(0, item.key)
    if item.reproduce:
        command = visible(f"reproduce: {item.reproduce}")
        lines.insert(0, command if _size(command) <= _ROOM else "reproduce: the command is too long to show here")
    fitting = sum(size <= _ROOM for size in accumulate(map(_size, lines[:_MOST_LINES])))
    rest = [f"… ({counted(len(lines) - fitting, 'more line')})"] if lines[fitting:] else []
    return "\n".join(lines[:fitting] + rest)


def _size(line: str) -> int:
    return len(line.encode("utf-16-le")) // 2 + 1


def _command(level: str, message: str, title: str, place: Place) -> str:
    properties = {**_location(place), "title": shortened(title)}
    listed = ",".join(f"{name}={visible(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    return f"::{level} {listed}::{message.translate(_IN_MESSAGE)}"


def _location(place: Place) -> dict[str, str]:
    """The properties that name a place. A file outside the repository has none, since GitHub cannot show it."""
    if not place.file:
        return {}
    workspace = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or ".")
    file = os.path.relpath(os.path.realpath(place.file), workspace)
    if file.split(os.sep)[0] == os.pardir:
        return {}
    return {"file": file, "line": str(place.line)} if place.line else {"file": file}

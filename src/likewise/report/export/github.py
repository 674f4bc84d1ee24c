"""Annotations for GitHub Actions."""

import os
from collections.abc import Sequence

from likewise.core.errors import Place
from likewise.core.text import counted, visible
from likewise.report.export.view import Item, Section, excerpt, short_line

_MOST = 10  # GitHub shows no more errors than this for a step
_MOST_LINES = 30
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(sections: Sequence[Section]) -> list[str]:
    """One workflow command a line. Every cause gets its turn before any gets a second one."""
    first: dict[object, Item] = {}
    repeats = []
    for at, section in enumerate(sections):
        for item in section.items:
            if item.exit_status and first.setdefault((at, item.group or item.id), item) is not item:
                repeats.append(item)
    failed = [*first.values(), *repeats]
    lines = [
        _command("error", excerpt(item.text or item.status, _MOST_LINES), f"{item.id} {item.status}", item.place)
        for item in failed[:_MOST]
    ]
    if rest := failed[_MOST:]:
        lines.append(_command("notice", f"{counted(len(rest), 'more failure')} in the log", "likewise", Place("")))
    return lines


def _command(level: str, message: str, title: str, place: Place) -> str:
    properties = {**_location(place), "title": short_line(title)}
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

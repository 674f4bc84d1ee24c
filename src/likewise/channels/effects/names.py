"""The effects that there are, and which of them a case judges.

A step kind reports one with `SideRun.report_effect`. Pins digest its text, so that must be a value and never a message.
"""

from typing import Literal, NamedTuple

from likewise.core.case import Compare


class Sort(NamedTuple):
    """A row of the table. `about` is what a note says of the effect, and `usual` what an empty text stands for.

    One of a `step` is compared only where both sides reported it. The others are listed only where they are unusual.
    """

    of: Literal["file", "run", "step"]
    about: str
    usual: str = "none"


EFFECTS = {
    "times": Sort("file", "files' modification times", "from this run"),
    "owners": Sort("file", "files' owners and groups", "the user's own"),
    "xattrs": Sort("file", "files' extended attributes"),
    "holes": Sort("file", "whether large files are sparse", "not sparse"),
    "tmp": Sort("run", "what is left in {tmp} or beside cwd", "nothing"),
    "processes": Sort("run", "whether a process is left running", "none left"),
    "terminal": Sort("step", "the state that the terminal is left in", "unchanged"),
    "status": Sort("step", "the exit status of `subject` in a script"),
    "warnings": Sort("step", "the warnings that are not shown"),
    "exceptions": Sort("step", "errors' classes and attributes"),
    "order": Sort("step", "the order of a mapping's keys"),
    "private": Sort("step", "objects' private state"),
}
HELD = "held"  # no effect to judge: a process had stdout or stderr open when it was killed
FILE = "file"  # nor is this one: it stands for a file that is compared
OF_FILES = tuple(name for name, sort in EFFECTS.items() if sort.of == "file")
_ALL = tuple(name for name in EFFECTS if name != "private")


def judged(compare: Compare) -> tuple[str, ...]:
    return _ALL if compare.effects is True else compare.effects or ()

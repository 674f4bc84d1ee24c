"""The two ways to keep programs in their sandbox, what each promises, and what to do where neither works."""

import errno
import os
import re
import sys
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol, TypeVar

from likewise.core.case import Case
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.text import to_text

T = TypeVar("T")
Kind = Literal["namespaces", "landlock"]
Hiding = Callable[[tuple[str, ...], Callable[[], int]], int]  # starts a program that cannot read these real paths

KINDS: tuple[Kind, ...] = ("namespaces", "landlock") if sys.platform == "linux" else ()  # the stronger first
_CURES = (
    "on Ubuntu 24.04 or later, run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
    "in Docker, start the container with --security-opt for each of seccomp=unconfined, apparmor=unconfined"
    " and systempaths=unconfined",
    "on another Linux, set the sysctl user.max_user_namespaces above 0, or add landlock to the kernel's lsm= list",
)
_REDIRECTION = r"[<>]\s*\S+"
_WORD = r"""[^\s=:,;@'"`()|&]+"""  # a path may follow `--flag=`, or be one of a list
_SHORT_FLAGS = r"^-\w+"


class Containment(NamedTuple):
    """What holds a worker's programs, which by default is nothing. `summary` is for reports."""

    kind: Kind | None = None
    summary: str = ""

    def objection(self, case: Case) -> str | None:
        """Why a case that likewise made up must not run. Landlock does not stop a chmod of a path that it names."""
        if self.kind == "landlock" and (path := _path_outside(case)):
            return f"{path} is outside the sandbox, and Landlock could not keep generated arguments from harming it"
        return None


class Outside(Protocol):
    """Does work that must write outside the workspace, and gives its result. The work must start no program."""

    def __call__(self, work: Callable[[], T], /) -> T: ...


def cannot_hide(paths: tuple[str, ...], start: Callable[[], int]) -> int:
    raise OSError(errno.EPERM, "an independent port needs containment")


def prepare_keeper(kind: Kind) -> None:
    """Do what must be done before the worker is forked."""
    if kind == "namespaces":
        from likewise.observe.sandbox.namespaces import isolate_children

        isolate_children()


def enter(
    kind: Kind | None, writable: str, claim_ports: Callable[[], list[int]] = list
) -> tuple[Containment, Outside, Hiding]:
    """Contain the calling worker, so that it and its programs can write only in `writable`."""
    if kind is None:
        return Containment(), lambda work: work(), cannot_hide
    if kind == "namespaces":
        from likewise.observe.sandbox.namespaces import Namespaces

        summary = "by namespaces: no writes outside the sandbox, and no network"
        namespaces = Namespaces(writable)
        return Containment(kind, summary), namespaces.outside, namespaces.hiding
    from likewise.observe.sandbox.landlock import Landlock

    landlock = Landlock(writable, claim_ports())
    summary = f"by Landlock: no writes outside the sandbox; not stopped: {', '.join(landlock.left_open)}"
    return Containment(kind, summary), landlock.outside, landlock.hiding


def refusal(causes: list[str]) -> LikewiseError:
    """The error for a system on which each kind failed, for these causes."""
    if not causes:
        return LikewiseError("cannot contain programs: that needs Linux; run likewise in a Linux container or VM")
    return LikewiseError(*(f"cannot contain programs: {cause}" for cause in dict.fromkeys(causes)), *_CURES)


def _path_outside(case: Case) -> str | None:
    """A path outside the sandbox that an argument, a script or a link among the fixtures names."""
    for step in case.steps:
        script = re.sub(_REDIRECTION, " ", step.shell or "")  # these only open files, which Landlock governs
        links = [to_text(read_content(fixture.content)) for fixture in step.fixtures if fixture.kind == "link"]
        for word in re.findall(_WORD, " ".join([*step.argv, script, *links])):
            if _leads_outside(path := re.sub(_SHORT_FLAGS, "", word)):
                return path
    return None


def _leads_outside(path: str) -> bool:
    """Whether it climbs out, or starts at something in `/`: awk's `/pattern/` does not."""
    if path.startswith("/"):
        return os.path.lexists("/" + path.lstrip("/").partition("/")[0])
    return os.path.normpath(f"cwd/{path}").partition("/")[0] == ".."

"""Telling whether a side ran out of room. Two sides that could write nothing would agree."""

import os
from collections.abc import Sequence

from likewise.core.case import Case
from likewise.core.content import MB, line_with
from likewise.core.observation import StepOutput

_LAST_BLOCKS = 16  # which some file systems never hand out
_SCARCE = 1024 * MB
_NO_SPACE = "o space left on device"  # in either case


def ran_out_of_space(folder: int, case: Case, outputs: Sequence[StepOutput] = ()) -> bool:
    """Whether the disk of the open folder is full, or a step says that it was and that is believable.

    A program may have removed what it could not finish.
    """
    disk = os.fstatvfs(folder)
    blocks, names = (disk.f_bavail, disk.f_favail) if os.geteuid() else (disk.f_bfree, disk.f_ffree)
    if (disk.f_blocks and blocks <= min(_LAST_BLOCKS, disk.f_blocks // 1000)) or (disk.f_files and not names):
        return True
    if blocks * disk.f_frsize >= _SCARCE:
        return False
    said = (text for step in outputs for text in (step.stderr, step.result, step.stdout if step.exit else b""))
    if not any(line_with(text, _NO_SPACE.encode()) for text in said):
        return False
    return not any(words in repr(case.steps) for words in (_NO_SPACE, "/dev/full"))

"""Telling whether a folder is as it was made, and making it so again. Both are far cheaper than a new folder."""

import os
import time

from likewise.observe import linux
from likewise.observe.sandbox.walk import OPEN_FOLDER, remove_tree

FIXED_TIMES = (1_577_880_000, 1_577_880_000)  # noon on 1 January 2020, UTC
_FINE_TICK_NS, _COARSE_TICK_NS = 50 * 10**6, 3 * 10**9


class Watch:
    """Holds a folder open, and gives it fixed times, so that any change of its names leaves a trace."""

    def __init__(self, path: str) -> None:
        self._path, self._settled = path, False
        self.descriptor = os.open(path, OPEN_FOLDER | linux.KEEP_ACCESS_TIME)
        self._reset_times()
        self.names, self.attributes = os.listdir(self.descriptor), linux.extended_attributes(self.descriptor)
        self._flags = linux.inode_flags(self.descriptor)

    def untouched(self) -> bool:
        try:
            if self._settled:
                return self._read_status() == self._status
            settled = time.time_ns() > self._settles_at
            untouched = (
                self._read_status() == self._status
                and os.listdir(self.descriptor) == self.names
                and self._has_same_attributes()
            )
        except OSError:
            return False
        self._settled = settled and untouched
        return untouched

    def empty(self) -> bool:
        """Remove all that the folder holds. False if it can still be told from a new one, or if that cannot be seen."""
        made = self._status[0]
        try:
            if self._flags is None or _identity(os.lstat(self._path)) != _identity(made):
                return False
            for name in os.listdir(self.descriptor):
                try:
                    os.unlink(name, dir_fd=self.descriptor)
                except IsADirectoryError:
                    remove_tree(f"{self._path}/{name}")
            self._reset_times()
        except OSError:
            return False
        has_grown = self._status[0].st_size != made.st_size  # most file systems never shrink a folder
        return not has_grown and self._has_same_attributes()

    def _has_same_attributes(self) -> bool:
        folder = self.descriptor
        return linux.extended_attributes(folder) == self.attributes and linux.inode_flags(folder) == self._flags

    def _reset_times(self) -> None:
        os.utime(self.descriptor, FIXED_TIMES)
        self._status = self._read_status()
        # Within one tick of the file system's clock, a change can leave ctime as it was. After that it cannot.
        changed = self._status[-1]
        self._settles_at = changed + (_FINE_TICK_NS if changed % 10**9 else _COARSE_TICK_NS)
        self._settled = False

    def _read_status(self) -> tuple[os.stat_result, int, int]:
        info = os.lstat(self._path)
        return info, info.st_mtime_ns, info.st_ctime_ns


def _identity(info: os.stat_result) -> tuple[int, ...]:
    return info.st_dev, info.st_ino, info.st_mode, info.st_uid, info.st_gid

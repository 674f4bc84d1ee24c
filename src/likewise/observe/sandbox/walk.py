"""Visiting and removing a tree of any depth and any permissions, without following a link."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_OPEN_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class Visit(NamedTuple):
    """A name in the open `folder`, whose own names from the top are `parents`. Both hold until the next visit."""

    folder: int
    parents: list[str]
    name: str
    info: os.stat_result

    @property
    def path(self) -> str:
        return "/".join([*self.parents, self.name])

    def open(self) -> int:
        """A descriptor from which the file can be read, whatever its mode."""
        try:
            return os.open(self.name, _OPEN_FILE, dir_fd=self.folder)
        except PermissionError:
            with readable(self.folder, self.name):
                return os.open(self.name, _OPEN_FILE, dir_fd=self.folder)


def walk(path: str) -> Iterator[Visit]:
    """Everything at and under `path`, each folder after its content. No program may still be changing the tree.

    It holds one descriptor and climbs back by `..`, so neither depth nor path length has a limit.
    """
    if not exists(path):
        return
    above, top = os.path.split(path)
    folder = os.open(above, OPEN_FOLDER)
    parents: list[str] = []
    entered: list[os.stat_result] = []
    waiting = [[top]]
    try:
        while waiting[-1] or parents:
            if waiting[-1]:
                name = waiting[-1].pop()
                info = os.lstat(name, dir_fd=folder)
                if stat.S_ISDIR(info.st_mode):
                    if _is_locked(info):
                        os.chmod(name, stat.S_IRWXU, dir_fd=folder)
                    folder = _move(folder, name)
                    parents.append(name)
                    entered.append(info)
                    waiting.append(os.listdir(folder))
                    continue
            else:
                waiting.pop()
                name, info = parents.pop(), entered.pop()
                folder = _move(folder, "..")
                if _is_locked(info):
                    os.chmod(name, stat.S_IMODE(info.st_mode), dir_fd=folder)
            yield Visit(folder=folder, parents=parents, name=name, info=info)
    finally:
        os.close(folder)


def remove_tree(path: str) -> None:
    for folder, _, name, info in walk(path):
        (os.rmdir if stat.S_ISDIR(info.st_mode) else os.unlink)(name, dir_fd=folder)


def exists(path: str) -> bool:
    """As `os.path.lexists`, without the cost of an exception."""
    return os.access(path, os.F_OK, follow_symlinks=False)


def _is_locked(info: os.stat_result) -> bool:
    return info.st_mode & stat.S_IRWXU != stat.S_IRWXU


def _move(folder: int, name: str) -> int:
    target = os.open(name, OPEN_FOLDER, dir_fd=folder)
    os.close(folder)
    return target


@contextlib.contextmanager
def readable(folder: int, name: str) -> Iterator[None]:
    """Let the owner read a file for a while, whatever its mode."""
    mode = os.lstat(name, dir_fd=folder).st_mode
    if not stat.S_ISREG(mode) or os.access(name, os.R_OK, dir_fd=folder):
        yield
        return
    os.chmod(name, stat.S_IRUSR, dir_fd=folder)
    try:
        yield
    finally:
        os.chmod(name, stat.S_IMODE(mode), dir_fd=folder)

"""A worker's private folder: the sandbox that both sides use in turn, and room for large content."""

import contextlib
import os
import re
import stat
from functools import partial
from pathlib import Path

from likewise.core.content import content_of_file, sha256_of
from likewise.core.errors import LikewiseError
from likewise.observe import linux
from likewise.observe.network.ports import Ports
from likewise.observe.processes.reaper import Reaper
from likewise.observe.sandbox.containment import Kind, enter
from likewise.observe.sandbox.walk import exists, remove_tree
from likewise.observe.sandbox.watch import FIXED_TIMES, Watch

FOLDER_MODE = 0o755
SHELL = "bin/.step/sh"
_BLOBS = "blobs"
# Programs wrap and pad what they print, so the path is equally long everywhere; and short enough for a socket in it.
_PATH_LENGTH = 40
_PREFIX = "/likewise-"
_MIN_RANDOM_DIGITS = 8
_HASH = re.compile("[0-9a-f]{64}")


def private_path(project: Path) -> str:
    """An unused path in a temporary folder outside the project, whose settings programs would otherwise find."""
    candidates = [os.path.realpath(path) for path in (os.environ.get("TMPDIR"), "/tmp", "/var/tmp") if path]
    usable = [path for path in candidates if _room_in(path) >= _MIN_RANDOM_DIGITS and os.access(f"{path}/.", os.W_OK)]
    if not usable:
        raise LikewiseError("no temporary folder can be written; set TMPDIR to one with a short path")
    base = next((path for path in usable if not Path(path).is_relative_to(project)), usable[0])
    return base + _PREFIX + os.urandom(_PATH_LENGTH).hex()[: _room_in(base)]


def _room_in(folder: str) -> int:
    return _PATH_LENGTH - len(os.fsencode(folder + _PREFIX))


class Workspace:
    """The private folder of a worker process, whose umask and children it takes over.

    With `contain`, the process can write nowhere else, except in work that it hands to `uncontained`.
    """

    def __init__(self, path: str, contain: Kind | None = None) -> None:
        self.path = path
        self.blobs = f"{path}/{_BLOBS}"
        self.sandbox = f"{path}/sandbox"
        self.cwd, self.home, self.tmp = self._folders = [f"{self.sandbox}/{name}" for name in ("cwd", "home", "tmp")]
        # The step's shell goes by this name, which tells its complaints from those of a side that is a shell too.
        self.shell = f"{self.sandbox}/{SHELL}"
        self.reaper, self.ports = Reaper(), Ports()
        self._watches: dict[str, Watch] = {}
        os.umask(0o022)
        os.mkdir(path, stat.S_IRWXU)
        self.containment, self.uncontained, hiding = enter(contain, path, self.ports.claim)
        if contain == "landlock":
            from likewise.observe.network.fence import Fence

            self.reaper.start = Fence(self.ports).start
        self.hidden: tuple[str, ...] = ()  # from the programs that start now; each launch of a side sets it
        fenced = self.reaper.start
        self.reaper.start = lambda start: fenced(partial(hiding, self.hidden, start) if self.hidden else start)
        self.renew({self.sandbox})
        self.watch = Watch(path)
        self._sealed: dict[str, tuple[int, ...]] = {}

    def seal(self) -> None:
        """Note what lies around the sandbox, before a side runs."""
        if not self.watch.untouched():
            os.close(self.watch.descriptor)
            self.watch = Watch(self.path)
        self._sealed = {}
        for name in os.listdir(self.blobs) if _BLOBS in self.watch.names else ():
            os.utime(f"{self.blobs}/{name}", FIXED_TIMES)  # so that reading it leaves a trace too
            self._sealed[name] = _seal_of(f"{self.blobs}/{name}")

    def seals_hold(self) -> bool:
        """Whether the large content of earlier runs was left alone. It ends the side's processes if there is any."""
        if self._sealed:
            self.reaper.sweep()
        try:
            return all(_holds(f"{self.blobs}/{name}", seal) for name, seal in self._sealed.items())
        except OSError:
            return False

    def tidy(self) -> None:
        """Remove what a side has put around its sandbox, where the next one would find it."""
        if self.containment.kind == "namespaces":  # only then is this folder the worker's own
            for path in (f"/dev/shm/{name}" for name in os.listdir("/dev/shm")):
                if not f"{self.path}/".startswith(f"{path}/"):
                    remove_tree(path)
        if not self.watch.untouched():
            _regain(self.path)
            for name in set(os.listdir(self.path)) - {*self.watch.names, _BLOBS}:
                remove_tree(f"{self.path}/{name}")
            for name in linux.extended_attributes(self.watch.descriptor).keys() - self.watch.attributes:
                os.removexattr(self.watch.descriptor, name)
        elif _BLOBS not in self.watch.names:
            return
        if not self.has_blobs():
            return
        _regain(self.blobs)
        for name in os.listdir(self.blobs):
            if not (_HASH.fullmatch(name) and stat.S_ISREG(os.lstat(f"{self.blobs}/{name}").st_mode)):
                remove_tree(f"{self.blobs}/{name}")
        with contextlib.suppress(OSError):  # it stays if it holds anything
            os.rmdir(self.blobs)

    def touched(self) -> set[str]:
        """Which of the sandbox and its three folders can be told from new."""
        return {path for path, watch in self._watches.items() if not watch.untouched()}

    def renew(self, touched: set[str]) -> None:
        """Make these folders as good as new."""
        if self.sandbox in touched:
            self.regain_access()
            touched = {self.sandbox, *self._folders}
        else:
            touched = {path for path in touched if not self._watches[path].empty()}
        for path in sorted(touched):
            remove_tree(path)
            os.mkdir(path)
            os.chmod(path, FOLDER_MODE)  # a set-group-id bit is inherited
        for path in {self.sandbox, *touched} if touched else ():
            if old := self._watches.pop(path, None):
                os.close(old.descriptor)
            self._watches[path] = Watch(path)

    def regain_access(self) -> None:
        """Restore the folders above cwd, which a program may have removed, replaced or locked."""
        _regain(self.path)
        _regain(self.sandbox)

    def has_blobs(self) -> bool:
        return exists(self.blobs)

    def drop_blobs(self) -> None:
        remove_tree(self.blobs)


def _regain(folder: str) -> None:
    if os.path.islink(folder) or not os.path.isdir(folder):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(folder)
        os.mkdir(folder)
    os.chmod(folder, stat.S_IRWXU)


def _seal_of(path: str) -> tuple[int, ...]:
    info = os.lstat(path)
    return info.st_ino, info.st_size, info.st_atime_ns, info.st_mtime_ns, info.st_ctime_ns


def _holds(blob: str, seal: tuple[int, ...]) -> bool:
    """Whether a blob is as it was sealed, or has been spooled again with the same content."""
    if _seal_of(blob) == seal:
        return True
    info = os.lstat(blob)
    is_new = stat.S_ISREG(info.st_mode) and info.st_mtime != FIXED_TIMES[1]
    return is_new and sha256_of(content_of_file(blob)) == os.path.basename(blob)

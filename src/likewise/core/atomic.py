"""Writing files so that a crash, or a second run, never leaves half of one."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.draft")
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with open(path, "wb") as file:
                file.writelines(chunks)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb") as file:
            file.writelines(chunks)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        raise LikewiseError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def locked(folder: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Take turns with other likewise processes that change files in `folder`. Without `wait`, may raise OSError."""
    import fcntl  # which Windows lacks, where `likewise.rules` must still load

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)

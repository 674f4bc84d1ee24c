"""Watching a program's standard streams, so that neither it nor its caller can tell."""

from __future__ import annotations

import _thread
import ctypes
import fcntl
import os
import select
import stat
import sys
import termios

from .snapshot import MOST_BYTES

LIBC = ctypes.CDLL(None)
_CHUNK = 65536
_PAGE = 4096
_SET_PIPE_SIZE = 1031
_TEE_WITHOUT_WAITING = 2
_PEEK_WITHOUT_WAITING = 0x42


class Stream:
    """A stream that is left as it is, such as a terminal. `data` is None where it cannot be known."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = self.programs_end = descriptor
        self.data: bytearray | None = None

    def start(self) -> None:
        """Begin, once the program has its end."""

    def finish(self, written: int) -> None:
        """End, once the program has. It wrote at most `written` bytes in all."""

    def _note(self, data: bytes) -> None:
        if self.data is not None and len(self.data) <= MOST_BYTES:
            self.data += data


class _InputFile(Stream):
    """A file, whose offset tells how much was read. `rest` is what the program could have read besides."""

    def __init__(self) -> None:
        super().__init__(0)
        self._start = os.lseek(0, 0, os.SEEK_CUR)
        self.rest = os.pread(0, MOST_BYTES + 1, self._start)

    def finish(self, written: int) -> None:
        taken = max(0, os.lseek(0, 0, os.SEEK_CUR) - self._start)
        self.data, self.rest = bytearray(self.rest[:taken]), self.rest[taken:]


class _OutputFile(Stream):
    """A file, from which what was added is read back, unless other jobs have added to it too."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self._start = self._offset()

    def _offset(self) -> int:
        appends = fcntl.fcntl(self.descriptor, fcntl.F_GETFL) & os.O_APPEND
        return os.fstat(self.descriptor).st_size if appends else os.lseek(self.descriptor, 0, os.SEEK_CUR)

    def finish(self, written: int) -> None:
        if 0 <= (added := self._offset() - self._start) <= written:
            try:
                with open(f"/proc/self/fd/{self.descriptor}", "rb") as file:
                    self.data = bytearray(os.pread(file.fileno(), min(added, MOST_BYTES + 1), self._start))
            except OSError:
                return


class _Relay(Stream):
    """A stream that a thread passes on through a pipe of its own."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self.data = bytearray()
        self._reading, self._writing = os.pipe()
        self._ended, self._end = os.pipe()
        self._busy = _thread.allocate_lock()

    def start(self) -> None:
        def run() -> None:
            try:
                self._relay()
            finally:
                self._busy.release()

        self._busy.acquire()
        _thread.start_new_thread(run, ())

    def finish(self, written: int) -> None:
        os.close(self._end)
        self._busy.acquire()

    def _relay(self) -> None:
        raise NotImplementedError


class _InputPipe(_Relay):
    """A pipe or a socket. The program is offered a copy, and only what it takes is taken from the caller."""

    def __init__(self, is_socket: bool) -> None:
        super().__init__(0)
        self._is_socket, self.programs_end = is_socket, self._reading
        fcntl.fcntl(self._writing, _SET_PIPE_SIZE, _PAGE)  # with one page, it can be written only when it is empty

    def _relay(self) -> None:
        while self._ended not in _ready({0: select.POLLIN, self._ended: select.POLLIN}):
            if (offered := self._offer()) <= 0:
                break
            _ready({self._writing: select.POLLOUT, self._ended: select.POLLIN})
            if taken := min(offered - _waiting_in(self._reading), _waiting_in(0)):
                self._note(os.read(0, taken))
        os.close(self._writing)

    def _offer(self) -> int:
        if not self._is_socket:
            return int(LIBC.tee(0, self._writing, ctypes.c_size_t(_PAGE), _TEE_WITHOUT_WAITING))
        buffer = ctypes.create_string_buffer(_PAGE)
        size = LIBC.recv(0, buffer, ctypes.c_size_t(_PAGE), _PEEK_WITHOUT_WAITING)
        return os.write(self._writing, buffer.raw[: max(size, 0)])


class _OutputPipe(_Relay):
    """Output that is passed on as it comes. When the caller stops reading, the program's pipe breaks too."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self.programs_end = self._writing

    def start(self) -> None:
        os.close(self._writing)
        super().start()

    def _relay(self) -> None:
        try:
            awaited = {self._reading: select.POLLIN, self._ended: select.POLLIN, self.descriptor: 0}
            while (ready := _ready(awaited)).keys() == {self._reading}:
                if not self._pass_on(_CHUNK):
                    return
            if self.descriptor in ready:
                self._note(os.read(self._reading, _waiting_in(self._reading)))
                return
            self._pass_on(_waiting_in(self._reading))
            if _ready({self._reading: select.POLLIN}, 0) != {self._reading: select.POLLHUP}:
                # Something that the program left running may still print.
                ends = [(os.POSIX_SPAWN_DUP2, self._reading, 0), (os.POSIX_SPAWN_DUP2, self.descriptor, 1)]
                os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=[*ends, (os.POSIX_SPAWN_CLOSE, 2)], setsigmask=())
        except OSError:
            return
        finally:
            os.close(self._reading)

    def _pass_on(self, most: int) -> bool:
        pending = data = os.read(self._reading, most)
        self._note(data)
        while pending:
            try:
                pending = pending[os.write(self.descriptor, pending) :]
            except BlockingIOError:
                _ready({self.descriptor: select.POLLOUT})
        return bool(data)


def watched_input() -> Stream:
    mode = os.fstat(0).st_mode
    if stat.S_ISREG(mode) and fcntl.fcntl(0, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY:
        return _InputFile()
    if sys.platform == "linux" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        return _InputPipe(stat.S_ISSOCK(mode))
    return Stream(0)


def watched_output(descriptor: int) -> Stream:
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode):
        return _OutputFile(descriptor)
    is_pipe = stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    return _OutputPipe(descriptor) if is_pipe or os.path.samestat(status, os.stat(os.devnull)) else Stream(descriptor)


def _ready(awaited: dict[int, int], milliseconds: int | None = None) -> dict[int, int]:
    poll = select.poll()
    for descriptor, events in awaited.items():
        poll.register(descriptor, events)
    return dict(poll.poll(milliseconds))


def _waiting_in(pipe: int) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)

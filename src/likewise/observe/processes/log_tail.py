"""The end of what a server prints."""

_KEPT = 8192


class LogTail:
    def __init__(self) -> None:
        self._data, self._is_cut = b"", False

    def add(self, data: bytes) -> None:
        self._is_cut = self._is_cut or len(self._data) + len(data) > _KEPT
        self._data = (self._data + data)[-_KEPT:]

    def lines(self) -> bytes:
        """Its last lines, and only whole ones: part of a secret would not be recognized, so would be shown."""
        return self._data.partition(b"\n")[2] if self._is_cut else self._data

import os
import pty

import pytest

from likewise.core.errors import Place
from likewise.core.suite import Side, Suite


@pytest.fixture
def suite(tmp_path, monkeypatch):
    """A suite without cases, whose root is the current folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "likewise.toml").touch()
    ref, port = Side("ref", Place(""), ("sort",)), Side("port", Place(""), ("busybox", "sort"))
    return Suite(tmp_path, tmp_path / "likewise.toml", ref, port, ())


@pytest.fixture
def terminal(monkeypatch):
    """A real terminal's stream, and a function that gives what was written to it."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    reader, writer = pty.openpty()
    with open(reader, "rb", buffering=0) as screen, open(writer, "w", encoding="utf-8") as stream:

        def written():
            stream.flush()
            os.write(writer, b"\0")
            data = b""
            while not data.endswith(b"\0"):
                data += screen.read(4096)
            return data[:-1].decode()

        yield stream, written

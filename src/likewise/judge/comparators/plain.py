"""The comparators that need no parser: `bytes`, `unordered` and `presence`."""

from likewise.core.content import Content, read_content
from likewise.core.text import counted, to_text, visible
from likewise.judge.comparators.compared import Compared, Ignores, Options


def compare_bytes(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return Compared(ref, port)


def compare_unordered(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return Compared(_sorted_lines(read_content(ref)), _sorted_lines(read_content(port)))


def _sorted_lines(data: bytes) -> bytes:
    if data.endswith(b"\n"):
        return b"\n".join(sorted(data[:-1].split(b"\n"))) + b"\n"
    return b"\n".join(sorted(data.split(b"\n")))


def compare_presence(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    sizes = [counted(len(content), "byte") if content else "empty" for content in (ref, port)]
    start = visible(to_text(read_content(ref or port, 80))) if bool(ref) != bool(port) else ""
    summary = f"{sizes[0]} in the reference, {sizes[1]} in the port: {start}"
    return Compared(b"(not empty)\n" if ref else b"", b"(not empty)\n" if port else b"", summary)

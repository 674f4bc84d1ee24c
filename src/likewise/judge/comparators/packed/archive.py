"""Opening zip, tar, gzip, bzip2 and xz. No member is ever written under its own name."""

import bz2
import copy
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import IO, Any, NamedTuple

from likewise.core.content import MB, Content, chunks_of, open_content, read_content
from likewise.core.observation import Entry, EntryKind
from likewise.core.text import to_bytes, to_text, visible
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.packed.opening import Room, Unreadable, as_bytes, format_of, reading

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": partial(zlib.decompressobj, 16 + zlib.MAX_WBITS),
    "bzip2": bz2.BZ2Decompressor,
    "xz": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
}
_SUFFIXES = (".gz", ".bz2", ".xz")
_LONGEST_NAME = 4096
_ZIP_KINDS: dict[int, EntryKind] = {stat.S_IFLNK: "link", stat.S_IFDIR: "dir"}
_UNIX, _UTF_8, _READ_ONLY = 3, 0x800, 1
_ZIP_END, _ZIP_END_SIZE = b"PK\x05\x06", 22
_PIECE = 16 * 1024  # zipfile unpacks all that it reads of an LZMA member at once
_LABEL = b"archive: "

Member = tuple[str, Entry]


class Archive(NamedTuple):
    """An archive's members in its own order. `label` holds its format, and all else that counts of it."""

    label: bytes
    members: list[Member]


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    """Compare two labels, but for the compression, which is only noted. The members are in the file tree."""
    if not all(read_content(label, len(_LABEL)) == _LABEL for label in (ref, port)):
        return as_bytes(ref, port, "an archive")
    any_container = options.get("ignore_container", False)
    (old_form, old), (new_form, new) = _as_compared(ref, any_container), _as_compared(port, any_container)
    forms = f"{old_form} in the reference and {new_form} in the port"
    if old == new:
        return Compared(old, new, note="" if old_form == new_form else f"is {forms}, which does not count")
    if old.partition(b"\n")[0] == new.partition(b"\n")[0]:
        return Compared(old, new)
    return Compared(old, new, summary=f"{forms}; with ignore_container: true, only the members would count")


def _as_compared(label: Content, any_container: bool) -> tuple[str, bytes]:
    """The format that a label names, and the label as it is compared."""
    first, _, rest = read_content(label).removeprefix(_LABEL).partition(b"\n")
    form = to_text(first)
    container = "one compressed file" if form in _DECOMPRESSORS else form.partition(" in ")[0]
    return visible(form), _LABEL + to_bytes("any" if any_container else container) + b"\n" + rest


def unpacked(content: Content, name: str, room: Room) -> Archive:
    """Raises Unreadable and Refused. What is merely compressed has one member, called as `gunzip` would call it."""
    form = format_of(content) or ""
    with reading():
        if form in _DECOMPRESSORS:
            plain = room.keep(_decompressed(chunks_of(content), _DECOMPRESSORS[form]))
            if format_of(plain) == "tar":
                return _labelled(f"tar in {form}", _tar_members(plain, room))
            room.count_member()
            stem = name.rpartition(".")[0] if name.endswith(_SUFFIXES) else ""
            return _labelled(form, [(stem or "content", Entry("file", 0o644, plain))])
        if form == "tar":
            return _labelled(form, _tar_members(content, room))
        if form == "zip":
            return _unzipped(content, room)
    raise Unreadable


def _labelled(form: str, members: list[Member], comments: Iterable[bytes] = ()) -> Archive:
    counts = Counter(name for name, _ in members)
    if any(len(name) > _LONGEST_NAME for name in counts):
        raise Unreadable
    repeated = sorted(to_bytes(f"{times} times: {name}") for name, times in counts.items() if times > 1)
    lines = [_LABEL + to_bytes(form), *comments, *repeated]
    return Archive(b"".join(line + b"\n" for line in lines), members)


def _decompressed(chunks: Iterable[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """One stream after another. Python's own readers would drop whatever follows the last."""
    decompressor = new_decompressor()
    for chunk in chunks:
        for at in range(0, len(chunk), _PIECE):  # small, since what a stream leaves over is copied
            data, is_full = chunk[at : at + _PIECE], False
            while data or is_full:
                if decompressor.eof:
                    if not (data := data.lstrip(b"\0")):  # padding, as tar adds on a pipe
                        break
                    decompressor = new_decompressor()
                plain = decompressor.decompress(data, MB)
                yield plain
                is_full = len(plain) == MB
                data = decompressor.unused_data if decompressor.eof else getattr(decompressor, "unconsumed_tail", b"")
    if not decompressor.eof:
        raise EOFError


def _pieces(file: IO[bytes] | None) -> Iterator[bytes]:
    while file and (piece := file.read(_PIECE)):
        yield piece


def _tar_members(content: Content, room: Room) -> list[Member]:
    members: list[Member] = []
    latest: dict[str, int] = {}
    groups = count(1)
    with open_content(content) as file, tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as tar:
        for info in tar:
            room.count_member()
            if not info.islnk():
                entry = _tar_entry(tar, info, room)
            elif (at := latest.get(info.linkname)) is None:
                raise Unreadable
            else:  # which name holds the content depends on the order, so each gets it
                name, entry = members[at]
                entry = entry._replace(link_group=entry.link_group or next(groups))
                members[at] = name, entry
                entry = entry._replace(content=room.keep(chunks_of(entry.content)))
                entry = entry if entry.kind == "link" else entry._replace(mode=stat.S_IMODE(info.mode))
            latest[info.name] = len(members)
            members.append((info.name, entry))
        file.seek(tar.offset)  # tarfile stops in silence at a damaged header, and at the end of a first archive
        if tar.offset >= len(content) or any(piece.strip(b"\0") for piece in _pieces(file)):
            raise Unreadable
    return members


def _tar_entry(tar: tarfile.TarFile, info: tarfile.TarInfo, room: Room) -> Entry:
    mode = stat.S_IMODE(info.mode)
    if info.isreg():
        return Entry("file", mode, room.keep(_pieces(tar.extractfile(info))))
    if info.issym():
        return Entry("link", 0o777, to_bytes(info.linkname))
    if info.ischr() or info.isblk():
        sort = "block" if info.isblk() else "character"
        return Entry("device", mode, f"{sort} device {info.devmajor}:{info.devminor}".encode())
    if info.isdir() or info.isfifo():
        return Entry("dir" if info.isdir() else "fifo", mode)
    raise Unreadable


def _unzipped(content: Content, room: Room) -> Archive:
    with open_content(content) as file, zipfile.ZipFile(file) as archive:
        infos = archive.infolist()
        # zipfile skips what lies before or after an archive, be it another archive.
        file.seek(-_ZIP_END_SIZE - len(archive.comment), 2)
        start = min((info.header_offset for info in infos), default=file.tell())
        if start or file.read(len(_ZIP_END)) != _ZIP_END:
            raise Unreadable
        members = [_zip_member(archive, info, room) for info in infos]
        comments = [b"comment: " + archive.comment] if archive.comment else []
    named = zip(members, infos, strict=True)
    comments += sorted(
        b"comment on %s: %s" % (to_bytes(name), info.comment) for (name, _), info in named if info.comment
    )
    return _labelled("zip", members, comments)


def _zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, room: Room) -> Member:
    room.count_member()
    name = info.orig_filename if info.flag_bits & _UTF_8 else to_text(info.orig_filename.encode("cp437"))
    mode = info.external_attr >> 16 if info.create_system == _UNIX else 0
    kind = "dir" if name.endswith("/") else _ZIP_KINDS.get(stat.S_IFMT(mode), "file")
    if not mode:  # as unzip has it
        mode = 0o755 if kind == "dir" else 0o444 if info.external_attr & _READ_ONLY else 0o644
    content = room.keep(_zip_content(archive, info))
    if kind == "dir" and (content or not name.endswith("/")):
        raise Unreadable
    return name.removesuffix("/"), Entry(kind, 0o777 if kind == "link" else stat.S_IMODE(mode), content)


def _zip_content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    if info.compress_type != zipfile.ZIP_BZIP2:
        with archive.open(info) as member:
            yield from _pieces(member)
        return
    # zipfile would unpack gigabytes of bzip2 in one call, so it is asked for the packed bytes.
    stored, checksum = copy.copy(info), 0
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
    del stored.CRC
    with archive.open(stored) as member:
        for plain in _decompressed(_pieces(member), bz2.BZ2Decompressor):
            checksum = zlib.crc32(plain, checksum)
            yield plain
    if checksum != info.CRC:
        raise Unreadable

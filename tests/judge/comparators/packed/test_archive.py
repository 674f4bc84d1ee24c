import bz2
import gzip
import lzma
import tarfile
import tracemalloc
import zipfile
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import status_of, tar_of, verdict_on, zip_of

from likewise.core.content import MB
from likewise.core.suite import Limits

A, B = ("a", b"one"), ("b", b"two")
METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
PACKERS = [tar_of, partial(tar_of, compression="gz"), zip_of]


def link(name, target, kind=tarfile.LNKTYPE):
    return name, b"", {"type": kind, "linkname": target}


def nested(depth):
    return zip_of(("z", nested(depth - 1))) if depth else b"x"


@given(
    st.dictionaries(st.text("ab é", min_size=1), st.binary(), min_size=1, max_size=4),
    st.sampled_from(PACKERS),
    st.data(),
)
def test_any_changed_name_mode_or_byte_is_reported_and_order_is_not(files, pack, data):
    members = list(files.items())
    ref = pack(*members)
    assert status_of("archive", ref, pack(*reversed(members))) == "same"
    name, content = members.pop(data.draw(st.integers(0, len(members) - 1)))
    at = data.draw(st.integers(0, len(content)))
    other = content[:at] + bytes([content[at] ^ 1 if content[at:] else 0]) + content[at + 1 :]
    mode = 0o644 ^ 1 << data.draw(st.integers(0, 11))
    changed = data.draw(st.sampled_from([(name + "x", content), (name, other), (name, content, {"mode": mode})]))
    assert status_of("archive", ref, pack(*members, changed)) == "differs"


SAME = {
    **{f"zip method {method}": (zip_of(A), zip_of(A, method=method)) for method in METHODS},
    "times and owners": (tar_of(A), tar_of((*A, {"mtime": 5, "uid": 7}))),
    "which hard link is first": (tar_of(A, link("b", "a")), tar_of(("b", b"one"), link("a", "b"))),
    "gzip in two streams": (gzip.compress(b"ab"), gzip.compress(b"a") + gzip.compress(b"b") + b"\0" * 9),
    "bzip2 level": (bz2.compress(b"a" * 3 * MB, 1), bz2.compress(b"a" * 3 * MB, 2)),
    "a whole number of pieces": (gzip.compress(b"a" * 2 * MB, 1), gzip.compress(b"a" * 2 * MB, 6)),
    "xz level": (lzma.compress(b"a", preset=0), lzma.compress(b"a", preset=1)),
    "nested": (tar_of(("z", zip_of(A, B))), tar_of(("z", zip_of(B, A)))),
}
DIFFERENT = {
    "a repeated name": (zip_of(A), zip_of(("a", b"old"), A)),
    "the order of a repeated name": (tar_of(A, ("a", b"x")), tar_of(("a", b"x"), A)),
    "a name that looks repeated": (tar_of(A, A), tar_of(A, ("a (2)", b"one"))),
    "which repeated archive holds what": (
        tar_of(("z", zip_of(A)), ("z", zip_of(B))),
        tar_of(("z", zip_of(B)), ("z", zip_of(A))),
    ),
    "an absolute name": (tar_of(A), tar_of(("/a", b"one"))),
    "a copy for a hard link": (tar_of(A, link("b", "a")), tar_of(A, ("b", b"one"))),
    "a link's target": (tar_of(link("l", "a", tarfile.SYMTYPE)), tar_of(link("l", "b", tarfile.SYMTYPE))),
    "a link for a file": (zip_of((*A, {"mode": 0o100777})), zip_of((*A, {"mode": 0o120777}))),
    "a folder for a file": (zip_of(("a", b"")), zip_of(("a/", b""))),
    "a comment": (zip_of(A), zip_of(A, comment=b"x")),
    "zip for tar": (tar_of(A), zip_of(A)),
    "a compressed file for a tar of it": (gzip.compress(b"one"), tar_of(("content", b"one"), compression="gz")),
    "a member under another compression": (tar_of(A, compression="gz"), tar_of(("a", b"two"), compression="xz")),
    "so many zeros": (gzip.compress(bytes(1024)), gzip.compress(bytes(2048))),
}
UNREADABLE = {
    "after gzip": (gzip.compress(b"a"), gzip.compress(b"a") + b"more"),
    "after bzip2": (bz2.compress(b"a"), bz2.compress(b"a") + b"more"),
    "after xz": (lzma.compress(b"a"), lzma.compress(b"a") + b"more"),
    "after zip": (zip_of(A), zip_of(A) + b"more"),
    "a zip before a zip": (zip_of(A), zip_of(B) + zip_of(A)),
    "a tar after a tar": (tar_of(A), tar_of(A) + tar_of(B)),
    "gzip without its checksum": (gzip.compress(b"a"), gzip.compress(b"a")[:-8]),
    "tar without its end": (tar_of(A), tar_of(A)[:1024]),
    "a damaged header": (tar_of(A), tar_of(A, B).replace(b"b\0", b"c\0")),
    "a damaged member": (zip_of(A), zip_of(A, method=zipfile.ZIP_STORED).replace(b"one", b"two")),
    "a hard link to nothing": (tar_of(link("a", "x")), tar_of(link("a", "y"))),
    "beside an inner archive": (tar_of(("z", zip_of(A))), tar_of(("z", zip_of()), ("z/a", b"one"))),
    "text": (b"a", b"b"),
}


@pytest.mark.parametrize("name", [*SAME, *DIFFERENT, *UNREADABLE])
def test_what_counts(name):
    expected = "same" if name in SAME else "differs" if name in DIFFERENT else "differs as bytes"
    assert status_of("archive", *(SAME | DIFFERENT | UNREADABLE)[name]) == expected


@pytest.mark.parametrize(
    ("content", "limits", "cause"),
    [
        (zip_of(A, B), Limits(max_files=1), "max_files"),
        (zip_of(("a", bytes(MB)), ("b", bytes(MB))), Limits(max_total_mb=1.5), "max_total_mb"),
        (nested(9), Limits(), "more than 8 deep"),
    ],
    ids=["files", "total", "depth"],
)
def test_past_a_limit_nothing_is_proven(content, limits, cause):
    verdict = verdict_on("archive", content, content, limits)
    assert verdict.status == "error" and cause in verdict.reason


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zip_of(("a", data), method=zipfile.ZIP_BZIP2)])
def test_a_bomb_is_stopped_while_it_unpacks(pack):
    bomb = pack(bytes(24 * MB))
    tracemalloc.start()
    verdict = verdict_on("archive", bomb, bomb, Limits(max_file_mb=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "max_file_mb" in verdict.reason and peak < 12 * MB


@pytest.mark.parametrize(
    ("ref", "port", "forms"),
    [
        (tar_of(A, compression="gz"), tar_of(A), "tar in gzip in the reference and tar"),
        (tar_of(A, compression="bz2"), tar_of(A, compression="xz"), "tar in bzip2 in the reference and tar in xz"),
        (gzip.compress(b"a"), lzma.compress(b"a"), "gzip in the reference and xz"),
    ],
    ids=["plain", "tar", "file"],
)
def test_another_compression_is_only_noted(ref, port, forms):
    verdict = verdict_on("archive", ref, port)
    assert (verdict.status, verdict.notes) == ("same", (f"cwd/f is {forms} in the port, which does not count",))


def test_the_container_counts_unless_it_is_ignored():
    (difference,) = verdict_on("archive", tar_of(A), zip_of(A)).differences
    assert difference.summary.startswith("tar in the reference and zip in the port; with ignore_container")
    assert status_of("archive", tar_of(A), zip_of(A), ignore_container=True) == "same"
    assert status_of("archive", tar_of(A), zip_of(B), ignore_container=True) == "differs"

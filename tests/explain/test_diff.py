import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise.core.content import Blob, content_of_file
from likewise.explain import diff
from likewise.explain.diff import diff_lines


def shown(ref, port, limit=40):
    ref, port = (side.encode() if isinstance(side, str) else side for side in (ref, port))
    return [line.sign + line.text for line in diff_lines(ref, port, limit)]


def marked(ref, port):
    return [[line.text[x:y] for x, y in line.marks] for line in diff_lines(ref.encode(), port.encode(), 40)]


def joined(items):
    return "".join(f"{item}\n" for item in items).encode()


def patched(ref, lines):
    """The port's lines, from the reference's and a whole diff."""
    result, at = [], 0
    for line in lines:
        if line.kind == "position":
            start = int(line.text.split(",")[0].split()[-1]) - 1
            assert start >= at
            result, at = result + ref[at:start], start
            assert len(result) == int(line.text.split()[-1]) - 1
            continue
        if line.sign != "+":
            assert ref[at] == line.text
            at += 1
        if line.sign != "-":
            result.append(line.text)
    return result + ref[at:]


def test_a_change_has_its_position_and_context():
    port = [*range(1, 10), "ten", *range(11, 20)]
    assert shown(joined(range(1, 20)), joined(port)) == ["@line 8", " 8", " 9", "-10", "+ten", " 11", " 12"]


def test_changed_characters_are_marked():
    assert marked("total 12 of 300\n", "total 13 of 400\n") == [["2", "3"], ["3", "4"]]
    assert marked("a\tb c\n", "a\tb c\r\n") == [[], ["⟨CR⟩"], []]
    assert marked("nothing alike\n", "wholly different\n") == [[], []]


@pytest.mark.parametrize(
    ("ref", "port", "expected"),
    [
        ("a\n", "a", ["-a⟨LF⟩", "+a", "@no newline at the end"]),
        ("a\n", "a \n", ["-a", "+a⟨space⟩"]),
        ("a\n", "a     \n", ["-a", "+a⟨space x5⟩"]),
        ("a\\r\n", "a\r\n", ["-a\\r", "+a⟨CR⟩"]),
        ("C:\\temp\n", "C:\temp\n", ["-C:\\temp", "+C:⟨tab⟩emp"]),
        ("⟨tab⟩\n", "\t\n", ["-⟨U+27E8⟩tab⟩", "+⟨tab⟩"]),
        ("⟨x⟩ 1\n", "⟨x⟩ 2\n", ["-⟨x⟩ 1", "+⟨x⟩ 2"]),
        ("\tx\n", "    x\n", ["-⟨tab⟩x", "+    x"]),
        (b"a\xff\n", b"a\xfe\n", ["-a⟨byte FF⟩", "+a⟨byte FE⟩"]),
        ("ab\n", "a\u200bb\n", ["-ab", "+a⟨U+200B⟩b"]),
        ("ab\n", "a\u3164b\n", ["-ab", "+a⟨U+3164⟩b"]),
        ("caf\xe9\n", "cafe\u0301\n", ["-caf⟨U+00E9⟩", "+cafe⟨U+0301⟩"]),
        ("pay 1\n", "p\u0430y 2\n", ["-pay 1", "+p⟨U+0430⟩y 2"]),
        ("pay\n", "new\np\u0430y\n", ["-pay", "+new", "+p⟨U+0430⟩y"]),
        ("\x1b[1mx\n", "x\n", ["-⟨ESC⟩[1mx", "+x"]),
    ],
)
def test_invisible_differences_show(ref, port, expected):
    lines = shown(ref, port)
    if "⟨x⟩" not in expected[0]:
        assert lines.pop().startswith("@key: ⟨")
    assert lines == expected


@pytest.mark.parametrize("pair", ["日本 中国", "да ни", "कि की", "ไม่ ไม้", "cafe café", "ναι όχι", "كتب كتف"])
def test_printable_text_is_shown_as_it_is(pair):
    old, new = pair.split()
    assert shown(f"{old}\n", f"{new}\n") == [f"-{old}", f"+{new}"]


def test_the_key_names_each_mark_once():
    assert shown("a\t\t\n", "a\xa0\n")[-1] == "@key: ⟨tab⟩ is a tab, ⟨U+00A0⟩ is no-break space"


tricky = st.lists(st.sampled_from([*"ar \t\r\\\u0301\u0430\x85\udc85", "⟨", "tab⟩", "⟨space⟩", "⟨U+27E8⟩"]), max_size=4)


@given(tricky, tricky)
def test_lines_that_differ_never_read_the_same(old, new):
    ref, port = (("".join(parts) + "\n").encode(errors="surrogateescape") for parts in (old, new))
    assert len({line.text.rstrip() for line in diff_lines(ref, port, 40) if line.sign != "@"}) == (
        0 if ref == port else 2
    )


@given(st.binary(), st.binary(), st.none() | st.integers(0, 8))
def test_any_difference_gives_a_printable_diff_within_the_limit(ref, port, limit):
    lines = diff_lines(ref, port, limit)
    assert bool(lines) == (ref != port)
    assert limit is None or sum(line.kind != "key" for line in lines) <= max(limit, 1) + 1
    for line in lines:
        assert line.text.isprintable()
        assert all(0 <= start < end <= len(line.text) for start, end in line.marks)


some_lines = st.lists(st.sampled_from("abcd"), max_size=60)


@given(some_lines, some_lines, st.sampled_from([4, 9, 1000]))
def test_a_whole_diff_turns_the_reference_into_the_port(ref, port, piece):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diff, "_PIECE_LINES", piece)
        assert patched(ref, diff_lines(joined(ref), joined(port), None)) == port


@pytest.mark.parametrize("moved", [50, 20_000])
def test_a_large_reordering_is_diffed_truly(moved):
    ref = [str(number) for number in range(20_000)]
    port, chance = ref[:], random.Random(1)
    for _ in range(moved):
        port.insert(chance.randrange(len(port)), port.pop(chance.randrange(len(port))))
    lines = diff_lines(joined(ref), joined(port), None)
    assert patched(ref, lines) == port
    assert sum(line.sign == "-" for line in lines) <= moved


def test_a_cut_diff_shows_both_sides_and_counts_the_rest():
    lines = shown(joined(range(100)), joined(range(100, 200)), 4)
    assert lines == ["-0", "-1", "+100", "+101", "@196 more changed lines not shown"]


def test_a_long_line_is_windowed_unless_the_diff_is_whole():
    ref, port = ("x " * 5000 + word + " y" * 5000 + "\n" for word in ("old", "new"))
    assert marked(ref, port) == [["old"], ["new"]]
    assert shown(ref, port)[0].startswith("-[9,960 more]...x x")
    assert max(map(len, shown(ref, port))) < 200
    assert shown(ref, port, None) == ["-" + ref[:-1], "+" + port[:-1]]


def test_binary_content_is_shown_by_offset():
    sizes, context, old, new = diff_lines(bytes(64), bytes(33) + b"A" + bytes(30), 40)
    assert "ref 64 bytes, port 64 bytes" in sizes.text
    assert [line.text[:8] for line in (context, old, new)] == ["00000010", "00000020", "00000020"]
    assert [new.text[x:y] for x, y in new.marks] == ["41"]
    assert "not shown" in shown(bytes(999), b"\1" * 999)[-1]


def test_blobs_are_diffed_to_their_last_line(tmp_path):
    for name, last in (("ref", b"old\n"), ("port", b"new\n")):
        (tmp_path / name).write_bytes(b"filler\n" * 1_000_000 + last)
    lines = shown(content_of_file(tmp_path / "ref"), content_of_file(tmp_path / "port"))
    assert lines == ["@line 999999", " filler", " filler", "-old", "+new"]


def test_a_blob_that_was_not_kept_is_told_by_size():
    assert shown(Blob("0", 5000, ""), b"a") == ["@too large to have been kept: ref 5,000 bytes, port 1 byte"]


def test_a_small_diff_does_not_import_rapidfuzz():
    script = (
        "import sys, likewise.explain.diff as d; d.diff_lines(b'a b\\nb\\nc', b'b a\\nc\\nb', 9); print(*sys.modules)"
    )
    assert b"rapidfuzz" not in subprocess.check_output([sys.executable, "-c", script])


def test_a_long_line_is_not_clipped_where_that_saves_nothing():
    old, new = (b"a" * 43 + word + b"z" * 300 + b"\n" for word in (b" one ", b" two "))
    assert all(line.text.startswith("aaa") and line.text.endswith("more]") for line in diff_lines(old, new, 10))

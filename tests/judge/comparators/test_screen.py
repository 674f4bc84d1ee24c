import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from judging import case, status, verdict

from likewise.core.case import Comparator
from likewise.core.text import to_bytes
from likewise.explain.differences import explain
from likewise.judge.comparators.screen import Screen, screen_of

SCREEN = Comparator("screen", {"columns": 20, "lines": 4})
LONG = "".join(f"{number}\r\n" for number in range(12_000))


def shown(ref, port, limit=40):
    (difference,) = verdict(to_bytes(ref), to_bytes(port), stdout=SCREEN).differences
    return explain(difference, case(stdout=SCREEN), None, None, limit).text.split("\n")


@pytest.mark.parametrize(
    ("ref", "port"),
    [
        ("10%\r\x1b[Kdone\r\n", "done\r\n"),
        ("\x1b[01;31ma\x1b[00m", "\x1b[31m\x1b[1ma\x1b(B\x1b[m"),
        ("\x1b[31ma b\x1b[m", "\x1b[31ma\x1b[m \x1b[31mb\x1b[m"),
        ("\x1b[38;2;1;2;3ma", "\x1b[38:2::1:2:3ma"),
        ("a\tb", "a       b"),
        ("x" * 21, "x" * 20 + "\r\nx"),
        ("e\u0301x\rab", "ab"),
        ("か\u3099x\x1b[3Gy", "か\u3099y"),
        ("\x1b[?2004h\x1b[?1h\x1b=\x1b[6na\x07", "a"),
        ("a\x1b[?1049hmenu\x1b[?1049l", "a"),
        ("1\r\n" * 9 + "\x1b[H\x1b[2J\x1b[3Ja", "a"),
        ("\x1b[?25la\x1b[?25h", "a"),
        ("\x1b[8ma", "\x1b[8ma"),
    ],
)
def test_what_looks_the_same_is(ref, port):
    assert status(to_bytes(ref), to_bytes(port), stdout=SCREEN) == "same"


DIFFERENT = [
    ("❤️ OK", "❤️ NO"),
    ("❤️", "❤"),
    ("e\u0301", "e\u0300"),
    ("e\x1b[m\u0301", "e"),
    ("e\u0301x\x1b[2Gy", "eyx\x1b[3G"),
    ("日本", "日木"),
    ("\udcff", "\udcfe"),
    ("\udcff", "\ufffd"),
    ("\udcff", "\U00100000"),
    ("\udcc3\x1b[m\udca9\r", "é\r"),
    ("a\r\n" + LONG, "b\r\n" + LONG),
    ("a\r\n", "a"),
    ("a\x1b[?25l", "a"),
    ("a\x1b[5 q", "a"),
    ("\x1b[41m \x1b[m", " "),
    ("\x1b[30ma", "a"),
    ("\x1b[38;2;0;0;0ma", "\x1b[38;2;0;0;1ma"),
    ("\x1b[1;2ma", "\x1b[2ma"),
    ("\x1b[58;5;1ma", "\x1b[1;5ma"),
    ("\x1b[8ma\x1b[mb", "a\x1b[8mb\x1b[m"),
    ("\x1b[?1049ha", "a"),
    ("a\r\x1b[?1049hx", "b\r\x1b[?1049hx"),
    ("a" + "\r\n" * 9 + "\x1b[?1049h", "b" + "\r\n" * 9 + "\x1b[?1049h"),
    ("\x1b]0;one\x07", "\x1b]0;two\x07"),
    ("\x1b]8;;file:a\x07x", "\x1b]8;;file:b\x07x"),
    ("\x1b[?5ha", "a"),
    ("\x1b#6a", "a"),
    *((f"\x1b[{style}ma", "a") for style in (1, 2, 3, 4, "4:3", 5, 6, 7, 8, 9, 21, 53, 91, 104)),
]


@pytest.mark.parametrize(("ref", "port"), DIFFERENT, ids=range(len(DIFFERENT)))
def test_what_looks_different_is_and_is_shown(ref, port):
    lines = shown(ref, port)
    assert all(line.isprintable() for line in lines)
    assert any(line.startswith("!") or "in the port" in line for line in lines)


def test_screens_are_side_by_side():
    assert shown("日本\r\nold\r\n\x1b[1;31mx", "日本\r\nnew\r\nx\r\n") == [
        "@  reference | port",
        " 1 日本      | 日本",
        "!2 old       | new",
        "!3 x         | x",
        "@  column 1: bold red in the reference, plain in the port",
        "@cursor: row 3, column 2 in the reference, row 4, column 1 in the port",
    ]


def test_a_long_screen_is_cut_to_its_differences():
    assert "!12001 a         | b" in shown(LONG + "a", LONG + "b")
    lines = shown("a\r\n" * 100, "b\r\n" * 100, limit=10)
    assert (len(lines), lines[-1]) == (11, "@91 more differing rows not shown")


def test_what_cannot_be_drawn_is_compared_as_bytes_and_says_so():
    found = verdict(b"\x1b[8ma", b"\x1b[8mb\ra", stdout=SCREEN)
    assert (found.status, found.notes) == (
        "differs",
        (r"stdout was compared as bytes, since a screen cannot show \x1b[8m",),
    )
    assert status(b"x" * 5_000_000 + b"a", b"x" * 5_000_000 + b"b", stdout=SCREEN) == "differs"


def test_a_missing_emulator_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "avt", None)
    found = verdict(b"a", b"b", stdout=SCREEN)
    assert found.status == "error"
    assert "`screen` extra" in found.reason


PARTS = [
    *"a日\u0301\udcff\r\n\b\t",
    *(
        f"\x1b[{end}"
        for end in ["2@", "3P", "9C", "A", "L", "M", "2X", "5b", "2;3r", "4h", "?7l", "?1049h", "?1049l", "41m"]
    ),
]


@given(st.lists(st.sampled_from(PARTS), max_size=40), st.integers(1, 6), st.integers(1, 4))
def test_any_output_draws_and_survives_encoding(parts, columns, lines):
    screen = screen_of(to_bytes("".join(parts)), columns, lines)
    assert Screen.decoded(screen.encoded())[:2] == screen[:2]

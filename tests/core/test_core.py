import pytest

from likewise.core.case import Case, Step
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError, Place
from likewise.core.globs import find_files, glob_matches
from likewise.core.text import read_user_text, visible


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.py", "a.py", True),
        ("*.py", "d/a.py", False),
        ("**/*.py", "a.py", True),
        ("**/*.py", "d/.e/a.py", True),
        ("d/**", "d", True),
        ("d/**/x", "d/a/b/x", True),
        ("d/**/x", "e/x", False),
        ("[ab]?", "b1", True),
    ],
)
def test_globs(glob, path, matches, tmp_path):
    assert glob_matches(glob, path) is matches
    if path != "d":
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
        assert find_files(tmp_path, glob) == [tmp_path / path] * matches


def test_a_digest_follows_content_and_not_place():
    def digest(line, stdin):
        return digest_of(Case("a", Place("f", line), (Step(stdin=stdin),)))

    assert digest(1, b"x") == digest(2, b"x") != digest(1, b"y")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_saved_files_read_alike(tmp_path, encoding):
    (tmp_path / "f").write_bytes("é\r\nb\r\n".encode(encoding))
    assert read_user_text(tmp_path / "f", "f") == "é\nb\n"


def test_another_encoding_is_named_with_its_line(tmp_path):
    (tmp_path / "f").write_bytes("a\né".encode("latin-1"))
    with pytest.raises(LikewiseError, match="f:2: not valid UTF-8"):
        read_user_text(tmp_path / "f", "f")


def test_nothing_acts_on_a_terminal():
    assert visible("é\x1b[2J\r\x9b\u202e\udcff") == r"é\x1b[2J\r\u009b\u202e\xff"

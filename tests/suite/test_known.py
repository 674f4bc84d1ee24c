import pytest

from likewise.core.declaration import Declaration, Pin
from likewise.core.errors import LikewiseError, Place
from likewise.core.project_files import KNOWN_NAME
from likewise.suite.known import save_pins


def pin(case, why="not ported", digest="sha256:00"):
    return Pin(Declaration("gap", why, Place("")), case, digest)


@pytest.mark.parametrize("why", ["plain words", "a: b # c", "two\nlines\x1b", "é 😀 \u2028 '\"", "010", "x " * 200])
def test_pins_come_back(load, tmp_path, why):
    save_pins(tmp_path, [pin("null", why), pin("b")])
    save_pins(tmp_path, [pin("b", why, "sha256:11"), pin("a")])
    pins = load("cases: [{id: a}]").pins
    assert list(pins) == ["a", "b", "null"]
    assert (pins["null"].declaration.why, pins["b"].declaration.why, pins["b"].digest) == (why, why, "sha256:11")


def test_comments_stay_in_place(tmp_path):
    path = save_pins(tmp_path, [pin("b"), pin("d")])
    text = path.read_text().replace("  - case: d", "  # about d\n  - case: d").replace(":00\n", ":00  # seen\n")
    path.write_text(text)
    save_pins(tmp_path, [pin("e"), pin("c"), pin("b", digest="sha256:11")])
    block = "  - case: {}\n    as: gap\n    why: not ported\n    digest: sha256:00\n".format
    assert path.read_text() == text.replace(":00", ":11", 1).replace("  # about", block("c") + "  # about") + block("e")


def test_another_layout_keeps_its_pins_and_comments(load, tmp_path):
    text = "{format: 1, kind: known, # mine\n known: [{case: b, as: intended, why: 'a # b', digest: 'sha256:0'}]}"
    (tmp_path / KNOWN_NAME).write_text(text)
    assert save_pins(tmp_path, [pin("a")]).read_text().startswith("# mine\nformat: 1\n")
    assert load("cases: [{id: a}]").pins["b"].declaration[:2] == ("intended", "a # b")


@pytest.mark.parametrize(
    ("text", "message"), [("format: 2\nkind: known\n", "format 2.*format 1"), ("<<<<<<< HEAD\na: b\n", KNOWN_NAME)]
)
def test_a_file_that_does_not_load_is_left_alone(tmp_path, text, message):
    (tmp_path / KNOWN_NAME).write_text(text)
    with pytest.raises(LikewiseError, match=message):
        save_pins(tmp_path, [pin("a")])
    assert (tmp_path / KNOWN_NAME).read_text() == text


def test_a_pin_that_would_not_load_is_not_saved(tmp_path):
    with pytest.raises(LikewiseError, match="why"):
        save_pins(tmp_path, [pin("a", " ")])
    assert not (tmp_path / KNOWN_NAME).exists()

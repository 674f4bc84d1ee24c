import pytest

from likewise.core.errors import LikewiseError
from likewise.surface.source.python_tests import read_tests


def read(folder, source):
    path = folder / "test_x.py"
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    return {group.name: group for group in read_tests(path, "test_x.py")}


def test_finds_what_the_runners_collect(tmp_path):
    source = """
raise SystemExit("never run")
class TestMixin:
    def test_a(self): ...
    def test_b(self): ...
class Real(TestMixin, unittest.TestCase):
    test_b = None
    async def test_c(self): ...
class Helper(support.LoopMixin):
    def test_no(self): ...
class TestOff:
    __test__ = False
    def test_no(self): ...
if True:
    class TestOuter:
        class TestInner:
            def test_d(self): ...
@pytest.fixture
def test_data(): ...
def test_e(): ...
"""
    found = {name: group.tests for name, group in read(tmp_path, source).items()}
    assert found == {"": ("test_e",), "Real": ("test_a", "test_c"), "TestOuter.TestInner": ("test_d",)}


@pytest.mark.parametrize(
    ("top", "body", "expected"),
    [
        ("import m.sub as s", "s.A.f()", {"m.sub.A.f"}),
        ("from m import A as B, unused", "B().f()", {"m.A"}),
        ("from m import *", "x = g(len); x.y", {"m.g"}),
        ("", "from m import g; g()", {"m.g"}),
        ("from m import g", "g = 1; g.real", set()),
        ("m = pytest.importorskip('m')", "m.g()", {"m.g"}),
        ("import m\nB = m.A", "B.f()", {"m.A", "m.A.f"}),
        ("import m", "m.LIMIT = 1", {"m.LIMIT"}),
        ("from unittest.mock import patch as p", "p('m.A.f'); print('m.no')", {"m.A.f"}),
        ("import m", "mock.patch.object(m.A, 'f')", {"m.A", "m.A.f"}),
        ("import m", "monkeypatch.setattr(m, 'X', 'v'); monkeypatch.setattr('m.Y', 'v')", {"m.X", "m.Y"}),
        ("", "patch.multiple('m', X=1)", {"m.X"}),
        ("import m\ndef a(): b()\ndef b(): a(); m.g()\ndef c(): m.no()", "a()", {"m.g"}),
        ("import m\n@fixture(name='given')\ndef a(b): ...\n@fixture\ndef b(): m.g()", "pass", {"m.g"}),
        ("import m\n@fixture(autouse=True)\ndef a(): m.g()\n@fixture\ndef b(): m.no()", "pass", {"m.g"}),
    ],
)
def test_touched_names(tmp_path, top, body, expected):
    touched = read(tmp_path, f"{top}\ndef test_it(given):\n    {body}\n")[""].touched
    assert {name for name in touched if name.startswith("m.")} == expected


def test_a_class_touches_what_its_bases_do_and_not_its_neighbours(tmp_path):
    source = """
import m
class Base(TestCase):
    def setUp(self): m.a()
class One(Base):
    @patch("m.b")
    def test_it(self): ...
class Two(TestCase):
    def test_it(self): m.c()
"""
    assert {name: group.touched for name, group in read(tmp_path, source).items()} == {
        "One": {"m.a", "m.b"},
        "Two": {"m.c"},
    }


def test_relative_imports(tmp_path):
    folder = tmp_path / "pkg/sub/tests"
    folder.mkdir(parents=True)
    (tmp_path / "pkg/__init__.py").touch()
    assert read(folder, "from ..m import g\ndef test_it(): g()")[""].touched == {"pkg.sub.m.g"}


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"# coding: latin-1\r\n# \xe9\r\n"])
def test_encodings(tmp_path, start):
    assert read(tmp_path, start + b"def test_it():\r\n    '\\d'\r\n")[""].tests == ("test_it",)


@pytest.mark.parametrize(("source", "line"), [(b"\ndef (", 2), (b"\0", 1), (b"\n'\xff'", 2)])
def test_bad_source_names_its_line(tmp_path, source, line):
    with pytest.raises(LikewiseError, match=f"test_x.py:{line}: not valid Python"):
        read(tmp_path, source)

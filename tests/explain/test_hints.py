import pytest
import yaml

from likewise.core.case import Case, Comparator, Compare, Step
from likewise.core.errors import Place
from likewise.core.globs import glob_matches
from likewise.core.patterns import compile_pattern
from likewise.core.suite import Command, Program, Side
from likewise.core.verdict import Difference
from likewise.explain.differences import explain

CASE = Case("a", Place("cases.yaml", 1), (Step(),))


def program(command):
    argv = tuple(command.split())
    return Program(Side("ref", Place(""), argv), Command(argv[0] if "/" in argv[0] else f"/usr/bin/{argv[0]}", argv))


def hint(ref, port, commands=("sort", "busybox sort"), case=CASE, channel="stdout", **fields):
    difference = Difference(channel, ref=ref.encode(), port=port.encode(), **fields)
    return explain(difference, case, *map(program, commands), 40).hint


def masked(found, text):
    (rule,) = yaml.load(found.rule, yaml.BaseLoader)["normalize"]
    assert set(rule) == {"on", "pattern", "replace", "why"}
    return compile_pattern(rule["pattern"]).sub(rule["replace"], text)


@pytest.mark.parametrize(
    ("ref", "port", "cause"),
    [
        ("a\nb\n", "a\r\nb\r\n", "line ending"),
        ("a\n", "a", "final newline"),
        ("a\nb\n", "a \nb\t\n", "trailing space"),
        ("3\n", "      3\n", "indentation"),
        ("a\nb\n", "a\n\nb\n", "blank lines"),
        ("a b\n", "a\t b\n", "width of spacing"),
        ("a\tb\n", "a\tb \n", "trailing space"),
    ],
)
def test_whitespace_gets_the_narrowest_rule(ref, port, cause):
    found = hint(ref, port)
    assert cause in found.cause
    assert masked(found, ref) == masked(found, port)


@pytest.mark.parametrize(
    ("commands", "ref", "port"),
    [
        (("/usr/bin/x", "x"), "/usr/bin/x: bad\n", "x: bad\n"),
        (("sort", "busybox sort"), "Try 'sort --help'\n", "Try 'busybox sort --help'\n"),
        (("python3 /p/old.py", "/p/build/new"), "usage: old.py [-h]\n", "usage: new [-h]\n"),
        (("python3 /p/old.py", "/p/build/new"), "<root>/old.py: bad\n", "<root>/build/new: bad\n"),
        (("g++", "/p/it's"), "g++: bad\n", "it's: bad\n"),
    ],
)
def test_the_programs_name(commands, ref, port):
    found = hint(ref, port, commands)
    assert found.cause == "only the program's name differs"
    assert masked(found, ref) == masked(found, port)
    assert masked(found, "resorted renewal") == "resorted renewal"


def test_a_moved_blank_line_does_not_free_the_order():
    assert "blank lines" in hint("import a\n\nimport b\n", "import a\nimport b\n\n").cause


def test_order_and_json_layout():
    assert hint("a\nb\n", "b\na\n").rule == "compare: {stdout: unordered}"
    assert hint('{"a":1,"b":2}', '{"b": 2, "a": 1}').rule == "compare: {stdout: json}"
    assert hint('{"a":1}\n[]\n', '{"a": 1}\n[]\n').rule == "compare: {stdout: jsonl}"


@pytest.mark.parametrize(
    ("ref", "port", "rule"),
    [
        ("<a x='1'/>", '<a x="1"></a>', "xml"),
        ("<a><b/></a>", "<a>\n <b/>\n</a>", "{as: xml, ignore_indentation: true}"),
        ("a:\n  - x\n", "a: [x]\n", "yaml"),
        ("a,b\n1,x\n", '"a","b"\n1,"x"\n', "csv"),
        ("a\tb\n1\tx\n2\ty\n", "a\tb\n2\ty\n1\tx\n", '{as: csv, separator: "\\t", key: "a"}'),
        ("1.5 2.0e+01\n", "1.50 20.0\n", "numbers"),
        ("0.3 1.5\n", "0.30000000000000004 1.5\n", "{as: numbers, tolerance: {rel: 1e-12}}"),
        ("[0.3, 7]", "[0.30000000000000004, 7]", "{as: json, tolerance: {rel: 1e-12}}"),
        ("  9 a\n 10 b\n", " 10 b\n  9 a\n", "unordered"),
    ],
)
def test_a_known_format_gets_its_comparator(ref, port, rule):
    assert hint(ref, port).rule == f"compare: {{stdout: {rule}}}"


def test_a_files_rule_names_that_file_alone():
    found = hint("a\nb\n", "b\na\n", channel="files", path="cwd/d/[a]*.txt")
    (entry,) = yaml.safe_load(found.rule)["compare"]["formats"]
    assert glob_matches(entry["glob"], "d/[a]*.txt")
    assert not glob_matches(entry["glob"], "d/ab.txt")


@pytest.mark.parametrize(
    ("ref", "port"),
    [
        ("a\na\nb\n", "a\nb\nb\n"),
        ("sort: bad\n", "busybox: worse\n"),
        ("[1]", "[1.0]"),
        ("if a:\n    b()\nc()\n", "c()\nif a:\n    b()\n"),
        ("if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("1 23\n", "12 3\n"),
        ("if a:  # why\n    b()\n    c()\n", "if a:  # why\n    b()\nc()\n"),
        ("all: a.o\n\tcc a\n", "all: a.o\n    cc a\n"),
        ("root\n  a\n    b\n", "root\n  a\n  b\n"),
        ("1\t\t3\n", "1\t3\n"),
        ("1\t2\t\n", "1\t2\n"),
        ("\t1\t2\n", "1\t2\n"),
        ('x = "a b"\n', 'x = "a  b"\n'),
        ("1\n2\n", "1 2\n"),
        ("rm /tmp\n", "rm / tmp\n"),
        ("1\n2\n3\n10\n", "1\n10\n2\n3\n"),
        ("a\nB\nc\nD\n", "B\nD\na\nc\n"),
        ('["a b"]', '["a  b"]'),
        ("[\n1,\n2,\n3]\n", "[\n2,\n1,\n3]\n"),
        ("[1700000000000000]", "[1700000000000001]"),
        ("[1700000000000000, 0.3]", "[1700000000000000, 0.30000000000000004]"),
        ("1.5 2.5\n", "1.5 2.5001\n"),
        ("[1]", "[true]"),
        ("[1]", '["1"]'),
        ("[{}]", "[[]]"),
        ('{"a":1,"a":1}', '{"a":1}'),
    ],
)
def test_a_real_difference_gets_no_hint(ref, port):
    assert hint(ref, port) is None


def test_no_hint_where_its_rule_would_be_wrong_or_costly():
    assert hint("yes\n", "no\n", ("echo yes", "echo no")) is None
    assert hint("", "\n", channel="files", path="cwd/a", summary="only the port has it") is None
    assert hint("[1]\n", "[1]", case=CASE._replace(compare=Compare(stdout=Comparator("json")))) is None
    assert hint("a\n" * 600_000, "a\r\n" * 600_000) is None

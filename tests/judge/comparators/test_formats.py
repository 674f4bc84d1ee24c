"""The comparators `numbers`, `xml` and `yaml`, and what all that parse have in common."""

import csv
import io
import json
import random
from xml.etree import ElementTree

import pytest
import yaml
from judging import ignore, run, status, tolerance, verdict

from likewise.core.case import Comparator
from likewise.core.content import MB, Blob
from likewise.core.digest import digest_of
from likewise.core.verdict import Status, Verdict
from likewise.judge.comparators import json_text

NUMBERS = Comparator("numbers", {"tolerance": tolerance(rel="1e-3")})
XML, YAML = Comparator("xml"), Comparator("yaml")
LOOSE_XML = Comparator("xml", {"ignore_indentation": True})
SETS = Comparator("json", {"unordered": ["$", "$..tags"]})
CLOSE_SET = Comparator("json", {"unordered": ["$"], "tolerance": tolerance("0.01")})
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("comparator", "ref", "port"),
    [
        (NUMBERS, "  e =\t1.5D+02 J \n", "e = 150.01 J\n"),
        (NUMBERS, "x=.5,y:1e-05;[2.]", "x=0.5,y:0.00001;[2.0001]"),
        (NUMBERS, "took 1.5ms, 2.0m/s or 3.0.", "took 1.5001ms, 2.0001m/s or 3.0001."),
        (NUMBERS, "nan -inf 0 +5", "NaN -Infinity -0.0 5"),
        (Comparator("numbers"), "1 1.50 1e2", "1.0 1.5 100"),
        (XML, '<?xml version="1.0"?>\n<a x="1" y="&#34;"><b></b></a>\n', "<a y='\"' x='1'><b/></a>"),
        (XML, "<a>x<![CDATA[<]]>é</a>", "<a>x&lt;&#233;</a>"),
        (
            XML,
            "<root a='<sandbox>/x' b='1'><ID:1> <root>/y</root>",
            '<root b="1" a="<sandbox>/x"><ID:1> <root>/y</root>',
        ),
        (LOOSE_XML, "<a>\n  <b>x</b>\n  <c/>\n</a>", "<a><b>x</b><c/></a>"),
        (YAML, "a: [1, 2.50] # why\nb: x\nc:\n", '---\nc: null\nb: "x"\na:\n- 1\n- 2.5\n'),
        (YAML, "a: &x {k: no}\nb: *x\n", "a: {k: no}\nb: {k: no}\n"),
        (YAML, "a: |\n  x\n  y\nb: !!str 1\nc: 1.2.3\n", 'a: "x\\ny\\n"\nb: "1"\nc: "1.2.3"\n'),
        (Comparator("yaml", {"unordered": ["$"], "tolerance": tolerance("0.1")}), "[a, 1.0]", "[1.05, a]"),
        (SETS, '[{"tags": [2, 1]}, {"tags": [1, 3]}]', '[{"tags": [3, 1]}, {"tags": [1, 2]}]'),
        (CLOSE_SET, "[[1.001, 5], [1.0, 7], 9.999]", "[10, [1.001, 7], [1.0, 5]]"),
    ],
)
def test_the_same(comparator, ref, port):
    result = verdict(ref.encode(), port.encode(), stdout=comparator)
    assert (result.status, result.notes) == ("same", ())


@pytest.mark.parametrize(
    ("comparator", "ref", "port"),
    [
        *(
            (NUMBERS, *pair)
            for pair in [
                ("1700000000", "1700000001"),
                ("it is 1700000000.", "it is 1700000001."),
                ("1.10.2", "1.1.2"),
                ("2.1.10", "2.1.1"),
                ("v1.10", "v1.1"),
                ("version 1.10", "version 1.1"),
                ("1.10rc1", "1.1rc1"),
                ("1.10~rc", "1.1~rc"),
                ("1d2", "100"),
                ("1.10-beta", "1.1-beta"),
                ("lib/3.10/x", "lib/3.1/x"),
                ("2024-01-02", "2024-1-2"),
                ("12:00:59.001", "12:00:59.002"),
                ("007", "7"),
                ("1,000", "1,0"),
                ("1234567e1", "1234568e1"),
                ("0e12345", "0e54321"),
                ("1 2", "12"),
                ("a b", "ab"),
                ("1\n2", "1 2"),
                ("1\n", "1"),
                ("nan", "1.0"),
                ("inf", "-inf"),
                ("inf", "1e9999"),
                ("1.0 J", "1.0 kJ"),
            ]
        ),
        (Comparator("numbers"), "0.0", "-0.0"),
        *(
            (LOOSE_XML, *pair)
            for pair in [
                ("<p>a <b>c</b></p>", "<p>a<b>c</b></p>"),
                ("<p><i>a</i> <b>c</b></p>", "<p><i>a</i><b>c</b></p>"),
                ("<p><i/>\n<b/>.</p>", "<p><i/><b/>.</p>"),
                ("<p>\n</p>", "<p/>"),
                ("<p xml:space='preserve'><b>\n<i/></b></p>", "<p xml:space='preserve'><b><i/></b></p>"),
                ("<a xmlns:p='u' t='p:x'/>", "<a xmlns:p='v' t='p:x'/>"),
                ("<!DOCTYPE a SYSTEM 'x'><a/>", "<!DOCTYPE a SYSTEM 'y'><a/>"),
                ("<a><!-- x --></a>", "<a><!-- y --></a>"),
                ("<?p x?><a/>", "<?p y?><a/>"),
                ("<a><b/><c/></a>", "<a><c/><b/></a>"),
                ("<a><B></a>", "<a>&lt;B&gt;</a>"),
            ]
        ),
        (XML, "<a>\n<b/>\n</a>", "<a><b/></a>"),
        *(
            (YAML, f"a: {old}", f"a: {new}")
            for old, new in [
                ("no", "false"),
                ("no", "'no'"),
                ("010", "8"),
                ("010", "10"),
                ("1", "true"),
                ("1", "1.0"),
                ("1e+21", "1.0e+21"),
                ("12:30", "'12:30'"),
                ("2024-01-02", "'2024-01-02'"),
                ("no", "'no (unquoted)'"),
                ("", "''"),
                ("!A x", "!B x"),
                ("!A [x]", "[x]"),
                ("{1: x}", "{'1': x}"),
                ("{<<: {b: 1}}", "{'<<': {b: 1}}"),
                ("1\n---\n", "1\n"),
            ]
        ),
        (SETS, "[1, 1, 2]", "[1, 2, 2]"),
        (SETS, "[[1, 2]]", "[[2, 1]]"),
        (CLOSE_SET, "[1.0, 1.001, 2]", "[1.0, 2, 2.001]"),
    ],
)
def test_different(comparator, ref, port):
    result = verdict(ref.encode(), port.encode(), stdout=comparator)
    assert (result.status, result.notes) == ("differs", ())


@pytest.mark.parametrize(
    ("comparator", "text", "cause"),
    [
        (NUMBERS, "1\0", "NUL"),
        (Comparator("csv"), 'a\n"', "line 2"),
        (XML, "<a>", "no element found"),
        (XML, '<!DOCTYPE a [<!ENTITY x "y">]><a>&x;</a>', "definitions of its own"),
        (XML, '<!DOCTYPE a SYSTEM "a.dtd"><a b="&x;"/>', "an entity"),
        (XML, '<?xml version="1.0" encoding="none"?><a/>', "encoding"),
        (XML, "<a>" * 100_000, "deep"),
        (YAML, "a: 1\na: 2", "repeats a key"),
        (YAML, LAUGHS, "too large"),
        (YAML, "&a [*a]", "inside it"),
        (YAML, "[" * 100_000, "nest"),
        (YAML, f"- &a {'[' * 150}{']' * 150}\n- {'[' * 150}*a{']' * 150}", "deep"),
        (YAML, "it failed # twice", "plain text"),
        (YAML, "# nothing", "no document"),
        (YAML, "a: [", "line"),
    ],
    ids=range(15),
)
def test_what_does_not_parse_is_compared_as_bytes(comparator, text, cause):
    for port, expected in ((text, "same"), (text + " ", "differs")):
        result = verdict(text.encode(), port.encode(), stdout=comparator)
        assert result.status == expected
        assert cause in result.notes[0]
        assert result.notes[0].endswith("compared as bytes")


@pytest.mark.parametrize(
    ("comparator", "ref", "port", "summary"),
    [
        (
            NUMBERS,
            b"1.0 2.0\nx 3 4.0\n",
            b"1.1 2.0\nx 3 5.0\n",
            "2 numbers off, the worst in line 2, number 2: 4.0 in the reference, 5.0 in the port (abs 1.0, rel 0.2)",
        ),
        (XML, b"<a><b/><b><c x='1'/></b></a>", b"<a><b/><b><c x='2'/></b></a>", "first differs in /a/b[2]/c"),
        (YAML, b"a: 1\n---\nb: [x]", b"a: 1\n---\nb: [z]", "first differs at $.b[0] of document 2"),
        (SETS, b"[1]", b"[2]", "first differs at $[0]; unordered finds no array at $..tags"),
    ],
)
def test_the_summary_says_where(comparator, ref, port, summary):
    assert verdict(ref, port, stdout=comparator).differences[0].summary == summary


def test_an_ignore_reaches_one_use_of_an_anchor():
    ref, port = (b"a: &x {t: %d}\nb: *x" % number for number in (1, 2))
    assert status(ref, port, stdout=YAML, ignore=ignore("json", "$.a.t")) == "differs"
    assert status(ref, port, stdout=YAML, ignore=ignore("json", "$..t")) == "same"


@pytest.mark.parametrize("name", ["json", "jsonl", "csv", "numbers"])
def test_equal_output_is_read_for_a_note_only_if_it_is_small(name):
    small, large = run(b"\0"), run(Blob("0" * 64, 3 * MB, "/no/such/file"))
    assert "did not parse" in verdict(small, small, stdout=Comparator(name)).notes[0]
    assert verdict(large, large, stdout=Comparator(name)) == Verdict(Status.SAME)


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out, delimiter=";").writerows([["a", "b", "c"], *rows])
    return out.getvalue()


def as_xml(rows):
    root = ElementTree.Element("t")
    for a, b, c in rows:
        row = ElementTree.SubElement(root, "r", a=repr(a))
        row.text, row.tail = repr(b), repr(c)
    return ElementTree.tostring(root, encoding="unicode")


CLOSE = {"tolerance": tolerance(rel="1e-12")}
WORDS = ["no", "false", "null", "", "a b", "a;b", '"', "<", "é", "010", "1.10.2", "1.1.2", "2024-01-02", "a\nb"]


@pytest.mark.parametrize(
    ("comparator", "write"),
    [
        (Comparator("numbers", CLOSE), lambda rows: "\n".join(" ".join(map(repr, row)) for row in rows)),
        (Comparator("csv", CLOSE | {"separator": ";", "key": ["a", "b"], "columns": {"c": {"abs": 1e-9}}}), as_csv),
        (Comparator("json", CLOSE | {"unordered": ["$", "$[*]"]}), json.dumps),
        (Comparator("jsonl", CLOSE), lambda rows: "\n".join(map(json.dumps, rows))),
        (LOOSE_XML, as_xml),
        (Comparator("yaml", CLOSE), yaml.safe_dump),
    ],
    ids=lambda given: getattr(given, "name", ""),
)
def test_any_one_changed_value_is_reported(comparator, write):
    chance = random.Random(1)

    def value():
        return chance.choice([chance.choice(WORDS), chance.randrange(-3, 4), chance.uniform(-9, 9), 10**9])

    for _ in range(15):
        rows = [[value() for _ in range(3)] for _ in range(3)]
        ref = write(rows).encode()
        for row in rows:
            for at, old in enumerate(row):
                row[at] = next(new for new in iter(value, None) if new != old)
                result = verdict(ref, write(rows).encode(), stdout=comparator)
                assert (result.status, result.notes) == ("differs", ()), (ref, rows)
                row[at] = old


def test_both_ways_to_read_json_spell_a_number_alike():
    chance = random.Random(2)
    for _ in range(3000):
        whole = chance.choice(["0", "-0", "7", "-10", "1" + "0" * chance.randrange(25)])
        fraction = "." + "0" * chance.randrange(9) + chance.choice(["0", "1", "25", "50"])
        data = (whole + chance.choice(["", fraction]) + chance.choice(["", "", "e2", "E-9"])).encode()
        assert json_text.spelt(json_text.parse_spelt(data)) == json_text.spelt(json_text.parse(data))


@pytest.mark.parametrize("allowed", [None, tolerance("0.1")])
def test_a_pin_holds_each_side_as_it_is_alone(allowed):
    result = verdict(b'{"b": [], "a": 1.0}', b'{"a": 1.05}', stdout=Comparator("json"), tolerance=allowed)
    assert result.pin == digest_of({"stdout": [[b'{\n  "a": 1.0\n  "b": []\n}\n'], [b'{\n  "a": 1.05\n}\n']]})


def test_bad_options_are_refused_at_their_line(project):
    faults = {
        r"csv, separator: '\t'": "separator: should be one character",
        "csv, key: []": "key: should not be empty",
        "csv, columns: {x: {rell: 1}}": "did you mean rel?",
        "json, unordered: ['$[']": "is not a JSONPath",
        "xml, ignore_indentation: 2": "should be true or false",
        "xml, tolerance: {abs: 1}": "xml takes no tolerance",
    }
    cases = "".join(f"- {{id: c{at}, compare: {{stdout: {{as: {keys}}}}}}}\n" for at, keys in enumerate(faults))
    lines = project.pair("true", "true").write({"cases/y.yaml": "cases:\n" + cases}).refusal("run").splitlines()
    for number, message in enumerate(faults.values(), 2):
        assert any(f"y.yaml:{number}:" in line and message in line for line in lines)


def test_numbers_that_agree_tell_their_worst_deviation_as_a_detail():
    result = verdict(b"1.0 nan 2.0\n4.0 7\n", b"1.0001 NaN 2.001\n4.001 7.0\n", stdout=NUMBERS)
    worst = "in line 1, number 3: 2.0 in the reference, 2.001 in the port (abs 0.001, rel 0.00050)"
    assert (result.status, result.notes) == ("same", ())
    assert result.details == (f"stdout: within the tolerance, the worst is {worst}",)
    assert verdict(b"1.0", b"1.00", stdout=NUMBERS).details == verdict(b"1.0", b"2.0", stdout=NUMBERS).details == ()


@pytest.mark.parametrize("label", ["VERSION ", "version = ", "Version:", '"version": ', 'version="', "version: '"])
def test_a_version_is_a_word_however_it_is_labelled(label):
    assert status(f"{label}1.10".encode(), f"{label}1.1".encode(), stdout=NUMBERS) == "differs"


def test_blanks_before_any_line_ending_do_not_count():
    assert status(b"1.5 \r\n", b"1.5\r\n", stdout=NUMBERS) == "same"
    assert status(b"1.5 \r\n", b"1.5\n", stdout=NUMBERS) == "differs"


@pytest.mark.parametrize("label", ["conversion: ", "Inversion = "])
def test_a_word_that_merely_ends_in_version_labels_a_number(label):
    assert status(f"{label}1.10".encode(), f"{label}1.1".encode(), stdout=NUMBERS) == "same"

import pytest

from likewise.core.errors import LikewiseError
from likewise.core.verdict import Hint
from likewise.jobs.rule_adding import add_rule
from likewise.jobs.suites import open_suite

MASK = Hint("", r"normalize: [{on: [stdout], pattern: '[ \t]+$', replace: '', why: no matter}]")
NUMBERS = Hint("", "compare: {stdout: {as: numbers, tolerance: {rel: 1.000000e-09}}}")
OLD = {
    "yaml": "{on: [stderr], pattern: x, replace: y, why: old}",
    "toml": 'on = ["stderr"]\npattern = "x"\nreplace = "y"\nwhy = "old"',
}
FILES = [
    ("a.yaml", "# top\ncases:\n  - id: one  # mine\n    stdin: |\n      text\n\n  # about two\n  - id: two\n"),
    ("a.yaml", "\ufeffcases:\r\n- id: two\r\n- id: one\r\n  compare:\r\n    stderr: false # mine"),
    ("a.yaml", "cases:\n  - {id: one, argv: ['}']}  # mine\n  - {id: two}\n"),
    ("a.yaml", f"cases:\n  - id: one\n    normalize:\n      - {OLD['yaml']} # mine\n    argv: [a]\n  - id: two\n"),
    ("a.json", '{"cases": [{"id": "one", "compare": {}, "normalize": []}, {"id": "two"}]}'),
    ("a.json", '{\n\t"cases": [\n\t\t{\n\t\t\t"id": "one"\n\t\t},\n\t\t{"id": "two"}\n\t]\n}\n'),
    ("a.jsonl", '{"id": "one"}\n{"id": "two"}\n'),
    ("a.toml", '[[cases]] # mine\nid = "one"\n[cases.env]\nA = "1"\n\n[[cases]]\nid = "two"\n'),
    (
        "a.toml",
        f'[[cases]]\nid = "one"\ncompare.stderr = false\n[[cases.normalize]]\n{OLD["toml"]}\n[[cases]]\nid = "two"',
    ),
    ("a.toml", 'cases = [{id = "one"}, {id = "two"}] # mine\n'),
]


def load(suite_of, name, text):
    suite = suite_of()
    (suite.root / "cases" / name).write_bytes(text.encode())
    suite = open_suite(suite.config)
    return suite, next(case for case in suite.cases if case.id == "one")


@pytest.mark.parametrize(("name", "text"), FILES)
def test_rules_are_added_to_one_case_and_nothing_is_lost(suite_of, name, text):
    suite, case = load(suite_of, name, text)
    for hint in (MASK, NUMBERS):
        assert add_rule(suite, case, hint, "it's: #padding") == ["one"]
        case = next(case for case in open_suite(suite.config).cases if case.id == "one")
    assert (case.masks[-1].pattern, case.masks[-1].declaration.why) == (r"[ \t]+$", "it's: #padding")
    assert case.compare.stdout.name == "numbers"
    after = (suite.root / "cases" / name).read_bytes().decode()
    rest = iter(after)
    assert all(char in rest for char in text)
    assert "\r" not in text or after.count("\n") == after.count("\r\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cases:\n  - {id: one, compare: {stdout: bytes}}\n", "sets compare.stdout already"),
        ("cases:\n  - {id: two, compare: &c {stderr: false}}\n  - {id: one, compare: *c}\n", "cannot add to"),
    ],
)
def test_a_rule_that_cannot_be_added_leaves_the_file(suite_of, text, cause):
    suite, case = load(suite_of, "a.yaml", text)
    with pytest.raises(LikewiseError, match=cause):
        add_rule(suite, case, NUMBERS)
    assert (suite.root / "cases/a.yaml").read_text() == text

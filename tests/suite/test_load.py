import os
import subprocess
import sys
from decimal import Decimal

import jsonschema
import pytest
import yaml

from likewise.core.case import Comparator, FileGlob, Fixture, Step, SymbolPattern, Tolerance
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.suite.cases.each import Each
from likewise.suite.discovery import find_config
from likewise.suite.load import load_suite
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.json_schema import json_schema
from likewise.suite.side_options import SideOptions
from likewise.suite.starter import write_starter
from likewise.table import TABLES

FULL = """\
cases:
  - id: full
    doc: every key
    symbols: ["command:add"]
    symbols_from_stdout: [{prefix: "tool:", pattern: "^(.+)$", facet: listed, step: 1}]
    tests: [T.test]
    env: {A: "1", B: "2"}
    files: {a: x}
    timeout: 9
    mode: pipe
    llm: false
    steps:
      - {argv: [add], home_files: {.rc: {base64: /w==, mode: "600"}}, env: {B: null}}
      - {shell: subject list, stdin: {text: é}, timeout: 5}
    compare:
      stdout: {as: json, tolerance: {abs: 0.1}}
      stderr: false
      exit: success
      files: [{root: home, glob: "*"}]
      formats: [{glob: "*.json", as: json}]
      ignore: [{column: t.c, why: clock}, {json: $.a, why: clock}]
    normalize:
      - {"on": [vault, result], pattern: '(?P<x>a)(b)', replace: '\\g<x>\\2', numbered: true, why: id}
    expected_fail: not ported
    serial: true
"""


def test_every_key(load):
    (case,) = load(FULL).cases
    assert str(case.place) == "cases/a.yaml:2"
    fixtures = Fixture("cwd/a", content=b"x"), Fixture("home/.rc", content=b"\xff", mode=0o600)
    assert case.steps == (
        Step(("add",), env={"A": "1", "B": None}, fixtures=fixtures, timeout=9),
        Step(shell="subject list", stdin="é".encode(), env={"A": "1", "B": "2"}, timeout=5),
    )
    json = Comparator("json", {"tolerance": Tolerance(Decimal("0.1"))})
    assert case.compare[:4] == (json, None, "success", (FileGlob("home", "*"),))
    assert [(rule.subject, rule.place.line) for rule in case.rules] == [("(?P<x>a)(b)", 23), ("t.c", 21), ("$.a", 21)]
    assert case.masks[0].on == {"databases", "result"}
    assert (case.expected_fail.kind, case.serial, case.tests) == ("gap", True, ("T.test",))
    assert case.symbols_from_stdout == (SymbolPattern("tool:", "^(.+)$", "listed", 1),)


def test_schemas_accept_and_refuse_like_the_loader(comparators):
    cases, config = (
        jsonschema.Draft202012Validator(json_schema(one, CaseKeys(TABLES, comparators))) for one in ("cases", "config")
    )
    cases.check_schema(cases.schema)
    cases.validate(yaml.safe_load(FULL))
    config.validate({"ref": {"command": "a"}, "cpp": {"command": ["b"]}, "limits": {"max_steps": 3}})
    assert not config.is_valid({"ref": {"command": "a"}})
    for bad in ({"stdn": ""}, {"timeout": 0}, {"compare": {"stdout": "jsn"}}, {"steps": []}):
        assert not cases.is_valid({"cases": [{"id": "a", **bad}]})
    assert config.schema["properties"]["jobs"]["description"]


def test_scalars_stay_as_typed_and_anchors_merge(load):
    text = "cases:\n- &a {id: 1.10, argv: [no, 010, ~, ''], env: {A: 'null', B: ~}}\n- {<<: *a, id: b}\n"
    first, second = load(text).cases
    assert (first.id, second.id) == ("1.10", "b")
    assert first.steps == second.steps == (Step(("no", "010", "~", ""), env={"A": "null", "B": None}),)


def test_defaults_merge(load):
    config = """[defaults]
env = {A = "1", B = "1"}
argv = ["x"]
expected_fail = "all broken"
compare = {stderr = false, tolerance = {abs = 1}, vault_ignore_tables = ["log"], vault_ignore_why = "noise"}
normalize = [{on = ["stdout"], pattern = "a", why = "w"}]
files = {f = {from = "top"}}
[limits]
max_timeout = 7
"""
    text = """defaults: {env: {B: 2}, compare: {tolerance: {rel: 2}}}
cases:
- id: a
  shell: subject
  expected_fail: null
  compare: {vault: false, ignore: [{file: x, why: w}]}
  normalize: [{on: [stdout], pattern: b, why: w}]
"""
    (case,) = load(text, config, {"top": "t"}).cases
    assert case.steps == (Step((), "subject", b"", {"A": "1", "B": "2"}, (Fixture("cwd/f", content=b"t"),), 7),)
    assert (case.compare.channels_off, case.compare.tolerance) == (["stderr", "databases"], (1, 2))
    assert [(rule.subject, rule.shared) for rule in case.rules] == [("a", 1), ("b", 0), ("log", 1), ("x", 0)]
    assert case.expected_fail is None


FORMATS = {
    "a.yaml": ("cases:\n- id: a\n\n- id: é\n  KEY: |\n    x\n", 4, 5),
    "a.json": ('{"cases": [{"id": "a", "doc": "]\\""},\n\n{"id": "é",\n"KEY": "x\\n"}]}', 3, 4),
    "a.jsonl": ('{"id": "a"}\n\n{"id": "é", "KEY": "x\\n"}\n', 3, 3),
    "a.toml": ('[[cases]]\nid = "a"\ndoc = """\n[[cases]]\n"""\n[[cases]] # c\nid = "é"\nKEY = "x\\n"\n', 6, 8),
    "b.toml": ('cases = [\n{id = "a", argv = ["]", \'#\']}, # [\n{id = "é", "KEY" = "x\\n"},\n]\n', 3, 3),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMATS)
def test_formats_have_lines(load, refusal, name, encoding):
    text, case_line, key_line = FORMATS[name]

    def saved(key):
        return {f"cases/{name}": text.replace("KEY", key).replace("\n", "\r\n").encode(encoding)}

    case = load(files=saved("stdin")).cases[1]
    assert (case.id, case.steps, case.place.line) == ("é", (Step(stdin=b"x\n"),), case_line)
    assert refusal(files=saved("stdn")) == [
        f"cases/{name}:{key_line}: unknown key stdn in a case (did you mean stdin?)"
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("argv: x", "argv: should be a list"),
        ('argv: ["\\0"]', "argv[0]: holds a NUL"),
        ("argv: [{each}]", "quote text"),
        ("argv: [! ]", "tag"),
        ("argv: [], shell: x", "only one of argv and shell"),
        ("stdin: a, stdin: b", "repeated key stdin"),
        ("stdin: a, steps: [{}]", "stdin cannot stand beside steps"),
        ("stdin: {from: .}", "is a folder"),
        ("stdin: {base64: '*'}", "base64"),
        ("stdin: {}", "exactly one of"),
        ("steps: []", "should not be empty"),
        ("steps: [{}, {}, {}]", "max_steps"),
        ("steps: [{timeout: 301}]", "max_timeout"),
        ("timeout: 0", "more than 0"),
        ("timeout: 1e999", "finite"),
        ("timeout: '5'", "should be a number"),
        ("timeout: true", "should be a number"),
        ("env: {A=B: x}", "hold ="),
        ("expected_fail: false", "reason"),
        ("sampled: true", "needs a check for ref and port"),
        ("sampled: true, checks: [{kind: exit, side: ref}]", "needs a check for port"),
        ("sampled: true, attempts: 6, checks: [{kind: exit}]", "max_attempts"),
        ("sampled: true, min_pass: 2, checks: [{kind: exit}]", "min_pass"),
        ("attempts: 2", "needs sampled"),
        ("checks: [{kind: exit, step: 1}]", "no step 1"),
        ("checks: [{kind: sql, sql: select 1}]", "needs value"),
        ("checks: [{kind: exit, pattern: a}]", "takes no pattern"),
        ("by: ref", "add a step without it"),
        ("args: [1]", "needs the key call"),
        ("keys: [{key: enter}]", "needs mode: pty"),
        ("mode: pty, keys: [{key: entr}]", "did you mean enter?"),
        ("keys: [{signal: STRONG}]", "not the name of a signal"),
        ("call: f, stdin: x", "a call takes no stdin"),
        ("each: '*.py'", "no file matches"),
        ("files: {/a: x}", "leave the sandbox"),
        ("files: {a/../../b: x}", "leave the sandbox"),
        ("files: {./l/a: x, l: {link: b}}", "through the link l"),
        ("steps: [{files: {l: {link: b}}}, {files: {l: x}}]", "through the link"),
        ("files: {a: x, a/b: x}", "a is a file"),
        ("files: {.: x}", "cwd itself"),
        ("files: {a: {from: gone}}", "cases/gone cannot be read"),
        ("files: {a: {text: x, mode: 999}}", "octal"),
        ("compare: {stdout: jsn}", "did you mean json?"),
        ("compare: {stdout: {as: bytes, tolerance: {abs: 1}}}", "bytes takes no tolerance"),
        ("compare: {vault: true, databases: true}", "older spelling"),
        ("compare: {vault_ignore_tables: [a]}", "vault_ignore_why"),
        ("compare: {ignore: [{column: ' ', why: w}]}", "should not be blank"),
        ("compare: {ignore: [{json: '$[', why: w}]}", "JSONPath"),
        ("compare: {ignore: [{file: a, why: ' '}]}", "reason"),
        ("compare: {stdout: no, stderr: no, exit: no, files: no, databases: no}", "every channel is off"),
        ("normalize: [{on: [stdout], pattern: (, why: w}]", "does not compile"),
        ("normalize: [{on: [stdout], pattern: a, replace: '\\1', why: w}]", "replace does not fit"),
        ("normalize: [{on: [stdout], pattern: a}]", "needs the key why"),
        ("symbols_from_stdout: [{prefix: a, pattern: a, step: 1}]", "no step 1"),
    ],
)
def test_refused(refusal, keys, message):
    (problem,) = refusal(f"cases:\n- {{id: a, {keys}}}\n", "[limits]\nmax_steps = 2\n")
    assert problem.startswith("cases/a.yaml:2: ") and message in problem


def test_all_mistakes_at_once(refusal):
    files = {
        "cases/b.json": '{"cases": [{"id": "a",\n"doc": "\\ud800",\n"argv": [], "argv": []}]}',
        "cases/c.jsonl": '{\n{"id": "c", "argv": [1]}\n7',
        "cases/d.yaml": "cases:\n\t- id: d",
        "likewise.known.yaml": "format: 2",
    }
    problems = refusal("cases:\n- id: a\n  stdn: x\n  timeout: 999\n- stdin: {from: gone}\n", "biuld = 'x'", files)
    assert [problem.split(": ")[0].removeprefix("cases/") for problem in problems if "d.yaml" not in problem] == [
        *("likewise.toml:5", "a.yaml:3", "a.yaml:4", "a.yaml:5", "a.yaml:5", "b.json:1", "b.json:2", "b.json:3"),
        *("c.jsonl:1", "c.jsonl:2", "c.jsonl:3", "likewise.known.yaml:1"),
    ]
    assert any("d.yaml:2" in problem and "tabs" in problem for problem in problems)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("a.yaml", BOMB, "max_case_file_mb"),
        ("a.yaml", "#" * 2_000_000, "max_case_file_mb"),
        ("a.yaml", "cases: &a [*a]", "max_nesting"),
        ("a.yaml", "[" * 100_000, "max_nesting"),
        ("a.yaml", "- " * 100_000, "max_nesting"),
        ("a.yaml", f"a: &a {'[' * 150}{']' * 150}\nb: {'[' * 150}*a{']' * 150}", "max_nesting"),
        ("a.json", "[" * 100_000, "max_nesting"),
        ("a.json", "[" * 201 + "]" * 201, "max_nesting"),
        ("a.toml", "a = " + "[" * 100_000, "max_nesting"),
    ],
    ids=range(9),
)
def test_limits(refusal, name, text, key):
    (problem,) = refusal(config="[limits]\nmax_case_file_mb = 1", files={f"cases/{name}": text})
    assert key in problem


@pytest.mark.parametrize("text", [None, "", "cases:", "cases: []"])
def test_no_cases(refusal, text):
    assert "no cases" in refusal(text)[0]


def test_sides_and_discovery(load):
    config = """cases = ["t/**/*.yml", "t", "one.json"]
[ref]
command = "a 'b c' {root}"
build = "make; true"
[cpp]
command = ["b"]
version = {matches = "v1"}
"""
    files = {"t/z/a.yml": "cases: [{id: z}]", "t/a.yaml": "cases: [{id: a}]", "one.json": '{"cases": [{"id": "j"}]}'}
    suite = load(files={"likewise.toml": config, "t/fixtures/x.yml": "[", "t/._a.yaml": "[", **files})
    assert [case.id for case in suite.cases] == ["z", "a", "j"]
    assert (suite.ref.command, suite.ref.build) == (("a", "b c", "{root}"), ("/bin/sh", "-c", "make; true"))
    assert (suite.port.name, suite.port.place.line, suite.port.version) == ("port", 6, (("--version",), "v1"))


def test_folder_is_copied_whole(load, refusal, tmp_path):
    folder = tmp_path / "cases/fixtures"
    (folder / "empty").mkdir(parents=True)
    (folder / "link").symlink_to("empty")
    text = "cases: [{id: a, files: {d: {from: fixtures}}}]"
    (before,) = load(text, files={"cases/fixtures/run": b"#!x\r\n"}).cases
    assert before.steps[0].fixtures == (
        Fixture("cwd/d", "dir", mode=0o755),
        Fixture("cwd/d/empty", "dir", mode=0o755),
        Fixture("cwd/d/link", "link", b"empty", 0o777),
        Fixture("cwd/d/run", "file", b"#!x\r\n", 0o755),
    )
    assert digest_of(load(text, files={"cases/fixtures/run": b"#!y"}).cases[0]) != digest_of(before)
    os.mkfifo(folder / "pipe")
    assert "pipe is not a file" in refusal(text)[0]


def test_each(load):
    text = """cases: [{id: f, each: "fixtures/**/*.py", files: {"{each.name}": {from: "{each}"}}, argv: ["{each}"]}]"""
    cases = load(text, files={"cases/fixtures/a.py": "1", "cases/fixtures/d/{each}.py": "2"}).cases
    assert [case.id for case in cases] == ["f/fixtures/a.py", "f/fixtures/d/{each}.py"]
    assert cases[1].steps == (Step(("fixtures/d/{each}.py",), fixtures=(Fixture("cwd/{each}.py", content=b"2"),)),)


@pytest.mark.parametrize("word", ["{each}", "'{each}'", '"{each.name}"', '"$(printf %s {each})"'])
def test_a_file_name_stays_text_in_a_script(tmp_path, word):
    name = "a b'\"$(echo c);*"
    script = Each(tmp_path, name).fill_script(f"# it's\nprintf '[%s]' {word}")
    assert subprocess.check_output(["/bin/sh", "-c", script], text=True) == f"[{name}]"


def test_find_config(load, tmp_path, monkeypatch):
    with pytest.raises(LikewiseError, match="likewise init"):
        find_config(None)
    load("cases: [{id: a}]")
    monkeypatch.chdir("cases")
    assert find_config(None) == find_config(tmp_path) == tmp_path / "likewise.toml"


def test_heavy_modules_wait_until_needed(load):
    load(files={"cases/a.json": '{"cases": [{"id": "a"}]}'})
    script = """
import sys, pathlib, likewise.suite.adhoc
assert not {"pydantic_core", "yaml", "tomllib"} & set(sys.modules)
from likewise.suite.load import load_suite
from likewise.table import case_keys
load_suite(pathlib.Path("likewise.toml"), case_keys())
assert not {"pydantic", "yaml", "regex", "jsonpath"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "```yaml\ncases: []\n```", "Markdown fence"),
        ("a.toml", "cases =\xa0[]", "no-break space"),
        ("a.yaml", "cases:\n- id: a\n  env:\n    A:\xa0b", "no-break space"),
        ("a.yaml", "cases: [{id: a, mode: PTY}]", "did you mean pty"),
        ("a.yaml", "cases: [{id: a, checks: [{kind: exit, value: '1'}]}]", "without quotes"),
        ("a.jsonl", '[\n{"id": "a"}\n]', "one case on each line"),
        ("a.json", '{"cases": [],\n}', "comma"),
        ("a.jsonl", "// mine", "no comments"),
    ],
)
def test_syntax_errors_name_the_usual_slips(refusal, name, text, cause):
    assert cause in refusal(files={f"cases/{name}": text})[0]


def test_a_config_of_rules_alone_names_the_command_for_it(refusal):
    (problem,) = refusal(files={"likewise.toml": '[rules]\nold = "a"\nnew = "b"\ncorpus = "c"'})
    assert problem.endswith("has [rules] and no sides, so it has no cases; run `likewise rules` or `likewise check`")


def test_a_starter_for_commands_that_take_a_tcp_port_is_a_service(tmp_path, comparators):
    write_starter(tmp_path, SideOptions("old {tcp_port}", "new"))
    suite = load_suite(tmp_path / "likewise.toml", CaseKeys(TABLES, comparators))
    assert (suite.ref.server, suite.port.server) == (("old", "{tcp_port}"), ("new",))
    assert suite.cases[0].steps[0].request.line == "GET /"

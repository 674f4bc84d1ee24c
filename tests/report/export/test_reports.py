import re
import shlex
import signal

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from support import wait_for

from likewise.core.errors import Place
from likewise.core.verdict import Cause, DiffLine
from likewise.explain.diff import diff_lines
from likewise.report.export import junit
from likewise.report.export.github import annotations
from likewise.report.export.junit import junit_report
from likewise.report.export.markdown import markdown_report
from likewise.report.export.view import Block, Item, Section

AWKWARD = "<b>x</b> ``` | ]]> & \0\x1b[31m \udcff \uffff 100%0A\r\n::error::x\n# title"


def section_with(text, count=1):
    block = Block(text, text, (DiffLine("-", text),) * 50)
    items = [
        Item(f"{at}{text}", "differs", 1, False, Place(text.replace("\0", ""), 1), f"{at}{text}", (text,), (block,))
        for at in range(count)
    ]
    return Section("run", 1, text, items, (text, text), {}, {text: [[text], [text]]}, {}, {text: [text]}, [text])


@pytest.fixture
def mixed(project):
    cases = [{"argv": ["same"]}, {"argv": ["a"]}, {"argv": ["a"]}, {"argv": ["b"], "expected_fail": "not ported"}]
    cases += [{"argv": ["same"], "checks": [{"kind": "exit", "value": 3}]}]
    port = r"""[ $1 = same ] || { printf '\0\033[1m\377'; echo '##[error]z' >&2; }"""
    both = "echo ::error::x >&2"
    project.env = {name: value for name, value in project.env.items() if not name.startswith("GITHUB_")}
    return project.pair(both, f"{both}; {port}", cases)


def test_junit_is_read_back(mixed):
    assert mixed.likewise("run", "--junit", "out.xml").returncode == 2
    (suite,) = JUnitXml.fromfile(str(mixed.root / "out.xml"))
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (5, 2, 1, 1)
    kinds = [[type(result).__name__ for result in case.result] for case in suite]
    assert kinds == [[], ["Failure"], ["Failure"], ["Skipped"], ["Error"]]
    xml = (mixed.root / "out.xml").read_text()
    for part in ('file="cases/all.json" line="3"', 'name="ref.seconds"', 'name="port.megabytes', "reproduce: "):
        assert part in xml


def test_junit_is_valid_whatever_the_text():
    (suite,) = JUnitXml.fromstring(junit_report([section_with(AWKWARD)]).encode())
    (case,) = suite
    assert r"]]> & \x00\x1b[31m \xff \uffff" in case.result[0].text


def test_markdown_groups_by_cause(mixed):
    mixed.likewise("run", "--markdown", "out.md")
    text = (mixed.root / "out.md").read_text()
    for part in ("`c1` **differs** at `cases/all.json:", "Also: `c2`", "c3 (known): not ported", "| peak memory |"):
        assert part in text
    assert "Left out" not in text


def test_markdown_lists_a_case_under_each_cause_with_the_command_that_accepts_it():
    quotes, commas = (Cause(name, name, hunk=(DiffLine("-", f"old {name}"),)) for name in ("quotes", "commas"))
    causes = [(Cause("0f", "lines changed", vague=True),)] * 3 + [(quotes, commas), (quotes,)]
    items = [
        Item(f"c{at}", "differs", 1, causes=each, accept=f"likewise accept c{at}") for at, each in enumerate(causes)
    ]
    error = Item("broken", "error", 2)
    report = markdown_report([Section("run", 2, "", [*items, error], accept="likewise accept")])
    titles = ["broken", "quotes (2)", "commas", "no common cause (lines changed) (3)"]
    assert re.findall(r"(?m)^### (.*)", report.replace("\\", "")) == titles
    commands = ["--group quotes --why REASON", "--group quotes --group commas --why REASON", "c0"]
    assert re.findall(r"(?m)^likewise accept (.*)", report) == commands
    assert all(part in report for part in ("Also: `c3`", "- old commas", "`ref-bug`, a fault of the reference"))


def test_no_cut_takes_away_the_key_to_the_marks():
    block = Block("stdout", diff=diff_lines(b"a\tb\n" * 100, b"a b\n" * 100, None))
    sections = [Section("run", 1, "", [Item("a", "differs", 1, blocks=(block,), reproduce="likewise run")])]
    for report in (markdown_report(sections), junit_report(sections), *annotations(sections)):
        assert "a⟨tab⟩b" in report
        assert report.count("key: ⟨tab⟩ is a tab") == 1


def test_a_cut_diff_of_try_names_the_command_that_prints_it_whole(project):
    project.pair("seq 300", "seq 1000 1300")
    project.likewise("try", "--ref", "ref/tool", "--port", "port/tool", "--junit", "out.xml")
    (command,) = re.findall(r"(?m)^whole diff: likewise (.*)", (project.root / "out.xml").read_text())
    assert "1300" in project.likewise(*shlex.split(command)).stdout


def test_markdown_keeps_text_as_text_and_leads_with_changes():
    def structure(text):
        tokens = MarkdownIt("commonmark").enable("table").parse(markdown_report([section_with(text)]))
        inline = {child.type for token in tokens for child in token.children or ()}
        return [token.type for token in tokens], "html_inline" in inline

    assert structure(AWKWARD.replace("|", "")) == structure("plain")
    assert structure(AWKWARD)[0] == structure("plain")[0]
    assert markdown_report([section_with("x")]).startswith("## Changes since the committed ledger\n\n- x\n")


@pytest.mark.parametrize(
    ("text", "count", "sections"), [("x", 2000, 1), ("😀" * 900, 3, 1), ("@a", 1, 900)], ids=range(3)
)
def test_markdown_is_bounded_and_counts_what_is_missing(text, count, sections):
    report = markdown_report([section_with(text, count)] * sections)
    assert len(report.encode()) < 60_000
    missing = re.search(r"Left out.*?([\d,]+) failure", report)[1]
    assert report.count("**differs**") + int(missing.replace(",", "")) == count * sections


def test_annotations_are_escaped_placed_and_bounded(tmp_path, monkeypatch):
    (tmp_path / "sub").mkdir()
    monkeypatch.chdir(tmp_path / "sub")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    inside = Item("a::b", "differs", 1, place=Place("c,d.yaml", 4), reason="5%\n::error::x")
    outside = Item("far", "error", 2, place=Place("../../e.yaml", 1))
    assert annotations([Section("run", 2, "", [Item("fine", "same"), inside, outside])]) == [
        "::error title=far error::error",
        "::error file=sub/c%2Cd.yaml,line=4,title=a%3A%3Ab differs::5%25%0A::error::x",
    ]
    lines = annotations([section_with(AWKWARD, 25)])
    assert all(line.isprintable() for line in lines)
    assert lines[10:] == ["::notice title=likewise::15 more failures in the log"]


@pytest.mark.parametrize("args", [["run"], ["check"], ["try", "--ref", "ref/tool", "--port", "port/tool", "--", "a"]])
def test_output_is_no_workflow_command(mixed, args):
    summary = mixed.root / "summary.md"
    summary.write_text("earlier\n")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(mixed.root), "GITHUB_STEP_SUMMARY": str(summary)}
    done = mixed.likewise(*args, env=mixed.env | env)
    assert not re.search(r"(?m)^\s*::|##\[", done.stderr)
    stopped = r"(?ms)^::stop-commands::(\w{16,})$.*?^::\1::$"
    shielded = "".join(match[0] for match in re.finditer(stopped, done.stdout))
    assert "##[error]z" in shielded
    assert re.search(r"(?m)^ +::error::x$", shielded)
    live = [line for line in re.sub(stopped, "", done.stdout).splitlines() if re.search(r"^\s*::|##\[", line)]
    assert live
    assert all(re.match(r"::error (file=cases/all.json,line=\d+,)?title=", line) for line in live), live
    assert summary.read_text().startswith("earlier\n")
    assert "## likewise" in summary.read_text()


@pytest.mark.slow
def test_a_refusal_replaces_earlier_reports_and_nothing_else(project):
    reports = ["--junit", "out.xml", "--html", "out.html", "--markdown", "out.md"]
    assert project.pair("echo").likewise("run", *reports).returncode == 0
    passing = {name: (project.root / name).read_text() for name in reports[1::2]}
    for command in ("run", "check", "rules", "layers"):
        project.write({"likewise.toml": "mistake = 1", **passing})
        assert project.likewise(command, *reports).returncode == 2
        (suite,) = JUnitXml.fromfile(str(project.root / "out.xml"))
        assert (suite.name, suite.tests, suite.errors) == (command, 1, 1)
        assert all("mistake" in (project.root / name).read_text() for name in passing)
        assert project.likewise(command, "--junit", "likewise.toml").returncode == 2
        assert (project.root / "likewise.toml").read_text() == "mistake = 1"


def test_an_interrupted_build_is_reported(project):
    with project.pair("echo", config='build = "touch begun; sleep 30"').start("check", "--junit", "out.xml") as process:
        wait_for((project.root / "begun").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert JUnitXml.fromfile(str(project.root / "out.xml")).errors == 1


def test_an_annotation_starts_with_the_whole_command_and_is_never_cut_by_github():
    def message(command):
        block = Block("stdout", diff=(DiffLine("-", "😀" * 300),) * 20)
        (line,) = annotations([Section("run", 1, "", [Item("a", "differs", 1, blocks=(block,), reproduce=command)])])
        text = line.split("::")[2].replace("%0A", "\n")
        assert len(text.encode("utf-16-le")) // 2 <= 4096
        return text.split("\n")

    first, *shown, last = message("x" * 2000)
    assert (first, last) == ("reproduce: " + "x" * 2000, f"… ({21 - len(shown)} more lines)")
    assert shown[1:]
    assert message("x" * 5000)[0] == "reproduce: the command is too long to show here"


@pytest.mark.parametrize(
    ("room", "in_full", "listed"), [(10**6, 100, 300), (100_000, 50, 300), (40_000, 0, 101), (3000, 0, 5)]
)
def test_junit_is_bounded_and_loses_no_failure_unseen(monkeypatch, room, in_full, listed):
    monkeypatch.setattr(junit, "_MOST_BYTES", room)
    block = Block("stdout", diff=(DiffLine("-", "é<" * 40),))
    items = [Item(f"c{at}", "same") if at % 3 else Item(f"c{at}", "differs", 1, blocks=(block,)) for at in range(300)]
    report = junit_report([Section("run", 1, "", items), Section("rules", 2, "", [Item("rules", "error", 2)])])
    assert len(report.encode()) < room + 1000
    run, rules = JUnitXml.fromstring(report.encode())
    assert (run.tests, run.failures, [case.is_error for case in rules]) == (300, 100, [True])

    def count(case):
        return int(case.name.split()[0]) if " more test" in case.name else 1

    assert (sum(map(count, run)), sum(count(case) for case in run if case.is_failure)) == (300, 100)
    assert report.count("- é&lt;") >= in_full
    assert len(list(run)) >= listed

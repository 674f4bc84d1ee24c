"""What one case reaches, held against the tools themselves."""

import json
import re
import shlex
import subprocess
import sys
import textwrap
from functools import partial
from pathlib import Path

import pytest
from support import need

from likewise.coverage.meter import lines_reached, meter_of
from likewise.coverage.python_lines import listed_in
from likewise.coverage.tool_reports import read_lcov
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options, plan_of


@pytest.fixture
def reaches(suite_of, pool, tmp_path):
    def measure(ref, files, cases):
        suite_of(cases=cases, files=files)
        (tmp_path / "likewise.toml").write_text(f'[ref]\n{ref}\n[port]\ncommand = "port/tool"\n')
        suite = open_suite(tmp_path)
        meter = meter_of(suite, plan_of(suite, Options(), pool).setup, suite.ledger.coverage)
        return [pool.call(partial(lines_reached, meter), case) for case in suite.cases]

    return measure


PYTHON = f'command = ["{sys.executable}", "-B", "old/main.py"]\nsources = ["old"]\ncoverage = "python"'
USES_TEXTWRAP = """
import wrap
print(wrap.fill("one-two three. " * 9 + "x" * 50, 20, max_lines=4, fix_sentence_endings=True))
print(wrap.dedent("  a\\n   b\\n\\tc"), wrap.indent("a\\n\\nb", ">"), wrap.shorten("a b c d e f g", 9))
try:
    wrap.wrap("a", 0)
except ValueError:
    pass
"""


def test_python_lines_and_branches_are_those_of_coverage_py(reaches, tmp_path):
    files = {"old/main.py": USES_TEXTWRAP, "old/wrap.py": Path(textwrap.__file__).read_text()}
    (reach,) = reaches(PYTHON, files, [{}])
    for words in (["run", "--branch", "old/main.py"], ["json", "-q"]):
        subprocess.run([sys.executable, "-B", "-m", "coverage", *words], check=True, capture_output=True)
    by_hand = json.loads(Path("coverage.json").read_text())["files"]["old/wrap.py"]
    ran, listed = reach.ran["old/wrap.py"], listed_in("old/wrap.py")
    assert len(ran.lines) > 100
    assert sorted(ran.lines) == by_hand["executed_lines"]
    assert sorted(listed.lines - ran.lines) == by_hand["missing_lines"]
    for key, ours in {"executed_branches": ran.branches, "missing_branches": listed.branches - ran.branches}.items():
        assert {(at, int(way.split()[-1])) for at, way in ours} == {(at, abs(end)) for at, end in by_hand[key]}


SERVICE = """import http.server, os, signal, subprocess, sys, threading, urllib.request
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)
    def do_PUT(self):  # pragma: no cover
        self.send_error(405)
if sys.argv[1:]:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
child = subprocess.Popen([sys.executable, __file__, "serve"], stdout=subprocess.PIPE)
connection = http.client.HTTPConnection("127.0.0.1", int(child.stdout.readline()))
connection.request("GET", "/")
connection.getresponse()
child.terminate()
os._exit(child.wait() + signal.SIGTERM)
"""


def test_a_service_in_a_child_that_a_signal_ends_is_measured(reaches):
    (reach,) = reaches(PYTHON, {"old/main.py": SERVICE}, [{}])
    assert listed_in("old/main.py").lines - reach.ran["old/main.py"].lines == {6}
    assert reach.ran["old/main.py"].functions == {3}


def test_no_data_is_unknown(reaches):
    cases = [{"shell": "PYTHONPATH= subject"}, {"steps": [{"by": "ref"}, {"shell": "PYTHONPATH= subject"}]}]
    for reach in reaches(PYTHON, {"old/main.py": "print(1)\n"}, cases):
        assert reach.ran == {}
        assert "no Python process" in reach.unknown


C_PROGRAM = r"""#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

struct counts { long lines, words, bytes; };

static void usage(const char *flag)
{
    fprintf(stderr, "no flag %s\n", flag);
}

static struct counts count(FILE *in)
{
    struct counts seen = {0};
    int c, inside = 0;
    while ((c = getc(in)) != EOF) {
        seen.bytes++;
        if (c == '\n')
            seen.lines++;
        if (isspace(c))
            inside = 0;
        else if (!inside++)
            seen.words++;
    }
    return seen;
}

int main(int argc, char **argv)
{
    struct counts seen = count(stdin);
    switch (argc > 1 ? argv[1][1] : 'c') {
    case 'l': printf("%ld\n", seen.lines); break;
    case 'w': printf("%ld\n", seen.words); break;
    case 'c': printf("%ld\n", seen.bytes); break;
    case 'k': raise(SIGTERM); break;
    default:
        usage(argv[1]);
        return 2;
    }
    return 0;
}
"""


def test_c_lines_and_branches_are_those_of_gcov(reaches, tmp_path):
    need("gcc", "gcov")
    ref = 'command = "./wc"\nbuild = "gcc --coverage -o wc wc.c"\nsources = ["wc.c"]\ncoverage = "gcov"'
    reach, killed = reaches(ref, {"wc.c": C_PROGRAM}, [{"argv": ["-w"], "stdin": "a bc"}, {"argv": ["-k"]}])
    assert (killed.ran, "no data" in killed.unknown) == ({}, True)
    assert not list(tmp_path.rglob("*.gcda"))
    subprocess.run(["./wc", "-w"], input=b"a bc", check=True, capture_output=True)
    text = subprocess.run(["gcov", "-tbc", *tmp_path.glob("*.gcda")], check=True, capture_output=True, text=True).stdout
    counts = {int(line): count for count, line in re.findall(r"(?m)^ *([\d#]+)\*?: *(\d+):", text)}
    ran, listed = reach.ran["wc.c"], reach.listed["wc.c"]
    assert listed.lines == set(counts)
    assert ran.lines == {line for line, count in counts.items() if count != "#####"} != listed.lines
    assert len(listed.branches) == len(re.findall(r"(?m)^branch", text))
    assert len(ran.branches) == len(re.findall(r"(?m)^branch +\d+ taken [1-9]", text)) > 0
    assert ran.functions == {13, 29}


NODE_PROGRAM = """function used(word) {
  if (word === "b") {
    return 2;
  }
  return 1;
}
function unused() { return 3; }
console.log(used(process.argv[2]));
"""


def test_node_is_measured_through_a_report(reaches):
    need("node")
    report = f"node {shlex.quote(str(Path(__file__).with_name('v8_to_lcov.js')))} {{coverage}}"
    tool = f'[ref.coverage]\nenv = {{ NODE_V8_COVERAGE = "{{coverage}}" }}\nreport = "{report}"'
    (reach,) = reaches(f'command = "node cli.js"\nsources = ["cli.js"]\n{tool}', {"cli.js": NODE_PROGRAM}, [{}])
    ran = reach.ran["cli.js"]
    assert (reach.listed["cli.js"].lines - ran.lines, ran.functions) == ({3, 7}, {1})


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("echo broken >&2; exit 3", "exited with 3: broken"),
        ("echo nothing", "has no data"),
        ("echo SF:ref/tool; echo DA:1,1", "cut short"),
        ("echo SF:ref/tool; echo DA:one", "line 2 of the report is not lcov"),
    ],
)
def test_a_report_that_tells_nothing_is_unknown(reaches, report, cause):
    ref = f'command = "ref/tool"\nsources = ["ref"]\ncoverage = {{ env.DATA = "{{coverage}}", report = "{report}" }}'
    (reach,) = reaches(ref, {"ref/tool": '#!/bin/sh\n: >"$DATA/x"\n'}, [{}])
    assert (reach.ran, cause in reach.unknown) == ({}, True)


def test_lcov_of_either_version_is_read():
    rows = "SF:a.c FN:1,4,f FN:6,g FN:6,h FNDA:1,f FNDA:2,g FNDA:0,h DA:2,1,sum DA:3,0 BRDA:2,0,0,1 BRDA:2,0,1,-"
    counts = read_lcov("\r\n".join([*rows.split(), "end_of_record"]), "/project")["/project/a.c"]
    assert counts.ran() == ({2}, {(2, "0,0")}, {1})
    assert counts.listed() == ({2, 3}, {(2, "0,0"), (2, "0,1")}, {1, 6})

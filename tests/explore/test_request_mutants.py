"""Exploring and shrinking the requests of a service."""

import json
import random
import subprocess
import sys

from services import case, load
from support import lacking

from likewise.channels.databases.postgres.private import installed
from likewise.core.case import Case, Step
from likewise.core.errors import Place
from likewise.explore.job import explore
from likewise.explore.mutation.cases import mutated_case
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.words import Words
from likewise.explore.settings import Settings
from likewise.explore.shrinking.failure import shrink_failure
from likewise.jobs.suites import open_suite
from likewise.report.pasteable import pasteable
from likewise.storage.case_files import write_cases

STORY = [
    {"http": "POST /notes", "json": {"n": 5, "tags": ["a"]}, "as": "ann", "capture": {"id": "$.id"}},
    {"http": "PUT /notes/{id}?v=1", "form": {"a": "b"}, "headers": {"X-A": "1"}, "as": "bob"},
]
CREATES = "if method == 'POST': return reply('{\"id\": 7}', JSON)\n"


def test_mutants_of_every_sort_are_made_and_can_be_saved(tmp_path):
    (seed,) = load(tmp_path, {"a": case("reply()", steps=STORY)}).cases
    supply = Supply(random.Random(0), Words())
    mutants = [mutated_case(seed, supply)._replace(id=f"m{number}") for number in range(400)]
    requests = [step.request for mutant in mutants for step in mutant.steps]
    assert {"HEAD /notes", "POST /notes/", "PUT /notes/{id}", "PUT /notes/-1?v=1"} <= {each.line for each in requests}
    assert any(each.target.count("v=") == 2 for each in requests)
    assert {("PUT", "ann"), ("PUT", "nobody")} <= {(each.method, each.jar) for each in requests}
    assert {0, 1, 2} <= {len(each.form) for each in requests if each.form is not None}
    documents = [json.loads(each.json) for each in requests if each.json and each.json.startswith("{")]
    assert {int, float, str, type(None)} <= {type(each.get("n")) for each in documents}
    write_cases(tmp_path / "cases/mutants.yaml", mutants[:60], append=False)
    saved = {each.id: each for each in open_suite(tmp_path / "likewise.toml").cases}
    assert [step.request for each in mutants[:60] for step in saved[each.id].steps] == [
        step.request for each in mutants[:60] for step in each.steps
    ]


def test_each_pair_of_statuses_is_a_finding(tmp_path):
    ref = "reply(status=405 if method != 'GET' else 404 if path.endswith('/') else 200)"
    port = "reply(status=501 if method != 'GET' else 307 if path.endswith('/') else 200)"
    steps = [{"http": "GET /first/"}, {"http": "GET /a"}]
    suite = load(tmp_path, {"a": case(ref, port, http="GET /a"), "b": case(ref, port, steps=steps)})
    findings = explore(suite, Settings(Case("explore", Place(""), (Step(),)), runs=14)).findings
    assert sorted(each.cause.complaint for each in findings) == ["404 307", "405 501"]
    assert {(each.kind, len(each.case.steps)) for each in findings} == {("reply", 1)}


def test_a_difference_that_needs_no_database_is_confirmed(tmp_path):
    if not installed("initdb"):
        lacking("not installed: postgresql")
    suite = load(tmp_path, {"a": case("print(fresh()) or reply(status=404)", "reply()")}, config="[postgres]")
    findings = explore(suite, Settings(Case("explore", Place(""), (Step(),)), runs=1)).findings
    assert [each.cause.complaint for each in findings] == ["404 200"]


def test_shrinking_keeps_captures_statuses_and_the_servers_env(tmp_path):
    ref, port = (f"{CREATES}return reply(status={status} if b'bad' in body else 400)" for status in (403, 200))
    last = {"http": "PUT /{id}?v=1", "json": {"a": [1, "bad"], "b": 2}, "headers": {"X-A": "1"}}
    steps = [{"http": "POST /idle"}, STORY[0], last]
    suite = load(tmp_path, {"a": case(ref, port.replace("400", "422"), steps=steps)})
    first, second = shrink_failure(suite, suite.cases[0], 60).result.case.steps
    assert (first.request.line, first.request.json, first.env) == ("POST /notes", None, second.env)
    assert (second.request.line, second.request.headers) == ("PUT /{id}", {})
    assert json.loads(second.request.json) == {"a": ["bad"]}


def test_the_line_of_a_finding_carries_the_servers_and_the_database(project):
    if not installed("initdb"):
        lacking("not installed: postgresql")
    config = '[postgres]\nsetup = "psql -X -f schema.sql"\n'
    suite = load(project.root, {"a": case("reply('a')", "reply('b')", env={"DB": "{postgres}"})}, config=config)
    project.write({"schema.sql": "CREATE TABLE a (b int)"})
    line = pasteable(suite.cases[0], suite).replace("likewise run", f"{sys.executable} -m likewise run")
    done = subprocess.run(line, shell=True, env=project.env, capture_output=True, text=True)
    assert (done.returncode, "GET /: the body differs" in done.stdout) == (1, True), done.stderr
    assert "schema.sql" in line

"""A service under the rest of likewise: reuse, containment, guards, secrets, pins and recordings."""

import json
import socket
import sys

import pytest
from services import case, files_of, load, summary, verdicts_of
from support import containment_here, is_running, why_uncontained

from likewise.core.errors import LikewiseError
from likewise.observe.linux import IS_LINUX, is_own_listener
from likewise.run.plan import Options
from likewise.run.runner import run_cases

COUNTS = """
if path == '/reset':
    state.pop('n', None)
    return reply()
state[path[1]] = state.get(path[1], 0) + (path != '/x' or side == 'port')
open('last', 'w').write(side if path == '/file' else '')
return reply(str(state[path[1]] > 1))"""


def test_a_server_with_reset_does_many_cases_and_a_difference_is_confirmed_on_a_fresh_one(tmp_path):
    starts = tmp_path / "starts"
    start = f"open({str(starts)!r}, 'a').write(f'{{os.getpid()}} ')"
    paths = {"a": "/n", "b": "/n", "first": "/x", "left-over": "/x", "c": "/n", "file": "/file", "d": "/n"}
    cases = {id: case(COUNTS, http=f"GET {path}", start=(start, start)) for id, path in paths.items()}
    verdicts = verdicts_of(load(tmp_path, cases, serve=', reset = "POST /reset"'))
    assert {id: summary(each) for id, each in verdicts.items()} == dict.fromkeys(paths, "same") | {
        "file": "differs files"
    }
    assert [id for id, each in verdicts.items() if "serve.reset misses" in "".join(each.notes)] == ["left-over"]
    pids = starts.read_text().split()
    assert len(pids) == 2 + 2 + 2 + 3 + 2  # four cases, a confirmation, two cases, one with a rerun, and the last
    assert not any(is_running(int(pid)) for pid in pids)


def test_a_reset_that_fails_is_an_error(tmp_path):
    (verdict,) = verdicts_of(load(tmp_path, {"a": case("reply()")}, ', reset = { command = "false" }')).values()
    assert (verdict.status, verdict.reason) == ("error", "the reference could not be reset: serve.reset exited with 1")


def test_requests_wait_until_ready_answers(tmp_path):
    warming = "state['n'] = state.get('n', 0) + 1\nreturn reply(status=200 if state['n'] > 2 else 503)"
    assert summary(verdicts_of(load(tmp_path, {"a": case("reply()", warming)}, ', ready = "/up"'))["a"]) == "same"


@pytest.mark.skipif(not IS_LINUX, reason="only Linux shows who listens")
def test_a_listener_that_is_no_descendant_is_not_taken_for_the_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert not is_own_listener(listener.getsockname()[1])


@pytest.mark.parametrize("kind", ["namespaces", "landlock"])
def test_a_contained_server_reaches_its_stubs_and_no_other_port(tmp_path, monkeypatch, kind):
    if why_uncontained() or kind not in (containment_here(), "landlock"):
        pytest.skip(f"{kind} cannot be used here")
    monkeypatch.setattr("likewise.workers.pool.KINDS", (kind,))
    with socket.create_server(("127.0.0.1", 0)) as outside:
        reaching = f"try: connect({outside.getsockname()[1]})\nexcept OSError: return reply('stopped')\nreturn reply()"
        cases = {
            "stub": case("reply(post('/')[-2:])", "post('/') and reply('hi')", http_stubs={"pay": [{"body": "hi"}]}),
            "outside": case(reaching, "reply('stopped')"),
        }
        assert list(map(summary, verdicts_of(load(tmp_path, cases, config="contain = true")).values())) == ["same"] * 2


def test_a_suite_of_refusals_shows_nothing_unless_they_are_expected(tmp_path):
    def undecided(cases):
        suite = load(tmp_path, cases)
        return "".join(run_cases(suite, suite.cases, Options()).undecided)

    missing, broken = case("reply('a', status=404)"), case("reply('b', status=500)")
    assert "401, 404 or 5xx" in undecided({"a": missing, "b": broken})
    assert not undecided({"a": missing, "b": case("reply(status=403)")})
    assert not undecided({"a": missing | {"checks": [{"kind": "status", "value": 404}]}})


def test_one_server_on_both_sides_is_refused(tmp_path):
    suite = load(tmp_path, {"a": case("reply()")})
    suite = suite._replace(port=suite.port._replace(serve=suite.ref.serve._replace(ready="/")))
    with pytest.raises(LikewiseError, match="are the same program"):
        verdicts_of(suite)


def test_secrets_pins_and_recordings(project):
    secret = project.env["TOKEN"] = "t0p/secret+value"
    echo = "print(headers['a'], path, flush=True) or reply(%r + path, 'X: ' + headers['a']) + path.encode()"
    keys = {"http": "GET /?t={env.TOKEN}", "headers": {"A": "{env.TOKEN}"}, "secret_env": ["TOKEN"]}
    project.write(files_of({"alike": case(echo % "a", **keys), "other": case(echo % "a", echo % "b", **keys)}))
    shown = project.likewise("run", "--html", "report.html")
    assert shown.returncode == 1
    assert "the port's log: <secret:TOKEN> /?t=<secret:TOKEN:url>" in shown.stdout
    assert project.likewise("accept", "other", "--why", "a new letter").returncode == 0
    assert project.likewise("record").returncode == 0
    project.env["TOKEN"] = "another/secret"
    assert [each["status"] for each in project.verdicts("--replay")] == ["same", "known"]
    assert not [path for path in project.root.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
    project.write({"server.py": f"#!{sys.executable}\n" + (project.root / "server.py").read_text()})
    assert "likewise record" in project.verdicts("--replay")[0]["reason"]


def test_routes_are_proven_by_the_requests_that_were_served(project):
    paths = {"/n/{id}": {"get": {}, "delete": {}}, "/n/new": {"get": {}}, "/n": {"get": {}, "post": {}}}
    answer = "reply(side * (method == 'POST'), status=403 if method == 'DELETE' else 200)"
    cases = {
        "passes": case(answer, steps=[{"http": "GET /v1/n/7?a=/b"}, {"http": "DELETE /v1/n/7"}]),
        "fails": case(answer, steps=[{"http": "GET /v1/n/7"}, {"http": "POST /v1/n"}]),
        "literal": case(answer, http="GET /v1/n/new"),
    }
    files = files_of(cases, config='[ledger]\nopenapi = "api.json"')
    project.write(files | {"api.json": json.dumps({"servers": [{"url": "https://example.com/v1"}], "paths": paths})})
    project.likewise("run")
    assert {each["symbol"]: each["status"] for each in project.json("ledger")["symbols"]} == {
        "route:GET /n/{id}": "verified",
        "route:GET /n/new": "verified",
        "route:DELETE /n/{id}": "missing",
        "route:GET /n": "missing",
        "route:POST /n": "failing",
    }


def test_the_audit_finds_a_vacuous_case_and_rules_that_hide_too_much(project):
    note = """reply('{"a": "one", "b": "two", "c": "three"}', JSON)"""
    cases = {
        "sound": case(note),
        "empty": case("reply()"),
        "masked": case(note, normalize=[{"on": ["response"], "pattern": ".+", "why": "all"}]),
        "ignored": case(note, compare={"ignore": [{"json": "$.*", "why": "all"}]}),
    }
    said = project.write(files_of(cases)).likewise("audit").stdout
    assert "answers every request with an empty 200" in said
    assert "the mask .+" in said
    assert "ignoring json $.*" in said
    assert "sound" not in said

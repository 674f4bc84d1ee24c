"""Harvesting a capture, through the real `likewise` and a real server."""

import base64
import json
import socket
import sys
import tomllib

import pytest
import yaml
from support import why_uncontained

from likewise.core.case import Capture
from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits
from likewise.harvest.har.source import Captured
from likewise.harvest.uses import Cause, credentials_of, steps_of

SERVER = r"""
import json, os, re, time
from socketserver import StreamRequestHandler, TCPServer
users, notes, csrf = {}, {}, os.urandom(12).hex()
def answer(method, path, headers, body):
    user = users.get(headers.get("cookie", "").removeprefix("sid="))
    if path == "/login" and method == "GET":
        return 200, "Content-Type: text/html", f'<input name="csrf" value="{csrf}">'
    if path == "/login":
        if not body.endswith(f"&password=correct+horse%21&csrf={csrf}"): return 403, "A: b", ""
        users[sid := os.urandom(12).hex()] = body[5:8]
        return 200, f"Set-Cookie: sid={sid}; Path=/; HttpOnly", ""
    if path == "/clock":
        __import__("sqlite3").connect("a.db").execute(f"create table visits as select {time.time()} as at")
        return 200, "Content-Type: application/json", json.dumps({"now": int(time.time())})
    if not user: return 401, "A: b", ""
    if method == "POST":
        notes[id := os.urandom(8).hex()] = user
        return 201, "Content-Type: application/json", json.dumps({"id": id})
    owner = notes.get(path[7:])
    return 404 if not owner else 200 if owner == user or os.environ.get("FAULT") else 403, "A: b", ""
class Handler(StreamRequestHandler):
    def handle(self):
        if not (line := self.rfile.readline().decode().split()): return
        lines = iter(lambda: self.rfile.readline().decode().strip(), "")
        headers = {name.lower(): value for name, value in (each.split(": ", 1) for each in lines)}
        sent = self.rfile.read(int(headers.get("content-length", 0))).decode()
        status, header, body = answer(*line[:2], headers, sent)
        self.wfile.write(f"HTTP/1.1 {status} X\r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
TCPServer.allow_reuse_address = True
TCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
FORM = "application/x-www-form-urlencoded"
CSRF, ANN, BOB, NOTE = "c5rf0c5rf1c5rf2c5rf3", "annsession01", "bobsession02", "77aa88bb99cc00dd"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmVk"


def entry(line, status=200, headers=None, body=None, kind="application/json", gives=None, reply=None, host="shop.test"):
    def listed(pairs):
        return [{"name": name, "value": value} for name, value in (pairs or {}).items()]

    method, target = line.split()
    request = {"method": method, "url": f"http://{host}{target}", "headers": listed(headers)}
    if body is not None:
        request["postData"] = {"mimeType": kind, "text": body if isinstance(body, str) else json.dumps(body)}
    text, type = (reply, "text/html") if isinstance(reply, str) else (json.dumps(reply), "application/json")
    content = {"mimeType": type, "encoding": "base64", "text": base64.b64encode(text.encode()).decode()}
    return {"request": request, "response": {"status": status, "headers": listed(gives), "content": content}}


def har(*entries):
    return "\ufeff" + json.dumps({"log": {"entries": entries}})


def drafted(tmp_path, *entries, hosts=()):
    (tmp_path / "a.har").write_text(har(*entries))
    return Captured(tmp_path / "a.har", hosts, [], Limits()).collect(tmp_path)


def requests_in(tmp_path, *entries):
    return [step.request for step in steps_of(drafted(tmp_path, *entries).drafts[0])]


@pytest.fixture
def service(project):
    if why := why_uncontained():
        pytest.skip(why)
    serve = f'serve = {{command = "{sys.executable} -IS app.py"}}\n'
    return project.write({"app.py": SERVER, "likewise.toml": f'[ref]\n{serve}[port]\n{serve}env = {{FAULT = "1"}}\n'})


def test_a_session_becomes_a_case_that_catches_a_fault(service):
    with socket.create_server(("127.0.0.1", 0)) as captured_host:
        host = f"127.0.0.1:{captured_host.getsockname()[1]}"

        def login(user, sid):
            body = f"user={user}&password=correct+horse%21&csrf={CSRF}"
            return entry("POST /login", body=body, kind=FORM, gives={"Set-Cookie": f"sid={sid}; Path=/"}, host=host)

        ann, bob = {"Cookie": f"_ga=GA1.2.34567890; sid={ANN}", ":authority": host}, {"cookie": f"sid={BOB}"}
        capture = har(
            entry("GET /login", reply=f'<input name="csrf" value="{CSRF}">', host=host),
            login("ann", ANN),
            entry("GET /pixel", host="ads.test"),
            entry("GET /blocked", 0, host=host),
            entry("POST /notes", 201, ann, {"text": "hi {there}"}, reply={"id": NOTE}, host=host),
            entry("GET /clock", headers=ann, host=host),
            entry("GET /notes/older", headers=ann, host=host),
            login("bob", BOB),
            entry(f"GET /notes/{NOTE}", 403, bob, host=host),
            entry(f"GET /notes/{NOTE}", 304, ann | {"If-None-Match": "x"}, host=host),
        )
        done = service.write({"shop.har": capture}).likewise("harvest", "--har", "shop.har", "--json", "report.json")
        captured_host.setblocking(False)
        with pytest.raises(BlockingIOError):
            captured_host.accept()
    report, text = ((service.root / name).read_text() for name in ("report.json", "cases/harvested.yaml"))
    for secret in (CSRF, ANN, BOB, "horse", "34567890"):
        assert secret not in done.stdout + done.stderr + report + text
    report, (case,) = json.loads(report), yaml.safe_load(text)["cases"]
    assert (done.returncode, report["seen"], report["kept"]) == (0, 8, 6), done.stdout
    assert {each["cause"]: each["example"] for each in report["dropped"]} == {
        "noisy": "GET /clock (entry 6)",
        "unfaithful": "GET /notes/older (entry 7)",
    }
    advice = tomllib.loads(next(line for line in done.stdout.splitlines() if "normalize = " in line))
    assert sorted(mask["on"] for mask in advice["normalize"]) == [["databases"], ["response"]]
    assert "skipped ads.test (1)" in done.stdout
    assert report["variables"] == {"HAR_SHOP_PASSWORD": "the field password in entry 2"}
    assert case["steps"][-2:] == [
        {"http": "GET /notes/{note_id_1}", "as": "user_2"},
        {"http": "GET /notes/{note_id_1}"},
    ]
    service.env["HAR_SHOP_PASSWORD"] = "correct horse!"
    (verdict,) = service.verdicts()
    (difference,) = verdict["differences"]
    assert "status 403 in the reference, 200 in the port" in difference["diff"]


def test_refusals_alone_are_not_kept(service):
    done = service.write({"a.har": har(entry("GET /a", 401))}).likewise("harvest", "--har", "a.har")
    assert done.returncode == 2 and "would prove nothing" in done.stdout
    assert not (service.root / "cases").exists()


def test_no_credential_is_left_in_a_request(tmp_path):
    basic = base64.b64encode(b"ann:s3cret-basic").decode()
    upload = '--b\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\nx=cookie-value-9\r\n--b--\r\n'
    (draft,) = drafted(
        tmp_path,
        entry("GET /a?api_key=s3cret1&page=2", headers={"Authorization": f"Basic {basic}", "X-Api-Key": "s3cret2"}),
        entry(
            "POST /b",
            body={"user": {"newPassword": "s3cret3", "again": "s3cret3", "pin": 987654}, "note": f"see {JWT} now"},
        ),
        entry("POST /c", body={"query": 'mutation { login(password: "s3cret4") }', "next": "/x?token=s3cret5"}),
        entry("POST /d", body="<a><Password>s3cret6</Password></a>", kind="text/xml"),
        entry("POST /e", body='{"password": "s3cret7"}', kind=FORM),
        entry("GET /reset/s3cret8a1b2c3d4e5f6g7h8", headers={"Referer": "http://shop.test/?sid=s3cret9"}),
        entry("POST /f", body=[{"name": "password", "value": "s3cret0"}, "it is s3cret-basic"]),
        entry("GET /g?from=cookie-value-9", headers={"Cookie": "other=cookie-value-9"}),
        entry("POST /h", body=upload, kind="multipart/form-data; boundary=b"),
        entry("POST /i", body={"blob": base64.b64encode(b"a cookie-value-9").decode()[:19] + "k="}),
        entry("POST /j", body={"cookie-value-9": 1}),
    ).drafts
    for uses in (draft.uses, *draft.other_forms):
        assert [use.unfit for use in uses[:9]] == [None] * 8 + [Cause.SECRET] and uses[-1].unfit is Cause.SECRET
        written = repr([(use.shown, use.unfit or use.step) for use in uses])
        assert not [secret for secret in ("s3cret", basic, JWT, "987654", "cookie-value") if secret in written]
    assert draft.uses[0].step.request.target == "/a?api_key={env.HAR_A_API_KEY}&page=2"
    assert credentials_of(draft)[1][:2] == ("HAR_A_AUTHORIZATION", basic)


def test_values_are_linked_to_the_replies_that_made_them(tmp_path):
    login, note, read, stranger, item, order, pay = requests_in(
        tmp_path,
        entry("POST /login", body={"user": "annabelle1"}, reply={"access_token": JWT, "user": "annabelle1"}),
        entry(
            "POST /notes", 201, {"Authorization": f"Bearer {JWT}"}, {}, gives={"ETag": '"v1-12345"'}, reply={"id": 1}
        ),
        entry(
            "PUT /notes/1?page=1", headers={"If-Match": '"v1-12345"'}, body={"noteId": 1, "n": 1, "by": "annabelle1"}
        ),
        entry("GET /users/1"),
        entry("GET /items", reply={"items": [{"id": 4}, {"id": 5}]}),
        entry("POST /orders", 303, body={"item_id": 5}, gives={"Location": "http://shop.test/orders/12"}),
        entry("POST /orders/12/pay"),
    )
    assert login.capture == {"access_token_1": Capture("json", "$.access_token")}
    assert note.headers == {"authorization": "Bearer {access_token_1}"}
    assert (read.target, read.headers) == ("/notes/{note_id_1}?page=1", {"if-match": "{etag_1}"})
    assert json.loads(read.json) == {"noteId": "{note_id_1}", "n": 1, "by": "annabelle1"}
    assert stranger.target == "/users/1"
    assert item.capture == {"item_id_1": Capture("json", "$.items[1].id")}
    assert (order.capture, pay.target) == ({"location_1": Capture("header", "location")}, "{location_1}/pay")


def test_a_cookie_that_a_script_copies_into_a_header_is_linked(tmp_path):
    page, post = requests_in(
        tmp_path,
        entry("GET /", gives={"Set-Cookie": f"csrftoken={CSRF}%3D; Path=/"}),
        entry("POST /a?q={me}", headers={"Cookie": f"csrftoken={CSRF}%3D", "X-CSRFToken": f"{CSRF}="}),
    )
    assert page.capture == {"csrftoken_1": Capture("cookie", "csrftoken")}
    assert (post.target, post.headers) == ("/a?q=%7Bme%7D", {"x-csrftoken": "{csrftoken_1}"})


def test_cookies_from_before_the_capture_are_a_last_resort(tmp_path):
    (draft,) = drafted(tmp_path, entry("GET /", headers={"Cookie": "_ga=GA1.2.3; session=abc"})).drafts
    assert [use.step.request.headers.get("cookie") for (use,) in (draft.uses, *draft.other_forms)] == [
        None,
        "session={env.HAR_A_COOKIE_SESSION}",
        "_ga={env.HAR_A_COOKIE_GA}; session={env.HAR_A_COOKIE_SESSION}",
    ]


def test_an_image_is_no_credential(tmp_path):
    image = base64.b64encode(bytes(range(256)) * 20).decode()
    body = {"small": f"data:image/png;base64,{image[:400]}", "large": image}
    assert json.loads(requests_in(tmp_path, entry("POST /a", body=body))[0].json) == body


def test_the_shapes_that_tools_write(tmp_path):
    late, early, lacking = entry("GET /é"), entry("POST /form"), entry("POST /big", headers={"Content-Length": "9"})
    early["request"]["postData"] = {"mimeType": FORM, "params": [{"name": "a", "value": "b+c"}]}
    failed, inline = entry("GET /failed"), entry("GET /")
    failed["response"], inline["request"]["url"] = {"status": -1, "content": {}}, "data:text/plain,a"
    entries = [late, early, lacking, failed, inline]
    for second, each in zip("21345", entries, strict=True):
        each["startedDateTime"] = f"2024-01-01T00:00:0{second}.000Z"
    found = drafted(tmp_path, *entries)
    form, read, dropped = found.drafts[0].uses
    assert (form.step.request.form[0][:2], read.step.request.target) == (("a", b"b c"), "/%C3%A9")
    assert dropped.unfit is Cause.NO_FORM and found.notes == (
        "skipped 2 requests that got no HTTP reply in the capture",
    )


def test_bad_captures_are_refused_by_place(tmp_path):
    with pytest.raises(LikewiseError, match=r"a\.har: entry 2: `url` should be text"):
        drafted(tmp_path, entry("GET /"), {"request": {"method": "GET"}})
    with pytest.raises(LikewiseError, match=r"no answered request to it; it has shop.test \(1\)"):
        drafted(tmp_path, entry("GET /"), hosts=["other.test"])

import pytest
import yaml
from services import case, load, summary, verdicts_of

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.storage.case_files import write_cases

IDS = {"on": ["response"], "pattern": "[0-9a-f]{32}", "replace": "<ID>", "numbered": True, "why": "random ids"}
RAW = "b'HTTP/1.1 200 OK\\r\\n%s'"
GZIP = "reply(__import__('gzip').compress(%r, mtime=%d), 'Content-Encoding: gzip')"
STORE = """
if method == 'POST':
    state[key := fresh()] = body
    return reply('{"id": "%s", "n": 7}' % key, JSON, f'Location: http://{headers["host"]}/{key}')
return reply(state[path[1:]])"""
ON_TERM = "_signal.signal(15, lambda *_: (time.sleep(.02), open('out', 'w').write(%r), sys.exit()))"
COOKIES = "reply(headers.get('cookie', ''), *(f'Set-Cookie: {each}' for each in body.decode().splitlines()))"
NOTE = {"http": "GET /", "capture": {"note": "$.id"}}
TYPE = "Content-Type: text/plain"
PAY = {"pay": [{"when": "^POST /a", "times": 1, "json": {"n": 1}}, {"when": "/a", "status": 402}]}


def header(*lines):
    return f"reply('', *{lines!r})"


def ignoring(**what):
    return {"ignore": [what | {"why": "it varies"}]}


def sees(wanted, expression, **keys):
    """A case that is `same` only if the expression about the last request is this text."""
    return case(f"reply({expression})", f"reply({wanted!r})", **keys)


def after_capturing(wanted, expression, step):
    first = {"http": "GET /first", "capture": {"n": "$.n", "s": "$.s", "p": {"pattern": '"n": (.)'}}}
    first["capture"] |= {"c": {"cookie": "c"}, "l": {"header": "Location", "pattern": r"/(\d)"}}
    both = 'reply(\'{"n": 7, "s": "a b&\\\\""}\', JSON, *%r) if path == \'/first\' else '
    both %= (["Set-Cookie: c=a", "Set-Cookie: c=b%3D; Path=/", "Set-Cookie: cc=d", "Location: /n/9"],)
    return case(f"{both}reply({expression})", f"{both}reply({wanted!r})", steps=[first, step])


def cookies_sent(wanted, *setting, jar="ann", target="/"):
    steps = [{"http": "POST /a/b", "as": "ann", "body": lines} for lines in setting]
    steps = [step | {"compare": {"response": False}} for step in steps] + [{"http": f"GET {target}", "as": jar}]
    return case(COOKIES, f"reply({wanted!r})", steps=steps)


def posting(ref, port, **keys):
    return case(f"post{ref!r} and reply()", f"post{port!r} and reply()", http_stubs={"pay": []}, **keys)


SAME = {
    "json-spelling": case('reply(\'{"a":1,"b":2}\', JSON)', 'reply(\'{"b": 2, "a": 1}\', JSON.lower())'),
    "left-out": case(header("Date: a", "Server: b"), RAW % "Transfer-Encoding: chunked\\r\\n\\r\\n0\\r\\n\\r\\n"),
    "sets": case(header("Allow: GET, PUT", "Vary: A,b"), header("Vary: B", "Allow: PUT,GET", "Vary: a")),
    "cookie-spelling": case(
        header("Set-Cookie: a=1; Path=/; SameSite=Lax; Expires=Thu, 01-Jan-1970 00:00:00 GMT", "Set-Cookie: b=2"),
        header("set-cookie: b=2", "set-cookie: a=1;expires=Thu, 01 Jan 1970 00:00:00 GMT;samesite=lax;path=/"),
    ),
    "cookies-of-two-paths": case(
        header("Set-Cookie: a=1; Path=/x", "Set-Cookie: a=2; Path=/y"),
        header("Set-Cookie: a=2; Path=/y", "Set-Cookie: a=1; Path=/x"),
    ),
    "sent-by-fetch": posting(("/",), ("/", "", "Accept-Language: *", "Sec-Fetch-Mode: cors")),
    "early-hints": case("reply('a')", "b'HTTP/1.1 103 X\\r\\nLink: </a>\\r\\n\\r\\n' + reply('a')"),
    "gzip": case(GZIP % (b"a", 1), GZIP % (b"a", 2)),
    "own-address": sees("http://localhost/a", "f'http://127.0.0.1:{os.environ[\"PORT\"]}/a'"),
    "ignored-header": case(header("X-Id: 1"), header("X-Id: 2"), compare=ignoring(header="x-*")),
    "ignored-json": case("reply('{\"a\":1}', JSON)", "reply('{\"a\":2}', JSON)", compare=ignoring(json="$.a")),
    "named-comparator": case("reply('a\\nb\\n')", "reply('b\\na\\n')", compare={"response": "unordered"}),
    "log-is-not-compared": case("print('a') or reply()", "reply()"),
    "own-ids": case(
        STORE,
        normalize=[IDS],
        steps=[
            {"http": "POST /", "body": "{x}", "capture": {"id": "$.id", "link": {"header": "Location"}}},
            {"http": "GET /{id}"},
            {"http": "GET {link}"},
        ],
    ),
    "target": sees("/a/../b//%7e?{x,y}", "path", http="GET /a/../b//%7e?{x,y}"),
    "form": sees("a=1&a=%C3%A9+%26", "body", http="POST /", form={"a": ["1", "é &"]}),
    "upload": sees(
        'Content-Disposition: form-data; name="f"; filename="a%22"\r\nContent-Type: a/b\r\n\r\nx\r\n--',
        "body.partition(b'\\r\\n')[2].replace(headers['content-type'][-32:].encode() + b'--\\r\\n', b'')",
        http="POST /",
        form={"f": {"text": "x", "filename": 'a"', "type": "a/b"}},
    ),
    "large-body": sees("3000000", "str(len(body))", http="PUT /", body="x" * 3_000_000),
    "filled-json": after_capturing(
        '{"a":7,"b":"<a b&\\">","7":"{x}"}', "body", {"http": "PUT /", "json": {"a": "{n}", "b": "<{s}>", "{p}": "{x}"}}
    ),
    "filled-target": after_capturing("/a%20b&%22?q=a%20b%26%22", "path", {"http": "GET /{s}?q={s}"}),
    "filled-from-headers": after_capturing("b= 9", "headers['x']", {"http": "GET /", "headers": {"X": "{c} {l}"}}),
    "cookie-sent": cookies_sent("b=2; a=1", "a=1; Path=/; Secure\nb=2\nc=3; Path=/ab", target="/a/c"),
    "cookie-of-another": cookies_sent("", "a=1; Path=/", jar="bob"),
    "cookie-removed": cookies_sent(
        "", "a=1; Path=/\nb=1; Path=/", "a=; Path=/; Max-Age=0\nb=; Path=/; Expires=1 Jan 1990 0:0"
    ),
    "stub-replies": case(
        "reply(b'|'.join(post(each)[9:12] for each in ('/a', '/a', '/b')))",
        "[post(each) for each in ('/a', '/a', '/b')] and reply('200|402|501')",
        http_stubs=PAY,
    ),
    "sent-json": posting(
        ("/", "[1,2]", "Content-Type: application/json"), ("/", "[1, 2]", "content-type: application/json")
    ),
    "sent-by-another-library": posting(("/", "", "User-Agent: a", "Accept: */*"), ("/", "", "User-Agent: b")),
    "sent-multipart": posting(
        *(("/", f"--{b}\r\n\r\nx\r\n--{b}--", f"Content-Type: multipart/x; boundary={b}") for b in "ab")
    ),
    "stub-address": case(
        "reply(os.environ['PAY'])", "reply(body)", http="PUT /", body="{stub.pay}", http_stubs={"pay": []}
    ),
}
OTHERS = {
    "status": (case("reply(status=400)", "reply(status=422)"), "differs response"),
    "cookie-attribute": (case(header("Set-Cookie: a=1; Secure"), header("Set-Cookie: a=1")), "differs response"),
    "cookie-order": (
        case(header("Set-Cookie: a=1", "Set-Cookie: a=2"), header("Set-Cookie: a=2", "Set-Cookie: a=1")),
        "differs response",
    ),
    "cookie-that-may-be-replaced": (
        case(
            header("Set-Cookie: a=1", "Set-Cookie: a=2; Path=/"), header("Set-Cookie: a=2; Path=/", "Set-Cookie: a=1")
        ),
        "differs response",
    ),
    "wrong-length": (case("reply()", http="PUT /", body="hello", headers={"Content-Length": "2"}), "error"),
    "sent-language": (posting(("/",), ("/", "", "Accept-Language: de")), "differs outgoing"),
    "json-as-text": (case(f"reply('[1]', {TYPE!r})", f"reply('[ 1]', {TYPE!r})"), "differs response"),
    "length-of-head": (case("reply('a')[:-1]", "reply('ab')[:-2]", http="HEAD /"), "differs response"),
    "body-of-a-204": (case("reply(status=204)", "reply('a', status=204)"), "differs response"),
    "past-the-length": (
        case(*(f"connection.sendall(reply('a')) or sum(range(10**5)) and b'{more}'" for more in "bc")),
        "differs response",
    ),
    "inside-gzip": (case(GZIP % (b"a", 1), GZIP % (b"b", 1)), "differs response"),
    "literal-origin": (case("reply('http://localhost/')", "reply('<origin>/')"), "differs response"),
    "another-port": (case("reply('http://localhost:1/')", "reply('http://localhost:2/')"), "differs response"),
    "id-not-repeated": (
        case("reply((a := fresh()), 'X: ' + a)", "reply(fresh(), 'X: ' + fresh())", normalize=[IDS]),
        "differs response",
    ),
    "written-on-sigterm": (case("reply()", start=(ON_TERM % "a", ON_TERM % "b")), "differs files"),
    "port-does-not-start": (case("reply()", start=("", "1/0")), "differs response"),
    "port-never-listens": (case("reply()", start=("", "time.sleep(99)"), timeout=1), "differs response"),
    "port-hangs-up": (case("reply()", "b''"), "differs response"),
    "port-dies-after-its-reply": (case("reply()", "connection.sendall(reply()) or os._exit(0)"), "differs response"),
    "sent-after-the-reply": (
        case(
            *(f"connection.sendall(reply()) or post('/a') and post('/b', '{n}') and b''" for n in (500, 50)),
            http_stubs={"pay": []},
        ),
        "differs outgoing",
    ),
    "ref-does-not-start": (case("reply()", start=("1/0", "")), "error"),
    "both-cut-short": (case(RAW % "Content-Length: 5\\r\\n\\r\\nab"), "error"),
    "both-garble": (case(RAW % "no header\\r\\n\\r\\n"), "error"),
    "both-overflow": (case("reply(__import__('zlib').compress(bytes(9**7)), 'Content-Encoding: deflate')"), "error"),
    "both-lack-a-capture": (case("reply('{}', JSON)", capture={"a": "$.a"}), "error"),
    "port-lacks-a-capture": (case("reply('a')", "reply('b')", capture={"a": {"pattern": "a"}}), "differs response"),
    "seeded-by-a-script": (
        case("reply(open('a').read())", "reply()", steps=[{"shell": "echo b >a"}, {"http": "GET /"}]),
        "differs response",
    ),
    "unknown-stub": (case("reply()", headers={"A": "{stub.pay}"}), "error"),
    "undeclared-variable": (case("reply()", headers={"A": "{env.HOME}"}), "error"),
    "check": (case("reply()", checks=[{"kind": "status", "value": 201, "side": "port"}]), "differs check"),
    "sent-amount": (posting(("/", "500"), ("/", "50")), "differs outgoing"),
    "sent-header": (posting(("/", "", "Authorization: a"), ("/", "")), "differs outgoing"),
    "sent-target": (posting(("/?a=1",), ("/?a=2",)), "differs outgoing"),
    "unstable": (
        case("reply('{\"n\": %d}' % os.getpid(), JSON, f'Set-Cookie: s={fresh()}; Secure', f'X: {os.getpid()}')"),
        "unstable response",
    ),
}
CASES = SAME | {id: keys for id, (keys, _) in OTHERS.items()}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return load(tmp_path_factory.mktemp("http"), CASES, config="[limits]\nmax_output_mb = 4")


@pytest.fixture(scope="module")
def verdicts(suite):
    return verdicts_of(suite)


@pytest.mark.parametrize("id", CASES)
def test_verdict(verdicts, id):
    assert summary(verdicts[id]) == (OTHERS[id][1] if id in OTHERS else "same"), verdicts[id]


def test_a_wrong_length_is_named(verdicts):
    assert "its body has 5 bytes, and its Content-Length says otherwise" in verdicts["wrong-length"].reason


def test_a_failure_shows_the_log_of_the_server_at_fault(verdicts):
    assert "the port's log: ZeroDivisionError: division by zero" in verdicts["port-does-not-start"].log
    assert "the reference's log: ZeroDivisionError: division by zero" in verdicts["ref-does-not-start"].log
    assert not verdicts["log-is-not-compared"].log
    assert not verdicts["port-does-not-start"].details  # which the JSON holds


def test_the_rules_that_an_unstable_case_prints_steady_it(verdicts, tmp_path):
    prefix = "to steady it, add "
    rules = yaml.load("\n".join(n.removeprefix(prefix) for n in verdicts["unstable"].details), yaml.BaseLoader)
    assert [rule.get("header") or rule["json"] for rule in rules["compare"]["ignore"]] == ["x", "$.n"]
    rules["normalize"][0]["numbered"] = True
    steadied = CASES["unstable"] | rules
    lost = steadied | {"env": steadied["env"] | {"port": steadied["env"]["port"].replace("; Secure", "")}}
    found = verdicts_of(load(tmp_path, {"steadied": steadied, "lost": lost}))
    assert [summary(each) for each in found.values()] == ["same", "differs response"]


def test_saved_cases_load_as_they_were(suite, tmp_path):
    load(tmp_path, {"a": case("")})
    (tmp_path / "cases/cases.json").unlink()
    write_cases(tmp_path / "cases/saved.yaml", suite.cases, append=False)
    assert list(map(digest_of, open_suite(tmp_path / "likewise.toml").cases)) == list(map(digest_of, suite.cases))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"http": "/notes"}, "should be a method and a target"),
        ({"http": "GET http://localhost/"}, "requests go only to the side's own server"),
        ({"http": "GET /a b"}, "write a space as %20"),
        ({"body": "a", "json": 1}, "only one of body and json"),
        ({"headers": {"A": "a\r\nB: b"}}, "should be one line"),
        ({"http": "GET /{a}", "capture": {"a": "$.a"}}, "{a} is used before the step that captures it"),
        ({"steps": [NOTE, {"http": "GET /{nte}"}]}, "no step captures {nte} (did you mean note?)"),
        ({"steps": [NOTE, {"http": "PUT /", "json": ["{nte}"]}]}, "no step captures {nte} (did you mean note?)"),
        ({"headers": {"Authorization": "Bearer {token}"}}, "no step captures {token}"),
        ({"capture": {"a": {"cookie": "a", "pattern": "b"}}}, "needs a cookie alone"),
        ({"steps": [{"http": "GET /"}, {"http": "GET /", "env": {"A": "b"}}]}, "need the same env"),
        ({"compare": {"response": "archive"}}, "archive does not apply to a reply"),
        ({"stdin": "a"}, "a request takes no stdin"),
        ({"http_stubs": {"pay": [{"status": 99}]}}, "from 200 to 599"),
        ({"compare": {"response": False, "files": False, "databases": False}}, "nothing would be compared"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(tmp_path, keys, cause):
    with pytest.raises(LikewiseError) as refusal:
        load(tmp_path, {"a": case("", **keys)})
    assert cause in str(refusal.value)

import base64
import json
import sys

import pytest
from support import python, why_uncontained

from likewise.core.errors import LikewiseError
from likewise.core.verdict import Status
from likewise.run.plan import Options
from likewise.run.runner import run_cases

EVERY_BYTE = base64.b64encode(bytes(range(1, 256))).decode()
READS = {"git": [{"stdin": True}]}
PID = {"on": ["outgoing"], "pattern": r"\d+", "replace": "<N>", "why": "a process id"}
UNORDERED = {"compare": {"outgoing": "unordered"}}
MANY = "seq 12 | xargs -P 6 -n 1 git"

# The reference's script, the port's, more keys of the case, and the verdict with the channels that differ.
PAIRS = {
    "alike": ("git a b", "git 'a' \"b\"", {}, "same"),
    "split": ("git 'a b'", "git a b", {}, "differs outgoing"),
    "empty-argument": ("git ''", "git", {}, "differs outgoing"),
    "last-newline": ("git 'a\n'", "git a", {}, "differs outgoing"),
    "order": ("git a; git b", "git b; git a", {}, "differs outgoing"),
    "any-order": ("git a; git b", "git b; git a", UNORDERED, "same"),
    "any-order-counts": ("git a; git a; git b", "git b; git b; git a", UNORDERED, "differs outgoing"),
    "folder": ("mkdir d; cd d; git", "mkdir d; git", {}, "differs outgoing"),
    "input": ("echo a | git", "echo b | git", {"stubs": READS}, "differs outgoing"),
    "input-not-read": ("git <&-; cat", "git; cat", {"stdin": "a"}, "same"),
    "large-input": ("seq 500000 | git", "seq 500001 | git", {"stubs": READS}, "differs outgoing"),
    "off": ("git a", "git b", {"compare": {"outgoing": False}}, "same"),
    "masked": ("echo $$ | git $$", "echo 1 | git 1", {"stubs": READS, "normalize": [PID]}, "same"),
    "numbered": ("git 1; git 1", "git 2; git 3", {"normalize": [PID | {"numbered": True}]}, "differs outgoing"),
    "numbered-alike": ("git 1; git 1", "git 2; git 2", {"normalize": [PID | {"numbered": True}]}, "same"),
    "mask-keeps-words": ("git 'a b'", "git a b", {"normalize": [PID | {"pattern": ".+"}]}, "differs outgoing"),
    "bare-environment": ("git a", 'umask 777; env -i "$(command -v git)" a', {}, "same"),
    "own-path": ("git a", "git a", {"env": {"PATH": "/usr/bin:/bin"}, "stubs": {"git": [{"exit": 7}]}}, "same"),
    "placeholder": ("git a", "env -i $GIT a", {"env": {"GIT": "{stubs}/git"}}, "same"),
    "at-once": (
        f"{MANY} | wc -l",
        f"{MANY} >/dev/null; echo 5",
        {"stubs": {"git": [{"times": 5, "stdout": "x\n"}]}, **UNORDERED},
        "same",
    ),
    "replies": (
        "for word in b a a a; do git x $word 2>&1; echo $?; done",
        "for word in b a a a; do git x $word; done >/dev/null 2>&1; printf '0\none3\ntwo0\ntwo0\n'",
        {"stubs": {"git": [{"when": "^x a$", "times": 1, "stderr": "one", "exit": 3}, {"when": "a", "stdout": "two"}]}},
        "same",
    ),
    "another-step": (
        "[ $2 = 0 ] && git; :",
        "[ $2 = 1 ] && git; :",
        {"steps": [{"argv": ["0"]}, {"argv": ["1"]}]},
        "differs outgoing",
    ),
    "replies-of-a-step": (
        "git",
        "git >/dev/null; printf %s $2",
        {
            "stubs": {"git": [{"stdout": "a", "times": 1}]},
            "steps": [{"argv": ["a"]}, {"argv": []}, {"argv": ["b"], "stubs": {"git": [{"stdout": "b", "times": 1}]}}],
        },
        "same",
    ),
    "no-effect": ("git a", "git a", {"compare": {"effects": True}}, "same"),
    "on-a-terminal": ("git a", "git b", {"mode": "pty"}, "differs outgoing"),
    "stand-in-removed": ('rm "$(command -v git)"', 'rm "$(command -v git)"', {}, "error"),
    "nothing-compared": (
        ":",
        ":",
        {"compare": dict.fromkeys(["stdout", "stderr", "exit", "files", "databases"], False)},
        "error",
    ),
    "its-own-tools": (
        "cat; mkfifo",
        "echo a; cat >/dev/null; mkfifo",
        {"stubs": {"cat": [{"stdout": "a\n"}], "mkfifo": []}},
        "same",
    ),
}


def verdicts_of(suite, **options):
    return {
        result.case.id: result.verdict for result in run_cases(suite, suite.cases, Options(jobs=1, **options)).cases
    }


def outcome(verdict):
    return " ".join([verdict.status, *sorted({each.channel for each in verdict.differences})])


def suite_of_pairs(suite_of, pairs, config=""):
    def script(side):
        return "case $1 in\n" + "".join(f"{name}) {pair[side]};;\n" for name, pair in pairs.items()) + "esac"

    def case(name, keys):
        steps = [step | {"argv": [name, *step["argv"]]} for step in keys.get("steps", ())]
        return {"id": name, "stubs": {"git": []}, **keys, **({"steps": steps} if steps else {"argv": [name]})}

    return suite_of(script(0), script(1), [case(name, pair[2]) for name, pair in pairs.items()], config)


def test_calls_are_compared(suite_of):
    verdicts = verdicts_of(suite_of_pairs(suite_of, PAIRS))
    assert {name: outcome(verdict) for name, verdict in verdicts.items()} == {
        name: pair[3] for name, pair in PAIRS.items()
    }
    (split,) = verdicts["split"].differences
    assert [line.sign + line.text for line in split.diff if line.sign in "+-"] == ['-git "a b"', "+git a b"]
    assert "unordered" in verdicts["order"].differences[0].summary
    assert verdicts["split"].pin != verdicts["empty-argument"].pin
    assert not any(verdicts[name].notes for name in ("alike", "own-path", "placeholder"))


def test_stubs_work_when_contained(suite_of):
    if why := why_uncontained():
        pytest.skip(why)
    pairs = {name: PAIRS[name] for name in ("input", "replies", "at-once")}
    verdicts = verdicts_of(suite_of_pairs(suite_of, pairs)._replace(contain=True))
    assert list(map(outcome, verdicts.values())) == ["differs outgoing", "same", "same"]


def test_a_stub_that_nobody_calls_is_noted(suite_of):
    (verdict,) = verdicts_of(suite_of("git", cases=[{"stubs": {"git": [], "gti": []}}])).values()
    assert (verdict.status, verdict.notes) == (Status.SAME, ("neither side called the stub gti",))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_input_that_no_reply_reads_is_noted(suite_of):
    scripts = ["echo a | git; :", "git <<END\na\nEND", "echo a >f; git <f", "git", "git </dev/null"]
    cases = [{"argv": [script], "stubs": {"git": []}} for script in scripts]
    verdicts = verdicts_of(suite_of('eval "$1"', cases=[*cases, cases[3] | {"stdin": "a"}])).values()
    noted = ("the input of the stub git was not compared; its reply needs stdin: true",)
    assert [(each.status, each.notes) for each in verdicts] == [("same", noted)] * 3 + [("same", ())] * 3


def test_endless_input_is_cut_off(suite_of):
    suite = suite_of("echo | git", "yes | git", [{"stubs": READS}], "[limits]\nmax_output_mb = 1")
    (verdict,) = verdicts_of(suite).values()
    assert verdict.status is Status.DIFFERS
    assert "more than 1 MB to its stubs" in verdict.differences[0].summary


def test_a_probe_reaches_the_stubs(suite_of):
    probe = """
        import os, sys
        for line in sys.stdin:
            os.system("git {}")
            print('{{"value": 1}}', file=open(os.environ["LIKEWISE_REPLY"], "w"), flush=True)
    """
    files = {
        "likewise.toml": '[ref]\nprobe = "./old"\n[port]\nprobe = "./new"',
        **{name: python(probe.format(name)) for name in ("old", "new")},
    }
    suite = suite_of(cases=[{"stubs": {"git": []}, "steps": [{"call": "f"}, {"call": "g"}]}], files=files)
    (verdict,) = verdicts_of(suite).values()
    assert [(each.channel, each.step) for each in verdict.differences] == [("outgoing", 0), ("outgoing", 1)]


def test_a_recording_holds_exact_calls_and_no_secret(project):
    secret = project.env["TOKEN"] = 'it\'s "a" s3cr3t-t0ken'
    script = 'git "$1" "--token=$TOKEN" "$PWD"; { cat; echo "$TOKEN"; } | git'
    case = {"argv": [{"base64": EVERY_BYTE}], "stdin": {"base64": "AP8="}, "secret_env": ["TOKEN"]}
    case["stubs"] = {"git": [{"when": r"\A\Z", "stdin": True}]}
    project.pair(script, script + "\n", [case])
    assert project.likewise("record").returncode == 0
    (stored,) = project.root.glob("recordings/*.json")
    first, second = json.loads(stored.read_text())["observation"]["outgoing"]
    assert first["arguments"][0].encode(errors="surrogateescape") == bytes(range(1, 256))
    assert first["arguments"][1:] == ["--token=<secret:TOKEN>", "<sandbox>/cwd"]
    assert base64.b64decode(second["input"]["base64"]) == b"\0\xff<secret:TOKEN>\n"
    assert project.outcomes("--replay") == ["same"]
    assert "outgoing: git\n" in project.likewise("show", "c0").stdout
    project.pair(script, script.replace("--token", "-t"), [case])
    done = project.likewise("run", "--replay")
    assert (done.returncode, secret[-12:] in done.stdout, "<secret:TOKEN" in done.stdout) == (1, False, True)
    project.cases([case | {"stubs": {"git": []}}])
    done = project.likewise("run", "--replay")
    assert (done.returncode, "changed since it was recorded" in done.stdout + done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("stubs", "cause"),
    [
        ({"/usr/bin/git": []}, "without a folder"),
        ({"subject": []}, "runs the side"),
        ({"git": None}, "should be a list"),
        ({"git": [{"exit": 256}]}, "at most 255"),
        ({"git": [{"when": "("}]}, "does not compile"),
        ({"git": [{"stdout": {"from": "absent"}}]}, "cannot be read"),
    ],
)
def test_bad_stubs_are_refused(suite_of, stubs, cause):
    with pytest.raises(LikewiseError, match=cause):
        suite_of(cases=[{"stubs": stubs}])

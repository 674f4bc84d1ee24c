import pytest

from likewise.steps.command.helpers import helpers_of

COMPLAINTS = {
    "subject | not-installed | sort": "not-installed",
    "subject | not-installed 2>&1 | sort": "not-installed",
    "subject | not-installed 2>/dev/null | sort": "not-installed",
    "exec 2>/dev/null; x=$(subject | not-installed); echo $x": "not-installed",
    "{ subject | not-installed; } 2>log; rm log": "not-installed",
    "subject >/dev/null; (set -o no-such-option) | cat": "no-such-option",
    "subject >/dev/null\nif then": "yntax error",
    "exec 2>/dev/null; subject >/dev/null\nif then": "yntax error",
    "subject >/dev/null; cat <no-such-file | sort": "no-such-file",
    'test "$(subject | not-installed 2>/dev/null)" = ""': "not-installed",
    "exec 2>log; subject >/dev/null; (set -o no-such-option)": "no-such-option",
    "subject | ./not-installed 2>&1 | wc -l": "not-installed",
    "subject | /bin/not-installed 2>/dev/null": "not-installed",
    "not-installed && subject": "not-installed",
    "subject | xargs -n 1 not-installed": "not-installed",
    "subject | timeout 9 not-installed | cat": "not-installed",
    "subject | sh -c 'not-installed | cat'": "not-installed",
    "subject | env A=b xargs not-installed 2>/dev/null": "not-installed",
    "head -c 3145720 /dev/zero >&2; subject | not-installed": "shell complains",
    "{ head -c 3145720 /dev/zero; echo; } >&2; subject | xargs not-installed": "not-installed",
}


def test_a_script_of_which_the_shell_complains_is_no_evidence(project):
    piped = "subject | not-installed | sort"
    cases = [{"shell": script} for script in COMPLAINTS] + [
        {"shell": piped, "compare": {"stderr": False}},
        {"shell": piped, "mode": "pty"},
        {"shell": piped, "expected_fail": "not ported"},
        {"steps": [{"shell": "subject >/dev/null"}, {"shell": piped, "by": "port"}]},
    ]
    verdicts = project.pair("echo 1", "echo 999", cases).verdicts()
    for case, named in zip(verdicts, [*COMPLAINTS.values(), *["not-installed"] * 4], strict=True):
        assert case["status"] == "error", case
        assert "the shell complains" in case["reason"]
        assert named in case["reason"]
    assert "in step 1" in verdicts[-1]["reason"]


def test_what_a_side_says_is_not_the_shells_complaint(project):
    scripts = [
        "subject -c not-installed",
        "subject -c 'xargs not-installed'; false && xargs other",
        "subject -c 'echo xargs: cat: not found' | xargs cat",
        "subject -c 'if then' 2>&1 | cat",
        "subject <<EOF 2>&1\nnot-installed\nEOF",
        "subject -c 'echo /bin/sh: 1: x: not found >&2'",
        "subject -c 'kill -9 $$' 2>/dev/null; true",
        "if command -v not-installed 2>/dev/null; then not-installed; fi; subject -c true",
        "mkdir d; cd d; echo 'subject -c true' >h; chmod +x h; ./h 2>&1",
        'f() { cd .; }; f 2>&1; "$0" -c "subject -c true"',
    ]
    project.pair('exec /bin/sh "$@"', 'exec  /bin/sh "$@"', [{"shell": script} for script in scripts])
    assert project.outcomes() == ["same"] * len(scripts)


def test_a_complaint_that_only_the_port_causes_is_a_difference(project):
    cases = [{"shell": "subject; cat <out"}, {"steps": [{}, {"shell": "rm -f out; subject; cat <out", "by": "port"}]}]
    own, shared = project.pair("touch out", "true", cases).verdicts()
    assert (own["status"], shared["status"]) == ("differs", "differs")
    assert "+/bin/sh: " in next(each["diff"] for each in own["differences"] if each["channel"] == "stderr")


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("a x | b && c; d & e\nf", "a b c d e f"),
        ("X=1 a 2>&1 >|out; y=$(b) z; `c` d", "a b c"),
        ("if a; then ! b; else { c; }; fi", "a b c fi"),
        ("a 'x; y' \"z | w\" \\; v # u; t\nb \\\n s", "a b"),
        ("a <<'END' | b\nx y\nEND\nc", "a b c"),
        ("a $((x + y)) ${z:-(w)}; case $1 in p|q) r;; esac", "a r esac"),
        ("case $1 in\n # note\n p|q) a;;\n (r) b;;\nesac; (c)", "a b esac c"),
        ("a <<A <<B\nx\nA\ny\nB", "a"),
        ("f() { a; }; f; ./b; $c; 7z", "a ./b 7z"),
        ('x="$(a "p|q|r" "$(b ")")" | c) y; z"; d', "a b c d"),
        ("a hash . type 'b\\' | \\\n c", "a c"),
        ("xargs -0 -n 1 -I{} a b | xargs -rI @ c; xargs; xargs -n1 | d", "xargs a c d"),
        ("timeout -s KILL 1.5 nice -n 5 env -i X=1 -u Y a b; exec >out; env >c", "timeout nice env a exec"),
        ("timeout --signal KILL 1 a; xargs -n two; xargs 'b' c; subject xargs d", "timeout xargs subject"),
        ("find . -name x -exec a {} \\; | /usr/bin/xargs b", "find a /usr/bin/xargs b"),
        ("x=`a`; sh -ec 'b | c' d; xargs bash -c \"declare e; sh -c 'f'\"", "a sh b c xargs bash f"),
        ("subject sh -c 'a'; echo \"sh -c 'b'\"; sh -c 'command -v c && c'; sh d", "subject echo sh"),
        ("x=`a b` c; ./`d`/e; env Y=`f g` h", "a d env f"),
        ('xargs -P "$(a -b)" -n$(c) d', "xargs d a c"),
        ("PYTHONPATH=x a", "a"),
        ("PATH=bin:$PATH; a", ""),
        (". ./functions; a", ""),
    ],
)
def test_the_helpers_of_a_script(script, names):
    assert helpers_of(script) == names.split()

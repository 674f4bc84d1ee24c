import pytest
from support import denying, python, sh

SIDES = ("--ref", "ref/tool", "--port", "port/tool")
BRIEFLY, AT_LENGTH = ("--runs", 70), ("--runs", 200)


def tool(flags, actions, end='cat "$@"'):
    rows = "".join(f"  {flag}  does something\\n" for flag in flags.split())
    usage = f"--help) printf 'Usage: tool [OPTION]... [FILE]...\\n\\nOptions:\\n{rows}'; exit;;"
    loop = f"while :; do case $1 in {usage} {actions} -?*) echo unknown >&2; exit 2;; *) break;; esac; shift; done"
    return sh(f"{loop}\n{end}")


def by_flags(report):
    return {tuple(finding["flags"]): finding for finding in report["findings"]}


@pytest.mark.slow
def test_each_spelling_gets_its_state_and_each_finding_reproduces(project, assert_commands_reproduce):
    end = 'for f; do [ -f "$f" ] || { echo "%s" >&2; exit 1; }; done; cat "$@" | ${filter:-cat}'
    shared = "-n) filter='wc -l';; -q) ;;"
    project.pair(
        tool("-u -n -q -x", f"-u) filter='tr a-z A-Z';; -x) ;; {shared}", end % "no such file"),
        tool("-u -n -q -x", f"-u) filter='tr a-o A-O';; {shared}", end % "not found"),
    )
    report = project.json("explore", *SIDES, *AT_LENGTH, "--save", "cases/found.yaml")
    states = {name: report["flags"][name] for name in ("-u", "-n", "-q", "-x")}
    assert states == {"-u": "differs", "-n": "same", "-q": "untested", "-x": "rejected"}
    kinds = [(finding["flags"], finding["kind"]) for finding in report["findings"]]
    assert kinds == [(["-x"], "rejected"), (["-u"], "stdout"), ([], "stderr")]
    assert by_flags(report)["-u",]["case"]["symbols"] == ["flag:-u"]
    assert sorted(project.outcomes("cases/found.yaml")) == ["differs exit stderr", "differs stderr", "differs stdout"]
    assert_commands_reproduce(report)


@pytest.mark.slow
def test_a_program_against_itself_yields_nothing_even_with_noise_a_hang_and_a_flood(project):
    project.pair(tool("-r -w -y", "-r) od -An -N1 -tu1 /dev/urandom | tr 0-9 0101010101;; -w) sleep 60;; -y) yes;;"))
    done = project.likewise("explore", *SIDES, "--allow-same", *AT_LENGTH)
    assert (done.returncode, "0 findings" in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_command_to_paste_makes_its_files(project, assert_commands_reproduce):
    project.pair(tool("", "", '[ -f "$1" ] && cat "$1"; true'), tool("", "", '[ -f "$1" ] && rm "$1"; true'))
    report = project.json("explore", *SIDES, *BRIEFLY)
    assert report["findings"][0]["kind"] == "files"
    assert_commands_reproduce(report)


def test_a_config_gives_its_defaults_and_its_cases(project, assert_commands_reproduce):
    config = """env = { UNUSED = "{root}" }
[defaults]
env = { WORD = "set" }
normalize = [{ on = ["stdout"], pattern = "pid [0-9]+", replace = "pid", why = "varies" }]
"""
    end = 'echo "pid $$ $WORD"; [ "$1" = secret ] && [ -n "$v" ] && echo %s; true'
    project.pair(*(tool("-v", "-v) v=1;;", end % word) for word in ("one", "two")), [{"argv": ["secret"]}], config)
    report = project.json("explore", *BRIEFLY)
    assert [(found["flags"], found["case"]["argv"]) for found in report["findings"]] == [(["-v"], ["-v", "secret"])]
    assert_commands_reproduce(report)


@pytest.mark.parametrize(
    ("rule", "noise"),
    [
        ('stdout = "json"', "1$(printf %$(($$ % 90))s)"),
        ('stdout = "json", tolerance = { abs = 1 }', "0.$$"),
    ],
    ids=["comparator", "tolerance"],
)
def test_noise_that_the_config_excuses_hides_no_finding(project, rule, noise):
    sides = (tool("-v", f"-v) v={word};;", f'echo "[{noise}, ${{v:-0}}]"') for word in (10, 20))
    project.pair(*sides, [{}], f"[defaults]\ncompare = {{ {rule} }}\n")
    assert by_flags(project.json("explore", *BRIEFLY))["-v",]["kind"] == "stdout"


def test_a_flag_by_hand_cannot_write_outside_the_sandbox(project):
    outside = project.root / "outside"
    project.pair(tool("", f"-z) touch {outside} 2>/dev/null; echo one;;"), tool("", "-z) echo two;;"))
    assert project.json("explore", *SIDES, "--flag", "-z", *BRIEFLY)["flags"]["-z"] == "differs"
    assert not outside.exists()


def test_one_case_runs_contained_with_the_defaults_and_is_not_stored(project):
    outside = project.root / "outside"
    project.pair(f'touch {outside} 2>&-; echo "$1 $WORD"', 'echo "$1"', [{}], '[defaults]\nenv = { WORD = "set" }\n')
    done = project.likewise("explore", "--case", '{"argv": ["given"]}')
    assert (done.returncode, "- given set" in done.stdout, outside.exists()) == (1, True, False)
    assert "--case: unknown key argz" in project.refusal("explore", "--case", '{"argz": 1}')
    assert project.likewise("show", "explore").returncode == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--ref", "ref/tool"), "give both --ref and --port"),
        ((*SIDES, "--sample", "none.txt"), "--sample none.txt: cannot be read"),
        ((*SIDES, "--save", "found.txt"), "should end in .yaml"),
        ((*SIDES, "--flag", "x"), "--flag x: should look like"),
        ((*SIDES, "--seconds", "0"), "--seconds: should be more than 0"),
        (("--case", "[1]"), "--case: should be a case in JSON"),
        (("--case", "{}", "--runs", "9"), "takes only -c"),
        ((*SIDES, "--runs", "9"), "nothing could be compared"),
    ],
)
def test_refusals(project, options, message):
    assert message in project.pair("exit 3", "exit 3 # too").refusal("explore", *options)


def notes_tool(reverse="given.reverse", unit="split()"):
    return python(f"""
        import argparse, sys
        parser = argparse.ArgumentParser(prog="notes")
        commands = parser.add_subparsers(dest="command", required=True)
        show = commands.add_parser("show", help="print the lines")
        show.add_argument("-u", dest="upper", action="store_true")
        show.add_argument("-r", dest="reverse", action="store_true")
        commands.add_parser("count", help="count the lines").add_argument("--words", action="store_true")
        given, text = parser.parse_args(), sys.stdin.buffer.read()
        if given.command == "count":
            print(len(text.{unit} if given.words else text.splitlines()))
        else:
            print((text.upper() if given.upper else text).splitlines()[:: -1 if {reverse} else 1])
    """)


@pytest.mark.slow
def test_each_subcommand_is_explored_with_its_own_flags(project):
    project.pair(notes_tool(), notes_tool(unit="split(b' ')"))
    report = project.json("explore", *SIDES, "--runs", 110)
    assert [(found["flags"], found["case"]["argv"]) for found in report["findings"]] == [
        (["count/--words"], ["count", "--words"])
    ]
    assert (report["flags"]["show/-u"], "count/-u" in report["flags"]) == ("same", False)


UPPER_AND_REVERSED = 'cat "$@" | ${u:-cat} | ${r:-cat}'
BOTH = "-u) u='tr a-z A-Z';; -r) r='sort -r';;"


@pytest.mark.parametrize(
    ("in_ref", "in_port", "kind"),
    [(":", "r=", "stdout"), ("exit 2", ":", "success")],
    ids=["one undoes the other", "only the reference forbids it"],
)
def test_a_difference_that_needs_two_flags(project, assert_commands_reproduce, in_ref, in_port, kind):
    ends = (f'[ "$u" ] && [ "$r" ] && {action}; {UPPER_AND_REVERSED}' for action in (in_ref, in_port))
    project.pair(*(tool("-u -r", BOTH, end) for end in ends))
    report = project.json("explore", *SIDES, *AT_LENGTH)
    assert [(sorted(found["flags"]), found["kind"]) for found in report["findings"]] == [(["-r", "-u"], kind)]
    assert_commands_reproduce(report)


@pytest.mark.parametrize(("refusal", "kind"), [("exit 1", "exit"), (": >left; exit 2", "files")])
def test_refusing_a_value_may_differ_only_in_wording(project, refusal, kind):
    action = '-n) [ "$2" = 2 ] || { %s; }; echo two; shift;;'
    project.pair(*(tool("", action % ending) for ending in ("exit 2", refusal)))
    report = project.json("explore", *SIDES, "--flag", "-n N", *BRIEFLY)
    assert [(found["flags"], found["kind"]) for found in report["findings"]] == [(["-n"], kind)]


def test_flags_that_the_port_ignores_in_the_same_words_are_one_finding(project):
    ignoring = '-[fuq]) echo "ignoring option $1" >&2;;'
    project.pair(tool("-f -u -q", "-f) : >left;; -u) echo up;; -q) ;;"), tool("", ignoring), [{"stdin": "a\n"}])
    lines = project.likewise("explore", "--runs", 50).stdout.splitlines()
    at = lines.index("files differ: -f (also with -u, -q)")
    assert lines[at + 1] == """  likewise explore --case '{"argv": ["-f"]}'"""
    assert not any(line.startswith(("stdout differs: -u", "stderr is worded differently: -q")) for line in lines)


def test_no_flag_is_blamed_for_a_refusal_that_any_flag_brings_about(project):
    actions, end = "-[abc]) flag=$1;;", '[ "$flag" ] && [ "$1" ] && { echo %s >&2; exit 1; }; echo "$flag"'
    project.pair(*(tool("-a -b -c", actions, end % word) for word in ("misplaced", "unexpected")))
    report = project.json("explore", *SIDES, *AT_LENGTH)
    assert [(each["flags"], each["kind"]) for each in report["findings"]] == [([], "stderr")]
    assert report["flags"]["-a"] == "same"


def test_a_sample_is_tried_on_stdin_and_as_a_file_and_is_shrunk(project, assert_commands_reproduce):
    sample = "".join(f"row {number}\n" for number in range(20)) + "ZEBRA\n"
    ends = ('cat "$@"', 'if [ $# = 0 ]; then cat; else cat "$@" | sed s/ZEBRA/horse/; fi', 'cat "$@" | sed s/ZEBRA/x/')
    for port, where in zip(ends[1:], ("zoo.txt", "stdin"), strict=True):
        project.pair(tool("", "", ends[0] + " | cat"), tool("", "", port)).write({"data/zoo.txt": sample})
        report = project.json("explore", *SIDES, "--sample", "data/zoo.txt", *BRIEFLY)
        (finding,) = (each for each in report["findings"] if not each["situation"])
        assert all(word in finding["command"] for word in (where, "ZEBRA")) and "row" not in finding["command"]
        assert_commands_reproduce({"findings": [finding]})


def test_without_containment_it_refuses_unless_told(project):
    mark = project.root / "ran"
    project.pair(f"touch {mark}; echo one", "echo two")
    command, neither = ("explore", *SIDES, "--runs", 0), denying("unshare", "landlock")
    refusal = project.refusal(*command, preexec_fn=neither)
    assert "cannot contain programs" in refusal and "--no-contain" in refusal and not mark.exists()
    # With no runs the sides run once as they are, and nothing generated runs uncontained.
    assert "nothing could be compared" in project.refusal(*command, "--no-contain", preexec_fn=neither)
    assert mark.exists()


def test_a_port_that_is_slow_to_start_is_not_taken_to_hang(project):
    done = project.pair("echo one", "sleep 1.1; echo one").likewise("explore", *SIDES, "--seconds", 1)
    assert (done.returncode, "0 findings" in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_misleading_description_does_not_keep_a_flag_untested(project):
    script = 'case $1 in --help) echo "  -b STYLE  how to number lines";; -ba) echo %s;; -b) [ "$2" = a ] && echo %s;;'
    project.pair(*(script % (word, word) + " -b*) exit 1;; esac" for word in ("one", "two")))
    assert project.json("explore", *SIDES, *AT_LENGTH)["flags"]["-b"] == "differs"

import random

import pytest

from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError, Place
from likewise.core.verdict import Status, Verdict
from likewise.explore.comparing.evidence import Evidence
from likewise.explore.comparing.reading import Reading, Symptom, own_symptom
from likewise.explore.findings import Cause, Finding, for_the_report
from likewise.explore.flags.inputs import built_in_inputs, suite_inputs
from likewise.explore.flags.values import Use, flag_by_hand, uses_of, written_values
from likewise.surface.help.reader import Flag

BLANK = Case("", Place(""), (Step(),))


def command_lines(usage, operands=()):
    return [each.case.steps[0].argv for each in built_in_inputs(BLANK, (), usage, operands, {})]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        (Flag(("-k",), "KEYDEF", values=1), [("-k", "2,2n"), ("-k2,2n",)]),
        (Flag(("--size",), "[-]NUM", values=1), [("--size=-1",), ("--size", "2"), ("--size=1K",), ("--size=0",)]),
        (Flag(("--when",), "WHEN", True, ("never",), 1), [("--when",), ("--when=never",)]),
        (Flag(("--by",), "HOW", values=1, description="HOW={none(default),prepend}"), [("--by=prepend",)]),
        (Flag(("--arg",), "name file", values=2), [("--arg", "a.txt", "value.txt")]),
    ],
)
def test_values_fit_what_help_says(flag, words):
    assert set(words) <= {use.words for use in uses_of(flag, flag.spellings[0])}


def test_operands_are_guessed_from_the_usage_line_unless_given():
    usage = "count [OPTION]... LAST\ncount [-w] [-s SEP] FIRST LAST"
    assert command_lines(usage)[0] == ("2",)
    assert any(len(argv) == 2 and all(map(str.isdigit, argv)) for argv in command_lines(usage))
    assert {argv[:2] for argv in command_lines(usage, ("a", "b"))} == {("a", "b")}
    assert {(), ("missing",), ("dir",), ("b.txt", "b.txt")} <= set(command_lines("show [OPTION]... [FILE]..."))


def test_a_flag_by_hand_may_have_a_subcommand_and_a_value():
    path, flag = flag_by_hand("remote/add/--depth=N")
    assert (path, flag.spellings, flag.placeholder) == (("remote", "add"), ("--depth",), "N")
    with pytest.raises(LikewiseError, match="should look like"):
        flag_by_hand("depth")


def test_a_flag_is_blamed_only_for_what_dropping_it_removes_or_changes():
    def reading(**traits):
        return Reading("", True, True, traits)

    assert own_symptom(reading(stderr="a"), [reading(stderr="a")]) is None
    assert own_symptom(reading(stdout="x", stderr="a"), [reading(stderr="a")]) == Symptom("stdout", True, True)
    assert own_symptom(reading(stdout="x"), [reading(stdout="y")]) == Symptom("stdout", True, True)
    assert own_symptom(reading(stdout="x"), [reading(), reading(stdout="y")]) is None
    assert own_symptom(reading(stdout="x")._replace(unstable=True), [reading()]) is None


def with_argv(*argv):
    return BLANK._replace(steps=(Step(argv),))


def test_a_flag_goes_where_the_case_has_its_own_and_also_first():
    inputs = suite_inputs([with_argv("dir", "-name", "a")], [()], random.Random(0))
    lines = [each.with_flags([Use("-empty", ("-empty",))]).steps[0].argv for each in inputs]
    assert lines == [("dir", "-empty", "-name", "a"), ("-empty", "dir", "-name", "a")]


TAKEN, REFUSED = Reading(ref_ok=True, port_ok=True), Reading()


@pytest.mark.parametrize(
    ("readings", "lack"),
    [
        ({"--help": TAKEN, "-h": TAKEN, "new": REFUSED}, "more than its help"),
        ({"own": TAKEN._replace(unstable=True), "new": REFUSED}, "disagrees with itself"),
        ({"own": TAKEN, "new": Reading(fault="it hung")}, "only the suite's own cases ran: it hung"),
        ({"new": Reading(traits={"stderr": "other words"})}, "failed in every run"),
        ({}, "no time"),
        ({"own": TAKEN, "new": REFUSED}, None),
    ],
)
def test_agreement_counts_only_if_the_reference_did_work_and_an_input_was_new(readings, lack):
    evidence = Evidence()
    evidence.discount([with_argv("own")], ["-h"])
    for word, reading in readings.items():
        evidence.add(with_argv(word), reading)
    found = evidence.what_is_lacking("no time")
    assert lack in found if lack else found is None


def test_awkward_data_explains_only_with_its_flags_and_in_a_case_that_was_shrunk_to_the_end():
    def cause(*features):
        return Cause(Symptom("stdout", True, True), features=frozenset({"data: NUL", *features}))

    assert cause("-c", "word").explains(cause("-c"))
    assert not cause("-c").explains(cause("-w"))
    assert not cause("-c", "word").explains(cause("-c"), is_smallest=False)


def test_one_message_is_one_cause_though_an_argument_holds_one_of_its_words():
    whole = Cause(Symptom("success", True, False), complaint="must be whole", said="must be whole")
    assert whole.explains(whole._replace(complaint="must whole"))
    assert not whole.explains(whole._replace(complaint="must be small", said="must be small"))


def test_a_flag_is_given_the_suites_values_first():
    flag = Flag(("-t", "--type"), "KIND", values=1)
    written = written_values(flag, [("dir", "-t", "d"), ("--type=l", "x"), ("--types=no", "-t")])
    assert [use.words for use in uses_of(flag, "-t", written)[:3]] == [("-t", "d"), ("-td",), ("-t", "l")]


def test_a_refusal_in_the_same_words_is_a_repeat_only_with_the_same_flags():
    def finding(flag, symptom):
        cause = Cause(symptom, protest="syntax error")
        return Finding(cause, with_argv(flag, symptom.aspect), Verdict(Status.DIFFERS), flags=(flag,))

    first, both_fail = finding("-a", Symptom("success", True, False)), Symptom("exit", False, False)
    report = for_the_report([first, finding("-a", both_fail), finding("-b", both_fail)], 60)
    assert [(each.kind, each.flags) for each in report] == [("success", ("-a",)), ("exit", ("-b",))]

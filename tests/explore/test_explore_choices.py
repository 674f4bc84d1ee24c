import pytest

from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError, Place
from likewise.explore.comparing.reading import Reading, Symptom, own_symptom
from likewise.explore.flags.inputs import built_in_inputs
from likewise.explore.flags.values import flag_by_hand, uses_of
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

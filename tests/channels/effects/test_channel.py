"""Judging effects: what is noted, what differs, and what is left out."""

import pytest
from judging import case, ignore, judge, mask, run, status, verdict

from likewise.channels.effects.of_files import FIXTURE_TIME
from likewise.core.digest import digest_of
from likewise.core.observation import Cutoff, Effect, Effects, Entry, StepOutput
from likewise.core.verdict import Status

OLD = Effect("times", FIXTURE_TIME, path="cwd/a")
ONLY_EFFECTS = {"stdout": None, "stderr": None, "exit": False, "files": False, "databases": False}


def did(*effects, files=("a",), unwatched=(), **more):
    return run(files=dict.fromkeys(files, b"x"), effects=Effects(effects, unwatched), **more)


def statuses(text):
    return did(Effect("status", text, 0))


@pytest.mark.parametrize(
    "effect",
    [
        OLD,
        Effect("owners", "uid 5", path="cwd/a"),
        Effect("xattrs", "user.a=1", path="cwd/a"),
        Effect("holes", "sparse", path="cwd/a"),
        Effect("tmp", "1"),
        Effect("processes", "left running"),
        *(Effect(name, "1", 0) for name in ("terminal", "status", "warnings", "exceptions", "order")),
    ],
    ids=lambda effect: effect.name,
)
def test_a_difference_is_a_note_with_its_key_until_it_is_judged(effect):
    ref, port = did(effect), did(effect._replace(text="2")) if effect.step == 0 else did()
    for one, other in ((ref, port), (port, ref)):
        noted = verdict(one, other)
        assert (noted.status, noted.pin) == (Status.SAME, None)
        assert [f'compare.effects = ["{effect.name}"]' in note for note in noted.notes] == [True]
        for effects in (True, (effect.name,)):
            judged = verdict(one, other, effects=effects)
            assert (judged.status, judged.notes) == (Status.DIFFERS, ())
            assert [(each.channel, each.summary.split(":")[0]) for each in judged.differences] == [
                ("effects", effect.name)
            ]
    assert verdict(ref, ref, effects=True) == verdict(ref, ref) == (Status.SAME, *verdict(b"", b"")[1:])


def test_true_leaves_private_out():
    ref, port = did(Effect("private", "1", 0)), did(Effect("private", "2", 0))
    assert (status(ref, port, effects=True), status(ref, port, effects=("private",))) == ("same", "differs")


def test_an_effect_of_a_step_is_compared_only_where_both_sides_report_it():
    warned = did(Effect("warnings", "old", 0))
    assert verdict(warned, did()).notes == ()
    lone = verdict(warned, did(), effects=True)
    assert lone.status == "same" and "only one side" in lone.notes[0]
    assert status(warned, did(Effect("warnings", "", 0)), effects=True) == "differs"


@pytest.mark.parametrize("effects", [False, True])
def test_what_a_recording_lacks_is_not_compared_and_says_so(effects):
    found = verdict(run(files={"a": b"x"}), did(OLD), effects=effects)
    assert found.status == "same" and ["the recording has none" in note for note in found.notes] == [True]


def test_what_a_system_cannot_show_is_not_compared_and_says_so():
    found = verdict(did(unwatched=("processes",)), did(Effect("processes", "left running")), effects=True)
    assert found.status == "same" and "`processes` is not compared" in found.notes[0]


def test_effects_alone_must_show_something():
    assert status(did(), did(), effects=("processes",), **ONLY_EFFECTS) == "same"
    assert status(run(), did(), effects=("processes",), **ONLY_EFFECTS) == "error"
    assert status(did(), did(), effects=("terminal",), **ONLY_EFFECTS) == "error"
    assert status(did(files=()), did(files=()), effects=("times",), **ONLY_EFFECTS) == "error"
    assert status(statuses("+?"), statuses("+?"), effects=("status",), **ONLY_EFFECTS) == "error"


def test_a_noted_effect_changes_no_pin_and_no_digest():
    assert verdict(did(OLD, stdout=b"1"), did(stdout=b"2")).pin == verdict(b"1", b"2").pin
    assert digest_of(case().compare) == digest_of({})


def test_a_pin_holds_the_judged_effects_and_no_others():
    def pin(*port):
        return verdict(did(OLD), did(*port), effects=("times",)).pin

    assert pin() == pin(Effect("tmp", "1")) != pin(OLD._replace(text="2001"))
    assert pin() == digest_of({"effects": [[["times", 0, "cwd/a", "2020-01-01 12:00:00 UTC"]], []]})


def test_a_noisy_effect_is_unstable_only_when_it_is_judged():
    runs = [did(Effect("tmp", "1")), did(Effect("tmp", "2"))]
    assert judge(case(), runs, [did(stdout=b"other")]).status == "differs"
    assert judge(case(effects=True), runs, [did()]).status == "unstable"


def test_the_effects_of_a_run_that_was_cut_off_are_not_compared():
    port = did(Effect("tmp", "1"), cutoff=Cutoff(0, "timed out"))._replace(steps=(StepOutput(exit=None),))
    found = verdict(did(OLD), port, effects=True)
    assert ([each.channel for each in found.differences], found.notes) == (["exit"], ())


def test_ignores_and_masks_reach_effects():
    assert status(did(OLD), did(), effects=True, ignore=ignore("file", "a")) == "same"
    ref = did(OLD._replace(path="cwd/t1"), files=["t1"])
    for numbered in (False, True):
        names = mask(r"\d", "N", "paths", numbered=numbered)
        assert status(ref, did(OLD._replace(path="cwd/t2"), files=["t2"]), names, effects=True) == "same"
        assert status(ref, did(files=["t2"]), names, effects=True) == "differs"
        assert len(verdict(ref, did(files=["t2"]), names).notes) == 1
    later = did(OLD._replace(text=FIXTURE_TIME.replace(" UTC", ".5 UTC")))
    assert status(did(OLD), later, mask(r"\.\d+", "", "effects"), effects=True) == "same"


def test_a_missing_file_is_one_difference():
    assert [each.channel for each in verdict(did(OLD), did(files=()), effects=True).differences] == ["files"]
    (difference,) = verdict(did(OLD), did(files=()), effects=True, files=False).differences
    assert difference.port == b"cwd/a: no such file\n"
    assert verdict(did(OLD), did(), files=False).notes == ()


def test_a_folders_time_counts_unless_something_in_it_is_new():
    def folder(*old):
        effects = Effects(tuple(OLD._replace(path=f"cwd/{path}") for path in old))
        return run(files={"d": Entry("dir", 0o755), "d/f": b"x"}, effects=effects)

    assert status(folder("d", "d/f"), folder("d/f"), effects=True) == "differs"
    assert status(folder("d"), folder(), effects=True) == "same"


@pytest.mark.parametrize(
    ("ref", "port", "expected", "is_noted"),
    [
        ("0 1", "1 0", "differs", False),
        ("0", "0 0", "differs", False),
        ("? 0", "1 0", "same", True),
        ("? 0", "1 2", "differs", True),
        ("0 +?", "0 9 +?", "differs", True),
        ("+?", "+?", "same", True),
    ],
)
def test_an_unknown_status_hides_no_other_and_is_noted(ref, port, expected, is_noted):
    found = verdict(statuses(ref), statuses(port), effects=True)
    assert (found.status, bool(found.notes)) == (expected, is_noted)


def test_statuses_follow_the_key_exit():
    assert verdict(statuses("1"), statuses("2"), exit="success").notes == ()
    assert verdict(statuses("0"), statuses("2"), exit=False).notes == ()
    assert status(statuses("0"), statuses("2"), exit="success", effects=True) == "differs"


def test_a_noted_effect_names_its_paths_in_a_detail():
    assert verdict(did(OLD), did()).details == ("the effect `times` differs on cwd/a",)
    assert verdict(did(Effect("tmp", "1")), did()).details == ()

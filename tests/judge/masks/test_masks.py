import pytest
from hypothesis import given
from hypothesis import strategies as st
from judging import blob, case, database, ignore, judge, mask, run, status, stored, table, verdict

from likewise.core.case import Comparator, Format, Step
from likewise.core.content import MEMORY_LIMIT
from likewise.core.observation import Entry, Observation, Real, StepOutput

ID = mask(r"id\d+", "<ID>", "stdout", "stderr", "files", "paths", "databases", numbered=True)


def test_rules_run_in_order_on_their_channels(tmp_path):
    rules = mask(r"^(\w)\d$", r"\1N"), mask("aN", "b"), mask("x", "y", "stderr")
    result = verdict(blob(tmp_path, b"a1\nx\xff\n"), b"b\nx\xfe\n", *rules)
    assert result.differences[0].ref == b"b\nx\xff\n"
    assert result.used == {rules[0].declaration, rules[1].declaration}
    assert verdict(b"a1", b"a1", rules[0]).used == {rules[0].declaration}


def test_a_pattern_that_runs_away_is_an_error(monkeypatch):
    monkeypatch.setattr("likewise.judge.masks.masker.seconds_allowed", lambda text: 0.02)
    result = verdict(b"a" * 60 + b"b", b"", mask(r"(a|aa)+$", ""))
    assert result.status == "error"
    assert result.reason.startswith("cases.yaml:3: the pattern (a|aa)+$ timed out")


@pytest.mark.parametrize("numbered", [False, True])
def test_a_missing_group_is_an_error(numbered):
    assert "cannot be applied" in verdict(b"a", b"a", mask("a", r"\2", numbered=numbered)).reason


def test_numbers_keep_identity_across_steps_and_channels():
    assert verdict(b"id7 id7", b"id2 id3", ID).differences[0].port == b"<ID:1> <ID:2>"
    assert status(b"id7 id7", b"id2 id3", ID, mask(r"\d", "N")) == "differs"
    steps = [Observation((StepOutput(a), StepOutput(stderr=b))) for a, b in [(b"id1", b"id1"), (b"id2", b"id3")]]
    assert status(*steps, ID) == "differs"
    assert status(run(b"id1", files={"id1": b""}), run(b"id2", files={"id3": b""}), ID) == "differs"
    assert status(run(b"id1", files={"id1": b""}), run(b"id2", files={"id2": b""}), ID) == "same"


def test_nothing_is_numbered_in_what_is_not_compared():
    ref, port = run(b"id1", b"id2", files={"log": b"id3", "z": b"id4"}), run(b"", b"id5", files={"z": b"id6"})
    for stdout in (None, Comparator("jsonl")):
        sides = (ref, port) if stdout is None else [it._replace(steps=run().steps) for it in (ref, port)]
        assert status(*sides, ID, stdout=stdout, ignore=ignore("file", "log")) == "same"
    ref, port = b'{"a": "id1", "b": "id2", "c": "id3"}', b'{"c": "id4", "b": "id5"}'
    assert status(ref, port, ID, stdout=Comparator("json"), ignore=ignore("json", "$.a")) == "same"
    assert status(b"a id1\nb id2\n", b"b id3\na id4\n", ID, stdout=Comparator("unordered")) == "same"


@given(st.lists(st.integers(0, 3), max_size=8), st.permutations(range(12)), st.randoms(use_true_random=False))
def test_numbers_depend_on_neither_ids_nor_order(parents, renamed, random):
    def side(ids):
        def shuffled(items):
            return random.sample(items, len(items))

        children = shuffled([(f"id{ids[4 + at]}", f"id{ids[parent]}") for at, parent in enumerate(parents)])
        owners = shuffled([(f"id{it}", "owner") for it in ids[:4]])
        files = dict(shuffled([(f"id{it}.txt", b"odd" * (at % 2)) for at, it in enumerate(ids[:4])]))
        return run(files=files, databases={"a.db": database(a=table("id up", *children), b=table("id n", *owners))})

    assert status(side(range(12)), side(renamed), ID) == "same"


def test_colliding_names_are_all_kept():
    rule = mask(r"\d", "N", "paths")
    ref = run(files={"t1": b"[1]", "t2": b"[ 2]"})
    assert status(ref, run(files={"t3": b"[ 2]", "t4": b"[1]"}), rule) == "same"
    assert status(ref, run(files={"t3": b"[ 2]"}), rule) == "differs"
    assert status(ref, run(files={"t3": b"[1]", "t4": b"[1]"}), rule) == "differs"
    formats = (Format("t*", Comparator("json")),)
    assert status(ref, run(files={"t3": b"[ 1]", "t4": b"[2]"}), rule, formats=formats) == "same"
    valid, broken = (run(files={"t1": b"1", "t2": it}) for it in (b"[1,2]", b"[\n  1\n  2\n]\n"))
    assert status(valid, broken, rule, formats=formats) == "differs"
    one, two = database(t=table("a", (1,))), database(t=table("a", (2,)))
    assert status(run(databases={"1": one, "2": two}), run(databases={"3": two, "4": one}), rule) == "same"
    assert status(run(databases={"1": one, "2": two}), run(databases={"3": two, "4": two}), rule) == "differs"


def test_link_targets_and_cells_are_masked():
    assert status(*(run(files={"l": Entry("link", 0o777, it)}) for it in (b"id1", b"id2")), ID) == "same"
    rule = mask(r"^[\d.]+$", "<T>", "databases")
    cells = [stored(t=table("a", (cell,))) for cell in (1, 2, "3", Real("4.0"))]
    assert [status(cells[0], other, rule) for other in cells[1:]] == ["same", "differs", "differs"]
    rounded = mask(r"(\.\d\d)\d+", r"\1", "databases")
    assert status(*(stored(t=table("a", (Real(it),))) for it in ("1.25", "1.2501")), rounded) == "same"


def test_content_that_both_sides_have_is_masked_once(monkeypatch):
    from likewise.judge.masks import masker

    reads = []
    monkeypatch.setattr(masker, "read_content", lambda content: reads.append(content) or content)
    rule = mask(r"\d", "N")
    result = verdict(b"1 2 2 3", b"1 2 2 3", rule)
    assert (reads, result.used) == ([b"1 2 2 3"], {rule.declaration})
    assert result.hidden[0][1:] == (("1", "2"), ("1", "2"))


def test_large_equal_output_is_searched_only_until_each_mask_has_matched(tmp_path, monkeypatch):
    searched = []
    monkeypatch.setattr("likewise.judge.masks.masker.seconds_allowed", lambda text: searched.append(len(text)) or 9)
    content = blob(tmp_path, b"a1\n" + (b"." * 999 + b"\n") * 3000 + b"z\n")
    first, chained, last, idle = mask(r"a\d", "b"), mask("b", "c"), mask("z", ""), mask("y", "")
    result = verdict(content, content, first, chained)
    assert (result.status, result.used) == ("same", {first.declaration, chained.declaration})
    assert sum(searched) < 5_000_000  # the first megabyte, for each mask and its samples
    assert verdict(content, content, last, idle).used == {last.declaration}
    assert max(searched) < 2_000_000
    assert status(run(content, exit=1), run(content), first) == "differs"


@pytest.mark.parametrize(
    "pattern",
    [r"(?s)a.*z", r"a[\s\S]*z", r"a[^y]*z", r"a[\n.]+z", r"\A\.", r"\.\n\Z", r"^$", r"^\.+$", r"\.z", r"^a.+z$"],
)
@pytest.mark.parametrize("joint", [b"", b"\n"])
def test_the_masks_that_match_do_not_depend_on_the_size(monkeypatch, pattern, joint):
    content, rule = joint.join([b"a", *[b"." * 9] * 9, b"z"]), mask(pattern, "")
    small = verdict(content, content, rule)
    monkeypatch.setattr("likewise.judge.masks.masker.MEMORY_LIMIT", 0)
    monkeypatch.setattr("likewise.judge.masks.masker.MB", 20)
    assert verdict(content, content, rule).used == small.used


def test_large_equal_output_is_masked_for_the_ignore_of_a_step():
    seen = run(b'{"at": 12ms}' + b" " * (MEMORY_LIMIT + 9))
    step = Step(compare={"stdout": Comparator("json"), "ignore": ignore("json", "$.at")})
    own = case(mask("ms", ""))._replace(steps=(step,))
    result = judge(own, [seen], [seen])
    assert (result.used, result.notes) == (set(own.rules), ())

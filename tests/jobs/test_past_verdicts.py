import pytest
from support import sh

from likewise.core.errors import LikewiseError
from likewise.jobs.past_verdicts import accept, members_of, newest_result, newest_verdicts
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options
from likewise.run.runner import run_cases


@pytest.fixture
def suite(suite_of):
    """A suite that has run, but for its last case."""
    cases = [{"id": id, "argv": [id]} for id in ("same", "one", "two", "noisy", "unrun")]
    ref, port = "[ $1 = noisy ] && echo $$ || echo old", "[ $1 = same ] && echo old || echo new"
    suite = suite_of(ref, port, cases)
    run_cases(suite, suite.cases[:-1], Options(jobs=1))
    return suite


def test_a_group_is_accepted_whole_and_shows_as_known_at_once(suite):
    results, observations, status = newest_result(suite, "one")
    assert (status, observations["port"].steps[0].stdout) == (1, b"new\n")
    members = members_of(suite, [results.cases[0].verdict.group.id]).ids
    assert members == ["one", "two"]
    with pytest.raises(LikewiseError, match=r"no such case; it is a group \(one, two\)"):
        accept(suite, [results.cases[0].verdict.group.id], "intended", "reworded")
    accept(suite, members, "intended", "reworded")
    results, _, status = newest_result(open_suite(suite.config), "two")
    assert (status, results.cases[0].verdict.status, results.cases[0].verdict.declared.why) == (0, "known", "reworded")


def test_nothing_is_accepted_unless_all_can_be(suite):
    with pytest.raises(LikewiseError, match=r"^same: has no difference.*\nnoisy: is unstable.*$"):
        accept(suite, ["one", "same", "noisy"], "gap", "later")
    with pytest.raises(LikewiseError, match=r"^unrun: has not run yet.*\nnois: no such case \(did you mean noisy"):
        newest_verdicts(suite, ["one", "unrun", "nois"])
    with pytest.raises(LikewiseError, match="no case that differs is in this group"):
        members_of(suite, ["absent"])
    assert open_suite(suite.config).pins == {}


def test_a_stale_verdict_is_no_pass_and_cannot_be_accepted(suite):
    def assert_stale(suite, cause):
        assert newest_result(suite, "same")[2] == 2
        with pytest.raises(LikewiseError, match=f"stale: {cause} has changed"):
            accept(suite, ["one"], "gap", "later")

    assert newest_result(suite, "same")[2] == 0
    assert_stale(suite._replace(cases=tuple(case._replace(steps=case.steps * 2) for case in suite.cases)), "the case")
    (suite.root / "port/tool").write_text(sh("echo newer"))
    assert_stale(suite, "a program")


def test_a_group_leaves_the_cases_that_have_other_causes(suite_of):
    cases = [{"id": id, "argv": [id]} for id in ("plain", "mixed", "number")]
    ref = "echo old; echo keep; echo 1; echo keep; echo yes"
    port = "echo new; echo keep; [ $1 = number ] && echo 2 || echo 1; echo keep; [ $1 = mixed ] && echo YES || echo yes"
    suite = suite_of(ref, port, cases)
    _, mixed, number = (result.verdict.causes for result in run_cases(suite, suite.cases, Options(jobs=1)).cases)
    members = members_of(suite, [mixed[0].id])
    assert members == (["plain"], {"mixed": [mixed[1]], "number": [number[1]]})
    assert members_of(suite, [cause.id for cause in mixed]).ids == ["plain", "mixed"]
    with pytest.raises(LikewiseError, match="no common cause"):
        members_of(suite, [cause.id for cause in number])
    accept(suite, ["plain"], "intended", "its own reason")
    assert members_of(open_suite(suite.config), [cause.id for cause in mixed]).ids == ["mixed"]

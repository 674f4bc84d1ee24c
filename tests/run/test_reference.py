import shutil
from functools import partial

import pytest

from likewise.jobs.record import record
from likewise.run.outcome import run_case
from likewise.run.plan import Options, plan_of


def verdict_of(plan, case, pool):
    return pool.call(partial(run_case, plan), (case, None)).verdict


@pytest.fixture
def recorded(suite_of):
    """A suite whose reference is gone. Its first case has a large output, and its last was never recorded."""
    suite = suite_of('seq "$1"', 'seq "$1" | grep -vx 0', [{"argv": [last]} for last in ("20000", "1", "2")])
    assert record(suite, suite.cases[:2], 1, lambda _: None).written == ["c0", "c1"]
    shutil.rmtree(suite.root / "ref")
    return suite


def test_only_a_recording_that_fits_is_evidence(recorded, pool):
    plan, (large, small, unrecorded) = plan_of(recorded, Options(replay=True), pool), recorded.cases
    assert verdict_of(plan, small, pool).status == "same"
    (recorded.root / "recordings/c0.json").write_text("{")
    causes = {"no recording": unrecorded, "steps have changed": small._replace(steps=large.steps), "c0.json": large}
    for cause, case in causes.items():
        verdict = verdict_of(plan, case, pool)
        assert verdict.status == "error" and cause in verdict.reason and "likewise record" in verdict.reason


def test_luggage_is_all_that_another_machine_needs_for_those_cases(recorded, pool):
    plan, (large, small, unrecorded) = plan_of(recorded, Options(replay=True), pool), recorded.cases
    arrived = plan.reference.arrived(plan.reference.luggage([large, unrecorded]), recorded.root / "elsewhere")
    shutil.rmtree(recorded.root / "recordings")
    statuses = [verdict_of(plan._replace(reference=arrived), case, pool).status for case in (large, small)]
    assert statuses == ["same", "error"]


def test_sampled_cases_and_steps_with_by_need_the_live_reference(suite_of, pool):
    sampled = {"sampled": True, "checks": [{"kind": "exit", "value": 0}]}
    suite = suite_of(cases=[{}, sampled, {"steps": [{"by": "ref"}, {}]}])
    live, replayed = (plan_of(suite, Options(replay=replay), pool).reference for replay in (False, True))
    assert [bool(replayed.why_not(case)) for case in suite.cases] == [False, True, True]
    assert not any(map(live.why_not, suite.cases))

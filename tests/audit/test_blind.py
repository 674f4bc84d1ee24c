"""Which cases would pass a wrong answer."""

import pytest
from support import why_uncontained

from likewise.jobs.check import Gate, check, open_project
from likewise.run.plan import Options
from likewise.workers import pool

pytestmark = pytest.mark.slow
PRESENCE = {"argv": ["echo total 3"], "compare": {"stdout": "presence"}}
TOTAL = {"kind": "stdout_regex", "pattern": "total"}
BLIND = {
    "presence": PRESENCE,
    "off": {"argv": ["echo 3; echo warning >&2"], "compare": {"stdout": False}},
    "step": {"steps": [PRESENCE, {"argv": ["echo 4"]}]},
    "any-text": PRESENCE | {"checks": [TOTAL | {"pattern": "."}]},
    "check-of-the-reference": PRESENCE | {"checks": [TOTAL | {"side": "ref"}]},
    "sampled": {"argv": ["echo 3"], "sampled": True, "checks": [TOTAL | {"pattern": "."}]},
    "stderr": {"argv": ["echo 3 >&2"], "compare": {"stderr": "presence"}},
}
SIGHTED = {
    "checked": PRESENCE | {"checks": [TOTAL]},
    "refusal": {"argv": ["echo no >&2; exit 2"], "symbols": [], "compare": {"stderr": "presence"}},
    "file": {"argv": ["echo 3 >out; echo done >&2"], "compare": {"stderr": "presence"}},
    "by": {"steps": [{"argv": ["echo 3"], "by": "ref"}, {"argv": ["echo 4"]}]},
}


@pytest.fixture(autouse=True)
def forked_workers(monkeypatch):
    """As the command has them. A check starts many, and each fresh one would import likewise again."""
    monkeypatch.setattr(pool, "_may_fork", True)


def test_a_strict_check_lets_no_symbol_rest_on_blind_cases_and_builds_outside_containment(suite_of):
    cases = BLIND | SIGHTED
    config = 'build = "touch built"\n[[ledger.extract]]\nkind = "word"\nfiles = ["words"]\npattern = "(.+)"\n'
    config = config if why_uncontained() else "independent = true\n" + config
    claiming = [{"id": id, "symbols": [f"word:{id}"], **case} for id, case in cases.items()]
    suite_of('eval "$1"', 'eval  "$1"', claiming, config, {"words": "\n".join(cases.keys() - {"refusal"})})
    *others, audited = check(open_project(None), Options(1), Gate(strict=True))
    assert [stage.exit_status for stage in others] == [0, 0]
    assert [(case.id, found.kind) for case, found in audited.subject.findings] == [(id, "idle-claim") for id in BLIND]
    assert [case.id for case, _ in audited.subject.of_kind("note")] == list(BLIND)

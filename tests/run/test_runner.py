import json

from likewise.run.plan import Options
from likewise.run.runner import run_cases
from likewise.storage.results import last_seconds


def test_the_slowest_cases_start_first_and_the_results_stay_as_they_were(suite_of, monkeypatch):
    suite = suite_of("echo a", "echo a ", [{}, {}, {}, {}, {"serial": True}, {"serial": True}])
    store, started = suite.root / ".likewise", []
    monkeypatch.setattr("likewise.run.runner.rounds_of", lambda cases, _: [(cases, 1)])  # so they end as they start

    def run():
        started.clear()
        run_cases(suite, suite.cases, Options(jobs=2), lambda result: started.append(result.case.id))
        return (store / "results.json").read_bytes()

    first = run()
    assert started == ["c0", "c1", "c2", "c3", "c4", "c5"] and list(last_seconds(store)) == started
    seconds = {"c0": 0.001, "c1": 0.002, "c2": 1, "c3": 2, "c5": 3, "gone": 9}
    times = {id: {"ref": {"seconds": took}, "port": {"seconds": 0}} for id, took in seconds.items()}
    (store / "times.json").write_text(json.dumps({"cases": times}))
    (store / "times-partial.json").write_text('{"cases": {"c1": {"ref": 1')
    assert run() == first
    assert started == ["c3", "c2", "c0", "c1", "c4", "c5"]

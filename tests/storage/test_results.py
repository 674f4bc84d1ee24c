import json

from likewise.core.digest import digest_of
from likewise.core.results import CaseResult, Cost, Results
from likewise.core.suite import Program
from likewise.core.verdict import Difference, DiffLine, Status, Verdict
from likewise.storage.results import results_json, save_results


def results_of(suite, *verdicts, cost=0.0):
    costs = (Cost(cost, 3.2, True), Cost(cost, 7.0))
    ran = zip(suite.cases, verdicts, strict=False)
    cases = tuple(CaseResult(case, digest_of(case), verdict, costs=costs) for case, verdict in ran)
    return Results(suite, Program(suite.ref), Program(suite.port), cases=cases, selected=len(cases))


def test_each_case_is_one_line_with_its_differences(suite_of):
    difference = Difference("files", path="cwd/a", summary="differs", diff=(DiffLine("-", "a"), DiffLine("+", "b")))
    suite = suite_of(cases=[{}, {"compare": {"stderr": False}}])
    text = b"".join(results_json(results_of(suite, Verdict(Status.SAME), Verdict(Status.DIFFERS, (difference,)))))
    data = json.loads(text)
    assert (data["kind"], data["complete"], data["counts"]) == ("results", True, {"same": 1, "differs": 1})
    assert [json.loads(line.rstrip(b",")) for line in text.splitlines() if b'"id":' in line] == data["cases"]
    assert data["cases"][1]["channels_off"] == ["stderr"]
    assert data["cases"][1]["differences"] == [
        {"channel": "files", "step": None, "path": "cwd/a", "diff": "differs\n-a\n+b"}
    ]


def test_times_stay_out_of_the_results(suite_of, tmp_path):
    suite, saved = suite_of(), set()
    for seconds in (1.0, 2.0):
        save_results(results_of(suite, Verdict(Status.SAME), cost=seconds), tmp_path)
        saved.add((tmp_path / "results.json").read_bytes())
    assert len(saved) == 1
    assert json.loads((tmp_path / "times.json").read_text())["cases"] == {
        "c0": {"ref": {"seconds": 2.0, "megabytes": 3}, "port": {"seconds": 2.0, "megabytes_at_most": 7}}
    }


def test_a_partial_run_never_replaces_a_complete_one(suite_of, tmp_path):
    suite = suite_of(cases=[{}, {}])
    save_results(results_of(suite, Verdict(Status.SAME), Verdict(Status.DIFFERS)), tmp_path)
    save_results(results_of(suite, Verdict(Status.SAME)), tmp_path)
    whole, part = (json.loads((tmp_path / name).read_text()) for name in ("results.json", "results-partial.json"))
    assert (whole["complete"], len(whole["cases"]), part["complete"], len(part["cases"])) == (True, 2, False, 1)
    assert whole["suite"] == part["suite"]

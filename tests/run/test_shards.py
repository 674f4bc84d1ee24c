import json
import signal

import pytest
from support import sh, wait_for

from likewise.jobs import suites
from likewise.run.plan import Options
from likewise.run.selection import shard_of


def mask(pattern):
    return {"on": ["stdout"], "pattern": pattern, "replace": "x", "why": f"hides {pattern}"}


def run_shards(project, count):
    names = [f"s{number}.json" for number in range(1, count + 1)]
    runs = [project.likewise("run", "--shard", f"{at}/{count}", "--json", name) for at, name in enumerate(names, 1)]
    return names, [run.returncode for run in runs]


def test_the_split_never_changes():
    assert [shard_of(f"c{number}", 3) for number in range(8)] == [1, 3, 1, 3, 2, 2, 2, 1]


def test_merged_results_are_those_of_one_run(project):
    cases = [{"id": f"c{number}", "argv": [f"{number}é"]} for number in range(8)]
    cases[2]["normalize"] = [mask("own")]
    suite = {"defaults": {"normalize": [mask("never"), mask("5")]}, "cases": [*cases, {"id": "gone", "argv": ["1"]}]}
    project.pair('echo "$1"', 'echo "$1" | tr 12 ab').write({"cases/all.json": json.dumps(suite)})
    project.likewise("run")
    assert project.likewise("accept", "gone", "c1", "--why", "later").returncode == 0
    project.write({"cases/all.json": json.dumps({**suite, "cases": cases})})
    whole, path = project.likewise("run"), project.root / ".likewise/results.json"
    expected = path.read_text()
    results = json.loads(expected)
    assert results["suspect"] == [{"case": None, "why": "hides never"}, {"case": "c2", "why": "hides own"}]
    assert (results["orphan_pins"], results["counts"]) == (["gone"], {"same": 6, "known": 1, "differs": 1})
    path.unlink()
    names, _ = run_shards(project, 3)
    assert not path.exists()
    merged = project.likewise("merge", *reversed(names), "--json", "-", "-c", "likewise.toml")
    assert merged.stdout == path.read_text() == expected
    assert merged.returncode == whole.returncode == 1
    assert merged.stderr.splitlines()[-1] == whole.stdout.splitlines()[-1]
    assert "DIFFERS c2" in merged.stderr


@pytest.mark.parametrize("count", [1, 2])
def test_a_whole_or_empty_shard_is_partial_and_merges(project, count):
    names, statuses = run_shards(project.pair("echo"), count)
    partial = json.loads((project.root / ".likewise/results-partial.json").read_text())
    assert (partial["complete"], partial["shard"]) == (False, {"index": count, "count": count})
    assert statuses == [0] * count
    assert project.likewise("merge", *names).returncode == 0


def test_shards_that_are_not_one_run_are_refused(project):
    project.pair("echo", cases=[{}] * 6)
    (first, second), _ = run_shards(project, 2)
    good = json.loads((project.root / second).read_text())

    def refusal_with(*args):
        project.likewise("run", *args, "--json", "other.json")
        return project.refusal("merge", first, "other.json")

    def refusal_of(**changes):
        return project.write({"other.json": json.dumps(good | changes)}).refusal("merge", first, "other.json")

    assert "shard 2/2 is missing" in project.refusal("merge", first)
    assert "shard 1/2 is repeated" in project.refusal("merge", first, second, first)
    assert "would be overwritten" in project.refusal("merge", first, second, "--json", first)
    assert "number of shards: 3 against 2" in refusal_with("--shard", "2/3")
    assert "was filtered" in refusal_with("--shard", "2/2", "-k", "c0")
    assert "--no-sampled against none" in refusal_with("--shard", "2/2", "--no-sampled")
    assert "is not from a shard" in refusal_of(shard=None)
    assert "is damaged" in refusal_of(cases=[{}])
    assert "different pins" in refusal_of(merge=good["merge"] | {"pins": ""})
    assert "reference's runtime" in refusal_of(sides=good["sides"] | {"ref": good["sides"]["ref"] | {"runtime": "x"}})
    project.write({"port/tool": sh("echo # changed")})
    assert "port's fingerprint" in refusal_with("--shard", "2/2")
    assert "a different suite" in project.cases([{}] * 7).refusal("merge", first, second)
    assert not (project.root / ".likewise/results.json").exists()


def test_an_interrupted_shard_is_refused(project):
    project.pair(f"touch {project.root}/started; sleep 60")
    with project.start("run", "--shard", "1/1") as process:
        wait_for((project.root / "started").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert "was interrupted" in project.refusal("merge", ".likewise/results-partial.json")


def test_a_shard_names_itself_and_counts_its_own_cases(project, monkeypatch):
    project.pair("echo", cases=[{}] * 8)
    assert project.likewise("run", "--shard", "2/3").stdout.endswith("shard 2/3, 3 of 8 cases: 3 same\n")
    totals, progress = [], suites.progress
    monkeypatch.setattr(suites, "progress", lambda total: totals.append(total) or progress(total))
    suite = suites.open_suite(project.root / "likewise.toml")
    suites.run_with_progress(suite, suite.cases, Options(shard=(2, 3)))
    assert totals == [3]

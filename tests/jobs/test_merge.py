import json
from pathlib import Path

import pytest

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult, Results, Shard
from likewise.core.suite import Program
from likewise.core.verdict import Status, Verdict
from likewise.jobs.merge import merge_shards
from likewise.run.selection import cases_in_shard
from likewise.storage.results import results_json


@pytest.fixture
def suite(suite_of):
    return suite_of(cases=[{}] * 8)


def results_of(suite, cases, shard=None):
    """Results in which only c1 differs."""
    ran = [
        CaseResult(each, digest_of(each), Verdict(Status("differs" if each.id == "c1" else "same"))) for each in cases
    ]
    ref, port = (Program(side, fingerprint=side.name, runtime="here") for side in (suite.ref, suite.port))
    return Results(suite, ref, port, cases=tuple(ran), selected=len(ran), shard=shard)


def shard_files(suite, count=3):
    for number in range(1, count + 1):
        results = results_of(suite, cases_in_shard(suite.cases, number, count), Shard(number, count))
        Path(f"{number}.json").write_bytes(b"".join(results_json(results)))
    return [f"{number}.json" for number in range(1, count + 1)]


@pytest.mark.parametrize("count", [1, 3, 12])
def test_shards_in_any_order_give_the_bytes_of_one_run(suite, count):
    assert merge_shards(suite, shard_files(suite, count)[::-1]).results.exit_status == 1
    assert Path(".likewise/results.json").read_bytes() == b"".join(results_json(results_of(suite, suite.cases)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data["cases"].pop(0), "was filtered, and lacks 1 case"),
        (lambda data: data["cases"].append(data["cases"][0]), "not those of shard 3/3"),
        (lambda data: data["cases"][0].update(digest="other"), "c1 has another digest"),
        (lambda data: data["cases"][0].update(status="fine"), "is damaged"),
        (lambda data: data["shard"].update(index=2), "not those of shard 2/3"),
        (lambda data: data["shard"].update(index=4), "there is no shard 4/3"),
        (lambda data: data["merge"].update(interrupted=True), "was interrupted"),
        (lambda data: data["merge"].update(config="other"), "a different config"),
        (lambda data: data["merge"].update(flags=["--replay"]), "in the options"),
        (lambda data: data["sides"]["port"].update(runtime="other"), "the port's runtime"),
    ],
)
def test_a_shard_that_does_not_fit_is_named_and_nothing_is_written(suite, change, cause):
    files = shard_files(suite)
    change(data := json.loads(Path("3.json").read_text()))
    Path("3.json").write_text(json.dumps(data))
    with pytest.raises(LikewiseError, match=rf"^3\.json: .*{cause}"):
        merge_shards(suite, files)
    assert not Path(".likewise/results.json").exists()


def test_only_the_first_missing_shards_are_named(suite):
    with pytest.raises(LikewiseError) as refusal:
        merge_shards(suite, shard_files(suite, 15)[:1])
    assert refusal.value.problems == (*(f"shard {number}/15 is missing" for number in range(2, 12)), "and 4 more")

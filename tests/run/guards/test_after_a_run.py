"""What is stored, recorded or kept of a run cannot pass for more than the run showed."""

import json
import shutil

import pytest
from support import lacking, why_uncontained

from likewise.core.errors import LikewiseError
from likewise.jobs.case_runner import CaseRunner
from likewise.jobs.merge import merge_shards
from likewise.jobs.past_verdicts import accept, newest_result
from likewise.jobs.record import record
from likewise.programs.secrets import redaction
from likewise.run.plan import Options
from likewise.run.runner import run_cases
from likewise.storage.results import results_json

DOWN = "echo no database >&2; exit 1"
TWO = [{"argv": ["a"]}, {"argv": ["b"]}]


def run(suite, **options):
    return run_cases(suite, suite.cases, Options(jobs=1, **options))


def run_one_by_one(suite):
    with CaseRunner(suite, Options(), build=True) as runner:
        for case in suite.cases:
            runner.run(case)


def recorded(suite):
    return record(suite, suite.cases, 1, lambda _: None)


@pytest.mark.parametrize("way", [run, run_one_by_one])
def test_show_and_accept_know_that_the_run_showed_nothing(suite_of, way):
    suite = suite_of(DOWN, f"[ $1 = a ] || echo more; {DOWN}", TWO)
    way(suite)
    assert newest_result(suite, "c0")[2] == 2
    with pytest.raises(LikewiseError, match=r"showed nothing.*no database"):
        accept(suite, ["c1"], "intended", "why")


def test_record_keeps_good_recordings_when_the_reference_fails_alike(suite_of, tmp_path):
    suite = suite_of(f"[ -e {tmp_path}/down ] || exit 0; {DOWN}", cases=TWO)
    recorded(suite)
    before = (tmp_path / "recordings/c0.json").read_bytes()
    (tmp_path / "down").touch()
    with pytest.raises(LikewiseError, match="failed alike in every case: no database"):
        recorded(suite)
    assert (tmp_path / "recordings/c0.json").read_bytes() == before


def test_recordings_that_the_first_release_got_wrong_are_stale(suite_of, tmp_path):
    cases = [{"env": {"LANG": "C"}}, {"shell": "subject"}, {"env": {"LANG": "C", "LC_ALL": "C"}}, {}]
    suite = suite_of("echo '/bin/sh: 1: jq: not found' >&2", cases=cases)
    recorded(suite)
    assert run(suite, replay=True).exit_status == 0
    for path in tmp_path.glob("recordings/*.json"):
        path.write_text(
            json.dumps({key: value for key, value in json.loads(path.read_text()).items() if key != "revision"})
        )
    locale, complaint, *sound = (result.verdict for result in run(suite, replay=True).cases)
    assert "LANG had no effect" in locale.reason and "jq: not found" in complaint.reason
    assert [verdict.status for verdict in (locale, complaint, *sound)] == ["error", "error", "same", "same"]
    assert recorded(suite).written == ["c0", "c1"]


def test_every_shard_must_have_replayed_the_same_recordings(suite_of, tmp_path):
    suite = suite_of("echo old", cases=TWO)
    recorded(suite)
    for number in (2, 1):
        (path := tmp_path / "recordings/c0.json").write_text(path.read_text() + "\n")
        (tmp_path / f"{number}.json").write_bytes(b"".join(results_json(run(suite, replay=True, shard=(number, 2)))))
    with pytest.raises(LikewiseError, match="in the recordings"):
        merge_shards(suite, ["1.json", "2.json"])


def test_a_side_that_removes_the_others_output_fails_only_its_case(suite_of):
    suite = suite_of("[ $1 = b ] || seq 1000000", "[ $1 = b ] || rm -r ../../blobs", TWO)
    assert [result.verdict.status for result in run(suite).cases] == ["error", "same"]


def test_a_contained_port_does_not_find_the_references_kept_sandbox(suite_of, tmp_path):
    if why := why_uncontained():
        lacking(why)
    suite = suite_of("echo 42 >answer", "find ../.. -name answer -exec cp {} . ';'")._replace(contain=True)
    (result,) = run(suite, keep=True).cases
    try:
        assert result.verdict.status == "differs"
        assert (tmp_path / result.kept / "ref/cwd/answer").read_text() == "42\n"
    finally:
        shutil.rmtree((tmp_path / result.kept).parent)


@pytest.mark.parametrize(
    ("command", "warns"), [("sh ref/tool", True), ("env ref/tool", True), ("sh -e ref/tool", False)]
)
def test_two_ways_to_start_one_script_get_a_warning(suite_of, command, warns):
    suite = suite_of(files={"likewise.toml": f'[ref]\ncommand = "ref/tool"\n[port]\ncommand = "{command}"\n'})
    assert any("two ways to start one program" in warning for warning in run(suite).warnings) == warns


def test_a_case_for_the_help_does_not_silence_a_broken_reference(suite_of):
    suite = suite_of(f"[ $1 = --help ] && exit 0; {DOWN}", cases=[*TWO, {"argv": ["--help"]}])
    (warning,) = run(suite).warnings
    assert "failed alike in every case: no database" in warning


def test_a_sampled_case_whose_reference_never_started_verifies_nothing(suite_of):
    case = {"sampled": True, "checks": [{"kind": "stdout_regex", "pattern": "^ok"}]}
    suite = suite_of('echo ok; exit "$1"', cases=[case | {"argv": [status]} for status in ("127", "0")])
    assert [bool(result.verdict.no_proof) for result in run(suite).cases] == [True, False]


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode().hex().encode(),
    ],
)
def test_a_secret_in_utf_16_or_hex_is_hidden_and_comes_back(spell):
    secrets, data = redaction({"TOKEN": "hunter2/secret"}), spell("key hunter2/secret")
    hidden = secrets.hide.in_bytes(data)
    assert b"<secret:TOKEN:" in hidden and len(hidden.partition(b">")[2]) == (data[-1] == 0)
    assert secrets.reveal.in_bytes(hidden) == data

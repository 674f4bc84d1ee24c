import signal

import pytest
from support import sh, wait_for

from likewise.core.errors import LikewiseError
from likewise.jobs.ledger import survey
from likewise.jobs.record import record
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options
from likewise.run.runner import run_cases

SIDES = '[ref]\ncommand = "ref/tool"\n{}\n[port]\ncommand = "port/tool{}"\n{}\n'
NAMES = '[[ledger.extract]]\nkind = "cmd"\npattern = "(echo)"\nfiles = ["ref/tool"]\n'


def load(folder):
    return open_suite(folder / "likewise.toml")


def run(folder, **options):
    suite = load(folder)
    return run_cases(suite, suite.cases, Options(jobs=1, **options))


def make_recordings(folder):
    suite = load(folder)
    return record(suite, suite.cases, 1, lambda _: None)


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("word", "keys"),
    [
        (" {root}/lib", ""),
        (" --from={root}/lib", ""),
        ("", 'env = {P = "/x:{root}/lib"}'),
        ("", 'sources = ["port/**"]'),
    ],
)
def test_a_named_or_linked_folder_is_evidence(suite_of, tmp_path, word, keys):
    suite_of("echo a", files={"likewise.toml": SIDES.format("", word, keys) + NAMES, "lib/deep/part": "1"})
    (tmp_path / "port/linked").symlink_to("../lib")
    (tmp_path / "lib/loop").symlink_to(".")
    before = run(tmp_path).port
    assert not survey(load(tmp_path)).evidence.stale
    (tmp_path / "lib/deep/part").write_text("2")
    now = survey(load(tmp_path))
    assert now.evidence.stale == ("the port has changed since the run",)
    assert now.port.fingerprint == before.fingerprint


def test_another_version_or_other_recordings_are_stale(suite_of, tmp_path):
    config = SIDES.format('version = {matches = "a"}', "", "") + NAMES
    suite_of("echo ab", files={"likewise.toml": config})
    make_recordings(tmp_path)
    assert run(tmp_path, replay=True).exit_status == 0
    replace(tmp_path / "recordings/c0.json", '"stdout": "ab', '"stdout": "ac')
    assert survey(load(tmp_path)).evidence.stale == ("the recordings have changed since the run",)
    make_recordings(tmp_path)
    run(tmp_path)
    replace(tmp_path / "likewise.toml", '"a"', '"b"')
    assert "`version` asks for another reference" in survey(load(tmp_path)).evidence.stale[0]
    assert "another reference" in run(tmp_path, replay=True).cases[0].verdict.reason


def test_a_reference_that_is_broken_is_not_one_that_is_absent(suite_of, tmp_path):
    suite_of("echo a")
    make_recordings(tmp_path)
    (tmp_path / "ref/tool").chmod(0o644)
    with pytest.raises(LikewiseError, match="not executable"):
        run(tmp_path, replay=True)
    (tmp_path / "ref/tool").unlink()
    assert run(tmp_path, replay=True).exit_status == 0


@pytest.mark.parametrize(("text", "blamed"), [(b"a\r\n", True), (b"b\r\n", False)])
def test_line_endings_are_named_only_if_they_are_all(suite_of, tmp_path, text, blamed):
    suite_of("echo a", files={"likewise.toml": SIDES.format('sources = ["notes"]', "", ""), "notes": "a\n"})
    make_recordings(tmp_path)
    (tmp_path / "notes").write_bytes(text)
    reason = run(tmp_path, replay=True).cases[0].verdict.reason
    assert ("another reference" in reason, "line endings" in reason) == (True, blamed)


def test_shards_are_of_this_checkout_as_far_as_it_is_present(project):
    project.pair("echo a", config='sources = ["port/*"]').likewise("run", "--shard", "1/1", "--json", "s.json")
    project.write({"port/new": ""})
    assert "gained port/new" in project.refusal("merge", "s.json")
    (project.root / "port/new").unlink()
    project.write({"ref/tool": sh("echo b")})
    assert "ref/tool changed" in project.refusal("merge", "s.json")
    for side in ("ref", "port"):
        (project.root / side / "tool").unlink()
    assert project.likewise("merge", "s.json").returncode == 0


def test_record_leaves_other_files_alone(suite_of, tmp_path):
    theirs = {"recordings/notes.json": "{}", f"recordings/blobs/{'0' * 64}": "mine"}
    suite_of("echo a", files=theirs)
    assert make_recordings(tmp_path).orphans == []
    assert all((tmp_path / name).read_text() == text for name, text in theirs.items())
    (tmp_path / "recordings/c0.json").write_text("{}")
    with pytest.raises(LikewiseError, match="was not written by likewise"):
        make_recordings(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_record_leaves_no_scratch_folder_when_it_is_ended(project, number):
    project.pair(
        f"[ $1 = slow ] && touch {project.root}/up && sleep 50; true", cases=[{"argv": ["a"]}, {"argv": ["slow"]}]
    )
    with project.start("record", "-j", "1") as process:
        wait_for((project.root / "up").exists)
        process.send_signal(number)
    wait_for(lambda: not list(project.temp.iterdir()))

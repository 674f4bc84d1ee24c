import pytest
from judging import case, mask, run

from likewise.channels.files.tree import Extent
from likewise.core.case import Step
from likewise.core.errors import LikewiseError
from likewise.programs.origin import Origin
from likewise.storage.recordings import Recording, Recordings, inputs_of

LARGE = b"x" * 40_000


def recording(id, stdout=b"\xff"):
    return Recording(id, "inputs", Origin("written"), extent=Extent.FILES, observation=run(stdout, files={"a": b"1"}))


def test_each_id_has_a_file_of_its_own_inside_the_folder(tmp_path):
    ids = ["a", "A", "a/b", "a_b", "../a", ".", "é", "\udcff", "x" * 300, "x" * 301]
    recordings = Recordings(tmp_path)
    for id in ids:
        recordings.save(recording(id))
    assert len({path.name.lower() for path in tmp_path.glob("*.json")}) == len(ids)
    assert [recordings.load(id) for id in [*ids, "absent"]] == [*map(recording, ids), None]


def test_a_blob_that_was_changed_is_noticed(tmp_path):
    (recordings := Recordings(tmp_path)).save(recording("c", LARGE))
    assert recordings.load("c") == recording("c", LARGE)
    (blob,) = recordings.blobs.files()
    blob.write_bytes(LARGE.upper())
    with pytest.raises(LikewiseError, match=r"recordings/c\.json: is damaged.*missing or was changed"):
        recordings.load("c")


def test_tidying_drops_unused_blobs_and_only_names_recordings_without_a_case(tmp_path):
    recordings = Recordings(tmp_path)
    for each in (recording("c", LARGE), recording("c"), recording("gone", LARGE * 2)):
        recordings.save(each)
    assert recordings.tidy(["c"]) == [tmp_path / "gone.json"]
    assert len(recordings.blobs.files()) == 1
    assert recordings.load("gone") == recording("gone", LARGE * 2)


def test_inputs_are_what_the_reference_is_given_and_not_how_it_is_judged():
    plain = case()
    for same in (case(mask("a", "b")), case(stderr=None), plain._replace(steps=(Step(timeout=1),))):
        assert inputs_of(same) == inputs_of(plain)
    given = [plain._replace(steps=(step,)) for step in (Step(("a",)), Step(stdin=b"a"), Step(env={"A": "a"}))]
    given += [plain, case(steps=2), plain._replace(pass_env=("A",)), plain._replace(secret_env=("A",))]
    assert len(set(map(inputs_of, given))) == len(given)

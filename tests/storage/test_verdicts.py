import pytest
from judging import run

from likewise.core.content import read_content
from likewise.core.errors import LikewiseError, OtherFormat, Place
from likewise.core.suite import Program, Side
from likewise.core.verdict import Status, Verdict
from likewise.storage.verdicts import PastVerdict, Store, stamps_of

LARGE = b"x" * 5000


def past(id, status=Status.DIFFERS, stdout=b"\xff"):
    return PastVerdict(id, "digest", "stamps", verdict=Verdict(status), observations={"ref": run(stdout)})


def save(store, *verdicts, keep_others=False):
    with store.writing():
        store.save({each.id: store.line_for(each) for each in verdicts}, keep_others=keep_others)


def test_verdicts_come_back_whole_under_any_id(tmp_path):
    verdicts = {id: past(id) for id in ("a", 'é "quoted"\n', "\udcff")}
    save(store := Store(tmp_path), *verdicts.values(), past("other"))
    assert store.load({*verdicts, "never ran"}) == verdicts


def test_a_partial_run_keeps_the_other_verdicts_and_a_complete_one_drops_them(tmp_path):
    store = Store(tmp_path)
    assert store.statuses() == {}
    save(store, past("a"), past("b"))
    save(store, past("b", Status.SAME), keep_others=True)
    assert store.statuses() == {"a": "differs", "b": "same"}
    save(store, past("b"))
    assert store.statuses() == {"b": "differs"}


def test_large_content_lasts_while_there_is_a_difference_to_show(tmp_path):
    save(store := Store(tmp_path), past("a", stdout=LARGE))
    assert read_content(store.load({"a"})["a"].observations["ref"].steps[0].stdout) == LARGE
    save(store, past("a", Status.SAME, LARGE + b"!"))
    assert store.blobs.files() == []


def test_a_run_that_ends_leaves_the_blobs_of_one_that_goes_on(tmp_path):
    with (store := Store(tmp_path)).writing():
        store.line_for(past("a", stdout=LARGE))
        save(Store(tmp_path), past("b"))
        assert len(store.blobs.files()) == 1


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ("", LikewiseError, "remove it and run again"),
        ('{"format":1,"kind":"verdicts"}\n{"id":"a","verd', LikewiseError, "remove it and run again"),
        ('{"format":99,"kind":"verdicts"}\n', OtherFormat, "format 99"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, text, error, cause):
    (Store(tmp_path).made() / "verdicts.jsonl").write_text(text)
    with pytest.raises(error, match=rf"verdicts\.jsonl.*{cause}"):
        Store(tmp_path).statuses()


def test_the_stamps_follow_both_stamps_of_both_sides():
    plain = Program(Side("ref", Place(""), ()))
    changed = [plain._replace(fingerprint="x"), plain._replace(runtime="x")]
    pairs = [(plain, plain), *((each, plain) for each in changed), *((plain, each) for each in changed)]
    assert len({stamps_of(*pair) for pair in pairs}) == 5

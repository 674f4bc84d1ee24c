import pytest

from likewise.core.errors import LikewiseError
from likewise.core.verdict import Status, Verdict
from likewise.run.selection import cases_in_shard, select_cases
from likewise.storage.verdicts import PastVerdict, Store


@pytest.fixture
def suite(suite_of):
    cases = [{"id": id} for id in ("sort", "sort.n", "resort")]
    return suite_of(cases=cases, files={"cases/more/b.yaml": "cases: [{id: 'uniq[1]'}]"})


def chosen(suite, files=(), texts=(), failed=False):
    return [case.id for case in select_cases(suite, files, texts, failed=failed)]


def remember(suite, statuses):
    store = Store(suite.root)
    past = [
        PastVerdict(id, "", "", verdict=Verdict(Status(status)), observations={}) for id, status in statuses.items()
    ]
    with store.writing():
        store.save({each.id: store.line_for(each) for each in past}, keep_others=False)


@pytest.mark.parametrize(
    ("files", "texts", "ids"),
    [
        ([], ["sort"], ["sort", "sort.n", "resort"]),
        ([], ["sort*"], ["sort", "sort.n"]),
        ([], ["re", ".n", "res"], ["sort.n", "resort"]),
        ([], ["uniq[1]"], ["uniq[1]"]),
        (["cases/more"], [], ["uniq[1]"]),
        (["./cases/more/../all.json"], ["n"], ["sort.n"]),
    ],
)
def test_files_and_texts_choose_cases_in_suite_order(suite, files, texts, ids):
    assert chosen(suite, files, texts) == ids


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"texts": ["sort", "resrot"]}, "no cases match 'resrot' .did you mean resort"),
        ({"files": ["cases/al.json"]}, "no such file .did you mean cases/all.json"),
        ({"files": ["ref"]}, "holds no cases of this suite"),
        ({"failed": True}, "needs an earlier run"),
    ],
)
def test_an_option_that_chooses_nothing_is_refused(suite, options, cause):
    with pytest.raises(LikewiseError, match=cause):
        chosen(suite, **options)


def test_failed_means_any_status_that_fails_a_run(suite):
    remember(suite, {"sort": "error", "sort.n": "known", "resort": "xpass", "gone": "differs"})
    assert chosen(suite, failed=True) == ["sort", "resort"]
    with pytest.raises(LikewiseError, match="no cases failed"):
        chosen(suite, texts=[".n"], failed=True)


def test_each_case_is_in_exactly_one_shard(suite):
    ids = [case.id for number in (1, 2, 3) for case in cases_in_shard(suite.cases, number, 3)]
    assert sorted(ids) == sorted(case.id for case in suite.cases)
    for number in (0, 4):
        with pytest.raises(LikewiseError, match=f"no shard {number}/3"):
            cases_in_shard(suite.cases, number, 3)

import io
from types import SimpleNamespace

import pytest
from support import sh, write_files

from likewise.core.results import INTERRUPTED
from likewise.core.verdict import Status, Verdict
from likewise.jobs import watch
from likewise.storage.verdicts import PastVerdict, Store


@pytest.fixture
def watched(monkeypatch):
    """Watches a suite, and lists each run's ids and each refusal. Each pause saves the next files; Ctrl-C follows."""

    def run_watch(suite, *saves, during_the_first_run=()):
        events, pauses = [], iter([*saves, {}, {}])

        def pause(seconds):
            if (files := next(pauses, None)) is None:
                raise KeyboardInterrupt
            write_files(suite.root, files)

        def run(suite, cases):
            write_files(suite.root, {} if events else dict(during_the_first_run))
            events.append(" ".join(case.id for case in cases))
            return SimpleNamespace(interrupted=False)

        monkeypatch.setattr(watch, "time", SimpleNamespace(sleep=pause))
        status = watch.watch_suite(
            suite.config,
            choose=lambda suite: list(suite.cases),
            run=run,
            refused=lambda _: events.append("refused"),
            reports=["cases/out.xml"],
            out=io.StringIO(),
        )
        assert status == INTERRUPTED
        return events

    return run_watch


@pytest.mark.parametrize(
    ("file", "config", "runs"),
    [
        ("port/tool", "", 2),
        ("src/new.c", "", 2),
        ("cases/fixtures/input.txt", "", 2),
        ("port/tool", 'build = "make"', 1),
        ("cases/out.xml", "", 1),
        ("notes.txt", "", 1),
    ],
)
def test_inputs_start_a_run_and_products_do_not(suite_of, watched, file, config, runs):
    suite = suite_of(config=f'sources = ["src"]\n{config}', files={"src/a.c": ""})
    assert watched(suite, {file: sh("echo changed")}) == ["c0"] * runs


def test_a_save_in_several_steps_is_one_change(suite_of, watched):
    saves = [{"cases/b.yaml": text} for text in ("", "cases: [", "cases: [{id: new}]")]
    assert watched(suite_of(), *saves) == ["c0", "c0 new"]


def test_a_mistake_is_told_and_watching_goes_on(suite_of, watched):
    broken, mended = {"cases/b.yaml": "cases: ["}, {"cases/b.yaml": "cases: [{id: new}]"}
    assert watched(suite_of(), broken, {}, mended) == ["c0", "refused", "c0 new"]


def test_a_change_during_a_run_counts(suite_of, watched):
    assert watched(suite_of(), during_the_first_run={"port/tool": sh("echo changed")}) == ["c0", "c0"]


def test_what_failed_last_runs_first(suite_of, watched):
    suite = suite_of(cases=[{}, {}])
    failed = PastVerdict("c1", "", "", verdict=Verdict(Status.DIFFERS), observations={})
    with (store := Store(suite.root)).writing():
        store.save({"c1": store.line_for(failed)}, keep_others=False)
    assert watched(suite) == ["c1", "c0 c1"]

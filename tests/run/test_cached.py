import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
from support import sh, why_uncontained, write_files

from likewise.core.case import Check, Comparator, Fixture, Format, HttpReply, StubReply
from likewise.core.errors import LikewiseError
from likewise.ledger.evidence import read_evidence
from likewise.observe.sandbox.containment import Containment
from likewise.report.wording import summary
from likewise.run.outcome import run_case
from likewise.run.plan import Options, plan_of
from likewise.run.reference import CachedReference
from likewise.run.runner import outcomes_of, run_cases
from likewise.storage import cache
from likewise.storage.cache import Cache
from likewise.storage.results import results_json
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool

CACHED = Options(cached=True)


@pytest.fixture
def outside(tmp_path_factory):
    """A folder that no stamp covers."""
    return tmp_path_factory.mktemp("outside")


@pytest.fixture
def run(pool):
    """Runs a suite on the shared workers, and gives each status, with a star if the reference was not run."""

    def statuses(suite, options=CACHED):
        Store(suite.root).made()
        plan = plan_of(suite, options, pool, Store(suite.root))
        outcomes = outcomes_of(plan, suite, suite.cases, options._replace(jobs=1), pool)
        return " ".join(outcome.verdict.status + "*" * outcome.reused for _, outcome in outcomes)

    return statuses


def stored(suite):
    return b"".join(path.read_bytes() for path in Cache(suite.root).folder.glob("*"))


def test_the_reference_runs_once_while_the_port_changes(suite_of, run, outside):
    suite = suite_of(f'echo >> {outside}/runs; seq "$1" | tee out', 'seq "$1" | tee out', [{"argv": ["400000"]}])
    assert run(suite) == "same"
    write_files(suite.root, {"port/tool": sh('seq 1 "$1" | tee out')})
    assert run(suite) == "same*"
    assert (outside / "runs").read_text() == "\n"
    assert run(suite, Options()) == "same"


def test_each_part_of_the_key_makes_a_miss(suite_of, pool, monkeypatch):
    monkeypatch.setenv("COLOUR", "red")
    suite = suite_of("echo a", "echo a ", [{"pass_env": ["COLOUR"]}])
    plan, (case,) = plan_of(suite, CACHED, pool), suite.cases

    def with_step(**fields):
        return plan, case._replace(steps=(case.steps[0]._replace(**fields),))

    def with_setup(**fields):
        return plan._replace(setup=plan.setup._replace(**fields)), case

    def with_ref(**fields):
        return plan._replace(reference=CachedReference(suite, plan.ref._replace(**fields), None)), case

    def with_compare(**fields):
        return plan, case._replace(compare=case.compare._replace(**fields))

    def is_reused(plan, case, pool=pool):
        return pool.call(partial(run_case, plan), (case, None)).reused

    def is_remembered(plan, case):
        uncontained = SimpleNamespace(containment=Containment())
        return plan.reference.remembered(uncontained, plan.setup, case) is not None

    changes = {
        "fingerprint": with_ref(fingerprint="other"),
        "runtime": with_ref(runtime="other"),
        "the side's variables": with_ref(side=plan.ref.side._replace(env={"A": "1"})),
        "argv": with_step(argv=("x",)),
        "stdin": with_step(stdin=b"x"),
        "env": with_step(env={"A": "1"}),
        "fixtures": with_step(fixtures=(Fixture("cwd/in"),)),
        "timeout": with_step(timeout=50),
        "mode": with_step(mode="pty"),
        "stubs": with_step(stubs={"curl": (StubReply(),)}),
        "services": with_step(http_stubs={"api": (HttpReply(),)}),
        "what is collected": with_compare(files=False),
        "opening rules": with_compare(formats=(Format("*.x", Comparator("json")),)),
        "checks": (plan, case._replace(checks=(Check("exit", case.place, value=0),))),
        "an inherited value": with_setup(inherited={"COLOUR": "blue"}),
        "an inherited variable unset": with_setup(inherited={}),
        "PATH": with_setup(path=plan.setup.path + ":/opt"),
        "the project's folder": with_setup(root="/elsewhere"),
        "limits": with_setup(limits=plan.setup.limits._replace(max_files=5)),
    }
    monkeypatch.setattr("likewise.__version__", "another")
    changes["likewise's version"] = with_ref()
    for what, changed in changes.items():
        is_reused(plan, case)
        assert is_reused(plan, case), what
        assert not is_reused(*changed), what
    is_reused(plan, case)
    assert is_remembered(plan, case) and not is_remembered(plan, case._replace(postgres_setup="other"))
    if not why_uncontained():
        is_reused(plan, case)
        with Pool(suite.root, contain=True) as contained:
            assert [is_reused(plan, case, contained) for _ in range(2)] == [False, True]


def test_an_edited_reference_runs_again(suite_of, run):
    suite = suite_of("echo a", "echo a ")
    assert [run(suite), run(suite)] == ["same", "same*"]
    write_files(suite.root, {"ref/tool": sh("echo b")})
    assert run(suite) == "differs"


def test_a_difference_is_confirmed_live_and_the_port_gets_no_second_try(suite_of, run, outside):
    suite = suite_of(f"echo >> {outside}/runs; echo a", f"rm {outside}/slip 2>/dev/null || echo a")
    assert run(suite) == "same"
    (outside / "slip").touch()
    assert run(suite) == "differs"
    assert (outside / "runs").read_text() == "\n" * 3
    assert run(suite) == "same*"


def test_a_cache_that_is_found_wrong_is_emptied(suite_of, run, outside):
    write_files(outside, {"one": "a", "two": "a", "port": "a"})
    suite = suite_of(f"cat {outside}/$1", f"cat {outside}/$2", [{"argv": ["one", "one"]}, {"argv": ["two", "port"]}])
    assert [run(suite), run(suite)] == ["same same", "same* same*"]
    write_files(outside, {"one": "b", "two": "b"})
    assert run(suite) == "same differs"


def test_what_a_wrong_cache_confirmed_earlier_in_the_run_is_run_again(suite_of, outside):
    write_files(outside, {"one": "a", "two": "a", "port": "a"})
    suite = suite_of(f"cat {outside}/$1", f"cat {outside}/$2", [{"argv": ["two", "port"]}, {"argv": ["one", "one"]}])
    assert run_cases(suite, suite.cases, CACHED._replace(jobs=1)).exit_status == 0
    write_files(outside, {"one": "b", "two": "b"})
    results = run_cases(suite, suite.cases, CACHED._replace(jobs=1))
    assert ([result.verdict.status for result in results.cases], results.reused) == (["differs", "same"], 0)


def test_a_failure_in_a_live_run_is_not_undone_by_the_cache(suite_of, run, outside):
    write_files(outside, {"answer": "a"})
    suite = suite_of(f"cat {outside}/answer", "printf a")
    assert run(suite) == "same"
    write_files(outside, {"answer": "b"})
    assert [run(suite, Options()), run(suite)] == ["differs", "differs"]


@pytest.mark.parametrize("options", [Options(), CACHED])
def test_a_case_that_was_ever_unstable_is_never_cached(suite_of, run, outside, options):
    suite = suite_of(f"[ -e {outside}/calm ] || echo $$", "true")
    assert run(suite, options) == "unstable"
    (outside / "calm").touch()
    assert [run(suite), run(suite)] == ["same", "same"]


def test_what_needs_the_live_reference_or_is_no_evidence_is_never_cached(suite_of, run):
    sampled = {"sampled": True, "checks": [{"kind": "exit", "value": 0}]}
    cases = [sampled, {"steps": [{"by": "ref"}, {}]}, {"argv": ["9"], "timeout": 0.05}]
    suite = suite_of("echo a; sleep ${1:-0}", "echo a", cases)
    assert run(suite) == "holds same error"
    assert not stored(suite)


def test_no_secret_and_no_digest_of_one_is_kept(suite_of, run, outside, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    write_files(outside, {"token": "hunter2-hunter2"})
    cases = [{"argv": ["/dev/null"], key: ["TOKEN"]} for key in ("secret_env", "pass_env")]
    cases.append({"argv": [f"{outside}/token"]})
    before = suite_of('cat "$1"', 'cat -- "$1"', [{"argv": ["/dev/null"]}, *cases[1:]])
    assert run(before) == "same same same" and b"hunter2" in stored(before)
    suite = suite_of('cat "$1"', 'cat -- "$1"', cases)
    assert run(suite) == "same same same"
    assert not stored(suite)


def test_a_damaged_entry_is_ignored_and_replaced(suite_of, run):
    suite = suite_of("echo right", "echo right ")
    run(suite)
    (entry,) = Cache(suite.root).folder.iterdir()
    whole = entry.read_bytes()
    assert json.loads(whole.splitlines()[0])["format"] == 1
    for damaged in (b"", b"\xff\n{", whole[:-9], whole.replace(b'"format": 1', b'"format": 2')):
        entry.write_bytes(damaged)
        assert run(suite) == "same" and entry.read_bytes() == whole
    entry.write_bytes(whole.replace(b"right", b"wrong"))
    write_files(suite.root, {"port/tool": sh("echo wrong")})
    assert run(suite) == "differs"
    entry.unlink()
    entry.mkdir()
    assert run(suite) == "differs"


def test_an_independent_port_cannot_read_it(suite_of, tmp_path):
    if why := why_uncontained():
        pytest.skip(why)
    port = f"cat {tmp_path}/.likewise/cache/* 2>/dev/null | grep -c answer; echo answer"
    suite = suite_of("echo 0; echo answer", port, config="independent = true")
    assert [run_cases(suite, suite.cases, CACHED).reused for _ in range(2)] == [0, 1]


def test_it_is_bounded(suite_of, run, monkeypatch):
    sizes = [10, 20, 30, 5000, cache.LARGEST_ENTRY + 1]
    suite = suite_of("yes | head -c $1", "yes y | head -c $1", [{"argv": [str(size)]} for size in sizes])
    run(suite)
    assert len(list(Cache(suite.root).folder.iterdir())) == 4
    monkeypatch.setattr(cache, "MOST_BYTES", 4000)
    Cache(suite.root).trim(["c1", "c2", "c3"])
    assert run(suite._replace(cases=suite.cases[:4])) == "same same* same* same"


def test_what_a_reference_did_while_it_was_edited_is_dropped(suite_of, tmp_path):
    suite = suite_of(f"echo b > {tmp_path}/ref/helper", "true", files={"ref/helper": "a"})
    suite = suite._replace(ref=suite.ref._replace(sources=("ref",)))
    assert run_cases(suite, suite.cases, CACHED).counts == {"same": 1}
    assert not stored(suite)


def test_two_runs_at_once_count_what_they_reused_and_are_no_evidence(suite_of):
    suite = suite_of('echo "$1"', 'echo "$1" ', [{"argv": [str(number)]} for number in range(20)])
    with ThreadPoolExecutor() as threads:
        for results in threads.map(lambda _: run_cases(suite, suite.cases, CACHED._replace(jobs=1)), range(2)):
            assert results.counts == {"same": 20}
    results = run_cases(suite, suite.cases, CACHED._replace(jobs=1))
    assert "20 same, with 20 runs of the reference from the cache" in summary(results)
    assert json.loads(b"".join(results_json(results)))["reused"] == 20
    evidence = read_evidence(suite, results.ref, results.port)
    assert not evidence.outcomes and "cache" in evidence.stale[0]


@pytest.mark.parametrize("option", [{"replay": True}, {"shard": (1, 1)}, {"cluster": "tcp://127.0.0.1:1"}])
def test_options_that_leave_no_use_for_it_are_refused(suite_of, option):
    suite = suite_of()
    with pytest.raises(LikewiseError, match=f"--cached does not go with --{next(iter(option))}"):
        run_cases(suite, suite.cases, CACHED._replace(**option))


def test_run_takes_the_option_and_check_never_uses_the_cache(project, outside):
    write_files(outside, {"answer": "a"})
    project.pair(f"cat {outside}/answer", "printf a")
    assert "reused" not in project.json("run", "--cached")
    write_files(outside, {"answer": "b"})
    assert project.json("run", "--cached")["reused"] == 1
    assert project.likewise("check").returncode == 1


@pytest.mark.parametrize(
    ("words", "cached"), [("--watch", True), ("--watch --no-cached", False), ("--watch --replay", False)]
)
def test_watching_implies_it(monkeypatch, words, cached):
    from likewise.cli.run import command

    monkeypatch.setattr("likewise.jobs.watch.watch_suite", lambda config, choose, run, *_: run.keywords["options"])
    assert command.main(words.split(), standalone_mode=False).cached is cached

import shlex

import pytest
from click.testing import CliRunner
from support import write_files

from likewise.cli import init, try_
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.report.commands import reproducing_command

SIDES = ["--python", "shop", "--ref-git", "v1", "--ref-requires", "a<2", "--port-requires", "-r new.txt"]


class Stopped(Exception):
    pass


@pytest.fixture
def tried(tmp_path, monkeypatch):
    """Gives the suite that `likewise try` would run for these words."""
    monkeypatch.chdir(tmp_path)

    def stop(suite, *others):
        raise Stopped(suite)

    def suite_of(*words):
        with pytest.raises(Stopped) as stopped:
            try_.command.main(list(words), standalone_mode=False)
        return stopped.value.args[0]

    monkeypatch.setattr(try_, "run_and_report", stop)
    return suite_of


def test_a_call_is_reproduced_exactly(tried):
    words = ["1.0-foo", "1.50", '"7"', "007", "NaN", '{"a": [1,\n2]}', "", "é\n", "-x", "[1", "1" * 5000]
    rules = ["--compare", "tolerance.abs=1e-9", "--compare", "result=loose", "--mask", r"\d+ ms"]
    suite = tried(*SIDES, "--call", "shop.tax:rate", *rules, "--", *words)
    (case,) = suite.cases
    assert case.steps[0].call.args.startswith(
        r'["1.0-foo",1.50,"7","007","NaN",{"a": [1, 2]},"","\u00e9\n","-x","[1",111'
    )
    assert (case.compare.result, float(case.compare.tolerance.abs)) == ("loose", 1e-9)
    assert {"stdout", "result"} <= case.masks[0].on
    assert tried(*shlex.split(reproducing_command(case, suite))[2:]) == suite


def test_the_module_is_looked_for_here_then_in_src_unless_it_is_required(tried, tmp_path):
    def paths(*more):
        suite = tried("--python", "my_shop.tax", "--call", "f", *more)
        return suite.ref.python.path, suite.port.python.path

    write_files(tmp_path, {"my_shop/notes.txt": ""})
    assert paths() == ((), ())
    write_files(tmp_path, {"src/my_shop/__init__.py": ""})
    assert paths("--ref-requires", "my-shop-extras") == (("src",), ("src",))
    for release in ("My-Shop[all]==1.0", "dist/my_shop-1.0-py3-none-any.whl"):
        assert paths("--ref-requires", release) == ((), ("src",))
    write_files(tmp_path, {"my_shop/__init__.py": ""})
    assert paths() == ((".",), (".",))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--ref a", "give both --ref and --port"),
        ("--python shop", "--python needs --call"),
        ("--python shop.py/ --call f", "--python: should be a module's name"),
        ("--python shop --call f --pty", "--call takes no"),
        ("--ref a --port b --call f", "--call needs --python"),
        ("--ref a --port b --compare stdout", "should be KEY=VALUE"),
        ("--ref a --port b --compare stdot=json", r"--compare: unknown key stdot in compare \(did you mean stdout"),
        ("--ref a --port b --compare stdout=jsn", "did you mean json"),
        ("--ref a --port b --compare exit=false --compare exit=true", "--compare exit: is given twice"),
        ("--ref a --port b --mask (", "--mask: "),
        (
            "--python shop --call f --compare result=false --compare stdout=false --compare stderr=false"
            " --compare files=false --compare databases=false",
            "nothing would be compared",
        ),
    ],
)
def test_mistakes_name_their_option(tried, words, cause):
    with pytest.raises(LikewiseError, match=cause):
        tried(*words.split())


def test_init_writes_the_sides_that_try_would_run(tried, tmp_path):
    write_files(tmp_path, {"shop.py": ""})
    expected = tried(*SIDES, "--call", "f")
    assert CliRunner().invoke(init.command, SIDES).exit_code == 0
    suite = open_suite(None)
    for written, side in ((suite.ref, expected.ref), (suite.port, expected.port)):
        assert written._replace(place=side.place) == side
    assert suite.cases[0].steps[0].call


def test_a_mask_and_a_comparator_decide_the_verdict(project):
    sides = ["--ref", """echo '{"took": "3 ms",  "n": 1}'""", "--port", """echo '{"n": 1, "took": "40 ms"}'"""]
    assert project.likewise("try", *sides, "--compare", "stdout=json").returncode == 1
    assert project.likewise("try", *sides, "--compare", "stdout=json", "--mask", r"\d+ ms").returncode == 0

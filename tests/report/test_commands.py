import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_files

from likewise.core.case import Case, Compare, Fixture, Step
from likewise.core.errors import Place
from likewise.core.suite import Side, Suite
from likewise.report.commands import nested_ids, reproducing_command
from likewise.suite.adhoc import adhoc_suite
from likewise.suite.side_options import SideOptions

TRY = "likewise try --ref sort --port 'busybox sort'"


def case(case_id="a", **step):
    return Case(case_id, Place("cases.yaml", 2), (Step(**step),))


@pytest.mark.parametrize("stdin", [b"10\n9\n", b"-n 100% \\n 'q'\x001\x1b[0m\xff\r\n\n", "é\u202e".encode()])
def test_a_shell_rebuilds_arguments_and_stdin_exactly(suite, stdin):
    argv = ("-k", "", "it's $HOME `x` *", "-\x1b\n%\udcff")
    command = reproducing_command(case(argv=argv, stdin=stdin), suite)
    assert command.isprintable()
    echoed = subprocess.check_output(["sh", "-c", "likewise() { printf '%s\\0' \"$@\"; cat; }; " + command])
    words = [*shlex.split(TRY)[1:], "--stdin", "-", "--", *argv]
    assert echoed == "".join(f"{word}\0" for word in words).encode(errors="surrogateescape") + stdin


@pytest.mark.parametrize(
    "other",
    [
        case(shell="subject"),
        case(env={"A": "1"}),
        case(timeout=1),
        case(stdin=b"x" * 5000),
        case(argv=("line\n",)),
        case(fixtures=(Fixture("cwd/a"),)),
        case()._replace(compare=Compare(stderr=None)),
        case()._replace(secret_env=("KEY",)),
    ],
)
def test_what_try_cannot_express_is_run_by_id(suite, other):
    assert reproducing_command(other, suite) == "likewise run -k a --keep"


def test_the_filter_selects_only_that_case(suite):
    cases = tuple(case(name, shell=":") for name in ("ab", "abc", "x*"))
    filters = [shlex.split(reproducing_command(one, suite._replace(cases=cases)))[3] for one in cases]
    assert filters == ["a[b]", "abc", "x[*]"]


def test_a_config_that_would_not_be_found_is_named(suite):
    elsewhere = suite._replace(root=suite.root / "s", config=suite.root / "s/likewise.toml")
    assert reproducing_command(case(), elsewhere) == "likewise run -c s/likewise.toml -k a --keep"


@pytest.mark.parametrize(
    ("files", "each", "timeout", "options"),
    [
        ([], "src/a*", None, "--each src/a.py"),
        (["conf"], "**/a.py", 2, "--timeout 2 --file conf --each src/a.py"),
        (["src/b.py"], None, None, "--file src/b.py"),
        (["src"], None, None, "--file src"),
    ],
)
def test_try_is_rebuilt_from_its_fixtures(suite, files, each, timeout, options):
    write_files(suite.root, {"src/a.py": "a", "src/b.py": "b", "conf": "c"})
    tried = adhoc_suite(SideOptions("sort", "busybox sort"), ["-q"], b"", files, each, timeout)
    assert reproducing_command(tried.cases[0], tried) == f"{TRY} {options} -- -q"


def test_try_with_a_file_from_elsewhere_has_no_command(suite):
    write_files(suite.root, {"far/conf": "c", "conf": "another"})
    tried = adhoc_suite(SideOptions("sort", "busybox sort"), [], b"", [str(suite.root / "far/conf")], None, None)
    assert reproducing_command(tried.cases[0], tried) is None


@given(st.sets(st.text("ab.", min_size=1, max_size=6), max_size=12))
def test_nested_ids_are_those_that_a_filter_would_confuse(ids):
    side = Side("ref", Place(""), ("cat",))
    suite = Suite(Path.cwd(), Path("likewise.toml"), side, side, tuple(map(case, ids)))
    nested = nested_ids(suite)
    assert nested == {name for name in ids if any(name in other for other in ids - {name})}
    for each in suite.cases:
        assert reproducing_command(each, suite, nested=nested) == reproducing_command(each, suite)

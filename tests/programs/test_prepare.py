import pytest

from likewise.core.errors import LikewiseError
from likewise.core.suite import PythonModule
from likewise.programs.prepare import find_programs, prepare_programs


def test_preparing_builds_before_it_stamps_and_finding_never_builds(suite_of, pool):
    suite = suite_of(config='build = "echo true >> port/tool"')
    found = find_programs([suite.port], suite, pool)
    assert find_programs([suite.port], suite, pool) == found
    assert found != prepare_programs([suite.port], suite, pool) == find_programs([suite.port], suite, pool)


def test_a_failed_build_is_quoted_by_its_last_lines(suite_of, pool):
    suite = suite_of(config='build = "seq 100; echo broken >&2; exit 2"')
    with pytest.raises(LikewiseError, match="the build of the port exited with 2") as refusal:
        prepare_programs([suite.port], suite, pool)
    assert [line.strip() for line in refusal.value.problems[1:]] == [*map(str, range(71, 101)), "broken"]


def test_both_sides_problems_are_told_at_once(suite_of, pool):
    suite = suite_of("#!/no/such\n")
    with pytest.raises(LikewiseError, match=r"the reference cannot start.*\n.*the port cannot start"):
        find_programs([suite.ref, suite.port], suite, pool)


def test_a_version_matches_as_text_or_as_a_pattern(suite_of, pool):
    def prepared(wanted):
        suite = suite_of("echo 'tool (new) 2.1'", config=f"version = {{matches = '{wanted}'}}")
        return prepare_programs([suite.port], suite, pool)

    assert prepared("(new) 2") and prepared(r"2\.\d")
    with pytest.raises(LikewiseError, match=r"the port is the wrong program.*\n  tool \(new\) 2\.1"):
        prepared(r"3\.\d")


def test_a_python_side_is_stamped_with_its_whole_package(suite_of, pool):
    def found(helper, module="shop", folder="lib"):
        suite = suite_of(files={"lib/shop/__init__.py": "", "lib/shop/helper.py": helper})
        return find_programs([suite.port._replace(command=(), python=PythonModule(module, (folder,)))], suite, pool)[0]

    assert (first := found("a = 1")).module_file.endswith("/lib/shop/__init__.py")
    assert found("a = 2").fingerprint != first.fingerprint
    with pytest.raises(LikewiseError, match="cannot import absent"):
        found("", module="absent")
    with pytest.raises(LikewiseError, match="python path gone does not exist"):
        found("", folder="gone")

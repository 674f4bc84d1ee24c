import pytest

from likewise.programs.origin import Origin, origin_of, program_if_installed


@pytest.mark.parametrize(
    ("other", "contradicts"),
    [("w s f", False), ("w", False), ("w s", False), ("x s f", True), ("w x", True), ("w s x", True)],
)
def test_only_what_both_know_can_contradict(other, contradicts):
    ours, theirs = Origin("w", "s", "f"), Origin(*other.split())
    assert ours.contradicts(theirs) is theirs.contradicts(ours) is contradicts


def test_a_reference_that_cannot_run_is_known_by_what_is_left_of_it(suite_of, pool):
    suite = suite_of(files={"old.c": "1"})
    side = suite.ref._replace(sources=("old.c",))

    def origin():
        return origin_of(suite, program_if_installed(side, suite, pool))

    installed = origin()
    assert installed.written and installed.sources and installed.fingerprint
    (suite.root / "ref/tool").unlink()
    assert origin()._replace(plain="") == installed._replace(fingerprint="", plain="")
    (suite.root / "old.c").write_text("2")
    assert origin().contradicts(installed)
    (suite.root / "old.c").unlink()
    assert origin() == Origin(installed.written, version=installed.version)
    side = side._replace(env={"MODE": "other"})
    assert origin().contradicts(installed)

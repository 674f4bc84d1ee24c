from judging import FOLDER, ignore, run, status, summaries, verdict

from likewise.core.case import Comparator, FileGlob, Format
from likewise.core.observation import Entry


def test_each_kind_of_change():
    ref = {"gone": b"x", "kind": b"", "link": Entry("link", 0o777, b"a"), "mode": b"", "text": b"a"}
    port = {"kind": FOLDER, "link": Entry("link", 0o777, b"b"), "mode": Entry("file", 0o600), "text": b"b"}
    port |= {"new": FOLDER, "new.txt": b"y", "new/d": FOLDER, "new/d/f": b""}
    assert [it[2:6] for it in verdict(run(files=ref), run(files=port)).differences] == [
        ("cwd/gone", "missing in the port: a file", b"x", b""),
        ("cwd/kind", "an empty file in the reference, a folder in the port", b"", b""),
        ("cwd/link", "a link to a in the reference, a link to b in the port", b"", b""),
        ("cwd/mode", "mode 644 in the reference, 600 in the port", b"", b""),
        ("cwd/new", "only in the port: a folder with 2 items", b"", b"cwd/new/d\ncwd/new/d/f\n"),
        ("cwd/new.txt", "only in the port: a file", b"", b"y"),
        ("cwd/text", "", b"a", b"b"),
    ]


def test_a_removed_home_is_missing():
    assert summaries(run(), run()._replace(files={"cwd": FOLDER}), ignore=ignore("file", "*")) == [
        ("files", "home", "missing in the port: a folder")
    ]


def test_hard_links_count_among_the_compared_names():
    def linked(**groups):
        return run(files={name: Entry("file", 0o644, b"", group) for name, group in groups.items()})

    assert status(linked(a=1, b=1), linked(a=2, b=2)) == "same"
    assert status(linked(a=1, b=1, c=2, d=2), linked(a=1, b=2, c=1, d=2)) == "differs"
    assert status(linked(a=1, b=1), linked(a=0, b=0)) == "differs"
    assert status(linked(a=1, b=1), linked(a=0), ignore=ignore("file", "b")) == "same"


def test_globs():
    ref, port = run(files={"a.txt": b"1", "b": b"1"}), run(files={"a.txt": b"1", "b": b"2"})
    assert status(ref, port, files=(FileGlob("cwd", "**/*.txt"),)) == status(ref, port, files=False) == "same"
    assert status(run(), port, files=(FileGlob("cwd", "b"),)) == "differs"
    assert "** matches nothing in home" in verdict(ref, ref, files=(FileGlob("home", "**"),)).reason


def test_ignores_are_used_if_either_side_matches():
    rules = ignore("file", "**/*.lock", "absent")
    locked = run(files={"a.lock": b""})
    for ref in (run(), locked):
        result = verdict(ref, locked, ignore=rules)
        assert (result.status, result.used) == ("same", {rules[0].declaration})


def test_formats():
    ref, port = run(files={"a.json": b"[1]", "b": b"[1]"}), run(files={"a.json": b"[ 1]", "b": b"[ 1]"})
    assert summaries(ref, port, formats=(Format("*.json", Comparator("json")),)) == [("files", "cwd/b", "")]

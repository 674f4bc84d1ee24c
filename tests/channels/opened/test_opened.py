"""Opening and converting, with real programs."""

import json
import sys
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from packing import written
from support import need, why_uncontained

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.run.outcome import run_case
from likewise.run.plan import Options, plan_of
from likewise.storage.case_files import case_as_data

TGZ = {"glob": "*.tgz", "as": "archive"}
GZ = {"glob": "*.gz", "as": "archive"}
LOWER = {"through": "tr A-Z a-z", "why": "letter case is free"}
XZ = f"{sys.executable} -IS -c \"import lzma; lzma.open('o.gz', 'wt').write('a')\""
MASK = {"pattern": r"\d+", "replace": "N", "why": "a clock"}
SECRET = "zebra-crossing-42"


def packing(text, name="a", level=1):
    return f"mkdir d; echo '{text}' >d/{name}; tar -cf - d | gzip -{level} >o.tgz; rm -r d"


def piping(text):
    return f"echo '{text}' >a; tar -czf - a; rm a"


@pytest.fixture
def verdict_of(suite_of, pool):
    def run(ref, port, **case):
        suite = suite_of(ref, port, [case])
        return pool.call(partial(run_case, plan_of(suite, Options(), pool)), (suite.cases[0], None)).verdict

    return run


ONE, TWO = packing("1"), packing("2")
CASES = {
    "the archive is named in files": (ONE, TWO, {"formats": [TGZ], "files": [{"glob": "*.tgz"}]}, "differs"),
    "an ignored member": (ONE, TWO, {"formats": [TGZ], "ignore": [{"file": "o.tgz/d/a", "why": "w"}]}, "same"),
    "an ignored archive": (ONE, TWO, {"formats": [TGZ], "ignore": [{"file": "o.tgz", "why": "w"}]}, "same"),
    "a member's format": (packing("[1]"), packing("[ 1 ]"), {"formats": [TGZ, {"glob": "**/a", "as": "json"}]}, "same"),
    "a converted member": (packing("A"), packing("a"), {"formats": [TGZ, {"glob": "**/a", **LOWER}]}, "same"),
    "a stream without files": (piping(1), piping(2), {"stdout": "archive", "files": False}, "differs"),
    "a stream that is missing": (piping(1), ":", {"stdout": "archive"}, "differs"),
    "a stream compressed otherwise": ("seq 999 | gzip -1", "seq 999 | gzip -9", {"stdout": "archive"}, "same"),
    "through and as": ("echo '[TRUE]'", "echo '[ true ]'", {"stdout": {**LOWER, "as": "json"}}, "same"),
    "through still differs": ("echo A", "echo b", {"stdout": LOWER}, "differs"),
    "through a pipe cut short": (
        "echo a",
        "echo b",
        {"stdout": {**LOWER, "through": "yes $(cat) | head -1"}},
        "differs",
    ),
    "a file compressed otherwise": ("printf a | gzip >o.gz", XZ, {"formats": [GZ]}, "same"),
    "through with no input": (":", "echo a", {"stdout": LOWER}, "differs"),
}


@pytest.mark.parametrize("name", CASES)
def test_rules_reach_what_was_opened(verdict_of, name):
    ref, port, compare, status = CASES[name]
    verdict = verdict_of(ref, port, compare=compare)
    assert verdict.status == status, verdict


def test_masks_reach_members(verdict_of):
    in_files = {"compare": {"formats": [TGZ]}, "normalize": [{"on": ["files", "paths"], **MASK}]}
    assert verdict_of(packing("1", "a1"), packing("2", "a2"), **in_files).status == "same"
    in_stream = {"compare": {"stdout": "archive"}, "normalize": [{"on": ["stdout"], **MASK}]}
    assert verdict_of(piping(1), piping(2), **in_stream).status == "same"


def test_a_step_opens_its_own_stream_and_a_pin_holds_its_members(verdict_of):
    steps = [{"compare": {"stdout": "archive"}}, {"compare": {"stdout": False}}]
    first, second = (verdict_of(piping(1), piping(text), steps=steps) for text in (2, 3))
    assert [each.path for each in first.differences] == ["stdout of step 0/a"] and first.pin != second.pin


def test_gnu_tar_and_busybox_pack_the_same(verdict_of):
    need("busybox")
    script = "mkdir d; echo x >d/a; ln d/a d/b; ln -s a d/l; mkfifo d/p; %s -czf o.tgz d; rm -r d"
    assert verdict_of(script % "tar", script % "busybox tar", compare={"formats": [TGZ]}).status == "same"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cat; echo broken >&2; exit 3", "which exited with 3: broken"),
        ("(cat; echo broken >&2; exit 3) | wc -l", "which exited with 3: broken"),
        ("cat >/dev/null", "which printed nothing"),
        ("echo fine", "which read none of its input"),
    ],
)
def test_a_converter_that_shows_nothing_is_an_error(verdict_of, command, cause):
    formats = [{"glob": "f", "through": command, "why": "w"}]
    verdict = verdict_of("echo a >f", "echo a >f ", compare={"formats": formats})
    assert verdict.status == "error" and cause in verdict.reason


def test_a_converter_is_a_declared_rule_and_is_saved_with_its_case(verdict_of, suite_of):
    compare = {"stdout": {"as": "bytes", **LOWER}, "formats": [{"glob": "none", "as": "json", **LOWER, "why": "idle"}]}
    verdict = verdict_of("echo A", "echo a", compare=compare)
    assert verdict.notes == ("compared through `tr A-Z a-z`: letter case is free",)
    (case,) = suite_of(cases=[{"compare": compare}]).cases
    assert [(rule.why, rule in verdict.used) for rule in case.rules] == [("idle", False), (LOWER["why"], True)]
    assert all(rule.place.line for rule in case.rules) and case_as_data(case)["compare"] == compare


@pytest.mark.parametrize(
    ("stdout", "cause"),
    [({"through": "cat"}, "needs the key why"), ({"as": "json", "why": "w"}, "through"), ("npy", "pip install numpy")],
)
def test_what_cannot_work_is_refused_on_loading(suite_of, monkeypatch, stdout, cause):
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(LikewiseError, match=cause):
        suite_of(cases=[{"compare": {"stdout": stdout}}])


def test_bytes_that_differ_are_explained_in_their_format(verdict_of):
    rule = "compare: {formats: [{glob: 'o.tgz', as: archive}]}"
    assert verdict_of(ONE, packing("1", level=9)).differences[0].hint.rule == rule
    lines = verdict_of(ONE, TWO).differences[0].text.split("\n")
    assert lines == ["@as archive, d/a", "-1", "+2", f"@to compare it so: {rule}"]


def test_a_recording_holds_no_path_or_secret_and_goes_stale(project):
    project.env["TOKEN"] = SECRET
    script = 'echo "$PWD $TOKEN" >a; gzip -%d <a | tee o.gz | head -c -8 >cut.gz; tar -cf - o.gz; rm a'
    compare = {"stdout": "archive", "formats": [{"glob": "*.gz", "as": "archive"}]}
    case = {"secret_env": ["TOKEN"], "compare": compare | {"ignore": [{"file": "cut.gz", "why": "damaged"}]}}
    project.pair(script % 1, script % 9, [case])
    assert project.likewise("record").returncode == 0
    stored = (project.root / "recordings/c0.json").read_text()
    assert stored.count("<sandbox>/cwd <secret:TOKEN>") == 2 and "base64" not in stored
    assert project.outcomes("--replay") == ["same"]
    project.cases([case | {"compare": case["compare"] | {"stdout": LOWER}}])
    (replayed,) = project.verdicts("--replay")
    assert replayed["status"] == "error" and "likewise record" in replayed["reason"]


def test_a_recording_goes_stale_when_the_converter_changes(project):
    project.pair("echo A", "echo a", [{"compare": {"stdout": {"through": "sh lower.sh", "why": "w"}}}])
    project.write({"lower.sh": "tr A-Z a-z"})
    assert project.likewise("record").returncode == 0
    project.write({"lower.sh": "sed s/.*/a/"})
    assert project.outcomes("--replay") == ["error"]


def test_the_page_holds_both_pictures_and_where_they_differ(project):
    project.pair("echo P2 1 1 255 0", "echo P2 1 1 255 9", [{"compare": {"stdout": "image"}}])
    project.likewise("run", "--html", "page.html")
    data = (project.root / "page.html").read_text().partition('type="application/json">')[2].partition("</")[0]
    assert len(set(json.loads(data)["items"][0]["blocks"][0]["pictures"])) == 3


def test_the_libraries_leave_a_contained_worker_able_to_store_its_results(project):
    if why := why_uncontained():
        pytest.skip(why)
    project.write(
        {"a.npy": written(np.save, [1.0]), "a.parquet": written(partial(pq.write_table, pa.table({"a": [1]})))}
    )
    formats = [{"glob": f"a.{name}", "as": name} for name in ("npy", "parquet")]
    copy = f"cp {project.root}/a.* ."
    project.pair(copy, f"{copy}; :", [{"compare": {"formats": formats}}])
    project.write({"likewise.toml": "contain = true\n" + (project.root / "likewise.toml").read_text()})
    assert [(case["status"], case["notes"]) for case in project.verdicts()] == [("same", [])]


@pytest.mark.parametrize("command", ["sh lower.sh", "sh '{root}/lower.sh' | cat"])
def test_editing_a_converters_script_changes_the_case_which_results_and_the_ledger_go_by(suite_of, command):
    through = {"through": command, "why": "w"}
    cases = [{"compare": {"formats": [{"glob": "a", **through}]}}, {"steps": [{"compare": {"stdout": through}}]}]
    first, again, edited = (
        [digest_of(case) for case in suite_of(cases=cases, files={"lower.sh": script}).cases]
        for script in ("tr A-Z a-z", "tr A-Z a-z", "sed s/.*/a/")
    )
    assert first == again and set(first).isdisjoint(edited)


def test_the_rule_that_is_printed_for_a_member_reaches_it(verdict_of):
    script = "mkdir d; echo '%s' >d/a; tar -czf o.tgz -C d .; rm -r d"
    (difference,) = verdict_of(script % "[1,2]", script % "[1 ,2]", compare={"formats": [TGZ]}).differences
    assert difference.hint.rule == "compare: {formats: [{glob: 'o.tgz/a', as: json}]}"

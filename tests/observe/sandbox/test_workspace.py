"""What a side can and cannot do through the worker's folder, which is ../.. from where it starts."""

import os
import sys

import pytest
from support import sh, why_uncontained

LARGE = "yes {} | head -c 3000000"
MASK = {"on": ["stdout"], "pattern": "x", "why": "it makes the judge read the output"}
LITTER = [
    "echo 42 >../../cache",
    "mkdir -p ../../a/b; chmod 0 ../../a/b ../../a",
    "mkdir ../../blobs; echo 42 >../../blobs/cache",
    "echo 42 >../../blobs",
    "ln -s /tmp ../../blobs",
    "echo 42 >../../started",
    "echo 42 >../cache; echo 42 >$TMPDIR/cache",
    "touch -d 2001-01-01 ../..; chmod 500 ../..",
]


@pytest.mark.parametrize("contain", ["false", "true"])
def test_nothing_passes_through_the_workers_folder(project, contain):
    if contain == "true" and (why := why_uncontained()):
        pytest.skip(why)
    script = 'stat -c "%a %Y" ../..; find ../.. | sort; eval "$1"'
    project.pair(script, script + " ", [{"argv": [litter]} for litter in LITTER])
    config = project.root / "likewise.toml"
    config.write_text(f"contain = {contain}\n{config.read_text()}")
    assert project.outcomes("-j1") == ["same"] * len(LITTER)
    project.write({"ref/tool": sh("echo 42 >../../cache; cat ../../cache"), "port/tool": sh("cat ../../cache")})
    assert project.cases([{}]).outcomes() == ["differs exit stderr stdout"]


def test_the_other_sides_large_output_cannot_be_used_unnoticed(project):
    meddling = [
        f'for f in ../../blobs/*; do {LARGE.format("b")} >"$f"; done; {LARGE.format("b")}',
        f'for f in ../../blobs/*; do {LARGE.format("b")} >new; touch -r "$f" new; mv new "$f"; done',
        "truncate -s 0 ../../blobs/*",
    ]
    cases = [{"argv": [script], "normalize": [MASK]} for script in (*meddling, LARGE.format("a"), LARGE.format("b"))]
    *meddled, same, differs = project.pair(LARGE.format("a"), 'eval "$1"', cases).verdicts("-j1")
    assert [case["status"] for case in (*meddled, same, differs)] == ["error"] * 3 + ["same", "differs"]
    assert all("the port read or changed the output of another run" in case["reason"] for case in meddled)


def test_copying_the_other_sides_large_output_is_noticed(project):
    probe = project.temp / "probe"
    probe.write_text("x")
    os.utime(probe, (0, 0))
    if probe.read_text() and not probe.stat().st_atime:
        pytest.skip("this file system keeps no access times")
    assert project.pair(LARGE.format("a"), "cat ../../blobs/*").outcomes() == ["error"]


CHANGES_TO_CWD = [
    "echo x >file; mkdir -p a/b; ln -s / link; chmod 0 a",
    "chmod 700 .",
    "chmod g+s .; touch file",
    "chown 1:1 .; touch file",
    "chattr +d .; touch file",
    f"{sys.executable} -ISc \"import os; os.setxattr('.', 'user.mark', b'1')\"; touch file",
    "seq -f 'a-name-of-some-length-%g' 500 | xargs touch",
    "cd ..; mv cwd tmp/moved; mkdir cwd",
]


def test_a_folder_that_is_used_again_cannot_be_told_from_a_new_one(project):
    attributes = f"{sys.executable} -ISc \"import os; print(os.listxattr('.'))\""
    script = f'stat -c "%a %u %g %h %s %X %Y" .; ls -A; lsattr -d .; {attributes}; (eval "$1") 2>/dev/null; true'
    cases = [{"argv": [change], "compare": {"files": False}} for change in CHANGES_TO_CWD]
    assert project.pair(script, script + " ", cases).outcomes("-j1") == ["same"] * len(cases)

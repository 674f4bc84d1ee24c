"""An independent port cannot read the reference, under either kind of containment."""

import subprocess
import sys

import pytest
from support import denying, need, outcome, sh, why_uncontained

from likewise.core.errors import LikewiseError
from likewise.run.plan import Options, plan_of

INDEPENDENT = "independent = true\n"


@pytest.fixture(autouse=True)
def contained():
    if why := why_uncontained():
        pytest.skip(why)


@pytest.mark.parametrize("denied", [(), ("unshare",)], ids=["the stronger kind", "landlock"])
def test_no_way_to_the_reference_is_open(project, denied):
    need("git")
    root = project.root
    ways = {
        "run": f"{root}/ref/tool",
        "read": f"sh {root}/ref/tool",
        "link": f"ln -s {root}/ref/tool l; sh l; rm l",
        "source": f"sh {root}/ref/lib.sh",
        "recording": f"grep -ohs right {root}/recordings/* | head -1",
        "store": f"grep -ohs right {root}/.likewise/verdicts.jsonl | head -1",
        "history": f"git -c safe.directory='*' -C {root} show HEAD:ref/lib.sh | sh",
    }
    cases = [{"id": id, "argv": [f"{{ {way}; }} 2>/dev/null; true"]} for id, way in ways.items()]
    cases += [
        {"id": "terminal", "argv": [ways["run"]], "mode": "pty"},
        {"id": "script", "shell": f"subject {ways['run']}"},
        {"id": "own", "argv": [f"mkdir a; touch a/f; mv a/f f; rm -r a f; sh {root}/port/lib.sh"]},
        {"id": "by", "steps": [{"by": "ref"}, {"argv": ["echo right"]}]},
    ]
    project.pair("echo right", 'eval "$1"', cases).write({"ref/lib.sh": "echo right", "port/lib.sh": "echo right"})
    config = (
        '[ref]\ncommand = "ref/tool"\nsources = ["ref/*.sh"]\n[port]\ncommand = "port/tool"\nsources = ["*/*.sh"]\n'
    )
    project.write({"likewise.toml": config})
    for words in ("init -q", "add -A", "-c user.name=t -c user.email=t@example.org commit -qm all"):
        subprocess.run(["git", *words.split()], cwd=root, check=True)
    project.likewise("record", "-k", "own")
    project.likewise("run", "-k", "own")
    assert set(project.outcomes()) == {"same"}
    project.write({"likewise.toml": config + INDEPENDENT})
    found = {case["id"]: case["status"] for case in project.verdicts(preexec_fn=denying(*denied))}
    assert found == dict.fromkeys([*ways, "terminal", "script"], "differs") | {"own": "same", "by": "same"}


def test_a_shared_interpreter_stays_and_the_module_and_its_bytecode_go(project):
    side = '[{0}]\npython = {{module = "{1}", path = ["."], interpreter = "' + sys.executable + '"}}\n'
    wrapper = "def own(): return 1\ndef wrapped():\n    import old\n    return old.wrapped()\n"
    project.write({"old/__init__.py": "def own(): return 1\ndef wrapped(): return 2\n", "new.py": wrapper})
    project.write({"likewise.toml": side.format("ref", "old") + side.format("port", "new") + INDEPENDENT})
    project.cases([{"call": "own"}, {"call": "wrapped"}])
    subprocess.run([sys.executable, "-m", "compileall", "-q", "old"], cwd=project.root, check=True)
    assert [outcome(case).split()[0] for case in project.verdicts()] == ["same", "differs"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('[ref]\ncommand = "ref/tool"\n[port]\ncommand = "sh ref/tool"\n', "no file is known to be the reference's"),
        ('[ref]\ncommand = "ref/tool"\nsources = ["*/tool"]\n[port]\ncommand = "port/tool"\n', "it needs port/tool"),
        ('contain = false\n[ref]\ncommand = "ref/tool"\n[port]\ncommand = "port/tool"\n', "needs containment"),
        ('[port]\ncommand = "port/tool"\n[ref]\ncommand = "ref/tool"\n', "only the port can be independent"),
    ],
)
def test_what_would_hide_nothing_is_refused(suite_of, pool, config, message):
    with pytest.raises(LikewiseError, match=message):
        plan_of(suite_of(files={"likewise.toml": config + INDEPENDENT, "port/tool": sh(":")}), Options(), pool)

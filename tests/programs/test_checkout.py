import json
import shutil
import subprocess
import sys

import pytest
from support import need, sh, write_files

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.jobs.ledger import survey
from likewise.programs.checkout import check_out
from likewise.programs.origin import origin_of, program_if_installed
from likewise.programs.prepare import prepare_programs
from likewise.run.plan import Options, plan_of
from likewise.run.runner import run_cases

SHOP = 'python = { module = "shop", path = ["."] }\nsources = ["shop.py"]'


def git(folder, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    need("git")
    write_files(folder, files)
    for words in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "change"]):
        git(folder, *words)


def printed(suite):
    """The lines of the first case's diffs."""
    (result,) = run_cases(suite, suite.cases, Options(jobs=1), lambda result: None).cases
    return [line for difference in result.verdict.differences for line in difference.text.splitlines()]


def test_a_checkout_has_the_commit_and_leaves_the_repository_alone(folder, tmp_path):
    commit(tmp_path / "part", {"inner": "old"})
    commit(folder, {"app/tool": sh("echo old"), "hidden": "x", ".gitattributes": "hidden export-ignore"})
    git(folder, "submodule", "add", str(tmp_path / "part"), "part")
    commit(folder, {})
    git(folder, "config", "core.splitIndex", "true")
    write_files(folder, {"app/tool": "new", "app/added": "", "part/inner": "new"})

    def state():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}

    before, checkout = state(), check_out(folder / "app", "main")
    assert not checkout.top.is_relative_to(folder) and checkout.root == checkout.top / "app"
    assert [path.name for path in checkout.root.iterdir()] == ["tool"]
    assert (checkout.top / "hidden").exists() and (checkout.top / "part/inner").read_text() == "old"
    (checkout.root / "tool").write_text("changed by a run")
    assert subprocess.check_output(check_out(folder / "app", "main").root / "tool") == b"old\n"
    assert state() == before


def test_what_is_no_revision_is_refused(folder):
    with pytest.raises(NotInstalled, match="not a git repository"):
        check_out(folder, "main")
    commit(folder, {"a": ""})
    for revision in ("mian", "--all", "main:a"):
        with pytest.raises(NotInstalled, match="no such revision"):
            check_out(folder, revision)


def test_build_command_and_root_follow_the_revision_from_a_sub_folder(folder, configured):
    commit(folder, {"lib/word": "old\n", "app/tool.in": sh('echo built old; cat "$WORD"')})
    write_files(folder, {"lib/word": "new\n", "app/tool.in": sh('echo built new; cat "$WORD"')})
    side = 'build = "cp tool.in tool"\ncommand = "./tool"\nenv = { WORD = "{root}/../lib/word" }'
    lines = printed(configured(f'git = "main"\n{side}', side, where=folder / "app"))
    assert {"-built old", "-old", "+built new", "+new"} <= set(lines)


@pytest.mark.parametrize("side", [SHOP, 'command = "./tool"', 'command = "sh"\nenv = { ENV = "{root}/tool" }'])
def test_a_commit_and_an_unchanged_working_tree_are_one_program(folder, configured, pool, side):
    commit(folder, {"shop.py": "def f(): pass", "tool": sh("true"), "library": "old"})
    suite = configured(f'git = "main"\n{side}', side, "call: f" if side == SHOP else "argv: []")
    (folder / "tool").touch()
    with pytest.raises(LikewiseError, match="at main too, so nothing could differ"):
        plan_of(suite, Options(), pool)
    write_files(folder, {"library": "new"})
    assert plan_of(suite, Options(), pool).ref.checkout


def test_root_in_a_case_follows_too_and_reads_the_same_on_both_sides(folder, configured):
    commit(folder, {"app/word": "old\n"})
    write_files(folder, {"app/word": "new\n"})
    case = """env: {HERE: '{root}'}, argv: [-c, 'cat "$HERE/word"; echo "$HERE"; dirname "$HERE"']"""
    lines = printed(configured('git = "main"\ncommand = "sh"', 'command = "sh"', case, where=folder / "app"))
    assert [line for line in lines if line[0] in "+-" and line[1] not in "+-"] == ["-old", "+new"]
    assert " <root>" in lines


def test_a_module_from_outside_the_revision_is_refused(folder, configured, pool):
    commit(folder, {"shop.py": ""})
    installed = f'git = "main"\npython = {{ module = "shop" }}\nenv = {{ PYTHONPATH = "{folder}" }}'
    with pytest.raises(LikewiseError, match="shop is not from main"):
        plan_of(configured(installed, SHOP, "call: f"), Options(), pool)


@pytest.mark.parametrize(
    "files",
    [
        {"shop.pth": "{}/src"},
        {
            "shop.pth": "import sys; sys.path.append('{}/src')",
            "__editable___shop_1_finder.py": "MAPPING = {{'shop': '{}/src/shop'}}",
        },
    ],
)
def test_an_editable_install_does_not_lead_back_to_the_working_tree(folder, configured, pool, files):
    commit(folder, {"src/shop.py": "WORD = 'old'", "tool.py": "import shop; print(shop.WORD)"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    site = next(folder.glob(".venv/lib/*/site-packages"))
    write_files(site, {name: text.format(folder) for name, text in files.items()})
    side = f'command = "{folder}/.venv/bin/python -B tool.py"'
    suite = configured(f'git = "main"\n{side}', side)
    with pytest.raises(LikewiseError, match="nothing could differ"):
        plan_of(suite, Options(), pool)
    write_files(folder, {"src/shop.py": "WORD = 'new'"})
    assert {"-old", "+new"} <= set(printed(suite))


def test_stamps_are_the_same_in_any_clone_and_tell_when_the_branch_moves(folder, configured, pool, monkeypatch):
    commit(folder, {"shop.py": "def f(): return 1"})

    def stamps(where):
        monkeypatch.setenv("XDG_CACHE_HOME", f"{where}-cache")
        suite = configured(f'git = "main"\n{SHOP}\nenv = {{ A = "{{root}}" }}', SHOP, "call: f", where=where)
        (ref,) = prepare_programs([suite.ref], suite, pool)
        return ref.fingerprint, ref.runtime, origin_of(suite, ref)

    first, clone = stamps(folder), shutil.copytree(folder, folder.parent / "deeper/clone")
    write_files(clone, {"shop.py": "def f(): return 2"})
    assert stamps(clone) == first
    commit(clone, {})
    assert stamps(clone)[0] != first[0] and stamps(clone)[2].contradicts(first[2])

    shutil.rmtree(clone / ".git")  # as in a source archive, where only recordings can stand in
    suite = configured(f'git = "main"\n{SHOP}\nenv = {{ A = "{{root}}" }}', SHOP, "call: f", where=clone)
    absent = program_if_installed(suite.ref, suite, pool)
    assert not absent.runtime and not origin_of(suite, absent).contradicts(first[2])


def test_the_ledger_reads_each_side_where_it_is(folder, configured):
    commit(folder, {"shop.py": "def f(): pass\ndef dropped(): pass"})
    write_files(folder, {"shop.py": "def f(): pass\ndef added(): pass"})
    suite = configured(f'git = "main"\n{SHOP}', SHOP, "call: f", more="[ledger]")
    printed(suite)
    inventory = survey(suite).inventory
    found = {str(symbol): inventory.port_has(symbol) for symbol in inventory.symbols}
    assert found == {"function:shop.f": True, "function:shop.dropped": False}


def test_merged_shards_name_the_commit_as_a_whole_run_does(project, tmp_path):
    project.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    side = 'command = "./tool"\nsources = ["tool"]'
    commit(project.root, {"tool": sh("echo same")})
    project.write({"tool": sh("echo  same"), "likewise.toml": f'[ref]\ngit = "main"\n{side}\n[port]\n{side}'}).cases(
        [{}]
    )
    shard = project.json("run", "--shard", "1/1")
    project.write({"shard.json": json.dumps(shard)})
    merged = project.json("merge", "shard.json")
    assert merged["sides"] == shard["sides"] and len(merged["sides"]["ref"]["commit"]) == 40

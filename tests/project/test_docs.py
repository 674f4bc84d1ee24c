"""The commands in the README and the task pages work as written, and the docs' links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import CHECKOUT, need

ROOT = CHECKOUT
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
COMMAND = re.compile(r"^.*<<'END'\n(?:.*\n)*?END$|^(?:.*\\\n)*.+$", re.M)
AUTHOR = {f"GIT_{role}_{key}": "docs" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
WALK_THROUGHS = {  # each with the programs that it needs
    "README.md": ["busybox", "make"],
    "docs/guide.md": ["busybox"],
    "docs/review.md": [],
    "docs/reports.md": ["busybox"],
    "docs/recordings.md": ["busybox"],
    "docs/upgrades.md": ["git"],
    "docs/services.md": ["busybox"],
    "docs/rules.md": [],
    "docs/layers.md": [],
}


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def shell(project, command):
    env = project.env | AUTHOR | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    if command.startswith("make "):  # these are what runs the tests, so they are only looked up
        command = f"make -n -C {ROOT} {command.removeprefix('make ')}"
    if command.startswith("pip install ."):  # test_install.py does this, in an environment of its own
        command = f"test -f {ROOT}/pyproject.toml"
    return subprocess.run(command, shell=True, cwd=project.root, env=env, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("page", WALK_THROUGHS)
def test_every_command_works(project, page):
    """A command succeeds unless its comment says how it exits, and a transcript is what is really printed.

    An `output` block is a part of what the command before it printed.
    """
    need(*WALK_THROUGHS[page])
    ran, done = 0, None
    for language, text in blocks(page, "sh", "console", "output"):
        if language == "output":
            assert text in done.stdout
            continue
        if language == "console":
            command, _, printed = text.removeprefix("$ ").partition("\n")
            assert shell(project, command).stdout == printed
            continue
        for command in COMMAND.findall(text):
            if command.startswith("cd "):
                project.root /= command.removeprefix("cd ")
                continue
            done, ran = shell(project, command), ran + 1
            expected = re.search(r"# exits (\d)$", command)
            assert done.returncode == (int(expected[1]) if expected else 0), (command, done.stdout, done.stderr)
    assert ran >= 2


@pytest.mark.parametrize("page", ["docs/python.md", "docs/rules.md"])
def test_python_examples_work(project, page):
    need("busybox")
    ((_, code),) = blocks(page, "python")
    subprocess.run([sys.executable, "-c", code], cwd=project.root, env=project.env, check=True)


def test_the_index_lists_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)", (ROOT / "docs/README.md").read_text()))
    assert {page.name for page in ROOT.glob("docs/*.md")} - linked == {"README.md"}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.is_file() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []

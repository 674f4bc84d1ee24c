"""The package as users get it. Its dependencies are borrowed from the running environment, to save time."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import CHECKOUT, need

import likewise


def run(*command, cwd, status=0):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def pip(python, verb, *arguments, cwd):
    options = ["--no-deps", "--disable-pip-version-check"]
    if find_spec("hatchling"):  # then pip has nothing to fetch
        options += ["--no-index", "--no-build-isolation"]
    run(python, "-m", "pip", verb, *options, *arguments, cwd=cwd)


def as_wheel(source):
    pip(sys.executable, "wheel", "--wheel-dir", "dist", ".", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    return wheel


def as_git_url(source):
    need("git")
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]):
        run("git", *settings, *arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_the_installed_command_works(package, tmp_path):
    source, prefix = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(CHECKOUT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, source)
    venv.create(prefix, symlinks=True)
    (site_packages,) = prefix.glob("lib/*/site-packages")
    # A folder named in a .pth file has its own .pth files ignored, which keeps an editable checkout out.
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    python, command = prefix / "bin/python", prefix / "bin/likewise"
    pip(python, "install", "--ignore-installed", "--no-compile", package(source), cwd=tmp_path)
    shutil.rmtree(source)

    imported = Path(run(python, "-c", "import likewise; print(likewise.__file__)", cwd=tmp_path).strip())
    assert imported.parent.samefile(site_packages / "likewise")
    assert imported.with_name("py.typed").is_file()
    assert likewise.__version__ in run(command, "--version", cwd=tmp_path)

    (tmp_path / "likewise.toml").write_text('[ref]\ncommand = "echo old"\n[port]\ncommand = "echo new"\n')
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/greet.yaml").write_text("cases:\n  - {id: greet, argv: [world]}\n")
    results = json.loads(run(command, "run", "--json", "-", cwd=tmp_path, status=1))
    assert [(case["id"], case["status"]) for case in results["cases"]] == [("greet", "differs")]

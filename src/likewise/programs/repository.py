"""What git says of the repository that holds a project."""

import contextlib
from pathlib import Path

from likewise.core.errors import NotInstalled
from likewise.core.suite import Checkout
from likewise.programs.checkout import run_git


def git_folders(project: Path) -> list[Path]:
    """The folders that hold the history of the project's repository, if it has one."""
    found = [folder / ".git" for folder in (project, *project.parents) if (folder / ".git").exists()]
    with contextlib.suppress(NotInstalled):  # a worktree keeps its history elsewhere
        found += [project / run_git(project, "rev-parse", "--git-common-dir").removesuffix("\n")] if found else []
    return found


def ignored_paths(project: Path) -> list[str]:
    """The files and whole folders of the repository that git ignores, from its top."""
    words = ("--others", "--ignored", "--exclude-standard", "--directory", "--full-name", ":/")
    return [name.rstrip("/") for name in run_git(project, "ls-files", "-z", *words).split("\0") if name]


def paths_in_either(checkout: Checkout) -> set[str]:
    """The files and submodules of the commit and of the working tree, from the top, but for ignored ones."""
    then = run_git(checkout.repository, "ls-tree", "-rz", "--name-only", checkout.commit)
    now = run_git(checkout.repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return set((then + now).split("\0")) - {""}

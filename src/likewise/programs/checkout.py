"""The project as it was at a git revision, in a folder of the cache. The user's repository is only read."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Checkout, Side, Suite
from likewise.core.text import to_text
from likewise.programs.cache import DONE, cached_folder, filling

# Settings under which git would write to the repository, run its hooks, or leave files out.
_SETTINGS = ("core.splitIndex=false", "core.fsmonitor=false", "core.hooksPath=/dev/null", "core.sparseCheckout=false")
_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def check_out(project: Path, revision: str, *, purpose: object = (), restore: bool = True) -> Checkout:
    """The whole repository that holds `project`, at `revision`. Raises NotInstalled if that cannot be had here.

    Checkouts for one `purpose` share a folder, with what was built in it. `restore` undoes changes to tracked files.
    """
    repository = Path(run_git(project, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    try:
        commit = run_git(project, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
    except NotInstalled:
        raise NotInstalled("the repository has no such revision (a shallow clone may need `git fetch`)") from None
    tree = run_git(project, "rev-parse", f"{commit}^{{tree}}").strip()
    folder = cached_folder("checkouts", [str(repository), tree, purpose])
    top = folder / "files" / (repository.name or "root")
    root = top / project.resolve().relative_to(repository)
    with filling(folder):
        if restore or not (folder / DONE).exists():
            top.mkdir(parents=True, exist_ok=True)
            _write_files(repository, commit, top, folder / "index")
            (folder / DONE).touch()
        root.mkdir(parents=True, exist_ok=True)  # a suite may be younger than the code that it tests
    return Checkout(root=root, top=top, repository=repository, commit=commit, tree=tree)


def equals_working_tree(checkout: Checkout) -> bool:
    """Whether every file that git tracks is now as it is in the checkout."""
    return not run_git(checkout.repository, "diff-index", "--patch", "--unified=0", checkout.commit, "--")


def checkout_of(side: Side, project: Path, *, restore: bool = False) -> Checkout | None:
    if not side.git:
        return None
    try:
        return check_out(project, side.git, purpose=side.build, restore=restore)
    except LikewiseError as error:
        raise type(error)(f"{side.place}: the {side.title} cannot be taken from {side.git}: {error}") from None


def root_of(side: Side, project: Path) -> Path:
    """The folder that the side's paths start from."""
    if side.root:
        return side.root
    checkout = checkout_of(side, project)
    return checkout.root if checkout else project


def seen_from_reference(suite: Suite) -> Suite:
    """The suite with the reference's folder as its root, for reading the reference's files. Store nothing in it."""
    if not suite.ref.git:
        return suite
    ref, port = (side._replace(git="", root=root_of(side, suite.root)) for side in (suite.ref, suite.port))
    return suite._replace(root=root_of(ref, suite.root), ref=ref, port=port)


def _write_files(repository: Path, commit: str, target: Path, index: Path) -> None:
    """Write a commit's files through an index of our own, and those of each submodule that the user has cloned."""
    options = ("--reset", "-u", "--no-recurse-submodules")
    run_git(repository, f"--work-tree={target}", "read-tree", *options, commit, GIT_INDEX_FILE=str(index))
    if not (target / ".gitmodules").exists():
        return
    for number, entry in enumerate(run_git(repository, "ls-tree", "-rz", commit).split("\0")):
        details, _, path = entry.partition("\t")
        if details.startswith("160000 ") and (repository / path / ".git").exists():
            _write_files(repository / path, details.split()[2], target / path, Path(f"{index}-{number}"))


def run_git(folder: Path, *words: str, **variables: str) -> str:
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS} | variables
    argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *words]
    try:
        done = subprocess.run(argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise NotInstalled(f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        raise NotInstalled("git says: " + to_text(done.stderr).strip().partition("\n")[0].removeprefix("fatal: "))
    return to_text(done.stdout)

"""The project as a revision had it, and the files that have changed since."""

import contextlib
import filecmp
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.project_files import STORE_FOLDER
from likewise.core.suite import Checkout, Suite
from likewise.core.text import some_of
from likewise.jobs.suites import open_config, open_suite
from likewise.programs.checkout import check_out, run_git
from likewise.programs.files import files_under
from likewise.programs.repository import ignored_paths, paths_in_either
from likewise.suite.discovery import Config

_BY_PRODUCTS = {"__pycache__", STORE_FOLDER}


class Revision(NamedTuple):
    """A revision's config and suite, whose paths are in `checkout`. `changed` has paths from the project's folder."""

    name: str
    checkout: Checkout
    config: Config
    suite: Suite | None
    changed: frozenset[str]

    def changed_under(self, path: str | Path) -> list[str]:
        """The changed files at or below a path from the project's folder."""
        path = os.path.normpath(path)
        return sorted(name for name in self.changed if name == path or name.startswith(f"{path}/"))

    def names_of(self, paths: Iterable[str | Path]) -> set[str]:
        """The paths from the project's folder of these files of the checkout."""
        return {os.path.relpath(path, self.checkout.root) for path in paths}


def open_revision(name: str, config: Path) -> Revision:
    project = config.parent
    try:
        lent = [path for path in ignored_paths(project) if _BY_PRODUCTS.isdisjoint(path.split("/"))]
        checkout = check_out(project, name, purpose=["against", lent])
        _lend(lent, checkout)
        if not (checkout.root / config.name).exists():
            raise LikewiseError(f"it has no {os.path.relpath(config, checkout.repository)}")
        then = open_config(checkout.root / config.name)
        suite = _with_its_own_head(open_suite(then), checkout) if then.has_sides else None
    except LikewiseError as error:
        raise LikewiseError(*(f"--against {name}: {problem}" for problem in error.problems)) from None
    changed = frozenset(os.path.relpath(checkout.repository / path, project) for path in _changed_files(checkout))
    return Revision(name=name, checkout=checkout, config=then, suite=suite, changed=changed)


def files_line(names: Iterable[str], title: str = "files") -> list[str]:
    """The change that these files are, if there are any."""
    return [f"{title}: {some_of(listed)}"] if (listed := sorted(names)) else []


def _with_its_own_head(suite: Suite, checkout: Checkout) -> Suite:
    """The suite with a reference such as `HEAD~1` counted from the revision, and not from today's commits."""
    if checkout.commit == run_git(checkout.repository, "rev-parse", "HEAD").strip():
        return suite
    revision = re.sub(r"^(HEAD|@)(?=$|[~^])", checkout.commit[:12], suite.ref.git)
    return suite._replace(ref=suite.ref._replace(git=revision))


def _lend(paths: list[str], checkout: Checkout) -> None:
    """Link what git ignores into the checkout. No revision has it, and its suite may need it: a `.venv`, say."""
    for path in paths:
        if not checkout.top.is_relative_to(checkout.repository / path):
            with contextlib.suppress(OSError):  # the revision has a file of its own there, or no such folder
                (checkout.top / path).symlink_to(checkout.repository / path)


def _changed_files(checkout: Checkout) -> Iterator[str]:
    """The files are read, since git's index can be told to overlook a change."""
    tops = checkout.top, checkout.repository
    tracked = set(run_git(checkout.repository, "ls-files", "-z").split("\0"))  # Python runs bytecode that is committed
    for path in paths_in_either(checkout):
        folders = [top for top in tops if (top / path).is_dir() and not (top / path).is_symlink()]  # a submodule
        inside = {os.path.relpath(file, top) for top in folders for file in files_under(top / path)}
        for name in inside or [path]:
            counts = name in tracked or _BY_PRODUCTS.isdisjoint(name.split("/"))
            if counts and not _are_alike(checkout.top / name, checkout.repository / name):
                yield name


def _are_alike(old: Path, new: Path) -> bool:
    try:
        if old.is_symlink() or new.is_symlink():
            return old.readlink() == new.readlink()
        if old.is_dir() or new.is_dir():
            return old.is_dir() and new.is_dir()
        return not (old.stat().st_mode ^ new.stat().st_mode) & stat.S_IXUSR and filecmp.cmp(old, new, shallow=False)
    except OSError:
        return False

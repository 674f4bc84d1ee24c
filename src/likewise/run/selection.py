"""Which cases of a suite to run."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from likewise.core.case import Case
from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.globs import has_wildcard
from likewise.core.suite import Suite
from likewise.storage.verdicts import Store


def select_cases(suite: Suite, files: Sequence[str], texts: Sequence[str], *, failed: bool) -> list[Case]:
    """Selecting nothing is an error: a run that compares nothing must not pass."""
    cases = _from_files(suite, files) if files else list(suite.cases)
    for text in texts:
        if not any(id_matches(case.id, text) for case in cases):
            raise LikewiseError(f"no cases match {text!r}{did_you_mean(text, [case.id for case in cases])}")
    cases = [case for case in cases if not texts or any(id_matches(case.id, text) for text in texts)]
    if failed:
        statuses = Store(suite.root).statuses()
        if not statuses:
            raise LikewiseError("no cases: --failed needs an earlier run; start with `likewise run`")
        cases = [case for case in cases if case.id in statuses and statuses[case.id].exit_status]
        if not cases:
            raise LikewiseError("no cases failed when they last ran; `likewise run` runs them all")
    return cases


def id_matches(id: str, text: str) -> bool:
    return (id == text or fnmatchcase(id, text)) if has_wildcard(text) else text in id


def _from_files(suite: Suite, files: Sequence[str]) -> list[Case]:
    real_paths = {file: Path(file).resolve() for file in {case.place.file for case in suite.cases}}
    chosen, problems = set(), []
    for given in files:
        within = Path(given).resolve()
        found = {file for file, path in real_paths.items() if path.is_relative_to(within)}
        if not found:
            cause = f"holds no cases of this suite; see `cases` in {os.path.relpath(suite.config or '.')}"
            problems.append(f"{given}: {cause if within.exists() else 'no such file'}{did_you_mean(given, real_paths)}")
        chosen |= found
    if problems:
        raise LikewiseError(*problems)
    return [case for case in suite.cases if case.place.file in chosen]

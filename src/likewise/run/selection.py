"""Which cases of a suite to run."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from likewise.core.case import Case
from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.globs import has_wildcard
from likewise.core.suite import Suite
from likewise.storage.verdicts import Store


def select_cases(suite: Suite, files: Sequence[str], texts: Sequence[str], *, failed: bool) -> list[Case]:
    """The cases that the options choose. Choosing none is an error: an empty run must not pass."""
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


def shard_of(id: str, count: int) -> int:
    """A case's shard, from 1. It depends on the id alone, so adding a case moves no other."""
    return int.from_bytes(hashlib.sha256(id.encode(errors="surrogatepass")).digest()[:8]) % count + 1


def cases_in_shard(cases: Iterable[Case], number: int, count: int) -> list[Case]:
    if not 1 <= number <= count:
        raise LikewiseError(f"there is no shard {number}/{count}: the first number is from 1 to the second")
    return [case for case in cases if shard_of(case.id, count) == number]

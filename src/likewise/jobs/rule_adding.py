"""Writing a hint's rule into the file of its case."""

from pathlib import Path
from typing import Any

import yaml

from likewise.core.atomic import locked, write_atomically
from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.verdict import Hint
from likewise.jobs.suites import open_suite
from likewise.suite.editing import with_keys


def add_rule(suite: Suite, case: Case, hint: Hint, why: str = "") -> list[str]:
    """Add the rule, or leave the file as it was. Returns the ids of the cases that it changed, as `each` makes many."""
    path = Path(case.place.file)
    with locked(suite.root):
        before = {one.id: digest_of(one) for one in open_suite(suite.config).cases}
        if before.get(case.id) != digest_of(case):
            raise LikewiseError(f"{case.id}: the case has changed since it ran; `likewise run` renews its verdict")
        original = path.read_bytes()
        try:
            text = original.decode()
        except UnicodeDecodeError:
            raise LikewiseError(f"{path}: is not UTF-8, and likewise would not save it as it was") from None
        write_atomically(path, [with_keys(text, path.suffix.lower(), case, _keys(hint, why), suite.limits).encode()])
        try:
            changed = [one.id for one in open_suite(suite.config).cases if digest_of(one) != before.get(one.id)]
            if case.id not in changed:
                raise LikewiseError(f"{case.place}: the rule would change nothing, since a step has its own")
        except BaseException:
            write_atomically(path, [original])
            raise
    return changed


def _keys(hint: Hint, why: str) -> dict[str, Any]:
    keys: dict[str, Any] = yaml.safe_load(hint.rule)
    if hint.is_mask:
        (mask,) = keys["normalize"]
        keys["normalize"] = [{"on": mask.pop(True), **mask, "why": why or mask["why"]}]  # PyYAML reads `on` as true
    return keys

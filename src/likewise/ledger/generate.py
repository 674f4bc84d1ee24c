"""The generated case file: its text, whether it is fresh, and writing it."""

import json
import os
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.project_files import checked_header
from likewise.core.settings import GenerateSettings
from likewise.core.suite import Suite
from likewise.core.text import read_user_text, visible
from likewise.ledger.flag_cases import FlagCase, flag_cases
from likewise.surface.parser import SAMPLE_FILES, Parser, flag_names

_FORMAT, _KIND = 1, "cases"
_ID_PREFIX = "generated/"


def output_of(suite: Suite) -> Path:
    settings = _settings(suite)
    if not settings.output.lower().endswith(".json"):
        raise LikewiseError(f"{settings.place.file}: generate.output: {settings.output} should end in .json")
    return suite.root / settings.output


def generated_cases(suite: Suite, parser: Parser) -> list[FlagCase]:
    """The parser's cases under their final ids, without those that `skip` names."""
    settings, seen, cases = _settings(suite), Counter[str](), []
    for case in flag_cases(parser):
        name = _ID_PREFIX + visible(case.id).replace(" ", "_")
        seen[name] += 1
        cases.append(case._replace(id=name if seen[name] == 1 else f"{name}~{seen[name]}"))
    ids = [case.id for case in cases]
    if unused := [glob for glob in settings.skip if not any(fnmatchcase(each, glob) for each in ids)]:
        where = f"{settings.place.file}: generate.skip"
        raise LikewiseError(*(f"{where}: {glob} matches no id{did_you_mean(glob, ids)}" for glob in unused))
    return [case for case in cases if not any(fnmatchcase(case.id, glob) for glob in settings.skip)]


def unclaimed_flags(parser: Parser) -> list[str]:
    """The flags that no case can reach, because no value was found for something that must come with them."""
    claimed = {flag for case in flag_cases(parser) for flag in case.flags}
    return [flag for flag in flag_names(parser) if flag not in claimed]


def generated_text(suite: Suite, parser: Parser) -> bytes:
    lines = ["{", f'  "format": {_FORMAT},', f'  "kind": "{_KIND}",']
    if defaults := dict(_settings(suite).defaults):
        way_back = os.path.relpath(suite.root, output_of(suite).parent)
        for key, value in defaults.items():
            if key == "stdin":
                defaults[key] = _rebased(value, way_back)
            elif key in ("files", "home_files"):
                defaults[key] = {path: _rebased(content, way_back) for path, content in value.items()}
        lines.append(f'  "defaults": {json.dumps(defaults)},')
    cases = ",\n".join(f"    {json.dumps(_entry(case))}" for case in generated_cases(suite, parser))
    return "\n".join([*lines, '  "cases": [', cases, "  ]", "}", ""]).encode()


def is_fresh(suite: Suite, parser: Parser) -> bool:
    path, text = output_of(suite), generated_text(suite, parser)
    return path.is_file() and read_user_text(path, os.path.relpath(path)) == text.decode()


def write_generated(suite: Suite, parser: Parser) -> bool:
    """Writes the file unless it is fresh, and returns whether it did."""
    if is_fresh(suite, parser):
        return False
    path = output_of(suite)
    if path.exists() and not _was_generated(path):
        raise LikewiseError(
            f"{os.path.relpath(path)}: holds something that likewise did not generate; move it, or set generate.output"
        )
    write_atomically(path, [generated_text(suite, parser)])
    return True


def _settings(suite: Suite) -> GenerateSettings:
    assert suite.generate
    return suite.generate


def _entry(case: FlagCase) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": case.id, "argv": case.argv}
    values = {word.rpartition("=")[2] for word in case.argv}
    if files := {name: content for name, content in SAMPLE_FILES.items() if name in values}:
        entry["files"] = files
    if case.flags:
        entry["symbols"] = [f"flag:{flag}#parse" for flag in case.flags]
    return entry


def _rebased(value: Any, way_back: str) -> Any:
    """The content with its `from` path moved to start at the output, the file that will hold it."""
    if isinstance(value, dict) and "from" in value:
        return value | {"from": os.path.join(way_back, value["from"])}
    return value


def _was_generated(path: Path) -> bool:
    shown = os.path.relpath(path)
    try:
        data = json.loads(read_user_text(path, shown)) if path.is_file() else {}
        if data["kind"] != _KIND:
            return False
        return all(case["id"].startswith(_ID_PREFIX) for case in checked_header(data, shown, _KIND, _FORMAT)["cases"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False

"""Coverage for other programs: as JSON, and as lcov."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from likewise.core.project_files import json_by_line
from likewise.core.text import to_bytes, visible
from likewise.coverage.proof import FileProof
from likewise.report.coverage_view import CoverageView

FORMAT = 1


def coverage_json(view: CoverageView) -> Iterator[bytes]:
    coverage = view.coverage
    return json_by_line(
        {
            "format": FORMAT,
            "kind": "coverage",
            "lines": coverage.lines._asdict(),
            "branches": coverage.branches._asdict() if coverage.branches.of else None,
            "doubts": view.doubts,
            "unknown_files": coverage.measurement.unmeasured,
            "unknown_cases": coverage.unknown,
            "vacuous_cases": coverage.vacuous,
            "blind_cases": coverage.blind,
            "files": {name: _file(file) for name, file in coverage.files.items()},
        }
    )


def _file(file: FileProof) -> dict[str, Any]:
    lines = {status: sorted(marks.lines) for status, marks in file.statuses.items()}
    return {**lines, "branches": {status: sorted(marks.branches) for status, marks in file.statuses.items()}}


def coverage_lcov(view: CoverageView) -> Iterator[bytes]:
    """A line's count is the number of cases that prove it, so a failing line counts as not covered."""
    yield b"TN:likewise\n"
    for name, file in view.coverage.files.items():
        yield to_bytes("".join(f"{row}\n" for row in _record(name, file, view.coverage.proving)))


def _record(name: str, file: FileProof, proving: set[str]) -> Iterator[str]:
    counts: dict[object, int] = defaultdict(int)
    for marks, ids in file.cases.items():
        number = len(proving.intersection(ids))
        for part in (*marks.lines, *marks.branches):
            counts[part] += number
    listed = file.proven.plus(file.failing, file.unreached)
    yield f"SF:{visible(name)}"
    yield from (f"DA:{line},{counts[line]}" for line in sorted(listed.lines))
    yield from (f"LF:{file.lines.of}", f"LH:{file.lines.proven}")
    for line, branches in groupby(sorted(listed.branches), key=lambda branch: branch[0]):
        for number, branch in enumerate(branches):
            yield f"BRDA:{line},0,{number},{counts[branch] if counts[line] else '-'}"
    if listed.branches:
        yield from (f"BRF:{file.branches.of}", f"BRH:{file.branches.proven}")
    yield "end_of_record"

"""What every report of coverage shows."""

from pathlib import Path
from typing import NamedTuple

from likewise.core.text import counted, some_of, to_text
from likewise.coverage.proof import Coverage, Share


class CoverageView(NamedTuple):
    """Coverage, the `paths` of its files on this machine, and the `doubts` that leave every line unproven."""

    coverage: Coverage
    paths: dict[str, Path]
    doubts: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return coverage_summary(self.coverage)

    def source(self, file: str) -> list[str]:
        """The file's lines as compilers count them; none where the reference is absent."""
        try:
            return [to_text(line).removeprefix("\ufeff") for line in self.paths[file].read_bytes().splitlines()]
        except OSError:
            return []


def coverage_summary(coverage: Coverage) -> str:
    lines, branches, unmeasured = coverage.lines, coverage.branches, coverage.measurement.unmeasured
    whose = "the measured" if unmeasured else "the reference's"
    parts = [f"{lines} of {whose} lines are proven ({lines.proven:,} of {lines.of:,})"]
    if branches.of:
        parts[0] += f", and {branches} of the branches"
    for unknown, noun in ((unmeasured, "file"), (coverage.unknown, "case")):
        if unknown:
            parts.append(f"no data on {counted(len(unknown), noun)}")
    return "; ".join(parts)


def coverage_table(coverage: Coverage) -> list[list[str]]:
    """A header, a row for each file, and the totals."""
    files = coverage.files
    counts = {name: [len(marks.lines) for marks in file.statuses.values()] for name, file in files.items()}
    rows = [["file", "lines", "proven", "failing", "unreached", "share", "branches"]]
    rows += [_row(name, counts[name], file.lines, file.branches) for name, file in files.items()]
    rows += [[name, *["-"] * 4, "unknown", "-"] for name in coverage.measurement.unmeasured]
    if len(files) > 1:
        totals = [sum(column) for column in zip(*counts.values(), strict=True)]
        rows.append(
            _row(
                "all measured" if coverage.measurement.unmeasured else "all", totals, coverage.lines, coverage.branches
            )
        )
    return rows if coverage.branches.of else [row[:-1] for row in rows]


def _row(name: str, counts: list[int], lines: Share, branches: Share) -> list[str]:
    figures = (f"{count:,}" for count in (lines.of, *counts))
    return [name, *figures, str(lines), f"{branches.proven:,} of {branches.of:,}"]


def coverage_remarks(view: CoverageView) -> list[str]:
    """Why cases prove less than one would expect."""
    coverage, by_cause = view.coverage, dict[str, list[str]]()
    causes = {id: f"unknown, as {cause}" for id, cause in coverage.unknown.items()}
    causes |= dict.fromkeys(coverage.vacuous, "vacuous, as a port that does nothing would pass, so no proof")
    causes |= {id: f"blind, as {cause}, so no proof" for id, cause in coverage.blind.items()}
    for id, cause in causes.items():
        by_cause.setdefault(cause, []).append(id)
    remarks = [f"no line is proven, as {doubt}" for doubt in view.doubts]
    remarks += [f"{some_of(ids)}: {cause}" for cause, ids in by_cause.items()]
    for file, lines, ids in coverage.proven_only_by(coverage.loose):
        where = f"{file}: {counted(len(lines), 'line')} from line {min(lines)}"
        remarks.append(f"{where}, proven only by cases that leave a result or stdout uncompared: {some_of(ids)}")
    return remarks

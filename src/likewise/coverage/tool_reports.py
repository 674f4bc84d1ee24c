"""Reading what gcov and the tools that speak lcov print. Both raise ValueError for what they cannot read."""

import json
import os
from collections import defaultdict
from pathlib import Path

from likewise.coverage.reach import Counts

GCOV = ("gcov", "--json-format", "--stdout", "--branch-probabilities")


def gcov_data(folder: Path) -> list[str]:
    """The data files under GCOV_PREFIX, each given a link to the notes that the compiler left beside its object."""
    found = sorted(folder.rglob("*.gcda"))
    for data in found:
        notes = data.with_suffix(".gcno")
        original = "/" / notes.relative_to(folder)
        if not original.is_file():
            raise ValueError(f"{original} is missing; the compiler writes it, and gcov needs it")
        notes.symlink_to(original)
    return list(map(str, found))


def read_gcov(text: str, root: str) -> dict[str, Counts]:
    files: dict[str, Counts] = defaultdict(Counts)
    try:
        for report in map(json.loads, filter(None, text.split("\n"))):
            for file in report["files"]:
                path = os.path.join(root, report.get("current_working_directory", ""), file["file"])
                counts = files[os.path.realpath(path)]
                for function in file["functions"]:
                    counts.function(function["start_line"], str(function["start_column"]), function["execution_count"])
                for line in file["lines"]:
                    counts.line(line["line_number"], line["count"])
                    for number, branch in enumerate(line["branches"]):
                        counts.branch(line["line_number"], str(number), branch["count"])
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"gcov did not print the JSON of GCC 9 or later ({error!r})") from None
    return files


def read_lcov(text: str, root: str) -> dict[str, Counts]:
    files: dict[str, Counts] = defaultdict(Counts)
    counts, starts = Counts(), dict[str, list[int]]()
    rows = [row.strip() for row in text.split("\n")]
    for number, row in enumerate(rows, 1):
        key, _, value = row.partition(":")
        try:
            if key == "SF":
                counts, starts = files[os.path.realpath(os.path.join(root, value))], {}
            else:
                _read_row(key, value.split(","), counts, starts)
        except (ValueError, IndexError):
            raise ValueError(f"line {number} of the report is not lcov: {row[:80]}") from None
    if rows.count("end_of_record") < sum(row.startswith("SF:") for row in rows):
        raise ValueError("the report is cut short: a file lacks its end_of_record")
    return files


def _read_row(key: str, fields: list[str], counts: Counts, starts: dict[str, list[int]]) -> None:
    """`starts` has the first lines of the file's functions by name, until their counts come."""
    if key == "DA":
        counts.line(int(fields[0]), float(fields[1]))
    elif key == "BRDA":
        counts.branch(int(fields[0]), ",".join(fields[1:-1]), 0 if fields[-1] == "-" else float(fields[-1]))
    elif key == "FN":
        name = ",".join(fields[2:] if fields[2:] and fields[1].isdigit() else fields[1:])  # a last line may come first
        starts.setdefault(name, []).append(int(fields[0]))
        counts.function(int(fields[0]), name, 0)
    elif key == "FNDA" and starts.get(name := ",".join(fields[1:])):
        counts.function(starts[name].pop(0), name, float(fields[0]))

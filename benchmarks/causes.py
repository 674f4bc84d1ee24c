"""How much of a wall of failures the ten largest causes explain.

    python benchmarks/causes.py INPUTS REF PORT

Each folder holds the same files: as they were, as the reference left them, and as the port did.
"""

import sys
from pathlib import Path

from likewise.core.case import Case, Fixture, Step
from likewise.core.errors import Place
from likewise.core.results import CaseResult
from likewise.core.verdict import Difference, Status, Verdict
from likewise.explain.groups import causes_of, group_of
from likewise.report.causes import ranked


def result_of(source: Path, ref: bytes, port: bytes) -> CaseResult:
    path = f"cwd/{source.name}"
    case = Case(source.name, Place(""), (Step(fixtures=(Fixture(path, content=source.read_bytes()),)),))
    difference = Difference("files", path=path, ref=ref, port=port)
    verdict = Verdict(Status.DIFFERS, (difference._replace(causes=causes_of(difference, case)),))
    return CaseResult(case, "", verdict._replace(group=group_of(verdict, case)))


def main() -> None:
    inputs, ref, port = map(Path, sys.argv[1:])
    files = [
        (path, (ref / path.name).read_bytes(), (port / path.name).read_bytes()) for path in sorted(inputs.iterdir())
    ]
    results = [result_of(path, old, new) for path, old, new in files if old != new]
    groups = ranked(results)
    print(f"{len(results)} of {len(files)} files differ, for {len(groups)} causes")
    for count, group in enumerate(groups[:10], 1):
        mended = {each.cause.id for each in groups[:count]}
        freed = sum(all(cause.id in mended for cause in result.verdict.causes) for result in results)
        print(f"{freed:5} freed so far  {group.title}")
    print(f"{sum(any(cause.vague for cause in each.verdict.causes) for each in results)} files have a vague cause")


if __name__ == "__main__":
    main()

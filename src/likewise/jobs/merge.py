"""From the results of every shard to those of one whole run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.atomic import write_atomically
from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.project_files import read_stored
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Program, Suite
from likewise.core.text import counted, some_of
from likewise.core.verdict import Status, Verdict
from likewise.run.guards.cases import with_findings
from likewise.run.guards.staleness import changed_checkout, changed_recordings
from likewise.run.selection import shard_of
from likewise.storage.results import FORMAT, results_json_with, terms_of
from likewise.storage.verdicts import Store

_MOST_MISSING_NAMED = 10


class Merged(NamedTuple):
    """A whole run. `results` has what a summary needs, and the rest is as the shards wrote it."""

    results: Results
    entries: list[dict[str, Any]]
    sides: dict[str, Any]

    def json(self) -> Iterator[bytes]:
        return results_json_with(self.results, self.entries, self.sides)


class _ShardFile(NamedTuple):
    """One shard's results. `shared` must be alike in every shard; its keys are as a refusal names them."""

    name: str
    number: int
    of: int
    programs: tuple[Program, Program]
    shared: dict[str, object]
    cases: dict[str, tuple[CaseResult, dict[str, Any]]]
    data: dict[str, Any]


def merge_shards(suite: Suite, files: Sequence[str]) -> Merged:
    cases = {case.id: (case, digest_of(case)) for case in suite.cases}
    terms = {"suite": digest_of([digest for _, digest in cases.values()]), **terms_of(suite)}
    shards = [_read(name, suite, cases, terms) for name in files]
    if problems := [*_disagreements(shards)] or [
        *_gaps_and_repeats(shards),
        *_filtered(shards, suite),
        *_outdated(shards[0], suite),
    ]:
        raise LikewiseError(*problems)
    found = {id: pair for shard in shards for id, pair in shard.cases.items()}
    results = Results(suite, *shards[0].programs, tuple(found[id][0] for id in cases), len(cases))
    undecided, warnings = (
        tuple(dict.fromkeys(line for shard in shards for line in shard.data.get(key, ())))
        for key in ("undecided", "warnings")
    )
    recordings = shards[0].data.get("recordings", "")
    results = with_findings(results._replace(undecided=undecided, warnings=warnings, recordings=recordings))
    merged = Merged(results, [found[id][1] for id in cases], shards[0].data["sides"])
    folder = Store(suite.root).made()
    write_atomically(folder / "results.json", merged.json())
    (folder / "times.json").unlink(missing_ok=True)  # they are an earlier run's
    return merged


def _read(name: str, suite: Suite, cases: dict[str, tuple[Case, str]], terms: dict[str, str]) -> _ShardFile:
    data = read_stored(Path(name), name, "results", FORMAT)
    try:
        if data["shard"] is None:
            raise LikewiseError(f"{name}: is not from a shard; `likewise run --shard I/N` makes one")
        number, count, extra = data["shard"]["index"], data["shard"]["count"], data["merge"]
        if not (type(number) is type(count) is int and 1 <= number <= count):
            raise ValueError(f"there is no shard {number}/{count}")
        if extra["interrupted"]:
            raise LikewiseError(f"{name}: shard {number}/{count} was interrupted; run it again")
        theirs = {"suite": data["suite"], **extra}
        for key, what in {
            "suite": "a different suite",
            "pins": "different pins",
            "config": "a different config",
        }.items():
            if theirs[key] != terms[key]:
                raise LikewiseError(f"{name}: was run with {what}, not as here; run and merge at one commit")
        ref, port = (
            Program(
                side, fingerprint=data["sides"][side.name]["fingerprint"], runtime=data["sides"][side.name]["runtime"]
            )
            for side in (suite.ref, suite.port)
        )
        shared: dict[str, object] = {"the number of shards": count, "the options": " ".join(extra["flags"]) or "none"}
        for stamp in ("fingerprint", "runtime"):
            shared |= {f"the {each.side.title}'s {stamp}": getattr(each, stamp) for each in (ref, port)}
        shared["the recordings"] = data.get("recordings") or "none"
        found = {each["id"]: (_result(each, *cases[each["id"]], extra), each) for each in data["cases"]}
        if len(found) < len(data["cases"]) or any(shard_of(id, count) != number for id in found):
            raise ValueError(f"its cases are not those of shard {number}/{count}")
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise LikewiseError(f"{name}: is damaged ({type(error).__name__}: {error}); run its shard again") from None
    return _ShardFile(name, number, count, programs=(ref, port), shared=shared, cases=found, data=data)


def _result(entry: dict[str, Any], case: Case, digest: str, extra: dict[str, Any]) -> CaseResult:
    if entry["digest"] != digest:
        raise ValueError(f"{case.id} has another digest")
    verdict = Verdict(
        Status(entry["status"]),
        reason=str(entry["reason"] or ""),
        used=frozenset(case.rules[at] for at in extra["used"].get(case.id, ())),
        # The first release's shards do not say how it failed, so none passes for failing like another.
        ref_failure=extra.get("ref_failures", {}).get(case.id, case.id) if entry["ref_failed"] else None,
        idle_tolerance=case.id in extra.get("idle_tolerance", ()),
    )
    return CaseResult(case, digest, verdict)


def _disagreements(shards: Sequence[_ShardFile]) -> Iterator[str]:
    first, *others = shards
    for shard in others:
        for what, value in shard.shared.items():
            if value != (other := first.shared[what]):
                yield f"{shard.name}: differs from {first.name} in {what}: {value!s:.40} against {other!s:.40}"
                break


def _gaps_and_repeats(shards: Sequence[_ShardFile]) -> Iterator[str]:
    count, seen = shards[0].of, dict[int, str]()
    for shard in shards:
        if shard.number in seen:
            yield f"{shard.name}: shard {shard.number}/{count} is repeated: {seen[shard.number]} has it too"
        seen.setdefault(shard.number, shard.name)
    for number in islice((each for each in range(1, count + 1) if each not in seen), _MOST_MISSING_NAMED):
        yield f"shard {number}/{count} is missing"
    if (more := count - len(seen) - _MOST_MISSING_NAMED) > 0:
        yield f"and {more:,} more"


def _outdated(shard: _ShardFile, suite: Suite) -> Iterator[str]:
    files = shard.data["merge"].get("files")  # the first release's shards have none
    for change in chain(() if files is None else changed_checkout(files, suite), changed_recordings(shard.data, suite)):
        yield f"the shards are not of this checkout: {change}; run and merge at one commit"


def _filtered(shards: Sequence[_ShardFile], suite: Suite) -> Iterator[str]:
    due = defaultdict(list)
    for case in suite.cases:
        due[shard_of(case.id, shards[0].of)].append(case.id)
    for shard in shards:
        if absent := [id for id in due[shard.number] if id not in shard.cases]:
            yield f"{shard.name}: was filtered, and lacks {counted(len(absent), 'case')} ({some_of(absent)})"

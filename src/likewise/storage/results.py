"""The results as JSON: the same bytes for the same inputs, with a line per case so that they diff well."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from likewise.core.atomic import write_atomically
from likewise.core.digest import digest_of
from likewise.core.project_files import json_by_line
from likewise.core.results import CaseResult, Cost, Results, Shard
from likewise.core.suite import Program, Suite
from likewise.programs.fingerprint import version_asked

FORMAT = 1


def results_json(results: Results) -> Iterator[bytes]:
    return results_json_with(results, map(_case, results.cases))


def results_json_with(
    results: Results, cases: Iterable[dict[str, Any]], sides: Mapping[str, Any] = {}
) -> Iterator[bytes]:
    """The results, with cases whose entries are already made. `sides` has what shards knew of the programs."""
    known = {result.case.id: result.digest for result in results.cases}
    head = {
        "format": FORMAT,
        "kind": "results",
        "complete": results.complete,
        "suite": digest_of([known.get(case.id) or digest_of(case) for case in results.suite.cases]),
        "shard": results.shard and {"index": results.shard.number, "count": results.shard.of},
        "sides": {each.side.name: _side(each) | sides.get(each.side.name, {}) for each in (results.ref, results.port)},
        **({"recordings": results.recordings} if results.recordings else {}),
        **({"reused": results.reused} if results.reused else {}),
        "exit_status": results.exit_status,
        "undecided": results.undecided,
        "warnings": results.warnings,
        "counts": results.counts,
        "suspect": [{"case": case, "why": rule.why} for case, rule in results.suspects],
        "orphan_pins": [pin.case for pin in results.orphan_pins],
    }
    if results.shard:
        head["merge"] = _for_merging(results, results.shard)
    return json_by_line(head, cases=cases)


def terms_of(suite: Suite) -> dict[str, str]:
    """Digests of what bears on verdicts, beside the cases and the programs."""
    return {"pins": digest_of(suite.pins), "config": digest_of([suite.ref, suite.port, suite.limits, suite.contain])}


def _for_merging(results: Results, shard: Shard) -> dict[str, Any]:
    """What `merge` needs besides. `used` has the positions, among each case's rules, of those that matched."""
    used = {
        result.case.id: [at for at, rule in enumerate(result.case.rules) if rule in result.verdict.used]
        for result in results.cases
        if result.verdict.used
    }
    verdicts = {result.case.id: result.verdict for result in results.cases}
    return {
        "interrupted": results.interrupted,
        "flags": shard.flags,
        **terms_of(results.suite),
        "used": used,
        "files": shard.files,
        "ref_failures": {id: each.ref_failure for id, each in verdicts.items() if each.ref_failure is not None},
        "idle_tolerance": [id for id, each in verdicts.items() if each.idle_tolerance],
    }


def save_results(results: Results, folder: Path) -> None:
    """Write the results, and the times, which vary from run to run and so have a file of their own."""
    suffix = "" if results.complete else "-partial"
    write_atomically(folder / f"results{suffix}.json", results_json(results))
    cases = {
        result.case.id: {"ref": _cost(result.costs[0]), "port": _cost(result.costs[1])} for result in results.cases
    }
    times = {"format": FORMAT, "kind": "times", "cases": cases}
    write_atomically(folder / f"times{suffix}.json", [json.dumps(times).encode(), b"\n"])


def last_seconds(folder: Path) -> dict[str, float]:
    """How long each case took when it last ran, as far as that can be read."""
    runs = []
    for path in (folder / "times.json", folder / "times-partial.json"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cases = json.loads(path.read_bytes())["cases"]
            seconds = {id: float(each["ref"]["seconds"] + each["port"]["seconds"]) for id, each in cases.items()}
            runs.append((path.stat().st_mtime_ns, seconds))
    return {id: took for _, seconds in sorted(runs, key=lambda run: run[0]) for id, took in seconds.items()}


def _cost(cost: Cost) -> dict[str, float]:
    return {
        "seconds": round(cost.seconds, 4),
        "megabytes" if cost.exact else "megabytes_at_most": round(cost.megabytes),
    }


def _side(program: Program) -> dict[str, Any]:
    side, environment = program.side, program.environment
    return {
        "command": side.command,
        **({"serve": side.server} if side.serve else {}),
        "build": side.build,
        "fingerprint": program.fingerprint,
        "runtime": program.runtime,
        **({"version": version_asked(side)} if side.version else {}),
        **({"commit": program.checkout.commit} if program.checkout else {}),
        **({"python": environment.python, "packages": environment.packages} if environment else {}),
    }


def _case(result: CaseResult) -> dict[str, Any]:
    case, verdict = result.case, result.verdict
    return {
        "id": case.id,
        "status": verdict.status,
        "digest": result.digest,
        "symbols": tuple(dict.fromkeys(case.symbols + verdict.symbols)),
        **({"requests": verdict.requests} if verdict.requests else {}),
        "tests": case.tests,
        "declared": verdict.declared and {"as": verdict.declared.kind, "why": verdict.declared.why},
        **({"passes": verdict.passes} if verdict.passes else {}),
        "pin": verdict.pin,
        **({"first_pin": verdict.first_pin} if verdict.first_pin else {}),
        "group": verdict.group and verdict.group.id,
        **({"causes": [cause.id for cause in verdict.causes]} if verdict.causes else {}),
        "ref_failed": verdict.ref_failure is not None,
        **({"no_proof": verdict.no_proof} if verdict.no_proof else {}),
        "reason": verdict.reason or None,
        "notes": verdict.notes,
        **({"details": verdict.details} if verdict.details else {}),
        "channels_off": case.channels_off,
        "differences": [
            {"channel": each.channel, "step": each.step, "path": each.path, "diff": each.text}
            for each in verdict.differences
        ],
    }

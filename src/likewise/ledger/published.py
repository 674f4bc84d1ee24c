"""The ledger as JSON, and what has changed since the one that was committed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.project_files import LEDGER_NAME, json_by_line, read_stored
from likewise.core.verdict import Status
from likewise.coverage.proof import Share
from likewise.ledger.ledger import Ledger, Line, Proof

FORMAT = 1
_ALL_LINES = "the reference"


class Committed(NamedTuple):
    """The published ledger. `shares` are of the lines of the whole reference, of each file and of each function."""

    statuses: dict[str, str] = {}
    passing: tuple[str, ...] = ()
    shares: dict[str, Share] = {}
    unmeasured: tuple[str, ...] = ()


class Change(NamedTuple):
    """A symbol's status before and now; None where it is not listed."""

    symbol: str
    before: str | None
    now: str | None

    def __str__(self) -> str:
        return f"{self.symbol}: {self.before or 'not listed'} -> {self.now or 'not listed'}"


def ledger_json(ledger: Ledger) -> Iterator[bytes]:
    return json_by_line(
        {
            "format": FORMAT,
            "kind": "ledger",
            "stale": bool(ledger.evidence.stale),
            "stale_because": ledger.evidence.stale,
            "fingerprints": {"ref": ledger.ref.fingerprint, "port": ledger.port.fingerprint},
            "doubts": ledger.doubts,
            "notes": [*ledger.doubts, *ledger.notes],
            "idle_waivers": [waiver.subject for waiver in ledger.idle_waivers],
            **_coverage(ledger),
        },
        symbols=map(_symbol, ledger.lines),
        passing=sorted(ledger.evidence.passing),
    )


def _coverage(ledger: Ledger) -> dict[str, Any]:
    if not (coverage := ledger.coverage):
        return {}
    files = {name: file.lines._asdict() for name, file in coverage.files.items()}
    return {"coverage": {"lines": coverage.lines._asdict(), "files": files, "unknown": coverage.measurement.unmeasured}}


def _symbol(line: Line) -> dict[str, Any]:
    lines = line.share._asdict() if line.share and line.share.of else None
    optional = {"parse_only": line.parse_only, "why": line.why, "lines": lines}
    extra = {key: value for key, value in optional.items() if value}
    return {"symbol": str(line.symbol), "status": line.status, "facets": line.facets, "cases": line.cases, **extra}


def read_committed(root: Path) -> Committed | None:
    path = root / LEDGER_NAME
    if not path.exists():
        return None
    data = read_stored(path, os.path.relpath(path), "ledger", FORMAT)
    try:
        statuses = {line["symbol"]: str(Proof(line["status"])) for line in data["symbols"]}
        committed = Committed(statuses, tuple(map(str, data["passing"])))
        if coverage := data.get("coverage"):
            functions = {line["symbol"]: line["lines"] for line in data["symbols"] if "lines" in line}
            found = {_ALL_LINES: coverage["lines"], **coverage["files"], **functions}
            shares = {name: Share(int(share["proven"]), int(share["of"])) for name, share in found.items()}
            committed = committed._replace(shares=shares, unmeasured=tuple(coverage["unknown"]))
        return committed
    except (KeyError, TypeError, ValueError) as error:
        raise LikewiseError(f"{os.path.relpath(path)}: is damaged ({error!r}); restore it from git") from None


def changes_since(committed: Committed, ledger: Ledger) -> list[Change]:
    now = {str(line.symbol): str(line.status) for line in ledger.lines}
    changes = (Change(name, committed.statuses.get(name), now.get(name)) for name in sorted(committed.statuses | now))
    return [change for change in changes if change.before != change.now]


def setbacks_since(committed: Committed, ledger: Ledger) -> list[str]:
    """What a ratchet forbids. A doubt about the evidence is among it; one about how much is proven is not."""
    lost = [str(change) for change in changes_since(committed, ledger) if change.before == Proof.VERIFIED]
    ids = {case.id for case in ledger.suite.cases}
    skipped = {id for id, outcome in ledger.evidence.outcomes.items() if outcome.status is Status.SKIPPED}
    known = {id for id, outcome in ledger.evidence.outcomes.items() if outcome.status is Status.KNOWN}
    return [
        *(f"all proof, as {doubt}" for doubt in ledger.evidence.doubts),
        *lost,
        *(f"the case {id} passed, and is gone" for id in committed.passing if id not in ids),
        *(f"the case {id} passed, and is skipped" for id in committed.passing if id in skipped),
        *(f"the case {id} passed, and is now a known difference" for id in committed.passing if id in known),
        *_fallen_shares(committed, ledger),
    ]


def share_has_moved(committed: Committed, ledger: Ledger) -> bool:
    """Whether the published share of lines is out of date. Within one percent it is not, as timing may move a line."""
    before, now = committed.shares.get(_ALL_LINES, Share()), ledger.coverage.lines if ledger.coverage else Share()
    if not (before.of and now.of):
        return before != now and not ledger.evidence.stale
    return abs(before.proven / before.of - now.proven / now.of) >= 0.01


def _fallen_shares(committed: Committed, ledger: Ledger) -> Iterator[str]:
    if not committed.shares:
        return
    if not (coverage := ledger.coverage):
        yield f"the proven lines of {_ALL_LINES}: {committed.shares[_ALL_LINES]} -> not measured"
        return
    shares = {_ALL_LINES: coverage.lines} | {name: file.lines for name, file in coverage.files.items()}
    shares |= {str(line.symbol): line.share for line in ledger.lines if line.share}
    for name, before in committed.shares.items():
        if (now := shares.get(name, Share())).is_below(before):
            yield f"the proven lines of {name}: {before} -> {now}"
    for file in sorted({*coverage.measurement.unmeasured} - {*committed.unmeasured, *committed.shares}):
        yield f"the share of proven lines, since the coverage of {file} is unknown"

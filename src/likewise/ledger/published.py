"""The ledger as JSON, and what has changed since the one that was committed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.project_files import LEDGER_NAME, json_by_line, read_stored
from likewise.core.verdict import Status
from likewise.ledger.ledger import Ledger, Line, Proof

FORMAT = 1


class Committed(NamedTuple):
    statuses: dict[str, str] = {}
    passing: tuple[str, ...] = ()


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
        },
        symbols=map(_symbol, ledger.lines),
        passing=sorted(ledger.evidence.passing),
    )


def _symbol(line: Line) -> dict[str, Any]:
    extra = {key: value for key, value in {"parse_only": line.parse_only, "why": line.why}.items() if value}
    return {"symbol": str(line.symbol), "status": line.status, "facets": line.facets, "cases": line.cases, **extra}


def read_committed(root: Path) -> Committed | None:
    path = root / LEDGER_NAME
    if not path.exists():
        return None
    data = read_stored(path, os.path.relpath(path), "ledger", FORMAT)
    try:
        statuses = {line["symbol"]: str(Proof(line["status"])) for line in data["symbols"]}
        return Committed(statuses, tuple(map(str, data["passing"])))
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
    return [
        *(f"all proof, as {doubt}" for doubt in ledger.evidence.doubts),
        *lost,
        *(f"the case {id} passed, and is gone" for id in committed.passing if id not in ids),
        *(f"the case {id} passed, and is skipped" for id in committed.passing if id in skipped),
    ]

"""What an audit tells."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from likewise.core.case import Case
from likewise.core.project_files import json_by_line

FindingKind = Literal["vacuous", "noisy", "broad-mask", "broad-tolerance", "idle-flag", "idle-claim"]


class Remark(NamedTuple):
    """A finding, a `note` on what could not be told, or the `error` that kept a case from being audited."""

    kind: FindingKind | Literal["note", "error"]
    detail: str


class Audit(NamedTuple):
    """Each case's remarks, and why any answer passes the `blind` ones, which by itself is no finding."""

    cases: list[tuple[Case, list[Remark]]]
    blind: dict[str, str] = {}

    @property
    def findings(self) -> list[tuple[Case, Remark]]:
        return self.of_kind(*get_args(FindingKind))

    def of_kind(self, *kinds: str) -> list[tuple[Case, Remark]]:
        return [(case, remark) for case, remarks in self.cases for remark in remarks if remark.kind in kinds]

    @property
    def exit_status(self) -> int:
        return 2 if self.of_kind("error") or not self.cases else 1 if self.findings else 0


def audit_json(audit: Audit) -> Iterator[bytes]:
    return json_by_line(
        {"format": 1, "kind": "audit"},
        findings=({"case": case.id, "kind": found.kind, "detail": found.detail} for case, found in audit.findings),
        errors=({"case": case.id, "detail": error.detail} for case, error in audit.of_kind("error")),
        notes=({"case": case.id, "detail": note.detail} for case, note in audit.of_kind("note")),
    )

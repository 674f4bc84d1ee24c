"""Keeping the values of `secret_env` out of all that is stored or shown."""

import json
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from likewise.core.case import Case
from likewise.core.observation import Observation
from likewise.core.text import to_bytes
from likewise.core.verdict import Difference, Verdict
from likewise.judge.verdict import judge
from likewise.observe.substitution import Substitution

_SHORTEST_SECRET_LINE = 8
_HIDDEN_REASON = "the cause lies in a secret's value, and is not shown"


def redaction(secrets: Mapping[str, str]) -> Substitution | None:
    """Also covers the spellings that a value takes in JSON, in a URL and on a terminal, and its longer lines."""
    names: dict[bytes, str] = {}
    for name, value in sorted(secrets.items()):
        spellings = {
            "": value,
            ":json": json.dumps(value, ensure_ascii=False)[1:-1],
            ":ascii-json": json.dumps(value)[1:-1],
            ":crlf": value.replace("\n", "\r\n"),
            ":trimmed": value.strip(),
            ":url": quote(to_bytes(value), safe=""),
            ":url-path": quote(to_bytes(value)),
        }
        lines = enumerate(map(str.strip, value.split("\n")), 1)
        spellings |= {f":line-{number}": line for number, line in lines if len(line) >= _SHORTEST_SECRET_LINE}
        for suffix, spelling in spellings.items():
            if spelling:
                names.setdefault(to_bytes(spelling), f"secret:{name}{suffix}")
    return Substitution(names) if names else None


def redacted_verdict(
    verdict: Verdict, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]
) -> Verdict:
    """The status of the real observations, with the details of the redacted ones that are given.

    Redacting the details themselves would miss a secret that a mask or a parser has already altered.
    """
    shown = judge(case, ref_runs, port_runs)
    differences: list[Difference] = []
    for channel, step in dict.fromkeys((each.channel, each.step) for each in verdict.differences):
        details = [each for each in shown.differences if (each.channel, each.step) == (channel, step)]
        differences += details or [Difference(channel, step, summary="differs only where a secret is")]
    return verdict._replace(
        differences=tuple(differences),
        reason=shown.reason if shown.status == verdict.status else verdict.reason and _HIDDEN_REASON,
        pin=verdict.pin and (shown.pin or verdict.pin),
        notes=shown.notes,
        ref_failure=shown.ref_failure,
    )

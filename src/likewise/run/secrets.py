"""Keeping the values of `secret_env` out of all that is stored or shown."""

import binascii
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from likewise.core.case import Case
from likewise.core.observation import Observation
from likewise.core.text import to_bytes
from likewise.core.verdict import Difference, Verdict
from likewise.judge.verdict import judge
from likewise.observe.substitution import Substitution, naming, unnaming

_SHORTEST_PART = 8
_HIDDEN_REASON = "the cause lies in a secret's value, and is not shown"


class Redaction(NamedTuple):
    """`reveal` puts today's values into a recording, so that it is judged as a live run would be."""

    hide: Substitution
    reveal: Substitution


def redaction(secrets: Mapping[str, str]) -> Redaction | None:
    values = {
        f"secret:{name}{suffix}": to_bytes(spelling)
        for name, value in sorted(secrets.items())
        for suffix, spelling in _spellings(value).items()
        if spelling
    }
    return Redaction(naming(values), unnaming(values)) if values else None


def _spellings(value: str) -> dict[str, str]:
    """How a value reads in JSON, in a repr, in a URL, on a terminal and in base64, and its longer lines."""

    def in_json(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)[1:-1]

    data = to_bytes(value)
    spellings = {"": value, ":json": in_json(value), ":ascii-json": json.dumps(value)[1:-1], ":repr": repr(value)[1:-1]}
    spellings |= {f"{suffix}:json": in_json(spelling) for suffix, spelling in spellings.items() if suffix}
    spellings |= {":crlf": value.replace("\n", "\r\n"), ":trimmed": value.strip()}
    spellings |= {":url": quote(data, safe=""), ":url-path": quote(data)}
    parts = {f":line-{number}": line.strip() for number, line in enumerate(value.split("\n"), 1)}
    for skipped in range(3):  # base64 spells whole groups of three bytes, wherever the value starts
        groups = data[skipped : len(data) - (len(data) - skipped) % 3]
        parts[f":base64-{skipped}"] = binascii.b2a_base64(groups, newline=False).decode()
    return spellings | {suffix: part for suffix, part in parts.items() if len(part) >= _SHORTEST_PART}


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
        hidden=shown.hidden,
        ref_failure=shown.ref_failure,
    )

"""likewise.known.yaml: the differences that were accepted."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.core.atomic import locked, write_atomically
from likewise.core.declaration import KNOWN_KINDS, Declaration, Pin
from likewise.core.project_files import KNOWN_NAME
from likewise.core.suite import Limits
from likewise.core.text import read_user_text
from likewise.suite.formats.document import Document, Mistakes, Parsed, Spot, shown
from likewise.suite.formats.reading import read_document
from likewise.suite.schema.shapes import choice, list_of, or_null, table, text, typed, whole_number
from likewise.suite.schema.validate import Validator
from likewise.suite.schema.values import NAME, REASON

_FORMAT = 1
_COMMENT = "# Accepted differences, written by `likewise accept`. Delete an entry to withdraw it.\n"


def _digest(value: str) -> None:
    if not re.fullmatch(r"sha256:\w+", value):
        raise ValueError("should be a digest that `likewise accept` wrote")


_PIN = table(
    {
        "case": (NAME, "The case's id."),
        "as": (choice(KNOWN_KINDS), "The kind of difference."),
        "why": (REASON, "Why it is accepted."),
        "digest": (text(_digest), "Stands for both sides' values on the channels that differ."),
    },
    required=["case", "as", "why", "digest"],
)
_FILE = table(
    {
        "format": (whole_number(0), "The version of this layout."),
        "kind": (choice(["known"]), "What this file holds."),
        "known": (or_null(list_of(_PIN)), "The accepted differences."),
    },
    required=["format", "kind", "known"],
)


def load_pins(root: Path, limits: Limits, mistakes: Mistakes) -> dict[str, Pin]:
    path = root / KNOWN_NAME
    top = read_document(path, ".yaml", limits, mistakes) if os.path.lexists(path) else None
    if top is None or (data := top.document.parsed.data) is None:
        return {}
    if isinstance(data, dict) and typed(data.get("format", _FORMAT)) != _FORMAT:
        top.at("format").refuse(f"this is format {data['format']}, and this likewise reads format {_FORMAT}")
        return {}
    pins: dict[str, Pin] = {}
    for index, entry in enumerate(Validator(_FILE, "the file").sound_keys(data, top).get("known") or ()):
        spot, case = top.at("known", index), entry["case"]
        if case in pins:
            spot.refuse(f"repeated case {case} (first at {pins[case].declaration.place})")
        pins.setdefault(case, Pin(Declaration(entry["as"], entry["why"], spot.place), case, entry["digest"]))
    return pins


def save_pins(root: Path, pins: Sequence[Pin]) -> Path:
    """Adds each pin, or replaces the one of its case. The rest of the file stays as the user left it."""
    from likewise.suite.known_text import with_entries

    path = root / KNOWN_NAME
    mistakes = Mistakes()
    entries = {pin.case: _entry(pin) for pin in pins}
    validator = Validator(_PIN, "a pin")
    for entry in entries.values():
        validator.sound_keys(entry, Spot(Document(shown(path), root, Parsed(entry, lambda _: None), mistakes)))
    with locked(root):
        kept = {case: _entry(pin) for case, pin in load_pins(root, Limits(), mistakes).items()}
        mistakes.raise_any()
        before = read_user_text(path, shown(path)) if path.exists() else _COMMENT
        write_atomically(path, [with_entries(before, kept, entries, _FORMAT).encode()])
    return path


def _entry(pin: Pin) -> dict[str, Any]:
    return {"case": pin.case, "as": pin.declaration.kind, "why": pin.declaration.why, "digest": pin.digest}

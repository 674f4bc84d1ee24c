"""Editing the text of likewise.known.yaml in place, so that comments stay and branches merge."""

import contextlib
import re
from bisect import bisect
from typing import Any

import yaml

Entries = dict[str, dict[str, str]]  # by case


def with_entries(text: str, kept: Entries, new: Entries, format_number: int) -> str:
    """The text, which holds `kept`, with `new` as well. One that cannot be edited is rewritten below its comments."""
    text += "" if text.endswith("\n") else "\n"
    wanted = kept | new
    with contextlib.suppress(yaml.YAMLError, LookupError):
        edited = _edit(text, kept, new)
        found = yaml.load(edited, yaml.BaseLoader)["known"]
        if len(found) == len(wanted) and all(entry in found for entry in wanted.values()):
            return edited
    blocks = "".join(_block(wanted[case], "  ") for case in sorted(wanted))
    return f"{_comments(text)}format: {format_number}\nkind: known\nknown:\n{blocks}"


def _edit(text: str, kept: Entries, new: Entries) -> str:
    listing = _members(yaml.compose(text, yaml.BaseLoader))["known"]
    if not kept or listing.flow_style:
        raise LookupError("no entries to stand beside")
    nodes = dict(zip(kept, listing.value, strict=True))
    edits: list[tuple[int, int, str]] = []
    cases = sorted(kept)
    for case in sorted(new):
        if case in kept:
            for key, node in _members(nodes[case]).items():
                if new[case][key] != kept[case][key]:
                    start = node.start_mark.index
                    edits.append(
                        (start, start + len(text[start : node.end_mark.index].rstrip()), _scalar(new[case][key]))
                    )
        else:
            # In the order of ids, so that two branches seldom add at the same line.
            later = bisect(cases, case)
            at = _start_of_entry(text, nodes[cases[later]]) if later < len(cases) else listing.end_mark.index
            edits.append((at, at, _block(new[case], " " * listing.start_mark.column)))
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text[done:start], replacement]
        done = end
    return "".join(pieces) + text[done:]


def _members(node: Any) -> dict[str, Any]:
    return {key.value: value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _start_of_entry(text: str, node: Any) -> int:
    """Where an entry starts, with the comments right above it."""
    start = text.rfind("\n", 0, node.start_mark.index) + 1
    while start and text[(above := text.rfind("\n", 0, start - 1) + 1) : start].lstrip(" ").startswith("#"):
        start = above
    return start


def _comments(text: str) -> str:
    between, done = [], 0
    for token in yaml.scan(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(token, yaml.ScalarToken):
            between.append(text[done : token.start_mark.index])
            done = token.end_mark.index
    return "".join(f"{comment}\n" for gap in [*between, text[done:]] for comment in re.findall("#.*", gap))


def _block(entry: dict[str, str], indent: str) -> str:
    return f"{indent}- " + f"{indent}  ".join(f"{key}: {_scalar(value)}\n" for key, value in entry.items())


def _scalar(value: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w./-]*(?:[ :][\w./-]+)*", value, re.ASCII) and yaml.safe_load(value) == value:
        return value
    return yaml.dump(value, default_style='"', allow_unicode=True, width=float("inf")).rstrip("\n")

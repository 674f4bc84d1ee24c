"""Adding keys to one case of a user's file, and leaving every other character as it is.

No parser here keeps comments, so the keys are tried at each likely place until the text parses to the right data.
"""

import copy
import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits
from likewise.suite.formats.document import KeyPath, Mistakes, Parsed
from likewise.suite.formats.reading import parse_as

_MOST_TRIES, _MOST_LINES = 400, 60


def with_keys(text: str, suffix: str, case: Case, keys: dict[str, Any], limits: Limits) -> str:
    """The text of the case's file with `keys` laid into the case. A list gains items, and no value is replaced."""

    def parse(text: str) -> Parsed:
        mistakes = Mistakes()
        parsed = parse_as(suffix, text.removeprefix("\ufeff").replace("\r\n", "\n"), case.place.file, limits, mistakes)
        mistakes.raise_any()
        return parsed

    before = parse(text)
    index = _index_of(case, before)
    wanted = copy.deepcopy(before.data)
    wanted["cases"][index] = copy.deepcopy(wanted["cases"][index])  # an alias must not change along with it
    path, container, addition = _gap(("cases", index), wanted["cases"][index], keys, case)
    is_last = index + 1 == len(wanted["cases"])
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    first = (before.line_of(path) or 1) - 1
    last = len(lines) if is_last else before.line_of(("cases", index + 1)) or len(lines)
    start, end = (sum(map(len, lines[:count])) for count in (first, last))
    drafts = _drafts(text, start, end, suffix, path, addition)
    read = parse(_flow(addition, suffix)).data if suffix in (".yaml", ".yml") else addition  # YAML's numbers stay text
    if isinstance(container, list):
        container.extend(read)
    else:
        container.update(read)
    for draft in islice(drafts, _MOST_TRIES):
        try:
            if parse(draft).data == wanted:
                return draft
        except LikewiseError:
            continue
    raise LikewiseError(f"{case.place}: the case is laid out in a way that likewise cannot add to")


def _index_of(case: Case, parsed: Parsed) -> int:
    entries = parsed.data.get("cases") if isinstance(parsed.data, dict) else None
    found = [
        index
        for index, entry in enumerate(entries or ())
        if isinstance(entry, dict)
        and (case.id == entry.get("id") or ("each" in entry and case.id.startswith(f"{entry.get('id')}/")))
    ]
    if not found:
        found = [index for index in range(len(entries or ())) if parsed.line_of(("cases", index)) == case.place.line]
    if len(found) != 1:
        raise LikewiseError(f"{case.place}: the case {case.id} cannot be told from the others there")
    return found[0]


def _gap(path: KeyPath, container: Any, addition: Any, case: Case) -> tuple[KeyPath, Any, Any]:
    """The deepest table or list that exists along the keys, with its path and what it is to gain."""
    if isinstance(container, list) and isinstance(addition, list):
        return path, container, addition
    if isinstance(container, dict) and isinstance(addition, dict) and len(path) < 4:
        ((key, value),) = addition.items()
        return _gap((*path, key), container[key], value, case) if key in container else (path, container, addition)
    raise LikewiseError(f"{case.place}: the case sets {'.'.join(map(str, path[2:]))} already")


def _drafts(text: str, start: int, end: int, suffix: str, path: KeyPath, addition: Any) -> Iterator[str]:
    """The text with the addition at each place between `start` and `end` that might be the right one."""
    member, part = _flow(addition, suffix)[1:-1], text[start:end]
    newline = "\r\n" if "\r\n" in text else "\n"
    is_list = isinstance(addition, list)
    if suffix == ".toml" and is_list:
        header = "[[" + ".".join(key for key in path if isinstance(key, str)) + "]]"
        new_lines = [newline.join([header, *(_toml_pair(*pair) for pair in addition[0].items())])]
    elif suffix == ".toml":
        new_lines = [member, f"{path[-1]}.{member}"]
    elif suffix in (".yaml", ".yml"):
        starts = re.findall(r"(?m)^( *)- " if is_list else r"(?m)^( *(?:- +)?)[\w\"']", part)
        new_lines = [" " * width + ("- " if is_list else "") + member for width in sorted(set(map(len, starts)))[:4]]
    else:
        new_lines = []
    ends = [start + found.end() for found in re.finditer(r"(?m)^[ \t]*[^\s#][^\r\n]*", part)]
    for at in reversed(ends[-_MOST_LINES:]):
        for line in new_lines:
            yield text[:at] + newline + line + text[at:]
    for closer in reversed(list(re.finditer(r"\]" if is_list else r"\}", part))):
        at = start + len(part[: closer.start()].rstrip())
        yield text[:at] + {",": " ", "[": "", "{": ""}.get(text[at - 1], ", ") + member + text[at:]


def _flow(value: Any, suffix: str) -> str:
    if suffix in (".yaml", ".yml"):
        dumped = yaml.safe_dump(value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=sys.maxsize)
        return dumped.strip().replace("{'on': [", "{on: [")
    if suffix == ".toml" and isinstance(value, dict):
        return "{" + ", ".join(_toml_pair(*pair) for pair in value.items()) + "}"
    if suffix == ".toml" and isinstance(value, list):
        return "[" + ", ".join(_flow(item, suffix) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def _toml_pair(key: str, value: Any) -> str:
    return f"{key if key.isascii() and key.isidentifier() else json.dumps(key)} = {_flow(value, '.toml')}"

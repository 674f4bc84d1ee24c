"""The file of harvested cases, its fixtures, and the list of what earlier harvests wrote.

Cases are only ever added at the end, so the user's edits stay. The list is what keeps a case that they changed, moved
or removed from coming back.
"""

import json
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from likewise.core.atomic import write_atomically
from likewise.core.case import Case, Step
from likewise.core.content import MB, Content, read_content, sha256_of
from likewise.core.errors import LikewiseError
from likewise.core.project_files import json_by_line, read_stored
from likewise.core.suite import Limits
from likewise.core.text import read_user_text, to_text
from likewise.steps.http.filling import names_in
from likewise.storage.case_files import case_as_data, case_as_yaml
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.formats.json_text import parse_json
from likewise.suite.formats.yaml_text import parse_yaml

_HEADER = "# Written by `likewise harvest`, which only adds to it. Your edits stay.\nformat: 1\nkind: cases\ncases:\n"
_JSON_HEADER = '{"format": 1, "kind": "cases", "cases": [\n]}\n'
_LIST_HEADER = {"format": 1, "kind": "harvested"}
_LONGEST_INLINE = 1000
_LONGEST_INLINE_BINARY = 100


class CaseFile:
    """The case file at `path`. Raises LikewiseError if there is something there that cannot take harvested cases."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self.path, self._list, self._limits = path, list_beside(path), limits
        self._is_json = path.suffix.lower() == ".json"
        self._fixtures: dict[Path, Content] = {}
        if path.suffix.lower() not in (".yaml", ".yml", ".json"):
            raise LikewiseError(f"{shown(path)}: harvested cases are saved as .yaml or .json")
        listed = read_stored(self._list, shown(self._list), "harvested", 1) if os.path.lexists(self._list) else {}
        self._text, self.known = _JSON_HEADER if self._is_json else _HEADER, set[str]()
        if os.path.lexists(path):
            self._text = read_user_text(path, shown(path)).rstrip("\n") + "\n"
            self.known = set(map(str, listed.get("seen", ())))
            if not (listed or self._text.startswith(_HEADER.partition("\n")[0])):
                raise LikewiseError(f"{shown(path)}: was not written by harvest; name another file with --save")
        self.ids = self._ids_in(self._text)
        self._with([{"id": "another"}])  # refuses a file that could not take one more

    def add(self, cases: Sequence[Case], marks: Collection[str]) -> None:
        """Write new cases, and note the marks of their chains."""
        if cases:
            text = self._with([self._as_data(case) for case in cases])
            for path, content in self._fixtures.items():
                write_atomically(path, [read_content(content)])
            write_atomically(self.path, [text.encode()])
        if cases or (marks and self.path.exists()):
            write_atomically(self._list, json_by_line(_LIST_HEADER, seen=sorted({*self.known, *marks})))

    def _with(self, cases: Sequence[dict[str, Any]]) -> str:
        """The text with these cases at its end."""
        name, text = shown(self.path), (_json_with if self._is_json else _yaml_with)(self._text, cases)
        if len(text.encode()) > self._limits.max_case_file_mb * MB:
            raise LikewiseError(f"{name}: would be larger than limits.max_case_file_mb; pass --most")
        try:
            if self._ids_in(text) == self.ids + [case["id"] for case in cases]:
                return text
        except LikewiseError as refusal:
            if self._text in (_HEADER, _JSON_HEADER):
                raise refusal
        raise LikewiseError(f"{name}: does not end with its list of cases, so cannot take more; move that list last")

    def _ids_in(self, text: str) -> list[str]:
        mistakes = Mistakes()
        data = (parse_json if self._is_json else parse_yaml)(text, shown(self.path), self._limits, mistakes).data
        mistakes.raise_any()
        cases = data.get("cases") if isinstance(data, dict) else None
        return [case.get("id", "") for case in cases if isinstance(case, dict)] if isinstance(cases, list) else []

    def _as_data(self, case: Case) -> dict[str, Any]:
        """The case's keys, with large content in fixtures, and with the variables that all steps share said once."""
        env = case.steps[0].env if all(step.env == case.steps[0].env for step in case.steps) else {}
        data = case_as_data(case._replace(steps=tuple(step._replace(env={}) if env else step for step in case.steps)))
        for step, keys in zip(case.steps, data.get("steps", [data]), strict=True):
            self._move_out(step, keys)
        if not (case.steps[0].call or case.steps[0].request):
            data = {"id": case.id, "argv": []} | data if "steps" not in data else data
        return data | ({"env": env} if env else {})

    def _move_out(self, step: Step, keys: dict[str, Any]) -> None:
        """Replace the large content among a step's keys by `from` and a fixture."""
        if _is_large(step.stdin):
            keys["stdin"] = {"from": self._fixture("stdin", step.stdin)}
        if request := step.request:
            # Names are filled in only where they stand in the case itself.
            if _is_large(request.body) and not names_in(to_text(read_content(request.body))):
                keys["body"] = {"from": self._fixture("body", request.body)}
            for name, given in keys.get("form", {}).items():
                fields = [field for field in request.form or () if field.name == name]
                for field, data in zip(fields, given if isinstance(given, list) else [given], strict=True):
                    if field.filename is not None and _is_large(field.content):
                        others = {key: data[key] for key in ("filename", "type") if key in data}
                        data.clear()
                        data |= {"from": self._fixture(field.filename, field.content), **others}
        for fixture, name in zip(step.fixtures, keys.get("files", ()), strict=True):
            if fixture.kind == "file" and _is_large(fixture.content):
                mode = {} if fixture.mode == 0o644 else {"mode": f"{fixture.mode:03o}"}
                keys["files"][name] = {"from": self._fixture(fixture.path, fixture.content), **mode}

    def _fixture(self, name: str, content: Content) -> str:
        """The path of a file with this content, from the case file. One that the user has edited is left alone."""
        plain, digest = re.sub(r"[^\w.-]+", "_", os.path.basename(name), flags=re.ASCII)[-60:], sha256_of(content)
        for length in range(12, len(digest)):
            path = self.path.parent / "fixtures" / self.path.stem / f"{digest[:length]}-{plain}"
            if not os.path.lexists(path):
                self._fixtures[path] = content
                break
            if path.is_file() and content == path.read_bytes():
                break
        else:
            raise LikewiseError(f"{shown(path)}: exists already")
        return str(path.relative_to(self.path.parent))


def list_beside(path: Path) -> Path:
    """Where it is noted what was ever written to a case file."""
    return path.with_suffix(".json.seen" if path.suffix.lower() == ".json" else ".seen")


def _yaml_with(text: str, cases: Sequence[dict[str, Any]]) -> str:
    indent = next(iter(re.findall(r"(?m)^cases:.*\n(?:\s*(?:#.*)?\n)*( *)- ", text)), "  ")
    return text + re.sub(r"(?m)^  ", indent, "".join(map(case_as_yaml, cases)))


def _json_with(text: str, cases: Sequence[dict[str, Any]]) -> str:
    start, bracket, end = text.rpartition("]")
    lines = ",".join(f"\n {json.dumps(case, ensure_ascii=False)}" for case in cases)
    comma = "" if start.rstrip().endswith("[") else ","
    return f"{start.rstrip()}{comma}{lines}\n{bracket}{end}"


def _is_large(content: Content) -> bool:
    if not _LONGEST_INLINE_BINARY < len(content) <= _LONGEST_INLINE:
        return len(content) > _LONGEST_INLINE
    return not {"\0", "\ufffd"}.isdisjoint(read_content(content).decode(errors="replace"))

"""Cases back into the case format, and into a file."""

import json
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from likewise.core.atomic import write_atomically
from likewise.core.case import Case, Check, Compare, Step
from likewise.core.declaration import Declaration, Mask
from likewise.core.errors import LikewiseError
from likewise.core.project_files import CONFIG_NAME, json_by_line
from likewise.core.suite import Limits
from likewise.core.text import read_user_text
from likewise.suite.cases.fixtures import fixture_as_data, path_as_data
from likewise.suite.cases.http_stubs import http_stubs_as_data
from likewise.suite.cases.stubs import stubs_as_data
from likewise.suite.formats.arguments import json_text
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.schema.case_keys import CASE_FIELDS
from likewise.suite.schema.comparators import option_as_data
from likewise.suite.schema.shapes import changed_fields, written_fields
from likewise.table import TABLES, case_keys

Data = dict[str, Any]
CASES_HEADER = {"format": 1, "kind": "cases"}


def case_as_data(case: Case) -> Data:
    """A case's keys. They stand alone, but for the rules of the config's defaults, which would apply twice."""
    steps = list(map(step_as_data, case.steps))
    data = {
        "compare": _compare(case.compare),
        "normalize": [_mask(mask) for mask in case.masks if not _from_config(mask.declaration)],
        "checks": list(map(_check, case.checks)),
        "expected_fail": case.expected_fail and case.expected_fail.why,
    }
    return {
        "id": case.id,
        **(steps[0] if len(steps) == 1 and "compare" not in steps[0] else {"steps": steps}),
        **{key: value for key, value in data.items() if value},
        **written_fields(CASE_FIELDS, case),
    }


def case_as_yaml(data: Data) -> str:
    """An item of `cases`, with a line for each key and for each step."""
    lines = []
    for key, value in data.items():
        if key == "steps":
            lines += ["steps:", *(f"  - {_flow(step)}" for step in value)]
        else:
            lines.append(f"{key}: {_flow(value)}")
    return "  - " + "\n    ".join(lines) + "\n"


def write_cases(path: Path, cases: Sequence[Case], *, append: bool) -> None:
    """Save cases. With `append`, a file that exists gets those that it lacks, under ids that are free."""
    suffix, name = path.suffix.lower(), shown(path)
    if suffix not in (".yaml", ".yml", ".json"):
        raise LikewiseError(f"{name}: cases are saved as .yaml or .json")
    if path.exists() and not append:
        raise LikewiseError(f"{name}: exists already")
    document: Data = _read(path, suffix) if path.exists() else {**CASES_HEADER, "cases": []}
    old = document["cases"]
    new = _lacking(old, cases)
    if suffix == ".json":
        head = CASES_HEADER | {key: value for key, value in document.items() if key != "cases"}
        write_atomically(path, json_by_line(head, cases=old + new))
        return
    text = read_user_text(path, name).rstrip("\n") + "\n" if path.exists() else "format: 1\nkind: cases\ncases:\n"
    items = [line for line in text.partition("cases:\n")[2].split("\n") if line.strip() and line.lstrip()[0] != "#"]
    if "cases:\n" not in text or not all(line.startswith("  ") for line in items) or (items and items[0][2] != "-"):
        raise LikewiseError(
            f"{name}: does not end with an indented list of cases, so cannot take more; name a new file"
        )
    write_atomically(path, [(text + "".join(map(case_as_yaml, new))).encode()])


def _lacking(old: list[Data], cases: Sequence[Case]) -> list[Data]:
    """Those of the cases that are not among the old ones, whatever their ids, each under an id that is free."""
    known, taken, new = {json_text(one | {"id": ""}) for one in old}, {str(one.get("id")) for one in old}, []
    for data in map(case_as_data, cases):
        if json_text(json.loads(json.dumps(data)) | {"id": ""}) not in known:
            ids = chain([data["id"]], (f"{data['id']}.{number}" for number in count(2)))
            new.append(data | {"id": next(id for id in ids if id not in taken)})
            taken.add(new[-1]["id"])
    return new


def _read(path: Path, suffix: str) -> Data:
    from likewise.suite.formats.reading import read_document

    mistakes = Mistakes()
    top = read_document(path, suffix, Limits(), mistakes)
    if top is None:
        raise mistakes.as_error()
    data = top.document.parsed.data
    cases = (data["cases"] or []) if isinstance(data, dict) and "cases" in data else None
    if not (isinstance(cases, list) and all(isinstance(case, dict) for case in cases)):
        raise LikewiseError(f"{shown(path)}: is not a case file, and would be overwritten")
    return {**data, "cases": cases}


def _flow(value: object) -> str:
    """JSON, with the escapes that YAML needs besides."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def _from_config(rule: Declaration) -> bool:
    return rule.shared and rule.place.file.endswith(CONFIG_NAME)


def step_as_data(step: Step) -> Data:
    data = TABLES.kind_of(step).write(step) | changed_fields(step, "env", "timeout", "by")
    for fixture in step.fixtures:
        root, _, name = fixture.path.partition("/")
        data.setdefault("files" if root == "cwd" else "home_files", {})[path_as_data(name or ".")] = fixture_as_data(
            fixture
        )
    if step.stubs:
        data["stubs"] = stubs_as_data(step.stubs)
    if step.http_stubs:
        data["http_stubs"] = http_stubs_as_data(step.http_stubs)
    if step.compare:
        data["compare"] = _own_compare(step.compare)
    return data


def _compare(compare: Compare) -> Data:
    ignores = [ignore for ignore in compare.ignore if not _from_config(ignore.declaration)]
    more = {
        "tolerance": option_as_data(compare.tolerance),
        "ignore": [{ignore.what: ignore.target, "why": ignore.declaration.why} for ignore in ignores],
    }
    return written_fields(case_keys().compare, compare) | {key: value for key, value in more.items() if value}


def _own_compare(own: Data) -> Data:
    """A step's `compare`. A value at its default is written too, since the case's may be another."""
    fields = case_keys().compare
    data = {key: fields[key].write(value) for key, value in own.items() if key in fields}
    if "tolerance" in own:
        data["tolerance"] = option_as_data(own["tolerance"])
    return data | _compare(Compare(ignore=own.get("ignore", ())))


def _mask(mask: Mask) -> Data:
    rule = {"on": sorted(mask.on), "pattern": mask.pattern, "replace": mask.replace}
    return rule | changed_fields(mask, "numbered", "dotall") | {"why": mask.declaration.why}


def _check(check: Check) -> Data:
    value = {"value": check.value} if check.kind in ("exit", "sql", "status") else {}
    return {"kind": check.kind} | changed_fields(check, "step", "side", "pattern", "sql", "database", "op") | value

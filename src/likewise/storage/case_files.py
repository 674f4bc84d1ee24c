"""Cases back into the case format, and into a file."""

import json
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.core.atomic import write_atomically
from likewise.core.case import Case, Check, Comparator, Compare, Fixture, Step, Tolerance
from likewise.core.content import Content, read_content
from likewise.core.declaration import Declaration, Mask
from likewise.core.errors import LikewiseError
from likewise.core.file_names import CONFIG_NAME
from likewise.core.project_files import json_by_line
from likewise.core.suite import Limits
from likewise.core.text import read_user_text, to_text
from likewise.suite.formats.arguments import json_text
from likewise.suite.formats.document import Mistakes, shown

Data = dict[str, Any]
CASES_HEADER = {"format": 1, "kind": "cases"}
_PLAIN_FIELDS = ("doc", "symbols", "tests", "pass_env", "secret_env", "serial", "sampled", "attempts", "min_pass")


def case_as_data(case: Case) -> Data:
    """It stands alone, but for the rules of the config's defaults, which would apply twice."""
    steps = list(map(_step, case.steps))
    data = {
        "id": case.id,
        **(steps[0] if len(steps) == 1 else {"steps": steps}),
        "compare": _compare(case.compare),
        "normalize": [_mask(mask) for mask in case.masks if not _from_config(mask.declaration)],
        "checks": list(map(_check, case.checks)),
        "expected_fail": case.expected_fail and case.expected_fail.why,
        **_changed(case, *_PLAIN_FIELDS),
    }
    return {key: value for key, value in data.items() if value or key == "keys"}


def case_as_yaml(data: Data) -> str:
    """An item of `cases`, with a line for each key and for each step."""
    lines = []
    for key, value in data.items():
        lines += (
            [f"{key}:", *(f"  - {_flow(step)}" for step in value)] if key == "steps" else [f"{key}: {_flow(value)}"]
        )
    return "  - " + "\n    ".join(lines) + "\n"


def write_cases(path: Path, cases: Sequence[Case], *, append: bool) -> None:
    """With `append`, it adds those that an existing file lacks, under ids that are free. Without, it refuses one."""
    suffix, name = path.suffix.lower(), shown(path)
    if suffix not in (".yaml", ".yml", ".json"):
        raise LikewiseError(f"{name}: cases are saved as .yaml or .json")
    if path.exists() and not append:
        raise LikewiseError(f"{name}: exists already")
    document: Data = _read(path, suffix) if path.exists() else {**CASES_HEADER, "cases": []}
    old, new = document["cases"], list[Data]()
    for data in map(case_as_data, cases):
        if not any(json_text(json.loads(json.dumps(data)) | {"id": it.get("id")}) == json_text(it) for it in old):
            taken = {it.get("id") for it in old + new}
            ids = (data["id"] + f".{number}" * (number > 1) for number in range(1, len(taken) + 2))
            new.append(data | {"id": next(id for id in ids if id not in taken)})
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


def _changed(value: Any, *names: str) -> Data:
    return {name: getattr(value, name) for name in names if getattr(value, name) != value._field_defaults[name]}


def _from_config(rule: Declaration) -> bool:
    return rule.shared and rule.place.file.endswith(CONFIG_NAME)


def _step(step: Step) -> Data:
    data = _changed(step, "argv", "shell", "env", "timeout", "mode", "by")
    if step.argv:
        data["argv"] = list(step.argv)
    if call := step.call:
        given = {"args": json.loads(call.args), "kwargs": json.loads(call.kwargs), "keep": call.keep}
        data |= {"call": call.name} | {key: value for key, value in given.items() if value}
    if step.stdin:
        data["stdin"] = _content(step.stdin)
    if step.keys is not None:
        data["keys"] = [{key.action: key.text} for key in step.keys]
    for fixture in step.fixtures:
        root, _, name = fixture.path.partition("/")
        data.setdefault("files" if root == "cwd" else "home_files", {})[name or "."] = _fixture(fixture)
    return data


def _content(content: Content) -> str | Data:
    data = read_content(content)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": b64encode(data).decode()}


def _fixture(fixture: Fixture) -> str | Data:
    if fixture.kind == "link":
        return {"link": to_text(read_content(fixture.content))}
    given = {"dir": True} if fixture.kind == "dir" else _content(fixture.content)
    if fixture.mode == (0o755 if fixture.kind == "dir" else 0o644):
        return given
    return {**({"text": given} if isinstance(given, str) else given), "mode": f"{fixture.mode:03o}"}


def _compare(compare: Compare) -> Data:
    data = _changed(compare, "stdout", "stderr", "exit", "files", "databases", "result", "errors")
    for stream in data.keys() & {"stdout", "stderr"}:
        options = data[stream] and _comparator(data[stream])
        data[stream] = False if not options else options if len(options) > 1 else options["as"]
    if isinstance(compare.files, tuple):
        data["files"] = [glob._asdict() for glob in compare.files]
    ignores = [it for it in compare.ignore if not _from_config(it.declaration)]
    more = {
        "formats": [{"glob": it.glob, **_comparator(it.comparator)} for it in compare.formats],
        "tolerance": compare.tolerance and _option(compare.tolerance),
        "ignore": [{it.what: it.target, "why": it.declaration.why} for it in ignores],
    }
    return data | {key: value for key, value in more.items() if value}


def _comparator(comparator: Comparator) -> Data:
    options = {} if comparator.name == "screen" else comparator.options  # its size comes from the steps
    return {"as": comparator.name} | {name: _option(value) for name, value in options.items()}


def _option(value: object) -> object:
    return {"abs": float(value.abs), "rel": float(value.rel)} if isinstance(value, Tolerance) else value


def _mask(mask: Mask) -> Data:
    rule = {"on": sorted(mask.on), "pattern": mask.pattern, "replace": mask.replace}
    return rule | _changed(mask, "numbered", "dotall") | {"why": mask.declaration.why}


def _check(check: Check) -> Data:
    value = {"value": check.value} if check.kind in ("exit", "sql") else {}
    return {"kind": check.kind} | _changed(check, "step", "side", "pattern", "sql", "database", "op") | value

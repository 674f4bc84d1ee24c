"""Serves `file.py:function` as a probe: in one process, two versions would share their helper modules.

Run as `python -m likewise.rules.engines.function_probe FILE FUNCTION`. The first call is `load`, which gives the files
that the function came from, or the error that kept it from loading.
"""

import importlib.util
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from likewise.rules.canonical import CanonicalizationError
from likewise.rules.engines.builtin import engine_of
from likewise.rules.engines.probe import tagged, untagged, unusable_mutation
from likewise.rules.protocol import Event, Result


def main(file: Path, name: str) -> None:
    sys.tracebacklimit = 0
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(file.parent))
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        decide = engine_of(_load(file, name)).decide
        loaded: dict[str, Any] = {"value": _files_loaded_from(file.parent)}
    except (Exception, SystemExit) as error:
        loaded = {"error": {"type": type(error).__name__, "message": str(error)}}
    with open(os.environ["LIKEWISE_REPLY"], "w", buffering=1) as replies:
        for line in requests:
            request = json.loads(line, object_hook=untagged)
            reply = loaded if request["call"] == "load" else _reply(decide, Event(**request["args"][0]))
            replies.write(json.dumps(reply) + "\n")


def _load(file: Path, name: str) -> Any:
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    function: Any = module
    for part in name.split("."):
        function = getattr(function, part, None)
    if not callable(function):
        raise AttributeError(f"{file.name} has no function {name}")
    return function


def _files_loaded_from(folder: Path) -> list[str]:
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return sorted({file for file in files if isinstance(file, str) and Path(file).is_relative_to(folder)})


def _reply(decide: Callable[[Event], Result], event: Event) -> dict[str, Any]:
    try:
        result = decide(event)
    except CanonicalizationError as error:
        return {"fault": unusable_mutation(event, error)}
    if result.errors:
        kind, _, message = result.errors[0].partition(": ")
        return {"error": {"type": kind, "message": message}}
    return {"value": tagged({"admitted": result.admitted, "mutations": result.mutations, "reasons": result.reasons})}


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

"""The smoke layer: is a small fresh experiment wired as it was declared?"""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.text import read_user_text
from likewise.layers.findings import Gap, Layer, Unchecked
from likewise.layers.run_folders import ask_about_each, stays_inside, subfolders
from likewise.layers.tools import failure_of, tool
from likewise.layers.trysquare import read_transcript
from likewise.observe.helper import run_helper
from likewise.suite.sections.layer_settings import LayersSettings, SmokeSettings
from likewise.workers.pool import Pool

_NO_CLAIM = "this layer checks the wiring of a sample and makes no statistical claim"
_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")


class _Run(NamedTuple):
    """`thinking` is the declared level."""

    id: str
    folder: Path
    thinking: Any = None


class _Outcome(NamedTuple):
    """`doubts` say what could not be checked."""

    gaps: list[Gap]
    doubts: list[str]
    compared: bool = True


def smoke(settings: LayersSettings, pool: Pool) -> Layer:
    own = settings.smoke
    assert own is not None
    matrix = settings.folder / own.matrix
    try:
        if own.launch:
            _launch(own, settings.folder, pool)
        runs = _runs(own, matrix)
        if own.command:
            answers = ask_about_each([run.folder for run in runs], own.command, settings.folder, own.timeout, pool)
            gaps, outcomes = [], [_judge_criteria(run.id, answer) for run, answer in zip(runs, answers, strict=True)]
        else:
            gaps = _missing(matrix, own.outputs, "matrix", "output")
            outcomes = [_inspect(run, own) for run in runs]
    except OSError as error:
        raise LikewiseError(f"{own.place}: {error.filename} cannot be read: {error.strerror}") from None
    return Layer(
        "smoke",
        compared=sum(outcome.compared for outcome in outcomes),
        matched=sum(not outcome.gaps and not outcome.doubts for outcome in outcomes),
        gaps=(*gaps, *(gap for outcome in outcomes for gap in outcome.gaps)),
        unchecked=tuple(
            Unchecked(run.id, "; ".join(outcome.doubts))
            for run, outcome in zip(runs, outcomes, strict=True)
            if outcome.doubts
        ),
        notes=(_NO_CLAIM,),
    )


def _launch(own: SmokeSettings, root: Path, pool: Pool) -> None:
    matrix = root / own.matrix
    if os.path.lexists(matrix) and (not matrix.is_dir() or os.listdir(matrix)):
        raise LikewiseError(f"{own.place}: launch is refused: {own.matrix} is not empty; move it away, or drop launch")
    if failure := failure_of(pool.call(run_helper, tool(own.launch, root, own.launch_timeout))):
        raise LikewiseError(f"{own.place}: launch {failure}")


def _runs(own: SmokeSettings, matrix: Path) -> list[_Run]:
    if not matrix.is_dir():
        raise LikewiseError(f"{own.place}: the matrix {own.matrix} is not a folder")
    if own.command and not os.path.lexists(matrix / "state.json"):
        return [_Run(name, matrix / name) for name in subfolders(matrix)]
    shown = os.path.join(own.matrix, "state.json")
    state = _read_object(matrix / "state.json", shown)
    if not isinstance(entries := state.get("runs"), dict):
        raise LikewiseError(f"{shown}: runs must be an object that maps each run's id to its entry")
    groups = subfolders(matrix / "runs") if (matrix / "runs").is_dir() else []
    runs = []
    for name, entry in entries.items():
        if not stays_inside(name):
            raise LikewiseError(f"{shown}: the id {name!r} does not name a folder inside the matrix")
        cell = entry.get("cell", "" if own.command else None) if isinstance(entry, dict) else None
        if not isinstance(cell, str):
            raise LikewiseError(f"{shown}: run {name} has no cell")
        levels = [part for part in cell.split(" / ") if part in _LEVELS]
        # The harness respells a cell's name for its folder, so every folder is tried.
        homes = {matrix / "runs" / group / name for group in ("", cell, *groups) if not group or stays_inside(group)}
        found = sorted(filter(os.path.isdir, homes))
        found = [home for home in found if not any(home in other.parents for other in found)]
        if found[1:]:
            both = " and ".join(str(home.relative_to(matrix)) for home in found)
            raise LikewiseError(f"{shown}: run {name} has more than one folder: {both}")
        folder = found[0] if found else matrix / "runs" / name
        runs.append(_Run(name, folder, levels[-1] if levels else state.get("thinking")))
    return runs


def _read_object(path: Path, shown: str) -> dict[str, Any]:
    try:
        value = json.loads(read_user_text(path, shown))
    except (ValueError, RecursionError) as error:
        raise LikewiseError(f"{shown}: not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise LikewiseError(f"{shown}: not a JSON object")
    return value


def _missing(folder: Path, globs: tuple[str, ...], subject: str, kind: str) -> list[Gap]:
    return [Gap(subject, f"{kind}:{glob}", "present", "missing") for glob in globs if not find_files(folder, glob)]


def _inspect(run: _Run, own: SmokeSettings) -> _Outcome:
    outcome = _Outcome(_missing(run.folder, own.run_files, run.id, "file"), [])
    for check in (_check_transcript, _check_model):
        try:
            check(run, outcome)
        except LikewiseError as error:
            outcome.doubts.append(str(error))
    return outcome


def _check_transcript(run: _Run, outcome: _Outcome) -> None:
    figures, thinking = read_transcript(run.folder / "session")
    if figures["input"] <= 0 or figures["output"] <= 0:
        found = f"{figures['input']} in, {figures['output']} out"
        outcome.gaps.append(Gap(run.id, "tokens", "consumed", found))
    if run.thinking is None:
        outcome.doubts.append("neither its cell nor state.json declares a thinking level")
    elif thinking != run.thinking:
        outcome.gaps.append(Gap(run.id, "thinking", run.thinking, thinking))


def _check_model(run: _Run, outcome: _Outcome) -> None:
    configuration = _read_object(run.folder / "configuration.json", "configuration.json")
    pattern, answered = configuration.get("model"), configuration.get("model_id")
    name = pattern.split("/", 1)[-1].rsplit(":", 1)[0].strip().lower() if isinstance(pattern, str) else ""
    if not isinstance(answered, str) or not answered.strip():
        outcome.doubts.append("configuration.json has no model_id")
    elif not name:
        outcome.doubts.append("configuration.json names no model")
    elif name not in answered.lower():
        outcome.gaps.append(Gap(run.id, "model", pattern, answered))


def _judge_criteria(run: str, answer: dict[str, Any] | str) -> _Outcome:
    if isinstance(answer, str) or not answer:
        return _Outcome([], [str(answer or "the command printed no criteria")], compared=False)
    return _Outcome(
        [Gap(run, name, True, False) for name, holds in answer.items() if holds is False],
        [
            f"the command could not tell {name}" if holds is None else f"{name} is not true, false or null"
            for name, holds in answer.items()
            if not isinstance(holds, bool)
        ],
        compared=any(isinstance(holds, bool) for holds in answer.values()),
    )

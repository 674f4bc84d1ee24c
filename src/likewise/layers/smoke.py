"""The smoke layer: is a small fresh experiment wired as it was declared?"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.layers.findings import Answer, Gap, Layer, Unchecked
from likewise.layers.run_folders import ask_about_each, folder_of, read_object, stays_inside, subfolders
from likewise.layers.tools import stdout_of, tool
from likewise.layers.trysquare import WITHOUT_RESULT, consumed_tokens, read_transcript
from likewise.observe.helper import run_helper
from likewise.suite.sections.layer_settings import LayersSettings, SmokeSettings
from likewise.workers.pool import Pool

_NO_CLAIM = "this layer checks the wiring of a sample and makes no statistical claim"
_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
_Finding = Gap | str  # a text says what could not be checked


class _Run(NamedTuple):
    id: str
    folder: Path
    state: Any = None
    declared_level: Any = None


def smoke(settings: LayersSettings, pool: Pool) -> Layer:
    section = settings.smoke
    assert section
    matrix = settings.folder / section.matrix
    try:
        if section.launch:
            _launch(section, settings.folder, pool)
        complete, runs = _read_matrix(section, matrix)
        if section.command:
            folders = {run.id: run.folder for run in runs}
            answers = ask_about_each(folders, section.command, settings.folder, section.timeout, pool)
            found = {run: list(_judge_criteria(run, answer)) for run, answer in answers.items()}
            gaps, compared = [], sum(map(_has_a_criterion, answers.values()))
        else:
            gaps, compared = _missing(matrix, section.outputs, "matrix", "output"), len(runs)
            if complete is not True:
                gaps.append(Gap("matrix", "complete", published=True, recomputed=complete))
            found = {run.id: list(_inspect(run, section)) for run in runs}
    except OSError as error:
        raise LikewiseError(f"{section.place}: {error.filename} cannot be read: {error.strerror}") from None
    doubts = {run: [finding for finding in found[run] if isinstance(finding, str)] for run in found}
    return Layer(
        "smoke",
        compared=compared,
        matched=sum(not findings for findings in found.values()),
        gaps=(*gaps, *(finding for run in found for finding in found[run] if isinstance(finding, Gap))),
        unchecked=tuple(Unchecked(run, "; ".join(reasons)) for run, reasons in doubts.items() if reasons),
        notes=(_NO_CLAIM,),
    )


def _launch(section: SmokeSettings, root: Path, pool: Pool) -> None:
    matrix = root / section.matrix
    if os.path.lexists(matrix) and (not matrix.is_dir() or os.listdir(matrix)):
        raise LikewiseError(
            f"{section.place}: launch is refused: {section.matrix} is not empty; move it away, or drop launch"
        )
    try:
        stdout_of(pool.call(run_helper, tool(section.launch, root, section.launch_timeout)))
    except ValueError as error:
        raise LikewiseError(f"{section.place}: launch {error}") from None


def _read_matrix(section: SmokeSettings, matrix: Path) -> tuple[Any, list[_Run]]:
    """Whether the matrix says that it is complete, and its runs."""
    if not matrix.is_dir():
        raise LikewiseError(f"{section.place}: the matrix {section.matrix} is not a folder")
    if section.command and not os.path.lexists(matrix / "state.json"):
        return None, [_Run(name, matrix / name) for name in subfolders(matrix)]
    shown = os.path.join(section.matrix, "state.json")
    state = read_object(matrix / "state.json", shown)
    if not isinstance(entries := state.get("runs"), dict):
        raise LikewiseError(f"{shown}: runs must be an object that maps each run's id to its entry")
    runs = []
    for name, entry in entries.items():
        if not stays_inside(name):
            raise LikewiseError(f"{shown}: the id {name!r} does not name a folder inside the matrix")
        cell = entry.get("cell", "" if section.command else None) if isinstance(entry, dict) else None
        if not isinstance(cell, str):
            raise LikewiseError(f"{shown}: run {name} has no cell")
        levels = [part for part in cell.split(" / ") if part in _LEVELS]
        level = levels[-1] if levels else state.get("thinking")
        folder = folder_of(matrix / "runs", name, cell)
        runs.append(_Run(id=name, folder=folder, state=entry.get("state"), declared_level=level))
    return state.get("complete"), runs


def _missing(folder: Path, globs: tuple[str, ...], subject: str, kind: str) -> list[Gap]:
    absent = [glob for glob in globs if not find_files(folder, glob)]
    return [Gap(subject, f"{kind}:{glob}", published="present", recomputed="missing") for glob in absent]


def _inspect(run: _Run, section: SmokeSettings) -> Iterator[_Finding]:
    if run.state != "valid":
        yield Gap(run.id, "state", published="valid", recomputed=run.state)
    if run.state in WITHOUT_RESULT:
        return
    yield from _missing(run.folder, section.run_files, run.id, "file")
    for check in (_check_transcript, _check_model):
        try:
            yield from check(run)
        except LikewiseError as error:
            yield str(error)


def _check_transcript(run: _Run) -> Iterator[_Finding]:
    figures, thinking, *_ = read_transcript(run.folder / "session")
    if not consumed_tokens(figures):
        yield Gap(run.id, "tokens", published="consumed", recomputed=f"{figures['input']} in, {figures['output']} out")
    if run.declared_level is None:
        yield "neither its cell nor state.json declares a thinking level"
    elif thinking != run.declared_level:
        yield Gap(run.id, "thinking", published=run.declared_level, recomputed=thinking)


def _check_model(run: _Run) -> Iterator[_Finding]:
    configuration = read_object(run.folder / "configuration.json", "configuration.json")
    pattern, answered = configuration.get("model"), configuration.get("model_id")
    if not isinstance(answered, str) or not answered.strip():
        yield "configuration.json has no model_id"
    elif not isinstance(pattern, str) or not _bare(pattern):
        yield "configuration.json names no model"
    elif _bare(pattern) not in _bare(answered):
        yield Gap(run.id, "model", published=pattern, recomputed=answered)


def _bare(model: str) -> str:
    """A model's name without its providers and its suffixes."""
    return model.rpartition("/")[2].partition(":")[0].strip().lower()


def _has_a_criterion(answer: Answer) -> bool:
    return isinstance(answer, dict) and any(isinstance(holds, bool) for holds in answer.values())


def _judge_criteria(run: str, answer: Answer) -> Iterator[_Finding]:
    if isinstance(answer, str) or not answer:
        yield str(answer or "the command printed no criteria")
        return
    for name, holds in answer.items():
        if holds is False:
            yield Gap(run, name, published=True, recomputed=False)
        elif holds is not True:
            yield f"the command could not tell {name}" if holds is None else f"{name} is not true, false or null"

"""The rescore layer: each run's archived patch, judged again in a fresh clone."""

import json
import os
import re
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text import some_of
from likewise.layers.findings import Answer, Gap, Layer, unanswered
from likewise.layers.rows import Row, same_value
from likewise.layers.run_folders import folder_of, runs_of, stays_inside
from likewise.layers.tools import printed_object, stdout_of, tool
from likewise.layers.trysquare import archived_context, empty_run_notes, without_empty_runs
from likewise.observe.helper import Helper, run_helper
from likewise.observe.sandbox.workspace import Workspace
from likewise.suite.sections.layer_settings import LayersSettings, RescoreSettings
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost

Metrics = dict[str, Any]
_GIT = ("git", "-c", "core.autocrlf=false", "-c", f"core.hooksPath={os.devnull}")


def rescore(settings: LayersSettings, rows: list[Row], pool: Pool) -> Layer:
    section = settings.rescore
    assert section
    if not (settings.folder / section.archive).is_dir():
        raise LikewiseError(f"{section.place}: archive: {section.archive} is not a folder")
    rows, empty = without_empty_runs(rows)
    filled = {row.id for row in rows if row.get(section.metrics) is not None}
    # A run may never have been scored. If none was, the field is wrong, and `under` refuses it.
    published = {row.id: row.under(section.metrics) if row.id in filled or not filled else {} for row in rows}
    pool.call(partial(_try_cloning, settings.folder), section)
    scores = pool.map(partial(_score, settings.folder, section), [(row.id, row.cell) for row in rows], usable_cores())
    answers = {rows[at].id: score.reason if isinstance(score, Lost) else score for at, score in sorted(scores)}
    scored = {id: answer for id, answer in answers.items() if isinstance(answer, dict)}
    names = {name for metrics in (*published.values(), *scored.values()) for name in metrics}
    published, scored = ({id: _spread(metrics, names) for id, metrics in side.items()} for side in (published, scored))
    found = _compared(published, scored)
    return found._replace(unchecked=unanswered(answers), notes=(*found.notes, *empty_run_notes(empty)))


def _spread(metrics: Metrics, names: set[str]) -> Metrics:
    """The metrics with each object taken apart where `names` has its dotted parts, as the columns of a CSV are."""
    spread: Metrics = {}
    for name, value in metrics.items():
        if isinstance(value, dict) and any(other.startswith(f"{name}.") for other in names):
            spread |= _spread({f"{name}.{key}": part for key, part in value.items()}, names)
        else:
            spread[name] = value
    return spread


def _compared(published: dict[str, Metrics], scored: dict[str, Metrics]) -> Layer:
    named = dict.fromkeys(name for metrics in published.values() for name in metrics)
    returned = dict.fromkeys(name for metrics in scored.values() for name in metrics)
    in_scope = [name for name in named if name in returned]
    gaps = []
    for (id, metrics), name in product(scored.items(), in_scope):
        gap = Gap(id, name, published=published[id].get(name), recomputed=metrics.get(name))
        if name not in metrics:
            gaps.append(gap._replace(note="returned for other runs only"))
        elif not same_value(gap.published, gap.recomputed):
            gaps.append(gap)
    # Metrics that are null on both sides for every run prove nothing.
    shown = any(side[id].get(name) is not None for side in (published, scored) for id in scored for name in in_scope)
    compared = len(scored) if shown else 0
    unpublished = [name for name in returned if name not in named]
    return Layer(
        "rescore",
        compared=compared,
        matched=max(0, compared - len({gap.subject for gap in gaps})),
        gaps=tuple(gaps),
        out_of_scope=tuple(name for name in named if scored and name not in returned),
        notes=(f"returned, but never published: {some_of(unpublished)}",) if unpublished else (),
    )


def _try_cloning(folder: Path, workspace: Workspace, section: RescoreSettings) -> None:
    """Refuses a wrong repository or tag as one mistake, not one for each run."""
    try:
        _clone(workspace, folder, section)
    except ValueError as error:
        raise LikewiseError(f"{section.place}: {section.repo} cannot be cloned at {section.tag}: {error}") from None
    finally:
        workspace.renew(workspace.touched())


def _score(folder: Path, section: RescoreSettings, workspace: Workspace, run: tuple[str, str]) -> Answer:
    id, cell = run
    archived = folder_of(runs_of(folder / section.archive), id, cell) if stays_inside(id) else None
    if not archived or not os.path.isfile(archived / "diff.patch"):
        return "the archive has no diff.patch for it"
    try:
        _clone(workspace, folder, section)
        context = (
            archived_context(archived, Path(workspace.tmp)) | section.context | _starting_point(workspace, section)
        )
        touched = _apply(workspace, section, archived / "diff.patch")
        context |= {"repo": workspace.cwd, "id": id, "cell": cell, "touched": touched}
        Path(workspace.tmp, "context.json").write_text(json.dumps(context))
        return _validate(workspace, folder, section)
    except (ValueError, LikewiseError, OSError) as error:
        return str(error).replace(workspace.sandbox, "<sandbox>")
    finally:
        workspace.renew(workspace.touched())


def _clone(workspace: Workspace, folder: Path, section: RescoreSettings) -> None:
    """Makes a clone that shares no file with the user's repository, and has no remote to push to."""
    repository = str(folder / section.repo)
    _git(workspace, section, "clone", "-q", "--no-hardlinks", "--no-checkout", "-oorigin", repository, ".")
    _git(workspace, section, "checkout", "-q", "--detach", section.tag, "--")
    _git(workspace, section, "remote", "remove", "origin")


def _starting_point(workspace: Workspace, section: RescoreSettings) -> dict[str, Any]:
    """The context's keys about the tag: its files, and a checkout of it that the patch does not touch."""
    checkout = f"{workspace.tmp}/etalon"
    _git(workspace, section, "worktree", "add", "-q", "--detach", checkout)
    files = _paths(_git(workspace, section, "ls-tree", "-r", "--name-only", "-z", "HEAD"))
    return {"etalon": {"tag": section.tag, "checkout": checkout}, "files": files}


def _apply(workspace: Workspace, section: RescoreSettings, patch: Path) -> list[str]:
    """Applies a patch, and returns the paths that it touches."""
    if not patch.read_bytes().strip():
        return []
    try:
        _git(workspace, section, "apply", "--index", "--whitespace=nowarn", str(patch))
    except ValueError as error:
        raise ValueError(f"its patch does not apply: {error}") from None
    names = _git(workspace, section, "diff", "--cached", "--name-only", "--no-renames", "-z")
    _git(workspace, section, "reset", "-q")
    return _paths(names)


def _paths(listing: bytes) -> list[str]:
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]


def _validate(workspace: Workspace, folder: Path, section: RescoreSettings) -> Metrics:
    """What all the validators return. A metric that one names as `unjudged` is null, unless another judges it."""
    metrics: Metrics = {}
    unjudged: Metrics = {}
    for words in section.validators:
        helper = tool(words, folder, section.timeout, f"{workspace.tmp}/context.json")
        try:
            returned = printed_object(run_helper(workspace, helper._replace(cwd=workspace.cwd, env=_environment())))
            if not isinstance(returned.get("metrics"), dict):
                raise ValueError('did not print {"metrics": {…}}')
            if isinstance(returned.get("unjudged"), dict):
                unjudged |= dict.fromkeys(returned["unjudged"])
            for name, value in returned["metrics"].items():
                if not same_value(metrics.setdefault(name, value), value):
                    raise ValueError(f"contradicts an earlier one on {name}")
        except ValueError as error:
            raise ValueError(f"the validator `{' '.join(words)}` {error}") from None
    return unjudged | metrics


def _git(workspace: Workspace, section: RescoreSettings, *arguments: str) -> bytes:
    git = Helper(argv=(*_GIT, *arguments), cwd=workspace.cwd, env=_environment(), timeout=max(section.timeout, 300))
    return stdout_of(run_helper(workspace, git), prefix=f"git {arguments[0]} ")


def _environment() -> dict[str, str]:
    """The caller's environment without GIT_DIR and its like, which in a git hook point at the user's repository."""
    return {name: value for name, value in os.environ.items() if not re.match("GIT_(?!CONFIG)", name)}

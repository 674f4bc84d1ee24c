"""The keys of the config's `[layers]`, and how they become settings."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from likewise.core.declaration import Declaration
from likewise.suite.formats.document import Spot
from likewise.suite.schema import shapes
from likewise.suite.schema.shapes import Rows, Shape, checked, choice, list_of, mapping, number, one_of, table
from likewise.suite.schema.values import COMMAND, NAME, PATH, REASON, SANDBOX_PATH, TEXT, words_of
from likewise.suite.sections.layer_settings import (
    LAYER_NAMES,
    AggregateSettings,
    LayersSettings,
    Measure,
    RecountSettings,
    RescoreSettings,
    Resolution,
    SmokeSettings,
)

_MOST_DRAWS = 1_000_000
_OWN_CONTEXT = ("repo", "id", "cell", "touched", "etalon", "files")


def _can_be_computed(layer: dict[str, Any]) -> None:
    has_gaps = layer.keys() & {"baseline", "seed", "draws"}
    needed = ("baseline", "seed", "measures") if has_gaps else ("measures",)
    if missing := [key for key in needed if "command" not in layer and layer.get(key) in (None, {})]:
        plain = "; a table of plain values has no baseline, seed or draws" if "baseline" in missing else ""
        raise ValueError(f"needs {' and '.join(missing)}, or a command{plain}")
    plain_only = [kind for how in layer.get("measures", {}).values() for kind in how if kind in ("sd", "min", "max")]
    if has_gaps and plain_only:
        raise ValueError(f"cannot take {plain_only[0]} as a gap to a baseline; give a command that computes it")


def _conditions(valid: Any, start: str = "") -> Iterator[tuple[str, object]]:
    """Each field of `valid` with its value. TOML reads a dotted key as tables in tables."""
    if isinstance(valid, list):
        for item in valid:
            yield from _conditions({item: True} if isinstance(item, str) else item)
        return
    if not valid:
        raise ValueError("cannot hold an empty table")
    for key, value in valid.items():
        if isinstance(value, dict):
            yield from _conditions(value, f"{start}{key}.")
        elif isinstance(value, str | int | float):
            yield start + key, value
        else:
            raise ValueError(f"{start}{key} should be a text, a number, true or false")


def _adds_keys_only(context: dict[str, Any]) -> None:
    if taken := [key for key in _OWN_CONTEXT if key in context]:
        raise ValueError(f"cannot set {taken[0]}, which likewise fills in for each run")


def _few_enough(draws: int) -> None:
    if draws > _MOST_DRAWS:
        raise ValueError(f"should be at most {_MOST_DRAWS:,}")


def _no_option(tag: str) -> None:
    if tag.startswith("-"):
        raise ValueError("cannot start with -")


def _values_go_with_a_measure(entry: dict[str, Any]) -> None:
    has_values = "published" in entry or "recomputed" in entry
    both_may_be_absent = entry["layer"] in ("recount", "rescore")
    if (has_values and "measure" not in entry) or ("measure" in entry and not has_values and not both_may_be_absent):
        raise ValueError("needs measure with published and recomputed, or none of them for an unchecked run")


def _no_date(value: object) -> None:
    try:
        json.dumps(value)
    except TypeError:
        raise ValueError("cannot hold a date or a time: put it in quotes") from None


def _not_empty(given: dict[str, Any]) -> None:
    if not given:
        raise ValueError("should not be empty")


_VALUE = checked(shapes.ANYTHING, _no_date)
_TIMEOUT: Rows = {"timeout": (number(gt=0), "Seconds that each run of a command may take; 300 if left out.")}
_TOOL: Rows = {"command": (COMMAND, "Your own tool, in place of the built-in computation."), **_TIMEOUT}
_FORMAT: Rows = {"format": (choice(["trysquare"]), "The layout of the files."), **_TOOL}
_ARCHIVE: Rows = {"archive": (PATH, "A folder with a folder for each run: <id> or <cell>/<id>.")}
_MEASURE: Rows = {
    **{kind: (NAME, f"A field whose {kind} is taken.") for kind in ("median", "mean", "sum", "min", "max")},
    "sd": (NAME, "A field whose sample standard deviation is taken."),
    "count": (NAME, "A field. The rows in which it is filled, and not false, are counted."),
    "rate": (NAME, "A field that is true or false."),
}
_WANTED = mapping(NAME, shapes.ANYTHING)
_CONDITION = shapes.either("a field, or a table such as {field = value}", text=NAME, table=_WANTED)
_VALID = shapes.either("a list of fields, or a table such as {field = value}", list=list_of(_CONDITION), table=_WANTED)
_AGGREGATE: Rows = {
    "published": (PATH, "The published table: cell, then measure, then text."),
    "baseline": (TEXT, "The cell that the others are compared with. Left out, the table holds plain values."),
    "valid": (
        checked(_VALID, lambda valid: list(_conditions(valid))),
        "What a row needs in order to count: fields that are true, or {field = value}.",
    ),
    "seed": (shapes.whole_number(0), "The seed of each interval."),
    "draws": (checked(shapes.whole_number(1), _few_enough), "Resamples for each interval; 10,000 if left out."),
    "measures": (mapping(NAME, checked(table(_MEASURE), one_of(*_MEASURE))), "The table's columns."),
    "missing": (list_of(TEXT), 'Values such as "NA", or "" for a blank, that leave a row out of a measure.'),
    "rounded": (shapes.FLAG, "Rounds each number that the command prints as its published entry is rounded."),
    **_TOOL,
}
_RECOUNT: Rows = {
    **_ARCHIVE,
    "figures": (checked(mapping(NAME, NAME), _not_empty), "For each figure, the field that holds it in the rows."),
    **_FORMAT,
}
_RESCORE: Rows = {
    **_ARCHIVE,
    "repo": (PATH, "The git repository that the runs changed."),
    "tag": (checked(NAME, _no_option), "The tag or commit that they started from."),
    "validators": (list_of(COMMAND, 1), "Commands that get the path of a context.json and print metrics."),
    "metrics": (NAME, "The field that holds a row's published metrics."),
    "context": (checked(mapping(NAME, _VALUE), _adds_keys_only), "More keys for the validators' context.json."),
    **_TIMEOUT,
}
_SMOKE: Rows = {
    "matrix": (PATH, "The folder of a small fresh experiment."),
    "launch": (COMMAND, "Makes that experiment first."),
    "launch_timeout": (number(gt=0), "Seconds that the launch may take; 3,600 if left out."),
    "outputs": (list_of(SANDBOX_PATH), "Files that the experiment must have."),
    "run_files": (list_of(SANDBOX_PATH), "Globs that each run must match."),
    **_FORMAT,
}
_RESOLVED: Rows = {
    "layer": (choice(LAYER_NAMES), "The layer that has the gap."),
    "run": (NAME, "The run's id."),
    "cell": (TEXT, "The cell, for aggregate."),
    "measure": (NAME, "The measure. Left out, the entry is about an unchecked run."),
    "published": (_VALUE, "The published value; left out if there is none."),
    "recomputed": (_VALUE, "The recomputed value; left out if there is none."),
    "as": (choice(["ref-bug", "artefact"]), "ref-bug if the published value was wrong; artefact if out of scope."),
    "why": (REASON, "What the material shows."),
}
_LAYERS: dict[str, Shape] = {
    "aggregate": checked(table(_AGGREGATE, ["published"]), _can_be_computed),
    "recount": checked(table(_RECOUNT, ["archive", "figures"]), one_of("format", "command")),
    "rescore": table(_RESCORE, _RESCORE.keys() - {"timeout", "context"}),
    "smoke": checked(table(_SMOKE, ["matrix"]), one_of("format", "command")),
}
_ENTRY = checked(table(_RESOLVED, ["layer", "as", "why"]), one_of("run", "cell"), _values_go_with_a_measure)
_TABLE: Rows = {
    "rows": (PATH, "The published records, one for each run: JSON, JSON Lines or CSV."),
    "id": (NAME, "The field that names a run; id if left out."),
    "cell": (
        shapes.either("a field, or a list of fields", text=NAME, list=list_of(NAME, 1)),
        "The field that names its cell, or several that do so together.",
    ),
    **{name: (shape, f"The {name} layer.") for name, shape in _LAYERS.items()},
    "resolved": (list_of(_ENTRY), "Gaps that are explained."),
}
LAYERS_ROWS: Rows = {"layers": (table(_TABLE), "Published results to recompute from their archive.")}

_TYPES = dict(zip(LAYER_NAMES, (AggregateSettings, RecountSettings, RescoreSettings, SmokeSettings), strict=True))
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "command": words_of,
    "launch": words_of,
    "validators": lambda commands: tuple(map(words_of, commands)),
    "measures": lambda measures: {name: Measure(*next(iter(how.items()))) for name, how in measures.items()},
    "valid": lambda valid: tuple(_conditions(valid)),
    **dict.fromkeys(("outputs", "run_files", "missing"), tuple),
}


def layers_settings(keys: dict[str, Any], spot: Spot) -> LayersSettings:
    fields: dict[str, Any] = {key: keys[key] for key in ("rows", "id", "cell") if key in keys}
    if isinstance(fields.get("cell"), list):
        fields["cell"] = tuple(fields["cell"])
    for name in keys.keys() & _TYPES:
        given = {key: _CONVERSIONS[key](value) if key in _CONVERSIONS else value for key, value in keys[name].items()}
        fields[name] = _TYPES[name](spot.at(name).place, **given)
    if not keys.keys() & _TYPES:
        spot.refuse(f"layers has no layer: add one of {', '.join(f'[layers.{name}]' for name in LAYER_NAMES)}")
    elif "rows" not in keys and keys.keys() & _TYPES != {"smoke"}:
        spot.refuse("layers needs the key rows")
    resolved = []
    for at, entry in enumerate(keys.get("resolved", ())):
        here, subject = spot.at("resolved", at), entry.get("run", entry.get("cell"))
        if entry["layer"] not in keys:
            here.refuse(f"there is no [layers.{entry['layer']}]")
        declaration = Declaration(entry["as"], entry["why"], here.place)
        values = {key: entry.get(key) for key in ("measure", "published", "recomputed")}
        resolved.append(Resolution(declaration=declaration, layer=entry["layer"], subject=subject, **values))
    return LayersSettings(folder=spot.document.folder, place=spot.place, **fields, resolved=tuple(resolved))

"""Layered parity on a terminal."""

import json

from likewise.core.text import counted
from likewise.layers.findings import Gap, Layer
from likewise.layers.job import LayersVerdict, LayerVerdict
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.suite.sections.layer_settings import Resolution

_MOST_LISTED = 50
STATUS_WORDS = ("agrees", "disagrees", "undecided")


def layers_summary(verdict: LayersVerdict) -> str:
    return ", ".join(f"{it.layer.name} {STATUS_WORDS[it.exit_status]}" for it in verdict.layers)


def layer_title(verdict: LayerVerdict) -> str:
    layer = verdict.layer
    unit = "table cell" if layer.name == "aggregate" else "run"
    parts = [
        f"{layer.matched:,} of {counted(layer.compared, unit)} match" if layer.compared else "nothing was compared"
    ]
    parts += [
        f"{len(items):,} {what}"
        for what, items in (("resolved", verdict.resolved), ("unchecked", layer.unchecked))
        if items
    ]
    return f"{layer.name}: {', '.join(parts)}"


def gap_table(layer: Layer) -> list[list[str]]:
    table = layer.table or {}
    measures = list(dict.fromkeys(name for row in table.values() for name in row))
    rows = [[cell, *(row[name].text if name in row else "" for name in measures)] for cell, row in table.items()]
    return [["cell", *measures], *rows] if rows else []


def findings(verdict: LayerVerdict) -> dict[str, list[str]]:
    layer = verdict.layer

    def declared(kind: str) -> list[str]:
        return [
            f"{_values(it, layer)} ({it.declaration.why})" for it in verdict.resolved if it.declaration.kind == kind
        ]

    return {
        "gaps": [_values(gap, layer) + f" ({gap.note})" * bool(gap.note) for gap in layer.gaps],
        "unchecked": [f"{run}: {reason}" for run, reason in layer.unchecked],
        "entries that excuse nothing": [
            f"{entry.declaration.place}: {_values(entry, layer)}" for entry in verdict.idle
        ],
        "errata": [f"erratum: {line}" for line in declared("ref-bug")],
        "out of scope": [*layer.out_of_scope, *declared("artefact")],
        "notes": list(layer.notes),
    }


def _values(it: Gap | Resolution, layer: Layer) -> str:
    if it.measure is None:
        return f"{it.subject}: unchecked"
    published, recomputed = (
        "nothing" if value is None else json.dumps(value, ensure_ascii=False) for value in (it.published, it.recomputed)
    )
    old, new = ("expected", "found") if layer.name == "smoke" else ("published", "recomputed")
    return f"{it.subject}, {it.measure}: {old} {published}, {new} {recomputed}"


def print_layers(printer: Printer, verdict: LayersVerdict) -> None:
    for each in verdict.layers:
        printer.gap()
        printer.line((layer_title(each), STATUS_STYLES[each.exit_status]))
        if rows := gap_table(each.layer):
            printer.table(rows)
        for title, lines in findings(each).items():
            printer.section(title, lines, most=_MOST_LISTED)

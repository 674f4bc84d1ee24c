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
    return ", ".join(f"{each.layer.name} {STATUS_WORDS[each.exit_status]}" for each in verdict.layers)


def layer_title(verdict: LayerVerdict) -> str:
    layer = verdict.layer
    unit = "table cell" if layer.name == "aggregate" else "run"
    matches = f"{layer.matched:,} of {counted(layer.compared, unit)} match"
    counts = {"resolved": len(verdict.resolved), "unchecked": len(layer.unchecked)}
    others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    return f"{layer.name}: {matches if layer.compared else 'nothing was compared'}{others}"


def gap_table(layer: Layer) -> list[list[str]]:
    table = layer.table or {}
    measures = list(dict.fromkeys(name for row in table.values() for name in row))
    rows = [[cell, *(row[name].text if name in row else "" for name in measures)] for cell, row in table.items()]
    return [["cell", *measures], *rows] if rows else []


def findings(verdict: LayerVerdict) -> dict[str, list[str]]:
    layer = verdict.layer

    def declared(kind: str) -> list[str]:
        entries = [entry for entry in verdict.resolved if entry.declaration.kind == kind]
        return [_line(entry, layer, entry.declaration.why) for entry in entries]

    return {
        "gaps": [_line(gap, layer, gap.note) for gap in layer.gaps],
        "unchecked": [f"{run}: {reason}" for run, reason in layer.unchecked],
        "entries that excuse nothing": [f"{entry.declaration.place}: {_line(entry, layer)}" for entry in verdict.idle],
        "errata": [f"erratum: {line}" for line in declared("ref-bug")],
        "out of scope": [*layer.out_of_scope, *declared("artefact")],
        "notes": list(layer.notes),
    }


def _line(gap: Gap | Resolution, layer: Layer, remark: str = "") -> str:
    values = (gap.published, gap.recomputed)
    old, new = ("nothing" if value is None else json.dumps(value, ensure_ascii=False) for value in values)
    both = f"expected {old}, found {new}" if layer.name == "smoke" else f"published {old}, recomputed {new}"
    line = f"{gap.subject}: unchecked" if gap.measure is None else f"{gap.subject}, {gap.measure}: {both}"
    return f"{line} ({remark})" if remark else line


def print_layers(printer: Printer, verdict: LayersVerdict) -> None:
    for each in verdict.layers:
        printer.gap()
        printer.line((layer_title(each), STATUS_STYLES[each.exit_status]))
        if rows := gap_table(each.layer):
            printer.table(rows)
        for title, lines in findings(each).items():
            printer.section(title, lines, most=_MOST_LISTED)

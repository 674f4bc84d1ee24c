"""The report as one page that needs nothing else. Summaries are markup; items are JSON, drawn when they are seen."""

import hashlib
import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import pairwise
from math import isfinite
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from likewise.core.text import visible
from likewise.core.verdict import DiffLine, Hidden
from likewise.layers.findings import Interval
from likewise.report.costs import cost_text
from likewise.report.export.view import Block, Item, Section

# A tone has a colour, a sign and a texture in the style sheet. Any other status is "plain".
_TONES = {
    "good": ("same", "holds", "verified", "both_admit_same", "both_reject"),
    "excused": ("known", "waived"),
    "bad": ("differs", "unstable", "xpass", "failing", "both_admit_diverge"),
    "doubt": ("error", "name-only"),
}


class _Plot(NamedTuple):
    """Positions in percent of a drawing's width."""

    low: float
    gap: float
    high: float
    zero: float
    spans_zero: bool


def html_report(sections: Sequence[Section]) -> str:
    style, script = _page_file("style.css"), _page_file("script.js")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    return environment.from_string(_page_file("page.html.jinja")).render(
        sections=sections,
        exit_status=max((section.exit_status for section in sections), default=2),
        tones={status: tone for tone, statuses in _TONES.items() for status in statuses},
        in_order=_in_order,
        plots=_plots(sections),
        # With no `<` in it, nothing in the data can end its element.
        data=Markup(json.dumps(list(_groups(sections)), separators=(",", ":")).replace("<", "\\u003c")),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _page_file(name: str) -> str:
    return files("likewise.report.export").joinpath("html_page", name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def _printable(value: object) -> object:
    return _lines(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _in_order(counts: dict[str, int]) -> list[tuple[str, int]]:
    """The segments of a stacked bar, in one order for every bar."""
    known = [status for statuses in _TONES.values() for status in statuses]
    return [(status, counts[status]) for status in dict.fromkeys(known + sorted(counts)) if counts.get(status)]


def _plots(sections: Sequence[Section]) -> dict[tuple[str, str, str], _Plot]:
    """By section, cell and measure. Each measure has a scale of its own, which includes zero."""
    plots = {}
    for section in sections:
        measures: dict[str, dict[str, list[float]]] = {}
        for cell, row in section.intervals.items():
            for measure, interval in row.items():
                if points := _points(interval):
                    measures.setdefault(measure, {})[cell] = points
        for measure, cells in measures.items():
            values = [0.0, *(point for points in cells.values() for point in points)]
            least, span = min(values), max(values) - min(values)
            for cell, points in cells.items():
                shares = [(point - least) / span if span else 0.5 for point in (*points, 0.0)]
                low, gap, high, zero = (round(5 + 90 * share, 2) for share in shares)
                plots[section.name, cell, measure] = _Plot(low, gap, high, zero, points[0] <= 0 <= points[-1])
    return plots


def _points(interval: Interval) -> list[float]:
    if interval.gap is None:
        return []
    points = [interval.gap if it is None else it for it in (interval.low, interval.gap, interval.high)]
    return points if all(map(isfinite, points)) else []


def _groups(sections: Sequence[Section]) -> Iterator[dict[str, Any]]:
    """Failures, then what is excused, then the rest; the largest group first. With no cause, a status is a group."""
    groups: dict[tuple[int, int, str, str], list[dict[str, Any]]] = {}
    links = Counter[str]()
    for at, section in enumerate(sections):
        for item in section.items:
            link = visible(f"{section.name}/{item.id}")
            links[link] += 1
            if links[link] > 1:
                link += f"\t{links[link]}"  # no visible id has a tab
            rank = 0 if item.exit_status else 1 if item.excused else 2
            groups.setdefault((rank, at, *(item.group or ("", item.status))), []).append(_item(item, link))
    for (rank, at, name, cause), items in sorted(groups.items(), key=lambda it: (it[0][0], -len(it[1]))):
        yield {
            "stage": visible(sections[at].name),
            "sides": list(map(visible, sections[at].sides or ("reference", "port"))),
            "id": visible(name),
            "cause": visible(cause),
            "fails": rank == 0,
            "items": items,
        }


def _item(item: Item, link: str) -> dict[str, Any]:
    optional = {
        "place": visible(str(item.place)),
        "reason": _lines(item.reason),
        "notes": list(map(_lines, item.notes)),
        "blocks": list(map(_block, item.blocks)),
        "reproduce": _lines(item.reproduce or ""),
        "hidden": list(map(_hidden, item.hidden)),
        "costs": list(map(cost_text, item.costs or ())),
    }
    return {
        "id": visible(item.id),
        "link": link,
        "status": visible(item.status),
        "tone": ("excused" if item.excused else "good", "bad", "doubt")[min(item.exit_status, 2)],
        **{key: value for key, value in optional.items() if value},
    }


def _block(block: Block) -> dict[str, Any]:
    return {
        "heading": _lines(block.heading + f": {block.summary}" * bool(block.summary)),
        "diff": [[line.sign, *_pieces(line)] for line in block.diff],
        "hint": block.hint and list(map(_lines, block.hint)),
    }


def _pieces(line: DiffLine) -> list[str]:
    """Every second piece is marked. They are cut here, since JavaScript does not count in code points."""
    cuts = [0, *(edge for mark in line.marks for edge in mark), len(line.text)]
    return [visible(line.text[start:end]) for start, end in pairwise(cuts)]


def _hidden(hidden: Hidden) -> list[str]:
    rule = hidden.rule
    texts = ("\n".join(map(visible, side)) for side in (hidden.ref, hidden.port))
    return [visible(rule.subject), _lines(f"{rule.why} ({rule.place})"), *texts]

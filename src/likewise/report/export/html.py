"""The report as one page that needs nothing else. Summaries are markup; items are JSON, drawn when they are seen."""

import hashlib
import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import pairwise
from math import isfinite
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from likewise.core.content import read_content
from likewise.core.text import visible
from likewise.core.verdict import DiffLine, Hidden
from likewise.layers.findings import Interval
from likewise.report.costs import cost_text
from likewise.report.export.view import Block, Item, Section, visible_lines
from likewise.report.wording import headline

# A tone has a colour, a sign and a texture in the style sheet. Any other status is "plain".
_TONES = {
    "good": ("same", "holds", "verified", "both_admit_same", "both_reject"),
    "excused": ("known", "waived"),
    "bad": ("differs", "unstable", "xpass", "failing", "both_admit_diverge"),
    "doubt": ("error", "name-only"),
}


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


def _printable(value: object) -> object:
    return visible_lines(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _in_order(counts: dict[str, int]) -> list[tuple[str, int]]:
    """The segments of a stacked bar, in one order for every bar."""
    known = [status for statuses in _TONES.values() for status in statuses]
    return [(status, counts[status]) for status in dict.fromkeys(known + sorted(counts)) if counts.get(status)]


def _plots(sections: Sequence[Section]) -> dict[tuple[str, str, str], dict[str, float]]:
    """Intervals in percent of a drawing's width, by section, cell and measure. A measure's scale includes zero."""
    intervals = {
        (section.name, cell, measure): points
        for section in sections
        for cell, row in section.intervals.items()
        for measure, interval in row.items()
        if (points := _points(interval))
    }
    scales: dict[tuple[str, str], tuple[float, float]] = {}
    for (name, _, measure), points in intervals.items():
        values = [*points.values(), *scales.get((name, measure), ())]
        scales[name, measure] = min(values), max(values)
    plots = {}
    for (name, cell, measure), points in intervals.items():
        least, most = scales[name, measure]
        shares = {key: (point - least) / (most - least) if most > least else 0.5 for key, point in points.items()}
        plot = {key: round(5 + 90 * share, 2) for key, share in shares.items()}
        plots[name, cell, measure] = plot | {"spans_zero": points["low"] <= 0 <= points["high"]}
    return plots


def _points(interval: Interval) -> dict[str, float]:
    if interval.gap is None:
        return {}
    ends = {"low": interval.low, "gap": interval.gap, "high": interval.high, "zero": 0.0}
    points = {key: interval.gap if point is None else point for key, point in ends.items()}
    return points if all(map(isfinite, points.values())) else {}


def _groups(sections: Sequence[Section]) -> Iterator[dict[str, Any]]:
    """The items by cause or else by status: failures, then what is excused, then the rest, the largest first."""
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
    for (rank, at, name, cause), items in sorted(groups.items(), key=lambda pair: (pair[0][0], -len(pair[1]))):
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
        "reason": visible_lines(item.reason),
        "notes": list(map(visible_lines, item.notes)),
        "blocks": list(map(_block, item.blocks)),
        "reproduce": visible_lines(item.reproduce or ""),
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
    pictures = [b64encode(read_content(picture)).decode() for picture in block.pictures]
    return {
        "heading": visible_lines(headline(block.heading, block.summary)),
        "diff": [[line.sign, *_pieces(line)] for line in block.diff],
        "hint": block.hint and list(map(visible_lines, block.hint)),
        **({"pictures": pictures} if pictures else {}),
    }


def _pieces(line: DiffLine) -> list[str]:
    """A line in pieces, of which every second is marked. JavaScript could not cut it: it counts no code points."""
    cuts = [0, *(edge for mark in line.marks for edge in mark), len(line.text)]
    return [visible(line.text[start:end]) for start, end in pairwise(cuts)]


def _hidden(hidden: Hidden) -> list[str]:
    rule = hidden.rule
    texts = ("\n".join(map(visible, side)) for side in (hidden.ref, hidden.port))
    return [visible(rule.subject), visible_lines(f"{rule.why} ({rule.place})"), *texts]

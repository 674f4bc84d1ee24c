"""The report as one page that needs nothing else. Summaries are markup; items are JSON, drawn when they are seen."""

import hashlib
import json
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from likewise.core.content import read_content
from likewise.core.text import visible
from likewise.core.verdict import DiffLine, Hidden
from likewise.explain.spelling import key_to, spelt
from likewise.report.costs import cost_text
from likewise.report.export.groups import ItemGroup, groups_of
from likewise.report.export.plots import plots_of
from likewise.report.export.view import Block, Item, Section, visible_lines
from likewise.report.inputs import input_of
from likewise.report.wording import KINDS, headline

# A tone has a colour, a sign and a texture in the style sheet.
_TONES = {
    "good": ("same", "holds", "verified", "unchanged"),
    "excused": ("known", "waived", "resolved"),
    "bad": ("differs", "unstable", "xpass", "failing", "disagrees"),
    "doubt": ("error", "name-only"),
    "plain": ("skipped", "parse only", "missing"),
}
_INPUT_ROOM, _PASSING_INPUT_ROOM = 4000, 600  # characters for one case
_MOST_HUNKS = 10  # for one group


def html_report(sections: Sequence[Section]) -> str:
    tones = _tones(sections)
    style, script = _page_file("style.css"), _page_file("script.js")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    return environment.from_string(_page_file("page.html.jinja")).render(
        sections=sections,
        exit_status=max((section.exit_status for section in sections), default=2),
        tones=tones,
        in_order=_in_order,
        plots=plots_of(sections),
        # With no `<` in it, nothing in the data can end its element.
        data=Markup(json.dumps(_data(sections, tones), separators=(",", ":")).replace("<", "\\u003c")),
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


def _tones(sections: Sequence[Section]) -> dict[str, str]:
    """The one tone of each status, for charts and list alike. One that is not in the table goes by its outcome."""
    by_outcome = {
        item.status: ("excused" if item.excused else "good", "bad", "doubt")[min(item.exit_status, 2)]
        for section in sections
        for item in section.items
    }
    return by_outcome | {status: tone for tone, statuses in _TONES.items() for status in statuses}


def _data(sections: Sequence[Section], tones: dict[str, str]) -> dict[str, Any]:
    """What the script draws. Groups name their items by number, and inputs their texts, so that each is there once."""
    items: list[dict[str, Any]] = []
    texts: list[str] = []
    numbers, links = {}, Counter[str]()

    @cache
    def number_of(text: str) -> int:
        texts.append("\n".join(spelt(" ", line).text for line in text.split("\n")))
        return len(texts) - 1

    for section in sections:
        for item in section.items:
            link = visible(f"{section.name}/{item.id}")
            links[link] += 1
            if links[link] > 1:
                link += f"\t{links[link]}"  # no visible id has a tab
            numbers[id(item)] = len(items)
            items.append(data := _item(item, link, tones))
            if item.case:
                room = _INPUT_ROOM if item.exit_status or item.excused else _PASSING_INPUT_ROOM
                steps = input_of(item.case, room, section.hide)
                data["input"] = [[(visible(label), number_of(text)) for label, text in step] for step in steps]
                if key := key_to(texts[number] for step in data["input"] for _, number in step):
                    data["inputKey"] = key
    groups = sorted((group for section in sections for group in groups_of(section)), key=lambda group: group.urgency)
    return {"items": items, "texts": texts, "kinds": KINDS, "groups": [_group(group, numbers) for group in groups]}


def _group(group: ItemGroup, numbers: dict[int, int]) -> dict[str, Any]:
    section, first = group.section, group.items[0]
    hunks = {numbers[id(item)]: _diff(hunk) for item in group.items[:_MOST_HUNKS] if (hunk := group.hunk_of(item))}
    optional = {
        "note": visible(group.note),
        "key": first.key if "⟨" in group.title else "",
        "accept": visible(group.accept or ""),
        "hunks": hunks,
    }
    return {
        "stage": visible(section.name),
        "sides": list(map(visible, section.sides or ("reference", "port"))),
        "noun": "event" if first.events else section.noun,
        "id": visible(group.cause.id),
        "cause": visible(group.title),
        "fails": bool(first.exit_status),
        "items": [numbers[id(item)] for item in group.items],
        **{key: value for key, value in optional.items() if value},
    }


def _item(item: Item, link: str, tones: dict[str, str]) -> dict[str, Any]:
    optional = {
        "place": visible(str(item.place)),
        "reason": visible_lines(item.reason),
        "notes": list(map(visible_lines, item.notes)),
        "blocks": list(map(_block, item.blocks)),
        "reproduce": visible_lines(item.reproduce or ""),
        "show": visible(item.show or ""),
        "accept": visible(item.accept or ""),
        "hidden": list(map(_hidden, item.hidden)),
        "costs": list(map(cost_text, item.costs or ())),
        "events": list(map(visible, item.events)),
        "cases": [(visible(case), status, tones.get(status, "plain")) for case, status in item.cases],
    }
    return {
        "id": visible(item.id),
        "link": link,
        "status": visible(item.status),
        "tone": tones[item.status],
        **{key: value for key, value in optional.items() if value},
    }


def _block(block: Block) -> dict[str, Any]:
    optional = {
        "hint": block.hint and [visible_lines(block.hint.cause), visible_lines(block.hint.rule)],
        "pictures": [b64encode(read_content(picture)).decode() for picture in block.pictures],
        "cut": block.is_cut,
    }
    return {
        "heading": visible_lines(headline(block.heading, block.summary)),
        "diff": _diff(block.diff),
        **{key: value for key, value in optional.items() if value},
    }


def _diff(lines: Sequence[DiffLine]) -> list[list[str]]:
    return [[line.sign, *_pieces(line)] for line in lines]


def _pieces(line: DiffLine) -> list[str]:
    """A line in pieces, of which every second is marked. JavaScript could not cut it: it counts no code points."""
    cuts = [0, *(edge for mark in line.marks for edge in mark), len(line.text)]
    return [visible(line.text[start:end]) for start, end in pairwise(cuts)]


def _hidden(hidden: Hidden) -> list[str]:
    """A mask, its reason, what it hid on each side, and the key to the marks in that."""
    rule = hidden.rule
    texts = ["\n".join(spelt(" ", text).text for text in side) for side in (hidden.ref, hidden.port)]
    return [visible(rule.subject), visible_lines(f"{rule.why} ({rule.place})"), *texts, key_to(texts)]

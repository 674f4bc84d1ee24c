"""JUnit XML: a suite for each section, and a test for each item."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from likewise.core.text import visible
from likewise.report.export.view import Item, Section, short_line, visible_lines
from likewise.report.wording import headline


def junit_report(sections: Sequence[Section]) -> str:
    root = Element("testsuites", {"name": "likewise"} | _totals([item for each in sections for item in each.items]))
    for section in sections:
        suite = _add(root, "testsuite", name=section.name, **_totals(section.items))
        for item in section.items:
            _add_test(suite, section, item)
        remarks = [f"{title}: {line}" for title, lines in section.remarks.items() for line in lines]
        _add(suite, "system-out", "\n".join([section.summary, *section.changes, *remarks]))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_test(suite: Element, section: Section, item: Item) -> None:
    place = {key: str(value) for key, value in item.place._asdict().items() if value}
    test = _add(suite, "testcase", name=item.id, classname=f"likewise.{section.name}", time=_time([item]), **place)
    properties = _add(test, "properties")
    _add(properties, "property", name="status", value=item.status)
    for side, cost in zip(("ref", "port"), item.costs or (), strict=False):
        _add(properties, "property", name=f"{side}.seconds", value=f"{cost.seconds:.3f}")
        if cost.megabytes:
            name = f"{side}.megabytes" if cost.exact else f"{side}.megabytes_at_most"
            _add(properties, "property", name=name, value=f"{cost.megabytes:.1f}")
    if outcome := _outcome(item):
        cause = item.reason or ", ".join(block.heading for block in item.blocks)
        kind = {} if outcome == "skipped" else {"type": item.status}
        _add(test, outcome, item.text, message=short_line(headline(item.status, cause)), **kind)


def _outcome(item: Item) -> str | None:
    if item.exit_status:
        return "failure" if item.exit_status == 1 else "error"
    return "skipped" if item.excused else None


def _totals(items: Sequence[Item]) -> dict[str, str]:
    seen = Counter(map(_outcome, items))
    counts = {"tests": len(items), "failures": seen["failure"], "errors": seen["error"], "skipped": seen["skipped"]}
    return {name: str(count) for name, count in counts.items()} | {"time": _time(items)}


def _time(items: Sequence[Item]) -> str:
    return f"{sum(cost.seconds for item in items for cost in item.costs or ()):.3f}"


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    """Add an element. XML has no way to write NUL, ESC or an invalid byte, so they are spelt out."""
    element = SubElement(parent, tag, {name: visible(value) for name, value in attributes.items()})
    # Jenkins and GitLab read [[ATTACHMENT|path]] as an order to publish that file.
    element.text = visible_lines(text).replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")
    return element

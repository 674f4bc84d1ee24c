"""JUnit XML: a suite for each section, and a test for each item."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from likewise.core.text import counted, visible
from likewise.report.export.view import Item, Section, excerpt, visible_lines
from likewise.report.wording import headline, shortened

_MOST_BYTES = 29_000_000  # GitLab reads no file of 30 MB; the rest is for saying what was left out
_MOST_REMARKS = 1000
_OUTCOMES = (None, "skipped", "failure", "error")  # in the order that they give way
_NO_ROOM = "left out for lack of room; the report from --html has no such limit"


class _Test(NamedTuple):
    element: Element
    suite: Element
    outcome: str | None


def junit_report(sections: Sequence[Section]) -> str:
    root = Element("testsuites", {"name": "likewise"} | _totals([item for each in sections for item in each.items]))
    tests = []
    for section in sections:
        suite = _add(root, "testsuite", name=section.name, **_totals(section.items))
        tests += [_Test(_add_test(suite, section, item), suite, _outcome(item)) for item in section.items]
        remarks = [f"{title}: {line}" for title, lines in section.remarks.items() for line in lines]
        _add(suite, "system-out", "\n".join([section.summary, *section.alerts, *section.changes, *remarks]))
    if len((document := _document(root)).encode()) <= _MOST_BYTES:
        return document
    for output in root.iter("system-out"):
        output.text = excerpt(output.text or "", _MOST_REMARKS)
    _leave_out(tests, _strip(tests, len(_document(root).encode()) - _MOST_BYTES))
    return _document(root)


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _size(element: Element) -> int:
    return len(tostring(element, encoding="unicode").encode())


def _strip(tests: list[_Test], excess: int) -> int:
    """Take properties and texts from tests, failures last and the largest first. Gives the bytes still in excess."""
    sized = [(test, _size(test.element)) for test in tests]
    for test, size in sorted(sized, key=lambda pair: (_OUTCOMES.index(pair[0].outcome), -pair[1])):
        if excess <= 0:
            break
        del test.element[0]
        for outcome in test.element:
            outcome.text = _NO_ROOM
        test.element.text = test.element.text if test.outcome else None
        excess -= size - _size(test.element)
    return excess


def _leave_out(tests: list[_Test], excess: int) -> None:
    """Remove tests, failures last. Those of one suite and outcome become one test, since servers count no totals."""
    gone, counts = set(), Counter[tuple[Element, str | None]]()
    for test in (test for outcome in _OUTCOMES for test in reversed(tests) if test.outcome == outcome):
        if excess <= 0:
            break
        gone.add(test.element)
        counts[test.suite, test.outcome] += 1
        excess -= _size(test.element)
    for (suite, outcome), count in counts.items():
        name = f"{counted(count, 'more test')} ({outcome or 'passed'})"
        stand_in = Element("testcase", name=name, classname=f"likewise.{suite.get('name')}")
        _add(stand_in, outcome or "system-out", _NO_ROOM)
        suite[:-1] = [*(element for element in suite[:-1] if element not in gone), stand_in]


def _add_test(suite: Element, section: Section, item: Item) -> Element:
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
        text = "\n".join(filter(None, [item.text, item.key]))
        _add(test, outcome, text, message=shortened(headline(item.status, cause)), **kind)
    return test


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

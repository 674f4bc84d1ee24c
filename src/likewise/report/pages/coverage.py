"""Coverage as one page that needs nothing else, and runs no script: the source, and the cases behind each line."""

import hashlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from likewise.core.text import visible
from likewise.report.coverage_view import CoverageView, coverage_remarks, coverage_table


class _Row(NamedTuple):
    """A line of source. `cases` prove it, or else ran it, and `group` numbers that list. `missed` are its branches."""

    number: int
    text: str
    status: str = ""
    cases: tuple[str, ...] = ()
    group: int = 0
    missed: tuple[str, ...] = ()


def coverage_page(view: CoverageView) -> str:
    folder = files("likewise.report.pages").joinpath("coverage_page")
    style = folder.joinpath("style.css").read_text("utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    groups: dict[tuple[str, ...], int] = {}  # many lines share their cases, so each list is written once
    sources = {name: list(_rows(view, name, groups)) for name in view.coverage.files}
    return environment.from_string(folder.joinpath("page.html.jinja").read_text("utf-8")).render(
        view=view,
        table=coverage_table(view.coverage),
        remarks=coverage_remarks(view),
        sources=sources,
        groups=groups,
        style=Markup(style),
        style_digest=b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )


def _printable(value: object) -> object:
    return visible(value) if type(value) is str else value


def _rows(view: CoverageView, name: str, groups: dict[tuple[str, ...], int]) -> Iterator[_Row]:
    file, source = view.coverage.files[name], view.source(name)
    statuses = {line: status for status, marks in file.statuses.items() for line in marks.lines}
    runners, missed = defaultdict(list), defaultdict(list)
    for marks, ids in file.cases.items():
        proving = [id for id in ids if id in view.coverage.proving]
        for line in marks.lines:
            runners[line].append(proving if statuses[line] == "proven" else ids)
    for line, way in sorted(file.failing.branches | file.unreached.branches):
        missed[line].append(way)
    for number in range(1, max(len(source), *statuses) + 1):
        cases, status = tuple(sorted(id for ids in runners[number] for id in ids)), statuses.get(number, "")
        yield _Row(
            number=number,
            text=source[number - 1].expandtabs(4) if number <= len(source) else "",
            status=status,
            cases=cases,
            group=groups.setdefault(cases, len(groups)) if cases else 0,
            missed=tuple(missed[number]) if status == "proven" else (),
        )

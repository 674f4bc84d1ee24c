"""Reports of large runs: writing, opening and searching the HTML page, and writing JUnit. Usage: report.py [NAME...]"""

import gc
import shutil
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import Figure, Unmeasurable, main, need, suite_job
from playwright.sync_api import Browser, sync_playwright

from likewise.cli.outputs import Outputs
from likewise.core.case import Case, Fixture, Step
from likewise.core.errors import Place
from likewise.core.results import Results
from likewise.core.verdict import Cause, DiffLine
from likewise.jobs.suites import open_suite, run_stage, run_with_progress
from likewise.report.export.html import html_report
from likewise.report.export.view import Block, Item, Section
from likewise.run.plan import Options

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ROUNDS = 5


def failing_run(count: int, lines: int = 10) -> Section:
    """Every case differs, in six lines, for one of 50 causes. Each reads `lines` of its own, and one shared file."""
    shared = Fixture("cwd/shared.txt", content=b"a line of the file\n" * lines)

    def item(number: int) -> Item:
        diff = tuple(DiffLine(sign, f"row {number} of the output {sign}", ((0, 3),)) for sign in "  --++")
        cause = Cause(f"{number % 50:06}", f"cause {number % 50}")
        step = Step(argv=("-n", str(number)), stdin=b"line %d\n" % number * lines, fixtures=(shared,))
        case = Case(f"case.{number}", Place(""), (step,))
        return Item(case.id, "differs", 1, blocks=(Block("stdout", diff=diff),), causes=(cause,), case=case)

    return Section("run", 1, f"{count} differ", list(map(item, range(count))), bars={"cases": {"differs": count}})


def browse(browser: Browser, path: Path) -> float:
    page = browser.new_page(offline=True)
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.fill("#search", "case.99 row")
    found = page.locator(".item").count()
    seconds = time.perf_counter() - start
    page.close()
    if not found:
        raise Unmeasurable("the search found nothing")
    return seconds


def compared(what: str, rounds: list[list[float]], most: float) -> Figure:
    large, small = map(statistics.median, zip(*rounds[1:], strict=True))
    return Figure(what, large / small, most, "x", f"{large:.3f} s against {small:.3f} s, medians of {ROUNDS}")


def writing(folder: Path) -> Iterator[Figure]:
    def write(section: Section) -> float:
        start = time.perf_counter()
        (folder / "report.html").write_text(html_report([section]), "utf-8")
        return time.perf_counter() - start

    sections = [failing_run(10_000), failing_run(1000)]
    yield compared("10,000 failures against 1,000", [list(map(write, sections)) for _ in range(1 + ROUNDS)], 12)


def size(folder: Path) -> Iterator[Figure]:
    large, small = (len(html_report([failing_run(1000, lines)]).encode()) for lines in (10_000, 10))
    yield Figure("the page for inputs 1,000 times as long", large / small, 5, "x", f"{large:,} bytes against {small:,}")


def browsing(folder: Path) -> Iterator[Figure]:
    need("chromium")
    paths = {count: folder / f"{count}.html" for count in (10_000, 100)}
    for count, path in paths.items():
        path.write_text(html_report([failing_run(count)]), "utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        rounds = [[browse(browser, path) for path in paths.values()] for _ in range(1 + ROUNDS)]
    yield compared("open and search, 10,000 failures against 100", rounds, 5)


def repeated(results: Results, count: int) -> Results:
    """A run of `count` cases, each of which ended as the one case of `results` did."""
    (result,) = results.cases
    cases = tuple(result._replace(case=result.case._replace(id=f"case.{number}")) for number in range(count))
    suite = results.suite._replace(cases=tuple(each.case for each in cases))
    return results._replace(suite=suite, cases=cases, selected=count)


def junit(folder: Path) -> Iterator[Figure]:
    """All that --junit adds to a run, timed alone: the noise of 20,000 real runs would drown it."""

    def write(results: Results) -> float:
        start = time.perf_counter()
        Outputs(junit=str(folder / "report.xml")).write_reports([run_stage(results)])
        seconds = time.perf_counter() - start
        if (folder / "report.xml").read_text("utf-8").count("reproduce: likewise run") != len(results.cases):
            raise Unmeasurable("a failure lacks the command that reproduces it")
        return seconds

    suite_job(folder, ["echo", "a"], ["echo", "b"], "cases: [{id: one}]", {"differs": 1})
    suite = open_suite(folder / "likewise.toml")
    one = run_with_progress(suite, suite.cases, Options())
    runs = [repeated(one, 20_000), repeated(one, 2000)]
    gc.set_threshold(100_000)  # as the command does
    yield compared("20,000 failures against 2,000", [list(map(write, runs)) for _ in range(1 + ROUNDS)], 12)
    large, small = (allocated(partial(write, results)) for results in runs)
    yield Figure("memory, 20,000 failures against 2,000", large / small, 12, "x", f"{large:.0f} against {small:.0f} MB")


def allocated(work: Callable[[], object]) -> float:
    """The most megabytes that the work holds at once."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    main(writing, size, browsing, junit)

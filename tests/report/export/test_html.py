"""The HTML report, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import need

from likewise.core.verdict import DiffLine, Hint
from likewise.explain.diff import diff_lines
from likewise.layers.findings import Interval
from likewise.report.export.html import html_report
from likewise.report.export.view import Block, Item, Section

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = '</script><!--<script><img src="x.png" onerror="alert(1)">&amp; {{ 1 + 1 }}'


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a file or some sections. Any error in the page, or any request but for the page, fails the test."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    requests, errors, path = set(), [], tmp_path / "report.html"
    context.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    context.on("console", lambda message: errors.append(message.text))
    context.on("weberror", lambda error: errors.append(error.error))

    def visit(*sections, link=""):
        if sections:
            path.write_text(html_report(sections), "utf-8")
        page = context.new_page()
        page.goto(path.as_uri() + link)
        return page

    yield visit
    context.close()
    assert (requests, errors) == ({path.as_uri()}, [])


def failure(name, cause="stdout differs", diff=(), **fields):
    return Item(name, "differs", 1, blocks=(Block("stdout", diff=diff),), group=(cause[:4], cause), **fields)


def run_of(*items, **fields):
    return Section("run", 1, "some differ", items, **fields)


def ids(page):
    return page.locator(".item summary b").all_text_contents()


SMALL = run_of(
    Item("fine", "same"),
    failure("alone", "rare", (DiffLine("-", "a Needle here", ((4, 6),)), DiffLine("+", "hay"))),
    failure("first", reproduce="likewise run -k 'first'"),
    failure("second"),
    Item("excused", "known", excused=True, reason="on purpose"),
)


def test_a_real_run_shows_its_diff_masks_costs_and_command(project, visit, tmp_path):
    mask = {"normalize": [{"on": ["stdout"], "pattern": r"pid \d+", "replace": "pid N", "why": "ids vary"}]}
    project.pair("echo pid 11; echo '<b>total 10'", "echo pid 22; echo '<b>total 12'", [mask])
    done = project.likewise("run", "--html", tmp_path / "report.html")
    assert done.returncode == 1, done.stderr
    page = visit()
    expect(page.locator("header .badge")).to_have_text("fails")
    expect(page.locator("tr:has(.removed) td")).to_have_text(["<b>total 10", "<b>total 12"])
    expect(page.locator(".masks td code")).to_have_text([r"pid \d+", "pid 11", "pid 22"])
    expect(page.locator(".facts")).to_contain_text("MB")
    expect(page.locator(".command code")).to_contain_text("likewise run -k c0")


def test_failures_come_first_and_the_largest_cause_leads(visit):
    page = visit(SMALL)
    assert page.locator(".cause").all_text_contents() == ["stdout differs", "rare", "known", "same"]
    assert ids(page) == ["first", "second", "alone", "excused", "fine"]


def test_search_and_status_filter_work_together(visit):
    page = visit(SMALL)
    for words, status, found in [
        ("NEEDLE", "", ["alone"]),
        ("stdout sec", "", ["second"]),
        ("", "known", ["excused"]),
        ("fi", "same", ["fine"]),
        ("needle", "same", []),
    ]:
        page.fill("#search", words)
        page.select_option("#status", status)
        assert ids(page) == found
        expect(page.locator("#count")).to_have_text(f"{len(found)} of 5")


def test_each_item_has_a_link_of_its_own(visit):
    name = "a b/100%#é"
    page = visit(run_of(failure(name, "one", reason="this"), failure(name, "two", reason="that")))
    links = [link.get_attribute("href") for link in page.get_by_role("link").all()]
    for link, reason in zip(links, ["this", "that"], strict=True):
        expect(visit(link=link).locator(".linked .body > p").first).to_have_text(reason)
    assert len(ids(visit(link="#run/%E0%A4"))) == 2


def test_the_keyboard_reaches_an_item_and_copies_its_command(visit):
    page = visit(SMALL)
    for key in ["/", *"stdout", "Enter", "j", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#search")).to_have_value("stdout")
    expect(page.locator(".item[open] > summary:focus b")).to_have_text("second")
    for key in ["k", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "likewise run -k 'first'"


def test_the_theme_follows_the_system_and_the_button(visit):
    page = visit(SMALL)
    body, light, dark = page.locator("body"), "rgb(245, 246, 248)", "rgb(17, 20, 26)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    page.get_by_role("button", name="Light theme").click()
    expect(body).to_have_css("background-color", light)


def test_marks_count_code_points_and_screens_are_not_split(visit):
    lines = (DiffLine("-", "😀😀 cat", ((3, 4),)), DiffLine("+", "😀😀 bat", ((3, 4),)), DiffLine("+", "more"))
    screen = (DiffLine(" ", "1 a | a"), DiffLine("!", "2 x | y", ((2, 3), (6, 7))))
    page = visit(run_of(failure("lines", "one", lines), failure("screen", "two", screen)))
    assert page.locator("mark").all_text_contents() == ["c", "b", "x", "y"]
    assert page.locator(".diff td").all_text_contents() == ["😀😀 cat", "😀😀 bat", "", "more", "1 a | a", "2 x | y"]


def test_a_missing_newline_is_shown_on_its_own_side(visit):
    left, right = (diff_lines(*pair, None) for pair in [(b"a", b"b\n"), (b"a\n", b"b")])
    page = visit(run_of(failure("left", "one", left), failure("right", "two", right)))
    remark = "no newline at the end"
    assert page.locator(".diff td").all_text_contents() == ["a", "b", remark, "", "a", "b", "", remark]


def test_ten_thousand_cases_are_drawn_only_as_needed(visit):
    items = [failure(f"case.{at}", f"cause {at if at % 2 else 'shared'}") for at in range(10_000)]
    page = visit(run_of(*items), link="#run/case.9999")
    expect(page.locator(".linked[open] summary:focus b")).to_have_text("case.9999")
    expect(page.locator(".linked")).to_be_in_viewport()
    assert len(ids(page)) == 35
    page.get_by_role("button", name="Show more items (4,990 left)").click()
    expect(page.locator(":focus b")).to_have_text("case.20")
    assert len(set(ids(page))) == 235
    page.fill("#search", "case.9998")
    assert ids(page) == ["case.9998"]


def test_markup_and_control_characters_stay_text_everywhere(visit):
    text, shown = MARKUP + "\0\x1b\udcff\u202e", MARKUP + r"\x00\x1b\xff\u202e"
    block = Block(text, "", (DiffLine("-", text),), Hint(text, text))
    item = Item(text, text, 1, reason=text, notes=(text,), blocks=(block,), reproduce=text, group=(text, text))
    parts = {"bars": {text: {text: 1}}, "tables": {text: [[text], [text]]}, "remarks": {text: [text]}}
    page = visit(Section(text, 1, text, [item], (text, text), changes=[text], **parts))
    for selector in ["h2", "caption", ".signed", "li", ".sides code", ".cause", "h4", ".removed", ".command code"]:
        assert set(page.locator(selector).all_text_contents()) == {shown}, selector
    assert shown in page.title()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_the_policy_stops_any_other_script(browser):
    page = browser.new_page(offline=True)
    page.set_content(html_report([SMALL]).replace("</main>", "</main><script>document.title = 'ran'</script>"))
    assert len(ids(page)) == 5
    assert page.title() == "likewise: some differ"
    page.close()


def test_bars_are_to_scale_and_labelled(visit):
    page = visit(run_of(Item("a", "same"), bars={"flag": {"verified": 3, "missing": 1}, "command": {"failing": 0}}))
    flags = page.locator(".chart").first
    expect(flags.locator(".legend span")).to_have_text(["3 verified", "1 missing"])
    whole, good = (flags.locator(it).bounding_box()["width"] for it in (".bar", ".bar .good"))
    assert good / whole == pytest.approx(0.75, abs=0.01)


def test_intervals_are_drawn_against_zero(visit):
    cells = {"up": (2, 1, 3), "across": (0.5, -1, 1), "flat": (0, 0, 0), "text": (), "nan": (float("nan"),)}
    page = visit(
        run_of(
            Item("aggregate", "agrees"),
            tables={"gap table": [["cell", "cost"], *([name, "?"] for name in cells)]},
            intervals={name: {"cost": Interval("?", *points)} for name, points in cells.items()},
        )
    )
    drawn = page.locator(".interval").evaluate_all(
        """drawings => drawings.map(({children: [zero, range]}) =>
            [range.x1, range.x2].map(end => Math.sign(end.baseVal.value - zero.x1.baseVal.value)))"""
    )
    assert drawn == [[1, 1], [-1, 1], [0, 0]]
    assert page.locator(".apart").count() == 1

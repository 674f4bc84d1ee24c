"""The HTML report, in a real browser."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support import need

from likewise.core.case import Case, Fixture, Step
from likewise.core.declaration import KNOWN_KINDS, Declaration
from likewise.core.errors import Place
from likewise.core.verdict import Cause, DiffLine, Hidden, Hint
from likewise.explain.diff import diff_lines
from likewise.layers.findings import Gap, Interval, Layer
from likewise.layers.job import LayersVerdict, LayerVerdict
from likewise.report.export.html import html_report
from likewise.report.export.sections import section_of
from likewise.report.export.view import Block, Item, Section
from likewise.report.stage import Stage

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = '</script><!--<script><img src="x.png" onerror="alert(1)">&amp; {{ 1 + 1 }}'


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def tab(browser):
    """The one page that the tests share, since a new one costs more than most of them do."""
    return browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a file or some sections. Any error in the page, or any request but for the page, fails the test."""
    requests, errors, path = set(), [], tmp_path / "report.html"
    listeners = {
        "request": lambda request: requests.add(request.url.partition("#")[0]),
        "console": lambda message: errors.append(message.text),
        "pageerror": lambda error: errors.append(error),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(*sections, link="", width=1100):
        if sections:
            path.write_text(html_report(sections), "utf-8")
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto(path.as_uri() + link)
        return tab

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (requests, errors) == ({path.as_uri()}, [])


def failure(name, cause="stdout differs", diff=(), **fields):
    causes = (Cause(cause.encode().hex(), cause),)
    return Item(name, "differs", 1, blocks=(Block("stdout", diff=diff),), causes=causes, **fields)


def run_of(*items, **fields):
    return Section("run", 1, "some differ", items, **fields)


def ids(page):
    return page.locator(".item summary b").all_text_contents()


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def copied(command):
    """Presses a command's button, and gives the arguments of `likewise` that are then on the clipboard."""
    command.get_by_role("button").click()
    expect(command.get_by_role("button")).to_have_text("Copied")
    program, *arguments = shlex.split(command.page.evaluate("navigator.clipboard.readText()"))
    assert program == "likewise"
    return arguments


def layers_of(table, *gaps):
    layer = Layer("aggregate", compared=len(table), gaps=gaps, table=table)
    return section_of(Stage("layers", 1, "", subject=LayersVerdict((LayerVerdict(layer),))))


MANY = run_of(*(failure(f"case.{at}", f"cause {at % 30}") for at in range(360)))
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
    expect(page.locator(".command code").first).to_contain_text("likewise run -k c0")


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
    expect(visit(link="#run/%E0%A4").locator("#notice code")).to_have_text("run/%E0%A4")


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


def test_the_theme_follows_the_system_until_one_is_chosen_and_that_outlives_a_reload(visit):
    page = visit(SMALL)
    body, light, dark = page.locator("body"), "rgb(245, 246, 248)", "rgb(17, 20, 26)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    page.get_by_role("button", name="Light theme").click()
    expect(body).to_have_css("background-color", light)
    page.reload()
    expect(body).to_have_css("background-color", light)
    page.evaluate("localStorage.clear()")
    page.emulate_media(color_scheme="light")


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
    assert texts(page, ".diff td") == ["a", "b", remark, "", "a", "b", "", remark]


def test_ten_thousand_cases_are_drawn_only_as_needed(visit):
    items = [failure(f"case.{at}", f"cause {at if at % 2 else 'shared'}") for at in range(10_000)]
    page = visit(run_of(*items), link="#run/case.9999")
    expect(page.locator(".linked[open] summary:focus b")).to_have_text("case.9999")
    expect(page.locator(".linked")).to_be_in_viewport()
    assert len(ids(page)) == 35
    page.get_by_role("button", name="Show more results (4,990 left)").click()
    expect(page.locator(":focus b")).to_have_text("case.20")
    assert len(set(ids(page))) == 235
    page.fill("#search", "case.9998")
    assert ids(page) == ["case.9998"]


def test_markup_and_control_characters_stay_text_everywhere(visit):
    text, shown = MARKUP + "\0\x1b\udcff\u202e", MARKUP + r"\x00\x1b\xff\u202e"
    block = Block(text, "", (DiffLine("-", text),), Hint(text, text))
    case = Case(text, Place(""), (Step(stdin=MARKUP.encode(), fixtures=(Fixture("cwd/" + MARKUP),)),))
    item = Item(text, text, 1, reason=text, notes=(text,), blocks=(block,), reproduce=text, causes=(Cause(text, text),))
    item = item._replace(case=case, cases=((text, "same"),), events=(text,))
    parts = {"bars": {text: {text: 1}}, "tables": {text: [[text, text], [text, text]]}, "remarks": {text: [text]}}
    page = visit(Section(text, 1, text, [item], (text, text), changes=[text], **parts))
    for selector in [
        "h2",
        "caption",
        ".signed",
        "li",
        ".sides code",
        ".cause",
        ".block h4",
        ".removed",
        ".command code",
    ]:
        assert set(page.locator(selector).all_text_contents()) == {shown}, selector
    assert texts(page, ".names code") == texts(page, ".names .badge + span") == [shown]
    assert texts(page, ".input dt, .input dd")[:3] == ["stdin", MARKUP, f"file {MARKUP}"]
    assert page.locator("td[data-label]").get_attribute("data-label") == shown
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


def test_a_group_has_a_labelled_id_and_a_command_that_accepts_it(project, visit, tmp_path):
    cases = [{"argv": [word]} for word in ("exit", "exit", "both", "long")]
    port = "case $1 in exit) exit 3;; both) seq 5; exit 3;; long) seq 1000 1300;; esac"
    project.pair("[ $1 != long ] || seq 300", port, cases)
    assert project.likewise("run", "--html", tmp_path / "report.html").returncode == 1
    page = visit()
    group = page.locator(".group", has_text="c0")
    label = group.locator("h3 small").text_content()
    accept = group.locator("> .accept")
    assert [kind.partition(":")[0] for kind in texts(accept, "option")] == list(KNOWN_KINDS)
    accept.get_by_label("Kind of difference").select_option("intended")
    arguments = copied(accept)
    assert label == f"group {arguments[arguments.index('--group') + 1]}"
    assert "differences as intended" in project.likewise(*arguments).stdout

    # A cut diff names the command that prints the rest.
    page.fill("#search", "c3")
    assert "1300" not in texts(page, ".added")
    assert "1300" in project.likewise(*copied(page.locator(".block .command").first)).stdout


def test_a_case_is_under_each_of_its_causes_and_a_vague_group_is_not_accepted(visit):
    quotes, commas = (Cause(name, name, hunk=(DiffLine("-", f"old {name}"),)) for name in ("quotes", "commas"))
    vague = Cause("0f", "lines changed", vague=True)
    causes = [(vague,)] * 4 + [(quotes, commas), (quotes, commas), (quotes,)]
    items = [
        Item(f"c{at}", "differs", 1, causes=each, accept=f"likewise accept c{at}") for at, each in enumerate(causes)
    ]
    page = visit(run_of(*items, accept="likewise accept"))
    assert ids(page) == ["c6", "c4", "c5", "c4", "c5", "c0", "c1", "c2", "c3"]
    expect(page.locator("#count")).to_have_text("7 of 7")
    assert texts(page, ".group > .accept code") == [
        "likewise accept --as gap --group quotes --why REASON",
        "likewise accept --as gap --group quotes --group commas --why REASON",
    ]
    assert "free 1 case of 3" in texts(page, ".note")[0]
    assert (texts(page, ".hunk .removed"), texts(page, ".others li")) == (["old commas"], ["group quotes: quotes"])
    assert texts(page, ".group:last-child .accept code") == ["likewise accept --as gap c0"]


def test_a_case_shows_its_input_and_no_secret(project, visit, tmp_path):
    secret = "hunter2-hunter2"
    first = {"argv": ["-n", "two words"], "stdin": f"a\tb\n{secret}", "files": {"in/a.txt": "<i>held</i>"}}
    project.pair("echo a", "echo b", [{"steps": [first, {"shell": "ls in"}], "secret_env": ["TOKEN"]}])
    done = project.likewise("run", "--html", tmp_path / "report.html", env=project.env | {"TOKEN": secret})
    assert done.returncode == 1, done.stderr
    assert "hunter2" not in (tmp_path / "report.html").read_text()
    page = visit()
    page.fill("#search", "<i>held")
    body = page.locator(".body").first
    assert texts(body, ".input :is(h4, dt, dd)") == [
        *("input of step 0", "arguments", "-n 'two words'", "stdin", "a⟨tab⟩b\n<secret:TOKEN>"),
        *("file in/a.txt", "<i>held</i>", "input of step 1", "shell", "ls in"),
    ]
    assert texts(body, ".key") == ["key: ⟨tab⟩ is a tab"]
    assert texts(body, ".input .spelt") == ["⟨tab⟩"]


def test_a_symbol_explains_its_status_and_leads_to_the_case_that_fails_it(project, visit, tmp_path):
    cases = [{"argv": [word], "symbols": ["function:tool.used"]} for word in ("ok", "ok", "ok", "ok", "bad")]
    project.pair("echo ok", "echo $1", cases)
    sides = (f'[{side}]\ncommand = "{side}/tool"\nsources = ["{side}/tool.py"]\n' for side in ("ref", "port"))
    project.write({"likewise.toml": "".join(sides) + '[ledger]\nkinds = ["function"]\n'})
    functions = [f"def {name}(): pass\n" for name in ("used", "named", "absent")]
    project.write({"ref/tool.py": "".join(functions), "port/tool.py": "".join(functions[:2])})
    done = project.likewise("check", "--html", tmp_path / "report.html")
    assert done.returncode == 1, done.stdout + done.stderr
    page = visit()
    named, absent, used = (page.locator(".item", has_text=f"tool.{name}") for name in ("named", "absent", "used"))
    expect(named.locator(".body")).to_contain_text("the port has its name")
    expect(absent.locator(".body")).to_contain_text("its name was not found")

    # Each status has one colour, in the chart and in the list.
    for item, status in [(named, "name-only"), (absent, "missing"), (used, "failing")]:
        swatch = page.locator(f".signed:text-is('{status}') + .bar rect").first
        expect(item.locator("summary .badge")).to_have_css("color", swatch.evaluate("e => getComputedStyle(e).fill"))

    assert texts(used, ".names a") == ["c4", "c0", "c1", "c2", "c3"]
    used.get_by_role("link", name="c4").click()
    expect(page.locator(".linked .added")).to_have_text("bad")
    expect(page.locator(".linked .added")).to_be_in_viewport()
    page.go_back()
    expect(page.locator(".linked summary:focus")).to_contain_text("tool.used")


def test_events_are_listed_searched_and_counted(project, visit, tmp_path):
    example = Path(__file__).parents[3] / "examples/rules"
    project.write({name: (example / name).read_text() for name in ("old.rules", "new.rules")})
    amounts = {"usual": 10, "negative": -5} | {f"large-{at:02}": 6000 + at for at in range(13)}
    events = (
        {"id": id, "event": {"type": "pay", "amount": amount}, "state": {"balance": 9000}}
        for id, amount in amounts.items()
    )
    scope = 'scope = [{ where = "$event.amount <= 0", why = "it made money" }]'
    config = f'[rules]\nold = "old.rules"\nnew = "new.rules"\ncorpus = "corpus.jsonl"\n{scope}'
    project.write({"corpus.jsonl": "\n".join(map(json.dumps, events)), "likewise.toml": config})
    done = project.likewise("rules", "--html", tmp_path / "report.html")
    assert done.returncode == 1, done.stderr
    page = visit()
    assert texts(page, "option") == ["every status", "out of scope (13)", "declared (1)"]
    assert texts(page, ".size") == ["13 events", "1 event"]
    assert texts(page, ".names code") == list(amounts)[2:]
    assert texts(page, ".cause")[0].startswith("Pay: ")
    for words, found in [("large-12", ["large-12"]), ("large-00", ["large-00"]), ("made money", ["negative"])]:
        page.fill("#search", words)
        assert (texts(page, ".names code"), texts(page, "#count")) == (found, ["1 of 14"])


def test_intervals_are_drawn_against_zero_and_a_gap_without_bounds_claims_nothing(visit):
    cells = {"up": ("+2 *", 2, 1, 3), "across": ("+0.5 o", 0.5, -1, 1), "flat": ("+0 o", 0, 0, 0), "bare": ("+2", 2)}
    cells |= {"half": ("+2", 2, 1), "text": ("?",), "nan": ("?", float("nan"))}
    table = {name: {"cost": Interval(*points)} for name, points in cells.items()}
    page = visit(layers_of(table, Gap("across", "cost", "+9 *", "+0.5 o")))
    drawn = page.locator(".interval:has(.range)").evaluate_all(
        """drawings => drawings.map(({children: [zero, range]}) =>
            [range.x1, range.x2].map(end => Math.sign(end.baseVal.value - zero.x1.baseVal.value)))"""
    )
    assert drawn == [[1, 1], [-1, 1], [0, 0]]
    assert texts(page, "tr:has(.apart) th") == ["up"]
    assert texts(page, "tr:has(.interval):not(:has(circle)) th") == ["bare", "half"]
    assert texts(page, ".bounds")[:4] == ["2, from 1 to 3", "0.5, from -1 to 1", "0, from 0 to 0", "2, no bounds"]
    assert texts(page, "tr:has(.disputed) :is(th, p)") == ["across", 'disagrees published "+9 *"']
    assert re.search(r"\* means .* leaves zero out, and o .* includes zero", texts(page, ".legend")[0])


def test_one_error_comes_before_thirty_groups(visit):
    page = visit(MANY._replace(items=[*MANY.items, Item("broken", "error", 2, reason="it could not start")]))
    assert ids(page)[0] == "broken"


def test_the_reader_never_loses_their_place(visit):
    page = visit(MANY)
    page.keyboard.press("End")
    expect(page.locator("footer")).to_be_in_viewport()
    page.fill("#search", "case.1")
    assert page.locator(".item summary b").first.evaluate(
        "hit => (({x, y}) => document.elementFromPoint(x + 1, y + 1) === hit)(hit.getBoundingClientRect())"
    )

    item = page.locator(".item").nth(21)
    item.locator("summary").click()
    item.get_by_role("link").scroll_into_view_if_needed()
    state = "[scrollY, search.value, document.querySelectorAll('.item[open]').length]"
    before = page.evaluate(state)
    item.get_by_role("link").click()
    expect(item.get_by_role("link")).to_have_text("Link copied")
    assert page.evaluate(state) == before
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert page.url.endswith(f"#run/{item.locator('b').text_content()}")

    visit(link="#run/gone")
    expect(page.locator("#notice")).to_contain_text("This report has no run/gone")
    expect(page.locator("#notice")).to_be_in_viewport()


def test_j_and_k_unfold_what_they_reach(visit):
    page = visit(MANY, link="#run/case.270")
    for key, reached in [("j", "case.300"), ("j", "case.330"), ("j", "case.1"), ("j", "case.31")]:
        page.keyboard.press(key)
        assert texts(page, ":focus b") == [reached]
    page.locator(".group").nth(2).locator("summary").first.focus()
    page.keyboard.press("k")
    assert texts(page, ":focus b") == ["case.331"]


def test_search_matches_a_group_id_only_when_it_is_whole(visit):
    page = visit(run_of(failure("case.72", "one"), failure("other", "rare")))
    for words, found in [("72", ["case.72"]), (b"rare".hex(), ["other"])]:  # that id is 72617265
        page.fill("#search", words)
        assert ids(page) == found


def test_a_phone_gets_one_column_with_nothing_cut_off(visit):
    long = "word " * 30 + "x" * 90
    diff = (DiffLine(" ", "both"), DiffLine("-", long), DiffLine("+", long + "!"), DiffLine("+", "more"))
    case = Case("a", Place(""), (Step(argv=(long,), fixtures=(Fixture("cwd/" + "f" * 90),)),))
    hidden = (Hidden(Declaration("mask", long, Place("a.yaml", 1), long), (long,), (long,)),)
    first = failure("x" * 90, long, diff, case=case, reproduce=long, hidden=hidden)
    screen = failure("screen", "rows", (DiffLine("!", long),))
    run = run_of(first, screen, Item("b", "known", excused=True, reason=long), accept="likewise accept")
    table = {"cell": {f"measure {at}": Interval("+2 *", 2, 1, 3) for at in range(8)}}
    page = visit(run, layers_of(table), width=360)
    cut_off = page.evaluate(
        """() => [...document.querySelectorAll("body :not(option, svg *, select, input)")]
            .filter(e => e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)
            .map(e => e.tagName + "." + e.className)"""
    )
    assert cut_off == []
    cells = page.locator(".item").first.locator(".diff td:visible")
    assert cells.all_text_contents() == [line.text for line in diff]
    assert min(cell.bounding_box()["width"] for cell in cells.all()) > 300

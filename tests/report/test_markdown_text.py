import html
import re

import pytest
from markdown_it import MarkdownIt

from likewise.core.text import visible
from likewise.report.markdown_text import block, code, table, text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = [
    *["a|b", r"a\|b", "`a``", "<b>x</b>", "[a](b)", "![a](b)", "*a* __b__ c_d", "~~a~~", "&amp;", "a\\"],
    *["# a", "- a", "1. a", "---", "    a ", "a\nb\x1b\udcff", "@a #1 :tada:", "http://a.example"],
]


def shown(markdown, tag):
    """The text of the last such element, which must hold no markup but code."""
    inner = re.sub("</?code>", "", re.findall(f"<{tag}>(.*?)</{tag}>", MARKDOWN.render(markdown), re.DOTALL)[-1])
    assert "<" not in inner
    return html.unescape(inner).replace("\u200b", "")


@pytest.mark.parametrize("escape", [text, code])
@pytest.mark.parametrize("written", AWKWARD)
def test_text_stays_literal(escape, written):
    assert shown(escape(written), "p") == visible(written)
    assert shown("\n".join(table(["h"], [[escape(written)]])), "td") == visible(written)


def test_what_only_github_reads_is_broken_up():
    assert text("@me www.a.example https://a") == r"@&#8203;me www\.a.example https\://a"


def test_plain_words_stay_readable():
    assert text("snake_case, as in 1.5 (see a-b)") == "snake_case, as in 1.5 (see a-b)"


def test_content_cannot_close_a_block():
    (token,) = MARKDOWN.parse(block("```\n\ta\r````\n", "diff"))
    assert (token.info, token.content) == ("diff", "```\n\ta\\r````\n")

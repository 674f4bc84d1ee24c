import pytest

from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits
from likewise.suite.formats.document import Mistakes
from likewise.suite.formats.toml_text import parse_toml

KEY = ".".join(["a"] * 100_000)


def parse(text):
    return parse_toml(text, "f.toml", Limits(), Mistakes()).data


@pytest.mark.parametrize(
    "line",
    [f"{KEY} = 1", f"[{KEY}]", f"[[{KEY}]]", f"x = {{{KEY} = 1}}", KEY.replace("a", " '' ") + "= 1", KEY],
    ids=range(6),
)
def test_a_key_that_would_fill_the_memory_is_refused_with_its_line(line):
    with pytest.raises(LikewiseError, match=r"^f.toml:3: nested more than 200 deep \(limits.max_nesting\)$"):
        parse(f'b = """\n"""\n{line}\n')


def test_dots_elsewhere_are_no_key():
    data = parse(f"# {KEY}\n\"{KEY}\" = '''\n{KEY}'''\nn = [{'1.5, ' * 500}]\n{KEY[:399]} = 1\n")
    assert (data[KEY], len(data["n"]), "a" in data) == (KEY, 500, True)


def test_an_unclosed_string_is_read_once():
    with pytest.raises(LikewiseError, match=r"f.toml:1: not valid TOML"):
        parse('a = "' + '\\"' * 200_000)

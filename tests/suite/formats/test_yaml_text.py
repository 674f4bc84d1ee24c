import pytest

from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits
from likewise.suite.formats.document import Mistakes
from likewise.suite.formats.yaml_text import parse_yaml


def refusal(text):
    with pytest.raises(LikewiseError) as raised:
        parse_yaml(f"id: é\n{text}\n", "f.yaml", Limits(), Mistakes())
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("argv: [-d, :, x]", ":"),
        ("argv: [é, *]", "*"),
        ("argv: [*.txt]", "*"),
        ("argv: [@file]", "@"),
        ("argv: [%s]", "%"),
        ("argv: [s/[ab]/c/]", "["),
        ("argv: [-I{}, x]", "{"),
        ("shell: echo a: b", ":"),
    ],
)
def test_a_sign_of_yaml_in_a_text_gets_a_hint_to_quote(text, sign):
    assert refusal(text).startswith("f.yaml:2: not valid YAML: ")
    assert refusal(text).endswith(f"; if the {sign} is part of a text, put that text in quotes")


@pytest.mark.parametrize("text", ["argv: [-F:, x]", "argv: [x,\n  -F:]"])
def test_a_flag_that_ends_in_a_colon_gets_the_hint(text):
    assert refusal(text).endswith("; if the : is part of a text, put that text in quotes")


@pytest.mark.parametrize("text", ["argv: [a, b\nstdin: x", "argv:\n  - x\n stdin: y", "a:\n\tb: 1"])
def test_other_mistakes_get_no_such_hint(text):
    assert "quotes" not in refusal(text)

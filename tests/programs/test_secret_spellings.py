import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise.programs.secrets import redaction
from likewise.run.plan import Options
from likewise.run.runner import run_cases

SECRET = "made/Up+va=lue&0123456789"
SECRETS = redaction({"KEY": SECRET})


@given(st.lists(st.sampled_from(["{1}", "\\u{0:04x}", "\\u{0:04X}"]), min_size=len(SECRET), max_size=len(SECRET)))
def test_no_json_spelling_decodes_to_the_secret(forms):
    text = '"' + "".join(form.format(ord(char), char) for form, char in zip(forms, SECRET, strict=True)) + '"'
    assert json.loads(text) == SECRET
    assert json.loads(SECRETS.hide.in_text(text)).startswith("<secret:KEY")


@pytest.mark.parametrize("text", [SECRET.replace("/", "\\/"), SECRET.replace("+", "\\u002B").replace("&", "\\u0026")])
def test_a_well_known_spelling_comes_back_as_it_was(text):
    hidden = SECRETS.hide.in_text(text)
    assert "0123456789" not in hidden
    assert SECRETS.reveal.in_text(hidden) == text


def test_a_secret_that_a_mask_pieces_together_is_not_shown(suite_of, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    case = {"secret_env": ["KEY"], "normalize": [{"on": ["stdout"], "pattern": " ", "why": "spacing"}]}
    suite = suite_of("echo $KEY | sed 's/./& /g'", "echo other", [case])
    (difference,) = run_cases(suite, suite.cases, Options(jobs=1)).cases[0].verdict.differences
    assert "-<secret:KEY" in difference.text

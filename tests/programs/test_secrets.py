import base64
import json
from urllib.parse import quote

import pytest

from likewise.core.errors import LikewiseError
from likewise.core.log import log
from likewise.programs.secrets import redaction, secrets_hidden

SECRET = 'zebra\'s "é"/one\nzebra line two\n'
SPELLINGS = {
    "plain": SECRET,
    "json": json.dumps(SECRET, ensure_ascii=False),
    "ascii json": json.dumps(SECRET),
    "json in json": json.dumps(json.dumps(SECRET)),
    "repr": repr(SECRET),
    "url": quote(SECRET, safe=""),
    "url path": quote(SECRET),
    "terminal": SECRET.replace("\n", "\r\n"),
    "trimmed": SECRET.strip(),
    "one line": "zebra line two",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_is_hidden_and_comes_back_as_it_was(spelling):
    hide, reveal, _ = redaction({"TOKEN": SECRET})
    text = f"before {SPELLINGS[spelling]} after"
    hidden = hide.in_text(text)
    assert "zebra" not in hidden and "<secret:TOKEN" in hidden
    assert reveal.in_text(hidden) == text


@pytest.mark.parametrize("before", ["", "u:", "user", "usr"])
def test_base64_is_hidden_wherever_the_value_starts(before):
    encoded = base64.b64encode(f"{before}{SECRET}!".encode())
    assert encoded[8:-8] not in redaction({"TOKEN": SECRET}).hide.in_bytes(encoded)


def test_a_program_that_prints_the_placeholder_does_not_pass_for_the_secret():
    hide, *_ = redaction({"TOKEN": "zebra"})
    assert hide.in_text("<secret:TOKEN>") != hide.in_text("zebra") == "<secret:TOKEN>"


def test_an_empty_secret_hides_nothing():
    assert redaction({"TOKEN": ""}) is None


def test_a_refusal_from_within_is_redacted(suite_of, monkeypatch):
    monkeypatch.setenv("TOKEN", "zebra")
    monkeypatch.setattr(log, "hide", str)
    with pytest.raises(LikewiseError) as refusal, secrets_hidden(suite_of(cases=[{}, {"secret_env": ["TOKEN"]}])):
        raise LikewiseError("the build failed", "bad key zebra")
    assert refusal.value.problems == ("the build failed", "bad key <secret:TOKEN>")

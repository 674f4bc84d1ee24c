"""What is remarkable in a value. What shrinking could not take away is the best guess at a difference's cause."""

import re
import unicodedata

from likewise.explore.mutation.numbers import Number, number_in
from likewise.explore.mutation.words import NUMBER, TOKEN

AWKWARD_DATA = "data: "  # starts a feature that is cause enough, whatever else the case needs to show it
_DATA = {
    "NUL": "\0",
    "invalid UTF-8": "[\udc80-\udcff]",
    "beyond ASCII": "[^\0-\x7f\udc80-\udcff]",
    "control characters": "[\x01-\x08\x0b-\x1f\x7f]",
}


def features_of_number(number: Number) -> set[str]:
    holds = {"zero": number == 0, "negative": number < 0, "float": type(number) is float, "huge": abs(number) >= 2**31}
    return {name for name, does in holds.items() if does}


def features_of_text(text: str) -> set[str]:
    """Its words and signs, and the sorts of its numbers and of its letters beyond ASCII. Shrinking writes `a`."""
    features = set() if text else {"empty"}
    for token in TOKEN.findall(text):
        if NUMBER.fullmatch(token):
            features |= features_of_number(number_in(token))
        elif not token.isascii():
            sort = "mark" if unicodedata.combining(token[-1]) else "character"
            features.add("beyond the basic plane" if ord(token[-1]) > 0xFFFF else f"a {sort} beyond ASCII")
        elif token.strip("a "):
            features.add(token)
    return features


def features_of_data(text: str) -> set[str]:
    """What is awkward in a program's input."""
    return {AWKWARD_DATA + name for name, pattern in _DATA.items() if re.search(pattern, text)}


def plainer_data(text: str) -> list[str]:
    """The text without each thing that is awkward in it."""
    return [plain for pattern in _DATA.values() if (plain := re.sub(pattern, "a", text)) != text]

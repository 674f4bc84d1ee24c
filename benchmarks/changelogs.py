"""Ten changes of behaviour that libraries' changelogs document. They were chosen before the search was written."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple


class Change(NamedTuple):
    """A documented change, five ordinary first arguments, and how to tell that a first argument shows this change."""

    package: str
    old: str
    new: str
    module: str
    function: str
    entry: str
    seeds: list[Any]
    is_shown_by: Callable[[Any], object]
    more_arguments: tuple[Any, ...] = ()
    requires: tuple[str, ...] = ()


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return float("nan")


_PKG_RESOURCES = ("setuptools<70",)
# fmt: off
CHANGES = [
    Change("humanize", "2.0.0", "2.1.0", "humanize", "naturalsize", "negative sizes get more than bytes",
           [300, 3000, 45000, 3000000, 7500000000], lambda size: _number(size) < 0, requires=_PKG_RESOURCES),
    Change("humanize", "2.0.0", "2.1.0", "humanize", "apnumber", "0 is zero",
           [1, 4, 7, 10, 25], lambda number: abs(_number(number)) < 1, requires=_PKG_RESOURCES),
    Change("humanize", "4.14.0", "4.15.0", "humanize", "naturaldelta", "rounds to the nearest unit",
           [5, 30, 120, 7200, 172800], lambda seconds: isinstance(seconds, dict) or abs(_number(seconds)) > 59),
    Change("humanfriendly", "8.2", "9.0", "humanfriendly", "format_number", "negative numbers are supported",
           [1, 42, 1000, 1234.5, 6000000], lambda number: _number(number) < 0),
    Change("humanfriendly", "8.2", "9.0", "humanfriendly.text", "pluralize", "1.5 takes the plural",
           [1, 2, 3, 10, 25], lambda count: 1 < _number(count) < 2, more_arguments=("second",)),
    Change("python-slugify", "8.0.1", "8.0.2", "slugify", "slugify", "text is normalized first",
           ["Hello World", "A short title", "one, two & three", "Version 2.0", "Café au lait"],
           lambda text: not str(text).isascii()),
    Change("isodate", "0.6.1", "0.7.2", "isodate", "parse_date", "garbage at the end is refused",
           ["2020-01-15", "19991231", "2021-W05-3", "2018-123", "2024-02"],
           lambda text: re.match(r"\d\d", str(text)) and not re.fullmatch(r"[\dW-]*", text)),
    Change("isodate", "0.6.1", "0.7.2", "isodate", "parse_time", "fractions of a second are rounded down",
           ["10:30:00", "23:59", "08:15:30.25", "120000Z", "14:00:00+02:00"],
           lambda text: re.fullmatch(r"T?[\d:]+[.,]\d{7,}(Z|[-+][\d:]+)?", str(text))),
    Change("validators", "0.35.0", "0.36.0", "validators", "mac_address", "mixed separators are refused",
           ["01:23:45:67:ab:CD", "00:00:00:00:00:00", "aa-bb-cc-dd-ee-ff", "FF:FF:FF:FF:FF:FF", "12:34:56:78:9a:bc"],
           lambda text: ":" in str(text) and "-" in str(text)),
    Change("validators", "0.34.0", "0.35.0", "validators", "url", "a fragment may hold #",
           ["https://example.com", "http://example.org/a/b", "https://example.com/?q=1", "https://example.net/a#top",
            "ftp://example.com:21/file.txt"], lambda text: str(text).count("#") > 1),
]
# fmt: on

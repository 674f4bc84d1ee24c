"""Headers as they are stored and compared: sorted lines, without the spellings that mean nothing."""

import calendar
import re
from collections.abc import Collection, Iterable
from email.utils import formatdate, parsedate_tz

_PARAMETER = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^;])+')


def header_lines(headers: Iterable[tuple[str, str]], left_out: Collection[str]) -> tuple[str, ...]:
    """A line for each name, with repeated values joined in their order, and one for each cookie that is set."""
    by_name: dict[str, list[str]] = {}
    for name, value in headers:
        if name not in left_out:
            by_name.setdefault(name, []).append(value)
    return tuple(f"{name}: {value}" for name in sorted(by_name) for value in _settled(name, by_name[name]))


def _settled(name: str, values: list[str]) -> list[str]:
    if name == "set-cookie":
        return _in_order([_cookie(value) for value in values])
    joined = ", ".join(values)
    if name in ("allow", "vary"):
        members = {member.strip() for member in (joined.lower() if name == "vary" else joined).split(",")}
        return [", ".join(sorted(members - {""}))]
    return [_content_type(joined) if name == "content-type" else joined]


def _in_order(cookies: list[str]) -> list[str]:
    """Cookies by name and path. Of two that may be one cookie the later wins, so those keep their order."""
    keys = [(pair.partition("=")[0], attributes.get("path", "")) for pair, attributes in map(cookie_parts, cookies)]
    pathless = {name for name, path in keys if not path.startswith("/")}
    keys = [(name, "" if name in pathless else path) for name, path in keys]
    return [cookies[at] for at in sorted(range(len(cookies)), key=keys.__getitem__)]


def _content_type(value: str) -> str:
    media_type, _, rest = value.partition(";")
    parameters = []
    for name, equals, given in (each.strip().partition("=") for each in _PARAMETER.findall(rest) if each.strip()):
        parameters.append(name.lower() + equals + (given.strip('"').lower() if name.lower() == "charset" else given))
    return "; ".join([media_type.strip().lower(), *parameters])


def cookie_parts(value: str) -> tuple[str, dict[str, str]]:
    """A cookie's `name=value`, and its attributes by their names in lower case."""
    pair, *attributes = value.split(";")
    parts = (attribute.partition("=") for attribute in attributes if attribute.strip())
    return pair.strip(), {name.strip().lower(): given.strip() for name, _, given in parts}


def seconds_of(date: str) -> int | None:
    """The time that a cookie's date names, if it is one."""
    try:
        parts = parsedate_tz(date)
        return parts and calendar.timegm(parts[:6]) - (parts[9] or 0)
    except (ValueError, OverflowError):
        return None


def _cookie(value: str) -> str:
    pair, attributes = cookie_parts(value)
    if "samesite" in attributes:
        attributes["samesite"] = attributes["samesite"].lower()
    if (seconds := seconds_of(attributes.get("expires", ""))) is not None and 0 <= seconds < 10**11:
        attributes["expires"] = formatdate(seconds, usegmt=True)
    return "; ".join([pair, *(f"{name}={given}" if given else name for name, given in sorted(attributes.items()))])

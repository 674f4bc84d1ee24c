"""The credentials in a capture: which values they are, and the variables that stand for them."""

import base64
import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import parse_qsl, unquote, unquote_plus

from likewise.core.content import read_content
from likewise.core.text import to_text
from likewise.harvest.har.reading import Entry
from likewise.harvest.har.values import json_in, leaves_of, looks_random, words_of
from likewise.harvest.uses import Credential

SHORTEST = 8  # a shorter value is known only as a whole field, since it is part of many a harmless text
_NAME = re.compile(
    r"passw|passphrase|passcode|secret|token|credential|authoriz|authentic|cookie|csrf|xsrf|signature|assertion|saml"
    r"|(api|access|private|auth|license|subscription|app|functions) ?key|sess(ion)? ?(id|key)|card ?number"
    r"|(auth|verification|recovery|backup|mfa|security|access|reset) ?code|code verifier"
    r"|\b(pass|pwd|pw|auth|session|sid|sig|jwt|bearer|otp|totp|pin|cvv|cvc|nonce)\b"
)
_ONLY_IF_LONG = {"key", "code", "state", "ticket", "hash"}
_ABOUT_ONE = {"type", "count", "length", "url", "uri", "method", "name", "at", "in", "enabled", "required"}
SCHEME = re.compile(r"(?i)(?:bearer|basic|token|digest|negotiate|apikey|jwt) +")
# In free text, such as XML, GraphQL or a URL: `name="value"`, `name: "value"`, `name=value` and `<name>value<`.
_LABELLED = re.compile(
    r"""(?<![\w-])([\w-]{2,40}+)(?:\\?["']?\s{0,3}[:=]\s{0,3}\\?(?:"([^"\\]++)|'([^'\\]++))"""
    r"""|=([^\s&;"'<>]++)|(?: [^<>]{0,200}+)?>([^<>\s][^<>]*+)(?=</))"""
)
_BASE64 = re.compile(r"[\w+/-]{11,}", re.ASCII)


def is_credential(name: str, value: str) -> bool:
    """Whether a field's name says so."""
    words = words_of(name)
    if not (value.strip() and words) or words[-1] in _ABOUT_ONE or value in ("true", "false", "null"):
        return False
    is_long = len(value) >= 2 * SHORTEST and " " not in value
    return bool(_NAME.search(" ".join(words))) or (is_long and len(words) == 1 and words[0] in _ONLY_IF_LONG)


def labelled_in(text: str) -> Iterator[tuple[str, int, int]]:
    """The name, start and end of each credential in free text."""
    at = 0
    while found := _LABELLED.search(text, at):
        group = found.lastindex or 0
        if "\0" not in found[group] and is_credential(found[1], found[group]):
            yield found[1], *found.span(group)
            at = found.end()
        else:  # its value may hold one
            at = found.end(1)


class Credentials:
    """All that the capture holds, for any host. `prefix` starts the names of new variables."""

    def __init__(self, entries: Sequence[Entry], prefix: str, secret_env: Sequence[str]) -> None:
        self._prefix = prefix
        self._names: dict[str, str] = {}  # by value, the first field that had it
        self._by_start: dict[str, set[int]] = defaultdict(set)  # the lengths of the values that start so
        self._variables = {os.environ[name]: name for name in secret_env if os.environ.get(name)}
        self.in_use: dict[str, Credential] = {}  # the new variables
        self.as_fields = set[str]()  # those that are known as the whole of any field, even if short
        for name, value in [*((name, value) for value, name in self._variables.items()), *_all_in(entries)]:
            if len(value) >= SHORTEST // 2 and is_credential(name, value):
                self.as_fields.add(value)
            for spelling in (value, unquote(value).strip('"')):
                # The password "password" cannot be kept out of the names of fields.
                if len(spelling) >= SHORTEST and not (spelling.isalpha() and is_credential(spelling, spelling)):
                    self._names.setdefault(spelling, name)
                    self._by_start[spelling[:SHORTEST]].add(len(spelling))

    def known_in(self, text: str) -> Iterator[tuple[str, int, int]]:
        """The name, start and end of each known credential in a text."""
        for start in range(len(text) - SHORTEST + 1):
            for length in self._by_start.get(text[start : start + SHORTEST], ()):
                if (value := text[start : start + length]) in self._names:
                    yield self._names[value], start, start + len(value)

    def are_in(self, text: str) -> bool:
        """Whether the text holds one, plainly, as in a URL or in base64."""
        readings = [text, unquote(text), unquote_plus(text)]
        readings += (_from_base64(run[skipped:]) for run in _BASE64.findall(text) for skipped in range(4))
        return any(any(self.known_in(reading)) for reading in set(readings))

    def placeholder(self, name: str, value: str, where: str) -> str:
        """What stands for a value in a request. A variable that is set already keeps its own value."""
        if value not in self._variables:
            words = [] if self.are_in(name) else words_of(name)
            stem = "_".join([self._prefix, *(words or ["token"])]).upper()
            names = (stem, *(f"{stem}_{number + 2}" for number in range(len(self.in_use))))
            self._variables[value] = variable = next(each for each in names if each not in self.in_use)
            self.in_use[variable] = Credential(variable, os.environ.get(variable) or value, where)
        return f"{{env.{self._variables[value]}}}"


def _from_base64(text: str) -> str:
    with contextlib.suppress(ValueError):
        return to_text(base64.urlsafe_b64decode(text[: len(text) - (len(text) % 4 == 1)] + "=="))
    return ""


def _all_in(entries: Iterable[Entry]) -> Iterator[tuple[str, str]]:
    for entry in entries:
        yield from entry.cookies
        yield "password", entry.url.password or ""
        fields = [*parse_qsl(entry.url.query), *parse_qsl(entry.url.fragment)]
        for name, value in (*entry.headers, *entry.reply_headers):
            if name == "set-cookie":
                cookie, _, given = value.partition(";")[0].partition("=")
                yield cookie, given.strip()
            elif scheme := SCHEME.match(value):
                fields.append((name, value[scheme.end() :]))
                if scheme[0].lower().startswith("basic"):
                    yield "password", _from_base64(value[scheme.end() :].rstrip("=")).partition(":")[2]
            elif name != "cookie" and not name.startswith(("access-control-", "www-", "sec-")):
                fields.append((name, value))
        fields += ((field.name, to_text(read_content(field.content))) for field in entry.form or ())
        for body in (entry.body or b"", entry.reply):
            fields += ((leaf.name, str(leaf.value)) for leaf in leaves_of(json_in(body)))
        if entry.form is None and json_in(entry.body or b"") is None:
            fields.append(("", to_text(entry.body or b"")))
        for name, value in fields:
            if is_credential(name, value) or (value.startswith("eyJ") and looks_random(value)):
                yield name, value
            yield from ((label, value[start:end]) for label, start, end in labelled_in(value))

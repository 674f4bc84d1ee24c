"""Finding the reply that gave a value which a later request uses, and the `capture` that takes it from there."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from likewise.core.case import Capture
from likewise.core.patterns import escaped
from likewise.core.text import to_text
from likewise.harvest.har.credentials import SHORTEST, is_credential
from likewise.harvest.har.reading import Entry, media_type
from likewise.harvest.har.values import json_in, leaves_of, looks_random, words_of
from likewise.steps.http.captures import captured

_ID_WORDS = {"id", "ids", "uuid", "guid", "pk", "slug", "key", "number", "cursor", "ref", "version"}
_PLAIN_HEADERS = re.compile(r"date|expires|last-modified|server|content-.*|cache-control")
_IN_A_PAGE = re.compile(r"[\w+.:-]{8,}+={0,2}", re.ASCII)
_QUOTED = re.compile(r"(?<=[\"'])[\w+/.:=-]{8,}+(?=[\"'])", re.ASCII)
_LONGEST_LABEL = 80
_MOST_OFFERS = 20  # of one value


class _Offer(NamedTuple):
    """A value in a reply. `words` say what it belongs to, and `is_number` is its type in JSON."""

    entry: Entry
    capture: Capture
    name: str
    words: frozenset[str] = frozenset()
    is_number: bool = False


class Links:
    """The values that replies have given so far. `captures` has, by an entry's number, what later ones need of it."""

    def __init__(self) -> None:
        self.captures: dict[int, dict[str, Capture]] = defaultdict(dict)
        self._offers: dict[str, list[_Offer]] = defaultdict(list)
        self._targets: dict[str, _Offer] = {}
        self._sent: set[str] = set()
        self._counts = Counter[str]()

    def placeholder(self, value: str, about: str, *, is_number: bool | None = None) -> str | None:
        """What stands for a value, if a reply gave it. `about` is its field's name, or the part of a path before it."""
        offers = [each for each in self._offers.get(value, ()) if is_number in (None, each.is_number)]
        if len(value) < SHORTEST:  # many things have the id 1, so it must be the id of the same thing
            words = _stems(about)
            offers = [each for each in offers if words and words <= each.words]
            offers.sort(key=lambda offer: offer.entry.method == "GET")
        for offer in offers:
            found = captured(offer.capture, offer.entry.reply_headers, offer.entry.reply)
            if found and found.text == value:
                return self._named(offer)
        self._sent.add(value)
        return None

    def start_of(self, target: str) -> tuple[str, str]:
        """What stands for the longest start of a target that a reply gave as a link, and the rest of the target."""
        path = target.partition("?")[0]
        for end in (len(target), len(path), *(at for at in reversed(range(len(path))) if path[at] == "/")):
            if offer := self._targets.get(target[:end]):
                return self._named(offer), target[end:]
        return "", target

    def take(self, entry: Entry) -> None:
        """Note the values of a reply that the server made up, as opposed to those that it was sent."""
        route = [word for word in entry.url.path.split("/") if word.isalpha()]
        for leaf in leaves_of(document := json_in(entry.reply)):
            value, words = str(leaf.value), words_of(leaf.name)
            owners = [key for key in leaf.keys if isinstance(key, str) and _stems(key) - {"data", "item", "result"}]
            about = (owners or route or [""])[-1]
            name = leaf.name if _stems(leaf.name) else f"{about.removesuffix('s')}_{leaf.name}"
            offer = _Offer(entry, Capture("json", leaf.path), name, _stems(about), isinstance(leaf.value, int))
            self._offer_target(value, offer)
            if (words and words[-1] in _ID_WORDS) or _is_handle(leaf.name, value):
                self._offer(value, offer)
        for name, value in entry.reply_headers:
            offer = _Offer(entry, Capture("header", name), name.removeprefix("x-"))
            if name == "set-cookie":  # a script may copy it into a header, as against forged requests
                cookie = value.partition("=")[0].strip()
                capture = Capture("cookie", cookie)
                if (found := captured(capture, entry.reply_headers, b"")) and _is_handle(cookie, found.text):
                    self._offer(found.text, _Offer(entry, capture, cookie))
            elif name == "location":
                self._offer_target(value, offer)
            elif not _PLAIN_HEADERS.fullmatch(name) and (name == "etag" or _is_handle(name, value)):
                self._offer(value, offer._replace(words=_stems("if-match")))
        if document is None and re.search("html|xml|plain", media_type(entry.reply_headers)):
            self._take_page(entry, to_text(entry.reply))

    def _take_page(self, entry: Entry, page: str) -> None:
        """A value is told by the text before it, from the start of its tag or line."""
        for found in (*_QUOTED.finditer(page), *_IN_A_PAGE.finditer(page)):
            before = page[max(found.start() - _LONGEST_LABEL, 0) : found.start()].rpartition("\n")[2]
            label = before[max(before.rfind("<"), 0) :]
            name = next(iter(re.findall(r"name=[\"']?([\w-]+)", label)), "")
            if _is_handle(name, found[0]) and (label or not found.start()):
                letters = r"[\w+/.:=-]" if found.re is _QUOTED else r"[\w+.:=-]"
                start = escaped(label) or "^"
                self._offer(found[0], _Offer(entry, Capture("pattern", f"{start}({letters}+)"), name))

    def _offer(self, value: str, offer: _Offer) -> None:
        is_echo = value in self._sent and not (value.isdigit() and len(value) < SHORTEST)
        if value and not is_echo and len(self._offers[value]) < _MOST_OFFERS:
            self._offers[value].append(offer)

    def _offer_target(self, link: str, offer: _Offer) -> None:
        """Only a link that holds an id or a token is worth following; any other is plainer as it is."""
        if not link.startswith(("/", "http://", "https://")):
            return
        try:
            url = urlsplit(urljoin(offer.entry.url.geturl(), link))
        except ValueError:
            return
        target = url.path + (f"?{url.query}" if url.query else "")
        parts = re.split("[/?&=]", target)
        made_up = [part for part in parts if (part.isdigit() or _is_handle("", part)) and part not in self._offers]
        if url.netloc == offer.entry.url.netloc and made_up:
            self._targets.setdefault(target, offer)

    def _named(self, offer: _Offer) -> str:
        captures = self.captures[offer.entry.number]
        name = next((name for name, capture in captures.items() if capture == offer.capture), None)
        if name is None:
            stem = "_".join(words_of(offer.name)) or "value"
            self._counts[stem] += 1
            captures[name := f"{stem}_{self._counts[stem]}"] = offer.capture
        return f"{{{name}}}"


def _stems(name: str) -> frozenset[str]:
    return frozenset(re.sub("(ies|y|e?s|e)$", "", word) for word in words_of(name) if word not in _ID_WORDS)


def _is_handle(name: str, value: str) -> bool:
    """Whether it is likely to be made up anew by each server, as a token or a long id is."""
    if len(value) < SHORTEST or re.search(r"\s", value):
        return False
    is_id = re.fullmatch(r"[\w-]+", value) and re.search(r"\d", value) and not re.match(r"\d{4}-\d\d-\d\d", value)
    return bool(is_id) or is_credential(name, value) or looks_random(value)

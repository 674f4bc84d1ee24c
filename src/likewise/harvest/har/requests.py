"""An entry's request as a step's: without a browser's own headers, and with names for its links and credentials."""

import json
import re
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from likewise.core.case import FormField, Request
from likewise.core.content import read_content
from likewise.core.text import to_bytes, to_text
from likewise.harvest.har.credentials import SCHEME, Credentials, is_credential, labelled_in
from likewise.harvest.har.links import Links
from likewise.harvest.har.reading import Entry, media_type
from likewise.harvest.har.values import LONGEST_TOKEN, json_in, looks_random
from likewise.observe.network.ports import HOST_NAME

# Those of the connection, the browser, its cache, a proxy or a tracer.
_LEFT_OUT = re.compile(
    r"host|connection|keep-alive|content-length|transfer-encoding|te|expect|upgrade.*|http2-settings|accept-encoding"
    r"|cookie|user-agent|referer|sec-.*|priority|dnt|cache-control|pragma|if-none-match|if-modified-since|alt-used"
    r"|proxy-.*|via|forwarded|x-forwarded-.*|x-real-ip|traceparent|tracestate|baggage|sentry-trace|postman-token"
    r"|x-(request|correlation|amzn-trace)-id|x-b3-.*|x-datadog-.*|x-client-data"
)
_VISIBLE_ASCII = "".join(map(chr, range(0x21, 0x7F)))
_STRETCH = re.compile(r"(;base64,)?[\w+/]++", re.ASCII)
_RUN = re.compile(r"[\w+.~-]{20,}+=*", re.ASCII)


def _blanked_if_content(stretch: re.Match[str]) -> str:
    """An image in base64 only looks like tokens."""
    return " " * len(stretch[0]) if stretch[1] or len(stretch[0]) > LONGEST_TOKEN else stretch[0]


class Writer:
    """Writes the request of one entry."""

    def __init__(self, entry: Entry, links: Links, credentials: Credentials) -> None:
        self._entry, self._links, self._credentials = entry, links, credentials
        self._route = next((word for word in reversed(entry.url.path.split("/")) if word.isalpha()), "")

    def request(self) -> Request:
        entry = self._entry
        request = Request(entry.method, self._target(), self._headers())
        others = {name: value for name, value in request.headers.items() if name != "content-type"}
        if entry.form is not None:
            return request._replace(headers=others, form=tuple(map(self._field, entry.form)))
        if (document := json_in(entry.body or b"")) is not None:
            headers = others if media_type(entry.headers) == "application/json" else request.headers
            return request._replace(
                headers=headers, json=json.dumps(self._in_json(document, ""), separators=(",", ":"))
            )
        return request._replace(body=to_bytes(self._in_text(to_text(entry.body or b""), "the body")))

    def cookie(self, name: str, value: str) -> str:
        return f"{name}={self._credentials.placeholder(f'cookie_{name}', value, self._where(f'the cookie {name}'))}"

    def _target(self) -> str:
        start, rest = self._links.start_of(self._entry.target)
        path, mark, query = rest.replace("{", "%7B").replace("}", "%7D").partition("?")  # or they could name a capture
        parts = path.split("/")
        segments = [
            self._in_url(part, unquote(part), "", before, "a part of the path")
            for before, part in zip(["", *parts], parts, strict=False)
        ]
        pairs = []
        for name, equals, value in (pair.partition("=") for pair in query.split("&")):
            if equals:
                plain = unquote_plus(name)
                value = self._in_url(value, unquote_plus(value), plain, plain, f"the parameter {plain}")
            else:
                name = self._in_url(name, unquote_plus(name), "", "", "the query")
            pairs.append(name + equals + value)
        return quote(to_bytes(start + "/".join(segments) + mark + "&".join(pairs)), safe=_VISIBLE_ASCII)

    def _in_url(self, spelt: str, value: str, name: str, about: str, what: str) -> str:
        written = self._value(name, value, what, about)
        return spelt if written == value else quote(written, safe="{}")

    def _headers(self) -> dict[str, str]:
        entry, headers = self._entry, dict[str, str]()
        for name, value in entry.headers:
            if _LEFT_OUT.fullmatch(name) or (name, value) == ("accept", "*/*"):
                continue
            if name == "origin" and value.lower().partition("://")[2] == entry.host:
                value = f"http://{HOST_NAME}"
            elif name not in ("content-type", "accept") and not name.startswith("access-control-"):
                scheme = found[0] if (found := SCHEME.match(value)) else ""
                field = "authorization" if scheme else name
                value = scheme + self._value(field, value.removeprefix(scheme), f"the header {name}", name)
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        return headers

    def _field(self, field: FormField) -> FormField:
        if field.filename is not None:
            return field
        value = self._value(field.name, to_text(read_content(field.content)), f"the field {field.name}", field.name)
        return field._replace(content=to_bytes(value))

    def _in_json(self, node: Any, name: str) -> Any:
        if isinstance(node, dict):
            label = next((node[key] for key in ("name", "key") if isinstance(node.get(key), str)), "value")
            return {key: self._in_json(part, label if key == "value" else key) for key, part in node.items()}
        if isinstance(node, list):
            return [self._in_json(part, name) for part in node]
        if type(node) not in (str, int):
            return node
        written = self._value(name, str(node), f"the field {name}", name, is_number=isinstance(node, int))
        return node if written == str(node) else written

    def _value(self, name: str, value: str, what: str, about: str, *, is_number: bool | None = None) -> str:
        """A whole value: a link, a credential, or text that may hold either."""
        about = self._route if about.lower() in ("id", "ids") else about
        if link := self._links.placeholder(value, about, is_number=is_number):
            return link
        if is_credential(name, value) or looks_random(value) or (name and value in self._credentials.as_fields):
            return self._credentials.placeholder(name, value, self._where(what))
        return self._in_text(value, what)

    def _in_text(self, text: str, what: str) -> str:
        outside_content = _STRETCH.sub(_blanked_if_content, text)
        runs = (("", *found.span()) for found in _RUN.finditer(outside_content) if looks_random(found[0]))
        spans = [*labelled_in(text), *self._credentials.known_in(text), *runs]
        written, done = [], 0
        for name, start, end in sorted(spans, key=lambda span: (span[1], -span[2])):
            if start >= done:
                value = text[start:end]
                link = self._links.placeholder(value, name)
                where = self._where(what if value == text else f"a part of {what}")
                written += [text[done:start], link or self._credentials.placeholder(name, value, where)]
                done = end
        return "".join([*written, text[done:]])

    def _where(self, what: str) -> str:
        return f"{'a value' if self._credentials.are_in(what) else what} in entry {self._entry.number}"

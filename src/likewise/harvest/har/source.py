"""The source of a service's uses: the requests that a capture holds for one host, as one case."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Request, Step
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.suite import Limits
from likewise.core.text import counted, to_text
from likewise.harvest.har.credentials import Credentials, is_credential
from likewise.harvest.har.jars import Jars
from likewise.harvest.har.links import Links
from likewise.harvest.har.reading import Entry, header, media_type, read_capture
from likewise.harvest.har.requests import Writer
from likewise.harvest.inside.snapshot import MOST_BYTES
from likewise.harvest.uses import Cause, Draft, Found, Use, key_of
from likewise.steps.http.filling import STUB, VARIABLE, names_in, texts_of
from likewise.suite.formats.document import shown
from likewise.suite.schema import constraints

_READS = ("GET", "HEAD", "OPTIONS")
_MOST_HOSTS_SHOWN = 5


class CapturedStatus(NamedTuple):
    """The witness of a request. Only its status counts, since the captured server had other data and another clock."""

    status: int

    @property
    def is_whole(self) -> bool:
        return False

    def laid_over(self, replay: Observation, step: int) -> Observation:
        output = replay.steps[step]
        assert output.response
        if (self.status, output.response.status) == (304, 200):  # a step has no cache
            return replay
        output = output._replace(response=output.response._replace(status=self.status))
        return replay._replace(steps=(*replay.steps[:step], output, *replay.steps[step + 1 :]))


class Captured:
    """The uses in a HAR file: those for the `hosts`, or else for the one that looks most like the service."""

    def __init__(self, path: Path, hosts: Sequence[str], secrets: Sequence[str], limits: Limits) -> None:
        self._path, self._most_steps = path, limits.max_steps
        entries = read_capture(path, limits)
        prefix = "_".join(["HAR", *re.findall("[A-Za-z0-9]+", path.stem)[:2]])
        self._credentials = Credentials(entries, prefix, secrets)
        answered = [entry for entry in entries if entry.was_answered]
        self._hosts = Counter(entry.host for entry in answered)
        wanted = [host.lower() for host in hosts] or _likeliest_host(answered)
        if missing := [host for host in wanted if host not in self._hosts]:
            has = f"; it has {self._listed(self._hosts)}" if self._hosts else ""
            raise LikewiseError(f"--host {missing[0]}: {shown(path)} has no answered request to it{has}")
        self._entries = [entry for entry in answered if entry.host in wanted]
        self._notes = []
        if others := Counter({host: count for host, count in self._hosts.items() if host not in wanted}):
            taken = self._listed(Counter({host: self._hosts[host] for host in wanted}))
            self._notes.append(f"took the requests to {taken}, and skipped {self._listed(others)}; --host chooses")
        if failed := len(entries) - len(answered):
            self._notes.append(f"skipped {counted(failed, 'request')} that got no HTTP reply in the capture")

    def install(self, scratch: Path, env: dict[str, str]) -> None:
        """Nothing runs: the capture was made earlier."""

    def why_unreached(self) -> str:
        return f"{shown(self._path)} holds no HTTP request that was answered"

    def collect(self, scratch: Path) -> Found:
        links, jars = Links(), Jars(any(entry.cookies for entry in self._entries))
        written = []
        for entry in self._entries:
            writer, (jar, older) = Writer(entry, links, self._credentials), jars.place(entry)
            request = writer.request()._replace(jar=jar)
            written.append((entry, writer, request, older))
            if not _flaw_of(entry, request):
                links.take(entry)
        # Cookies from before the capture cost a variable each, so they are sent only if that helps.
        forms: list[list[Use]] = [[], [], []]  # with none of them, with those that are credentials, and with all
        state, met = "", set[str]()  # `state` is the key of the last request that may have changed the server's
        for entry, writer, request, older in written:
            request = request._replace(capture=links.captures.get(entry.number, {}))
            key = key_of(state, request, entry.status)
            if entry.method not in _READS or header(entry.reply_headers, "set-cookie"):
                state = key
            if key not in met:
                met.add(key)
                likely = [pair for pair in older if is_credential(*pair)]
                for form, cookies in zip(forms, ([], likely, older), strict=True):
                    line = "; ".join(writer.cookie(*pair) for pair in cookies)
                    headers = request.headers | ({"cookie": line} if line else {})
                    form.append(self._use(entry, request._replace(headers=headers), key, len(form)))
        first, *others = (tuple(form) for at, form in enumerate(forms) if form not in forms[:at])
        credentials = tuple(self._credentials.in_use.values())
        draft = Draft(self._path.stem, first, other_forms=tuple(others), credentials=credentials)
        hidden = {(each.variable, each.value) for each in credentials if self._credentials.are_in(each.value)}
        return Found(len(self._entries), [draft] if first else [], frozenset(hidden), notes=tuple(self._notes))

    def _use(self, entry: Entry, request: Request, key: str, turn: int) -> Use:
        names = {name for text in texts_of(request) for name in names_in(text)}
        line = f"{request.method} {request.target.partition('?')[0]}"
        unfit, detail = _flaw_of(entry, request) or (None, "")
        if turn >= self._most_steps:
            unfit, detail = Cause.TOO_LARGE, f"it comes after {self._most_steps:,} others (limits.max_steps)"
        if any(map(self._credentials.are_in, _all_texts_of(request))):
            unfit, detail, line = Cause.SECRET, "", f"entry {entry.number}"
        return Use(
            key=key,
            shown=f"{line} (entry {entry.number})",
            step=Step(request=request),
            family=line,
            witness=CapturedStatus(entry.status),
            needs=frozenset(name for name in names if not name.startswith(VARIABLE)),
            turn=turn,
            unfit=unfit,
            detail=detail,
        )

    def _listed(self, hosts: Counter[str]) -> str:
        named = [
            f"{'a host' if self._credentials.are_in(host) else host} ({count:,})"
            for host, count in hosts.most_common(_MOST_HOSTS_SHOWN)
        ]
        return ", ".join(named) + (f" and {len(hosts) - len(named):,} more" if len(hosts) > len(named) else "")


def _likeliest_host(entries: Sequence[Entry]) -> list[str]:
    """The one that answered most requests with a page, data or a redirect; a host of images and scripts loses."""
    scores = Counter({entry.host: 0 for entry in entries})
    scores.update(
        entry.host
        for entry in entries
        if re.search("html|json|/xml", media_type(entry.reply_headers)) or header(entry.reply_headers, "location")
    )
    return [host for host, _ in scores.most_common(1)]


def _flaw_of(entry: Entry, request: Request) -> tuple[Cause, str] | None:
    if entry.body is None:
        return Cause.NO_FORM, "the capture lacks its body"
    if len(entry.body) > MOST_BYTES:
        return Cause.TOO_LARGE, "its body is larger than 8 MB"
    if header(entry.headers, "content-encoding") not in ("", "identity"):
        return Cause.NO_FORM, "its body is compressed, and could hide a credential"
    sent = [entry.target, to_text(entry.body), *(to_text(read_content(field.content)) for field in entry.form or ())]
    if any(name.startswith((VARIABLE, STUB)) for text in sent for name in names_in(text)):
        return Cause.NO_FORM, "it holds {env.NAME} or {stub.NAME}, which a step would fill in"
    if any(names_in(value) for name, value in entry.headers if name in request.headers):
        return Cause.NO_FORM, "a header holds a name in braces, which a step would fill in"
    try:
        constraints.request_line(request.line)
        for name, value in request.headers.items():
            constraints.http_token(name)
            constraints.header_value(value)
    except ValueError:
        return Cause.NO_FORM, "HTTP/1.1 does not allow its method or one of its headers"
    return None


def _all_texts_of(request: Request) -> Iterator[str]:
    """All that is written of a request, also where no name can stand."""
    yield from (request.method, *texts_of(request), *request.headers, *request.capture)
    yield from (re.sub(r"\\(.)", r"\1", capture.source) for capture in request.capture.values())
    for field in request.form or ():
        yield from (field.name, field.filename or "", field.type, to_text(read_content(field.content)))
    if request.json:
        yield json.dumps(json.loads(request.json), ensure_ascii=False)

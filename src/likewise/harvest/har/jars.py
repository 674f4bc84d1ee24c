"""Telling the users in a capture apart by their cookies."""

from likewise.harvest.har.reading import Entry
from likewise.observe.network.headers import cookie_parts
from likewise.steps.http.cookies import Jar


class Jars:
    """A cookie jar for each user, which `place` fills entry by entry. A capture without its cookies has one user."""

    def __init__(self, has_cookies: bool) -> None:
        self._has_cookies = has_cookies
        self._jars = [Jar()]
        self._given: list[set[str]] = [set()]  # each `name=value` that a jar ever held

    def place(self, entry: Entry) -> tuple[str, list[tuple[str, str]]]:
        """The name of the request's jar, and the cookies that it sent although no reply had set them."""
        sent = {f"{name}={value}" for name, value in entry.cookies}
        at = max(range(len(self._jars)), key=lambda at: (len(sent & self._given[at]), at))
        if self._has_cookies and not sent & self._given[at]:
            unused = (at for at, jar in enumerate(self._jars) if not jar.header_for(entry.target))
            if (at := next(unused, len(self._jars))) == len(self._jars):
                self._jars.append(Jar())
                self._given.append(set())
        older = [(name, value) for name, value in entry.cookies if f"{name}={value}" not in self._given[at]]
        for pair, attributes in (cookie_parts(value) for name, value in entry.reply_headers if name == "set-cookie"):
            # Without its end, which may have passed since the capture.
            self._jars[at].take(entry.target, [("set-cookie", f"{pair}; path={attributes.get('path', '')}")])
            self._given[at].add(pair)
        return f"user_{at + 1}" if at else "", older

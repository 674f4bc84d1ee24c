"""A cookie jar for one server. `Secure`, `Domain` and `SameSite` are compared, and keep no cookie from being sent."""

import re
import time

from likewise.observe.network.headers import cookie_parts, seconds_of
from likewise.observe.network.messages import Headers


class Jar:
    """The cookies of one user."""

    def __init__(self) -> None:
        self._cookies: dict[tuple[str, str], tuple[str, float | None]] = {}  # by path and name: pair and end

    def header_for(self, target: str) -> str:
        """The value of `Cookie` for a request, with longer paths first. Empty if no cookie is for it."""
        path, now = target.partition("?")[0], time.time()
        by_length = sorted(self._cookies.items(), key=lambda item: -len(item[0][0]))
        return "; ".join(
            pair
            for (scope, _), (pair, end) in by_length
            if (path == scope or path.startswith(scope.removesuffix("/") + "/")) and (end is None or now < end)
        )

    def take(self, target: str, headers: Headers) -> None:
        """Store the cookies that the reply to a request sets."""
        for name, value in headers:
            if name == "set-cookie":
                pair, attributes = cookie_parts(value)
                scope = attributes.get("path", "")
                if not scope.startswith("/"):
                    scope = target.partition("?")[0].rpartition("/")[0] or "/"
                self._cookies[scope, pair.partition("=")[0]] = pair, _end_of(attributes)


def _end_of(attributes: dict[str, str]) -> float | None:
    if re.fullmatch(r"-?[0-9]+", age := attributes.get("max-age", "")):
        return time.time() + float(age)
    return seconds_of(attributes.get("expires", ""))

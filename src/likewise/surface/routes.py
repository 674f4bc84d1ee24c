"""A service's routes, from its OpenAPI description, and the one that a request matches."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits, Suite
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.formats.reading import read_document

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_PARAMETER = re.compile(r"\{[^{}/]*\}")


class Route(NamedTuple):
    """An operation. Its `path` is as the description has it, and requests for it start with `base`."""

    method: str
    path: str
    base: str = ""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


def routes_of(suite: Suite) -> list[Route]:
    """The routes that the suite's ledger lists."""
    settings = suite.ledger
    return _read(suite.root / settings.openapi, suite.limits) if settings.openapi and "route" in settings.kinds else []


def _read(file: Path, limits: Limits) -> list[Route]:
    """The operations of an OpenAPI or Swagger file in JSON or YAML."""
    mistakes = Mistakes()
    top = read_document(file, ".json" if file.suffix.lower() == ".json" else ".yaml", limits, mistakes)
    mistakes.raise_any()
    data = top and top.document.parsed.data
    if not (isinstance(data, dict) and isinstance(data.get("paths"), dict)):
        raise LikewiseError(f"{shown(file)}: is no OpenAPI description, since it has no table of paths")
    routes = []
    for path, item in data["paths"].items():
        if path.startswith("/") and isinstance(item, dict):
            if "$ref" in item:  # its operations would go unlisted
                raise LikewiseError(f"{shown(file)}: the path {path} is a $ref; bundle the description with none there")
            routes += [Route(method.upper(), str(path), _base_of(data)) for method in _METHODS if method in item]
    if not routes:
        raise LikewiseError(f"{shown(file)}: describes no operation")
    return routes


def _base_of(description: dict[str, Any]) -> str:
    servers = description.get("servers")
    first = servers[0] if isinstance(servers, list) and servers and isinstance(servers[0], dict) else {}
    url = str(first.get("url") or description.get("basePath") or "")
    return re.sub(r"^(?:[^/]*:)?//[^/]*", "", url).rstrip("/")


def route_of(request: str, routes: Sequence[Route]) -> Route | None:
    """The route for a method and a path. Of several, the one that is literal soonest wins, as `/notes/new` does."""
    method, _, path = request.partition(" ")
    own = [route for route in routes if route.method == method]
    matching = [route for route in own if _fits(route.base + route.path, path)]
    matching = matching or [route for route in own if _fits(route.path, path)]  # a proxy may take the base off
    return min(matching, key=lambda route: ["{" in part for part in route.path.split("/")], default=None)


def _fits(template: str, path: str) -> bool:
    wanted, given = template.split("/"), path.split("/")
    patterns = (".+".join(map(re.escape, _PARAMETER.split(unquote(part)))) for part in wanted)
    return len(wanted) == len(given) and all(map(re.fullmatch, patterns, map(unquote, given)))

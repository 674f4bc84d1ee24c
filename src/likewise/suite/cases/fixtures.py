"""`stdin`, `files` and `home_files` as content and fixtures."""

import os
import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from likewise.core.case import Fixture
from likewise.core.content import Content, content_of_file, read_content, sha256_of
from likewise.core.globs import parents_of
from likewise.core.text import to_bytes, to_text
from likewise.suite.cases.copying import copy_of, sandbox_path
from likewise.suite.cases.each import Each
from likewise.suite.formats.document import Spot
from likewise.suite.schema import constraints

ROOTS = {"files": "cwd", "home_files": "home"}


class Sources:
    """Reads content. A file or folder that many cases name is read once."""

    def __init__(self, max_files: int, root: Path) -> None:
        self._max_files, self._root = max_files, os.path.abspath(root)
        self._scripts: dict[str, tuple[str, ...]] = {}
        self._copies: dict[str, list[Fixture]] = {}

    def scripts_of(self, command: str) -> tuple[str, ...]:
        """The hashes of the project's files that a shell command names."""
        if command not in self._scripts:
            words = (word.replace("{root}", self._root) for word in re.findall(r"[^\s'\"|;&<>()=]+", command))
            paths = (os.path.normpath(os.path.join(self._root, word)) for word in words)
            files = (path for path in paths if path.startswith(self._root + "/") and os.path.isfile(path))
            self._scripts[command] = tuple(
                sha256_of(content_of_file(path)) for path in files if os.access(path, os.R_OK)
            )
        return self._scripts[command]

    def content(self, key: str, given: str | dict[str, Any], spot: Spot, each: Each | None) -> Content:
        if isinstance(given, str):
            return given.encode()
        fixtures = self._read(given, spot, each)
        if fixtures and fixtures[0].kind == "dir":
            spot.at("from").refuse(f"{key} cannot come from {given['from']}, which is a folder")
        return fixtures[0].content if fixtures else b""

    def fixtures(self, root: str, name: str, given: Any, spot: Spot, each: Each | None) -> list[Fixture]:
        if constraints.BASE64_PATH.fullmatch(name):
            name = constraints.fixture_path(name)
        elif each:
            name = each.fill(name)
            try:
                constraints.inside_sandbox(name)
            except ValueError as error:
                spot.refuse(f"{name}: {error}")
                return []
        path = sandbox_path(root, name)
        given = {"text": given} if isinstance(given, str) else given
        fixtures = [inner._replace(path=path + inner.path) for inner in self._read(given, spot, each)]
        if fixtures and "mode" in given:
            fixtures[0] = fixtures[0]._replace(mode=int(given["mode"], 8))
        if fixtures and path == root:
            if fixtures[0].kind != "dir" or "mode" in given:
                spot.refuse(f"{name} is {root} itself, which only a folder can fill, and with no mode")
            return fixtures[1:]
        return fixtures

    def _read(self, given: dict[str, Any], spot: Spot, each: Each | None) -> list[Fixture]:
        """The fixtures that one entry gives, with paths that are still to be put after its own."""
        if "text" in given:
            return [Fixture("", "file", given["text"].encode())]
        if "base64" in given:
            return [Fixture("", "file", constraints.decode_base64(given["base64"]))]
        if "link" in given:
            return [Fixture("", "link", content=to_bytes(word_of(given["link"])), mode=0o777)]
        if "dir" in given:
            return [Fixture("", "dir", mode=0o755)]
        name = given["from"]
        folder = each.folder if each and name.startswith("{each}") else spot.document.folder
        source = os.path.join(folder, each.fill(name) if each else name)
        if source not in self._copies:
            try:
                self._copies[source] = copy_of(source, "", self._max_files)
            except ValueError as error:
                spot.at("from").refuse(f"from: {error}")
                return []
        return self._copies[source]


def lay_out(placed: list[tuple[Fixture, Spot]], links: set[str]) -> tuple[Fixture, ...]:
    """One step's fixtures; of two at one path the later stays. `links` gathers the links of the case so far."""
    by_path = {fixture.path: (fixture, spot) for fixture, spot in placed}
    earlier_links = set(links)
    links.update(path for path, (fixture, _) in by_path.items() if fixture.kind == "link")
    for path, (fixture, spot) in by_path.items():
        name = path.partition("/")[2]
        if path in earlier_links and fixture.kind != "link":
            spot.refuse(f"{name} would be written through the link of that name, and could leave the sandbox")
        for parent in parents_of(path):
            if parent in links:
                link = parent.partition("/")[2]
                spot.refuse(f"{name} would be written through the link {link}, and could leave the sandbox")
            elif parent in by_path and by_path[parent][0].kind == "file":
                spot.refuse(f"{name} cannot be written, since {parent.partition('/')[2]} is a file")
    return tuple(by_path[path][0] for path in sorted(by_path))


def word_of(given: str | dict[str, str], each: Each | None = None) -> str:
    """An argument or a link's target. Nothing is filled into one that is given in base64."""
    if isinstance(given, dict):
        return constraints.decode_word(given["base64"])
    return each.fill(given) if each else given


def word_as_data(word: str) -> str | dict[str, Any]:
    return content_as_data(to_bytes(word))


def path_as_data(path: str) -> str:
    """The key of `files` for this path."""
    if word_as_data(path) == path and path.strip() and not constraints.BASE64_PATH.fullmatch(path):
        return path
    return f"{{base64: {b64encode(to_bytes(path)).decode()}}}"


def content_as_data(content: Content) -> str | dict[str, Any]:
    data = read_content(content)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": b64encode(data).decode()}


def fixture_as_data(fixture: Fixture) -> str | dict[str, Any]:
    if fixture.kind == "link":
        return {"link": word_as_data(to_text(read_content(fixture.content)))}
    given = {"dir": True} if fixture.kind == "dir" else content_as_data(fixture.content)
    if fixture.mode == (0o755 if fixture.kind == "dir" else 0o644):
        return given
    return {**({"text": given} if isinstance(given, str) else given), "mode": f"{fixture.mode:03o}"}

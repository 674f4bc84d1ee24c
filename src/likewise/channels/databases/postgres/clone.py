"""The database of one side's run."""

import errno
import re
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from likewise.channels.databases.connection import quoted
from likewise.channels.databases.postgres.address import Server
from likewise.channels.databases.postgres.client import (
    FAILURES,
    as_text,
    connected,
    end_sessions,
    reason_of,
    sessions_of,
)
from likewise.channels.databases.postgres.reading import answer_to, read_database
from likewise.channels.databases.postgres.relay import Line
from likewise.core.case import Check, Step
from likewise.core.channel import Provision
from likewise.core.digest import digest_of
from likewise.core.observation import Answer, Database, Observation
from likewise.core.text import to_bytes
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import SideRun
from likewise.observe.substitution import Substitution, naming

_CLIENTS = ("psql", "pg_dump", "pg_restore")
_lines: dict[str, Line] = {}  # by the server's prefix


class Clone(Provision):
    """A fresh copy of the template. A worker gives each the same name, so both sides see the same URL.

    It replaces the worker's last one, and the keeper drops those that are left.
    """

    def __init__(self, run: SideRun, server: Server) -> None:
        self._run, self._server = run, server
        self._seeding_sessions = 0
        self._before_seeding: int | None = None  # the sessions so far, while a step only seeds
        self._name = server.prefix + digest_of(run.workspace.path)[-16:]
        try:
            self._line = _line_to(server, run.workspace)
            with self._connected(server.clerk.database) as db:
                self._create(db)
            side = self._line.address_for_a_side() if self._line else server.side
        except FAILURES as error:
            raise OSError(errno.EIO, f"its PostgreSQL database could not be made: {reason_of(error)}") from None
        self._address = side._replace(database=self._name, tls={} if server.folder else side.tls)
        self.placeholders = self._address.placeholders

    def begin(self, step: int) -> None:
        is_seeding = _only_seeds(self._run.case.steps[step])
        if is_seeding == (self._before_seeding is not None):
            return
        try:
            with self._connected(self._server.clerk.database) as db:
                sessions = sessions_of(db, self._name)
        except FAILURES as error:
            raise OSError(errno.EIO, f"its PostgreSQL database: {reason_of(error)}") from None
        self._seeding_sessions += 0 if self._before_seeding is None else sessions - self._before_seeding
        self._before_seeding = sessions if is_seeding else None

    def read(self, checks: list[Check]) -> tuple[Database, dict[str, Answer]]:
        """What the side has committed, and the answers to these checks. Raises OSError if the server fails."""
        try:
            with self._connected(self._server.clerk.database) as db:
                sessions = end_sessions(db, self._name)
            own = (sessions if self._before_seeding is None else self._before_seeding) - self._seeding_sessions
            with self._connected(self._name) as db:
                database = read_database(db, self._run.workspace.blobs, self._run.setup.limits)
                return database._replace(unused=not own), {check.query: answer_to(db, check) for check in checks}
        except FAILURES as error:
            raise OSError(f"its PostgreSQL database: {reason_of(error)}") from None

    def renamed(self, seen: Observation) -> Observation:
        host, port, _, password, *_ = self._address
        names = _names(self._address.url, self._name, host, port, password if self._server.folder else "")
        return names.in_observation(self._run.setup.tables, seen, self._run.workspace.blobs)

    def _connected(self, database: str) -> AbstractContextManager[Any]:
        address = self._server.clerk._replace(database=database)
        return connected(address, self._server.prefix, self._line.connection() if self._line else None)

    def _create(self, db: Any) -> None:
        name, template = self._name, self._server.template
        db.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        db.run(f"CREATE DATABASE {name} TEMPLATE {template} OWNER {quoted(self._server.side.user)}")
        settings = "SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase"
        for (setting,) in db.run(f"{settings} WHERE datname = '{template}' AND setrole = 0"):  # a copy lacks them
            key, _, value = setting.partition("=")
            current = f"SELECT set_config({as_text(key)}, {as_text(value)}, true)"
            db.run(f"{current}; ALTER DATABASE {name} SET {quoted(key)} FROM CURRENT")


def _only_seeds(step: Step) -> bool:
    """Whether the step runs one of PostgreSQL's own clients and not the side, so that its connections do not count."""
    words = set(re.findall(r"\w+", step.shell or ""))
    return "subject" not in words and not words.isdisjoint(_CLIENTS)


def _line_to(server: Server, workspace: Workspace) -> Line | None:
    if not workspace.containment.kind:
        return None
    if not server.folder:
        raise OSError(errno.EPERM, "a contained side may not use the server of postgres.url")
    if server.prefix not in _lines:
        _lines[server.prefix] = Line(server, workspace)
    return _lines[server.prefix]


@lru_cache(maxsize=2)
def _names(url: str, database: str, host: str, port: int, password: str) -> Substitution:
    """Puts names in place of what varies from run to run. A password of the user's is left to be hidden as a secret."""
    values = {"postgres": url, "postgres_database": database, "postgres_address": f"{host}:{port}"}
    values |= {"postgres_password": password} if password else {}
    values |= {"postgres_host": host} if host.startswith("/") else {}
    ports = {to_bytes(f"port{sign}{port}"): to_bytes(f"port{sign}<postgres_port>") for sign in " ="}
    return naming({name: to_bytes(value) for name, value in values.items()}, boundary=rb"(?![0-9])", more=ports)

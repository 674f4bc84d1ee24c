"""Talking to a server, through pg8000."""

import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pg8000.native import Connection, DatabaseError, Error

from likewise.channels.databases.postgres.address import Address

FAILURES = (Error, OSError, UnicodeError)
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 20, 600
_SECONDS_TO_FINISH, _SECONDS_TO_END, _PAUSE = 2, 30, 0.002


@contextmanager
def connected(address: Address, label: str, through: socket.socket | None = None) -> Iterator[Any]:
    """A connection that gives every value as the server's text. The server lists it under `label`."""
    with through or socket_to(address) as stream:
        stream.settimeout(_SECONDS_TO_ANSWER)
        db = Connection(
            address.user,
            host=address.host,
            database=address.database,
            password=address.password or None,
            sock=stream,
            ssl_context=_tls_of(address),
            application_name=label,
            startup_params={"client_encoding": "UTF8", "statement_timeout": "0", "standard_conforming_strings": "on"},
        )
        db.pg_types.clear()
        try:
            yield db
        finally:
            with suppress(*FAILURES):
                db.close()


def socket_to(address: Address) -> socket.socket:
    if not address.host.startswith("/"):
        stream = socket.create_connection((address.host, address.port), _SECONDS_TO_CONNECT)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return stream
    with socket.socket(socket.AF_UNIX) as stream:
        stream.connect(f"{address.host}/.s.PGSQL.{address.port}")
        return stream.dup()


def _tls_of(address: Address) -> ssl.SSLContext | bool | None:
    """What pg8000 takes for an sslmode: False is never, None is if offered, and True is always but unverified."""
    mode = address.tls.get("sslmode", "prefer")
    if mode == "disable" or address.host.startswith("/"):
        return False
    if not mode.startswith("verify"):
        return True if mode == "require" else None
    authority = address.tls.get("sslrootcert", "system")
    context = ssl.create_default_context(cafile=None if authority == "system" else authority)
    context.check_hostname = mode == "verify-full"
    return context


def reason_of(error: BaseException) -> str:
    if isinstance(error, DatabaseError) and isinstance(error.args[0], dict):
        return str(error.args[0].get("M"))
    return getattr(error, "strerror", None) or str(error)


def as_text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def end_sessions(db: Any, database: str) -> int:
    """End every session in a database, and tell how many it has had. A running statement gets a moment to finish."""
    named = f"datname = {as_text(database)}"
    theirs = f"FROM pg_stat_activity WHERE {named} AND backend_type = 'client backend'"
    started = time.monotonic()
    while states := db.run(f"SELECT state {theirs}"):
        waited = time.monotonic() - started
        if waited > _SECONDS_TO_END:
            raise TimeoutError("a session does not end")
        if ["active"] not in states or waited > _SECONDS_TO_FINISH:
            db.run(f"SELECT pg_terminate_backend(pid) {theirs}")
        time.sleep(_PAUSE)
    return sessions_of(db, database)  # a session reports itself before it leaves that list


def sessions_of(db: Any, database: str) -> int:
    named = f"datname = {as_text(database)}"
    return sum(int(count) for (count,) in db.run(f"SELECT sessions FROM pg_stat_database WHERE {named}"))

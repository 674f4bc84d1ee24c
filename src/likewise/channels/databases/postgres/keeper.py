"""The process that holds a run's server and databases, and removes them when likewise ends, however it does.

Workers kill all their children after each side, so a server cannot be one. likewise writes to this keeper's stdin,
and the end of that is the sign to clean up.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from likewise.channels.databases.postgres.address import Address, Server
from likewise.channels.databases.postgres.client import FAILURES, connected, end_sessions, reason_of
from likewise.channels.databases.postgres.private import demote, private_server
from likewise.channels.databases.postgres.relay import start_relay
from likewise.core.errors import LikewiseError

_OLDEST = 15  # since then a session is counted as soon as it has ended
_PROGRAM = f"import json, sys; sys.path = json.loads(sys.argv[1]); from {__name__} import keep; keep()"


class Keeper:
    """This end of a keeper."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", _PROGRAM, json.dumps(list(map(str, sys.path)))]
        pipe, self._owner = subprocess.PIPE, os.getpid()
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)

    def start(self, place: Address | str) -> Server:
        """Make an empty template: on the server at an address, or on a private one in a new folder."""
        server: Server = self._ask(place)
        return server

    def seal(self) -> bool:
        """Close the template, once it is filled. False if nothing has connected to it."""
        return bool(self._ask("seal"))

    def stop(self) -> None:
        """Wait until all is removed."""
        if os.getpid() == self._owner:
            self._process.communicate()

    def _ask(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            os.write(self._process.stdin.fileno(), pickle.dumps(message))
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError):
            raise LikewiseError("the process that keeps the server has died") from None
        if isinstance(answer, LikewiseError):
            raise answer
        return answer


def keep() -> None:
    """The whole life of a keeper."""
    stops = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    for number in stops:
        signal.signal(number, lambda *_: sys.exit())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    with ExitStack() as cleanups:
        try:
            _serve(cleanups)
        except (EOFError, BrokenPipeError):
            pass
        except LikewiseError as refusal:
            _answer(refusal)
        except FAILURES as error:
            _answer(LikewiseError(f"the server cannot be used: {reason_of(error)}"))
        finally:
            for number in stops:
                signal.signal(number, signal.SIG_IGN)


def _serve(cleanups: ExitStack) -> None:
    place, prefix = pickle.load(sys.stdin.buffer), f"likewise_{os.urandom(8).hex()}_"
    if isinstance(place, Address):
        server, admin = Server(clerk=place, side=place, prefix=prefix), place
    else:
        server, admin = cleanups.enter_context(private_server(place, prefix))
        start_relay(server)
    with connected(admin, prefix) as db:
        if (version := int(db.run("SHOW server_version_num")[0][0]) // 10_000) < _OLDEST:
            raise LikewiseError(f"the server is PostgreSQL {version}, and likewise needs {_OLDEST} or later")
        if not server.folder:
            cleanups.enter_context(_databases_dropped(server))
        db.run(f"CREATE DATABASE {server.template} TEMPLATE template0")
    _answer(server)
    pickle.load(sys.stdin.buffer)
    with connected(admin, prefix) as db:
        db.run(f"ALTER DATABASE {server.template} ALLOW_CONNECTIONS false")
        sessions = end_sessions(db, server.template)
        if server.folder:
            demote(db, server)
    _answer(sessions)
    sys.stdin.buffer.read()


def _answer(message: object) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), pickle.dumps(message))


@contextmanager
def _databases_dropped(server: Server) -> Iterator[None]:
    try:
        yield
    finally:
        try:
            with connected(server.clerk, server.prefix) as db:
                # The template goes first: that waits for a clone that is being made, and no other can follow.
                db.run(f"DROP DATABASE IF EXISTS {server.template} WITH (FORCE)")
                ours = f"SELECT quote_ident(datname) FROM pg_database WHERE starts_with(datname, '{server.prefix}')"
                for (name,) in db.run(ours):
                    db.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        except FAILURES as error:
            print(f"likewise: could not drop the databases {server.prefix}*: {reason_of(error)}", file=sys.stderr)

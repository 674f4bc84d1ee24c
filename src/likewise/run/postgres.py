"""Getting a suite's PostgreSQL ready: a server, and the database that its setup fills for every run to clone."""

import os
import weakref
from importlib.util import find_spec
from typing import TYPE_CHECKING

from likewise.core.errors import LikewiseError
from likewise.core.settings import PostgresSettings
from likewise.core.suite import Suite
from likewise.observe.launch import expand
from likewise.observe.sandbox.workspace import private_path
from likewise.programs.query import run_tool
from likewise.programs.secrets import secrets_hidden
from likewise.workers.pool import Pool

if TYPE_CHECKING:
    from likewise.channels.databases.postgres.address import Address, Server


def server_for(suite: Suite) -> "Server | None":
    """The server, which lasts as long as this very object does, and at most as long as this process."""
    if not (settings := suite.postgres):
        return None
    if not find_spec("pg8000"):
        advice = "install likewise with its extra `postgres`, or run `pip install pg8000`"
        raise LikewiseError(f"{settings.place}: postgres needs pg8000; {advice}")
    from likewise.channels.databases.postgres.address import address_of
    from likewise.channels.databases.postgres.keeper import Keeper

    if suite.contain and settings.url:
        cause = "a contained side may not use the server of postgres.url, which is outside its sandbox"
        raise LikewiseError(f"{settings.place}: {cause}; leave url out, and likewise starts one of its own")
    place = address_of(settings) if settings.url else private_path(suite.root)
    keeper = Keeper()
    try:
        with secrets_hidden(suite):
            try:
                server = keeper.start(place)
            except LikewiseError as error:
                raise LikewiseError(f"{settings.place}: postgres: {error.problems[0]}", *error.problems[1:]) from None
            if settings.file or settings.command:
                _fill(server.side._replace(database=server.template), suite, settings)
            if not keeper.seal() and settings.command:
                cure = "give it {postgres}, or have it read DATABASE_URL"
                raise LikewiseError(f"{settings.place}: postgres.setup never connected to its database; {cure}")
    except BaseException:
        keeper.stop()
        raise
    weakref.finalize(server, keeper.stop)
    return server


def _fill(template: "Address", suite: Suite, settings: PostgresSettings) -> None:
    from likewise.channels.databases.postgres.private import installed

    values = template.placeholders | {"root": str(suite.root)}
    argv = tuple(expand(word, values) for word in settings.command)
    if settings.file:
        if not (psql := installed("psql")):
            raise LikewiseError(f"{settings.place}: postgres.setup needs psql; install the package postgresql-client")
        argv = (psql, "--no-psqlrc", "--quiet", "--no-password", "--set=ON_ERROR_STOP=1", "--file", settings.file)
    # The caller's own variables could lead the setup to a real database.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    parts = template._asdict() | template.tls
    env |= {f"PG{name.upper()}": str(value) for name, value in parts.items() if name != "tls"}
    env |= {"DATABASE_URL": template.url, "PGCLIENTENCODING": "UTF8"}
    env |= {name: expand(value, values) for name, value in settings.env.items()}
    with Pool(suite.root) as pool:
        run_tool(pool, argv, suite.root, env, suite, f"{settings.place}: postgres.setup")

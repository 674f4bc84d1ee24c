import os

import pytest
from support import lacking

from likewise.channels.databases.postgres.keeper import Keeper
from likewise.channels.databases.postgres.private import installed
from likewise.observe.sandbox.workspace import private_path


@pytest.fixture(scope="session")
def psql():
    if not (initdb := installed("initdb")):
        lacking("not installed: postgresql")
    return os.path.realpath(initdb).removesuffix("initdb") + "psql"  # Debian's on PATH is a slow wrapper


@pytest.fixture(scope="session")
def server(psql, tmp_path_factory):
    """A server that the tests share. Its `clerk` is a plain role with CREATEDB, and its `side` a superuser."""
    keeper = Keeper()
    try:
        yield keeper.start(private_path(tmp_path_factory.getbasetemp()))
    finally:
        keeper.stop()

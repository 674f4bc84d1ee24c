"""A server of the run's own, from the installed programs."""

import os
import pwd
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from typing import Any

from likewise.channels.databases.connection import quoted
from likewise.channels.databases.postgres.address import Address, Server
from likewise.channels.databases.postgres.client import FAILURES, connected
from likewise.core.errors import LikewiseError
from likewise.observe import linux
from likewise.observe.network.ports import LOOPBACK

_FOLDERS = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin")  # Debian's and Red Hat's, which are not on PATH
_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "max_connections": "500",
    "shared_buffers": "32MB",
    "dynamic_shared_memory_type": "mmap",  # so in its folder
    "password_encryption": "md5",  # the passwords are random, and SCRAM would slow every login
    "fsync": "off",
    "full_page_writes": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "autovacuum": "off",  # new statistics would change plans, and so the order of rows
    "jit": "off",
    "log_min_messages": "fatal",
}
_ENV = {"PATH": os.defpath, "TZ": "UTC", "LC_ALL": "C.UTF-8"}
_SECONDS_TO_START, _SECONDS_TO_STOP, _TRIES = 120, 20, 3
_PR_SET_PDEATHSIG = 1


def installed(program: str) -> str | None:
    """One of PostgreSQL's programs: the one on PATH, or else the newest."""
    found = [path for folder in _FOLDERS for path in glob(f"{folder}/{program}")]
    newest = max(found, key=lambda path: list(map(int, re.findall(r"\d+", path))), default=None)
    return shutil.which(program) or newest


@contextmanager
def private_server(folder: str, prefix: str) -> Iterator[tuple[Server, Address]]:
    """A running server, and its superuser's login. The side's role is a superuser too, until `demote`."""
    if not (initdb := installed("initdb")):
        raise LikewiseError("PostgreSQL's server is not installed; install the package postgresql, or set postgres.url")
    programs, as_user, password = Path(initdb).resolve().parent, _other_user(), os.urandom(16).hex()
    if as_user and not all(parent.stat().st_mode & stat.S_IXOTH for parent in Path(folder).parents):
        folder = f"/tmp/{Path(folder).name}"  # root's TMPDIR is often closed to others
    home = Path(folder, "server")
    os.mkdir(folder)
    try:
        os.chmod(folder, 0o711)
        home.mkdir(0o700)
        (home / "password").write_text(password)
        for path in (home, home / "password") if as_user else ():
            os.chown(path, as_user["user"], as_user["group"])
        options = ["-U", "likewise_admin", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--no-sync"]
        with _started([programs / "initdb", "-D", "data", *options], home, as_user) as process:
            if process.wait():
                raise _refusal("initdb failed", home, as_user)
        for _ in range(_TRIES):  # another program may take the port first
            admin = Address(LOOPBACK, _free_port(), "likewise_admin", password, "postgres", tls={"sslmode": "disable"})
            settings = [f"--{name}={value}" for name, value in (_SETTINGS | {"port": str(admin.port)}).items()]
            with _started([programs / "postgres", "-D", "data", *settings], home, as_user) as process:
                if _becomes_ready(process, home):
                    yield _with_roles(admin, prefix, folder), admin
                    return
        raise _refusal("PostgreSQL did not start", home, as_user)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def demote(db: Any, server: Server) -> None:
    """Take from the sides' role what reaches beyond a database. It joins the plain roles that the setup has made."""
    role = server.side.user
    db.run(f"ALTER ROLE {role} NOSUPERUSER")
    db.run(f"ALTER DATABASE {server.template} OWNER TO {server.clerk.user}")
    for (setting,) in db.run("SELECT DISTINCT split_part(unnest(setconfig), '=', 1) FROM pg_db_role_setting"):
        db.run(f"GRANT SET ON PARAMETER {quoted(setting)} TO {server.clerk.user}")  # to repeat it for each clone
    plain = f"rolname !~ '^(pg_|likewise)' AND NOT rolsuper AND NOT pg_has_role(oid, '{role}', 'MEMBER')"
    for (made,) in db.run(f"SELECT oid::regrole FROM pg_roles WHERE {plain}"):
        db.run(f"GRANT {made} TO {role}")


def _with_roles(admin: Address, prefix: str, folder: str) -> Server:
    side, clerk = (admin._replace(user=user, password=os.urandom(16).hex()) for user in ("likewise", "likewise_clerk"))
    with connected(admin, prefix) as db:
        db.run(f"CREATE ROLE {side.user} LOGIN SUPERUSER PASSWORD '{side.password}'")
        rights = f"CREATEDB BYPASSRLS IN ROLE {side.user}, pg_read_all_data, pg_read_all_stats, pg_signal_backend"
        db.run(f"CREATE ROLE {clerk.user} LOGIN PASSWORD '{clerk.password}' {rights}")
        db.run("REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC")  # what is put there would outlast a clone
        db.run(f"GRANT CONNECT ON DATABASE postgres TO {clerk.user}")
    return Server(clerk=clerk, side=side, prefix=prefix, folder=folder)


def _other_user() -> dict[str, Any]:
    """Popen's arguments to run as a user other than root, whom PostgreSQL refuses."""
    if os.geteuid():
        return {}
    try:
        user = pwd.getpwnam("nobody")  # not `postgres`, who owns the machine's real databases
    except KeyError:
        raise LikewiseError("PostgreSQL does not run as root, and there is no user `nobody` to run it as") from None
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


@contextmanager
def _started(argv: list[Any], home: Path, as_user: dict[str, Any]) -> Iterator[subprocess.Popen[bytes]]:
    def end_with_parent() -> None:
        if sys.platform == "linux":
            linux.call("prctl", _PR_SET_PDEATHSIG, int(signal.SIGQUIT), 0, 0, 0)

    with open(home.parent / "log", "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(argv, cwd=home, env=_ENV, preexec_fn=end_with_parent, **streams, **as_user)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGQUIT)  # it ends its own children and frees its shared memory; SIGKILL would not
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _becomes_ready(process: subprocess.Popen[bytes], home: Path) -> bool:
    """Whether it says so in its lock file. An answer at its port could be another server's."""
    deadline = time.monotonic() + _SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if (home / "data/postmaster.pid").read_text().split()[-1:] == ["ready"]:
                return True
        except FAILURES:
            pass
        time.sleep(0.01)
    return False


def _refusal(what: str, home: Path, as_user: dict[str, Any]) -> LikewiseError:
    said = (home.parent / "log").read_text(errors="replace").strip().splitlines()[-5:]
    who = f", as the user nobody in {home.parent}" if as_user else ""
    return LikewiseError(f"{what}{who}", *(f"  {line}" for line in said))

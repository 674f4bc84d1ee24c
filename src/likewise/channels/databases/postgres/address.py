"""Where a server is, and how it is logged in to."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from likewise.core.errors import LikewiseError
from likewise.core.settings import PostgresSettings

DEFAULT_PORT = 5432
_VARIABLE = re.compile(r"\{env\.(\w+)\}")
# Any other, such as dbname or service, could lead a side past its clone.
_PARAMETERS = ("host", "port", "user", "password", "sslmode", "sslrootcert")
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")


class Address(NamedTuple):
    """A database and a login. A `host` that starts with a slash is the folder of a Unix socket."""

    host: str
    port: int
    user: str
    password: str
    database: str
    tls: dict[str, str] = {}

    @property
    def url(self) -> str:
        login = ":".join(quote(part, safe="") for part in (self.user, self.password) if part)
        place, query = f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}", self.tls
        if self.host.startswith("/"):
            place, query = "", {"host": self.host, "port": str(self.port)}
        return f"postgresql://{login}@{place}/{self.database}" + (f"?{urlencode(query, safe='/')}" if query else "")

    @property
    def placeholders(self) -> dict[str, str]:
        parts = ("host", "port", "user", "password", "database")
        return {"postgres": self.url} | {f"postgres_{part}": str(getattr(self, part)) for part in parts}


@dataclass(frozen=True)
class Server:
    """A server that is ready for a run. The name of each database that the run makes starts with `prefix`.

    likewise logs in as `clerk` to clone and read databases, and the sides log in as `side`. Only a private
    server has a `folder`.
    """

    clerk: Address
    side: Address
    prefix: str
    folder: str = ""

    @property
    def template(self) -> str:
        return f"{self.prefix}template"


def address_of(settings: PostgresSettings) -> Address:
    """The server that `url` names. No refusal quotes it, since it may hold a password."""

    def refusal(cause: str) -> LikewiseError:
        return LikewiseError(f"{settings.place}: postgres.url {cause}")

    if unset := [name for name in _VARIABLE.findall(settings.url) if not os.environ.get(name)]:
        raise refusal(f"needs the variable {unset[0]}, which is not set")

    def value(variable: re.Match[str]) -> str:
        return os.environ[variable[1]] if variable[0] == settings.url else quote(os.environ[variable[1]], safe="")

    try:
        parts = urlsplit(_VARIABLE.sub(value, settings.url))
        query = dict(parse_qsl(parts.query))
        port = int(query.get("port") or parts.port or DEFAULT_PORT)
    except ValueError:
        raise refusal("is no URL; write such characters as / and @ in a password as %2F and %40") from None
    host, user = query.get("host") or unquote(parts.hostname or ""), query.get("user") or unquote(parts.username or "")
    if parts.scheme not in ("postgres", "postgresql") or not (host and user) or parts.fragment or "@" in parts.path:
        raise refusal("should read postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with at least the user and the host")
    if query.keys() - set(_PARAMETERS):
        raise refusal(f"takes no parameters but {', '.join(_PARAMETERS)}")
    if query.get("sslmode", "prefer") not in _SSL_MODES:
        raise refusal(f"takes no sslmode but {', '.join(_SSL_MODES)}")
    return Address(
        host=host,
        port=port,
        user=user,
        password=query.get("password") or unquote(parts.password or ""),
        database=unquote(parts.path[1:]) or "postgres",
        tls={name: text for name, text in query.items() if name.startswith("ssl")},
    )

"""A side's checkout, environment and TCP ports, which must read the same on both sides and on any machine."""

import re
from collections.abc import Iterable, Mapping

from likewise.core.suite import Program
from likewise.core.text import to_bytes
from likewise.observe.substitution import Substitution, naming


def alias_substitution(programs: Iterable[Program]) -> Substitution | None:
    """Makes a checkout's paths those of the working tree, and names an environment `<environment>`."""
    aliases = {}
    for program in programs:
        if checkout := program.checkout:
            aliases[to_bytes(str(checkout.top))] = to_bytes(str(checkout.repository))
        if program.environment and program.side.requires:
            aliases[to_bytes(program.environment.folder)] = b"<environment>"
    return Substitution(b"|".join(map(re.escape, aliases)), aliases) if aliases else None


def address_substitution(ports: Mapping[int, str]) -> Substitution:
    """Puts its name, such as `<origin>`, in place of each port's address: plain, in JSON, in a URL or as a host."""
    from likewise.observe.network.ports import HOST_NAME, LOOPBACK

    values: dict[str, bytes] = {}
    more: dict[bytes, bytes] = {}
    for port, name in ports.items():
        hosts = [f"{LOOPBACK}:{port}", f"{HOST_NAME}:{port}"]
        origins = [f"http://{host}" for host in hosts] + ([f"http://{HOST_NAME}"] if name == "origin" else [])
        spellings = {
            name: origins + [origin.replace("/", "\\/") for origin in origins],
            f"{name}:url": [origin.replace(":", "%3A").replace("/", "%2F") for origin in origins],
            f"{name}:host": hosts + [host.replace(":", "%3A") for host in hosts],
        }
        for spelt, texts in spellings.items():
            values.setdefault(spelt, texts[0].encode())
            more |= {text.encode(): f"<{spelt}>".encode() for text in texts}
    return naming(values, boundary=rb"(?![\w-]|[.:]\w|%3A\d)", more=more)

"""The paths of a side's checkout and environment, which must read the same on both sides and on any machine."""

import re
from collections.abc import Iterable

from likewise.core.suite import Program
from likewise.core.text import to_bytes
from likewise.observe.substitution import Substitution


def alias_substitution(programs: Iterable[Program]) -> Substitution | None:
    """Makes a checkout's paths those of the working tree, and names an environment `<environment>`."""
    aliases = {}
    for program in programs:
        if checkout := program.checkout:
            aliases[to_bytes(str(checkout.top))] = to_bytes(str(checkout.repository))
        if program.environment and program.side.requires:
            aliases[to_bytes(program.environment.folder)] = b"<environment>"
    return Substitution(b"|".join(map(re.escape, aliases)), aliases) if aliases else None

"""`each`: one case for every file that a glob matches."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from likewise.core.globs import find_files
from likewise.suite.formats.document import shown

_PLACEHOLDER = re.compile(r"\{each(?:\.name)?\}")
_SHELL_TOKEN = re.compile(rf"""{_PLACEHOLDER.pattern}|\\(?!\{{each)[^']|\$\(|(?<!\S)#|["'`()\n]""")
_CLOSER = {"'": "'", '"': '"', "`": "`", "$(": ")", "(": ")", "#": "\n"}
_OPENS_WITHIN = {"'": (), "#": (), '"': ("$(", "`")}


class Each(NamedTuple):
    """One match. `path` is relative to `folder`, unless the glob was absolute."""

    folder: Path
    path: str

    def fill(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._value(found[0]), text)

    def fill_script(self, script: str) -> str:
        """The script with the name filled in as one word that never becomes code, in quotes or out of them."""
        opened = [""]

        def replace(found: re.Match[str]) -> str:
            token, within = found[0], opened[-1]
            if token.startswith("{"):
                value, quote = self._value(token), within if within in ("'", '"') else ""
                if within == "#":
                    return token
                return value if shlex.quote(value) == value else quote + shlex.quote(value) + quote
            if token == _CLOSER.get(within):
                opened.pop()
            elif token in _OPENS_WITHIN.get(within, _CLOSER):
                opened.append(token)
            return token

        return _SHELL_TOKEN.sub(replace, script)

    def _value(self, placeholder: str) -> str:
        return self.path if placeholder == "{each}" else os.path.basename(self.path)


def find_each(folder: Path, glob: str) -> list[Each]:
    """The files that the glob matches. Raises ValueError with the cause, also if there are none."""
    try:
        paths = find_files(folder, glob)
    except OSError as error:
        raise ValueError(f"{shown(error.filename or folder)} cannot be read: {error.strerror}") from None
    if not paths:
        raise ValueError(f"no file matches {glob}")
    return [Each(folder, str(path if os.path.isabs(glob) else path.relative_to(folder))) for path in paths]

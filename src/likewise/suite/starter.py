"""The two files that `likewise init` writes."""

import contextlib
import json
import os
from pathlib import Path

from likewise.core.errors import LikewiseError, Place
from likewise.core.project_files import CONFIG_NAME
from likewise.suite.adhoc import side_of
from likewise.suite.formats.document import Mistakes, shown

_CONFIG = """\
# `likewise run` runs every case under cases/ with both programs, and reports where they differ.

# The original.
[ref]
command = {ref}

# The replacement.
[port]
command = {port}
# build = "make"            # runs once before the cases

# Keys that every case starts from.
[defaults]
# timeout = 10              # seconds for a step; 60 if left out
# pass_env = ["JAVA_HOME"]  # the programs inherit only PATH, unless it is listed here
"""
_CASES = """\
# A case holds only input: what the original does with it is the expected result.
cases:
  - id: first
    argv: []
    stdin: "hello\\n"

  # - id: reads-a-file
  #   files: {input.txt: "b\\na\\n"}
  #   argv: [input.txt]
"""


def write_starter(folder: Path, ref: str, port: str) -> list[Path]:
    """Write the config and a first case file: both, or neither."""
    mistakes = Mistakes()
    for name, command in (("ref", ref), ("port", port)):
        place = side_of(name, command, mistakes).place
        if any("\ud800" <= char <= "\udfff" for char in command):
            mistakes.add(place, "is not valid UTF-8, so a config cannot hold it")
    texts = {
        folder / CONFIG_NAME: _CONFIG.format(ref=_toml_string(ref), port=_toml_string(port)),
        folder / "cases" / "first.yaml": _CASES,
    }
    for path in texts:
        if os.path.lexists(path):
            mistakes.add(Place(shown(path)), "already exists, so nothing was written")
    mistakes.raise_any()
    written: list[Path] = []
    for path, text in texts.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
        except OSError as error:
            for own in written:
                with contextlib.suppress(OSError):
                    own.unlink()
            raise LikewiseError(f"{shown(error.filename or path)}: cannot be written: {error.strerror}") from None
    return written


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")

"""The two files that `likewise init` writes."""

import contextlib
import json
import os
from pathlib import Path

from likewise.core.errors import LikewiseError, Place
from likewise.core.project_files import CONFIG_NAME
from likewise.core.suite import Side
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.side_options import SideOptions, sides_of

_CONFIG = """\
# `likewise run` runs every case under cases/ with both programs, and reports where they differ.

# The original.
[ref]
{ref}
# coverage = "python"       # or "gcov": measures which of its lines are proven

# The replacement.
[port]
{port}
# build = "make"            # runs once before the cases
# independent = true        # hides the original from it, so that a wrapper cannot pass

# Keys that every case starts from.
[defaults]
# timeout = 10              # seconds for a step; 60 if left out
# pass_env = ["JAVA_HOME"]  # the programs inherit only PATH, unless it is listed here
# compare.effects = true    # also compares what output does not show, such as leftover files and processes

# What `likewise check` demands.
# [check]
# strict = true             # also audits the cases, and fails on weak proofs
# min_coverage = 90         # the least share of the original's lines to prove, in percent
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
_REQUESTS = """\
# A case holds only input: what the original does with it is the expected result.
cases:
  - id: first
    http: GET /

  # - id: posts-a-note
  #   http: POST /notes
  #   json: {text: milk}
"""
_CALLS = """\
# A case holds only input: what the original does with it is the expected result.
cases:
  - id: first
    call: your_function  # or package.module:function
    args: []

  # - id: with-arguments
  #   call: total
  #   args: [1000]
  #   kwargs: {currency: EUR}
"""


def write_starter(folder: Path, options: SideOptions) -> list[Path]:
    """Write the config and a first case file: both, or neither."""
    mistakes = Mistakes()
    ref, port = sides_of(options, folder, mistakes)
    for name, given in options._asdict().items():
        if any("\ud800" <= char <= "\udfff" for char in "".join(given or "")):
            mistakes.add(Place(f"--{name.replace('_', '-')}"), "is not valid UTF-8, so a config cannot hold it")
    serves = any("{tcp_port}" in word for word in (*ref.command, *port.command))
    config = _CONFIG.format(ref=_keys_of(ref, options.ref, serves), port=_keys_of(port, options.port, serves))
    cases = _REQUESTS if serves else _CASES if ref.command else _CALLS
    texts = {folder / CONFIG_NAME: config, folder / "cases" / "first.yaml": cases}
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


def _keys_of(side: Side, command: str | None, serves: bool) -> str:
    lines = []
    if command:
        key = f"command = {_toml_string(command)}"
        lines.append(f"serve = {{ {key} }}" if serves else key)
    if python := side.python:
        keys = [f"module = {_toml_string(python.module)}"] if python.module else []
        lists = {"path": python.path, "requires": python.requires}
        keys += [f"{key} = [{', '.join(map(_toml_string, items))}]" for key, items in lists.items() if items]
        lines.append(f"python = {{ {', '.join(keys)} }}")
    if side.git:
        lines.append(f"git = {_toml_string(side.git)}")
    return "\n".join(lines)


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")

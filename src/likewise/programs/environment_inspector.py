"""Prints, as JSON in hex, which Python runs it and what that has installed.

Any Python can read this file, so that one that is too old can say so.
"""

import os
import sys

if __name__ == "__main__" and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
    del sys.path[0]  # its neighbours must shadow nothing

import binascii
import hashlib
import json

_OLDEST = (3, 8)
_INSTALLERS = ("pip", "wheel")  # whether an environment has them depends on what made it


def _installed_files(metadata):  # type: (str) -> list[str]
    """The lines of a package's RECORD that are the same wherever it is installed. Each has a file's hash."""
    try:
        with open(os.path.join(metadata, "RECORD"), encoding="utf-8", errors="replace") as record:
            lines = record.read().splitlines()
    except OSError:
        return []
    return sorted(line for line in lines if not (line.startswith("..") or ".dist-info/" in line or ".pyc," in line))


def _inspected():  # type: () -> dict[str, object]
    packages = {}  # type: dict[str, str]
    contents, modules = {}, set()
    for folder in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(folder)):
            stem, suffix = os.path.splitext(entry)
            name, _, version = stem.partition("-")
            name = name.lower().replace("_", "-").replace(".", "-")
            if suffix in (".dist-info", ".egg-info") and name not in packages:
                files = _installed_files(os.path.join(folder, entry))
                packages[name] = version.partition("-py")[0]
                modules |= {line.partition("/")[0].partition(".")[0] for line in files}
                contents[name] = [packages[name], files]
    compared = sorted(item for item in contents.items() if item[0] not in _INSTALLERS)
    return {
        "python": sys.implementation.name.replace("cpython", "Python") + " " + sys.version.split()[0],
        "build": sys.version,
        "folder": sys.prefix,
        "packages": packages,
        "modules": sorted(modules),
        "contents": hashlib.sha256(json.dumps(compared).encode()).hexdigest(),
    }


if __name__ == "__main__":
    report = {"too_old": sys.version.split()[0]} if sys.version_info[:2] < _OLDEST else _inspected()
    sys.stdout.write("\n" + binascii.hexlify(json.dumps(report).encode()).decode())

"""Prints, as JSON in hex, which Python runs it and what that has installed. Its arguments are the project's folders.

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


def editable_folder(metadata):  # type: (str) -> str
    """The folder that a package is imported from if it was installed with `-e`, and otherwise nothing."""
    try:
        with open(os.path.join(metadata, "direct_url.json"), encoding="utf-8") as file:
            source = json.load(file)
    except (OSError, ValueError):
        return ""
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(source["url"]).path) if source.get("dir_info", {}).get("editable") else ""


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
    contents, modules, has_editable = {}, set(), False
    for folder in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(folder)):
            stem, suffix = os.path.splitext(entry)
            name, _, version = stem.partition("-")
            name = name.lower().replace("_", "-").replace(".", "-")
            if suffix in (".dist-info", ".egg-info") and name not in packages:
                metadata, packages[name] = os.path.join(folder, entry), version.partition("-py")[0]
                source = editable_folder(metadata)
                if source:  # it has only its place in the project, which is the same in a checkout
                    files = [min((os.path.relpath(source, root) for root in sys.argv[1:]), key=len)]
                    has_editable = True
                else:
                    files = _installed_files(metadata)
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
        "has_editable": has_editable,
    }


if __name__ == "__main__":
    report = {"too_old": sys.version.split()[0]} if sys.version_info[:2] < _OLDEST else _inspected()
    sys.stdout.write("\n" + binascii.hexlify(json.dumps(report).encode()).decode())

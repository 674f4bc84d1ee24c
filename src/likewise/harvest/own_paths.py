"""Blanking the paths that are only this machine's, or only this run's, where they are mere text."""

import os
import re
import tempfile
from typing import NamedTuple

from likewise.core.text import to_bytes, to_text

# What pytest, Python's tempfile, mktemp and compilers make in the temporary folder.
_CHANCE_NAME = r"pytest-of-[^/]+/pytest-\d+(?:/popen-gw\d+)?|tmp\.?\w{6,}|cc\w{6}(?=\.)|[\w-]+\.[A-Za-z0-9]{6,}"


class OwnPaths(NamedTuple):
    pattern: re.Pattern[str]

    @classmethod
    def around(cls, root: str) -> "OwnPaths":
        """The project's, the working and the home folder, unless as short as `/app`, and temporary names."""
        folders = {root, os.getcwd(), os.path.expanduser("~")}
        folders |= set(map(os.path.realpath, folders))
        own = [re.escape(each) for each in sorted(folders, key=len, reverse=True) if each.count("/") > 1]
        temporary = "|".join(map(re.escape, (tempfile.gettempdir(), "/tmp")))
        choices = "|".join([f"(?:{temporary})/(?:{_CHANCE_NAME})", *own])
        if re.match(f"(?:{temporary})/(?:{_CHANCE_NAME})/", root):  # the longer of the two must go
            choices = f"{re.escape(root)}|{choices}"
        return cls(re.compile(rf"(?:{choices})(?![\w-])"))

    def blanked(self, text: str) -> str:
        """The text with an x for each byte of their names, so that sizes and columns stay as they are."""
        return self.pattern.sub(lambda path: "/".join("x" * len(to_bytes(name)) for name in path[0].split("/")), text)

    def blanked_bytes(self, data: bytes) -> bytes:
        return to_bytes(self.blanked(to_text(data)))

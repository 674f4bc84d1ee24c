"""What tests in several folders share."""

import os
import shutil

import pytest


def need(*programs):
    """Skip a test whose programs are not installed. In CI, where they must be, fail it."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"not installed: {', '.join(missing)}")


def write_files(folder, files):
    """Write text or bytes under `folder`. Scripts become executable."""
    for name, content in files.items():
        data = content.encode() if isinstance(content, str) else content
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)

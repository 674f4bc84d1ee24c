"""What tests in several folders share."""

import ctypes
import errno
import functools
import json
import os
import shutil
import struct
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from likewise.core.errors import LikewiseError
from likewise.observe import linux
from likewise.workers.pool import Pool

CHECKOUT = Path(__file__).parents[1]
_PR_SET_NO_NEW_PRIVS, _PR_SET_SECCOMP, _FILTER = 38, 22, 2
_CALLS = {
    "x86_64": {"unshare": 272, "mount": 165, "landlock": 444},
    "aarch64": {"unshare": 97, "mount": 40, "landlock": 444},
}


def lacking(what):
    """Skip a test that this machine cannot run. In CI, where every test must run, fail it."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        lacking(f"not installed: {', '.join(missing)}")


@functools.cache
def containment_here():
    """The kind of containment that workers get on this machine, or the refusal."""
    try:
        with Pool(CHECKOUT, contain=True) as pool:
            return pool.containment().kind
    except LikewiseError as refusal:
        return refusal


def why_uncontained():
    """None if workers can be contained here. In CI, where they must be, it fails the test instead of saying why."""
    why = None if isinstance(containment_here(), str) else str(containment_here())
    if why and os.environ.get("CI") == "true":
        pytest.fail(why)
    return why


def denying(*calls):
    """A function after which these system calls fail in its process and all that this starts, as under Docker."""
    if calls and (machine := os.uname().machine) not in _CALLS:
        lacking(f"the system calls of {machine} are not known")

    def deny():
        load_number, jump_unless, answer, refuse, allow = 0x20, 0x15, 0x06, 0x50000 | errno.EPERM, 0x7FFF0000
        rows = [(load_number, 0, 0, 0)]
        for call in calls:
            rows += [(jump_unless, 0, 1, _CALLS[machine][call]), (answer, 0, 0, refuse)]
        rows.append((answer, 0, 0, allow))
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))
        linux.call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        linux.call("prctl", _PR_SET_SECCOMP, _FILTER, struct.pack("HP", len(rows), ctypes.addressof(code)), 0, 0)

    return deny


def write_files(folder, files):
    """Write text or bytes under `folder`. Scripts become executable."""
    for name, content in files.items():
        data = content.encode() if isinstance(content, str) else content
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def sh(script):
    return f"#!/bin/sh\n{script}\n"


def python(script):
    return f"#!{sys.executable} -IS\n{textwrap.dedent(script)}\n"


class Project:
    """A suite in a folder, driven through the real command. Its sandboxes go to `temp`."""

    def __init__(self, root, temp, seconds=120):
        self.root, self.temp, self.seconds = root, temp, seconds
        self.env = {**os.environ, "TMPDIR": str(temp)}

    def write(self, files):
        write_files(self.root, files)
        return self

    def pair(self, ref, port=None, cases=({},), config=""):
        """Two scripts, in sh unless they have a #! line. Cases without an id are c0, c1 and so on."""
        scripts = {"ref": ref, "port": ref if port is None else port}
        self.write({f"{side}/tool": text if text.startswith("#!") else sh(text) for side, text in scripts.items()})
        self.write({"likewise.toml": f'[ref]\ncommand = "ref/tool"\n[port]\ncommand = "port/tool"\n{config}'})
        return self.cases(cases)

    def cases(self, cases):
        cases = [{"id": f"c{number}", **case} for number, case in enumerate(cases)]
        return self.write({"cases/all.json": json.dumps({"cases": cases}, indent=1)})

    def start(self, *args, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.root, "env": self.env, "encoding": "utf-8", **streams, **options}
        return subprocess.Popen([sys.executable, "-m", "likewise", *map(str, args)], **options)

    def likewise(self, *args, **options):
        with self.start(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=self.seconds)
            finally:
                process.kill()
        assert "Traceback (most recent call last):\n" not in stderr.replace("| Traceback", ""), stderr
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def json(self, *args, **options):
        done = self.likewise(*args, "--json", "-", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def verdicts(self, *args, **options):
        return self.json("run", *args, **options)["cases"]

    def outcomes(self, *args, **options):
        return [outcome(case) for case in self.verdicts(*args, **options)]

    def refusal(self, *args, **options):
        done = self.likewise(*args, **options)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr


def outcome(case):
    """A case's status, followed by the channels that differ."""
    channels = {difference["channel"] for difference in case["differences"] if case["status"] == "differs"}
    return " ".join([case["status"], *sorted(channels)])


def statuses_under_pytest(folder, *options):
    command = [sys.executable, "-m", "pytest", "--likewise", "--junitxml", "out.xml", *options, "cases"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=600)
    items = ElementTree.parse(folder / "out.xml").iter("testcase")
    return {item.get("name"): item.find("properties/property").get("value") for item in items}

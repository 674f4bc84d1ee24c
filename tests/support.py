"""What tests in several folders share."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

CHECKOUT = Path(__file__).parents[1]


def need(*programs):
    """Skip a test whose programs are not installed. In CI, where they must be, fail it."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"not installed: {', '.join(missing)}")


def why_uncontained():
    """None if workers can be contained here. It tries, in a child process."""
    from likewise.core.errors import LikewiseError
    from likewise.observe.sandbox.containment import Containment, isolate_children

    answer, their_answer = os.pipe()
    with open(answer, "rb") as answers, tempfile.TemporaryDirectory(prefix="likewise-") as folder:
        if not (child := os.fork()):
            try:
                isolate_children()
                if os.fork():
                    os.wait()
                else:
                    Containment(os.path.realpath(folder))
                    os.write(their_answer, b"\0")
            except LikewiseError as refusal:
                os.write(their_answer, str(refusal).encode())
            finally:
                os._exit(0)
        os.close(their_answer)
        said = answers.read()
        with contextlib.suppress(ChildProcessError):  # the caller may be ignoring SIGCHLD
            os.waitpid(child, 0)
    return None if said == b"\0" else said.decode() or "cannot contain programs: the attempt was killed"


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

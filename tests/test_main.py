"""What a user of Windows is told. Python is made to look as it does there."""

import subprocess
import sys
import tomllib

import pytest
from support import CHECKOUT

AS_ON_WINDOWS = """
import sys
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "termios", "resource", "pwd"]))
"""
MODULE, FUNCTION = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["scripts"]["likewise"].split(":")


def on_windows(code):
    return subprocess.run([sys.executable, "-c", AS_ON_WINDOWS + code, "run"], capture_output=True, text=True)


@pytest.mark.parametrize(
    "start",
    [f"from {MODULE} import {FUNCTION}; {FUNCTION}()", "import runpy; runpy.run_module('likewise', None, '__main__')"],
    ids=["command", "module"],
)
def test_the_command_names_wsl_in_one_line(start):
    done = on_windows(start)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "WSL" in done.stderr


@pytest.mark.parametrize("call", ["compare('a', 'b')", "run_suite()"])
def test_the_library_imports_and_refuses_when_called(call):
    imports = "from likewise import LikewiseError, compare, run_suite"
    done = on_windows(f"{imports}\ntry: {call}\nexcept LikewiseError as error: print(error)")
    assert "WSL" in done.stdout, done.stderr

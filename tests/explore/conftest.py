import os
import re
import subprocess
import sys

import pytest


@pytest.fixture
def assert_commands_reproduce(project):
    def check(report):
        assert all(re.search("--contain|contain = true", each["command"]) for each in report["findings"])
        env = project.env | {"PATH": os.path.dirname(sys.executable) + os.pathsep + project.env["PATH"]}
        for finding in report["findings"]:
            done = subprocess.run(
                finding["command"], shell=True, cwd=project.root, env=env, capture_output=True, text=True
            )
            assert (done.returncode, "DIFFERS" in done.stdout) == (1, True), done.stderr

    return check

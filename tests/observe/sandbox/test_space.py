import json
import subprocess
import sys

import pytest
from support import need

MOUNT = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=1m,nr_inodes=200 none "$TMPDIR" && exec "$@"', "sh"]
TOOL = """
case $1 in
  quietly) head -c 2000000 /dev/zero >big 2>/dev/null; true;;
  tidily) head -c 2000000 /dev/zero >big; rm big;;
  names) touch $(seq 300) 2>/dev/null; true;;
  clean) rm big;;
  port) [ {side} = ref ] || head -c 2000000 /dev/zero >"$TMPDIR/big" 2>/dev/null; true;;
  print) head -c 5000000 /dev/zero;;
  *) head -c 1000 /dev/zero >"$1";;
esac
"""


def test_a_sandbox_that_ran_out_of_space_is_no_evidence(project):
    need("unshare", "mount")
    if subprocess.run([*MOUNT, "true"], env=project.env, capture_output=True).returncode:
        pytest.skip("this system allows no mount namespace")
    full = [{"argv": [word]} for word in ("quietly", "tidily", "names", "port", "print")]
    full += [{"steps": [{"argv": ["quietly"]}, {"argv": ["clean"]}]}, {"files": {"big": "x" * 1_500_000}}]
    project.pair(TOOL.format(side="ref"), TOOL.format(side="port"), [*full, {"argv": ["f"]}, {"argv": ["/dev/full"]}])
    command = [*MOUNT, sys.executable, "-m", "likewise", "run", "-j1", "--json", "-"]
    done = subprocess.run(command, cwd=project.root, env=project.env, capture_output=True, timeout=120)
    cases = json.loads(done.stdout)["cases"]
    assert [case["status"] for case in cases] == ["error"] * len(full) + ["same", "same"]
    for case in cases[: len(full)]:  # what c4 prints is more than its worker can hold
        assert ("No space left" if case["id"] == "c4" else "ran out of space") in case["reason"]
    assert cases[3]["reason"].startswith("the port")

"""The example of an upgrade. Its two environments are built by uv, and stay in the user's cache for the next run."""

import os
import shutil
import subprocess
import sys

from support import CHECKOUT, lacking, need, outcome


def test_one_analysis_under_two_releases_of_pandas(project, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    need("uv")
    project.env["PATH"], project.seconds = os.environ["PATH"], 600
    shutil.copytree(CHECKOUT / "examples/upgrade", project.root, dirs_exist_ok=True)
    if sys.version_info >= (3, 12):  # pandas 1.5 has no wheels for these
        found = subprocess.run(["uv", "python", "find", "--no-project", "3.11"], capture_output=True, text=True)
        if found.returncode:
            lacking("not installed: Python 3.11")
        config = project.root / "likewise.toml"
        config.write_text(config.read_text().replace("requires", f'interpreter = "{found.stdout.strip()}", requires'))
    results = project.json("run")
    assert {case["id"]: outcome(case) for case in results["cases"]} == (
        dict.fromkeys(["load", "weekly", "spread"], "same")
        | dict.fromkeys(["by-region", "best-sellers"], "differs result")
        | dict.fromkeys(["averages", "product-codes", "boxes"], "differs result stderr")
    )
    assert [side["packages"]["numpy"] for side in results["sides"].values()] == ["1.26.4", "2.1.3"]

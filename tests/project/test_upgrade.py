"""The example of an upgrade. Its two environments are built by uv, and stay in the user's cache for the next run."""

import os
import shutil
import sys

import pytest
from support import CHECKOUT, need, outcome


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="pandas 1.5 has no wheels for a later Python than 3.11")
def test_one_analysis_under_two_releases_of_pandas(project, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    need("uv")
    project.env["PATH"], project.seconds = os.environ["PATH"], 600
    shutil.copytree(CHECKOUT / "examples/upgrade", project.root, dirs_exist_ok=True)
    results = project.json("run")
    assert {case["id"]: outcome(case) for case in results["cases"]} == (
        dict.fromkeys(["load", "weekly", "spread"], "same")
        | dict.fromkeys(["by-region", "best-sellers"], "differs result")
        | dict.fromkeys(["averages", "product-codes", "boxes"], "differs result stderr")
    )
    assert [side["packages"]["numpy"] for side in results["sides"].values()] == ["1.26.4", "2.1.3"]

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import Project

os.environ.pop("GITHUB_ACTIONS", None)  # or the failures that tests provoke would annotate the real workflow
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    with tempfile.TemporaryDirectory(prefix="t", dir="/tmp") as temp:  # a sandbox's path must be short
        yield Project((tmp_path / "project").resolve(), Path(temp).resolve())

import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import Project

from likewise.jobs.suites import open_suite
from likewise.workers.pool import Pool

os.environ.pop("GITHUB_ACTIONS", None)  # or the failures that tests provoke would annotate the real workflow
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C, and so would its children
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=20)
settings.load_profile("seeded")

# A test that starts the command, a browser or a cluster is slow. These files show the whole working, and stay quick.
SLOW_FIXTURES = {"project", "browser", "client"}
QUICK_END_TO_END = {Path(__file__).parent / name for name in ("run/test_verdicts.py", "released/test_released.py")}


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames) and item.path not in QUICK_END_TO_END:
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    with tempfile.TemporaryDirectory(prefix="t", dir="/tmp") as temp:  # a sandbox's path must be short
        yield Project((tmp_path / "project").resolve(), Path(temp).resolve())


@pytest.fixture
def suite_of(tmp_path, monkeypatch):
    """Writes a suite into the current folder, as `Project.pair` does and with more `files`, and loads it in process."""
    monkeypatch.chdir(tmp_path)

    def load(ref="true", port=None, cases=({},), config="", files=()):
        Project(tmp_path, tmp_path).pair(ref, port, cases, config).write(dict(files))
        return open_suite(tmp_path / "likewise.toml")

    return load


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    """Workers that a file's tests share, since starting one costs more than most tests do."""
    with Pool(tmp_path_factory.getbasetemp()) as workers:
        yield workers


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from dask_cluster import local_cluster
    from distributed import Client

    with local_cluster(2, tmp_path_factory.mktemp("dask")) as cluster, Client(cluster) as client:
        yield client

import pytest
from support import write_files

from likewise.jobs.suites import open_suite


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder, with a cache of its own beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return (tmp_path / "work").resolve()


@pytest.fixture
def configured(folder):
    """Writes a config with these two tables and one case, and loads it."""

    def load(ref, port, case="argv: []", *, where=folder, more=""):
        config = f"[ref]\n{ref}\n[port]\n{port}\n{more}"
        write_files(where, {"likewise.toml": config, "cases/a.yaml": f"cases: [{{id: a, {case}}}]"})
        return open_suite(where / "likewise.toml")

    return load

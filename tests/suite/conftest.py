import pytest
from support import write_files

from likewise.core.errors import LikewiseError
from likewise.suite.load import load_suite
from likewise.suite.schema.case_keys import CaseKeys
from likewise.table import TABLES

SIDES = '[ref]\ncommand = "a"\n[port]\ncommand = "b"\n'


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def comparators():
    return {"bytes": (), "json": ("tolerance",), "jsonl": ("tolerance",), "unordered": (), "presence": ()}


@pytest.fixture
def load(tmp_path, comparators):
    """Loads a suite whose cases/a.yaml is `yaml`, and whose config ends with `config`."""

    def run(yaml=None, config="", files=()):
        cases = {} if yaml is None else {"cases/a.yaml": yaml}
        write_files(tmp_path, {"likewise.toml": SIDES + config, **cases, **dict(files)})
        return load_suite(tmp_path / "likewise.toml", CaseKeys(TABLES, comparators))

    return run


@pytest.fixture
def refusal(load):
    def run(*args, **kwargs):
        with pytest.raises(LikewiseError) as caught:
            load(*args, **kwargs)
        return list(caught.value.problems)

    return run

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import write_files

from likewise.core.errors import LikewiseError
from likewise.programs.origin import origin_of, program_if_installed
from likewise.programs.prepare import prepare_programs
from likewise.programs.requirements import installer_arguments
from likewise.report.sides import side_lines
from likewise.run.plan import Options, plan_of
from likewise.run.runner import run_cases
from likewise.suite.adhoc import adhoc_suite
from likewise.suite.side_options import SideOptions
from likewise.workers.pool import Pool

APP = {"app.py": "import rates\ndef rate(): return rates.RATE"}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")


def wheel(folder, version, rate):
    name, info = f"rates-{version}-py3-none-any.whl", f"rates-{version}.dist-info"
    files = {
        "rates.py": f"RATE = {rate}\ndef main(): print(RATE, __file__.partition('/lib/python')[0])",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: rates\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\nrates = rates:main\n",
    }
    with zipfile.ZipFile(folder / name, "w") as archive:
        for path, text in (files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in files)}).items():
            archive.writestr(path, text)
    return f"./{name}"


def side(requirement):
    return f'python = {{ module = "app", path = ["."], requires = ["{requirement}"] }}'


def run(suite):
    return run_cases(suite, suite.cases, Options(jobs=1), lambda result: None)


@pytest.mark.slow
def test_one_source_under_two_environments(folder, configured, pool, capsys):
    old, new = wheel(folder, "1.0", 7), wheel(folder, "2.0", 8)
    write_files(folder, APP | {"new.txt": "-r more/inner.txt  # the real list", "more/inner.txt": new})
    suite = configured(side(old), side("-r new.txt"), "call: rate")
    assert not program_if_installed(suite.ref, suite, pool).runtime and not (folder.parent / "cache").exists()

    with Pool(folder) as second, ThreadPoolExecutor() as threads:
        one, other = threads.map(lambda workers: prepare_programs([suite.ref], suite, workers), (pool, second))
    assert one == other and capsys.readouterr().err.count("installing with") == 1

    results = run(suite)
    assert "the reference's environment" not in capsys.readouterr().err
    assert {"-returned 7", "+returned 8"} <= set(results.cases[0].verdict.differences[0].text.splitlines())
    ref_line, port_line = side_lines(results.ref, results.port)
    assert f"Python {sys.version.split()[0]}" in ref_line and "rates 1.0" in ref_line and "rates 2.0" in port_line

    tools = adhoc_suite(SideOptions("rates", "rates", None, (old,), ("-r new.txt",)), [], b"", [], None, None)
    assert {"-7 <environment>", "+8 <environment>"} <= set(run(tools).cases[0].verdict.differences[0].text.splitlines())
    write_files(folder, {"rates.py": ""})
    unclear = adhoc_suite(SideOptions(python="rates", port_requires=("-r new.txt",)), [], b"", [], None, None, call="f")
    with pytest.raises(LikewiseError, match="both in this folder and among its requirements"):
        run(unclear)
    (folder / "rates.py").unlink()

    write_files(folder, {"more/inner.txt": old})
    (changed,) = prepare_programs([suite.port], suite, pool)
    assert changed.fingerprint != results.port.fingerprint
    for same in (suite, tools):
        with pytest.raises(LikewiseError, match="in equal environments, so nothing could differ"):
            plan_of(same, Options(), pool)


def test_a_changed_list_contradicts_recordings_with_nothing_built(folder, configured, pool):
    suite, origins = configured(side("-r old.txt"), side("b"), "call: rate"), []
    for text in ("rates==1", "rates==2"):
        write_files(folder, APP | {"old.txt": text})
        origins.append(origin_of(suite, program_if_installed(suite.ref, suite, pool)))
    assert origins[0].contradicts(origins[1])


def test_two_interpreters_are_a_pair_once_they_hold_different_packages(folder, configured, pool):
    write_files(folder, APP)
    sites = []
    for name in ("old", "new"):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", name], check=True)
        sites.append(next(folder.glob(f"{name}/lib/*/site-packages")))
        write_files(sites[-1], {"rates.py": "RATE = 1", "rates-1.0.dist-info/RECORD": "rates.py,sha256=a,8"})
    sides = (
        f'python = {{ module = "app", path = ["."], interpreter = "{name}/bin/python" }}' for name in ("old", "new")
    )
    suite = configured(*sides, "call: rate")
    with pytest.raises(LikewiseError, match=r"import the same file .* in equal environments"):
        plan_of(suite, Options(), pool)
    write_files(sites[1], {"rates.py": "RATE = 2", "rates-1.0.dist-info/RECORD": "rates.py,sha256=b,8"})
    assert run(suite).cases[0].verdict.status == "differs"


@pytest.mark.parametrize(
    ("requirement", "cause"),
    [
        ("-r gone.txt", "gone.txt does not exist"),
        ("-r editable.txt", r"requires the folder \."),
        ("app @ file://{folder}", "requires the folder /"),
        ("./gone-1.0-py3-none-any.whl", "(?s)building the reference's environment exited with.*gone-1.0"),
    ],
)
def test_requirements_that_cannot_be_met(folder, configured, pool, requirement, cause):
    write_files(folder, APP | {"editable.txt": "-e .[test]"})
    suite = configured(side(requirement.format(folder=folder)), side("b"), "call: rate")
    with pytest.raises(LikewiseError, match=cause):
        prepare_programs([suite.ref], suite, pool)
    assert not list(folder.parent.glob("cache/**/done"))


def test_each_requirement_is_one_argument():
    written = ["a >= 1; python_version > '3'", "-r my list.txt", "--constraint=c.txt", "--find-links wheels", "--pre"]
    assert installer_arguments(written) == [
        written[0],
        "-r",
        "my list.txt",
        "-c",
        "c.txt",
        "--find-links",
        "wheels",
        "--pre",
    ]

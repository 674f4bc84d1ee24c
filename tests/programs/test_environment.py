import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import need, write_files

from likewise.core.errors import LikewiseError
from likewise.jobs.harvest import Request, harvest, open_for_harvesting
from likewise.programs.cache import DONE, cached_folder, filling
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
BACKEND = """
import os, zipfile
def build_editable(folder, *_, **__):
    name, info = "shop-1-TAG.whl", "shop-1.dist-info"
    files = {
        "shop.pth": os.path.abspath("lib"),
        info + "/METADATA": "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n",
        info + "/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: TAG\\n",
    }
    files[info + "/RECORD"] = "".join(path + ",,\\n" for path in files)
    with zipfile.ZipFile(os.path.join(folder, name), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return name
"""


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


def installable(tag="py3-none-any"):
    return {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
        "backend.py": BACKEND.replace("TAG", tag),
        "lib/shop.py": "def rate(): return 1",
        "requirements.txt": "-e .",
    }


@pytest.mark.slow
def test_an_editable_project_is_each_sides_own_and_is_not_installed_again(folder, configured, pool, capsys):
    need("git")
    write_files(folder, installable())
    subprocess.run("git init -q && git add -A && git -c user.name=t -c user.email=t@t commit -qm t", shell=True)
    table = 'python = { module = "shop", requires = ["-r requirements.txt"] }'
    suite = configured(table + '\ngit = "HEAD"', table, "call: rate")
    with pytest.raises(LikewiseError, match="in equal environments, at HEAD too"):
        plan_of(suite, Options(), pool)
    assert capsys.readouterr().err.count("installing with") == 2


@pytest.mark.slow
def test_harvesting_in_an_environment(folder, configured):
    def harvested(ref, case, *tests, **options):
        configured(ref, ref, case)
        request = Request(tests, folder / "more/found.yaml", jobs=1, contain=False, **options)
        outcome = harvest(*open_for_harvesting(folder / "likewise.toml"), request)
        return outcome.tests_status, outcome.kept

    write_files(folder, APP | installable())
    rates = wheel(folder, "1.0", 7)
    assert harvested(f'command = "rates"\npython = {{ requires = ["{rates}"] }}', "argv: []", "rates") == (0, 1)
    tests = ("python", "-c", "import app, shop; app.rate()")
    assert harvested(side(rates), "call: rate", *tests, test_requires=["-e ."]) == (0, 1)


def test_an_editable_project_with_compiled_parts_is_refused(folder, configured, pool):
    write_files(folder, APP | installable(f"py3-none-linux_{os.uname().machine}"))
    suite = configured(side("-e ."), side("b"), "call: rate")
    with pytest.raises(LikewiseError, match=r"requires shop-1 with -e, .* compiled parts"):
        prepare_programs([suite.ref], suite, pool)


def test_a_new_build_of_a_wheel_among_the_links_gives_a_new_environment(folder, configured, pool):
    write_files(folder, APP | {"list.txt": "--find-links dist\nrates==1.0", "dist/README": ""})
    suite, built = configured(side("-r list.txt"), side("b"), "call: rate"), []
    for rate in (7, 8):
        wheel(folder / "dist", "1.0", rate)
        built += prepare_programs([suite.ref], suite, pool)
    assert built[0].environment.folder != built[1].environment.folder


def test_a_new_cached_folder_clears_out_those_unused_for_a_month(folder):
    unused, used, held, new = (cached_folder("things", key) for key in range(4))
    for each in (unused, used, held):
        write_files(each, {DONE: "", "files/a": ""})
        os.utime(each, (0, 0))
    assert cached_folder("things", 1) == used
    with filling(held), filling(new):
        assert set(new.parent.iterdir()) == {used, held, new}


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
        ("-r folder.txt", r"requires the folder \..*write -e before it"),
        ("app @ file://{folder}", "requires the folder /"),
        ("./gone-1.0-py3-none-any.whl", "(?s)building the reference's environment exited with.*gone-1.0"),
    ],
)
def test_requirements_that_cannot_be_met(folder, configured, pool, requirement, cause):
    write_files(folder, APP | {"folder.txt": ".[test]"})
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

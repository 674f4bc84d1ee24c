import json
import re
import shlex
from shutil import which

import click
import pytest
from support import why_uncontained

from likewise.cli.main import likewise


def launches(stderr):
    """Each launch's arguments, folder and changed variables."""
    found = re.findall(r"^likewise: launch (.*) in (.*); changed variables: (.*)$", stderr, re.M)
    return [(shlex.split(argv), folder, shlex.split(changed)) for argv, folder, changed in found]


def test_every_command_that_runs_programs_has_it():
    context = click.Context(likewise)
    commands = {name: likewise.get_command(context, name) for name in likewise.list_commands(context)}
    without = {name for name, command in commands.items() if not any("--verbose" in p.opts for p in command.params)}
    assert without == {"init", "schema"}


def test_it_logs_resolution_stamps_and_each_launch_and_changes_nothing_else(project):
    cases = [{"argv": [f"case {number}"], "env": {"NUMBER": str(number)}} for number in range(4)]
    project.pair("echo $1", cases=cases, config='sources = ["src"]\nbuild = "true built"').write({"src/a.c": ""})
    quiet, verbose = project.likewise("run", "-j", "2"), project.likewise("run", "-j", "2", "--verbose")
    assert (quiet.returncode, quiet.stderr) == (0, "")
    assert (verbose.returncode, verbose.stdout) == (0, quiet.stdout)
    assert f"likewise: the reference's ref/tool is {project.root}/ref/tool, run as" in verbose.stderr
    assert re.search(
        r"the port's fingerprint covers port/tool src/a\.c; its runtime covers .*/port/tool", verbose.stderr
    )
    build, *runs = launches(verbose.stderr)
    assert build[:2] == (["/bin/sh", "-c", "true built"], str(project.root))
    expected = [[f"{project.root}/{side}/tool", f"case {number}"] for side in ("port", "ref") for number in range(4)]
    assert sorted(argv for argv, _, _ in runs) == expected
    for argv, folder, changed in runs:
        assert folder.startswith(f"{project.temp}/") and f"NUMBER={argv[1][-1]}" in changed


def test_try_keeps_its_json_apart_from_the_log(project):
    done = project.likewise("try", "--verbose", "--json", "-", "--ref", "echo", "--port", "printf '%s\\n'", "--", "a")
    assert json.loads(done.stdout)["counts"] == {"same": 1}
    assert [argv for argv, _, _ in launches(done.stderr)] == [[which("echo"), "a"], [which("printf"), "%s\\n", "a"]]
    assert "the port starts on try" in done.stderr


def test_contained_launches_are_logged(project):
    if why := why_uncontained():
        pytest.skip(why)
    config = project.pair("true").root / "likewise.toml"
    config.write_text("contain = true\n" + config.read_text())
    assert len(launches(project.likewise("run", "--verbose").stderr)) == 2


@pytest.mark.parametrize("command", [["run"], ["record"], ["audit"], ["check"], ["shrink", "c0"]], ids=" ".join)
def test_a_secret_is_redacted_with_quotes_in_it_and_inside_another_variable(project, command):
    secret = 'hunter\'s "zebra" \\ %s'
    case = {"secret_env": ["TOKEN"], "argv": [f"--key={secret}"], "env": {"HEADER": f"Bearer {secret}!"}}
    project.pair("echo a", "echo b", [case], config=f"build = {json.dumps(['true', secret])}")
    done = project.likewise(*command, "--verbose", env=project.env | {"TOKEN": secret})
    logged = "\n".join(line for line in done.stderr.splitlines() if line.startswith("likewise: "))
    assert "--key=<secret:TOKEN>" in logged and "HEADER=Bearer <secret:TOKEN>!" in logged
    assert not re.search("hunter|zebra", logged)

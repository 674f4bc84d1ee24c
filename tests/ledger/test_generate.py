"""`likewise generate`, held against what real argparse and click programs say to each case."""

import contextlib
import io
import json
import runpy
import sys

import pytest
import typer.testing
from click.testing import CliRunner
from support import write_files

from likewise.jobs.suites import open_suite
from likewise.surface.parser import flag_names, inspect_parser
from likewise.workers.pool import Pool

ARGPARSE = """
import argparse
print("noise on import")

def build():
    top = argparse.ArgumentParser(prog="tool")
    top.add_argument("--version", action="version", version="1")
    top.add_argument("-v", "--verbose", action="count")
    top.add_argument("-x", action="store_true", help=argparse.SUPPRESS)
    top.add_argument("--format", choices={"json", "text", "csv", "-"})
    top.add_argument("--tag", action="append", nargs="+", required=True)
    top.add_argument("--colour", nargs="?", choices=["on", "off"])
    commands = top.add_subparsers(dest="command", required=True)
    add = commands.add_parser("add", aliases=["a"])
    add.add_argument("source", type=argparse.FileType())
    add.add_argument("mode", choices=["fast", "slow"])
    add.add_argument("rest", nargs="*")
    add.add_argument("--log", type=argparse.FileType("w"), nargs="?")
    add.add_argument("--force", action=argparse.BooleanOptionalAction)
    add.add_argument("--point", nargs=2, type=float)
    add.add_argument("--port", type=int, choices=range(1, 65536))
    group = add.add_mutually_exclusive_group(required=True)
    group.add_argument("--level", type=int, default=1)
    group.add_argument("--best", action="store_true")
    remote = commands.add_parser("remote", allow_abbrev=False)
    remote.add_argument("name", nargs="?")
    plus = remote.add_subparsers().add_parser("plus", prefix_chars="+")
    plus.add_argument("+f", "++file", required=True)
    run = commands.add_parser("run")
    run.add_argument("--jobs", type=int)
    run.add_argument("program")
    run.add_argument("words", nargs=argparse.REMAINDER)
    return top

if __name__ == "__main__":
    print(build().parse_args().command)
"""
CLICK = """
import click

@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option("1", "--version", prog_name="tool")
@click.option("-v", "--verbose", count=True)
@click.option("--user", required=True)
def build(**_): pass

@build.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False))
@click.argument("more", nargs=-1)
@click.option("--mode", type=click.Choice({"fast", "slow", "odd"}), multiple=True)
@click.option("--level", type=click.IntRange(3, 9), required=True)
@click.option("--ratio", type=click.FloatRange(0, 1, min_open=True, max_open=True), required=True)
@click.option("--shout/--no-shout", "-s/-S")
@click.option("--name", prompt=True)
@click.option("--pair", type=(str, int))
@click.option("--when", type=click.DateTime(["%d.%m.%Y"]), required=True)
@click.option("--colour", is_flag=False, flag_value="on")
def add(**_): pass
"""
TYPER = """
import datetime, enum, pathlib, typing, typer

class Mode(str, enum.Enum):
    FAST = "fast"
    SLOW = "slow"

build = typer.Typer(rich_markup_mode=None)

@build.callback()
def top(user: str = typer.Option(...), verbose: int = typer.Option(0, "-v", "--verbose", count=True)): pass

@build.command()
def add(
    source: pathlib.Path = typer.Argument(exists=True),
    more: typing.Optional[list[int]] = typer.Argument(None),
    mode: list[Mode] = typer.Option([]),
    level: int = typer.Option(..., min=3, max=9),
    shout: bool = False,
    sizes: tuple[int, ...] = typer.Option(()),
    name: str = typer.Option(..., prompt=True),
    pair: tuple[str, int] = typer.Option(("a", 1)),
    when: datetime.datetime = typer.Option(..., formats=["%d.%m.%Y"]),
): pass
"""
SMALL = "import argparse\nbuild = argparse.ArgumentParser(prog='t')\nbuild.add_argument('--n', type=int)\n"
# For each kind of case, what the two libraries say to it. Any other kind must succeed.
ERRORS = {
    "missing-value": ("expected", "requires"),
    "unwanted-value": ("ignored explicit argument", "does not take a value", "-="),
    "invalid-choice": ("invalid choice", "is not one of"),
    "invalid-number": ("invalid int value", "invalid float value", "is not a valid", "a valid integer"),
    "invalid-value": ("can't open", "does not exist", "does not match"),
    "below-range": ("is not in the range", "greater than or equal"),
    "above-range": ("is not in the range", "less than or equal"),
    "missing": ("required", "Missing option", "Missing argument"),
    "missing-command": ("required: command", "Missing command"),
    "unknown-command": ("invalid choice: 'no-such-command'", "No such command"),
    "conflict": ("not allowed with",),
    "unknown-flag": ("unrecognized arguments", "No such option"),
    "refused-prefix": ("unrecognized arguments", "No such option"),
    "ambiguous-prefix": ("ambiguous option",),
}


def set_up(project, source, keys="", parser="tool.py:build"):
    sides = "".join(f"[{side}]\ncommand = [{json.dumps(sys.executable)}, 'tool.py']\n" for side in ("ref", "port"))
    return project.write({"tool.py": source, "likewise.toml": f"{sides}[generate]\nparser = '{parser}'\n{keys}"})


def generate(project):
    done = project.likewise("generate")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads((project.root / "cases/generated.json").read_text())["cases"]


def ask_argparse(build, argv):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            for value in vars(build().parse_args(argv)).values():
                getattr(value, "close", int)()
        except SystemExit as end:
            return end.code, said.getvalue()
    return 0, ""


def ask_click(build, argv):
    result = CliRunner().invoke(build, argv)
    return result.exit_code, result.stderr


def ask_typer(build, argv):
    result = typer.testing.CliRunner().invoke(build, argv)
    return result.exit_code, result.stderr


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("source", "ask", "some_flags", "absent"),
    [
        (ARGPARSE, ask_argparse, {"-x", "add/--no-force", "remote/plus/+f"}, {"below-range", "above-range"}),
        (CLICK, ask_click, {"-h", "add/-S", "add/--help"}, {"conflict", "ambiguous-prefix"}),
        (TYPER, ask_typer, {"-v", "add/--no-shout", "--show-completion"}, {"conflict", "ambiguous-prefix"}),
    ],
    ids=["argparse", "click", "typer"],
)
def test_each_case_meets_its_intended_error(project, tmp_path_factory, monkeypatch, source, ask, some_flags, absent):
    cases = generate(set_up(project, source))
    build = runpy.run_path(str(project.root / "tool.py"))["build"]
    for case in cases:
        folder = tmp_path_factory.mktemp("case")
        monkeypatch.chdir(folder)
        write_files(folder, {name + "/a" * bool(content): "" for name, content in case.get("files", {}).items()})
        status, said = ask(build, case["argv"])
        *_, subject, kind = case["id"].split("/")
        error = said.strip().split("\n")[-1]
        assert status == (2 if kind in ERRORS else 0), (case, said)
        assert any(words in error for words in ERRORS.get(kind, [""])), (case, said)
        if kind in ERRORS and subject.startswith("--"):
            assert all(flag in error for flag in subject.split("+")), (case, said)
    assert set(ERRORS) - {case["id"].split("/")[-1] for case in cases} == absent
    suite = open_suite(project.root / "likewise.toml")
    with Pool(suite.root) as pool:
        flags = flag_names(inspect_parser(suite, pool))
    assert some_flags <= set(flags)
    assert {symbol for case in suite.cases for symbol in case.symbols} == {f"flag:{flag}#parse" for flag in flags}
    assert not list(project.root.rglob("__pycache__"))


@pytest.mark.parametrize("source", [ARGPARSE, CLICK], ids=["argparse", "click"])
def test_hash_seeds_change_nothing(project, source):
    generate(set_up(project, source))
    for seed in "123":
        config = (project.root / "likewise.toml").read_text().split("[ref.env]")[0]
        project.write({"likewise.toml": f"{config}[ref.env]\nPYTHONHASHSEED = '{seed}'\n"})
        assert project.likewise("generate", "--check").returncode == 0


def test_check_tells_missing_fresh_and_stale(project):
    output = set_up(project, SMALL).root / "cases/generated.json"
    assert project.likewise("generate", "--check").returncode == 1
    assert not output.exists()
    generate(project)
    output.write_bytes(output.read_bytes().replace(b"\n", b"\r\n"))
    assert project.likewise("generate", "--check").returncode == 0
    project.write({"tool.py": SMALL + "build.add_argument('--new')"})
    assert "is stale" in project.likewise("generate", "--check").stdout
    assert "generated/--new/missing-value" in [case["id"] for case in generate(project)]


def test_cases_run_with_their_defaults_and_catch_a_wrong_port(project):
    keys = "skip = ['*help*', '*/-h/*']\ndefaults = {compare.stderr = 'presence', stdin = {from = 'in.txt'}}"
    generate(set_up(project, SMALL + "if __name__ == '__main__': build.parse_args()", keys).write({"in.txt": "a"}))
    config = (project.root / "likewise.toml").read_text().replace("'tool.py']\n[gen", "'port.py']\n[gen")
    project.write({"likewise.toml": config, "port.py": SMALL.replace("int", "str").replace("'t'", "'u'")})
    project.write({"port.py": (project.root / "port.py").read_text() + "build.parse_args()"})
    failing = [case["id"] for case in project.verdicts() if case["status"] != "same"]
    assert failing == ["generated/--n/invalid-number", "generated/valid-prefix"]


@pytest.mark.parametrize("text", ['{"cases": [{"id": "a"}]}', '{"format": 1, "kind": "cases", "cases": [{"id": "a"}]}'])
def test_a_written_file_is_never_overwritten(project, text):
    set_up(project, SMALL).write({"cases/generated.json": text})
    assert "did not generate" in project.refusal("generate")
    assert (project.root / "cases/generated.json").read_text() == text


@pytest.mark.parametrize(
    ("source", "keys", "parser", "message"),
    [
        (SMALL, "skip = ['nothing*']", "tool.py:build", "nothing* matches no id"),
        (SMALL, "output = 'a.toml'", "tool.py:build", "should end in .json"),
        (SMALL, "interpreter = 'no-python'", "tool.py:build", "no-python is not on PATH"),
        (SMALL, "", "tool:biuld", "has no attribute biuld (did you mean build?)"),
        (SMALL, "", "gone.py:build", "gone.py is not a file"),
        ("def build(): pass", "", "tool.py:build", "it returned None"),
        ("import typer\napp = typer.Typer()\n@app.command()\ndef build(): 1/0", "", "tool.py:build", "name the app"),
        ("import sys; sys.exit(3)", "", "tool.py:build", "it exited (3)"),
        ("import os; os._exit(0)", "", "tool.py:build", "ended early"),
        ("import not_there", "", "tool.py:build", "No module named 'not_there'"),
    ],
)
def test_a_failure_is_one_message(project, source, keys, parser, message):
    (line,) = set_up(project, source, keys, parser).refusal("generate").splitlines()
    assert line.startswith("likewise.toml:")
    assert message in line


def test_a_file_in_a_package_is_imported_with_the_references_environment(project):
    set_up(project, "", "[ref.env]\nFLAG = '--mine'", "src/pkg/cli.py:build")
    cli = "import os\nfrom .base import build\nbuild.add_argument(os.environ['FLAG'])\nopen('litter', 'w')"
    project.write({"src/pkg/__init__.py": "", "src/pkg/base.py": SMALL, "src/pkg/cli.py": cli})
    assert "generated/--mine/missing-value" in [case["id"] for case in generate(project)]
    assert not [*project.root.rglob("__pycache__"), *project.root.rglob("litter")]


def test_notes_name_what_will_not_be_exercised(project):
    source = SMALL + "build.add_argument('a', type={}.pop)\nbuild.add_subparsers().add_parser('go')"
    notes = set_up(project, source, "output = 'elsewhere.json'").likewise("generate").stderr
    assert "no command line that reaches go/-h, go/--help" in notes
    assert "elsewhere.json is not among the config's cases" in notes


NEW = "p = argparse.ArgumentParser(); p.add_argument('--n', required=True)"
EARLY = "q = argparse.ArgumentParser({}); q.add_argument('--config'); q.parse_known_args()"
MAINS = {
    "plain": f"def main():\n {NEW}; p.parse_args(); work()",
    "argv": f"def main(argv):\n {NEW}; p.parse_intermixed_args(argv[1:]); work()",
    "async": f"async def main():\n {NEW}; p.parse_args(); work()",
    "catches all": f"def main():\n try: {NEW}; p.parse_args()\n except BaseException: work()\n finally: work()",
    "help first": f"def main():\n {NEW}\n if not sys.argv[1:]: p.print_help(); sys.exit(1)\n p.parse_args()",
    "known only": f"def main():\n {NEW}; p.parse_known_args()\n work(); p.error('no')",
    "two parsers": f"def early(): {EARLY.format('add_help=False')}\ndef late(): {NEW}; p.parse_args()\n"
    "def main(): early(); late(); work()",
    "two stages": f"def main():\n {EARLY.format('')}\n q.add_argument('--n')\n q.parse_args(); work()",
    "builder that parses": f"def more(p): p.add_argument('--n')\ndef main():\n {EARLY.format('')}\n more(q)\n return q",
    "no source": f'def main(): exec("{NEW}; p.parse_args(); work()")',
    "click": "def main():\n import click\n click.command()(click.option('--n')(work))(obj={})",
    "typer.run": "import typer\ndef main(n: int = 1): work()\nif __name__ == '__main__': typer.run(main)",
}


@pytest.mark.parametrize("name", MAINS)
def test_a_function_that_parses_is_stopped_there(project, name):
    work = f"import argparse, sys\ndef work(**_): open({str(project.root / 'worked')!r}, 'w')\n"
    ids = [case["id"] for case in generate(set_up(project, work + MAINS[name], parser="tool.py:main"))]
    assert "generated/--n/missing-value" in ids
    assert ("generated/unknown-flag" in ids) == (name != "known only")
    assert not (project.root / "worked").exists()


def test_values_are_tried_in_the_sandbox_after_a_change_of_folder(project):
    source = (
        "import argparse, os\ndef build():\n os.chdir(os.path.dirname(__file__)); p = argparse.ArgumentParser()\n"
        " p.add_argument('--log', type=argparse.FileType('w')); p.parse_args()"
    )
    generate(set_up(project, source).write({"x": "mine"}))
    assert (project.root / "x").read_text() == "mine"

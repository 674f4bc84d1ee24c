import argparse
import re
import subprocess
from typing import Annotated

import click
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from support import need
from typer.testing import CliRunner

from likewise.core.errors import LikewiseError
from likewise.surface.help.reader import Flag, Help, read_help, survey_help


def shapes(text):
    """Each flag's spellings, and its placeholder with a `?` if the value is optional."""
    return {" ".join(f.spellings): f.placeholder and f.placeholder + "?" * f.optional for f in read_help(text).flags}


def flag(text, spelling):
    return next(flag for flag in read_help(text).flags if spelling in flag.spellings)


GNU = """\
Usage: brew [OPTION]... [POT]...
Brew each POT. To stop early, give
--hurry or a smaller number.

  -c, --cups=[-]NUM    pour NUM cups; this cancels
                         --drain
      --milk[=KIND]    KIND is 'oat', 'soy', or 'cow'
  -t, --taste, --taste=first  sip it
  -T, --taste=last     sip it later
      --[no-]lid       cover the pot
      --flavor=NAME,
      --flavour=NAME   add a syrup
  -NUM                 like --cups=NUM
  -1 ... -3            strength
  --                   no more options

-15 is too cold, and
--cups=2 is plenty.

Examples:
  --boil    a made-up use
"""


def test_gnu():
    assert shapes(GNU) == {
        "-c --cups": "[-]NUM",
        "--milk": "KIND?",
        "-t --taste": "first?",
        "-T": None,
        "--lid": None,
        "--no-lid": None,
        "--flavor --flavour": "NAME",
        "-1 -2 -3": None,
    }
    assert flag(GNU, "-c") == Flag(("-c", "--cups"), "[-]NUM", False, (), 1, "pour NUM cups; this cancels --drain")
    assert flag(GNU, "--milk").choices == ("oat", "soy", "cow")
    assert flag(GNU, "-t").choices == ("first", "last")
    assert read_help(GNU).usage == "brew [OPTION]... [POT]..."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Usage: x [-ab] [-o FILE] [-A|B N]\n\n\t-k N[,M] Pick\n\t-n N[km]\tTake\n\t-n -N[km]\tLeave",
            {"-k": "N[,M]", "-n": "N[km]", "-a": None, "-b": None, "-o": "FILE", "-A": "N", "-B": "N"},
        ),
        (
            "usage: x [-de SEP]\n\nJoin.\n-d\tSplit\n-q  hush    -v  shout\n\n-d2 splits twice, and\n-z is gone.",
            {"-d": "SEP", "-q": None, "-v": None, "-e": "SEP"},
        ),
        (
            "Options:\n  -v, --loud...\n          Shout, unlike\n          --hush\n\n      --pot <POT>\n          Pot",
            {"-v --loud": None, "--pot": "POT"},
        ),
        ("options:\n  -o, --out OUT  where\n  --n [N]        count", {"-o --out": "OUT", "--n": "N?"}),
        (
            "Usage of x:\n  -cups int\n    \thow many (default\n    \t-1)\n  -v\tloud\n  -dry-run\n    \tpretend",
            {"-cups": "int", "-v": None, "-dry-run": None},
        ),
        (
            'Flags:\n  -p, --pot string   which\n      --milk string[="oat"]   add',
            {"-p --pot": "string", "--milk": "string?"},
        ),
        ("Options:\n\t-f prog\t\t--file=prog\n\t-d[log]\t\t--dump[=log]", {"-f --file": "prog", "-d --dump": "log?"}),
        ("  \x1b[1m-a\x1b[0m  all\r\n  -\b-b\bb _\bN  some\r\n", {"-a": None, "-b": "N"}),
        ("x: no such option: --help", {}),
    ],
    ids=["busybox", "toybox", "clap", "argparse 3.13", "go", "cobra", "awk", "styled", "no help"],
)
def test_styles(text, expected):
    assert shapes(text) == expected


SEARCH = """\
Usage: seek [-HL] [-Olevel] [path...] [expression]

Operators (-and is implied):
      ( EXPR )   -not EXPR   EXPR1 -and EXPR2

Tests (N can be +N or -N):
      -age N -empty -copy FROM TO
       -size N[kM] -run COMMAND ; -run COMMAND {} +
      -quit

  -H   follow links, unlike
         -wrapped -words
  -L   follow all links
  raw  the same as -left
       -behind -here

Never give it
-these -two
-or -else it stops.
"""


def test_a_run_of_flags_without_descriptions():
    values = {" ".join(flag.spellings): flag.values for flag in read_help(SEARCH).flags}
    expected = {"-not": 1, "-and": 0, "-age": 1, "-empty": 0, "-copy": 2, "-size": 1, "-run": 1, "-quit": 0}
    assert values == expected | {"-H": 0, "-L": 0, "-O": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "-name PAT  by name, see -x   -iname   like -name\n"
            "-mode [+]M  by permissions   -deep N at most N down\n"
            "-wide      fills its column, -prune   skip a folder\n",
            {"-name": "PAT", "-iname": None, "-mode": "[+]M", "-deep": "N", "-wide": None, "-prune": None},
        ),
        (
            "  -n no names    -N some names   -o list offsets\n  -p no ports    -P some ports   -q be quiet now",
            dict.fromkeys(["-n", "-N", "-o", "-p", "-P", "-q"]),
        ),
        ("  -a       -x is implied here\n  -b       -y is implied here", {"-a": None, "-b": None}),
        ("  -? -h -help\n        Help\n  -v  -verbose    Loud", {"-? -h -help": None, "-v -verbose": None}),
        (" -p, p, --pid <PID>  which\n -h,-help,/?  = Help", {"-p --pid": "PID", "-h -help": None}),
        ("  -a  ....  --all\n          All\n  -b N  .  --best=N", {"-a --all": None, "-b --best": "N"}),
        (
            "Options\n  --init=FILE, -ix\n          Read\n  -V\t\t--version",
            {"--init -ix": "FILE", "-V --version": None},
        ),
    ],
    ids=["columns", "crowded columns", "no columns", "spaced spellings", "dashless spellings", "leaders", "one flag"],
)
def test_several_flags_on_a_line(text, expected):
    assert shapes(text) == expected


def test_gnu_find():
    need("find")
    text = subprocess.run(["find", "--help"], capture_output=True, text=True, check=False).stdout
    if "GNU" not in text:
        pytest.skip("find is not GNU's")
    listed = set(re.findall(r"(?<= )-[a-z][\w-]*", text.partition("Operators")[2].partition("Other common")[0]))
    assert len(listed) > 60
    assert {word for word in shapes(text) if re.match("-[a-z]", word)} == listed


def test_typer():
    app = typer.Typer(add_completion=False)

    @app.callback()
    def main(
        pot: Annotated[str, typer.Option("--pot", "-p", help="never with --other --flags " * 9)],
        lid: bool = False,
        cups: int = 1,
    ): ...

    app.command("pour", help="serve it " * 20)(lambda: None)
    found = read_help(CliRunner().invoke(app, ["--help"]).output)
    values = {" ".join(flag.spellings): flag.values for flag in found.flags}
    assert values == {"--pot -p": 1, "--lid": 0, "--no-lid": 0, "--cups": 1, "--help": 0}
    assert found.subcommands == ("pour",)


def test_values_of_several_words():
    text = "  --set name value  bind\n  --load name files read it"
    assert [(flag.placeholder, flag.values) for flag in read_help(text).flags] == [("name value", 2), ("name files", 2)]


@pytest.mark.parametrize("said", ["[possible values: a,\n      b]", "Possible values:\n      - a: one\n      - b: two"])
def test_described_choices(said):
    assert flag(f"  -m <M>\n          {said.replace('      ', ' ' * 10)}", "-m").choices == ("a", "b")


@pytest.mark.parametrize("metavar", [None, "COMMAND"])
@pytest.mark.parametrize("width", [50, 120])
def test_argparse(metavar, width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    parser = argparse.ArgumentParser("x")
    parser.add_argument("-m", "--mode", choices=["a", "b"], help="never with --other " * 9)
    parser.add_argument("--lid", action=argparse.BooleanOptionalAction)
    parser.add_argument("--at", nargs=2)
    parser.add_argument("--pots", nargs="+")
    parser.add_argument("--cups", nargs="*")
    commands = parser.add_subparsers(metavar=metavar)
    commands.add_parser("pour", aliases=["p"], help="serve")
    commands.add_parser("rinse", help="clean")
    text = parser.format_help()
    assert shapes(text) == {
        "-h --help": None,
        "-m --mode": "{a,b}",
        "--lid": None,
        "--no-lid": None,
        "--at": "AT AT",
        "--pots": "POTS",
        "--cups": "CUPS?",
    }
    assert (flag(text, "-m").choices, flag(text, "--at").values) == (("a", "b"), 2)
    assert read_help(text).subcommands == ("pour", "rinse")


def test_click():
    options = [
        click.Option(["--hot/--cold"]),
        click.Option(["-m", "--mode"], type=click.Choice(["a", "b"])),
        click.Option(["--cups"], type=click.IntRange(1)),
        click.Option(["--pair"], type=(str, int)),
    ]
    group = click.Group("x", [click.Command("pour"), click.Command("rinse", help="Clean.")], params=options)
    found = read_help(group.get_help(click.Context(group)))
    assert [(flag.spellings[-1], flag.values, flag.choices, flag.optional) for flag in found.flags] == [
        ("--hot", 0, (), False),
        ("--cold", 0, (), False),
        ("--mode", 1, ("a", "b"), False),
        ("--cups", 1, (), False),
        ("--pair", 2, (), False),
        ("--help", 0, (), False),
    ]
    assert found.subcommands == ("pour", "rinse")


@pytest.mark.parametrize("command", [["sort"], ["busybox", "sort"]])
def test_installed_programs(command):
    need(command[0])
    done = subprocess.run([*command, "--help"], capture_output=True, text=True, check=False)
    assert [flag(done.stdout + done.stderr, f"-{letter}").values for letter in "nrukto"] == [0, 0, 0, 1, 1, 1]


@given(st.lists(st.sampled_from([*"-[]{}<>|=,/ \t\n.:a1N", "--x", "  -y", "usage: ", "Commands:\n", "..."])))
def test_any_text_gives_each_spelling_once(pieces):
    spellings = [spelling for flag in read_help("".join(pieces)).flags for spelling in flag.spellings]
    assert len(spellings) == len(set(spellings))


def test_survey():
    top = "Commands:\n  pot, p  Pots\n  echo    Same\n  help    Help\n"
    texts = {(): top, ("echo",): top, ("pot",): "Available Commands:\n  fill  Fill", ("pot", "fill"): "  -q  hush"}
    found = survey_help(lambda words: texts[words[:-1]] if words[-1] == "--help" else "")
    assert list(found) == [(), ("pot",), ("pot", "fill")]
    assert found["pot", "fill"] == Help((Flag(("-q",), description="hush"),), (), "")


@pytest.mark.parametrize(("count", "message"), [(1, "nest more than 6 deep"), (50, "more than 1,000 subcommands")])
def test_survey_refuses_to_go_on_for_ever(count, message):
    with pytest.raises(LikewiseError, match=message):
        survey_help(lambda words: f"{words}\nCommands:\n" + "".join(f"  c{n}  more\n" for n in range(count)))

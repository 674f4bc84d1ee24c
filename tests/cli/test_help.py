import shlex

import click
import pytest
from click.testing import CliRunner

from likewise.cli.commands import EXAMPLES, GROUPS
from likewise.cli.main import likewise


def test_help_groups_the_commands_and_cuts_no_summary():
    text = CliRunner().invoke(likewise, ["--help"]).output
    assert all(f"\n{heading}:\n" in text for heading in GROUPS)
    assert all(f"\n  {name} " in text for name in EXAMPLES)
    assert "..." not in text.partition("Options:")[2]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_command_has_an_example_that_it_accepts(name):
    assert f"Example: likewise {EXAMPLES[name]}" in CliRunner().invoke(likewise, [name, "--help"]).output
    first, *words = shlex.split(EXAMPLES[name].partition(" && ")[0].partition(" > ")[0])
    assert first == name
    likewise.get_command(click.Context(likewise), name).make_context(name, words)

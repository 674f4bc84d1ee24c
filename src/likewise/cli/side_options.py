"""The options with which `try`, `init` and `explore` name two sides."""

import functools
from collections.abc import Callable
from typing import Any

import click

from likewise.suite.side_options import SideOptions

_OPTIONS = (
    click.option("--ref", metavar="CMD", help="The original's command."),
    click.option("--port", metavar="CMD", help="The replacement's command."),
    click.option("--python", metavar="MODULE", help="A Python module, for both sides: here, in src/ or installed."),
    click.option("--ref-requires", multiple=True, metavar="REQ", help="A package for the original's own environment."),
    click.option("--port-requires", multiple=True, metavar="REQ", help="One for the replacement's; both repeat."),
    click.option("--ref-git", metavar="REV", help="Take the original from this revision of the project."),
)


def side_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command one argument, `sides`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        sides = SideOptions(**{name: given.pop(name) for name in SideOptions._fields})
        return command(sides=sides, **given)

    return functools.reduce(lambda so_far, option: option(so_far), reversed(_OPTIONS), gathered)

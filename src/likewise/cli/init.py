"""`likewise init`."""

import os
from pathlib import Path

import click

from likewise.cli.side_options import side_options
from likewise.suite.side_options import SideOptions
from likewise.suite.starter import write_starter


@click.command("init")
@side_options
def command(sides: SideOptions) -> None:
    """Start a suite here: a config and a first case.

    A command that holds {tcp_port} is a server, and the first case is then a request.
    """
    for path in write_starter(Path.cwd(), sides):
        click.echo(f"wrote {os.path.relpath(path)}")
    click.echo("next: likewise run" if sides.ref else "next: name a function in cases/first.yaml, then likewise run")

"""`likewise init`."""

import os
from pathlib import Path

import click

from likewise.cli import shared
from likewise.suite.starter import write_starter


@click.command("init")
@shared.ref_option
@shared.port_option
def command(ref: str, port: str) -> None:
    """Start a suite here: a config and a first case."""
    for path in write_starter(Path.cwd(), ref, port):
        click.echo(f"wrote {os.path.relpath(path)}")
    click.echo("next: likewise run")

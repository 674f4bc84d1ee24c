"""`likewise schema`."""

import json
from typing import Literal

import click

from likewise.table import case_keys


@click.command("schema")
@click.argument("which", type=click.Choice(["cases", "config"]), default="cases")
def command(which: Literal["cases", "config"]) -> None:
    """Print the JSON Schema of case files (the default) or of the config."""
    from likewise.suite.schema.json_schema import json_schema

    click.echo(json.dumps(json_schema(which, case_keys()), indent=2))

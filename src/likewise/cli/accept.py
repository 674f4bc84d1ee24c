"""`likewise accept`."""

import os
from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.declaration import KNOWN_KINDS
from likewise.core.errors import LikewiseError
from likewise.core.text import counted, visible
from likewise.jobs.review import accept, members_of
from likewise.jobs.suites import open_suite


@click.command("accept")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=shared.case_ids)
@click.option("--group", "groups", multiple=True, metavar="ID", help="Every case in this group of failures.")
@click.option("--why", required=True, metavar="TEXT", help="The reason, for whoever reads it later.")
@click.option("--as", "kind", type=click.Choice(KNOWN_KINDS), default="gap", show_default=True, help="Its kind.")
@shared.config_option
def command(ids: tuple[str, ...], groups: tuple[str, ...], why: str, kind: str, config: Path | None) -> None:
    """Pin the cases' differences as known: they fail again if they change."""
    if not why.strip():
        raise LikewiseError("--why: the reason is empty")
    if not (ids or groups):
        raise click.UsageError("name a case, or a group with --group")
    suite = open_suite(config)
    ids += tuple(id for group in groups for id in members_of(suite, group))
    path = accept(suite, ids, kind, why)
    click.echo(f"accepted {counted(len(set(ids)), 'difference')} as {kind} in {visible(os.path.relpath(path))}")

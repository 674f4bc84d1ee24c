"""`likewise accept`."""

import os
import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.declaration import KNOWN_KINDS
from likewise.core.errors import LikewiseError
from likewise.core.text import counted, visible
from likewise.jobs.past_verdicts import Members, accept, members_of
from likewise.jobs.suites import open_suite
from likewise.report.causes import causes_text
from likewise.report.terminal.printer import Printer

_MOST_LEFT = 50


@click.command("accept")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=shared.case_ids)
@click.option(
    "--group", "groups", multiple=True, metavar="ID", help="Every case whose causes are all among the groups named."
)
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
    members = members_of(suite, groups) if groups else Members([], {})
    ids += tuple(members.ids)
    left = [f"{id}: also {causes_text(causes)}" for id, causes in members.left.items() if id not in ids]
    Printer(sys.stdout).section(f"left {counted(len(left), 'case')} with other causes", left, most=_MOST_LEFT)
    if not ids:
        raise LikewiseError("nothing was accepted: name a case's other groups too, or accept it by its id")
    path = accept(suite, ids, kind, why)
    click.echo(f"accepted {counted(len(set(ids)), 'difference')} as {kind} in {visible(os.path.relpath(path))}")

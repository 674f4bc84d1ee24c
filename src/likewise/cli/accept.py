"""`likewise accept`."""

import os
import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.declaration import KNOWN_KINDS
from likewise.core.errors import LikewiseError
from likewise.core.text import counted
from likewise.jobs.past_verdicts import Members, accept, members_of, newest_verdicts
from likewise.jobs.suites import open_suite
from likewise.report.causes import causes_text
from likewise.report.terminal.printer import Printer
from likewise.report.wording import KINDS

_MOST_LEFT = 50
_KINDS_HELP = "\b\n" + "\n".join(f"{kind}: {meaning}" for kind, meaning in KINDS.items()) + "\nThe default is gap."


@click.command("accept")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=shared.case_ids)
@click.option(
    "--group", "groups", multiple=True, metavar="ID", help="Every case whose causes are all among the groups named."
)
@click.option("--why", required=True, metavar="TEXT", help="The reason, for whoever reads it later.")
@click.option("--as", "kind", type=click.Choice(KNOWN_KINDS), default="gap", metavar="KIND", help=_KINDS_HELP)
@shared.config_option
def command(ids: tuple[str, ...], groups: tuple[str, ...], why: str, kind: str, config: Path | None) -> None:
    """Accept differences, for as long as they do not change."""
    if not why.strip():
        raise LikewiseError("--why: the reason is empty")
    if not (ids or groups):
        raise click.UsageError("name a case, or a group with --group")
    suite, printer = open_suite(config), Printer(sys.stdout)
    members = members_of(suite, groups) if groups else Members([], {})
    ids += tuple(members.ids)
    left = [f"{id}: also {causes_text(causes)}" for id, causes in members.left.items() if id not in ids]
    title = f"left {counted(len(left), 'case')} with other causes; to accept one, name all its groups or its id"
    printer.section(title, left, most=_MOST_LEFT)
    if not ids:
        raise LikewiseError("nothing was accepted, since each case has other causes too")
    path = accept(suite, ids, kind, why)
    notes = [f"{case.id}: {note}" for case, past in newest_verdicts(suite, ids) for note in past.verdict.notes]
    printer.section("notes (an accepted case fails again if its output varies)", notes, most=10)
    printer.gap()
    printer.line(f"accepted {counted(len(set(ids)), 'difference')} as {kind} in {os.path.relpath(path)}")

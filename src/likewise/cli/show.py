"""`likewise show`."""

import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.results import CaseResult, Results
from likewise.jobs.review import current_programs, newest_verdicts, staleness
from likewise.jobs.suites import open_suite
from likewise.judge.known import apply_declarations
from likewise.report.terminal.results import print_case
from likewise.run.trial import explained


@click.command("show")
@click.argument("id", shell_complete=shared.case_ids)
@shared.config_option
def command(id: str, config: Path | None) -> int:
    """Print a case's newest verdict, with whole diffs."""
    suite = open_suite(config)
    ((case, stored),) = newest_verdicts(suite, [id])
    ref, port = current_programs(suite)
    verdict = apply_declarations(stored.verdict, case, suite.pins.get(id))  # it may have been accepted since
    verdict = explained(verdict, case, ref, port, None)
    if stale := staleness(case, stored, ref, port):
        verdict = verdict._replace(notes=(*verdict.notes, f"this verdict is stale: {stale}"))
    result = CaseResult(case, stored.digest, verdict)
    print_case(result, Results(suite, ref, port, (result,), 1), stored.observations, sys.stdout)
    return verdict.status.exit_status or (2 if stale else 0)

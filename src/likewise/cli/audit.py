"""`likewise audit`."""

from pathlib import Path

import click

from likewise.audit.findings import audit_json
from likewise.audit.job import audit
from likewise.cli import shared
from likewise.jobs.suites import open_suite
from likewise.report.terminal.audit import print_audit
from likewise.run.selection import select_cases


@click.command("audit")
@shared.case_files_argument
@shared.filter_option
@shared.jobs_option
@shared.json_option
@shared.config_option
def command(
    case_files: tuple[str, ...], texts: tuple[str, ...], jobs: int | None, json_file: str | None, config: Path | None
) -> int:
    """Check that the cases can fail, and prove what they claim."""
    suite = open_suite(config)
    shared.refuse_overwriting(json_file, shared.files_of(suite))
    audited = audit(suite, select_cases(suite, case_files, texts, failed=False), jobs)
    shared.write_json(json_file, audit_json(audited), failed=bool(audited.exit_status))
    print_audit(audited, shared.report_stream(json_file))
    return audited.exit_status

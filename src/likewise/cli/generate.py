"""`likewise generate`."""

import os
import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.jobs.suites import open_suite
from likewise.ledger.generate import generated_cases, is_fresh, output_of, unclaimed_flags, write_generated
from likewise.report.terminal.printer import Printer
from likewise.suite.discovery import find_case_files
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.formats.reading import read_document
from likewise.surface.parser import inspect_parser
from likewise.workers.pool import Pool


@click.command("generate")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the file is stale.")
@shared.config_option
def command(check: bool, config: Path | None) -> int:
    """Write cases for the flags of the reference's parser."""
    suite = open_suite(config, with_cases=False)
    if not suite.generate:
        raise LikewiseError(f'{shown(str(suite.config))}: needs [generate], with parser = "FILE.py:ATTRIBUTE"')
    output, out, notes = output_of(suite), Printer(sys.stdout), Printer(sys.stderr)
    with Pool(suite.root) as pool:
        parser = inspect_parser(suite, pool)
    if check and not is_fresh(suite, parser):
        out.line(f"{shown(output)} is {'stale' if output.exists() else 'missing'}; run likewise generate")
        return 1
    cases = counted(len(generated_cases(suite, parser)), "case")
    written = not check and write_generated(suite, parser)
    out.line(f"wrote {shown(output)}: {cases}" if written else f"{shown(output)} is up to date: {cases}")
    if flags := unclaimed_flags(parser):
        notes.line(f"note: found no command line that reaches {', '.join(flags)}; write those cases yourself")
    if not _is_among_the_cases(output, suite):
        notes.line(f"note: {shown(output)} is not among the config's cases, so it will not run; add it to cases")
    return 0


def _is_among_the_cases(output: Path, suite: Suite) -> bool:
    """Without loading them: their mistakes are for `likewise run` to report."""
    assert suite.config
    top = read_document(suite.config, ".toml", suite.limits, Mistakes())
    entries = top.document.parsed.data.get("cases", ["cases"]) if top else []
    files = find_case_files(entries, top.at("cases"), suite.config) if top else []
    return os.path.realpath(output) in map(os.path.realpath, files)

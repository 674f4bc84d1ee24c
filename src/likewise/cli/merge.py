"""`likewise merge`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.atomic import write_atomically
from likewise.jobs.merge import merge_shards
from likewise.jobs.suites import open_suite
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.wording import ORPHANS, SUSPECTS, remarks, summary
from likewise.storage.verdicts import Store

_MOST_LISTED = 20


@click.command("merge")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@shared.json_option
@shared.config_option
def command(files: tuple[str, ...], json_file: str | None, config: Path | None) -> int:
    """Join the results of `run --shard` into those of one whole run."""
    suite = open_suite(config)
    shared.refuse_overwriting(json_file, [*files, *shared.files_of(suite)])
    merged = merge_shards(suite, files)
    folder = Store(suite.root).made()
    write_atomically(folder / "results.json", merged.json())
    (folder / "times.json").unlink(missing_ok=True)  # they are an earlier run's
    shared.write_json(json_file, merged.json())

    results, printer = merged.results, Printer(shared.report_stream(json_file))
    failing = [
        f"{it.verdict.status.upper()} {it.case.id}" + (f": {it.verdict.reason}" if it.verdict.reason else "")
        for it in results.cases
        if it.verdict.status.exit_status
    ]
    printer.section("failing cases", failing, "bold red", _MOST_LISTED)
    lines = remarks(results)
    for title, style in {ORPHANS: "bold red", SUSPECTS: "bold yellow"}.items():
        printer.section(title, lines[title], style, None)
    printer.gap()
    printer.line((summary(results), STATUS_STYLES[results.exit_status]))
    return results.exit_status

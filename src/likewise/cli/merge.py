"""`likewise merge`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.jobs.merge import merge_shards
from likewise.jobs.suites import open_suite
from likewise.report.terminal.merge import print_merged
from likewise.report.terminal.printer import Printer


@click.command("merge")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@shared.json_option
@shared.config_option
def command(files: tuple[str, ...], json_file: str | None, config: Path | None) -> int:
    """Join the results of `run --shard` into those of one whole run."""
    suite = open_suite(config)
    shared.refuse_overwriting(json_file, [*files, *shared.files_of(suite)])
    merged = merge_shards(suite, files)
    shared.write_json(json_file, merged.json(), failed=bool(merged.results.exit_status))
    print_merged(Printer(shared.report_stream(json_file)), merged.results)
    return merged.results.exit_status

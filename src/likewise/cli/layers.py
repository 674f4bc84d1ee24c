"""`likewise layers`."""

from pathlib import Path

import click

from likewise.api.suites import open_config
from likewise.cli import shared
from likewise.core.errors import LikewiseError
from likewise.core.layer_settings import LAYER_NAMES
from likewise.layers.job import judge_layers, layers_json
from likewise.report.layers import layers_summary, print_layers
from likewise.report.printer import STATUS_STYLES, Printer


@click.command("layers")
@click.option("--only", multiple=True, type=click.Choice(LAYER_NAMES), help="Run this layer alone; repeatable.")
@shared.json_option
@shared.config_option
def command(only: tuple[str, ...], json_file: str | None, config: Path | None) -> int:
    """Recompute published results from their archive."""
    found = open_config(config)
    if not (settings := found.layers):
        raise LikewiseError(f"{found.path.name} has no [layers]")
    inputs = [found.path.name, settings.rows, settings.aggregate.published if settings.aggregate else ""]
    shared.refuse_overwriting(json_file, [settings.folder / name for name in inputs])
    verdict = judge_layers(settings, only)
    shared.write_json(json_file, layers_json(verdict))
    printer = Printer(shared.report_stream(json_file))
    print_layers(printer, verdict)
    printer.gap()
    printer.line((layers_summary(verdict), STATUS_STYLES[verdict.exit_status]))
    if verdict.problems:
        raise LikewiseError(*verdict.problems)
    return verdict.exit_status

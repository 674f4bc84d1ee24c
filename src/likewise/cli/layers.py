"""`likewise layers`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_config
from likewise.layers.job import judge_layers, layers_json
from likewise.report.stage import Stage
from likewise.report.terminal.layers import layers_summary, print_layers
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.suite.sections.layer_settings import LAYER_NAMES


@click.command("layers")
@click.option("--only", multiple=True, type=click.Choice(LAYER_NAMES), help="Run this layer alone; repeatable.")
@output_options
@shared.config_option
def command(only: tuple[str, ...], outputs: Outputs, config: Path | None) -> int:
    """Recompute published results from their archive."""
    found = open_config(config)
    if not (settings := found.layers):
        raise LikewiseError(f"{found.path.name} has no [layers]")
    outputs.refuse_overwriting([found.path, *settings.files])
    verdict = judge_layers(settings, only)
    shared.write_json(outputs.json_file, layers_json(verdict))
    printer = Printer(outputs.stream)
    print_layers(printer, verdict)
    printer.gap()
    printer.line((layers_summary(verdict), STATUS_STYLES[verdict.exit_status]))
    outputs.write_reports([Stage("layers", verdict.exit_status, layers_summary(verdict), subject=verdict)])
    shared.print_problems(verdict.problems)
    return verdict.exit_status

"""`likewise rules`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.core.errors import LikewiseError, Place
from likewise.core.project_files import CONFIG_NAME
from likewise.core.settings import RulesSettings, bare_scope_entry
from likewise.core.text import to_bytes
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.rules import print_rules, rules_stage
from likewise.rules.job import judge_rules
from likewise.rules.loading import files_of_rules


@click.command("rules")
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option("--corpus", metavar="FILE", help="The events, as JSON Lines, a JSON list or CSV; or the word builtin.")
@click.option("--schema", metavar="FILE", help="Cedar's schema, in its own syntax or in JSON.")
@click.option("--old-schema", metavar="FILE", help="The schema of OLD alone.")
@click.option("--new-schema", metavar="FILE", help="The schema of NEW alone.")
@click.option("--scope", "globs", multiple=True, metavar="GLOB", help="Ids of events that may shift.")
@click.option(
    "--scope-file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A file of globs, or of conditions with their reasons.",
)
@click.option("--allow-error", multiple=True, metavar="GLOB", help="Engine errors that count as plain rejections.")
@shared.allow_same_option
@output_options
@shared.config_option
def command(
    old: str | None,
    new: str | None,
    corpus: str | None,
    schema: str | None,
    old_schema: str | None,
    new_schema: str | None,
    globs: tuple[str, ...],
    scope_file: Path | None,
    allow_error: tuple[str, ...],
    allow_same: bool,
    outputs: Outputs,
    config: Path | None,
) -> int:
    """Prove that a rule change shifts only what was declared.

    OLD and NEW are .rules or .cedar files, file.py:function or probe:COMMAND. Without them, the config's [rules] runs.
    """
    settings = _settings(old, new, corpus, config)
    scope = [*settings.scope, *(bare_scope_entry(glob, Place("--scope")) for glob in globs)]
    if scope_file:
        from likewise.suite.sections.rules import read_scope

        scope += read_scope(scope_file)
    settings = settings._replace(
        scope=tuple(scope),
        allow_error=settings.allow_error + allow_error,
        allow_same=settings.allow_same or allow_same,
        old_schema=_absolute(old_schema, schema) or settings.old_schema,
        new_schema=_absolute(new_schema, schema) or settings.new_schema,
    )
    outputs.refuse_overwriting([*files_of_rules(settings), config or settings.folder / CONFIG_NAME])
    verdict = judge_rules(settings, with_details=outputs.json_file is not None)
    printer, stage = Printer(outputs.stream), rules_stage(verdict)
    print_rules(printer, verdict)
    printer.gap()
    printer.line((stage.summary, STATUS_STYLES[stage.exit_status]))
    outputs.write_reports([stage])
    shared.print_problems(stage.details)
    outputs.stream.flush()
    if outputs.json_file:  # last, so that it cannot say `passed` when something above has ended the command
        shared.write_json(outputs.json_file, [to_bytes(verdict.report.to_json()), b"\n"])
    return stage.exit_status


def _settings(old: str | None, new: str | None, corpus: str | None, config: Path | None) -> RulesSettings:
    if old is not None:
        if new is None or corpus is None:
            raise click.UsageError("give OLD, NEW and --corpus, or none of them to use the config's [rules]")
        return RulesSettings(folder=Path.cwd(), old=old, new=new, corpus=corpus)
    from likewise.jobs.suites import open_config

    found = open_config(config)
    if not found.rules:
        raise LikewiseError(f"{found.path.name} has no [rules]; add it, or run `likewise rules OLD NEW --corpus FILE`")
    if not corpus:
        return found.rules
    return found.rules._replace(corpus=corpus if corpus == "builtin" else str(Path(corpus).absolute()))


def _absolute(*names: str | None) -> str | None:
    """The first that was given, as a path that also holds in the config's folder."""
    return next((str(Path(name).absolute()) for name in names if name is not None), None)

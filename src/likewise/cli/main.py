"""The `likewise` command: finds the subcommand, and turns refusals into messages and exit statuses."""

import gc
import importlib
import io
import os
import sys
from typing import NoReturn

import click

from likewise import __version__
from likewise.cli import workflow
from likewise.cli.commands import EXAMPLES, GROUPS
from likewise.cli.report_files import report_files
from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.log import log
from likewise.core.text import visible
from likewise.workers.pool import allow_forking

# A command's module is imported only when it runs: start-up time is most of what `try` costs.
_MODULES = {name: name for name in EXAMPLES} | {"try": "try_"}
_RUN_NO_PROGRAM = ("init", "schema")
_VERBOSE = click.Option(
    ["--verbose"],
    is_flag=True,
    expose_value=False,
    callback=lambda context, option, given: log.start() if given else None,
    help="Log how each side was found, and every launch, to stderr.",
)
_UNDECIDED = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands under headings, each with the whole first sentence of its help."""
        width = max(map(len, _MODULES))
        for heading, names in GROUPS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), each.get_short_help_str(200)) for name, each in commands.items()]
                )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            command: click.Command = importlib.import_module(f"likewise.cli.{_MODULES[cmd_name]}").command
            if cmd_name not in _RUN_NO_PROGRAM and command.callback and _VERBOSE not in command.params:
                command.params.append(_VERBOSE)
                command.callback = workflow.shielded(command.callback)
            command.epilog = f"\b\nExample: likewise {EXAMPLES[cmd_name]}"
            return command
        if ctx.resilient_parsing:
            return None
        ctx.fail(f"no such command: {visible(cmd_name)}{did_you_mean(cmd_name, _MODULES)}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="likewise %(version)s")
def likewise() -> None:
    """Prove that a replacement behaves like the original.

    Exit status: 0 parity holds, 1 it does not, 2 it could not be decided, 130 interrupted.
    """


def main() -> NoReturn:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller has closed it
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    allow_forking()
    if instruction := os.environ.get("_LIKEWISE_COMPLETE"):
        from click.shell_completion import shell_complete

        sys.exit(shell_complete(likewise, {}, "likewise", "_LIKEWISE_COMPLETE", instruction))
    status = _run_command()
    workflow.resume_commands()
    gc.freeze()  # spares the collection at exit
    sys.exit(status)


def _invoke(arguments: list[str]) -> int:
    try:
        with likewise.make_context("likewise", arguments) as context:
            return likewise.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code


def _run_command() -> int:
    try:
        with report_files.guarded(sys.argv[1:]):
            status = _invoke(sys.argv[1:])
            sys.stdout.flush()
        return status
    except click.ClickException as error:
        error.show()
    except LikewiseError as refusal:
        for problem in refusal.problems:
            print(visible(problem), file=sys.stderr)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(visible(f"likewise: {error}"), file=sys.stderr)
        if error.filename is None:  # it may be stdout that failed, and then the flush at exit would too
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:  # a fault of likewise's own must not exit 1, which would be a verdict
        sys.excepthook(*sys.exc_info())
    return _UNDECIDED

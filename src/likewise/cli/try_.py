"""`likewise try`."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.cli.report_files import report_files
from likewise.cli.running import run_and_report
from likewise.core.content import Content, content_of_file
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.run.plan import Options
from likewise.suite.adhoc import adhoc_suite


@click.command("try")
@shared.ref_option
@shared.port_option
@click.option("--stdin", metavar="FILE", help="Give both sides this input; - is this command's own.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Copy a file or folder into the sandbox.")
@click.option("--each", metavar="GLOB", help="Make a case of each matching file, passed as the last argument.")
@click.option("--pty", is_flag=True, help="Run both sides on a terminal.")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long a side may take; 60 by default.")
@click.option("--contain", is_flag=True, help="Keep both sides from writing outside the sandbox, and off the network.")
@click.option("--full", is_flag=True, help="Print whole diffs.")
@shared.jobs_option
@shared.keep_option
@shared.allow_same_option
@output_options
@click.argument("args", nargs=-1, metavar="[-- ARGS]")
def command(
    ref: str,
    port: str,
    stdin: str | None,
    files: tuple[str, ...],
    each: str | None,
    pty: bool,
    timeout: float | None,
    contain: bool,
    full: bool,
    jobs: int | None,
    keep: bool,
    allow_same: bool,
    outputs: Outputs,
    args: tuple[str, ...],
) -> int:
    """Compare two commands, with no config."""
    outputs.refuse_overwriting(_gathered(files, each))  # first, or --file would copy an earlier report in
    suite = adhoc_suite(ref, port, args, _input(stdin), files, each, timeout, pty=pty)._replace(contain=contain)
    results = run_and_report(suite, suite.cases, Options(jobs, keep, allow_same, full), outputs)
    if all(result.verdict.ref_failure for result in results.cases) and not results.interrupted:
        given = {fixture.path for fixture in suite.cases[0].steps[0].fixtures}
        for name in args:
            if not os.path.isabs(name) and os.path.isfile(name) and os.path.normpath(f"cwd/{name}") not in given:
                raise LikewiseError(f"{name} is not in the sandbox, and the reference failed; add --file {name}")
    return results.exit_status


def _gathered(files: tuple[str, ...], each: str | None) -> Iterator[str | Path]:
    """The inputs that no word of the command line names by itself."""
    yield from report_files.among(Path.cwd(), (f"{glob.escape(name)}/**" for name in files))
    if each:
        yield from find_files(Path.cwd(), each)


def _input(file: str | None) -> Content:
    if file is None:
        return b""
    try:
        return sys.stdin.buffer.read() if file == "-" else content_of_file(file)
    except OSError as error:
        raise LikewiseError(f"--stdin {file}: cannot be read: {error.strerror}") from None

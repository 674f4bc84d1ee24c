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
from likewise.cli.side_options import side_options
from likewise.core.content import Content, content_of_file
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.run.plan import Options
from likewise.suite.adhoc import adhoc_suite
from likewise.suite.side_options import SideOptions
from likewise.table import case_keys


@click.command("try")
@side_options
@click.option("--call", metavar="NAME", help="Call this function with ARGS, each of which is JSON or else text.")
@click.option("--stdin", metavar="FILE", help="Give both sides this input; - is this command's own.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Copy a file or folder into the sandbox.")
@click.option("--each", metavar="GLOB", help="Make a case of each matching file, passed as the last argument.")
@click.option("--pty", is_flag=True, help="Run both sides on a terminal.")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long a side may take; 60 by default.")
@click.option("--compare", "rules", multiple=True, metavar="KEY=VALUE", help="A key of `compare`, such as stdout=json.")
@click.option("--mask", "masks", multiple=True, metavar="PATTERN", help="Let text that matches this differ.")
@click.option("--contain", is_flag=True, help="Keep both sides from writing outside the sandbox, and off the network.")
@click.option("--full", is_flag=True, help="Print whole diffs.")
@shared.jobs_option
@shared.keep_option
@shared.allow_same_option
@output_options
@click.argument("args", nargs=-1, metavar="[-- ARGS]")
def command(
    sides: SideOptions,
    call: str | None,
    stdin: str | None,
    files: tuple[str, ...],
    each: str | None,
    pty: bool,
    timeout: float | None,
    rules: tuple[str, ...],
    masks: tuple[str, ...],
    contain: bool,
    full: bool,
    jobs: int | None,
    keep: bool,
    allow_same: bool,
    outputs: Outputs,
    args: tuple[str, ...],
) -> int:
    """Compare two commands or functions, with no config."""
    if call is None and sides.python is not None and sides.ref is None:
        raise LikewiseError("--python needs --call NAME, the function to compare")
    if call is not None and sides.python is None:
        raise LikewiseError("--call needs --python MODULE")
    if call is not None and (stdin or each or pty):
        raise LikewiseError("--call takes no --stdin, --each or --pty")
    if "{tcp_port}" in f"{sides.ref} {sides.port}":
        raise LikewiseError("{tcp_port} is for a server, which `try` cannot start; a suite can, with the key `serve`")
    outputs.refuse_overwriting(_gathered(files, each))  # first, or --file would copy an earlier report in
    suite = adhoc_suite(sides, args, _input(stdin), files, each, timeout, pty=pty, call=call)._replace(contain=contain)
    if rules or masks:
        from likewise.suite.compare_options import compared_as_asked

        suite = compared_as_asked(suite, rules, masks, case_keys())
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

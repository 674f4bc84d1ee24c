"""Writing the cases for the flags of the reference's parser, or checking that they are up to date."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.ledger.generate import generated_cases, is_fresh, output_of, unclaimed_flags, write_generated
from likewise.report.stage import Stage
from likewise.suite.discovery import find_case_files
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.formats.reading import read_document
from likewise.surface.parser import inspect_parser
from likewise.workers.pool import Pool


def generate(suite: Suite, *, check: bool) -> Stage:
    if not suite.generate:
        raise LikewiseError(f'{shown(str(suite.config))}: needs [generate], with parser = "FILE.py:ATTRIBUTE"')
    name, notes = shown(output := output_of(suite)), []
    with Pool(suite.root) as pool:
        parser = inspect_parser(suite, pool)
    if check and not is_fresh(suite, parser):
        return Stage("generate", 1, f"{name} is {'stale' if output.exists() else 'missing'}; run likewise generate")
    cases = counted(len(generated_cases(suite, parser)), "case")
    done = f"wrote {name}" if not check and write_generated(suite, parser) else f"{name} is up to date"
    if flags := unclaimed_flags(parser):
        notes.append(f"found no command line that reaches {', '.join(flags)}; write those cases yourself")
    if not _is_among_the_cases(output, suite):
        notes.append(f"{name} is not among the config's cases, so it will not run; add it to cases")
    return Stage("generate", 0, f"{done}: {cases}", details=tuple(notes))


def _is_among_the_cases(output: Path, suite: Suite) -> bool:
    """Whether the config names this file. The cases are not loaded: their mistakes are for `run` to report."""
    assert suite.config
    top = read_document(suite.config, ".toml", suite.limits, Mistakes())
    entries = top.document.parsed.data.get("cases", ["cases"]) if top else []
    files = find_case_files(entries, top.at("cases"), suite.config) if top else []
    return os.path.realpath(output) in map(os.path.realpath, files)

"""What `run` and `try` both do once they have a suite."""

from collections.abc import Sequence

from likewise.cli import shared
from likewise.cli.outputs import Outputs
from likewise.core.case import Case
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.jobs.suites import run_stage, run_with_progress
from likewise.report.terminal.results import print_results
from likewise.run.plan import Options
from likewise.storage.results import results_json
from likewise.storage.verdicts import Store


def run_and_report(
    suite: Suite, cases: Sequence[Case], options: Options, outputs: Outputs, *, brief: bool = False
) -> Results:
    outputs.refuse_overwriting(shared.files_of(suite))
    before = Store(suite.root).statuses() if brief else {}
    results = run_with_progress(suite, cases, options)
    if outputs.json_file:
        shared.write_json(outputs.json_file, results_json(results), failed=bool(results.exit_status))
    if brief:
        from likewise.report.terminal.brief import print_brief_run

        print_brief_run(results, before, outputs.stream)
    else:
        print_results(results, outputs.stream)
    outputs.write_reports([run_stage(results)])
    return results

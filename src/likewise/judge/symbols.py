"""The symbols that a passing case claims through `symbols_from_stdout`."""

from collections.abc import Sequence

from likewise.core.case import Case, SymbolPattern
from likewise.core.content import read_content
from likewise.core.observation import Observation
from likewise.core.patterns import find_all
from likewise.core.text import to_text, visible
from likewise.core.verdict import Status, Verdict
from likewise.judge.masks.masker import unnumbered_masker


def with_found_symbols(
    verdict: Verdict, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]
) -> Verdict:
    if verdict.status not in (Status.SAME, Status.HOLDS):
        return verdict
    found: set[str] = set()
    for wanted in case.symbols_from_stdout:
        try:
            names = _names(wanted, case, ref_runs) & _names(wanted, case, port_runs)
        except TimeoutError:
            return _undecided(verdict, wanted, "timed out; simplify it")
        if not names:
            return _undecided(verdict, wanted, "finds no name that both sides print")
        facet = f"#{wanted.facet}" if wanted.facet else ""
        found |= {wanted.prefix + name + facet for name in names}
    return verdict._replace(symbols=tuple(sorted(found)))


def _undecided(verdict: Verdict, wanted: SymbolPattern, cause: str) -> Verdict:
    return verdict._replace(status=Status.ERROR, reason=f"symbols_from_stdout: {visible(wanted.pattern)} {cause}")


def _names(wanted: SymbolPattern, case: Case, runs: Sequence[Observation]) -> set[str]:
    masker = unnumbered_masker(case.masks)
    return {
        name
        for run in runs
        for at, (step, output) in enumerate(zip(case.steps, run.steps, strict=False))
        if wanted.step in (None, at) and not step.by
        for name in find_all(wanted.pattern, masker.text(to_text(read_content(output.stdout)), ("stdout",)))
    }

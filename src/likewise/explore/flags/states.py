"""What can be said of each flag when the search is over."""

from collections import defaultdict
from collections.abc import Sequence

from likewise.explore.findings import Finding
from likewise.explore.flags.search import FlagSearch

STATES = ("differs", "rejected", "same", "untested")


def agreeing_inputs(search: FlagSearch) -> dict[str, int]:
    """For each steady flag, on how many inputs it changed what the reference did, and the port did the same."""
    matched, noisy = defaultdict(set), set()
    taken = {attempt.uses for attempt, reading in search.readings.items() if reading.ref_ok}
    for attempt, reading in search.readings.items():
        for name, without in zip(search.names(attempt), attempt.without_each, strict=True):
            if reading.unstable and len(attempt.uses) == 1:
                noisy.add(name)
            elif attempt.uses in taken and search.has_effect(attempt, without):
                # Wording that differs without the flag as well says nothing against it.
                wording = search.readings[without].traits.get("stderr")
                if reading.traits in ({}, {"stderr": wording}):
                    matched[name].add(attempt.input)
    return {name: len(inputs) for name, inputs in matched.items() if name not in noisy}


def states_of(search: FlagSearch, findings: Sequence[Finding], doubtful: set[str]) -> dict[str, str]:
    """Each spelling's state. A `doubtful` one was seen to differ, so it is not `same` even if no finding names it."""
    same = agreeing_inputs(search).keys() - doubtful
    states = {spelling.name: "same" if spelling.name in same else "untested" for spelling in search.spellings}
    for finding in sorted(findings, key=lambda finding: bool(finding.offer)):
        states |= dict.fromkeys(finding.flags, "rejected" if finding.offer else "differs")
    return states


def with_its_flags(search: FlagSearch, finding: Finding) -> Finding:
    """A mutant's finding, which names the flags that shrinking could not take away."""
    if finding.cause.situation:
        return finding
    lines = [step.argv for step in finding.case.steps]
    needed = (each for each in search.spellings if each.word in finding.cause.features)
    names = [each.name for each in needed if any(argv[: len(each.path)] == each.path for argv in lines)]
    return finding._replace(flags=tuple(names))

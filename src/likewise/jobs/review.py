"""`likewise review`: the last run's failures, a cause at a time, with each decision saved as it is made."""

from collections.abc import Sequence

from likewise.core.case import Case
from likewise.core.declaration import KNOWN_KINDS
from likewise.core.errors import LikewiseError, Place
from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.core.text import counted, some_of
from likewise.core.verdict import Cause, Hint, Status
from likewise.jobs.past_verdicts import accept, current_programs, open_failures
from likewise.jobs.suites import open_suite
from likewise.report.causes import Ranked, cause_in, to_decide
from likewise.report.terminal.keyboard import ask, choose
from likewise.report.terminal.printer import Printer
from likewise.report.terminal.results import print_legend, print_verdict
from likewise.report.terminal.review import print_commands_instead, print_turn
from likewise.report.wording import KINDS
from likewise.run.guards.staleness import stale_verdict
from likewise.run.trial import explained
from likewise.storage.verdicts import Store

_SECONDS_TO_SHRINK = 60


def review(suite: Suite, printer: Printer, *, can_ask: bool) -> int:
    """Walk through the failures, or list the commands that do the same if there is no terminal to ask on."""
    state = _Review(suite, printer)
    if not state.open:
        printer.line("nothing to review: no case failed when it last ran, or each has been accepted")
    elif can_ask:
        state.walk()
    else:
        print_commands_instead(printer, to_decide(state.open.values()), suite)
    if state.stale:
        printer.section("left out as stale; `likewise run` renews them", state.stale, "bold yellow", most=10)
    statuses = [result.verdict.status.exit_status for result in state.open.values()]
    return max([*statuses, 2 if state.stale else 0, 1 if state.ruled else 0])


class _Review:
    """One review. `open` has the failures not yet decided, and `agreed` the kind and reason given for each cause."""

    def __init__(self, suite: Suite, printer: Printer) -> None:
        self.suite, self.printer = suite, printer
        if not Store(suite.root).statuses():
            raise LikewiseError("nothing has run yet; `likewise run` runs the suite")
        failures = open_failures(suite)
        self.programs = current_programs(suite)
        self.stored = {case.id: past.verdict for case, past in failures}
        self.open: dict[str, CaseResult] = {}
        self.stale: list[str] = []
        for case, past in failures:
            if cause := stale_verdict(past, case, *self.programs):
                self.stale.append(f"{case.id}: {cause}")
            else:
                self.open[case.id] = CaseResult(case, past.digest, past.verdict)
        if self.stale and not self.open:
            raise LikewiseError(f"every failure's verdict is stale ({self.stale[0]}); `likewise run` renews them")
        self.agreed: dict[str, tuple[str, str]] = {}
        self.accepted = self.ruled = 0

    def walk(self) -> None:
        groups = to_decide(self.open.values())
        print_legend(self.printer, self.suite)
        try:
            for number, group in enumerate(groups, 1):
                if not self._decide(group, f"{number:,} of {len(groups):,}"):
                    break
        finally:
            self.printer.gap()
            done = f"{counted(self.accepted, 'case')} accepted, {self.ruled:,} given a rule, {len(self.open):,} left"
            self.printer.line((done, "bold"), "; `likewise run` tries the rules" if self.ruled else "")

    def _decide(self, group: Ranked, position: str) -> bool:
        """Ask about one cause until it is settled or skipped. False if the user quits."""
        at, shown = 0, None
        while members := [result for result in group.members if result.case.id in self.open]:
            at %= len(members)
            result = self._explained(members[at], self.suite.limits.max_diff_lines)
            if shown != result.case.id:
                shown = result.case.id
                now = Ranked(group.cause, members, sum(len(one.verdict.causes) < 2 for one in members))
                cause = cause_in(result, group.cause.id)
                print_turn(self.printer, f"{position}, {now.title}", result, cause, self.suite)
            key = choose(_choices(group, result, len(members)))
            try:
                match key:
                    case "q" | "s" | None:
                        return key == "s"
                    case "n":
                        at += 1
                    case "d":
                        print_verdict(self.printer, self._explained(result, None), self.suite, None)
                    case "m":
                        self._shrink(result)
                    case "r":
                        self._add_rule(result, members, group.cause)
                    case "c":
                        self._accept_case(result)
                    case "a" if self._accept_cause(group, members):
                        return True
            except LikewiseError as refusal:
                self.printer.section("not done", refusal.problems, "bold yellow", most=10)
        return True

    def _explained(self, result: CaseResult, limit: int | None) -> CaseResult:
        verdict = explained(self.stored[result.case.id], result.case, *self.programs, limit)
        return result._replace(verdict=verdict)

    def _accept_cause(self, group: Ranked, members: Sequence[CaseResult]) -> bool:
        """Accept the cases whose every cause has now been agreed to. The others wait for their last one."""
        if not (answer := _ask_declaration()):
            return False
        agreed = self.agreed | {group.cause.id: answer}
        batches: dict[tuple[str, str], list[CaseResult]] = {}
        for result in members:
            if all(cause.id in agreed for cause in result.verdict.causes):
                kinds, whys = zip(*(agreed[cause.id] for cause in result.verdict.causes), strict=True)
                kind = min(kinds, key=KNOWN_KINDS.index)  # a case with one gap in it is still a gap
                batches.setdefault((kind, "; ".join(dict.fromkeys(whys))), []).append(result)
        for (kind, why), results in batches.items():
            self._pin(results, kind, why)
        self.agreed = agreed
        if left := [result.case.id for result in members if result.case.id in self.open]:
            self.printer.line(f"left {counted(len(left), 'case')} until the other causes are accepted: {some_of(left)}")
        return True

    def _accept_case(self, result: CaseResult) -> None:
        if result.verdict.causes[1:]:  # only one hunk has been shown, and the pin is for all
            print_verdict(self.printer, self._explained(result, None), self.suite, None)
        if answer := _ask_declaration():
            self._pin([result], *answer)

    def _pin(self, results: Sequence[CaseResult], kind: str, why: str) -> None:
        ids = [result.case.id for result in results]
        seen = {result.case.id: result.verdict.pin for result in results}
        path = accept(open_suite(self.suite.config), ids, kind, why, seen)  # files may have changed during the review
        self.accepted += len(ids)
        for id in ids:
            del self.open[id]
        self.printer.line((f"accepted {counted(len(ids), 'case')} as {kind} in {path.name}", "green"))

    def _add_rule(self, result: CaseResult, members: Sequence[CaseResult], cause: Cause) -> None:
        from likewise.jobs.rule_adding import add_rule

        hint = _hint_for(result, cause)
        assert hint
        self.printer.line("the rule: ", hint.rule)
        if not (cases := self._cases_to_take(hint, result, members, cause)):
            return
        why = ask("why does it not matter? (empty to go back) ") if hint.is_mask else ""
        if hint.is_mask and not why:
            return
        for case in (case for case in cases if case.id in self.open):  # one entry may have made several
            try:
                changed = add_rule(self.suite, case, hint, why)
            except LikewiseError as refusal:
                raise LikewiseError(*refusal.problems, f"{case.id} is unchanged; add its rule by hand") from None
            self.ruled += sum(self.open.pop(id, None) is not None for id in changed)
            self.printer.line((f"added the rule to {case.id} in {case.place.file}", "green"))

    def _cases_to_take(self, hint: Hint, shown: CaseResult, members: Sequence[CaseResult], cause: Cause) -> list[Case]:
        """The cases that the user wants to have a hint's rule: the one shown, all that have the hint, or none."""
        limit = self.suite.limits.max_diff_lines
        cases = [each.case for each in members if _hint_for(self._explained(each, limit), cause) == hint]
        if cases[1:]:
            key = choose({"y": f"add it to all {len(cases):,} cases with this hint", "c": "only to this", "b": "back"})
            cases = cases if key == "y" else [shown.case] if key == "c" else []
        entries = set(map(_entry_of, cases))
        if more := sum(_entry_of(case) in entries for case in self.suite.cases) - len(cases):
            question = f"add it for the {counted(more, 'other case')} that the same `each` makes too"
            return cases if choose({"y": question, "b": "back"}) == "y" else []
        return cases

    def _shrink(self, result: CaseResult) -> None:
        from likewise.explore.shrinking.failure import shrink_failure
        from likewise.report.terminal.shrink import print_shrunk

        self.printer.line(f"shrinking, for up to {_SECONDS_TO_SHRINK} seconds")
        print_shrunk(self.printer, result.case, shrink_failure(self.suite, result.case, _SECONDS_TO_SHRINK), self.suite)


def _choices(group: Ranked, result: CaseResult, size: int) -> dict[str, str]:
    differs = result.verdict.status is Status.DIFFERS
    offers = (
        ("a", "accept the cause", differs and not group.cause.vague),
        ("c", "accept this case", differs),
        ("r", "add the rule", differs and _hint_for(result, group.cause) is not None),
        ("n", "next case", size > 1),
        ("d", "whole diff", bool(result.verdict.differences)),
        ("m", "shrink", differs),
        ("s", "skip", True),
        ("q", "quit", True),
    )
    return {key: text for key, text, is_offered in offers if is_offered}


def _hint_for(result: CaseResult, cause: Cause) -> Hint | None:
    """The hint of the difference that has this cause. The case's other differences may not have been shown."""
    ours = (each for each in result.verdict.differences if cause.id in (found.id for found in each.causes))
    return next((each.hint for each in ours if each.hint), None)


def _entry_of(case: Case) -> tuple[Place, str]:
    """What tells a case's entry in its file from others. An entry with `each` makes the ids ENTRY/NAME."""
    return case.place, case.id.partition("/")[0]


def _ask_declaration() -> tuple[str, str] | None:
    """A kind and a reason, or None if the user goes back."""
    kinds = {kind[0]: kind for kind in KINDS}
    if not (why := ask("why? (empty to go back) ")):
        return None
    key = choose({key: f"{kind}: {KINDS[kind]}" for key, kind in kinds.items()} | {"b": "back"})
    return (kinds[key], why) if key in kinds else None

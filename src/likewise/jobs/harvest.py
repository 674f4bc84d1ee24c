"""Harvesting: running a team's tests, and saving as cases those of their uses that replay faithfully."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.core.atomic import locked
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Program, Side, Suite
from likewise.harvest.calls import Calls
from likewise.harvest.case_file import CaseFile
from likewise.harvest.choosing import marks_of, most_varied, without_known, without_repeats
from likewise.harvest.claims import Claims, test_named
from likewise.harvest.commands import Commands
from likewise.harvest.har.source import Captured
from likewise.harvest.har.steady import SessionReplayer
from likewise.harvest.keeper import recorded
from likewise.harvest.outcome import Dropped, Harvest
from likewise.harvest.replay import Replayer, Sifted
from likewise.harvest.screening import Screen
from likewise.harvest.uses import Cause, Draft, Source, Use, case_of, credentials_of, key_of
from likewise.jobs.suites import open_suite
from likewise.programs.prepare import find_programs, prepare_programs
from likewise.programs.query import setup_of
from likewise.programs.secrets import secrets_hidden
from likewise.report.terminal.harvest import replay_progress
from likewise.run.postgres import server_for
from likewise.suite.discovery import find_case_files
from likewise.suite.formats.document import Mistakes, shown
from likewise.suite.formats.reading import read_document
from likewise.suite.load import blank_case
from likewise.table import case_keys
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost

_LONGEST_NAME = 100
_MOST_NAMED = 10


class Request(NamedTuple):
    """What to harvest. With neither `command` nor `module`, it is all that the side has.

    `test_requires` are packages that the tests get beside the side's own, and the replays do not.
    With `har`, it is that capture's requests to the `hosts`, and no tests run.
    """

    tests: Sequence[str]
    save: Path
    side: str = "ref"
    command: str | None = None
    module: str | None = None
    variables: Sequence[str] = ()
    test_requires: Sequence[str] = ()
    most: int | None = None
    jobs: int | None = None
    contain: bool = True
    tests_to_stderr: bool = False
    har: Path | None = None
    hosts: Sequence[str] = ()


def open_for_harvesting(config: Path | None) -> tuple[Suite, Case]:
    """A suite that may have no cases yet, and a case of one step that has nothing but the config's defaults."""
    suite = open_suite(config, with_cases=False)
    blank, _ = blank_case(suite, case_keys())
    if blank.steps[1:] or blank.steps[0].stdin or blank.steps[0].mode != "pipe" or blank.sampled:
        raise LikewiseError(f"{blank.place}: harvested cases cannot take steps, stdin, mode or sampled from defaults")
    return open_suite(config) if _case_files(suite) else suite, blank._replace(checks=(), expected_fail=None)


def harvest(suite: Suite, blank: Case, request: Request) -> Harvest:
    CaseFile(request.save, suite.limits)  # which refuses now, and not after the tests have run
    with_blank = suite._replace(cases=(*suite.cases, blank))
    secrets = sorted({name for case in with_blank.cases for name in case.secret_env})
    if named := [name for name in request.variables if name in secrets]:
        raise LikewiseError(f"--env {named[0]}: it is in secret_env, so its value is never written")
    with Pool(suite.root, request.contain) as pool:
        pool.containment()
    with Pool(suite.root) as pool, secrets_hidden(with_blank):
        side = suite.ref if request.side == "ref" else suite.port
        (program,) = (tested,) = prepare_programs([side], with_blank, pool)
        if request.test_requires:
            (tested,) = find_programs([_with_packages(side, request.test_requires)], with_blank, pool)
    setup = setup_of(with_blank)._replace(postgres=server_for(with_blank))
    replayer = Replayer(setup, program, blank, _default_headers(suite))
    sources = _sources(tested, suite, request, secrets)
    recording = recorded(request.tests, sources, suite.root, to_stderr=request.tests_to_stderr)
    with contextlib.nullcontext((suite.root, 0)) if request.har else recording as (scratch, status):
        found = [source.collect(scratch) for source in sources]
        screen = Screen(secrets, [pair for each in found for pair in each.secrets])
        with Pool(suite.root, request.contain) as pool:
            sieve = _Sieve(
                SessionReplayer(replayer) if request.har else replayer,
                screen,
                pool,
                request.jobs or suite.jobs or usable_cores(),
            )
            faithful = without_repeats(sieve.sifted([draft for each in found for draft in each.drafts]))
            chosen = most_varied(faithful, request.most) if request.most else faithful
            known = CaseFile(request.save, suite.limits).known
            new = sieve.checked_again(without_known(chosen, known), faithful)
        claims = Claims(suite, request.side)
        added = _save(new, suite, request.save, claims)
    kept = {use.key for draft in faithful for use in draft.uses}
    dropped = sieve.dropped_besides(kept)
    notes = [*(note for each in found for note in each.notes), *claims.notes]
    if copied := sorted({each.path.removeprefix("cwd/") for draft in new for each in draft.files if len(each.content)}):
        listed = ", ".join(copied[:_MOST_NAMED]) + (" and more" if copied[_MOST_NAMED:] else "")
        notes.append(f"the new cases hold files that no argument named; see that they are not private: {listed}")
    if added and os.path.realpath(request.save) not in map(os.path.realpath, _case_files(suite)):
        notes.append(f"{shown(request.save)} is not among the config's cases, so it will not run; add it to cases")
    return Harvest(
        side=request.side,
        tests_status=status,
        file=request.save,
        seen=sum(each.seen for each in found),
        distinct=len(kept) + sum(each.uses for each in dropped),
        kept=len(kept),
        left_out=len(kept - {use.key for draft in chosen for use in draft.uses}),
        dropped=dropped,
        added=added,
        unreached=[source.why_unreached() for source, each in zip(sources, found, strict=True) if not each.seen],
        notes=list(map(screen.hidden, notes)),
        variables={each.variable: each.where for draft in faithful for each in credentials_of(draft)},
        is_from_capture=bool(request.har),
    )


def _with_packages(side: Side, packages: Sequence[str]) -> Side:
    if not (side.python and side.module and side.requires):
        raise LikewiseError(f"{side.place}: --with needs a {side.title} whose `python` has a `module` and `requires`")
    return side._replace(python=side.python._replace(requires=(*side.requires, *packages)))


def _sources(program: Program, suite: Suite, request: Request, secrets: Sequence[str]) -> list[Source]:
    side = program.side
    if request.har:
        if not side.serve:
            raise LikewiseError(f"{side.place}: --har needs a {side.title} that has `serve`")
        return [Captured(request.har, request.hosts, secrets, suite.limits)]
    takes_all = not (request.command or request.module)
    if request.command and not side.command:
        raise LikewiseError(f"{side.place}: --command needs a {side.title} that has `command`")
    has_module = side.python and side.python.module  # without one, `python` is only a command's environment
    if request.module and not has_module:
        raise LikewiseError(f"{side.place}: --python needs a {side.title} that has `python` with a `module`")
    sources: list[Source] = []
    if side.command and (takes_all or request.command):
        sources.append(Commands(program, suite.root, request.command, request.variables, secrets))
    if has_module and (takes_all or request.module):
        sources.append(Calls(program, suite.root, request.module, request.variables, secrets, suite.limits))
    if not sources:
        raise LikewiseError(
            f"{side.place}: only a {side.title} that has `command` or `python` can be harvested without --har"
        )
    return sources


class _Sieve:
    """Replays drafts in workers, and gathers what is dropped."""

    def __init__(self, replayer: Replayer | SessionReplayer, screen: Screen, pool: Pool, jobs: int) -> None:
        self._replayer, self._screen, self._pool, self._jobs = replayer, screen, pool, jobs
        self._dropped: dict[str, tuple[Use, Draft]] = {}

    def sifted(self, drafts: Sequence[Draft]) -> list[Draft]:
        """What is faithful of each, and may be written. That is known last, since a replay may add files."""
        kept = self._replayed(list(map(self._screen.marked, drafts)))
        marked = list(map(self._screen.marked, kept))
        flawed = [draft for draft in marked if any(use.unfit for use in draft.uses)]
        return [draft for draft in marked if not any(use.unfit for use in draft.uses)] + self._replayed(flawed)

    def checked_again(self, drafts: Sequence[Draft], faithful: Sequence[Draft]) -> list[Draft]:
        """The drafts, each of which is part of the faithful one in its place, and may have needed the rest."""
        pairs = [(draft, len(draft.uses) == len(whole.uses)) for draft, whole in zip(drafts, faithful, strict=True)]
        parts = self._replayed([draft for draft, is_whole in pairs if draft.uses and not is_whole])
        return [draft for draft, is_whole in pairs if is_whole] + parts

    def dropped_besides(self, kept: set[str]) -> list[Dropped]:
        """By cause, the uses that were kept in no case."""
        anywhere = {key.partition(".")[0] for key in kept}
        lost = [pair for key, pair in self._dropped.items() if key.partition(".")[0] not in anywhere]
        groups, hidden = [], self._screen.hidden
        for cause in Cause:
            if alike := [pair for pair in lost if pair[0].unfit is cause]:
                use, draft = min(alike, key=lambda pair: _rank_as_example(pair[0]))
                test = hidden(test_named(min(draft.tests, default="")))
                example = use.family if cause is Cause.SECRET else use.shown  # quoting may have respelt the secret
                groups.append(Dropped(cause, len(alike), hidden(example), detail=hidden(use.detail), test=test))
        return sorted(groups, key=lambda group: -group.uses)

    def _replayed(self, drafts: Sequence[Draft]) -> list[Draft]:
        kept = {}
        with replay_progress(len(drafts)) as advance:
            for at, sifted in self._pool.map(self._replayer.sift, drafts, self._jobs):
                if isinstance(sifted, Lost):
                    lost = (use._replace(unfit=use.doubt, detail=sifted.reason) for use in drafts[at].uses)
                    sifted = Sifted(drafts[at]._replace(uses=()), tuple(lost))
                kept[at] = sifted.kept
                self._dropped |= {use.key: (use, sifted.kept) for use in sifted.dropped}
                advance()
        return [draft for _, draft in sorted(kept.items()) if draft.uses]


def _rank_as_example(use: Use) -> tuple[object, ...]:
    """A use that needs no other, and the shortest; but the first of a session, which may be why the rest went."""
    return (use.turn,) if use.step.request else (bool(use.needs), len(use.shown), use.shown)


def _save(drafts: Sequence[Draft], suite: Suite, path: Path, claims: Claims) -> list[str]:
    """Add the drafts to the file, and return the ids of the new cases."""
    cases = {}
    for draft in sorted(drafts, key=lambda draft: (draft.name, draft.uses[0].family, draft.uses[0].key)):
        name = re.sub(r"[^\w.-]+", "_", draft.name)[-_LONGEST_NAME:]
        id = f"{name}.{key_of(sorted(marks_of(draft).values()))[:10]}"
        symbols = claims.symbols(symbol for use in draft.uses for symbol in use.symbols)
        cases[id] = case_of(draft, Case(id, suite.ref.place, (), symbols=symbols, tests=claims.tests(draft.tests)))
    with locked(suite.root):
        file = CaseFile(path, suite.limits)  # the user may have edited it meanwhile
        taken = {*file.ids, *(case.id for case in suite.cases)}
        added = [id for id in cases if id not in taken]
        file.add([cases[id] for id in added], [mark for draft in drafts for mark in marks_of(draft).values()])
    return added


def _default_headers(suite: Suite) -> dict[str, str]:
    assert suite.config
    top = read_document(suite.config, ".toml", suite.limits, Mistakes())
    headers = top.document.parsed.data.get("defaults", {}).get("headers", {}) if top else {}
    return {name: str(value) for name, value in headers.items()}


def _case_files(suite: Suite) -> list[Path]:
    """The files that the config names. One that is named and still missing, as harvest's own may be, is no mistake."""
    assert suite.config
    top = read_document(suite.config, ".toml", suite.limits, Mistakes())
    entries = top.document.parsed.data.get("cases", ["cases"]) if top else []
    return find_case_files(entries, top.at("cases"), suite.config) if top else []

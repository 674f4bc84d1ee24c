"""What all of a revision's cases share, chiefly its reference: what has changed there, and a plan that undoes it."""

import contextlib
import os
import shlex
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.project_files import KNOWN_NAME, LEDGER_NAME, PAGE_NAME, RECORDINGS_FOLDER
from likewise.core.results import Results
from likewise.core.settings import PostgresSettings
from likewise.core.suite import Command, Program, Side, Suite
from likewise.core.verdict import Verdict
from likewise.jobs.against.changes import changes_between
from likewise.jobs.against.revision import Revision, files_line
from likewise.observe.launch import expand
from likewise.programs.files import files_under, named_folders, source_files
from likewise.programs.hidden import hidden_from
from likewise.programs.origin import Origin, program_if_installed
from likewise.programs.prepare import prepare_programs
from likewise.programs.secrets import secrets_hidden
from likewise.report.terminal.progress import progress
from likewise.report.wording import heading, headline
from likewise.run.plan import Options, Plan, plan_for
from likewise.run.postgres import server_for
from likewise.run.reference import RecordedReference
from likewise.run.runner import outcomes_of
from likewise.storage.recordings import Recordings
from likewise.workers.pool import Pool

# Every other field of a suite bears on all its cases.
_JUDGED_APART = ("port", "cases", "pins", "jobs", "ledger", "generate", "warnings", "postgres")
_MOST_EVIDENCE = 8


class SharedChanges(NamedTuple):
    """The changes that bear on every case: of `settings`, of the `reference`'s files, and of `other` files.

    Those are the files that are known to be neither the port's nor the suite's. The reference may read any of them.
    """

    settings: list[str]
    reference: set[str]
    other: set[str]

    @property
    def has_files(self) -> bool:
        return bool(self.reference or self.other)

    @property
    def certain(self) -> list[str]:
        return [*self.settings, *files_line(self.reference, "the reference's files")]

    @property
    def possible(self) -> list[str]:
        return files_line(self.other, "other files")


def shared_changes(revision: Revision, old: Suite, new: Suite) -> SharedChanges:
    settings = changes_between(old, new, but=_JUDGED_APART) + _postgres_changes(old.postgres, new.postgres)
    settings += changes_between(old.port.independent, new.port.independent, "port.independent")
    reference = set[str]() if old.ref.git else files_of(old.ref, old.root) | files_of(old.ref, new.root)
    port = files_of(old.port, old.root) | files_of(old.port, new.root)  # as the revision says, and not today's config
    suites = {os.path.relpath(case.place.file, suite.root) for suite in (old, new) for case in suite.cases}
    suites |= {revision.config.path.name, KNOWN_NAME, LEDGER_NAME, PAGE_NAME}
    suites.update(revision.changed_under(RECORDINGS_FOLDER))
    if not any(map(_reads_the_project, old.cases)):  # then a file beside the cases counts only as a case's content
        folders = {os.path.relpath(Path(case.place.file).parent / "fixtures", old.root) for case in old.cases}
        suites.update(name for folder in folders for name in revision.changed_under(folder))
    changed = set(revision.changed)
    return SharedChanges(settings, reference=changed & reference, other=changed - reference - port - suites)


def _postgres_changes(old: PostgresSettings | None, new: PostgresSettings | None) -> list[str]:
    """The changes in words, and not as the digests that stand for the setup's files."""
    if not (old and new):
        return [f"[postgres]: {'removed' if old else 'added'}"] if old or new else []
    changes = changes_between(old, new, "postgres", but=("digest", "url"))
    changes += ["postgres.url"] if old.url != new.url else []  # it may hold a password
    if old.digest != new.digest and not changes:
        changes.append(f"postgres.setup: the files of {new.file or shlex.join(new.command)}")
    return changes


def _reads_the_project(case: Case) -> bool:
    return "{root}" in repr(case.steps) or any(rule.kind == "converter" for rule in case.rules)


def verdicts_at(
    revision: Revision, old: Suite, shared: SharedChanges, run: Results, options: Options
) -> dict[str, Verdict]:
    """The verdict on each of `old`'s cases, between today's port and the revision's reference."""
    if not old.cases:
        return {}
    verdicts, root = {}, run.suite.root
    with Pool(root) as pool, Pool(root, contain=True) as contained, progress(len(old.cases)) as advance:
        plan = plan_at(revision, old, shared, run, options, pool)
        suite = old._replace(jobs=run.suite.jobs)
        outcomes = outcomes_of(plan, suite, old.cases, options, contained if old.contain else pool)
        with contextlib.closing(outcomes):
            for case, outcome in outcomes:
                verdicts[case.id] = outcome.verdict
                advance(outcome.result(case, plan))
    return verdicts


def evidence_of(case: Case, verdict: Verdict, revision: str) -> tuple[str, ...]:
    lines = [headline(f"as {revision} had it, its status is {verdict.status}", verdict.reason or verdict.no_proof)]
    for difference in verdict.differences:
        lines.append(headline(heading(difference, case), difference.summary))
        lines += [f"{line.sign} {line.text}" for line in difference.diff if line.sign in "-+!"]
    return tuple(lines[:_MOST_EVIDENCE])


def plan_at(revision: Revision, old: Suite, shared: SharedChanges, run: Results, options: Options, pool: Pool) -> Plan:
    """The plan for today's port and the revision's reference. The checkout is used only if files have changed."""
    today, is_moved = run.suite.root, shared.has_files
    here = old._replace(root=today)
    port = run.port._replace(hidden=())
    with secrets_hidden(old) as redaction:
        if options.replay:
            ref = program_if_installed(old.ref, here, pool)
        elif is_moved:
            ref = reference_at(revision, here, shared, pool)
        elif changes_between(old.ref, run.suite.ref):
            ref = prepare_programs([old.ref], here, pool)[0]
        else:
            ref = run.ref
    if old.port.independent:  # today's copy of the reference is no more the port's to read than the revision's
        copies = (ref, program_if_installed(old.ref, here, pool))
        port = port._replace(hidden=tuple(path for copy in copies for path in hidden_from(port, copy, here)))
    plan = plan_for(here._replace(postgres=None), Options(allow_same=True), ref, port)._replace(redaction=redaction)
    plan = plan._replace(setup=plan.setup._replace(postgres=server_for(old)))  # set up from the revision's files
    if options.replay:
        recordings = Recordings(old.root / RECORDINGS_FOLDER)
        plan = plan._replace(reference=RecordedReference(recordings, Origin(written=""), redaction))
    if not is_moved:
        return plan
    programs = {"ref": _moved(ref, old.ref, revision, today), "port": _moved(port, old.port, revision, today)}
    return plan._replace(setup=plan.setup._replace(root=str(old.root), programs=programs))


def reference_at(revision: Revision, suite: Suite, shared: SharedChanges, pool: Pool) -> Program:
    """The reference of the revision's `suite`, whose root is today's, made from the revision's files."""
    side = suite.ref
    if side.git:
        return prepare_programs([side], suite, pool)[0]
    # A build must not write through the checkout's links, and Python must be kept from the working tree.
    needs_its_own = side.build or side.python
    moved = side._replace(git=revision.checkout.commit) if needs_its_own else side._replace(root=revision.checkout.root)
    try:
        return prepare_programs([moved], suite, pool)[0]
    except LikewiseError:
        if shared.reference:
            raise
        return prepare_programs([side], suite, pool)[0]  # it is installed, or made of files that git does not have


def _moved(program: Program, then: Side, revision: Revision, today: Path) -> Program:
    """The program in a run whose root is the checkout: its paths are read as those, and its encoder is the old one."""
    checkout = revision.checkout
    own = program.checkout or checkout._replace(top=checkout.repository)
    side, probe = program.side._replace(root=program.side.root or today), program.probe
    if probe and then.python and then.python.encode:
        hook = f"--encode={then.python.encode}:"
        argv = (f"{hook}{checkout.root}" if word == f"{hook}{today}" else word for word in probe.argv)
        probe = Command(probe.executable, tuple(argv))
    return program._replace(side=side, probe=probe, checkout=own._replace(repository=checkout.top))


def files_of(side: Side, root: Path) -> set[str]:
    """The files under `root` that the side's table names, as paths from there."""
    side = side._replace(git="")
    words = (*side.started_words, side.module if side.node else "")
    paths = [root / expand(word, {"root": str(root)}) for word in words if not os.path.isabs(word)]
    paths += [path for folder in named_folders(side, root) if folder != root for path in files_under(folder)]
    for glob in side.sources:
        with contextlib.suppress(LikewiseError):  # it matches nothing on this side of the change
            paths += source_files(side._replace(sources=(glob,)), root)
    return {os.path.relpath(path, root) for path in paths}

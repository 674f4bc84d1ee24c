"""Getting ready to run cases: the programs are built, found and put past the guards."""

import os
from typing import NamedTuple

from likewise.core.observation import Observation
from likewise.core.project_files import RECORDINGS_FOLDER
from likewise.core.results import Results
from likewise.core.suite import Program, Suite
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace, private_path
from likewise.programs.origin import origin_of, program_if_installed
from likewise.programs.prepare import prepare_programs
from likewise.programs.query import setup_of
from likewise.programs.secrets import Redaction, secrets_hidden
from likewise.run.guards.cases import with_findings
from likewise.run.guards.programs import NamedFiles, program_warnings, require_distinct
from likewise.run.postgres import server_for
from likewise.run.reference import CachedReference, RecordedReference, Reference
from likewise.storage.recordings import Recordings
from likewise.storage.verdicts import Store, stamps_of
from likewise.workers.pool import Pool


class Options(NamedTuple):
    jobs: int | None = None
    keep: bool = False
    allow_same: bool = False
    whole_diffs: bool = False
    no_sampled: bool = False
    replay: bool = False
    allow_skipped: bool = False
    shard: tuple[int, int] | None = None
    cluster: str | None = None
    cached: bool = False

    @property
    def why_not_cached(self) -> str | None:
        """The option that leaves no use for the cache, and why."""
        if self.replay:
            return "--replay, which never runs the reference"
        if self.shard:
            return "--shard: merged shards are evidence, and a cached run is none"
        return None if self.cluster is None else "--cluster: the cache is on this machine"


class Plan(NamedTuple):
    """What all the cases of a run share. `keep_in` is the folder for sandboxes that are to stay."""

    setup: Setup
    reference: Reference
    stamps: str
    diff_lines: int | None
    redaction: Redaction | None = None
    store: Store | None = None
    keep_in: str | None = None

    @property
    def ref(self) -> Program:
        return self.setup.programs["ref"]

    @property
    def port(self) -> Program:
        return self.setup.programs["port"]

    def redacted(self, seen: Observation, workspace: Workspace) -> Observation:
        return self.redaction.hide.in_observation(self.setup.tables, seen, workspace.blobs) if self.redaction else seen


def plan_of(suite: Suite, options: Options, pool: Pool, store: Store | None = None) -> Plan:
    reference = Reference()
    with secrets_hidden(suite) as redaction:
        if options.replay:
            (port,) = prepare_programs([suite.port], suite, pool)
            ref = program_if_installed(suite.ref, suite, pool)
            reference = RecordedReference(Recordings(suite.root / RECORDINGS_FOLDER), origin_of(suite, ref), redaction)
        else:
            ref, port = prepare_programs([suite.ref, suite.port], suite, pool)
            if options.cached:
                reference = CachedReference(suite, ref, redaction)
    return plan_for(suite, options, ref, port)._replace(reference=reference, redaction=redaction, store=store)


def plan_for(suite: Suite, options: Options, ref: Program, port: Program) -> Plan:
    """The plan for two programs that are already found."""
    if not options.allow_same:
        require_distinct(ref, port, suite)
    keep_in, server = None, server_for(suite)
    if options.keep:
        os.mkdir(keep_in := private_path(suite.root), 0o700)
    return Plan(
        setup=setup_of(suite)._replace(programs={"ref": ref, "port": port}, postgres=server),
        reference=Reference(),
        stamps=stamps_of(ref, port),
        diff_lines=None if options.whole_diffs else suite.limits.max_diff_lines,
        keep_in=keep_in,
    )


class RunGuard:
    """Made before a run's first case, it adds to the results what the guards find after its last."""

    def __init__(self, plan: Plan, suite: Suite) -> None:
        self._named = NamedFiles([plan.ref, plan.port], suite)
        self._recordings = plan.reference.digest()
        self.warnings = (*suite.warnings, *program_warnings(plan.ref, plan.port, suite))

    def checked(self, results: Results) -> Results:
        undecided = tuple(self._named.changes())
        return with_findings(results._replace(undecided=undecided, warnings=self.warnings, recordings=self._recordings))

"""A suite: two sides, their cases and what is known to differ."""

from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case, Request, Step
from likewise.core.declaration import Pin
from likewise.core.errors import Place
from likewise.core.settings import GenerateSettings, LedgerSettings, PostgresSettings


class Limits(NamedTuple):
    max_steps: int = 1000
    max_timeout: float = 300
    max_output_mb: float = 256
    max_file_mb: float = 1024
    max_files: int = 100_000
    max_diff_lines: int = 40
    max_attempts: int = 5
    max_case_file_mb: float = 64
    max_nesting: int = 200
    max_build_seconds: float = 3600
    max_total_mb: float = 4096

    @property
    def default_timeout(self) -> float:
        return min(Step().timeout, self.max_timeout)


class VersionCheck(NamedTuple):
    argv: tuple[str, ...]
    matches: str


class PythonModule(NamedTuple):
    """What the built-in probe imports, and with which Python."""

    module: str
    path: tuple[str, ...] = ()
    interpreter: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    encode: str = ""
    preload: tuple[str, ...] = ()


class NodeModule(NamedTuple):
    """What the built-in Node probe imports. `names` is `camelCase` if the cases' names are to be converted."""

    module: str
    names: str = ""


class Serve(NamedTuple):
    """How a side's server is started. `ready` is a target, and `timeout` the seconds that starting may take.

    With `reset`, which is a request or a command, one server may do many cases.
    """

    command: tuple[str, ...]
    ready: str = ""
    timeout: float | None = None
    reset: Request | tuple[str, ...] = ()


class Side(NamedTuple):
    """`ref` or `port`, as the user wrote it. A `build` written as a string is `/bin/sh -c` and that string.

    `command` is empty if the side only takes calls, which go to `probe`, `python` or `node`.
    A program's side also has the `root` of its checkout, and an `env` that leads to its environment.
    """

    name: str
    place: Place
    command: tuple[str, ...]
    env: dict[str, str | None] = {}
    build: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    version: VersionCheck | None = None
    probe: tuple[str, ...] = ()
    python: PythonModule | None = None
    argv0: str | None = None
    node: NodeModule | None = None
    git: str = ""
    rename: dict[str, str] = {}
    root: Path | None = None
    written_env: dict[str, str | None] | None = None
    serve: Serve | None = None
    independent: bool = False

    @property
    def server(self) -> tuple[str, ...]:
        return self.serve.command if self.serve else ()

    @property
    def reset_command(self) -> tuple[str, ...]:
        return self.serve.reset if self.serve and not isinstance(self.serve.reset, Request) else ()

    @property
    def started_words(self) -> tuple[str, ...]:
        """The words of all that is written to start it."""
        return (*self.command, *self.probe, *self.server, *self.reset_command)

    @property
    def as_written(self) -> "Side":
        env = self.env if self.written_env is None else self.written_env
        return self._replace(env=env, written_env=None, root=None if self.git else self.root)

    @property
    def module(self) -> str:
        """What a built-in probe imports, if the side has one."""
        imported = self.python or self.node
        return imported.module if imported else ""

    @property
    def requires(self) -> tuple[str, ...]:
        return self.python.requires if self.python else ()

    @property
    def preload(self) -> tuple[str, ...]:
        return self.python.preload if self.python else ()

    @property
    def words(self) -> tuple[str, ...]:
        """What a report calls it."""
        path = self.python.path if self.python else ()
        words = self.server or self.command or self.probe or ("module", self.module, *path)
        return (*words, *(("at", self.git) if self.git else ()), *(("with", *self.requires) if self.requires else ()))

    @property
    def title(self) -> str:
        return "reference" if self.name == "ref" else "port"


class Command(NamedTuple):
    """Something to start. `argv` may still hold `{cwd}`, `{home}` and `{tmp}`."""

    executable: str
    argv: tuple[str, ...]


class Checkout(NamedTuple):
    """A commit's files. `top` stands for the folder `repository`, and `root` for the project's folder in that."""

    root: Path
    top: Path
    repository: Path
    commit: str
    tree: str


class Environment(NamedTuple):
    """A Python and its `packages`, each with its version. `contents` digests their files; `modules` are theirs."""

    python: str
    build: str
    folder: str
    packages: dict[str, str]
    modules: list[str]
    contents: str
    has_editable: bool = False  # a package that is imported from the project's own files


class Program(NamedTuple):
    """A side, built and found on this machine. `module_file` is what a built-in probe imports.

    `named_modules` has the file of each module that a case names, as in `module:name`.
    """

    side: Side
    command: Command | None = None
    probe: Command | None = None
    fingerprint: str = ""
    runtime: str = ""
    module_file: str = ""
    checkout: Checkout | None = None
    environment: Environment | None = None
    server: Command | None = None
    reset: Command | None = None
    slow_imports: tuple[str, ...] = ()  # the packages that may be worth preloading
    named_modules: dict[str, str] = {}
    hidden: tuple[str, ...] = ()  # the real paths that it must not read


class Suite(NamedTuple):
    """Two sides and their cases. `root` is the config's real folder; one without a `config` stores nothing."""

    root: Path
    config: Path | None
    ref: Side
    port: Side
    cases: tuple[Case, ...]
    pins: dict[str, Pin] = {}
    limits: Limits = Limits()
    jobs: int | None = None
    ledger: LedgerSettings = LedgerSettings()
    generate: GenerateSettings | None = None
    contain: bool = False
    warnings: tuple[str, ...] = ()  # what it asks for that will not take effect
    options: tuple[str, ...] = ()  # those of `likewise try` that say how its cases are compared
    postgres: PostgresSettings | None = None

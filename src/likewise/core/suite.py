"""A suite: two sides, their cases and what is known to differ."""

from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case, Step
from likewise.core.declaration import Pin
from likewise.core.errors import Place
from likewise.core.settings import GenerateSettings, LedgerSettings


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


class Side(NamedTuple):
    """`ref` or `port`, as the user wrote it. A `build` written as a string is `/bin/sh -c` and that string.

    `command` is empty if the side only takes calls, which go to `probe` or to `python`.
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

    @property
    def words(self) -> tuple[str, ...]:
        """What a report calls it."""
        return self.command or self.probe or (("module", self.python.module, *self.python.path) if self.python else ())

    @property
    def title(self) -> str:
        return "reference" if self.name == "ref" else "port"


class Command(NamedTuple):
    """Something to start. `argv` may still hold `{cwd}`, `{home}` and `{tmp}`."""

    executable: str
    argv: tuple[str, ...]


class Program(NamedTuple):
    """A side, built and found on this machine. `module_file` is what a `python` side imports."""

    side: Side
    command: Command | None = None
    probe: Command | None = None
    fingerprint: str = ""
    runtime: str = ""
    module_file: str = ""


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

"""The source of a command's uses: a stand-in on PATH, and the drafts that its records give."""

import marshal
import os
import re
import shlex
import signal
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.case import Fixture, Step
from likewise.core.content import Content, read_content
from likewise.core.observation import Entry, Observation
from likewise.core.suite import Program
from likewise.core.text import to_bytes, to_text
from likewise.harvest.inside.snapshot import MOST_BYTES
from likewise.harvest.launchers import calling, install_hook, own_python, put_first, write_program
from likewise.harvest.layout import (
    SANDBOX_FOLDER,
    SETTINGS,
    Layout,
    Renaming,
    Store,
    case_env,
    observed_places,
    without_chance_names,
)
from likewise.harvest.own_paths import OwnPaths
from likewise.harvest.uses import Cause, Draft, Found, Use, key_of, size_trait
from likewise.observe.launch import expand, find_on_path

_LAUNCHER = re.compile(
    r"(python|pypy|node|deno|bun|ruby|perl|php|lua|java|(ba|da|z|k)?sh|(busy|toy)box|coreutils)[\d.]*"
)
_FLAG = re.compile(r"--[A-Za-z][\w-]*|-[A-Za-z]")
_CRASHES = {signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS}
_MOST_OUTCOMES = 20  # of one command line, whose outcome may depend on files that it does not name

Record = dict[str, Any]  # as inside/stand_in.py writes it


class _Printed(NamedTuple):
    """What a command did: the witness of its use. A stream is None if it was not seen, as on a terminal."""

    stdout: bytes | None
    stderr: bytes | None
    merged: bool
    exit: int
    files: dict[str, Content | None]  # those that it changed; None for one that it removed
    renamings: tuple[Renaming, ...]  # a path that it printed came from the system, or else from its input

    @property
    def is_whole(self) -> bool:
        return self.stdout is not None

    def laid_over(self, replay: Observation, step: int) -> Observation:
        """The replay itself if any spelling of the paths makes the two agree."""
        readings = [self._replace(renamings=(each,))._laid_over(replay) for each in self.renamings]
        return replay if replay in readings else readings[0]

    def _laid_over(self, replay: Observation) -> Observation:
        (output,) = replay.steps
        stdout, stderr = self.stdout, self.stderr
        if self.merged and stdout is not None:
            said = read_content(output.stderr)
            stdout, stderr = self._in_sandbox(stdout), b""
            for line in said.splitlines(keepends=True):
                stderr += line if line in stdout else b""
                stdout = stdout.replace(line, b"", 1)
        output = output._replace(stdout=self._like(stdout, output.stdout), stderr=self._like(stderr, output.stderr))
        files = dict(replay.files)
        for path, content in self.files.items():
            entry = files.pop(path, Entry("file", 0o644))
            if content is not None:
                files[path] = entry._replace(content=self._like(read_content(content), entry.content))
        return replay._replace(steps=(output._replace(exit=self.exit),), files=files)

    def _in_sandbox(self, data: bytes) -> bytes:
        return to_bytes(self.renamings[0].applied(to_text(data)))

    def _like(self, printed: bytes | None, replayed: Content) -> Content:
        """What was printed, or the replay's version if that differs only in where the files are."""
        if printed is None or replayed == printed:
            return replayed
        moved, prefix = self._in_sandbox(printed), to_bytes(f"{SANDBOX_FOLDER}/")
        return replayed if moved.replace(prefix, b"") == read_content(replayed).replace(prefix, b"") else moved


class Commands:
    """The uses of a side's command, which the tests know by `name`."""

    def __init__(
        self, program: Program, root: Path, name: str | None, variables: Sequence[str], secrets: Sequence[str]
    ) -> None:
        assert program.command
        self._command, self._side, self._root = program.command, program.side, str(root)
        self._names = [name] if name else _names_of(program.side.command)
        self._variables, self._secrets = [*SETTINGS, *variables], list(secrets)
        self._own, self._places = OwnPaths.around(self._root), observed_places(program, root)

    def install(self, scratch: Path, env: dict[str, str]) -> None:
        (scratch / "commands").mkdir()
        executable, argv = self._command
        root = str(self._side.root or self._root)
        settings: dict[str, object] = {
            "executable": executable,
            "argv": argv,
            "fixed": [],
            "env": {name: value and expand(value, {"root": root}) for name, value in self._side.env.items()},
            "variables": self._variables,
            "secrets": self._secrets,
            "project": self._root,
            "bin": str(scratch / "bin"),
            "store": str(Store(scratch).folder),
            "records": str(scratch / "commands"),
        }
        subject = scratch / "subject" / self._names[0]
        write_program(subject, own_python(scratch) + calling("stand_in", settings))
        for name in self._names:
            # Under the name `git`, only the calls that start with `diff` are uses of `git diff`.
            own = {"argv": argv[:1], "fixed": list(self._side.command[1:])} if name == Path(argv[0]).name else {}
            write_program(scratch / "bin" / name, own_python(scratch) + calling("stand_in", settings | own))
        put_first(env, "PATH", scratch / "bin")
        env["LIKEWISE_SUBJECT"] = str(subject)
        install_hook(scratch, env)

    def why_unreached(self) -> str:
        return (
            f"{' or '.join(self._names)} was never started from PATH. If the tests know it by another name, pass "
            "--command NAME. If they start it by its path or set PATH themselves, have them start $LIKEWISE_SUBJECT."
        )

    def collect(self, scratch: Path) -> Found:
        store, drafts, outcomes = Store(scratch), dict[str, Draft](), Counter[str]()
        secrets = set[tuple[str, str]]()
        paths = sorted((scratch / "commands").iterdir(), key=lambda path: path.stat().st_mtime_ns)
        for path in paths:
            try:
                record = marshal.loads(path.read_bytes())
            except EOFError:  # its stand-in was killed as it wrote
                continue
            secrets.update(record["secrets"].items())
            draft = self._draft(record, store)
            (use,) = draft.uses
            outcome = use.witness._replace(renamings=()) if isinstance(use.witness, _Printed) else None
            if (same := key_of(use.key, use.unfit, outcome)) in drafts:
                drafts[same] = drafts[same]._replace(tests=tuple({*drafts[same].tests, *draft.tests}))
            elif outcomes[use.key] < _MOST_OUTCOMES:
                outcomes[use.key] += 1
                drafts[same] = draft
        return Found(len(paths), list(drafts.values()), frozenset(secrets))

    def _draft(self, record: Record, store: Store) -> Draft:
        name, shown = self._names[0], shlex.join([self._names[0], *record["words"]])
        tests = (record["test"],) if record["test"] else ()
        if "exit" not in record:
            detail = "it had a closed stream, or no working folder"
            return Draft(name, (Use(key_of(shown), shown, unfit=Cause.NO_FORM, detail=detail),))
        layout = Layout(record["cwd"], self._own)
        layout.add(record["before"])
        use = self._use(record, layout, store)._replace(shown=shown)
        forms = []
        if 0 < len(record["unread"]) <= MOST_BYTES:  # it may have read its input without moving the offset
            stdin = read_content(use.step.stdin) + self._own.blanked_bytes(record["unread"])
            forms.append(use._replace(step=use.step._replace(stdin=stdin)))
        if layout.renaming.names:
            forms.append(self._with_paths_as_text(use, record, layout, store))
        folder = store.blanked(store.fixtures(".", record["folder"]), self._own)
        return Draft(name, (use,), tests=tests, other_forms=tuple((form,) for form in forms), folder=folder)

    def _use(self, record: Record, layout: Layout, store: Store) -> Use:
        stdin, stdout, stderr = record["streams"]
        words, status, renaming = record["words"], record["exit"], layout.renaming
        fixtures = layout.fixtures(record["before"], store)
        step = Step(
            argv=tuple(map(renaming.applied, words)),
            stdin=self._own.blanked_bytes(stdin or b""),
            env=case_env({name: renaming.applied(value) for name, value in record["env"].items()}),
            fixtures=store.blanked(fixtures, self._own),
        )
        anonymous = without_chance_names(renaming)
        contents = store.contents(record["before"], self._own)
        variables = case_env({name: anonymous.applied(value) for name, value in record["env"].items()})
        flags = sorted({flag[0] for word in _before_operands(words) if (flag := _FLAG.match(word))})
        printed = Renaming({**self._places, **renaming.names, record["cwd"]: SANDBOX_FOLDER})
        layout.add({name: copy for name, copy in record["after"].items() if name not in record["before"]})
        changed = _changes(fixtures, layout.fixtures(record["after"], store))
        unfit = None
        if status < 0 and -status not in _CRASHES:
            unfit = Cause.CUT_SHORT
        elif any(len(stream or b"") > MOST_BYTES for stream in record["streams"]):
            unfit = Cause.TOO_LARGE
        sizes = {"input": len(step.stdin), "output": len(stdout or b""), "complaint": len(stderr or b"")}
        return Use(
            key=key_of(list(map(anonymous.applied, words)), step.stdin, variables, contents),
            shown="",
            step=step,
            family=" ".join([self._names[0], *flags]),
            witness=_Printed(
                stdout, stderr, merged=record["merged"], exit=status, files=changed, renamings=(printed, renaming)
            ),
            traits=frozenset({f"exit {status}", *step.argv, *(size_trait(*size) for size in sizes.items())}),
            symbols=tuple(f"flag:{flag}" for flag in flags) if status == 0 else (),
            unfit=unfit,
            doubt=Cause.TOO_LARGE if None in record["before"].values() else Cause.UNFAITHFUL,
        )

    def _with_paths_as_text(self, use: Use, record: Record, layout: Layout, store: Store) -> Use:
        renaming = layout.as_text(record["before"] | record["after"])
        inside = {name: copy for name, copy in record["before"].items() if name not in layout.renaming.names}
        step = use.step._replace(
            argv=tuple(map(renaming.applied, record["words"])),
            fixtures=store.blanked(layout.fixtures(inside, store), self._own),
        )
        assert isinstance(use.witness, _Printed)
        return use._replace(step=step, witness=use.witness._replace(renamings=(renaming,)))


def _names_of(command: Sequence[str]) -> list[str]:
    """What tests would call it: `sort` for `busybox sort`, and `tool.py` or `tool` for `python3 old/tool.py`."""
    first, *others = (Path(word) for word in command if word == command[0] or not word.startswith("-"))
    program = others[0] if others and _LAUNCHER.fullmatch(first.name) else first
    # The tests of `sort.py` may well need the system's own `sort`.
    has_short_name = program.suffix[1:].isalpha() and not find_on_path(program.stem, os.defpath)
    return [program.name, program.stem] if has_short_name else [program.name]


def _before_operands(words: list[str]) -> list[str]:
    return words[: words.index("--")] if "--" in words else words


def _changes(before: Sequence[Fixture], after: Sequence[Fixture]) -> dict[str, Content | None]:
    old, new = ({each.path: each.content for each in files if each.kind == "file"} for files in (before, after))
    return {path: new.get(path) for path in old | new if old.get(path) != new.get(path)}

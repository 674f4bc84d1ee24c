"""The source of a Python module's uses: a recorder in every Python of the tests, and a draft for each test function."""

import json
import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from likewise.core.case import Fixture
from likewise.core.suite import Limits, Program
from likewise.harvest.call_chains import Called, chains_in, uses_of
from likewise.harvest.launchers import install_hook, put_first, write_program
from likewise.harvest.layout import SETTINGS, Renaming, Store, case_env, observed_places
from likewise.harvest.own_paths import OwnPaths
from likewise.harvest.uses import Cause, Draft, Found, Use
from likewise.observe.launch import expand
from likewise.steps.call.renaming import renamed


class Calls:
    """The uses of `module`, which is the side's own or another that its probe can import."""

    def __init__(
        self,
        program: Program,
        root: Path,
        module: str | None,
        variables: Sequence[str],
        secrets: Sequence[str],
        limits: Limits,
    ) -> None:
        assert program.side.python and program.probe
        self._program, self._python, self._probe = program, program.side.python, program.probe
        self._module, self._root, self._most_steps = module or self._python.module, str(root), limits.max_steps
        self._variables, self._secrets = list(variables), list(secrets)
        self._own, self._places = OwnPaths.around(self._root), observed_places(program, root)

    def install(self, scratch: Path, env: dict[str, str]) -> None:
        (scratch / "calls").mkdir()
        (executable, argv), root = self._probe, str(self._program.side.root or self._root)
        folders = list(argv[len(argv) - len(self._python.path) :])
        for name, value in self._program.side.env.items():
            if value is None:
                env.pop(name, None)
            elif not any(f"{{{folder}}}" in value for folder in ("cwd", "home", "tmp")):
                env[name] = expand(value, {"root": root, "path": env.get("PATH", "")})
        if executable != sys.executable or self._python.interpreter:
            line = shlex.join([executable, *argv[1 : argv.index("-B")]])
            for name in ("python", "python3"):
                write_program(scratch / "python" / name, f'#!/bin/sh\nexec {line} "$@"\n')
            put_first(env, "PATH", scratch / "python", os.path.dirname(executable))
        put_first(env, "PYTHONPATH", *folders)
        settings = {
            "module": self._module,
            "default": self._python.module,
            "folders": folders,
            "most_calls": self._most_steps,
            "settings": list(SETTINGS),
            "variables": self._variables,
            "secrets": self._secrets,
            "project": self._root,
            "start": os.getcwd(),
            "store": str(Store(scratch).folder),
            "records": str(scratch / "calls"),
        }
        install_hook(scratch, env, settings)

    def why_unreached(self) -> str:
        title, sentences = self._program.side.title, [f"no public function or class of {self._module} was called."]
        if self._python.requires:
            sentences.append(f"The {title} has its own packages; add those that the tests need, as in --with pytest.")
        elif self._python.interpreter:
            sentences.append(f"The {title} has its own Python, which must have the tests' runner too.")
        sentences.append(
            "The tests may import it by another name, or start Python with -I, -E, -S or a PYTHONPATH of their own,"
            " as tox does: then run their runner directly."
        )
        return " ".join(sentences)

    def collect(self, scratch: Path) -> Found:
        store, calls, origins, secrets = Store(scratch), list[Called](), set[str](), set[tuple[str, str]]()
        for path in (scratch / "calls").iterdir():
            context: dict[str, Any] = {"test": "", "cwd": self._root, "env": {}, "folder": []}
            folders: dict[str, Any] = {}
            for at, record in enumerate(_records_in(path)):
                if "origin" in record:
                    origins.add(record["origin"])
                elif "call" in record:
                    if self._python.encode:  # the probe may give its value another form
                        record.pop("value", None)
                    calls.append(Called(record, context, at))
                else:
                    folders[record["cwd"]] = record.get("folder", folders.get(record["cwd"], []))
                    context = record | {"folder": folders[record["cwd"]]}
                    secrets.update(record["secrets"].items())
        notes = [
            f"the tests imported {origin}, and the {self._program.side.title} is {self._program.module_file};"
            " a use was kept only if both did the same"
            for origin in sorted(origins - {self._program.module_file})
        ]
        return Found(len(calls), list(self._drafts(calls, store)), frozenset(secrets), notes=tuple(notes))

    def _drafts(self, calls: list[Called], store: Store) -> Iterator[Draft]:
        folders: dict[int, tuple[Fixture, ...]] = {}
        for test, chains in chains_in(calls):
            context = max(pair for chain in chains for pair in chain)[1].context
            if id(context["folder"]) not in folders:
                folders[id(context["folder"])] = store.blanked(store.fixtures(".", context["folder"]), self._own)
            file, _, name = test.partition("::")
            title = ".".join([Path(file).stem, *name.split("::")]) if test else self._module
            names_paths = any(call.record.get("named") for chain in chains for _, call in chain)
            draft = Draft(title, (), tests=(test,) if test else (), folder=folders[id(context["folder"])])
            portable = Renaming({self._root: "{root}"}, self._own)
            env = case_env({name: portable.applied(value) for name, value in context["env"].items()})
            with_files = uses_of(chains, env, store, self._places, self._own, as_text=False)
            as_text = uses_of(chains, env, store, self._places, self._own, as_text=True) if names_paths else with_files
            for part, other in zip(self._in_cases(with_files), self._in_cases(as_text), strict=False):
                is_other = [use.step for use in part] != [use.step for use in other]
                yield draft._replace(uses=part, other_forms=(other,) if is_other else ())

    def _in_cases(self, chains: list[list[Use]]) -> list[tuple[Use, ...]]:
        """The uses in the order of their calls, in as many cases as the limit on steps asks for."""
        cases: dict[int, list[Use]] = defaultdict(list)
        detail = f"its objects are used in more than {self._most_steps:,} calls (limits.max_steps)"
        for chain in chains:
            past = [use._replace(unfit=Cause.TOO_LARGE, detail=detail) for use in chain[self._most_steps :]]
            last = max(cases, default=0)
            is_full = cases[last] and len(cases[last]) + len(chain) > self._most_steps
            cases[last + bool(is_full)] += chain[: self._most_steps] + past
        return [tuple(map(self._as_cases_name_it, sorted(uses, key=lambda use: use.turn))) for uses in cases.values()]

    def _as_cases_name_it(self, use: Use) -> Use:
        """The use with the side's `rename` undone, since the tests call the side by its own names."""
        side = self._program.side
        if not (side.rename and use.step.call):
            return use
        undoing = side._replace(rename={own: name for name, own in side.rename.items()})
        return use._replace(step=use.step._replace(call=renamed(use.step.call, undoing)))


def _records_in(path: Path) -> Iterator[dict[str, Any]]:
    with open(path, "rb") as lines:
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))

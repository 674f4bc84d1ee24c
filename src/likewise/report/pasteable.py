"""A line that makes a generated case and runs it, from any folder and in any POSIX shell."""

import json
import os
import re
from pathlib import Path

from likewise.core.case import Call, Case, Fixture, Request, Step
from likewise.core.content import read_content
from likewise.core.suite import Suite
from likewise.core.text import to_text
from likewise.programs.checkout import root_of
from likewise.programs.resolve import anchored
from likewise.report.commands import is_one_program, printf_command, shell_line, try_line
from likewise.storage.case_files import case_as_data


def pasteable(case: Case, suite: Suite) -> str:
    """The line that runs a case in any POSIX shell. Files are made in a new temporary folder."""
    if suite.config or not _suits_try(case):
        return _as_a_suite(case, suite)
    (step,) = case.steps
    step = step._replace(timeout=min(step.timeout, Step().timeout))
    sides, making = (suite.ref, suite.port), [each for fixture in step.fixtures for each in _making(fixture)]
    files = list(dict.fromkeys(fixture.path.split("/")[1] for fixture in step.fixtures))
    if not making:
        return try_line(sides, step, (), contain=suite.contain) or ""
    if any(side.git or side.requires for side in sides):
        return _as_a_suite(case, suite)
    moved = (side._replace(command=tuple(_anywhere(side.command, suite.root))) for side in sides)
    return _in_a_new_folder(*making, try_line(moved, step, files, contain=suite.contain) or "")


def _suits_try(case: Case) -> bool:
    """Whether `likewise try` can be told all of it, once a shell has made its files."""
    step = case.steps[0]
    is_simple = not (case.steps[1:] or step.shell or step.request or any(word.endswith("\n") for word in step.argv))
    is_plain_call = not step.call or step.call == Call(step.call.name, step.call.args)
    modes = {("file", 0o644), ("dir", 0o755)}
    has_plain_files = all(
        (each.kind, each.mode) in modes and re.fullmatch(r"cwd/\w[\w ./]*", each.path) for each in step.fixtures
    )
    return is_simple and is_plain_call and has_plain_files


def _as_a_suite(case: Case, suite: Suite) -> str:
    """The line that makes a suite of one case and runs it, since `try` knows no env or masks."""

    def text(value: object, root: Path = suite.root) -> str:
        return json.dumps(value, ensure_ascii=False).replace("{root}", json.dumps(str(root))[1:-1])

    masks = tuple(mask._replace(declaration=mask.declaration._replace(shared=False)) for mask in case.masks)
    ignores = tuple(rule._replace(declaration=rule.declaration._replace(shared=False)) for rule in case.compare.ignore)
    data = case_as_data(case._replace(masks=masks, compare=case.compare._replace(ignore=ignores)))
    config = 'cases = ["case.json"]\ncontain = true\n' if suite.contain else 'cases = ["case.json"]\n'
    for side in (suite.ref, suite.port):
        root = root_of(side, suite.root)
        config += f"[{side.name}]\n"
        for key, words in {"command": side.command, "probe": side.probe}.items():
            config += f"{key} = {text(_anywhere(words, root))}\n" if words else ""
        if side.serve:
            config += f"serve.command = {text(_anywhere(side.serve.command, root))}\n"
            config += f"serve.ready = {text(side.serve.ready)}\n" if side.serve.ready else ""
            config += f"serve.timeout = {side.serve.timeout:g}\n" if side.serve.timeout else ""
            if isinstance(reset := side.serve.reset, Request):
                config += f"serve.reset = {text(reset.line)}\n"
            elif reset:
                config += f"serve.reset.command = {text(_anywhere(reset, root))}\n"
        if side.python and side.module:
            folders = [os.path.normpath(root / each.replace("{root}", ".")) for each in side.python.path]
            folders += [str(suite.root)] if side.python.encode and folders else []
            config += f"python.module = {text(side.module)}\n" + (f"python.path = {text(folders)}\n" if folders else "")
            config += f"python.encode = {text(side.python.encode)}\n" if side.python.encode else ""
        if side.node:
            places = (root / side.module.replace("{root}", "."), root / "node_modules" / side.module)
            config += f"node.module = {text(next((str(each) for each in places if each.exists()), side.module))}\n"
            config += f"node.names = {text(side.node.names)}\n" if side.node.names else ""
        if side.rename:
            config += "rename = {" + ", ".join(f"{text(old)} = {text(new)}" for old, new in side.rename.items()) + "}\n"
        if side.python and side.requires:
            requires = [" ".join(anchored(word, root) for word in each.split(" ")) for each in side.requires]
            config += f"python.requires = {text(requires)}\n"
        if side.python and side.python.interpreter:
            config += f"python.interpreter = {text([anchored(word, suite.root) for word in side.python.interpreter])}\n"
        if side.argv0 is not None:
            config += f"argv0 = {text(side.argv0)}\n"
        if side.env:
            config += (
                "env = {" + ", ".join(f"{text(name)} = {text(value, root)}" for name, value in side.env.items()) + "}\n"
            )
    if postgres := suite.postgres:  # without its url, which may hold a password: a private server will do
        in_its_folder = ["/bin/sh", "-c", f'cd {shell_line([str(suite.root)])} && exec "$@"', "sh", *postgres.command]
        setup = str(suite.root / postgres.file) if postgres.file else postgres.command and in_its_folder
        config += "[postgres]\n" + (f"setup = {text(setup)}\n" if setup else "")
        config += "".join(f"env.{text(name)} = {text(value)}\n" for name, value in postgres.env.items())
    run = "likewise run --allow-same" if is_one_program(suite.ref, suite.port) else "likewise run"
    making = [f"{printf_command(config)} >likewise.toml", f"{printf_command(text({'cases': [data]}))} >case.json"]
    return _in_a_new_folder(*making, run)


def _in_a_new_folder(*commands: str) -> str:
    return "(" + " && ".join(['cd "$(mktemp -d)"', *dict.fromkeys(commands)]) + ")"


def _anywhere(command: tuple[str, ...], root: Path) -> list[str]:
    """A side's command, for use from another folder."""
    words = [word.replace("{root}", str(root)) for word in command]
    for at, word in enumerate(words):
        path = os.path.join(root, word)
        if os.path.exists(path) if "/" in word else at and os.path.isfile(path):
            words[at] = os.path.normpath(path)
    return words


def _making(fixture: Fixture) -> list[str]:
    path = fixture.path.removeprefix("cwd/")
    if fixture.kind == "dir":
        return [f"mkdir -p {shell_line([path])}"]
    writing = f"{printf_command(to_text(read_content(fixture.content)))} >{shell_line([path])}"
    return [f"mkdir -p {shell_line([os.path.dirname(path)])}", writing] if "/" in path else [writing]

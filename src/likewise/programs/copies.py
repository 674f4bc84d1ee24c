"""Seeing through copies: a checkout that equals the working tree, and an environment that equals the other side's."""

from likewise.core.suite import Command, Program, Suite
from likewise.programs.checkout import equals_working_tree


def without_copies(ref: Program, port: Program, suite: Suite) -> tuple[Program, Program]:
    """Both programs, with each path into a mere copy leading to its original. They are for comparing, not running."""
    if ref.checkout or port.checkout:
        ref, port = _with_root(ref, suite), _with_root(port, suite)
    if ref.environment and port.environment:
        if _runs_on(ref) == _runs_on(port):
            ref = _moved(ref, ref.environment.folder, port.environment.folder)
            ref, port = (_as_written(each, "PATH") for each in (ref, port))
        else:  # one file in two environments is two programs
            ref = ref._replace(module_file="", probe=None if ref.side.python and ref.side.python.module else ref.probe)
    if bool(ref.checkout) != bool(port.checkout) and ref.side.build == port.side.build:
        checkout = ref.checkout or port.checkout
        assert checkout
        if equals_working_tree(checkout):
            ref, port = (_as_written(each, "PYTHONPATH") for each in (ref, port))
            ref, port = (_moved(each, str(checkout.top), str(checkout.repository)) for each in (ref, port))
    return ref, port


def _runs_on(program: Program) -> tuple[object, ...]:
    assert program.environment and program.side.python
    options = [word for word in program.side.python.interpreter if word.startswith("-")]
    return program.environment.build, program.environment.contents, options


def _moved(program: Program, old: str, new: str) -> Program:
    def moved(text: str) -> str:
        return text.replace(old, new)

    command, probe, server = (
        each and Command(moved(each.executable), tuple(map(moved, each.argv)))
        for each in (program.command, program.probe, program.server)
    )
    side = program.side._replace(env={name: value and moved(value) for name, value in program.side.env.items()})
    return program._replace(
        side=side, command=command, probe=probe, server=server, module_file=moved(program.module_file)
    )


def _as_written(program: Program, variable: str) -> Program:
    side = program.side
    return program._replace(side=side._replace(env=side.env | {variable: side.as_written.env.get(variable)}))


def _with_root(program: Program, suite: Suite) -> Program:
    """The program with its root among its variables, if one of those or of a case's leads there."""
    side = program.side
    envs = [side.env, *(step.env for case in suite.cases for step in case.steps)]
    if not any("{root}" in value for env in envs for value in env.values() if value):
        return program
    return program._replace(side=side._replace(env=side.env | {"{root}": str(side.root or suite.root)}))

"""Mutating a whole case: one of its steps by that kind's mutator, or the input, files and stubs that any step has."""

import re
from collections.abc import Iterator
from typing import Any

from likewise.core.case import Case, Comparator, HttpReply, Step, StubReply
from likewise.core.content import Content
from likewise.core.text import to_bytes, to_text
from likewise.explore.mutation.features import AWKWARD_DATA, features_of_data, plainer_data
from likewise.explore.mutation.mutator import Mutator
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.table import mutator_of
from likewise.explore.mutation.text import awkward_texts, mutated_text
from likewise.explore.mutation.trees import awkward_trees, with_fixtures

_AWKWARD_BYTES = (b"\0", b"\xff", b"\xc3", b"\r", b"\xef\xbb\xbf", b"\n\n")
_FAILING = {"stubs": (StubReply(stderr=b"failed\n", exit=1),), "http_stubs": (HttpReply(status=500, body=b"failed\n"),)}
_LARGEST = 200_000


def with_step(case: Case, at: int, **fields: Any) -> Case:
    """The case with these fields changed in one step."""
    return _with(case, at, case.steps[at]._replace(**fields))


def mutable_steps(case: Case) -> list[tuple[int, Step, Mutator]]:
    """The steps that each side does for itself and that have a mutator, each with its number."""
    return [(at, step, mutator) for at, step in enumerate(case.steps) if not step.by and (mutator := mutator_of(step))]


def subject_of(case: Case) -> str:
    """What its last step exercises: a function's name, and nothing for a command or a request."""
    return next((mutator.subject(step) for _, step, mutator in reversed(mutable_steps(case))), "")


def can_share_a_run(case: Case) -> bool:
    return len(case.steps) == 1 and any(mutator.can_share_a_run(step) for _, step, mutator in mutable_steps(case))


def data_of(case: Case) -> list[str]:
    """The case's input and files, as text. Large ones are left out, and never changed."""
    contents = (content for step in case.steps for content in _contents(step).values())
    return [to_text(content) for content in contents]


def texts_of(case: Case) -> list[str]:
    """The texts that its steps hand the side, such as arguments."""
    return [text for _, step, mutator in mutable_steps(case) for text in mutator.texts(step)]


def mutated_case(case: Case, supply: Supply) -> Case:
    """The case with one change. `supply.others` may be of any kind."""
    chance = supply.chance
    at, step, mutator = chance.choice(mutable_steps(case))
    contents, luck = _contents(step), chance.random()
    if contents and luck < (0.25 if mutator.texts(step) else 0.8):
        name = chance.choice(list(contents))
        others = [to_text(content) for other in supply.others for content in _contents(other).values()]
        return _with(case, at, _with_content(step, name, _mutated_content(contents[name], supply, others)))
    if luck > 0.95 and (trees := list(awkward_trees(step))):
        return _with(case, at, chance.choice(trees))
    alike = [
        other
        for other in supply.others
        if mutator_of(other) is mutator and mutator.subject(other) == mutator.subject(step)
    ]
    return mutator.mutated_within(case, at, supply._replace(others=alike))


def situations_of(case: Case) -> Iterator[tuple[str, Case]]:
    """The case with each stub failing in turn, and with its last step in awkward surroundings."""
    for field, replies in _FAILING.items():
        for name in dict.fromkeys(name for step in case.steps for name in getattr(step, field)):
            failing = case
            for at, step in enumerate(case.steps):
                if name in (stubs := getattr(step, field)):
                    failing = with_step(failing, at, **{field: stubs | {name: replies}})
            yield f"with {name} failing", failing
    for at, step, mutator in mutable_steps(case)[-1:]:
        # A terminal reshapes the output, and then the rules that were written for it no longer fit.
        is_plain = not case.rules and case.compare_of(step).stdout == Comparator()
        fitting = ((name, each) for name, each in mutator.situations(step) if is_plain or each.mode == step.mode)
        yield from ((name, _with(case, at, changed)) for name, changed in fitting)


def awkward_cases(case: Case) -> Iterator[Case]:
    """The case with each text of its last step made awkward in each way, and then that step's input or first file."""
    for at, step, mutator in mutable_steps(case)[-1:]:
        yield from (_with(case, at, each) for each in mutator.awkward(step))
        for name, content in list(_contents(step).items())[:1]:
            text, end = to_text(content).removesuffix("\n"), "\n" if content.endswith(b"\n") else ""
            yield from (
                _with(case, at, _with_content(step, name, to_bytes(each + end))) for each in awkward_texts(text)
            )


def trees_of(case: Case) -> list[Case]:
    """The case with each awkward thing where its last step names a path."""
    return [_with(case, at, tree) for at, step, _ in mutable_steps(case)[-1:] for tree in awkward_trees(step)]


def smaller_cases(case: Case) -> Iterator[Case]:
    """The case with plainer input or files, or with one step smaller inside."""
    for at, step, mutator in mutable_steps(case):
        for name, content in _contents(step).items():
            ended = [content + b"\n"] if content[-1:] not in (b"", b"\n") else []
            for plainer in (*map(to_bytes, plainer_data(to_text(content))), *ended):
                yield _with(case, at, _with_content(step, name, plainer))
        yield from (_with(case, at, smaller) for smaller in mutator.smaller(step) if smaller != step)


def features_of(case: Case) -> frozenset[str]:
    features = {feature for _, step, mutator in mutable_steps(case) for feature in mutator.features(step)}
    for text in data_of(case):
        features |= features_of_data(text) | ({AWKWARD_DATA + "no final newline"} if text[-1] != "\n" else set())
    for fixture in (fixture for step in case.steps for fixture in step.fixtures):
        if fixture.kind == "link" or fixture.mode != (0o755 if fixture.kind == "dir" else 0o644):
            features.add("a link" if fixture.kind == "link" else f"mode {fixture.mode:o}")
        features |= {f"a name with {sign!r}" for sign in re.findall(r"(?a)[^\w./]|/\.", fixture.path)[:1]}
    return frozenset(features)


def _with(case: Case, at: int, step: Step) -> Case:
    return case._replace(steps=(*case.steps[:at], step, *case.steps[at + 1 :]))


def _contents(step: Step) -> dict[str, bytes]:
    """The step's stdin, under no name, and its files, under their paths."""
    contents: dict[str, Content] = {"": step.stdin}
    contents |= {fixture.path: fixture.content for fixture in step.fixtures if fixture.kind == "file"}
    return {name: data for name, data in contents.items() if isinstance(data, bytes) and 0 < len(data) <= _LARGEST}


def _with_content(step: Step, name: str, content: bytes) -> Step:
    if not name:
        return step._replace(stdin=content)
    return with_fixtures(step, *(each._replace(content=content) for each in step.fixtures if each.path == name))


def _mutated_content(content: bytes, supply: Supply, others: list[str]) -> bytes:
    chance, luck = supply.chance, supply.chance.random()
    at = chance.randrange(len(content))
    if luck < 0.1:
        new = chance.choice([*_AWKWARD_BYTES, bytes([content[at] ^ 1 << chance.randrange(8)])])
        return content[:at] + new + content[at + chance.randrange(2) :]
    if luck < 0.15:
        return chance.choice([content[:at], content[:-1], content * 2])
    text = mutated_text(to_text(content).removesuffix("\n"), supply, others)
    return to_bytes(text + "\n" if content.endswith(b"\n") else text)

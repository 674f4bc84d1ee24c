"""A step kind and a channel that the source knows nothing of, from the case file to the verdict."""

import os
import pickle
import sys
import traceback
from collections import namedtuple

import pytest
from support import sh, write_files

from likewise.core.case import Compare, Step
from likewise.core.channel import Channel
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.step_kind import StepKind, Tables
from likewise.core.suite import Command, Program
from likewise.core.verdict import Difference
from likewise.judge.verdict import judge
from likewise.observe import side as observing
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.suite.cases import defaults, steps
from likewise.suite.load import load_suite
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.shapes import FLAG, Field
from likewise.suite.schema.values import TEXT
from likewise.table import TABLES


def with_field(record, name, default):
    """The record with one more field: all that a new kind or channel asks of the core."""
    fields = namedtuple(record.__name__, [*record._fields, name], defaults=[*record._field_defaults.values(), default])
    fields.__module__, fields.__qualname__ = __name__, f"Toy{record.__name__}"
    for key, value in vars(record).items():
        if isinstance(value, property):
            setattr(fields, key, value)
    return fields


ToyStep = with_field(Step, "greet", None)
ToyCompare = with_field(Compare, "note", True)
ToyObservation = with_field(Observation, "note", b"")


class Greetings:
    def __init__(self, run):
        self._run = run

    def run(self, step):
        launch = self._run.launch(step, self._run.doer(step).command)
        self._run.supervisor.run(launch, f"hello, {step.greet}\n".encode(), step.timeout)

    def end(self):
        pass

    def close(self):
        return None


class GreetKind(StepKind):
    name, actions, channels = "greeting", ("greet",), ("stdout", "exit")

    def keys(self):
        return {"greet": (TEXT, "Who is greeted.")}

    def build(self, settings, each, sources):
        return {"greet": settings.values["greet"]}

    def owns(self, step):
        return step.greet is not None

    def missing_keys(self, side):
        return None

    def driver(self, run):
        return Greetings(run)


class Note(Channel):
    """What a side leaves in the file `note` of its temporary folder."""

    name, masks = "note", ("note",)

    def keys(self, comparators):
        return {"note": Field(FLAG, "Whether the note is compared.")}

    def collect(self, run, seen):
        with open(f"{run.workspace.tmp}/note", "rb") as file:
            return seen._replace(note=file.read())

    def items(self, seen):
        return [seen.note]

    def with_items(self, seen, items):
        return seen._replace(note=items[0])

    def mapped(self, item, texts):
        return texts.content(item, self.masks)

    def differences(self, comparison, ref, port):
        return [Difference("note", ref=ref[0], port=port[0])] if ref != port else []

    def pinned(self, comparison, items):
        return items


TOYS = Tables((*TABLES.kinds, GreetKind()), (*TABLES.channels, Note()))


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "Step", ToyStep)
    monkeypatch.setattr(observing, "Observation", ToyObservation)
    monkeypatch.setattr(defaults.Settings.__new__, "__defaults__", ({}, {}, ToyCompare(), (), {}))
    sides = {name: sh(f'cat; echo "$PWD {number}" >"$TMPDIR/note"') for name, number in (("ref", 1), ("port", 2))}
    write_files(tmp_path, {"likewise.toml": 'ref.command = "./ref"\nport.command = "./port"\n', **sides})

    def run(cases):
        write_files(tmp_path, {"cases/a.yaml": f"cases:\n{cases}"})
        return load_suite(tmp_path / "likewise.toml", CaseKeys(TOYS, {"bytes": ()}))

    return run


def observed(suite):
    """Both sides' runs of each case. A workspace takes over its process, so a child makes them."""
    path = suite.root / "runs"
    if not (child := os.fork()):
        try:
            workspace, setup = Workspace(f"{suite.root}.workspace"), Setup(TOYS, str(suite.root), os.defpath)
            tools = {side.name: str(suite.root / side.name) for side in (suite.ref, suite.port)}
            programs = [Program(getattr(suite, name), Command(tool, (tool,))) for name, tool in tools.items()]
            runs = [[observing.observe(workspace, setup, one, case) for one in programs] for case in suite.cases]
            path.write_bytes(pickle.dumps(runs))
        except Exception:
            traceback.print_exc(file=sys.stderr)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return pickle.loads(path.read_bytes())


def test_a_new_kind_and_a_new_channel_are_loaded_observed_and_judged(load):
    suite = load(
        """
        - {id: plain, greet: you}
        - {id: masked, greet: you, normalize: [{on: [note], pattern: '[12]$', why: a serial number}]}
        - {id: left out, steps: [{argv: []}, {greet: you}], compare: {note: false}}
        """
    )
    runs = observed(suite)
    assert (runs[0][0].steps[0].stdout, runs[0][0].note) == (b"hello, you\n", b"<sandbox>/cwd 1\n")
    assert [step.stdout for step in runs[2][1].steps] == [b"", b"hello, you\n"]
    plain, masked, off = (judge(TOYS, case, [ref], [port]) for case, (ref, port) in zip(suite.cases, runs, strict=True))
    assert [verdict.status for verdict in (plain, masked, off)] == ["differs", "same", "same"]
    assert [(each.channel, each.port) for each in plain.differences] == [("note", b"<sandbox>/cwd 2\n")]
    assert plain.pin


def test_the_loader_holds_a_new_kind_to_its_keys_and_channels(load):
    off = "stdout: false, exit: false, files: false, databases: false, note: false"
    with pytest.raises(LikewiseError) as caught:
        load(f"- {{id: a, greet: you, stdin: x}}\n- {{id: b, greet: you, compare: {{{off}}}}}")
    first, second = caught.value.problems
    assert "a greeting takes no stdin" in first
    assert "nothing would be compared" in second

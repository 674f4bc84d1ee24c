"""Values, steps and effects of the built-in probe, through whole runs."""

import itertools
import json
import textwrap
from pathlib import Path

import pytest

SIDES = "".join(f'[{side}]\npython = {{ module = "m", path = ["{side}"] }}\n' for side in ("ref", "port"))
TOO_OLD = sorted(Path.home().glob(".pyenv/versions/[23].[67].*/bin/python"))


def run(project, source, cases, config=SIDES):
    """Each case's verdict by its id. In the source, `NEW` is 0 in the reference and 1 in the port."""
    files = {f"{side}/m.py": f"NEW = {new}\n{textwrap.dedent(source)}" for new, side in enumerate(("ref", "port"))}
    project.write({**files, "likewise.toml": config}).cases([{"id": name, **case} for name, case in cases.items()])
    return {case["id"]: case for case in project.verdicts()}


def test_steps_and_kept_objects(project):
    source = """
        RATE = 1 + NEW
        class Account:
            def __init__(self, balance=100): self.balance, self._reads, self.notify = balance, 0, print
        class Odd:
            broken = property(lambda self: [].pop() if NEW else self.absent)
        def pay(account): account.balance -= RATE
        def look(account): account._reads += NEW; return account.balance
        async def pages(): yield 1; yield NEW
        def fill(buffer): buffer.write(str(NEW))
    """
    made, ref = {"call": "Account", "keep": "a"}, [{"$ref": "a"}]
    found = run(
        project,
        source,
        {
            "constant": {"get": "RATE"},
            "property": {"steps": [{"call": "Odd", "keep": "a"}, {"get": "a.broken"}]},
            "kept": {"steps": [{"get": "math:pi", "keep": "pi"}, {"call": "math:cos", "args": [{"$ref": "pi"}]}]},
            "changed": {"steps": [made, {"call": "pay", "args": ref}]},
            "ignored": {
                "steps": [made, {"call": "pay", "args": ref}],
                "compare": {"ignore": [{"json": "$..balance", "why": "it is rounded"}]},
            },
            "privately": {"steps": [made, {"call": "look", "args": ref}]},
            "built": {"call": "look", "args": [{"$call": "Account", "args": [5]}]},
            "written": {"call": "fill", "args": [{"$call": "io:StringIO"}]},
            "asynchronous": {"call": "pages"},
            "absent": {"get": "RAET"},
            "elsewhere": {"call": "absent.sub:f"},
        },
    )
    by_status = {status: {name for name in found if found[name]["status"] == status} for status in ("same", "error")}
    assert by_status == {"same": {"kept", "ignored", "privately", "built"}, "error": {"absent", "elsewhere"}}
    assert "pay: the kept objects differ at $.a" in json.dumps(found["changed"])
    assert "AttributeError" in json.dumps(found["property"])


def test_effects_are_noted_and_judged_on_request(project):
    source = """
        import copy, pickle, warnings
        class Bad(*[Exception if NEW else ValueError]): pass
        class Box:
            def __init__(self): self.size, self._cache = 1, NEW
        def old(): warnings.warn("old", DeprecationWarning) if NEW else None
        def fail(): raise Bad("x")
        def keys(): return [{"b": 1, "a": 2} if NEW else {"a": 2, "b": 1}]
        def shown(): warnings.warn("old", DeprecationWarning, stacklevel=2) if NEW else None
        def silenced():
            with warnings.catch_warnings(action="ignore"): old()
        def copied():
            for _, text, category, _, _ in [*warnings.filters, *pickle.loads(pickle.dumps(warnings.filters))]:
                warnings.filterwarnings("ignore", getattr(text, "pattern", ""), category)
    """
    effects = {"warnings": "old", "exceptions": "fail", "order": "keys", "private": "Box"}
    cases = {name: {"call": call, "compare": {"effects": [name]}} for name, call in effects.items()}
    cases |= {call: {"call": call} for call in effects.values()}
    cases |= {call: {"call": call, "compare": {"effects": True}} for call in ("shown", "silenced", "copied")}
    found = run(project, source, cases)
    for name, call in effects.items():
        assert [each["channel"] for each in found[name]["differences"]] == ["effects"]
        assert found[call]["status"] == "same"
        assert name in json.dumps({**found[call], "id": ""})
    assert [each["channel"] for each in found["shown"]["differences"]] == ["stderr"]
    assert "+DeprecationWarning: old" in json.dumps(found["shown"])
    assert found["silenced"]["status"] == found["copied"]["status"] == "same"
    assert '{"value": null}' in project.likewise("show", "copied").stdout


def test_the_user_has_the_first_say(project):
    hook = "def encode(value):\n    if callable(value): return value.__name__\n    if value == 7: raise KeyError"
    config = SIDES.replace("path =", 'encode = "forms:encode", path =')
    cases = {name: {"call": name} for name in ("f", "g", "h")}
    source = "def f(): return [len]\ndef g(): return NEW\ndef h(): return 7"
    found = run(project.write({"forms.py": hook}), source, cases, config)
    assert [case["status"] for case in found.values()] == ["same", "differs", "error"]
    before = project.json("run")["sides"]["ref"]["fingerprint"]
    assert project.write({"forms.py": hook + "(1)"}).json("run")["sides"]["ref"]["fingerprint"] != before
    assert "python.encode cannot be used: nothing is named encode" in project.write({"forms.py": ""}).refusal("run")


def test_steps_after_a_fault_of_the_port_are_compared(project):
    source = """
        import os
        if not NEW: lost = gone = int
        def number(): return NEW
        def die(): os._exit(3) if NEW else None
    """
    lost, number = {"call": "lost"}, {"call": "number"}
    steps = {"on": [lost, number], "twice": [lost, {"call": "gone"}], "dies": [lost, {"call": "die"}]}
    steps["kept"] = [{**lost, "keep": "it"}, number]
    found = run(project, source, {name: {"steps": each} for name, each in steps.items()})
    at = {name: sorted(each["step"] for each in case["differences"]) for name, case in found.items()}
    assert at == {"on": [0, 1], "twice": [0, 1], "dies": [0, 1], "kept": [0]}
    assert "1 later step did not run" in json.dumps(found["kept"])


@pytest.mark.skipif(not TOO_OLD, reason="pyenv has no Python 2.7, 3.6 or 3.7")
def test_a_python_that_is_too_old_is_told_so(project):
    project.write({"ref/m.py": "f = int", "port/m.py": "f = int"}).cases([{"call": "f"}])
    for python, more in itertools.product(TOO_OLD, ["", ', requires = ["six"]']):
        project.write({"likewise.toml": SIDES.replace('["port"]', f'["port"], interpreter = "{python}"{more}')})
        assert f"the port runs on Python {python.parts[-3]}, and `python` needs 3.8" in project.refusal("run")


def test_a_step_s_tolerance_that_meets_no_number_is_warned_of(project):
    def steps(name, tolerance):
        return {"id": name, "steps": [{"call": "number"}, {"call": name, "compare": {"tolerance": {"abs": tolerance}}}]}

    files = {f"{side}/m.py": "number, text = lambda: 1.5, lambda: '1.5'" for side in ("ref", "port")}
    project.write({**files, "likewise.toml": SIDES}).cases([steps("number", 1), steps("text", 2)])
    (warning,) = project.json("run")["warnings"]
    assert "the tolerance applied to nothing" in warning
    assert warning.endswith("(text)")

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from likewise.steps import call

PROBE = Path(call.__file__).with_name("python_probe.py")
OLDEST = [str(path) for path in Path.home().glob(".pyenv/versions/3.8.*/bin/python")][:1]
MODULE = """
import dataclasses, enum, functools, math, os, sys, time
from collections import *
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
Colour = enum.IntEnum("Colour", "RED")
Point, Flipped = namedtuple("Point", "x y"), namedtuple("Point", "y x")
Add, Sub = (dataclasses.make_dataclass(name, ["x"]) for name in ("Add", "Sub"))
class Text(str):
    def __str__(self): return "other"
def noted(note):
    text = Text("a"); text.note = note; return text
def value(source): return eval(source)
def echo(it): return it
def spoil(items): items[0] = True; raise KeyError
async def later(): return 1
def bare(*args, **kwargs): return echo(*args, **kwargs)
@functools.wraps(echo)
def injected(): return echo(1)
"""


@pytest.fixture(params=[sys.executable, *OLDEST])
def ask(request, tmp_path):
    def ask(*calls, module="m"):
        (tmp_path / f"{module}.py").write_text(MODULE)
        lines = "".join(json.dumps({"protocol": 1, "call": name, "args": args}) + "\n" for name, *args in calls)
        env = {**os.environ, "LIKEWISE_REPLY": str(tmp_path / "replies")}
        subprocess.run(
            [request.param, "-B", PROBE, "serve", module, tmp_path], input=lines.encode(), env=env, check=True
        )
        return (tmp_path / "replies").read_text().splitlines()

    return ask


def test_different_values_get_different_forms(ask):
    sources = """1; 1.0; True; '1'; Colour.RED; Decimal(1); Decimal('1.0'); 0.0; -0.0; 10**5000; 10**5000 + 1; math.nan
        math.inf; 'a'; Text('a'); Text('b'); noted(1); noted(2); b'a'
        bytearray(b'a'); Path('a'); '\\ud83d'; '\\\\ud83d'
        [1, 2]; (1, 2); {1, 2}; frozenset({1, 2}); deque([1, 2]); Point(1, 2); Flipped(1, 2); {'$tuple': [1, 2]}; {1: 2}
        {'1': 2}; {'x': 1}; Add(1); Sub(1); Counter(x=1); defaultdict(int, x=1); OrderedDict(a=1, b=2); range(2); 1j
        OrderedDict(b=2, a=1); date(2020, 1, 1); datetime(2020, 1, 1); datetime(2020, 1, 1, fold=1); timedelta(1)
        datetime(2020, 1, 1, tzinfo=timezone.utc); time.gmtime(0); time.struct_time(tuple(time.gmtime(0)))"""
    replies = ask(*(("value", source.strip()) for source in sources.replace("\n", ";").split(";")))
    assert [reply for reply in replies if not reply.startswith('{"value"')] == []
    assert len(set(replies)) == len(replies) == 49


def test_order_of_insertion_does_not_show(ask):
    first, second = ask(("value", "{0, 8}, {1: 0, 2: 0}"), ("value", "{8, 0}, {2: 0, 1: 0}"))
    assert second.startswith(first[:-1] + ', "effects": {"order":')


def test_forms_travel_both_ways(ask):
    forms = [{"$tuple": [{"$set": [1]}]}, {"$bytes": "aGk="}, {"$float": "-Infinity"}, {"$decimal": "1.50"}]
    forms += [{"$datetime": text} for text in ("2020-01-01", "12:00:00", "2020-01-01T12:00:00+01:00")]
    forms += [{"$dict": [["$a", 1]]}, {"$object": {"x": 1}}, {"$object": {"$class": "Add", "x": 1}}]
    assert json.loads(ask(("echo", forms))[0]) == {"value": forms}


def test_what_cannot_be_called_or_reported_is_a_fault(ask):
    calls = [("value", source) for source in ("echo", "object()", "sys.stdin", "'\\ud83d' + '\\ude00'")]
    calls += [("absent",), ("math.pi",), ("echo",), ("bare", 1, 2), ("math.log",), ("math.sqrt", 1, 2)]
    calls += [("echo", form) for form in ({"$ref": "x"}, {"$nope": 1}, {"$bytes": "!"}, {"$set": [[]]})]
    assert [list(json.loads(reply)) for reply in ask(*calls)] == [["fault"]] * len(calls)


def test_what_the_function_does_is_a_result(ask):
    calls = [("value", "echo()"), ("math.log", "x"), ("sys.exit", 3), ("spoil", [1])]
    *raised, read, awaited, injected = map(
        json.loads, ask(*calls, ("value", "os.read(0, 9)"), ("later",), ("injected",))
    )
    assert [reply["error"]["type"] for reply in raised] == ["TypeError", "TypeError", "SystemExit", "KeyError"]
    assert json.dumps(raised[-1]["args"]) == "[[true]]"
    assert [read, awaited, injected] == [{"value": {"$bytes": ""}}, {"value": 1}, {"value": 1}]


def test_a_module_may_be_named_like_one_that_the_probe_uses(ask):
    assert ask(("echo", 1), module="base64") == ['{"value": 1}']

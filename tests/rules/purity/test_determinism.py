import datetime
import functools
import itertools
import math
import os
import random
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from random import choice
from time import time as now

import pytest

from likewise.core.errors import LikewiseError
from likewise.rules.canonical import canonicalize
from likewise.rules.purity.determinism import assert_deterministic, inspect_forbidden

COLOURS = frozenset({"red", "green"})
HALF = 0.5
TABLE = {"now": lambda: now()}


def kinds(fn):
    return {finding.kind for finding in inspect_forbidden(fn)}


def imports_locally():
    from time import time as t

    return t()


def imports_a_module():
    import asyncio as loop

    return loop.get_event_loop()


async def waits():
    pass


def loops(items):
    unique = set(items)
    for item in unique - {1}:
        yield item + 1


def annotated(items: set[str]):
    return ",".join(items)


def decorate(fn):
    def wrapper():
        return fn()

    return wrapper


@decorate
def decorated():
    return now()


@functools.cache
def cached():
    return now()


def closing_over(clock):
    return lambda: clock()


@dataclass
class Stamper:
    offset: int = 0

    def __call__(self):
        return self.stamp()

    def stamp(self):
        return now()

    def plain(self):
        return self.offset


CAUGHT = {
    "clock": [
        *(imports_locally, decorated, cached, closing_over(time.monotonic), functools.partial(imports_locally)),
        *(Stamper, Stamper(), Stamper().stamp, lambda: Stamper().stamp(), lambda: imports_locally()),
        *(lambda: datetime.datetime.now(), lambda time=time: time.time(), lambda key: TABLE[key]()),
    ],
    "randomness": [lambda: random.random(), lambda x: choice(x), lambda: os.urandom(1), lambda x: hash(x)],
    "io": [lambda: print(), lambda: os.environ["A"], lambda: sys.stdin.read(), lambda x: (Path(x) / "a").exists()],
    "threads": [lambda: threading.Thread()],
    "async": [waits, imports_a_module],
    "float": [lambda: 1.5, lambda x: x / 2, lambda x: float(x), lambda x: math.sqrt(x), lambda x: x * HALF],
    "set-iteration": [
        *(loops, annotated, lambda: list(COLOURS), lambda x: [y + 1 for y in {x}], lambda x: set(x).pop()),
        *(lambda a, b: [*(a.keys() - b)], lambda: f"{COLOURS}"),
    ],
}


@pytest.mark.parametrize(("kind", "fn"), [(kind, fn) for kind, fns in CAUGHT.items() for fn in fns])
def test_each_kind_is_caught(kind, fn):
    assert kinds(fn) == {kind}


def shadows(x: float):
    time = x
    return time.time(), isinstance(x, float), shadows


@pytest.mark.parametrize(
    "fn",
    [
        *(shadows, Stamper().plain, canonicalize, lambda: Stamper(1), lambda now: now(), lambda x: x // 2),
        *(lambda: sorted(COLOURS), lambda x: x in COLOURS, lambda: any(x for x in COLOURS), lambda: len(COLOURS)),
        *(lambda x: math.isqrt(x), lambda: datetime.date(2000, 1, 1), lambda x: os.path.join(x, "a")),
        lambda x: [now() for now in x],
    ],
)
def test_look_alikes_are_left_alone(fn):
    assert inspect_forbidden(fn) == []


def test_a_finding_has_its_place():
    assert inspect_forbidden(imports_locally) == [("clock", imports_locally.__code__.co_firstlineno + 3, "t", __file__)]


def test_lambdas_on_one_line_are_told_apart():
    assert [kinds(fn) for fn in (lambda: 1, lambda: 1.0, lambda: lambda: now())] == [set(), {"float"}, {"clock"}]


@pytest.mark.parametrize("fn", [len, time.time, dict, eval("lambda: 1")])
def test_no_source_is_an_error(fn):
    with pytest.raises(LikewiseError, match="source"):
        inspect_forbidden(fn)


def test_each_run_has_its_own_arguments():
    items = [1, 2]
    assert assert_deterministic(lambda given: given.pop(), [items]) == 2
    assert items == [1, 2]


def test_assertion_fails_on_a_finding_or_a_difference():
    with pytest.raises(AssertionError, match="clock: t"):
        assert_deterministic(imports_locally, ())
    values, log = itertools.cycle([1, True]), []
    for fn in (lambda: {"a": [next(values)]}, lambda: log.append(1) or log):
        with pytest.raises(AssertionError, match="run 2 gave"):
            assert_deterministic(fn, ())


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated lazily only since Python 3.14")
def test_annotations_may_name_what_is_not_imported():
    def tags(value: Unimported) -> set[Unimported]:  # noqa: F821
        return {value}

    class Listing:
        first: Unimported  # noqa: F821

        def listed(self):
            return list(tags(self.first))

    assert kinds(Listing) == {"set-iteration"}

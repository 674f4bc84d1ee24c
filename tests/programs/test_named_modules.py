"""Modules that only a case's `module:name` imports."""

import pytest
from support import need, write_files

from likewise.core.errors import LikewiseError
from likewise.programs.prepare import find_programs
from likewise.run.cluster.messages import packed_order, unpacked
from likewise.run.guards.programs import require_distinct

PACKAGES = {f"{side}/{name}.py": "rate = int" for side in ("old", "new") for name in ("__init__", "tax")}
OLD, NEW = (f'python = {{ module = "{name}", path = ["."] }}' for name in ("old", "new"))


@pytest.mark.parametrize(
    ("side", "case", "file"),
    [
        (OLD, "call: 'extra:f'", "extra.py"),
        (OLD, "call: rate, args: [{$call: 'extra:f'}]", "extra.py"),
        ('node = { module = "./main.js" }', "call: './extra.js:f'", "extra.js"),
    ],
)
def test_the_runtime_follows_a_named_module(configured, folder, pool, side, case, file):
    need("node")
    write_files(folder, {**PACKAGES, "main.js": "", file: ""})
    suite = configured(side, NEW, case)
    (before,) = find_programs([suite.ref], suite, pool)
    write_files(folder, {file: "1"})
    (after,) = find_programs([suite.ref], suite, pool)
    assert (before.fingerprint == after.fingerprint, before.runtime == after.runtime) == (True, False)


def test_a_case_that_calls_one_side_twice_is_refused(configured, folder, pool):
    def check(port, case):
        suite = configured(OLD, port, case)
        require_distinct(*find_programs([suite.ref, suite.port], suite, pool), suite)

    write_files(folder, PACKAGES)
    for case in ("call: 'old.tax:rate'", "steps: [{call: 'new:rate', keep: n}, {get: n.real}]"):
        with pytest.raises(LikewiseError, match="both call one side's own module in the case a"):
            check(NEW, case)
    check(NEW + '\nrename = { "old.tax:rate" = "new.tax:rate" }', "call: 'old.tax:rate'")
    check(NEW, "steps: [{call: 'old.tax:rate', keep: n}, {call: rate, args: [{$ref: n}]}]")


def test_a_side_without_a_probe_is_told_every_kind(configured):
    with pytest.raises(LikewiseError, match="port needs the key probe, python or node"):
        configured(OLD, 'command = "true"', "call: rate")


def test_a_cluster_s_order_keeps_the_cases_that_name_a_module(configured, folder):
    write_files(folder, {"cases/b.yaml": "cases: [{id: b, call: 'extra:f'}, {id: c, call: 'extra:g'}]"})
    order = unpacked(packed_order(None, None, configured(OLD, NEW, "call: rate")), bytes)
    assert {case.id for case in order.suite.cases} == {"a", "b"}

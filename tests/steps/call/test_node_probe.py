import json
from functools import partial

import pytest
from support import need, write_files

from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.observe.side import observe
from likewise.programs.prepare import find_programs
from likewise.programs.query import setup_of
from likewise.run.plan import Options, plan_of

MODULE = """
import fs from "node:fs";
export { double } from "./helper.cjs";
export const evaluate = (code) => eval(code);
export const echo = (value) => value;
export const readStdin = () => fs.readFileSync(0, "utf8");
export const withOptions = (options) => Object.keys(options);
export const MAX_SIZE = 3;
export class Cart {
  lines = [];
  addLine(price) { return this.lines.push(price); }
}
export const fill = (cart) => void cart.lines.push(9);
export default { fromDefault: () => "default", grandTotal: () => "renamed" };
"""


def instance(name, value):
    return {"$object": {"$class": name, "$value": value}}


VALUES = {
    "2n ** 70n": 2**70,
    "5n": instance("BigInt", 5),
    "2 ** 70": float(2**70),
    "undefined": instance("undefined", None),
    "[-0, NaN, 1.5, null]": [-0.0, {"$float": "NaN"}, 1.5, None],
    "[, 1]": [instance("hole", None), 1],
    "new Map([[1, 'a']])": {"$dict": [[1, "a"]]},
    "new Map([['a', 1]])": instance("Map", {"$dict": [["a", 1]]}),
    "({$set: 1})": {"$dict": [["$set", 1]]},
    "new Set([1])": {"$set": [1]},
    "new Date(1500)": {"$datetime": "1970-01-01T00:00:01.500000+00:00"},
    "Buffer.from('hi')": {"$bytes": "aGk="},
    "new Float32Array([0.5])": instance("Float32Array", [0.5]),
    "Promise.resolve([Promise.resolve(1)])": [instance("Promise", 1)],
    "Object.assign([1], {index: 2})": {"$object": {"$class": "Array", "$value": [1], "index": 2}},
    "new (class P { #x = 1; _y = 2; get x() { return this.#x; } })()": {"$object": {"$class": "P", "x": 1}},
    "Object.assign(Object.create({rate: 2}), {n: 1})": {"$object": {"$class": "Object", "n": 1, "rate": 2}},
    "new AggregateError([1], 'm')": instance(
        "AggregateError", {"type": "AggregateError", "message": "m", "errors": [1]}
    ),
    "{ const a = []; a.push(a); a }": [{"$cycle": 1}],
    "(async function* () { yield 1; throw new RangeError('r'); })()": {
        "$object": {"$class": "iterator", "$value": [1], "raised": {"type": "RangeError", "message": "r"}}
    },
}


@pytest.fixture
def suite_with(tmp_path):
    need("node")

    def load(steps, port='node = { module = "./shop.mjs", names = "camelCase" }\nrename = { total = "grandTotal" }'):
        files = {
            "shop.mjs": MODULE,
            "helper.cjs": "exports.double = (n) => 2 * n;",
            "likewise.toml": f'[ref]\nnode = {{ module = "helper.cjs" }}\n[port]\n{port}',
            "cases/a.json": json.dumps({"cases": [{"id": "a", "steps": steps}]}),
        }
        write_files(tmp_path, files)
        return open_suite(tmp_path / "likewise.toml")

    return load


def replies(suite, pool):
    (port,) = find_programs([suite.port], suite, pool)
    seen = pool.call(partial(observe, program=port, case=suite.cases[0]), setup_of(suite))
    return [json.loads(read_content(step.result)) for step in seen.steps if step.result], seen.cutoff


def test_a_change_to_the_items_of_a_kept_collection_is_reported(suite_with, pool):
    bag = "new (class { #all = [1]; size = 1; set(n) { this.#all = [n]; } *[Symbol.iterator]() { yield* this.#all; } })"
    steps = [
        {"call": "evaluate", "args": [bag], "keep": "bag"},
        {"call": "evaluate", "args": ["(bag) => bag.set(2)"], "keep": "change"},
        {"call": "change", "args": [{"$ref": "bag"}]},
    ]
    assert replies(suite_with(steps), pool)[0][-1]["kept"]["bag"]["$object"]["$items"] == [2]


def test_a_kept_instance_is_returned_by_name_as_in_python(suite_with, pool):
    steps = [{"call": "Cart", "keep": "cart"}, {"call": "echo", "args": [{"$ref": "cart"}]}]
    assert replies(suite_with(steps), pool)[0][-1]["value"] == {"$ref": "cart"}


def test_values_are_faithful(suite_with, pool):
    found, cutoff = replies(suite_with([{"call": "evaluate", "args": [code]} for code in VALUES]), pool)
    assert cutoff is None
    assert [repr(reply["value"]) for reply in found] == list(map(repr, VALUES.values()))


def test_names_arguments_and_kept_objects(suite_with, pool):
    given = [2**70 + 1, "9007199254740993", {"$set": [1]}, {"$bytes": "aGk="}, {"$float": "-Infinity"}]
    steps = [
        ({"call": "echo", "args": [given]}, {"value": given}),
        ({"call": "echo", "args": [{"$call": "from_default"}]}, {"value": "default"}),
        ({"call": "total"}, {"value": "renamed"}),
        ({"call": "./helper.cjs:double", "args": [2]}, {"value": 4}),
        ({"call": "read_stdin"}, {"value": ""}),
        ({"call": "with_options", "kwargs": {"max_count": 1}}, {"value": ["maxCount"]}),
        ({"call": "Cart", "keep": "my_cart"}, {"value": None}),
        ({"call": "my_cart.add_line", "args": [5]}, {"value": 1}),
        ({"call": "fill", "args": [{"$ref": "my_cart"}]},
         {"value": instance("undefined", None), "kept": {"my_cart": {"$object": {"$class": "Cart", "lines": [5, 9]}}}}),
        ({"get": "my_cart.lines"}, {"value": [5, 9]}),
        ({"get": "MAX_SIZE"}, {"value": 3}),
        ({"call": "evaluate", "args": ["Promise.reject(new (class Late extends Error {})('x'))"]},
         {"error": {"type": "Late", "message": "x"}}),
    ]  # fmt: skip
    assert replies(suite_with([step for step, _ in steps]), pool) == ([reply for _, reply in steps], None)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"call": "evaluate", "args": ["new (class Secret { #x = 1; })()"]}, "a Secret shows no state"),
        ({"call": "evaluate", "args": ["[() => 1]"]}, "a function has no faithful form"),
        ({"call": "Echo"}, "nothing is named Echo (did you mean echo?)"),
        ({"call": "to_string"}, "nothing is named toString"),
    ],
)
def test_what_cannot_be_reported_is_a_fault(suite_with, pool, step, cause):
    assert cause in replies(suite_with([step]), pool)[1].reason


def test_the_fingerprint_covers_what_is_imported(suite_with, pool, tmp_path):
    suite = suite_with([{"call": "double"}])
    (before,) = find_programs([suite.port], suite, pool)
    write_files(tmp_path, {"helper.cjs": "exports.double = (n) => n + n;"})
    assert find_programs([suite.port], suite, pool)[0].fingerprint != before.fingerprint


def test_a_package_is_found_and_one_file_twice_is_refused(suite_with, pool, tmp_path):
    package = {"package.json": '{"exports": {"import": "./main.mjs"}}', "main.mjs": "export const f = () => 1"}
    write_files(tmp_path / "node_modules/only-esm", package)
    assert replies(suite_with([{"call": "f"}], 'node = { module = "only-esm" }'), pool) == ([{"value": 1}], None)
    for module, cause in (("./helper.cjs", "import the same file"), ("./gone.js", "cannot import ./gone.js: no such")):
        with pytest.raises(LikewiseError, match=cause):
            plan_of(suite_with([{"call": "f"}], f'node = {{ module = "{module}" }}'), Options(), pool)

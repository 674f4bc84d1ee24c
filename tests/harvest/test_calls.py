"""Harvesting a Python module, through the real `likewise` and real test runners."""

import json
import sys

import pytest
import yaml
from support import why_uncontained

SHOP = """
import collections, os, random, warnings
from shop._cart import Cart

def fee(amount): return 0 if amount > 1000 else amount // 10
def total(amount): return amount + fee(amount)
def emptied(items): return [items.pop() for _ in list(items)]
def keys(mapping): return list(mapping)
def carts(count): return [Cart(str(number)) for number in range(count)]
def read(path): return open(path).read()
def owner(): return os.getlogin()
def luck(): return random.random()
def old(): warnings.warn("old", DeprecationWarning, stacklevel=2)
def each(function, items): return list(map(function, items))
class Stock(collections.UserDict):
    def fill(self, pairs): self.data.update(pairs)
    def size(self): return len(self.data)
async def later(amount): return total(amount)
"""
CART = """
class Cart:
    def __init__(self, owner): self.owner, self._prices = owner, []
    def add(self, price):
        if price < 0: raise ValueError("negative")
        self._prices.append(price)
    def __len__(self): return len(self._prices)
    def give(self, owner): self.owner = owner
    @property
    def sum(self): return sum(self._prices)
"""
PYTEST = """
import asyncio, functools, os, subprocess, sys
from unittest import mock
import pytest, shop

@pytest.fixture(scope="module")
def full():
    cart = shop.Cart("ann")
    cart.add(5)
    return cart

@pytest.mark.parametrize("amount", [10, 1500])
def test_total(amount): assert shop.total(amount) == shop.total(amount)
def test_length(full): assert len(full) == 1
def test_sum(full):
    with pytest.raises(ValueError): full.add(-1)
    assert full.sum == 5
    full.give("shop")
    assert full.owner == "shop"
def test_values(tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    assert shop.read(tmp_path / "note.txt") == "hello"
    assert shop.emptied([1, (2,)]) == [(2,), 1]
    assert shop.keys({"b": 1, "a": 2}) == ["b", "a"]
    assert shop.carts(2)[1].sum == 0
    assert asyncio.run(shop.later(20)) == 22
    with pytest.warns(DeprecationWarning) as caught: shop.old()
    assert caught[0].filename == __file__
def test_functions():
    assert shop.each(lambda n: abs(n) + 1, [-1]) + shop.each(lambda n: abs(n) + 2, [-1]) == [2, 3]
    assert shop.each(functools.partial(int, base=2), ["11"]) == [3]
    shop.each(lambda n: n + len(sys.argv), [1])
def test_stock():
    stock = shop.Stock(tea=1)
    assert stock.size() == 1
    stock.fill((name, 1) for name in ["jam"])
    assert stock.size() == 2
def test_child(): subprocess.run([sys.executable, "-c", "import shop; shop.fee(70)"], check=True)
def test_patched():
    with mock.patch("os.getlogin", return_value="made up"): shop.owner()
    shop.keys(mock.MagicMock())
def test_dropped():
    shop.luck()
    shop.keys(number for number in [1])
    shop.Cart(os.environ["TOKEN"]).add(1)
    os.environ["TOKEN"] = "p1n"
    shop.keys(b"p1n")
"""
UNITTEST = """
import subprocess, unittest, shop
class Fees(unittest.TestCase):
    def test_fee(self): self.assertEqual(shop.fee(1500), 150)
    def test_command(self): subprocess.run(["expr", "1", "+", "2"], check=True)
"""


@pytest.fixture
def shop(project):
    if why := why_uncontained():
        pytest.skip(why)
    side = '[{0}]\ncommand = "expr"\npython = {{ module = "shop", path = ["{0}"] }}\nsources = ["{0}/**/*.py"]\n'
    more = '[defaults]\nsecret_env = ["TOKEN"]\n[ledger]\ntests = ["test_shop.py"]\n'
    project.env |= {"LC_ALL": "C.UTF-8", "TOKEN": "hunter2-hunter2"}
    for name, source in (("ref", SHOP), ("port", SHOP.replace("1000", "2000"))):
        project.write({f"{name}/shop/__init__.py": source, f"{name}/shop/_cart.py": CART})
    return project.write({"likewise.toml": side.format("ref") + side.format("port").replace("expr", "env expr") + more})


def harvest(project, *words):
    report = json.loads(project.likewise("harvest", "--json", "-", *words).stdout)
    cases = yaml.safe_load((project.root / "cases/harvested.yaml").read_text())["cases"]
    return report, {case["tests"][0].rpartition("::")[2]: case for case in cases}


def test_calls_under_pytest(shop):
    runner = ("--python", "shop", "--", sys.executable, "-m", "pytest", "-q", "test_shop.py")
    report, cases = harvest(shop.write({"test_shop.py": PYTEST}), *runner)
    assert report["tests_exit"] == 0
    assert {each["cause"]: each["uses"] for each in report["dropped"]} == {
        "mock": 2,
        "secret": 3,
        "noisy": 1,
        "no_form": 4,
    }
    assert cases["test_total"]["steps"] == [{"call": "total", "args": [10]}, {"call": "total", "args": [1500]}]
    assert cases["test_total"]["symbols"] == ["function:shop.total"]
    assert cases["test_sum"]["steps"] == [
        {"call": "Cart", "args": ["ann"], "keep": "cart_1"},
        {"call": "cart_1.add", "args": [5]},
        {"call": "cart_1.add", "args": [-1]},
        {"get": "cart_1.owner"},
        {"get": "cart_1.sum"},
        {"call": "cart_1.give", "args": ["shop"]},
        {"get": "cart_1.owner"},
    ]
    read, emptied, *others = cases["test_values"]["steps"]
    assert (read["files"], emptied["args"], len(others)) == ({"note.txt": "hello"}, [[1, {"$tuple": [2]}]], 5)
    first, second, third = (step["args"][0]["args"][0] for step in cases["test_functions"]["steps"])
    assert (first, second, third["args"]) == ("lambda n: abs(n) + 1", "lambda n: abs(n) + 2", ["builtins:int"])
    assert [step["call"] for step in cases["test_stock"]["steps"]] == ["Stock", "stock_1.size"]
    assert cases["test_child"]["args"] == [70]
    assert "hunter2" not in json.dumps([report, cases])
    (failing,) = [case for case in shop.verdicts() if case["status"] != "same"]
    assert (failing["id"], [each["step"] for each in failing["differences"]]) == (cases["test_total"]["id"], [1])


def test_the_ports_tests_under_unittest_with_both_sources(shop):
    runner = ("--side", "port", "--command", "expr", "--python", "shop", "--", sys.executable, "-m", "unittest")
    report, cases = harvest(shop.write({"test_shop.py": UNITTEST}), *runner)
    assert (report["tests_exit"], report["kept"]) == (0, 2)
    assert cases["test_fee"]["tests"] == ["test_shop.py::Fees::test_fee"]
    assert cases["test_command"]["argv"] == ["1", "+", "2"]
    assert harvest(shop, *runner)[0]["added"] == []


def test_an_endless_iterator_costs_only_its_own_use(project):
    if why := why_uncontained():
        pytest.skip(why)
    module = """
import time
class Ticks:
    def __init__(self, start): self.now = int(start)
    def __next__(self):
        time.sleep(0.01)
        self.now += 1
        return self.now
def ticks(): yield from iter(Ticks(0).__next__, None)
def few(): yield 1
"""
    sides = "".join(f'[{side}]\npython = {{module = "m", path = ["{side}"]}}\n' for side in ("ref", "port"))
    tests = "import m; (lambda: m.Ticks(1).now)(); next(m.Ticks(2)); m.few(); next(m.ticks())\n"
    tests += "try: m.Ticks('x')\nexcept ValueError: pass"
    project.write({"likewise.toml": sides + "[defaults]\ntimeout = 2\n", "ref/m.py": module, "port/m.py": module})
    report = json.loads(project.likewise("harvest", "--json", "-", "--", sys.executable, "-c", tests).stdout)
    assert [(each["cause"], each["example"]) for each in report["dropped"]] == [("no_form", "ticks()")]
    (case,) = yaml.safe_load((project.root / "cases/harvested.yaml").read_text())["cases"]
    assert [(step.get("call") or step["get"], "keep" in step) for step in case["steps"]] == [
        ("Ticks", True),
        ("ticks_1.now", False),
        ("Ticks", True),
        ("ticks_2.__next__", False),
        ("few", False),
        ("Ticks", True),
    ]


def test_a_ports_own_names_are_undone_and_paths_blanked(project):
    if why := why_uncontained():
        pytest.skip(why)
    sides = '[ref]\npython = {module = "m", path = ["old"]}\n[port]\npython = {module = "m", path = ["new"]}\n'
    project.write(
        {
            "likewise.toml": sides + 'rename = {first = "head"}\n',
            "old/m.py": "def first(text): return text.split(',')[0]",
            "new/m.py": "def head(text): return text.partition(',')[0]",
            "check.py": "import m, os; m.head(f'in {os.getcwd()},b')",
        }
    )
    assert project.likewise("harvest", "--side", "port", "--", sys.executable, "check.py").returncode == 0
    (case,) = yaml.safe_load((project.root / "cases/harvested.yaml").read_text())["cases"]
    assert case["call"] == "first" and set(case["args"][0]) == set("in /x,b")

# ruff: noqa: E501
"""Each value below is unlike every other, so each must have a form of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from likewise.steps.call import python
from likewise.steps.call.python.decoding import Decoder
from likewise.steps.call.python.encoding import Encoder
from likewise.steps.call.python.forms import Fault, dumps

PLAIN = """
frozenset({1}); bytearray(b'a'); 1j; range(3); deque([1]); timedelta(1, 2, 3); Fraction(1, 3); Path('a'); UUID(int=1)
Counter(a=1); OrderedDict(b=1, a=2); defaultdict(None, a=1); SimpleNamespace(a=1); datetime(2020, 1, 1, fold=1)
PurePosixPath('a'); PureWindowsPath('a'); Decimal('1.50'); {(1, 2): b''}; iter([1])
"""
NUMPY = """
np.int64(1); np.int32(1); np.uint8(1); np.float32(1); np.float64(1); np.float32('nan'); np.bool_(True); np.str_('a')
np.complex64(1j); np.longdouble(1); np.longdouble(1) + np.finfo(np.longdouble).eps; np.datetime64('2020-01-01')
np.datetime64('2020-01-01', 's'); np.datetime64('2020-01-01T00:00:00.000000001'); np.datetime64('NaT', 's')
np.timedelta64(1, 'D'); np.timedelta64(24, 'h'); np.timedelta64(1, 'M'); np.timedelta64(1, 'ns'); np.dtype('i4')
np.array(1); np.array([1]); np.array([[1]]); np.array([1], 'i4'); np.array([1], '>i4'); np.array([1], object)
np.zeros((0, 2)); np.zeros((0, 3)); np.zeros((2, 0)); np.array([0.0]); np.array([-0.0]); np.array([np.inf, np.nan])
np.arange(6).reshape(2, 3); np.arange(6).reshape(3, 2).T; np.array(['a']); np.array(['a'], 'U2'); np.array([b'a'])
np.array([1 + 2j]); np.array([[1], None], object); np.array([(1,), None], object); np.array([2**64 - 1], 'u8')
np.ma.array([1, 2]); np.ma.array([1, 2], mask=[0, 1]); np.ma.array([1, 2], fill_value=7); np.ma.masked
np.ma.array([1, None], object); np.ma.array([1, None], mask=[0, 1]); np.matrix([[1]]); np.array(['2020-01'], 'M8[M]')
np.array([(1, 2.0)], 'i4,f8'); np.rec.array([(1, 2.0)], 'i4,f8'); np.array([(1, 2.0)], 'i4,f8')[0]
np.ones(1, [('a', 'i4', 2), ('t', 'M8[ns]')]); np.ma.array(np.ones(1, 'i4,f8'), mask=[(0, 1)]); np.array([1], 'm8[5s]')
"""
PANDAS = """
pd.NA; pd.NaT; pd.Timestamp(1); pd.Timestamp(2); pd.Timestamp(1, tz='UTC'); pd.Timestamp(1, tz='Europe/London')
pd.Timestamp(1, tz='Europe/Paris'); pd.Timedelta(1); pd.Timedelta(-1); pd.Period('2020-01'); pd.Period('2020-01-01')
pd.Interval(0, 1); pd.Interval(0, 1, 'left'); pd.Series([1]); pd.Series([1], name='x'); pd.Series([1], name=('x', 1))
pd.Series([1], [1]); pd.Series([1], [0.0]); pd.Series([1], ['0']); pd.Series([1]).rename_axis('i'); pd.Series([1.0])
pd.Series([1], dtype='Int64'); pd.Series([None], dtype='Int64'); pd.Series([None]); pd.Series([np.nan], dtype=object)
pd.Series([pd.NA]); pd.Series(['a', None]); pd.Series(['a', None], dtype='string'); pd.Series([True, None], dtype='boolean')
pd.Series(['a', None], dtype='category'); pd.Series(pd.Categorical(['a', None], ['a', 'b'])); pd.Categorical(['a'])
pd.Series(pd.Categorical(['a', None], ordered=True)); pd.cut(pd.Series([1, 5]), 2); pd.array([1]); pd.Index([1])
pd.Series(pd.to_datetime([1, None])); pd.Series(pd.to_datetime([1, None], utc=True)); pd.to_timedelta([1, None])
pd.date_range('2020-10-25', periods=4, freq='60min', tz='Europe/Paris'); pd.date_range('2020', periods=2)
pd.DatetimeIndex(['2020-01-01', '2020-01-02']); pd.period_range('2020-01', periods=2, freq='M'); pd.interval_range(0, 2)
pd.MultiIndex.from_tuples([('a', 1)]); pd.MultiIndex.from_tuples([('a', 1)], names=['k', None]); pd.DataFrame()
pd.Index([('a', 1)], tupleize_cols=False); pd.DataFrame(index=[0]); pd.DataFrame(index=[0, 1]); pd.DataFrame({'data': [1]})
pd.DataFrame({'a': [1], 'b': [2]}); pd.DataFrame({'b': [2], 'a': [1]}); pd.DataFrame({0: [1]}); pd.DataFrame({'0': [1]})
pd.DataFrame([[1, 2]], columns=['a', 'a']); pd.DataFrame([[0, 2]], columns=['a', 'a']); pd.DataFrame({'$set': [1]})
pd.DataFrame([[1, 2]], columns=[0, '0']); pd.DataFrame([[0, 2]], columns=[0, '0']); pd.DataFrame({'a': [[1], {'b': 2}]})
pd.DataFrame({'k': ['a', 'b'], 'v': [1, 2]}).groupby('k').agg(['sum', 'max']); noted(pd.Series([1]))
pd.DataFrame({'a': [1], 'b': [2]}).rename_axis(columns='c'); pd.Series(pd.arrays.SparseArray([1, 0]))
"""
POLARS = """
pl.Series([1]); pl.Series('x', [1]); pl.Series([1], dtype=pl.Int8); pl.Series([None, 1.0]); pl.Series([math.nan, 1.0])
pl.Series([1, None]).cast(pl.Datetime('ns')); pl.Series([2, None]).cast(pl.Datetime('ns')); pl.Series([date(2020, 1, 1)])
pl.Series([1]).cast(pl.Datetime('ms', 'Europe/Paris')); pl.Series([1]).cast(pl.Time); pl.Series([2]).cast(pl.Time)
pl.Series([1]).cast(pl.Duration('ns')); pl.Series([2]).cast(pl.Duration('ns')); pl.Series([[1], None]); pl.Series([b'a'])
pl.Series([[1]]).cast(pl.List(pl.Datetime('ns'))); pl.Series([[2]]).cast(pl.List(pl.Datetime('ns'))); pl.DataFrame()
pl.Series([{'t': 1}]).cast(pl.Struct({'t': pl.Duration('ns')})); pl.Series([{'t': 2}]).cast(pl.Struct({'t': pl.Duration('ns')}))
pl.Series([{'a': 1, 'b': 'x'}]); pl.Series(['a'], dtype=pl.Enum(['a', 'b'])); pl.Series(['a'], dtype=pl.Categorical)
pl.Series([Decimal('1.5')]); pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)); pl.DataFrame({'a': [1], 'b': ['x']})
pl.DataFrame({'b': ['x'], 'a': [1]}); pl.LazyFrame({'a': [1], 'b': ['x']})
"""
OBJECTS = """
XML('<a><b>1</b></a>'); XML('<a><b>2</b></a>'); XML('<a x="1"><b><c y="1"/></b></a>'); XML('<a x="1"><b><c y="2"/></b></a>')
ending(1); ending(2); Ranked([1, 2]); Ranked([2, 1]); rated(Decimal(1)); rated(Decimal(2)); rated(date(2020, 1, 1))
caused(KeyError(1)); caused(KeyError(2)); named(StringIO(), 'a'); named(StringIO(), 'b')
Box(a=1); Box(a=2); Box(_a=1); Box(_a=2); Box(); Slots(1); Slots(2); Vector(1); Vector(2); Lossy(1); Lossy(2); Broken(1)
Broken(2); Keyed(1); Keyed(2); Bag(1); Bag(2); ring(1); ring(2); chain(1); chain(2); late(); (n for n in [1]); Pages(1); Pages(2); cycle(0); cycle(1)
re.compile('a'); re.compile('a', re.I); re.match('a', 'a'); re.match('(a)', 'a'); re.match('a', 'ab'); Random(1); Random(2)
array('b', [1]); array('i', [1]); {1: 2}.keys(); {1: 2}.items(); MappingProxyType({1: 2}); ChainMap({1: 2}); UserList([1])
UserString('a'); slice(1); slice(2); ValueError(1); ValueError('1'); OSError(2, 'x', 'a'); OSError(2, 'x', 'b'); StringIO('a')
timezone.utc; timezone(timedelta(hours=1)); ip_network('10.0.0.0/8'); Context(prec=3); Context(prec=4); Moment(2020, 1, 1)
Moment(2020, 1, 1, 1); Element('a'); Element('b'); Version('1.0'); Version('1.0.0'); SpecifierSet('>1'); SpecifierSet('>2')
Requirement('a\\x3b os_name == "x"'); Requirement('a\\x3b os_name == "y"'); relativedelta(months=1); relativedelta(month=1)
tz.tzoffset('a', 1); tz.tzoffset('a', 2); tz.tzutc(); rrule(DAILY, datetime(2020, 1, 1), count=2); Template('$a'); Template('$b')
Model(n=1); Model(n=2); Model(n=1, more=1); Model(n=1, secret='a'); Model(n=1, secret='b'); Old(n=1); Old(n=3); Fields(1); Fields(2)
"""
PRELUDE = """
import functools, hashlib, itertools, math, re, threading, attr, pydantic
from array import array
from collections import *
from datetime import *
from decimal import Context, Decimal
from fractions import Fraction
from io import StringIO
from ipaddress import ip_network
from pathlib import *
from random import Random
from string import Template
Template.pattern  # Python 3.14 fills the class in when this is first read
from types import MappingProxyType, SimpleNamespace
from typing import Optional
from uuid import UUID
from xml.etree.ElementTree import XML, Element
from dateutil import tz
from dateutil.relativedelta import relativedelta
from dateutil.rrule import DAILY, rrule
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
class Box:
    LIMIT = 3
    def __init__(self, **given): vars(self).update(given)
class Slots:
    __slots__ = ("_a", "unset")
    def __init__(self, a): self._a = a
class Vector(Slots):
    negated = property(lambda self: Vector(-self._a))
class Lossy(Slots):
    def __str__(self): return "***"
class Broken(Slots):
    size = property(lambda self: 1 / 0)
class Bag(Slots):
    def __iter__(self): yield self._a
class Keyed(Slots):
    def keys(self): return ["k"]
    def __iter__(self): return iter(self.keys())
    def __getitem__(self, key): return self._a
class Pages:
    def __init__(self, total): self.total = total
    def __next__(self): raise StopIteration
class Link(Slots):
    next = property(lambda self: self._a)
class Lazy:
    n = 1
    double = functools.cached_property(lambda self: self.n * 2)
class Moment(datetime): pass
class Model(pydantic.BaseModel, extra="allow"):
    n: int
    secret: Optional[pydantic.SecretStr] = None
class Old(getattr(pydantic, "v1", None).BaseModel if pydantic.VERSION > "2" else pydantic.BaseModel):
    n: int
Fields = attr.make_class("Fields", ["_n"], slots=True)
class Ranked(Slots):
    isdisjoint = set.isdisjoint
    def __len__(self): return len(self._a)
    def __getitem__(self, at): return self._a[at]
def ending(result): yield 1; return result
def rated(rate): return type("Rated", (), {"rate": rate})()
def caused(cause): error = ValueError(); error.__cause__ = cause; return error
def named(buffer, name): buffer.name = name; return buffer
def chain(end): return Link(Link(Link(Link(end))))
def ring(n):
    first = Box(n=0); first.next = Box(n=n, next=first); return first
def cycle(up):
    outer = [[]]; outer[0].append([outer, outer[0]][up]); return outer
def late(): yield 1; raise ValueError
def noted(series): series.attrs["unit"] = "m"; return series
def dense(n):
    boxes = [Box() for _ in range(n)]
    for box in boxes: box.others = list(boxes)
    return boxes[0]
"""


@pytest.fixture(scope="module")
def value():
    import pydantic

    if pydantic.VERSION > "2":
        import pydantic.v1
    names = {"__name__": __name__}
    exec(PRELUDE, names)

    def value(source):
        for short, library in {"np": "numpy", "pd": "pandas", "pl": "polars"}.items():
            if f"{short}." in source:
                names[short] = __import__(library)
        return eval(source, names)

    return value


def sources_in(text):
    return [source.strip() for line in text.strip().splitlines() for source in line.split(";")]


def spelt(value):
    return dumps(Encoder().encode(value))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("text", [PLAIN, NUMPY, PANDAS, POLARS, OBJECTS], ids=lambda text: text.split()[0])
def test_each_value_has_one_form_of_its_own(value, text):
    seen = {}
    for source in sources_in(text):
        form = spelt(value(source))
        assert seen.setdefault(form, source) == source
        assert spelt(value(source)) == form, source


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("text", [PLAIN, NUMPY, PANDAS, POLARS], ids=lambda text: text.split()[0])
def test_forms_of_data_can_be_arguments(value, text):
    def again(form):
        try:
            return spelt(Decoder().decode(json.loads(form)))
        except Fault as fault:
            return str(fault)

    forms = [spelt(value(source)) for source in sources_in(text)]
    assert [(form, back) for form in forms if (back := again(form)) != form] == []


@pytest.mark.parametrize(
    ("form", "source"),
    [
        ({"$array": [[1, 2]]}, "np.array([[1, 2]])"),
        ({"$array": {"data": [1], "dtype": "f4"}}, "np.array([1], 'f4')"),
        ({"$frame": {"x": [1.5, None], "data": ["a", "b"]}}, "pd.DataFrame({'x': [1.5, None], 'data': ['a', 'b']})"),
        ({"$frame": {"data": {"x": [1]}, "index": ["a"]}}, "pd.DataFrame({'x': [1]}, ['a'])"),
        (
            {"$frame": {"data": {"t": ["2020-01-01"]}, "dtypes": {"t": "datetime64[ns]"}}},
            "pd.DataFrame({'t': ['2020-01-01']}, dtype='datetime64[ns]')",
        ),
        ({"$series": {"data": ["b", "a"], "dtype": "category"}}, "pd.Series(['b', 'a'], dtype='category')"),
        ({"$frame": {"data": {"x": [1]}, "library": "polars"}}, "pl.DataFrame({'x': [1]})"),
        ({"$call": "fractions:Fraction", "args": [1], "kwargs": {"denominator": 2}}, "Fraction(1, 2)"),
    ],
)
def test_arguments_may_be_written_short(value, form, source):
    assert spelt(Decoder().decode(form)) == spelt(value(source))


@pytest.mark.parametrize(
    "form",
    [
        {"$array": [[1], [1, 2]]},
        {"$array": {"data": [1.5], "dtype": "i8"}},
        {"$array": {"data": [1], "dtpye": "i8"}},
        {"$frame": {"x": [1], "y": [1, 2]}},
        {"$frame": {"data": {"x": [1]}, "dtypes": {"y": "int8"}}},
        {"$series": {"data": [1], "library": "polars", "dtype": "read_csv('x')"}},
        {"$call": "builtins:int", "args": ["x"]},
        {"$call": "builtins:int", "arg": []},
    ],
)
def test_a_bad_argument_is_a_fault(form):
    with pytest.raises(Fault):
        Decoder().decode(form)


def test_what_hides_its_state_or_has_no_end_is_a_fault(value, monkeypatch):
    monkeypatch.setattr("likewise.steps.call.python.objects._MOST_ITEMS", 100)
    monkeypatch.setattr("likewise.steps.call.python.objects._MOST_REPEATS", 100)
    sources = """len; Box; math; object(); Box(f=len); Box(_f=len); hashlib.md5(); threading.Lock(); itertools.count()
        functools.partial(len); dense(9); (bytes(2**29) for _ in 'a'); pd.Series([1]).rolling(1); pl.col('a')"""
    for source in sources_in(sources):
        with pytest.raises(Fault, match="no faithful form"):
            spelt(value(source))


def test_a_returned_error_names_the_function_or_class_that_it_is_about():
    def error_about(code):
        error = ValueError("refused", code)
        error.about = code
        return error

    forms = [Encoder().encode(error_about(code))["$object"]["about"] for code in (json.loads, json.dumps, Path)]
    assert forms == [{"$name": "loads"}, {"$name": "dumps"}, {"$name": "Path"}]
    for formless in (error_about(lambda: 1), error_about(error_about), [error_about(Path), json.loads]):
        with pytest.raises(Fault, match="no faithful form"):
            Encoder().encode(formless)


def test_reading_an_object_leaves_it_as_it_was(value):
    lazy, items = value("Lazy()"), iter([1])
    assert '"double": 2' in spelt(lazy)
    assert Encoder(glancing=True).encode([items]) == [{"$opaque": "list_iterator"}]
    assert (vars(lazy), list(items)) == ({}, [1])


def test_a_model_is_spelt_like_a_dataclass(value):
    assert json.loads(spelt(value("Old(n=1)"))) == {"$object": {"$class": "Old", "n": 1}}


def test_the_package_loads_by_its_path_and_imports_no_library():
    script = """
import importlib.util, sys
sys.modules["probe"] = importlib.util.module_from_spec(importlib.util.spec_from_file_location("probe", sys.argv[1]))
from probe.decoding import Decoder
from probe.encoding import Encoder
assert list(Decoder().decode(Encoder().encode(iter([(1,)])))) == [(1,)]
assert not {"likewise", "numpy", "pandas", "pydantic", "probe.calling"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, Path(python.__file__)], check=True)

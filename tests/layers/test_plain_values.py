"""Tables of plain values. Every expected value here was worked out on paper."""

import json
import random
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest
from support import write_files

from likewise.core.errors import LikewiseError, Place
from likewise.jobs.suites import open_config
from likewise.layers.bootstrap import Sample
from likewise.layers.job import judge_layers, layers_json
from likewise.layers.plain_values import restated

THIRDS = (True, True, False)
CONFIG = """
[layers]
rows = "rows.csv"
[layers.aggregate]
published = "table.{}"
valid = {{ state = "done", lab.spoilt = false }}
[layers.aggregate.measures]
n = {{ count = "id" }}
flowers = {{ count = "flower" }}
mean = {{ mean = "cm" }}
total = {{ sum = "cm" }}
share = {{ rate = "flower" }}
"""
ROWS = """id,cell,state,lab.spoilt,cm,flower
1,sand,done,false,1.1,true
2,sand,done,false,2.2,true
3,sand,done,false,1000.4,false
4,sand,done,true,50,true
5,sand,empty,,,
6,clay,lost,,,
"""


def spelt(kind, values, published):
    return restated(Sample(kind, values), published, Place("table.json"))


@pytest.mark.parametrize(
    ("kind", "values", "right", "wrong"),
    [
        ("mean", (4, 4.5, 4.2), ["4", 4, "4.2", "4.23", "4,23", "4.2 cm", "€4.23"], {"4.20": "4.23", "5": "4"}),
        ("mean", (2.67, 2.68), ["2.67", "2.68", "2.675"], {"2.69": "2.68", "2.6": "2.7"}),
        ("sum", (0.1, 0.2), ["0.3", "0.30000000000000004"], {"0.30000000001": "0.30000000000"}),
        ("sum", (10**17, 1), [10**17 + 1], {10**17: "100000000000000001"}),
        ("sum", (1200, 34.5), ["1,234.5", "1 234,5", "1,234", "1.23e3", "1e3"], {"1.234": "1234.500", "1.3e3": "1234"}),
        ("median", (-9, -1, -2, 7), ["-1.5", "\u22121.5"], {"1.5": "-1.5"}),
        ("count", THIRDS, ["2", "2.0"], {"3": "2"}),
        ("rate", THIRDS, ["0.67", "67%", "66,7 %", "2/3"], {"66%": "67%", "4/6": "2/3", "0.67%": "66.67%"}),
        ("rate", THIRDS, [], {"1": "0.666666666667", "67": "0.666666666667"}),
        ("rate", (True,), ["1", "100%"], {"0": "1"}),
    ],
)
def test_a_value_is_compared_at_the_published_precision(kind, values, right, wrong):
    assert [spelt(kind, values, text) for text in right] == right
    assert {text: spelt(kind, values, text) for text in wrong} == wrong


@pytest.mark.parametrize(
    "text", ["4.2 ± 0.3", "4.2 [4, 5]", "<4.2", "4.2 *", "(4.2)", "4.2-9", "4½", "4²", "nan", "1e999", "-", ""]
)
def test_a_part_of_an_entry_does_not_pass_for_the_whole(text):
    assert spelt("mean", (4.2,), text) == "4.2"


def test_a_usual_rounding_passes_and_a_slip_in_the_last_digit_does_not():
    pick = random.Random(3)
    for _ in range(300):
        values = [Decimal(pick.randrange(-9999, 9999)) / 100 for _ in range(pick.randint(1, 5))]
        mean, digit = sum(values) / len(values), Decimal(10) ** -pick.randrange(4)
        for rounding in (ROUND_HALF_EVEN, ROUND_HALF_UP):
            right = mean.quantize(digit, rounding)
            wrong = right + digit if right >= mean else right - digit
            assert spelt("mean", tuple(map(float, values)), f"{right:f}") == f"{right:f}"
            assert spelt("mean", tuple(map(float, values)), f"{wrong:f}") != f"{wrong:f}"


@pytest.fixture
def check(tmp_path):
    """Gives the exit status, the layer as its JSON has it, and what was refused."""

    def run(suffix, table, config=CONFIG, rows=ROWS):
        write_files(tmp_path, {"likewise.toml": config.format(suffix), "rows.csv": rows, f"table.{suffix}": table})
        try:
            verdict = judge_layers(open_config(tmp_path / "likewise.toml").layers)
        except LikewiseError as error:
            return 2, None, str(error)
        (layer,) = json.loads(b"".join(layers_json(verdict)))["layers"]
        return verdict.exit_status, layer, "\n".join(verdict.problems)

    return run


def gaps_of(layer):
    return [(gap["measure"], gap["published"], gap["recomputed"]) for gap in layer["gaps"]]


def test_a_spreadsheet_of_plain_values_agrees(check):
    status, layer, _ = check("csv", "soil;n;flowers;mean;total;share\nsand;3;2;334,57 cm;1 004;67 %\nclay;0;;;;\n")
    assert (status, layer["compared"], layer["matched"]) == (0, 6, 6)


def test_an_ambiguous_number_is_refused(check):
    status, _, refusal = check("csv", "soil,total\nsand,1.004\n")
    assert (status, "table.csv:2: 1.004 may have thousands or three decimals" in refusal) == (2, True)


def test_other_rows_may_call_a_state_empty(check):
    config = CONFIG.replace('state = "done", lab.spoilt = false', 'state = "empty"').partition("flowers =")[0]
    assert check("json", '{"sand": {"n": 1}}', config)[0] == 0


def test_the_trailing_zero_of_a_json_number_counts(check):
    table = '{"sand": {"n": 3, "flowers": 2, "mean": 334.60, "share": {"text": 0.7, "low": 0}}}'
    status, layer, _ = check("json", table)
    assert (status, layer["matched"]) == (1, 2)
    assert gaps_of(layer) == [
        ("mean", 334.6, "334.57"),
        ("share", {"text": 0.7, "low": 0}, {"text": 0.7, "low": None}),
        ("total", None, "1003.7"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("valid =", "seed = 1\nvalid =", "needs baseline"),
        ('"done"', '["done"]', "state should be a text, a number, true or false"),
        ("state =", "stat =", "no field stat (did you mean state?)"),
        ('count = "flower"', 'count = "flowr"', "no field flowr (did you mean flower?)"),
    ],
)
def test_mistakes_in_the_config_are_named(check, old, new, message):
    status, _, refusal = check("json", "{}", CONFIG.replace(old, new))
    assert (status, message in refusal) == (2, True), refusal


SURVEY = """
[layers]
rows = "rows.csv"
cell = ["soil", "year"]
[layers.aggregate]
published = "table.{}"
missing = ["NA", ""]
measures.n.count = "cm"
measures.sd.sd = "cm"
measures.low.min = "cm"
measures.high.max = "cm"
"""
READINGS = "soil,year,cm\nsand,1,1\nsand,1,NA\nsand,1,3\nsand,1,5\nsand,2,7\nsand,2,\n"
SUMMARY = "year,n,soil,sd,low,high\n1,3,sand,2.00,1,5\n2,1,sand,,7,7\n"


def test_rows_with_no_ids_two_conditions_and_missing_values(check):
    status, layer, _ = check("csv", SUMMARY, SURVEY, READINGS)
    assert (status, layer["matched"], list(layer["table"])) == (0, 7, ["sand / 1", "sand / 2"])
    assert layer["notes"] == ["cm is missing in 2 rows: row 2, row 6"]
    assert gaps_of(check("csv", SUMMARY.replace("2.00", "1.63"), SURVEY, READINGS)[1]) == [("sd", "1.63", "2.00")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"NA", ', "", 'rows.csv:3: cm must be a number, but is "NA"; if that means "not measured"'),
        ('max = "cm"', 'max = "mm"', "no field mm"),
        ("missing =", 'baseline = "sand / 1"\nseed = 1\nmissing =', "cannot take sd as a gap to a baseline"),
    ],
)
def test_no_value_is_left_out_unasked(check, old, new, message):
    status, _, refusal = check("csv", SUMMARY, SURVEY.replace(old, new), READINGS)
    assert (status, message in refusal) == (2, True), refusal

import json

import pytest
from judging import status, stored, table

from likewise.channels.databases import steadying as of_databases
from likewise.core.case import Case, Comparator, Request, Step
from likewise.core.declaration import Mask
from likewise.core.errors import Place
from likewise.core.observation import Observation, Response, StepOutput
from likewise.judge.verdict import judge
from likewise.steps.http.steadying import rules_for
from likewise.table import TABLES

TIMES = [  # two runs of the reference, a right port, and wrong ones
    (1798578424, 1798578425, 1798578426, [1798578426000, "1798578426", 0, None]),
    (1798578424000, 1798578425000, 1798578426000, [1798578426, None]),
    ("2026-01-02 03:04:05", "2026-01-02 03:04:06", "2026-01-02 03:04:07", ["2026-01-02T03:04:07", None]),
    ("2026-01-02T03:04:05Z", "2026-01-02T03:04:06Z", "2026-01-02T03:04:07Z", ["2026-01-02T03:04:07"]),
]


def reply(**members):
    return Response(200, ("content-type: application/json",), json.dumps(members).encode())


def database(**cells):
    return stored(t=table(" ".join(cells), tuple(cells.values())))


def rules_of_rows(*runs):
    first, second = (run.databases["cwd/a.db"] for run in runs)
    return list(of_databases.rules_for(*(it._replace(tables={"table t": it.tables["t"]}) for it in (first, second))))


@pytest.mark.parametrize(("first", "second", "right", "wrong"), TIMES)
def test_the_rule_for_a_time_in_a_reply_still_shows_another_spelling_or_none(first, second, right, wrong):
    masks = tuple(rules_for(reply(at=first), reply(at=second), Comparator("json")))
    case = Case("c", Place(""), (Step(request=Request("GET", "/")),), masks=masks)
    ref, *ports = (Observation((StepOutput(response=reply(at=at)),)) for at in (first, right, *wrong))
    assert [judge(TABLES, case, [ref], [port]).status for port in ports] == ["same"] + ["differs"] * len(wrong)


@pytest.mark.parametrize(("first", "second", "right", "wrong"), TIMES)
def test_the_rule_for_a_time_in_a_column_still_shows_another_spelling_or_none(first, second, right, wrong):
    ref, again, *ports = (database(at=at) for at in (first, second, right, *wrong))
    (mask,) = rules_of_rows(ref, again)
    assert isinstance(mask, Mask)
    assert [status(ref, port, mask) for port in ports] == ["same"] + ["differs"] * len(wrong)


def test_no_mask_is_proposed_that_would_hide_a_fixed_time_too():
    runs = [{"at": at, "due": 1800000000} for at in (1798578424, 1798578425)]
    (of_reply,) = rules_for(*(reply(**run) for run in runs), Comparator("json"))
    (of_rows,) = rules_of_rows(*(database(**run) for run in runs))
    assert (of_reply.target, of_rows.target) == ("$.at", "t.at")


def test_a_blob_neither_gets_a_mask_nor_stands_in_the_way_of_one():
    mask, ignore = rules_of_rows(*(database(key=x * 32, salt=x.encode() * 16, flags=bytes(16)) for x in "ab"))
    assert (mask.replace, ignore.target) == ("<ID>", "t.salt")

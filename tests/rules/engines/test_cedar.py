import sys

import pytest
from support import CHECKOUT

from likewise.core.errors import LikewiseError
from likewise.datasets.records import read_records
from likewise.rules.engines.cedar import cedar_engine
from likewise.rules.protocol import Event, Outcome

EXAMPLE = CHECKOUT / "examples" / "cedar"
ALL = "permit (principal, action, resource)"
REQUEST = {"principal": 'User::"a"', "action": 'Action::"view"', "resource": 'Document::"d"'}


def decide(text, request=REQUEST, **state):
    return cedar_engine(text, "p.cedar").decide(Event("1", request, state))


def test_the_example_shifts_two_events():
    old, new = (cedar_engine((EXAMPLE / name).read_text(), name) for name in ("old.cedar", "new.cedar"))
    events = [Event(**record) for _, record in read_records(EXAMPLE / "corpus.jsonl", "corpus")]
    assert not any(engine.decide(event).errors for engine in (old, new) for event in events)
    assert {e.id: new.decide(e).outcomes for e in events if old.decide(e).admitted != new.decide(e).admitted} == {
        "guest/view/public": (Outcome("public-view", True),),
        "owner/delete/private/no-mfa": (Outcome("delete-needs-mfa", False, "forbidden"),),
    }
    assert new.rules == ("owner", "public-view", "staff-view")


def test_a_plain_denial_is_no_error():
    assert decide(ALL + " when { false };").reasons == ("no policy permits",)


def test_an_error_shows_beside_a_permit():
    result = decide(f'{ALL}; @id("age") {ALL} when {{ principal.age > 1 }};')
    assert result.admitted
    assert result.outcomes == (
        Outcome("age", False, 'entity `User::"…"` does not exist', True),
        Outcome("policy0", True),
    )


@pytest.mark.parametrize(
    ("request_", "entities", "cause"),
    [
        ({}, [], "has no principal"),
        (REQUEST | {"contxt": {}}, [], "did you mean context?"),
        (REQUEST | {"principal": "a"}, [], "principal"),
        (REQUEST | {"principal": 1}, [], "bad request"),
        (REQUEST | {"context": {"x": 1.5}}, [], "failed to build request"),
        (REQUEST, {}, "must be a list"),
        (REQUEST, [{"uid": 1}], "failed to parse entities: error during entity deserialization: missing field"),
    ],
)
def test_bad_input_is_an_error(request_, entities, cause):
    result = decide(ALL + ";", request_, entities=entities)
    assert not result.admitted
    assert cause in result.errors[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{ALL}; // a;\npermit (principal, resource resource);", ":2:29: unexpected token `resource`"),
        (f"{ALL};\n{ALL}\n", ":2:37: unexpected end of input"),
        (f"{ALL};\n{ALL} when {{ nope(1) }};", ":2:1: .*nope"),
        (f'@id("a") {ALL}; @id("a") {ALL};', ': more than one policy has the id "a"'),
        ("permit (principal == ?principal, action, resource);", ": a template"),
    ],
)
def test_bad_policies(text, message):
    with pytest.raises(LikewiseError, match=f"^p.cedar{message}"):
        cedar_engine(text, "p.cedar")


def test_the_hash_follows_meaning_not_layout():
    texts = (ALL + ";", "// all\npermit(principal,\n  action,resource) ;", ALL + " when { false };")
    plain, reformatted, changed = (cedar_engine(text, "p.cedar").version_hash for text in texts)
    assert plain == reformatted != changed


def test_without_cedarpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cedarpy", None)
    with pytest.raises(LikewiseError, match="extra `cedar`"):
        cedar_engine("", "p.cedar")

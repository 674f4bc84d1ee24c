import json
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


SCHEMA = """entity User; entity Document { owner: User }; action read;
action view in [read] appliesTo { principal: User, resource: Document, context: { from?: ipaddr } };"""
ADDRESS = {"from": {"type": "EntityOrCommon", "name": "ipaddr", "required": False}}
OWNED = {"shape": {"type": "Record", "attributes": {"owner": {"type": "Entity", "name": "User"}}}}
APPLIES = {
    "principalTypes": ["User"],
    "resourceTypes": ["Document"],
    "context": {"type": "Record", "attributes": ADDRESS},
}
ACTIONS = {"view": {"memberOf": [{"id": "read", "type": "Action"}], "appliesTo": APPLIES}, "read": {}}
JSON_SCHEMA = json.dumps({"": {"entityTypes": {"User": {}, "Document": OWNED}, "actions": ACTIONS}})
DOCUMENT = {"uid": {"type": "Document", "id": "d"}, "attrs": {"owner": {"type": "User", "id": "a"}}, "parents": []}


@pytest.mark.parametrize(
    "condition", ['action in Action::"read"', "resource.owner == principal", 'context.from == ip("10.0.0.1")']
)
def test_a_schema_gives_groups_and_types(condition):
    event = Event("1", REQUEST | {"context": {"from": "10.0.0.1"}}, {"entities": [DOCUMENT]})
    schemas = (None, (SCHEMA, "s"), (f"\n {JSON_SCHEMA}", "s"))
    results = [cedar_engine(f"{ALL} when {{ {condition} }};", "p", schema).decide(event) for schema in schemas]
    assert [(result.admitted, result.errors) for result in results] == [(False, ()), (True, ()), (True, ())]


def test_what_the_schema_does_not_allow_is_an_error():
    engine = cedar_engine(ALL + ";", "p", (SCHEMA, "s"))
    assert "not declared" in engine.decide(Event("1", REQUEST | {"action": 'Action::"veiw"'})).errors[0]
    events = (Event("1", REQUEST, {"entities": [DOCUMENT | {"attrs": {"owner": name}}]}) for name in "ab")
    [(error,)] = {engine.decide(event).errors for event in events}
    assert "attribute `owner`" in error


def test_the_hash_covers_the_schema_but_not_its_layout():
    def version(text):
        return cedar_engine(ALL + ";", "p", text and (text, "s")).version_hash

    assert version(SCHEMA) == version(f"// tidied\n{SCHEMA.replace(' ', '  ')}")
    assert version(JSON_SCHEMA) == version(json.dumps(json.loads(JSON_SCHEMA), indent=2))
    unprintable = "namespace N { type A = Long; entity A; action read; action view in [read]; }"
    texts = [None, SCHEMA, unprintable, *(text.replace(" in [read]", "") for text in (SCHEMA, unprintable))]
    assert len(set(map(version, texts))) == len(texts)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("entity A;\n  entty B;\nentity C;", ":2:3", "entty"),
        ("entity A;\nentity É;", ":2:8", "invalid token"),
        ("entity A", "", "end of input"),
        ("entity A in [Gone];", "", "Gone"),
        ('{"":\n{"x": 1}}', "", "line 2"),
    ],
)
def test_bad_schemas(text, place, cause):
    with pytest.raises(LikewiseError, match=f"^s{place}: not a valid Cedar schema: .*{cause}"):
        cedar_engine(ALL + ";", "p", (text, "s"))

import pytest

from likewise.rules.engines.cedar import cedar_engine
from likewise.rules.protocol import Event

USER = {"type": "User", "id": "a"}
VIEW = {"type": "Action", "id": "view"}
REQUEST = {"principal": USER, "action": 'Action::"view"', "resource": 'Doc::"d"'}
ADDRESS = {"fn": "ip", "arg": "10.0.0.1"}


def document(**parts):
    return {"uid": {"type": "Doc", "id": "d"}, "attrs": {}, "parents": []} | parts


def when(condition):
    return f"permit (principal, action, resource) when {{ {condition} }};"


@pytest.mark.parametrize(
    ("policy", "request_", "entities", "grave"),
    [
        ('permit (principal, action in Action::"read", resource);', {}, [], True),
        ('permit (principal, action in [Action::"view", Action::"read"], resource);', {"action": VIEW}, [], True),
        (when('action in [Action::"read"]'), {}, [], True),
        (when('action is Action in Action::"read"'), {}, [], True),
        (when("action in context.allowed"), {}, [], True),
        ('permit (principal, action in [Action::"view"], resource);', {"action": VIEW}, [], False),
        ('permit (principal, action in Action::"read", resource);', {}, [document(uid=VIEW)], None),
        ('permit (principal, action == Action::"read", resource);', {}, [], None),
        (when("resource.owner == principal"), {}, [document(attrs={"owner": USER})], True),
        (when("resource.admins.contains(principal)"), {}, [document(attrs={"admins": [USER]})], True),
        (when('resource.getTag("owner") == principal'), {}, [document(tags={"owner": USER})], True),
        (when("resource.getTag(context.key) == principal"), {}, [document(tags={"owner": USER})], True),
        (when("context.by == principal"), {"context": '{"by": {"type": "User", "id": "a"}}'}, [], True),
        (when("context == {by: principal}"), {"context": {"by": USER}}, [], True),
        (when("resource.owner == principal"), {}, [document(attrs={"owner": {"__entity": USER}})], None),
        (when("resource.open"), {}, [document(attrs={"owner": USER, "open": True})], None),
        (when('context.from == ip("10.0.0.1")'), {"context": {"from": "10.0.0.1"}}, [], True),
        (when('[ip("10.0.0.1")].contains(context.from)'), {"context": {"from": ADDRESS}}, [], True),
        (when("context.from.isLoopback()"), {"context": {"from": "10.0.0.1"}}, [], True),
        (when('context.from == ip("10.0.0.1")'), {"context": {"from": {"__extn": ADDRESS}}}, [], None),
        (when('ip(context.from) == ip("10.0.0.1")'), {"context": {"from": "10.0.0.1"}}, [], None),
    ],
)
def test_a_policy_that_needs_a_schema(policy, request_, entities, grave):
    auditor = cedar_engine(policy, "p.cedar").auditor()
    auditor.see(Event("1", REQUEST | request_, {"entities": entities}))
    assert [doubt.grave for doubt in auditor.doubts().values()] == ([] if grave is None else [grave])


@pytest.mark.parametrize("state", [{}, {"entities": 3}, {"entities": [3, {"attrs": 3}]}])
def test_bad_input_is_left_to_the_engine(state):
    auditor = cedar_engine(when("true"), "p.cedar").auditor()
    auditor.see(Event("1", {"context": "{"}, state))
    assert auditor.doubts() == {}

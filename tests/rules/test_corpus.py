from likewise.rules.corpus import DEFAULT_CORPUS


def test_ids_are_unique_and_cover_each_area():
    ids = [event.id for event in DEFAULT_CORPUS]
    assert len(set(ids)) == len(ids) >= 100
    areas = {"admission", "transition", "consequence", "promotion", "governance", "identity", "fork"}
    assert {name.split("/")[0] for name in ids} == areas


def test_every_event_has_the_same_fields_and_types():
    def shape(fields):
        return tuple((name, type(value)) for name, value in fields.items())

    assert len({(shape(event.event), shape(event.state)) for event in DEFAULT_CORPUS}) == 1


def test_boundaries():
    assert {0, -1, 499, 500, 501, 2**63 - 1, -(2**63)} <= {event.event["amount"] for event in DEFAULT_CORPUS}
    assert {"", "用户"} <= {event.event["actor"] for event in DEFAULT_CORPUS}


def test_payments_fall_on_both_sides_of_the_balance_without_overflow():
    left = [e.state["balance"] - e.event["amount"] for e in DEFAULT_CORPUS if e.event["type"] == "pay"]
    assert {-1, 0, 1} <= set(left)
    assert max(left) < 2**63

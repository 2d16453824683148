"""Arguments as models send them."""

import json

from tests.capture.hars import entry
from tests.conventions.garden import Served


def test_an_object_sent_as_json_text_inside_a_list_is_that_object():
    rows, entries = [], []
    for n in (1, 2):
        sent = {"title": f"Order {n}", "lines": [{"sku": f"a{n}"}], "notes": ["{}"]}
        rows.append({"id": n, **sent})
        entries += [
            entry("POST /api/orders", rows[-1], sent=sent, status=201),
            entry("GET /api/orders", rows),
        ]
    shop = Served([entry("GET /api/orders", []), *entries])
    sent = {"title": "[1]", "lines": [json.dumps({"sku": "b"}), {"sku": "c"}], "notes": ['{"a": 1}']}
    created = shop.call("post_orders", {"body": sent}).body
    assert created == {"id": 1, **sent, "lines": [{"sku": "b"}, {"sku": "c"}]}


def test_replay_chooses_the_record_that_repeats_a_parameter_with_the_value():
    queries = ("a=r0", "a=r1&a=r2", "a=r3")
    served = Served([entry(f"GET /api/echo?{query}", {"asked": query}) for query in queries])
    replay = served.environment.world.endpoints["get_echo"].replay
    for value, query in (("r1", 1), ("r2", 1), (["r2", "r1"], 1), ("r3", 2)):
        assert replay({"query": {"a": value}}, True)[0].body == {"asked": queries[query]}

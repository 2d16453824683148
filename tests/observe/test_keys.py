"""Which field identifies an entity, and which objects are copies of one."""

from tests.learn.transcripts import Played, line

PARTS = [{"sku": "BOLT", "name": "Bolt", "cents": 40}, {"sku": "NUT", "name": "Nut", "cents": 95}]


def order(number, supplier, state="open", bolts=1):
    lines = [{"sku": "BOLT", "qty": bolts, "cents": 40}, {"sku": "NUT", "qty": 2, "cents": 95}]
    return {"supplier_id": supplier, "order_no": number, "lines": lines, "state": state}


ORDERS = [order("PO-1", 1, bolts=3), order("PO-2", 2, bolts=5), order("PO-3", 3, bolts=7)]


def rpc(name, answer, **sent):
    return line(f"POST /rpc/{name}", {"ok": True, **answer}, sent=sent)


def stockroom():
    cancelled = {**ORDERS[0], "state": "cancelled"}
    return Played(
        rpc("parts/list", {"parts": PARTS}),
        rpc("suppliers/list", {"suppliers": [{"supplier_id": n, "name": f"Firm {n}"} for n in (1, 2, 3)]}),
        rpc("orders/list", {"orders": ORDERS}),
        rpc("orders/cancel", {"order": cancelled}, order_no="PO-1"),
        rpc("orders/list", {"orders": [cancelled, *ORDERS[1:]]}),
    )


def test_a_key_named_after_its_type_outranks_a_reference_that_happens_to_be_distinct():
    assert stockroom().model.types["/rpc/orders"].key == (("order_no",),)


def test_an_action_that_answers_with_an_order_and_its_lines_is_a_write_to_that_order():
    play = stockroom()
    assert play("POST /rpc/orders/cancel", {"order_no": "PO-3"})["order"] == {
        **ORDERS[2],
        "state": "cancelled",
    }


def test_the_lines_of_two_orders_keep_their_own_quantities():
    assert stockroom()("POST /rpc/orders/list", {})["orders"] == ORDERS


def test_a_nested_list_implies_the_reference_that_it_leaves_out():
    rex, tom, kit = ({"id": n, "name": name} for n, name in enumerate(("Rex", "Tom", "Kit"), 11))
    play = Played(
        line("GET /owners", [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bob"}]),
        line("GET /owners/1/pets", [rex, tom]),
        line("GET /owners/2/pets", [kit]),
        line("GET /pets/11", {**rex, "owner_id": 1}),
    )
    assert play("GET /pets/13") == {**kit, "owner_id": 2}
    assert not play.marks("GET /pets/13")

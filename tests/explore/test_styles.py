"""What `explore` finds in APIs of other styles than the shop's."""

import json
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.explore.shop import START

PARTS = [
    {"sku": sku, "name": name, "kind": kind, "price_cents": price}
    for sku, name, kind, price in [
        ("BLT-8", "Hex bolt", "steel", 40),
        ("NUT-8", "Lock nut", "steel", 10),
        ("WSH-8", "Flat washer", "brass", 30),
        ("PIN-2", "Split pin", "brass", 50),
        ("ROD-9", "Threaded rod", "steel", 20),
    ]
]


def serve(site, answer):
    """`answer` takes the path and the query's or body's members, and gives None for a 404."""

    def interfere(call):
        url = urlsplit(call.path)
        body = answer(url.path, dict(parse_qsl(url.query)) or json.loads(call.sent or "{}"))
        return call.reply(404, {}) if body is None else call.reply(200, body)

    site.shop.interfere = interfere


def queries(site):
    return [dict(parse_qsl(urlsplit(call.split()[1]).query)) for call in site.calls()]


def bodies(site, path):
    sent = (one["request"] for entries in site.added() for one in entries)
    return [json.loads(one["postData"]["text"]) for one in sent if one["url"].endswith(path)]


def ordered(rows, field, way):
    return sorted(rows, key=lambda row: row.get(field, ""), reverse=way == "desc")


def test_bracketed_filters_and_pages(site):
    def answer(path, asked):
        rows = [row for row in PARTS if asked.get("filter[kind]", row["kind"]) == row["kind"]]
        rows = [row for row in rows if asked.get("filter[search]", "").lower() in row["name"].lower()]
        rows = [row for row in rows if row["price_cents"] >= int(asked.get("filter[price][gte]", 0))]
        rows = rows[: int(asked.get("page[size]", 9))]
        return (
            {"data": [{"id": row["sku"], "attributes": row} for row in rows]}
            if path == "/api/parts"
            else None
        )

    serve(site, answer)
    site.recorded(["GET /api/parts"]).live("explore")
    names = {name for query in queries(site) for name in query}
    assert names == {"filter[kind]", "filter[search]", "filter[price][gte]", "page[size]"}


def test_an_order_with_its_direction_and_a_cursor_under_another_name(site):
    def answer(path, asked):
        field, _, way = asked.get("orderBy", "sku").partition(":")
        # What it does not understand leaves the rows as they are stored, which is not its usual order.
        rows = ordered(PARTS, field, way)
        start = int(asked.get("after", "c0")[1:])
        onward = {"nextCursor": f"c{start + 4}" if start < 1 else None}
        return {"data": rows[start : start + 4], "pageInfo": onward} if path == "/api/parts" else None

    serve(site, answer)
    site.recorded(["GET /api/parts"]).live("explore")
    asked = queries(site)
    assert {"after": "c4"} in asked and {"orderBy": "price_cents:desc"} in asked
    assert not [query for query in asked if "cursor" in query or query.get("orderBy", "")[:1] == "-"]


def test_calls_that_name_their_row_in_the_body_by_a_natural_key(site):
    def answer(path, asked):
        if path == "/rpc/parts/list":
            kind = asked.get("filter", {}).get("kind")
            return {"parts": [row for row in PARTS if kind in (None, row["kind"])]}
        row = next((row for row in PARTS if row["sku"] == asked.get("sku")), None)
        return row and {"part": {**row, **asked.get("changes", {})}}

    serve(site, answer)
    update = ("POST /rpc/parts/update", {"sku": "BLT-8", "changes": {"price_cents": 45}})
    on_one = [(f"POST /rpc/parts/{verb}", {"sku": "BLT-8"}) for verb in ("get", "send")]
    site.recorded([("POST /rpc/parts/list", {"trace": True}), *on_one, update]).live("explore", writes=True)
    assert {one["sku"] for one in bodies(site, "/get")} == {"BLT-9", *(row["sku"] for row in PARTS)}
    assert len({one.get("sku") for one in bodies(site, "/send")} & {row["sku"] for row in PARTS}) > 1
    assert {"kind": "brass"} in [one.get("filter") for one in bodies(site, "/list")]
    assert any("name" in one.get("changes", {}) for one in bodies(site, "/update"))


def test_an_id_that_no_answer_shows_is_known_by_its_form(site):
    guests = [{"id": key} for key in ("gst_kQmZbTtxRa", "gst_cedpCVkjnK")]
    serve(site, lambda path, _: guests if path == "/api/guests" else {})
    site.recorded(["GET /api/guests", "DELETE /api/guests/gst_IhMCozowhO"]).live("explore", writes=True)
    assert {f"DELETE /api/guests/{one['id']}" for one in guests} <= set(map(unquote, site.shop.log))


@pytest.mark.parametrize("command", ["explore", "check"])
def test_it_goes_on_after_a_write_that_breaks_the_application(site, command):
    site.recorded()
    site.shop.interfere = lambda call: len(site.shop.data["orders"]) > 6 and call.reply(500, {})
    outcome = site.live(command, "--budget", 500, writes=True)
    assert "failed after POST /api/orders, until it was reset" in outcome.err
    assert "keeps failing" not in outcome.err and site.shop.data == START
    assert not [call for call in site.calls() if call.endswith("500")]

"""What `explore` finds in APIs of other styles than the shop's."""

import json
import re
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from rea_env.capture.exchange import Exchange
from rea_env.capture.multipart import Upload, write_multipart
from rea_env.explore.offers import offered
from tests.explore.shop import START
from tests.folders import write_folder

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


def test_keys_in_brackets_and_conditions_as_expressions(site):
    tables = {
        "Parts": [{"Id": n, "Kind": row["kind"], "Name": row["name"]} for n, row in enumerate(PARTS, 1)],
        "Users": [{"Id": n, "Username": name} for n, name in ((11, "clerk"), (12, "packer"))],
    }

    def answer(path, asked):
        name, _, key = path.removeprefix("/odata/").rstrip(")").partition("(")
        rows = tables.get(name, [])
        if key or not rows:
            return next((row for row in rows if str(row["Id"]) == key), None)
        kind = asked.get("$filter", "").partition("Kind eq ")[2].strip("'")
        return {"value": [row for row in rows if kind in ("", row.get("Kind"))][: int(asked.get("$top", 9))]}

    serve(site, answer)
    reads = [f"GET /odata/{one}" for one in ("Parts", "Parts(1)", "Users", "Users(11)")]
    site.recorded([*reads, ("PATCH /odata/Users(12)", {"Username": "p"})]).live("explore", writes=True)
    assert {"GET /odata/Parts(5) 200", "GET /odata/Users(12) 200"} <= set(site.calls())
    assert {"$filter": "Kind eq 'steel'"} in queries(site)
    # Nothing says which of them is signed in.
    assert not site.shop.writes()


def test_rows_that_are_known_and_named_by_links(site):
    def link(n):
        return f"{site.shop.url}/api/parts/{n}"

    rows = [{"title": row["name"], "_links": {"self": {"href": link(n)}}} for n, row in enumerate(PARTS, 1)]
    pages = {"/api/parts": {"_embedded": {"parts": rows}}, "/api/loans": {"done": True}}
    pages |= {f"/api/parts/{n}": row for n, row in enumerate(rows, 1)}
    serve(site, lambda path, _: pages.get(path))
    site.recorded(["GET /api/parts", "GET /api/parts/1", ("POST /api/loans", {"part": link(1)})])
    site.live("explore", writes=True)
    assert "GET /api/parts/5 200" in site.calls()
    assert len({str(one.get("part")) for one in bodies(site, "/loans")} & set(map(link, range(1, 6)))) > 1


def test_the_variables_that_a_graphql_document_declares(site):
    def answer(path, asked):
        given = asked.get("variables", {})
        rows = [row for row in PARTS if given.get("filter", {}).get("kind", row["kind"]) == row["kind"]]
        return {"data": {"parts": {"nodes": rows[: given.get("first")]}}} if asked else None

    serve(site, answer)
    query = "query Parts($first: Int, $filter: F) { parts(first: $first, filter: $filter) { nodes { sku } } }"
    site.recorded([("POST /graphql", {"query": query, "variables": {}})]).live("explore")
    sent = [one["variables"] for one in bodies(site, "/graphql")]
    assert {"first": 2} in sent and {"filter": {"kind": "brass"}} in sent
    assert {name for one in sent for name in one} == {"first", "filter"}


def test_an_action_beside_verbs_concerns_their_rows(site):
    rows = [{"id": n, "name": row["name"]} for n, row in enumerate(PARTS, 101)]
    answers = {"/stock/part/page": {"list": rows}, "/stock/part/create": 106, "/stock/part/check-in": True}
    serve(site, lambda path, _: {"code": 0, "data": answers[path]} if path in answers else None)
    writes = [("POST /stock/part/create", {"name": "Cog"}), ("PUT /stock/part/check-in", {"id": 101})]
    site.recorded(["GET /stock/part/page", *writes]).live("explore", writes=True)
    assert len({str(one.get("id")) for one in bodies(site, "/check-in")} & {"101", "102", "103", "104"}) > 1


def test_a_name_that_only_a_write_shows_is_a_parameter_like_its_neighbours(site):
    flags = [{"key": key, "on": False} for key in ("dark-mode", "gift-cards")]
    serve(site, lambda path, _: flags if path == "/api/flags" else {})
    reads = ["GET /api/flags", "GET /api/flags/dark-mode", "GET /api/flags/gift-cards"]
    site.recorded([*reads, "POST /api/flags/wishlist/enable", "DELETE /api/flags/all"])
    site.live("explore", writes=True)
    assert "POST /api/flags/gift-cards/enable" in site.shop.log
    assert {line for line in site.shop.log if line.startswith("DELETE")} == {"DELETE /api/flags/all"}


def test_a_file_is_uploaded_again_under_other_names(site):
    received = []

    def interfere(call):
        received.append(call.sent)
        return call.path == "/api/files" and call.reply(201, {"id": len(received), "size": len(call.sent)})

    site.shop.interfere = interfere
    entries = site.shop.record(["GET /api/items", "POST /api/files"])
    label, data = write_multipart([("file", "plan.csv")], [Upload("file", "plan.csv", "text/csv", b"a,b")])
    entries[1]["request"]["postData"] = {"mimeType": label, "text": data.decode()}
    write_folder(site.path, "app = App()", recording=entries)
    site.live("explore", "--budget", 300, writes=True)
    names = {re.search(rb'filename="([\w-]+\.csv)".*\r\n\r\na,b\r\n', one, re.S) for one in received}
    assert len({match[1] for match in names if match}) > 2
    kept = [one["request"].get("postData", {}).get("text", "") for added in site.added() for one in added]
    assert sum("filename=" in text and "a,b" in text for text in kept) > 2


@pytest.mark.parametrize(
    "message, words",
    [
        ("Requested sort(s) `x` are not allowed. Allowed sort(s) are `name, born_on`.", ["name", "born_on"]),
        ("kind must be one of the following values: steel, brass", ["steel", "brass"]),
        ("Input should be 'steel', 'brass' or 'zinc'", ["steel", "brass", "zinc"]),
        ("This is not a valid choice, try again.", []),
    ],
)
def test_what_a_refusal_offers(message, words):
    assert offered(Exchange(0, "GET", "", "/", status=400, response_json={"detail": [message]})) == words


def test_the_filters_that_a_refusal_names_are_tried(site):
    def interfere(call):
        asked = dict(parse_qsl(urlsplit(call.path).query))
        if wrong := [name for name in asked if name.startswith("filter[") and name != "filter[part_kind]"]:
            return call.reply(400, {"message": f"No {wrong[0]}. Allowed filters are `part_kind, owner`."})
        return call.reply(
            200, [row for row in PARTS if asked.get("filter[part_kind]") in (None, row["kind"])]
        )

    site.shop.interfere = interfere
    site.recorded(["GET /api/parts"]).live("explore")
    assert {"filter[part_kind]": "brass"} in queries(site)


def test_a_form_stays_a_form_and_its_members_are_found(site):
    rows, labels = [{"id": 1, "name": "Cog", "active": True, "note": None}], set()

    def interfere(call):
        if call.path.partition("?")[0] != "/api/parts" or call.command == "GET":
            return call.reply(*((200, rows[:1]) if call.path == "/api/parts" else (404, {})))
        labels.add(call.headers["Content-Type"])
        sent = dict(parse_qsl(call.sent.decode()))
        rows.append({**rows[0], **sent, "id": len(rows) + 1, "active": sent.get("active") != "false"})
        return call.reply(201, rows[-1])

    site.shop.interfere = interfere
    entries = site.shop.record(["GET /api/parts", "POST /api/parts"])
    entries[1]["request"]["postData"] = {"mimeType": "application/x-www-form-urlencoded", "text": "name=Cog"}
    write_folder(site.path, "app = App()", recording=entries)
    labels.clear()
    site.live("explore", "--budget", 400, writes=True)
    kept = " ".join(one["request"].get("postData", {}).get("text", "") for new in site.added() for one in new)
    assert labels == {"application/x-www-form-urlencoded"} and "active=false" in kept and "note=" in kept


def test_it_pays_all_that_is_left_and_names_a_row_in_each_state(site):
    bills = [{"id": n, "status": "open", "total": "90.00", "balance": "61.37"} for n in (1, 2)]
    tills = [{"id": n, "status": "shut" if n == 19 else "open"} for n in range(1, 20)]
    pages = {"/api/bills": bills, "/api/tills": tills}
    serve(site, lambda path, _: {} if path.endswith("/pay") else pages.get(path))
    site.recorded(["GET /api/bills", "GET /api/tills", ("POST /api/bills/1/pay", {"sum": "5.00", "till": 1})])
    site.live("explore", writes=True)
    paid = bodies(site, "/pay")
    assert "61.37" in [one.get("sum") for one in paid] and 19 in [one.get("till") for one in paid]


def test_a_store_without_a_schema_is_sent_a_member_that_no_row_has(site):
    serve(site, lambda path, sent: {"id": 9, **sent} if sent else [{"id": 1, "name": "Cog"}])
    site.recorded(["GET /api/parts", ("POST /api/parts", {"name": "Pin"})]).live("explore", writes=True)
    sent = (one["request"].get("postData", {}).get("text", "") for new in site.added() for one in new)
    assert any('"remark"' in text for text in sent)


def test_a_filter_of_one_collection_is_not_varied_on_an_unlike_one(site):
    crew = [{"id": 50 + n, "person": name, "shift": name[0]} for n, name in enumerate(["Ada", "Abe", "Bo"])]
    sheets = {"1": [{"id": n, **row} for n, row in enumerate(PARTS, 11)], "2": crew}

    def answer(path, asked):
        if path == "/api/sheets":
            return [{"id": 1}, {"id": 2}]
        rows = sheets.get(path.removeprefix("/api/sheets/").removesuffix("/rows"))
        return rows and [row for row in rows if asked.get("kind", row.get("kind")) == row.get("kind")]

    serve(site, answer)
    site.recorded(["GET /api/sheets", "GET /api/sheets/1/rows"]).live("explore")
    filtered = {call.partition("?")[0] for call in site.calls() if "kind=" in call}
    assert filtered == {"GET /api/sheets/1/rows"}

"""`check --live`, `send --live` and `tasks check --live`."""

import json
import shutil
from pathlib import Path

import pytest

from rea_env.explore.shrinking import shrink
from rea_env.report.live import FILE, interval
from tests.explore.shop import START
from tests.folders import HEAD

FROZEN = Path(__file__).parent.parent / "formats" / "live-check" / FILE
CALLS = [
    "GET /api/orders/1",
    "GET /api/orders/3",
    ("POST /api/orders", {"item": 2, "count": 3}),
    "GET /api/orders/7",
]
CALLS += ["POST /api/orders/7/pay", "POST /api/orders/7/ship"]
#: An exact copy of those routes.
CODE = """
app = App(learned=False)
app.table("orders", key="id")

def order(call, id):
    if id not in call.table("orders"):
        raise Refuse(404, {"detail": "Not found"})
    return call.table("orders")[id]

def move(row, before, after):
    if row["status"] != before:
        raise Refuse(409, {"detail": f"The order is {row['status']}"})
    row["status"] = after
    return row

@app.get("/api/orders/{id}")
def read_order(call, id: int):
    return order(call, id)

@app.post("/api/orders", status=201)
def place_order(call):
    for name in ("item", "count"):
        if type(call.json.get(name)) is not int:
            raise Refuse(400, {"detail": f"{name} is missing or wrong"})
    if not 1 <= call.json["item"] <= 7:
        raise Refuse(400, {"detail": "No such item"})
    if call.json["count"] > 20:
        raise Refuse(400, {"detail": "Out of range"})
    orders = call.table("orders")
    return orders.add({"id": orders.next_id(), **call.json, "status": "draft"})

@app.post("/api/orders/{id}/pay")
def pay(call, id: int):
    return move(order(call, id), "draft", "paid")

@app.post("/api/orders/{id}/ship")
def ship(call, id: int):
    return move(order(call, id), "paid", "shipped")
"""
#: It shows only in an order that was placed and then paid.
WRONG = CODE.replace('"paid", "shipped")', '"paid", "shipped" if id < 7 else "lost")')


def copied(site, code=CODE, calls=CALLS):
    return site.recorded(calls, code, orders=list(START["orders"].values()))


def test_an_exact_copy_passes_and_the_result_is_kept_until_the_folder_changes(site, tmp_path):
    outcome = copied(site).live("check", "--budget", 150, writes=True)
    assert outcome.status == 0 and site.added() == [] and site.shop.data == START
    assert all(
        word in outcome.out for word in ("place_order", "Sure and wrong", "100.0% exact (95% confidence: 9")
    )
    live = site.run("report", site.path).json["live"]
    assert not live["outdated"] and all(tool["calls"] == tool["exact"] > 0 for tool in live["tools"])
    assert json.loads((site.path / FILE).read_text()).keys() == json.loads(FROZEN.read_text()).keys()
    (site.path / "data" / "orders.json").write_text("[]")
    assert site.run("report", site.path, "--html", tmp_path / "page.html").json["live"]["outdated"]
    assert "100.0% exact" in (page := (tmp_path / "page.html").read_text()) and "has changed since" in page


def test_a_difference_is_shortened_and_fails_check_until_it_is_mended(site):
    copied(site, WRONG.replace("id < 7", "id < 7 or order(call, id)['count'] == 3"))
    assert site.run("check", site.path).status == 0
    result = site.live("check", "--budget", 300, "--json", writes=True).json
    (found,) = result["differences"]
    assert [call["tool"] for call in found["calls"]] == ["place_order", "pay", "ship"]
    assert found["calls"][-1]["differences"] == [
        {"pointer": "/body/status", "expected": "shipped", "actual": "lost"}
    ]
    assert result["low"] < result["exact"] < result["high"] and result["sure_and_wrong"] > 0
    assert not site.run("report", site.path).json["live"]["outdated"]
    assert site.run("check", site.path).status == 1
    (site.path / "app.py").write_text(HEAD + CODE)
    assert site.run("check", site.path).status == 0


def test_without_writes_only_reads_that_no_recording_shows_are_counted(site):
    result = site.recorded().live("check", "--budget", 80, "--json").json
    assert site.shop.writes() == [] and not result["writes"] and result["calls"] > 20
    assert site.shop.log.count("GET /api/items/1") == 1


def test_writes_need_a_reset_and_the_flags_need_live(site):
    assert "Give --reset too" in copied(site).live("check", "--writes").err
    assert "give --live too" in site.run("check", site.path, "--writes").err
    assert site.shop.log == []


def test_a_released_result_is_shown(site):
    shutil.copy(FROZEN, copied(site).path)
    live = site.run("report", site.path).json["live"]
    assert live == {**json.loads(FROZEN.read_text()), "outdated": True}
    (site.path / FILE).write_text('{"format": "rea-live-check/v1"}')
    assert "is missing" in site.run("report", site.path).err


def test_send_shows_the_difference_and_keeps_the_calls(site):
    copied(site, WRONG, CALLS[:-1])
    words = [
        "POST",
        "/api/orders",
        '{"item":1,"count":1}',
        "POST",
        "/api/orders/7/pay",
        "POST",
        "/api/orders/7/ship",
    ]
    outcome = site.live("send", *words, writes=True)
    assert outcome.status == 1 and outcome.out.count("The copy agrees") == 2
    assert '/body/status: live "shipped", copy "lost"' in outcome.out
    assert site.calls() == [
        "POST /api/orders 201",
        "POST /api/orders/7/pay 200",
        "POST /api/orders/7/ship 200",
    ]
    assert site.shop.data == START


def test_send_without_a_reset_goes_on_from_the_earlier_send(site):
    copied(site, calls=CALLS[:2] + CALLS[2:4])
    for action in ("pay", "ship"):
        assert site.live("send", "POST", f"/api/orders/3/{action}", "--writes").status == 0
    assert site.run("check", site.path).status == 0


def test_tasks_whose_effect_or_answer_differs_are_reported(site, tmp_path):
    def task(name, kind, *steps, **more):
        return {
            "version": 1,
            "id": name,
            "kind": kind,
            "prompt": "Go.",
            "checks": [{"created": "orders", "fields": {}}] * (kind == "change"),
            "solution": steps,
            **more,
        }

    place = {"method": "POST", "target": "/api/orders", "json": {"item": 1, "count": 1}, "save": {"n": "/id"}}
    pay, ship = (
        {"method": "POST", "target": f"/api/orders/{{saved:n}}/{action}"} for action in ("pay", "ship")
    )
    read = [{"method": "GET", "target": f"/api/orders/{key}"} for key in (2, 5)]
    tasks = [task("pay", "change", place, pay), task("ship", "change", place, pay, ship)]
    tasks += [task("two", "question", read[0], answer=2), task("five", "question", read[1], answer=5)]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    copied(site, WRONG)
    (site.path / "data" / "orders.json").write_text(
        json.dumps([*({**START["orders"], 5: {"id": 5}}).values()])
    )
    words = ["tasks", "check", site.path, tmp_path / "tasks.jsonl", "--live", site.shop.url, "--rate", 1e5]
    words += ["--auth", site.shop.auth]
    outcome = site.run(*words, "--writes", "--reset", site.shop.reset)
    assert outcome.status == 1 and outcome.json.get("same") == 2, outcome.err
    assert {one["id"]: one["verdict"] for one in outcome.json["differing"]} == {
        "ship": "effect",
        "five": "answer",
    }
    assert [one["id"] for one in site.run(*words).json["skipped"]] == ["pay", "ship"]


@pytest.mark.parametrize("needed", [[], [2], [0, 7], [1, 4, 8], list(range(9))])
def test_shrinking_keeps_just_the_calls_that_are_needed(needed):
    def again(calls):
        return calls if {*needed, 9} <= set(calls) else None

    calls = list(range(10))
    assert [calls, *shrink(calls, lambda call: call != 4, again)][-1] == [*needed, 9]


def test_the_interval_is_wilsons_and_widens_when_mistakes_come_together():
    assert interval([(10, 8)] * 10) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    low, high = interval([(10, 10)] * 8 + [(10, 0)] * 2)
    assert low < 0.5 and high > 0.94


def test_a_changed_rule_that_shows_in_the_starting_data_is_no_failed_reset(site):
    copied(site)
    site.shop.interfere = lambda call: (
        call.path == "/api/orders/1" and call.reply(200, {"id": 1, "count": 99})
    )
    outcome = site.live("send", "GET", "/api/orders/1", writes=True)
    assert "does not answer as recorded" in outcome.err and "/body/count: live 99, copy 1" in outcome.out


def test_a_method_after_live_is_not_taken_for_its_url(site):
    copied(site)
    with (site.path / "rea-env.toml").open("a") as settings:
        settings.write(f'\n[live]\nurl = "{site.shop.url}"\n')
    site.run("send", site.path, "--auth", site.shop.auth, "--live", "GET", "/api/orders/1")
    assert "GET /api/orders/1 200" in site.calls()


@pytest.mark.parametrize("most", [19, 21])
def test_a_limit_that_is_off_by_one_is_found(site, most):
    copied(site).shop.most_count = most
    result = site.live("check", "--budget", 200, "--json", writes=True).json
    (found,) = result["differences"]
    assert [call["body"]["count"] for call in found["calls"]] == [max(most, 20)]
    assert result["aimed_calls"] > 0

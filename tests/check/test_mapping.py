"""Which of our values may stand for the application's, judged on scripted replies."""

from dataclasses import replace

import pytest

from rea_env.capture.exchange import Exchange
from rea_env.check import Difference, History, RecordedCall, Reply, replay, target_of
from rea_env.jsonvalue import ABSENT

NOON = 1_900_000_000.0  # 2030-03-17T17:46:40Z, when each probe runs
NOW = "2030-03-17T17:46:41Z"
OLD_CLOCK = "2029-01-01T08:00:00Z"
OLD, NEW, OURS, OTHER = (f"{digit * 8}-aaaa-4bbb-8ccc-{digit * 12}" for digit in "1234")
HASH, OUR_HASH = "9f86d081884c7d659a2feaa0", "60303ae22b998861bce3b28f"


def call(line, answer, body=ABSENT, *, status=200, headers=(), at=NOON):
    method, target = line.split()
    path, mark, query = target.partition("?")
    return Exchange(
        0, method, "http://app.test", path, query if mark else None, at, at,
        request_body=body, status=status, response_headers=headers, response_json=answer,
    )  # fmt: skip


def writes(exchange):
    return exchange.method != "GET" and exchange.succeeded


SESSION = [
    call("GET /pets", [{"id": 1, "uuid": OLD, "born": OLD_CLOCK}, {"id": 2}], at=NOON - 3600),
    call("GET /owners", [{"id": 7}, {"id": 8}], at=NOON - 3599),
]


def run(*steps, ignored=(), session=SESSION):
    """Each step is a recorded call and our reply. Gives the compared calls, and what we were sent."""
    sent = []

    def respond(exchange):
        sent.append((target_of(exchange), exchange.request_body))
        ours = steps[exchange.ordinal][1]
        return ours if isinstance(ours, Reply) else Reply(exchange.status, ours, "state")

    calls = [RecordedCall(replace(one, ordinal=n), "tool", writes(one)) for n, (one, _) in enumerate(steps)]
    return replay(calls, History(session, writes), respond, ignore=ignored), sent


def exact(*steps):
    return [compared.exact for compared in run(*steps)[0]]


@pytest.mark.parametrize(
    ("member", "recorded", "ours"),
    [
        ("id", NEW, OURS),
        ("id", "tlqakbxdahttiqg", "55rs8cbsvf6trf5"),
        ("id", "V1StGXR8_Z5jdHi6B-myT", "Uakgb_J5m9g-0JDMbcJqL"),
        ("id", "UHJvamVjdDo3", "UHJvamVjdDoxMA=="),
        ("id", 3, 4),
        ("id", "3", "4"),
        ("rev", f"2-{HASH}", f"2-{OUR_HASH}"),
        ("url", f"http://app.test/p/{NEW}/?key={HASH}", f"http://app.test/p/{OURS}/?key={OUR_HASH}"),
        ("created", NOW, "2031-05-05T00:00:01Z"),
        ("created", "2030-03-17T17:46:40.250+00:00", "2031-05-05T00:00:01+00:00"),
        ("created", "2030-03-17 23:16:41", "2031-05-05 00:00:01"),
        ("created", "Sun, 17 Mar 2030 17:46:41 GMT", "Mon, 05 May 2031 00:00:01 GMT"),
        ("created", 1_900_000_000_250, 1_950_000_000_000),
        ("created", 1_900_000_000.25, 1_950_000_000.5),
        ("note", f"Closed at {NOW}.", "Closed at 2031-05-05T00:00:01Z."),
        ("expires_at", "2030-04-17T17:46:41Z", "2031-06-05T00:00:01Z"),
        ("server_started", "2030-03-17T17:30:00Z", OLD_CLOCK),
        ("nextCursor", "b2Zmc2V0OjU=", "anything"),
        ("next", "/pets?cursor=b2Zmc2V0OjU%3D&n=2", "/pets?cursor=our-own-cursor&n=2"),
        ("weight", 2.0, 2),
    ],
)
def test_a_generated_value_may_differ(member, recorded, ours):
    assert exact((call("POST /pets", {member: recorded}), {member: ours})) == [True]


@pytest.mark.parametrize(
    ("member", "recorded", "ours"),
    [
        ("id", NEW, OLD),
        ("id", OLD, OURS),
        ("id", NEW, "undefined"),
        ("id", 3, 2),
        ("id", 2, 3),
        ("id", 3, "3"),
        ("legs", 3, 4),
        ("size", 2_147_483_648, 2_147_483_649),
        ("tame", True, 1),
        ("tags", [], {}),
        ("name", "Bartholomew", "Maximiliana"),
        ("kind", "UpdateCollisionError", "ValidationFailedError"),
        ("slug", "annual-report-2030", "annual-report-2031"),
        ("rev", f"2-{HASH}", f"3-{OUR_HASH}"),
        ("url", f"/p/{NEW}", f"/q/{OURS}"),
        ("created", NOW, OLD_CLOCK),
        ("created", NOW, "2031-05-05 00:00:01"),
        ("created", 1_900_000_000_250, 1_950_000_000),
        ("born", "2020-02-02T00:00:00Z", "2020-02-03T00:00:00Z"),
        ("due", "2030-06-01T00:00:00Z", "2030-06-02T00:00:00Z"),
        ("nextCursor", "b2Zmc2V0OjU=", ""),
        ("next", "/pets?cursor=b2Zmc2V0OjU%3D&n=2", "/pets?cursor=our-own-cursor&n=3"),
    ],
)
def test_any_other_value_may_not(member, recorded, ours):
    (compared,), _ = run((call("POST /pets", {member: recorded}), {member: ours}))
    assert compared.differences == (Difference(f"/body/{member}", recorded, ours),)
    assert compared.silent


@pytest.mark.parametrize(("chosen", "ours"), [(NEW, OURS), (30, 31), (NOW, "2031-05-05T00:00:01Z")])
def test_what_the_probe_chose_must_come_back(chosen, ours):
    assert exact((call("POST /pets", {"id": chosen}, {"id": chosen}), {"id": ours})) == [False]


def test_a_token_has_one_stand_in_of_its_own():
    assert exact(
        (call("POST /pets", {"id": NEW}), {"id": OURS}),
        (call("GET /pets", {"id": NEW}), {"id": OURS}),
        (call("GET /pets", {"id": NEW}), {"id": OTHER}),
        (call("GET /pets", {"id": NEW}), {"id": NEW}),
        (call("POST /pets", {"id": OTHER}), {"id": OURS}),
    ) == [True, True, False, False, False]


def test_the_id_of_an_error_may_repeat():
    refusals = [(call("GET /pets/9", {"id": one}, status=404), {"id": OURS}) for one in (NEW, OTHER)]
    assert exact(*refusals) == [True, True]


def test_later_requests_carry_our_tokens_clocks_and_cursors():
    recorded = {"id": NEW, "at": NOW, "ms": 1_900_000_000_250, "cursor": "b2Zmc2V0OjU="}
    ours = {"id": OURS, "at": "2031-05-05T00:00:01Z", "ms": 1_950_000_000_000, "cursor": "a+b/c="}
    _, sent = run(
        (call("POST /pets", recorded), ours),
        (call(f"PUT /pets/{NEW}.json?filter=id%3D'{NEW}'&after=b2Zmc2V0OjU%3D&q=a+b", {}, recorded), {}),
    )
    assert sent[1] == (f"/pets/{OURS}.json?filter=id%3D%27{OURS}%27&after=a%2Bb%2Fc%3D&q=a+b", ours)


def test_a_new_number_is_mapped_only_where_its_type_is_named():
    compared, sent = run(
        (call("POST /pets", {"url": "/pets/3#pet-3", "id": 3}), {"url": "/pets/5#pet-5", "id": 5}),
        (call("POST /pets/3/toys/3?pet_id=2,3&page=3", {}, {"petIds": [3], "legs": 3, "owner_id": 3}), {}),
        (
            call("GET /pets", {"items": [{"pet": {"id": 3}}], "total": 3}),
            {"items": [{"pet": {"id": 5}}], "total": 5},
        ),
        (call("GET /pets/3", {"id": 3}), {"id": 3}),
    )
    assert sent[1] == ("/pets/5/toys/3?pet_id=2,5&page=3", {"petIds": [5], "legs": 3, "owner_id": 3})
    assert [[one.pointer for one in each.differences] for each in compared] == [
        [], [], ["/body/total"], ["/body/id"]
    ]  # fmt: skip


def test_a_reference_is_not_taken_for_the_new_id():
    assert (
        exact(
            (call("POST /pets", {"id": 3, "vet_id": 40}), {"id": 3, "vet_id": 41}),
            (call("POST /pets", {"id": 4, "owner": {"id": 7}}), {"id": 4, "owner": {"id": 8}}),
            (call("POST /pets", {"id": 5, "keeper": {"id": 7}}), {"id": 5, "keeper": {"id": 8}}),
            (call("GET /pets", [{"id": 60}]), [{"id": 61}]),
        )
        == [False] * 4
    )


def test_an_operation_names_the_type_of_its_ids():
    _, sent = run(
        (call("POST /rpc", {"result": 3}, {"method": "createPet", "params": {}}), {"result": 5}),
        (call("POST /rpc", {}, {"id": 3, "method": "getToy", "params": {"pet_id": 3, "id": 3}}), {}),
        (call("POST /rpc", {"id": 3}, {"id": 3, "method": "getPet", "params": [3]}), {"id": 3}),
    )
    assert sent[1][1]["params"] == {"pet_id": 5, "id": 3}
    assert sent[2][1] == {"id": 3, "method": "getPet", "params": [5]}


def test_ids_and_cursors_are_taken_from_headers():
    def step(line, name, recorded, ours):
        return call(line, {}, headers=((name, recorded),)), Reply(200, {}, "state", ((name.title(), ours),))

    _, sent = run(
        step("POST /pets", "location", "http://app.test/pets/3", "/pets/5"),
        step("GET /pets/3", "link", "</pets?page_token=abcdefgh1>", "</pets?page_token=zyxwvuts9>"),
        (call("GET /pets?page_token=abcdefgh1", {}), {}),
    )
    assert [target for target, _ in sent[1:]] == ["/pets/5", "/pets?page_token=zyxwvuts9"]


def test_an_object_may_be_keyed_by_generated_ids():
    assert exact((call("POST /pets", {NEW: {"a": 1}}), {OURS: {"a": 1}})) == [True]


def test_a_server_whose_clock_is_off_is_believed():
    skewed = call(
        "POST /pets", {"at": "2030-03-10T17:46:40Z"}, headers=(("date", "Sun, 10 Mar 2030 17:46:40 GMT"),)
    )
    ours = {"at": "2031-05-05T00:00:01Z"}
    assert exact((skewed, ours)) == [True]
    assert exact((replace(skewed, response_headers=()), ours)) == [False]


def test_missing_and_extra_parts_are_shown_whole():
    recorded = {"rows": [{"a": 1}, {"a": 2, "b": 3}], "a/b": None, "took": 4}
    (compared,), _ = run((call("GET /pets", recorded), {"rows": [{"a": 1}], "more": 1}), ignored=["took"])
    assert [one.document() for one in compared.differences] == [
        {"pointer": "/body/rows/1", "expected": {"a": 2, "b": 3}},
        {"pointer": "/body/a~1b", "expected": None},
        {"pointer": "/body/more", "actual": 1},
    ]
    assert (compared.equal_values, compared.values) == (1, 5)


def test_another_status_is_one_difference():
    (compared,), _ = run((call("GET /pets/1", {"id": 1}), Reply(501, {"code": "x"}, "refused")))
    assert compared.differences == (Difference("/status", 200, 501),)
    assert not (compared.same_status or compared.silent)


def pointers(*steps, **settings):
    return [[one.pointer for one in compared.differences] for compared in run(*steps, **settings)[0]]


def test_a_timeline_that_was_learned_from_may_hold_what_its_writes_made_unseen():
    later = "2030-03-17T17:47:00Z"
    steps = [
        (call("GET /pets/1", {"uuid": OLD, "at": OLD_CLOCK}), {"uuid": OLD, "at": OLD_CLOCK}),
        (call("PUT /pets/1", {}), {}),
        (call("GET /pets/1", {"at": NOW, "event_id": NEW}), {"at": later, "event_id": OURS}),
        (call("GET /pets/1", {"uuid": OLD, "at": OLD_CLOCK}), {"uuid": OTHER, "at": later}),
    ]
    assert pointers(*steps, session=[one for one, _ in steps]) == [[], [], [], ["/body/uuid", "/body/at"]]


def test_a_value_that_another_recording_read_late_is_old():
    session = [*SESSION, call("PUT /pets/1", {}, at=NOON - 3598), call("GET /x", {"id": NEW}, at=NOON - 3597)]
    assert pointers((call("GET /x", {"id": NEW}), {"id": OURS}), session=session) == [["/body/id"]]


@pytest.mark.parametrize(
    ("due", "ours", "agrees"),
    [
        ("2030-03-31T17:46:41Z", "2031-05-19T00:00:01Z", True),
        ("2030-03-31T17:46:41Z", "2031-05-18T00:00:01Z", False),
        ("2030-03-31", "2031-05-19", True),
        ("2030-03-31", "2031-05-20", False),
        ("2030-03-16", "2031-05-04", False),
    ],
)
def test_a_due_date_is_as_far_ahead_on_both_sides(due, ours, agrees):
    step = call("POST /loans", {"at": NOW, "due": due}), {"at": "2031-05-05T00:00:01Z", "due": ours}
    assert exact(step) == [agrees]


@pytest.mark.parametrize(
    ("name", "recorded", "ours", "found"),
    [
        ("x-total-count", "3", "4", ["/headers/x-total-count"]),
        ("x-wp-totalpages", "3", None, ["/headers/x-wp-totalpages"]),
        ("location", "http://app.test/pets/1", "/pets/1", []),
        ("location", "/pets/1", "/pets/2", ["/headers/location"]),
        ("link", '</p?a=1%2C2&page=2>; rel="next", </>; rel="home"', "</p?page=2&a=1,2>; rel=next", []),
        ("link", '</p?page=2>; rel="next"', '</p?page=3>; rel="next"', ["/headers/link/next"]),
        ("etag", '"a"', '"b"', []),
        ("x-ratelimit-total", "3", None, []),
        ("x-account", "3", None, []),
    ],
)
def test_headers_that_carry_data_are_judged(name, recorded, ours, found):
    reply = Reply(200, {}, headers=() if ours is None else ((name, ours),))
    assert pointers((call("GET /pets", {}, headers=((name, recorded),)), reply)) == [found]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("took", []),
        ("to*", []),
        ("meta.took", ["/body/took"]),
        ("tool:took", []),
        ("other:took", ["/body/took", "/body/meta/0/took"]),
    ],
)
def test_an_ignored_member_is_named_with_its_pattern(pattern, left):
    step = call("GET /pets", {"took": 1, "meta": [{"took": 1}]}), {"took": 2, "meta": [{"took": 2}]}
    (compared,), _ = run(step, ignored=[pattern, "unused"])
    assert [one.pointer for one in compared.differences] == left
    assert compared.ignored == (() if len(left) == 2 else (pattern,))


def test_an_ignored_order_still_judges_the_items():
    recorded = call("GET /pets", [{"id": 1, "age": 5}, {"id": 2, "age": 6}])
    swapped, wrong = ([{"id": 2, "age": age}, {"id": 1, "age": 5}] for age in (6, 7))
    assert pointers((recorded, swapped), (recorded, wrong), ignored=["tool:@order"]) == [[], ["/body/1/age"]]

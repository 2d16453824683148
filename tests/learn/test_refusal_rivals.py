"""A refusal is sure only as far as its recordings rule out other reasons and other wordings."""

from rea_env.learn.planning.refusals.rewording import reworded
from rea_env.model.expressions import Const, Object, Read
from tests.learn.transcripts import Played, line

APPS = [{"id": n, "name": name} for n, name in enumerate(["Shop", "Driver"], 1)]
KEYS = [
    {"id": 20 + n, "app_id": 1 + n % 2, "name": name, "status": status}
    for n, (name, status) in enumerate([("cart", "live"), ("van", "live"), ("pay", "old"), ("map", "old")])
]
NEW = {"id": 24, "app_id": 1, "name": "help", "status": "live"}
TAKEN = {"message": "already exists"}
CATALOG = (
    line("GET /api/apps", APPS),
    line("GET /api/apps/1", APPS[0]),
    line("GET /api/keys", KEYS),
    line("POST /api/keys", NEW, 201, {"app_id": 1, "name": "help"}),
    line("GET /api/keys/24", NEW),
)


def test_a_name_that_is_taken_under_another_parent_or_status_is_marked():
    app = Played(*CATALOG, line("POST /api/keys", TAKEN, 409, {"app_id": 1, "name": "cart"}))
    sent = [{"app_id": 2, "name": "van"}, {"app_id": 1, "name": "van"}, {"app_id": 1, "name": "pay"}]
    answers = [app.answer("POST /api/keys", each) for each in sent]
    assert {each.status for each in answers} == {409}
    assert [each.approximate for each in answers] == [(), *[("whether name may repeat here",)] * 2]


def test_a_conflict_is_not_laid_to_a_member_that_was_left_out():
    app = Played(*CATALOG, line("POST /api/keys?slug=cart", TAKEN, 409, {"name": "other"}))
    assert [each.kind for each in app.model.plans["post_keys"].guards if each.reply] == ["invalid"]


def missing(noun, trace):
    return {"error": f"No {noun} here", "trace": f"00-{trace * 16}-00"}


def test_two_types_show_how_a_third_is_not_found():
    tags = [{"id": 31, "label": "Urgent"}, {"id": 32, "label": "Later"}]
    known = (*CATALOG[:3], line("GET /api/keys/20", KEYS[0]), line("GET /api/tags", tags))
    known += (line("GET /api/tags/31", tags[0]), line("GET /api/apps/9", missing("app", "3fa7"), 404))
    assert Played(*known).marks("GET /api/tags/77") == ("refusal",)
    answer = Played(*known, line("GET /api/keys/99", missing("key", "b41c"), 404)).answer("GET /api/tags/77")
    assert (answer.body["error"], answer.approximate) == ("No tag here", ())
    assert answer.body["trace"].split("-")[::2] == ["00", "00"]


def test_a_missing_parent_is_marked_where_the_child_has_its_own_wording():
    under = [line(f"GET /api/apps/{app['id']}/keys", KEYS[app["id"] - 1 :: 2]) for app in APPS]
    app = Played(
        *CATALOG[:2],
        *under,
        line("GET /api/apps/1/keys/20", KEYS[0]),
        line("GET /api/apps/9", {"error": "No app here"}, 404),
        line("GET /api/apps/1/keys/99", {"error": "No key here"}, 404),
    )
    assert app.marks("GET /api/apps/8/keys") == ()
    assert "refusal" in app.marks("GET /api/apps/8/keys/20")


def test_a_lent_refusal_takes_the_borrowers_plural():
    gone = {"message": 'apps.farm.io "9" not found'}
    app = Played(*CATALOG[:3], line("GET /api/apps/9", gone, 404), line("GET /api/apps/1/keys/20", KEYS[0]))
    assert app.answer("GET /api/apps/1/keys/77").body == {"message": 'keys.farm.io "77" not found'}


def test_a_name_under_data_is_reworded_beside_parts_that_vary():
    body = Object((("data", Const({"storyUpdate": None})), ("trace", Read("value"))))
    assert reworded(body, {"storyUpdate": "noteCreate"}).members[0] == ("data", Const({"noteCreate": None}))


def test_a_pair_is_sought_among_the_members_that_the_refused_call_sent():
    extra = {f"note{n}": f"Text {n}" for n in range(9)}
    keys = [{name: f"{key['name']} {name}" for name in extra} | key for key in KEYS]
    app = Played(
        *CATALOG[:2],
        line("GET /api/keys", keys),
        line("POST /api/keys", extra | NEW, 201, extra | {"app_id": 1, "name": "help"}),
        line("GET /api/keys/24", extra | NEW),
        line("POST /api/keys", TAKEN, 409, {"app_id": 1, "name": "cart"}),
    )
    assert "whether name may repeat here" in app.marks(
        "POST /api/keys", extra | {"app_id": 2, "name": "cart"}
    )

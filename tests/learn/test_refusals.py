"""What is learned from refused calls, on invented applications."""

import pytest

from rea_env.errors import NotLearned
from tests.learn.transcripts import Played, line

UNCHANGED = {"created": [], "updated": [], "deleted": [], "documents": []}


def refused(played, request, *sent):
    """The status and body of a call that the state answers and that changes nothing."""
    before = played.episode.diff()
    answer = played.answer(request, *sent)
    assert answer.source == "state"
    assert played.episode.diff() == before
    return answer.status, answer.body


def graphql(operation, variables, result):
    kind = "query" if operation == "boats" else "mutation"
    sent = {"query": f"{kind} {operation} {{ {operation} }}", "variables": variables}
    return line("POST /graphql", {"data": {operation: result}}, sent=sent)


def rpc(method, params, result):
    sent = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return line("POST /rpc", {"jsonrpc": "2.0", "id": 1, "result": result}, sent=sent)


@pytest.mark.parametrize(
    "error",
    [
        {"__typename": "NameTakenError", "message": "Taken"},
        {"errorCode": "TAKEN", "message": "Taken"},
        {"result": "NOT_CREATED", "message": "Taken"},
    ],
)
def test_an_error_in_place_of_a_result_is_a_refusal(error):
    boats = [{"id": "1", "name": "Tern"}, {"id": "2", "name": "Skua"}, {"id": "3", "name": "Auk"}]
    played = Played(
        graphql("boats", {}, boats[:2]),
        graphql("createBoat", {"input": {"name": "Auk"}}, boats[2]),
        graphql("createBoat", {"input": {"name": "Tern"}}, error),
        graphql("boats", {}, boats),
    )
    again = graphql("createBoat", {"input": {"name": "Skua"}}, None)[3]
    assert refused(played, "POST /graphql", again) == (200, {"data": {"createBoat": error}})


def test_zero_in_place_of_a_new_id_is_a_refusal():
    boats = [{"id": 1, "name": "Tern"}, {"id": 2, "name": "Skua"}, {"id": 3, "name": "Auk"}]
    played = Played(
        rpc("getAllBoats", {}, boats[:2]),
        rpc("createBoat", {"name": "Auk"}, 3),
        rpc("createBoat", {"name": "Tern"}, 0),
        rpc("getAllBoats", {}, boats),
    )
    assert refused(played, "POST /rpc", rpc("createBoat", {"name": "Skua"}, 0)[3])[1]["result"] == 0


BOATS = [
    {"id": 1, "name": "Tern", "rig": "sloop", "berths": 2, "afloat": True, "harbour_id": 31},
    {"id": 2, "name": "Skua", "rig": "ketch", "berths": 4, "afloat": False, "harbour_id": 31},
    {"id": 3, "name": "Auk", "rig": "sloop", "berths": 3, "afloat": True, "harbour_id": 32},
    {"id": 4, "name": "Smew", "rig": "ketch", "berths": 2, "afloat": True, "harbour_id": 32},
]
HARBOURS = [{"id": 30 + n, "title": title} for n, title in enumerate(["Wick", "Oban", "Looe", "Rye"], 1)]
NEW = {"name": "Eider", "rig": "sloop", "berths": 5, "afloat": False, "harbour_id": 32}
OTHER = {**NEW, "name": "Scaup"}


def marina(*refusals):
    """Boats and harbours, each read, created, changed and deleted once, and then some refusals."""
    boat, harbour = {"id": 5, **NEW}, {"id": 35, "title": "Bude"}
    return Played(
        line("GET /api/boats", BOATS),
        line("GET /api/boats/1", BOATS[0]),
        line("GET /api/harbours", HARBOURS),
        line("GET /api/harbours/31", HARBOURS[0]),
        line("POST /api/boats", boat, 201, NEW),
        line("GET /api/boats/5", boat),
        line("PATCH /api/boats/5", {**boat, "name": "Brent"}, sent={"name": "Brent"}),
        line("GET /api/boats", [*BOATS, {**boat, "name": "Brent"}]),
        line("POST /api/harbours", harbour, 201, {"title": "Bude"}),
        line("GET /api/harbours", [*HARBOURS, harbour]),
        line("DELETE /api/harbours/35", status=204),
        line("GET /api/harbours", HARBOURS),
        *refusals,
    )


def bad_boat(message, status=422, **changes):
    sent = {name: value for name, value in {**OTHER, **changes}.items() if value is not None}
    return line("POST /api/boats", {"error": message} if type(message) is str else message, status, sent)


def test_a_missing_member_is_the_pattern_for_another_types():
    played = marina(bad_boat({"errors": {"name": ["Name is required"]}}, name=None))
    assert refused(played, "POST /api/harbours", {}) == (422, {"errors": {"title": ["Title is required"]}})
    assert played("PATCH /api/boats/1", {"berths": 6})["berths"] == 6


def test_a_borrowed_refusal_is_marked_approximate():
    played = marina(bad_boat("name is required", name=None))
    own = played.answer("POST /api/boats", {"rig": "ketch", "berths": 1, "afloat": True, "harbour_id": 31})
    assert not own.approximate
    assert played.answer("POST /api/harbours", {}).approximate == ("refusal",)


def test_a_refusal_prints_this_calls_input():
    sent = {name: value for name, value in OTHER.items() if name != "name"}
    played = marina(bad_boat(f"Invalid {sent!r}: 'name' is required", name=None))
    answer = refused(played, "POST /api/boats", {"afloat": True})
    assert answer == (422, {"error": "Invalid {'afloat': True}: 'name' is required"})


def test_a_wrong_type_names_the_member_and_both_types():
    played = marina(bad_boat("boat.berths: expected Number, got String", berths="many"))
    answer = refused(played, "PATCH /api/boats/1", {"afloat": [1]})
    assert answer == (422, {"error": "boat.afloat: expected Boolean, got Array"})
    answer = refused(played, "POST /api/harbours", {"title": ["Par"]})
    assert answer == (422, {"error": "harbour.title: expected String, got Array"})


def test_a_value_that_could_be_coerced_is_not_refused_on_the_word_of_one_that_could_not():
    played = marina(bad_boat("berths must be a number", berths="many"))
    with pytest.raises(NotLearned):
        played.answer("POST /api/boats", {**OTHER, "berths": "3"})


def test_a_flag_of_the_wrong_type_is_not_taken_for_a_state():
    played = marina(line("PATCH /api/boats/1", {"error": "afloat must be bool"}, 400, {"afloat": "very"}))
    assert refused(played, "PATCH /api/boats/2", {"afloat": "hardly"})[0] == 400
    assert played("PATCH /api/boats/1", {"name": "Gull"})["name"] == "Gull"


def test_the_choices_that_a_refusal_lists_are_accepted_and_no_others():
    played = marina(bad_boat("'raft' is not one of sloop, ketch, yawl", rig="raft"))
    answer = refused(played, "PATCH /api/boats/1", {"rig": "punt"})
    assert answer == (422, {"error": "'punt' is not one of sloop, ketch, yawl"})
    assert played("PATCH /api/boats/1", {"rig": "yawl"})["rig"] == "yawl"


@pytest.mark.parametrize(
    ("message", "recorded", "bad", "good"),
    [
        ("berths must be at least 1", 0, -3, 1),
        ("berths must be greater than 0", 0, -1, 1),
        ("berths must be less than 10", 40, 10, 9),
        ("berths cannot be more than 10", 40, 11, 10),
        ("berths must be between 1 and 8", 40, 0, 8),
    ],
)
def test_a_stated_limit_holds_for_creates_and_updates(message, recorded, bad, good):
    played = marina(bad_boat(message, berths=recorded))
    assert refused(played, "PATCH /api/boats/1", {"berths": bad}) == (422, {"error": message})
    assert played("POST /api/boats", {**OTHER, "berths": good})["berths"] == good


def test_a_stated_length_holds():
    played = marina(bad_boat("name is too long (maximum is 12 characters)", name="Great northern diver"))
    assert refused(played, "PATCH /api/boats/1", {"name": "x" * 13})[0] == 422
    assert played("PATCH /api/boats/1", {"name": "x" * 12})["name"] == "x" * 12


def test_an_unknown_member_is_named():
    played = marina(bad_boat("Property keel not found in boat", 400, keel="fin"))
    answer = refused(played, "POST /api/harbours", {"title": "Par", "depth": 4})
    assert answer == (400, {"error": "Property depth not found in harbour"})


def test_a_rename_to_a_taken_value_is_refused_like_a_create():
    played = marina(bad_boat("Tern already exists", 409, name="Tern"))
    assert refused(played, "PATCH /api/boats/1", {"name": "Skua"}) == (409, {"error": "Skua already exists"})
    assert played("PATCH /api/boats/1", {"name": "Tern"})["name"] == "Tern"
    assert played.answer("POST /api/harbours", {"title": "Wick"}).status == 201


def test_not_found_names_the_borrowers_type():
    played = marina(line("GET /api/boats/907", {"error": "No Boat with id 907"}, 404))
    assert refused(played, "GET /api/harbours/99") == (404, {"error": "No Harbour with id 99"})


def test_a_malformed_id_and_an_unknown_one_are_told_apart():
    played = marina(
        line("GET /api/boats/907", {"error": "Not found"}, 404),
        line("GET /api/boats/x7-y", {"error": "x7-y is no integer"}, 422),
    )
    assert refused(played, "GET /api/boats/88") == (404, {"error": "Not found"})
    assert refused(played, "GET /api/boats/a1-b") == (422, {"error": "a1-b is no integer"})


def test_an_entity_that_others_refer_to_is_not_deleted():
    played = marina(line("DELETE /api/harbours/31", {"error": "Still in use"}, 409))
    assert refused(played, "DELETE /api/harbours/32") == (409, {"error": "Still in use"})
    assert played.answer("DELETE /api/harbours/33").status == 204


def test_a_write_prefers_another_writes_not_found_to_a_reads_null():
    boats = [{"id": 1, "name": "Tern"}, {"id": 2, "name": "Skua"}, {"id": 3, "name": "Auk"}]
    crews = [{"id": 11, "title": "Port"}, {"id": 12, "title": "Starboard"}, {"id": 13, "title": "Night"}]
    played = Played(
        rpc("getAllBoats", {}, boats),
        rpc("getAllCrews", {}, crews),
        rpc("getCrew", {"crew_id": 11}, crews[0]),
        rpc("getCrew", {"crew_id": 99}, None),
        rpc("removeBoat", {"boat_id": 3}, True),
        rpc("removeBoat", {"boat_id": 99}, False),
        rpc("getAllBoats", {}, boats[:2]),
        rpc("removeCrew", {"crew_id": 13}, True),
        rpc("getAllCrews", {}, crews[:2]),
    )
    assert refused(played, "POST /rpc", rpc("removeCrew", {"crew_id": 77}, 0)[3])[1]["result"] is False


def test_a_create_under_a_key_that_is_taken():
    crews = [{"name": name, "size": 0} for name in ("port", "night", "deck", "galley")]
    played = Played(
        line("GET /api/crews", crews[:3]),
        *(line(f"GET /api/crews/{crew['name']}", crew) for crew in crews[:3]),
        line("POST /api/crews/galley", crews[3], 201),
        line("GET /api/crews", crews),
        line("POST /api/crews/port", {"error": "Crew port already exists"}, 409),
    )
    assert refused(played, "POST /api/crews/night") == (409, {"error": "Crew night already exists"})
    assert played("POST /api/crews/engine")["name"] == "engine"


def stay(guest, arrives, leaves):
    return {
        "guest": guest,
        "arrives": f"2027-05-{arrives}T12:00:00Z",
        "leaves": f"2027-05-{leaves}T12:00:00Z",
    }


def bookings(*refusals):
    first, second = stay("ada@example.com", 10, 12), stay("bo@example.com", 11, 15)
    return Played(
        line("GET /api/stays", [{"id": 1, **first}]),
        line("POST /api/stays", {"id": 2, **second}, 201, {"stay": second}),
        line("GET /api/stays", [{"id": 1, **first}, {"id": 2, **second}]),
        *(line("POST /api/stays", {"error": message}, 400, sent) for message, sent in refusals),
    )


def test_two_dates_in_the_wrong_order():
    played = bookings(("Ends before it begins", {"stay": stay("cy@example.com", 20, 18)}))
    assert refused(played, "POST /api/stays", {"stay": stay("di@example.com", 28, 27)})[0] == 400
    assert played("POST /api/stays", {"stay": stay("di@example.com", 27, 28)})["guest"] == "di@example.com"


def test_a_value_of_the_wrong_form():
    played = bookings(("Invalid", {"stay": stay("nobody", 18, 20)}))
    assert refused(played, "POST /api/stays", {"stay": stay("someone", 10, 11)})[0] == 400
    assert played("POST /api/stays", {"stay": stay("di@example.org", 10, 11)})["guest"] == "di@example.org"


def test_a_missing_wrapper_is_not_a_missing_member():
    played = bookings(("guest is required", {"stay": {}}), ("No payload", stay("cy@example.com", 18, 20)))
    assert refused(played, "POST /api/stays", {"guest": "di@example.com"}) == (400, {"error": "No payload"})


def test_a_list_refuses_an_unknown_sort_field_and_a_size_above_its_limit():
    played = Played(
        line("GET /api/boats", BOATS),
        line("GET /api/boats?sort=name", sorted(BOATS, key=lambda boat: boat["name"])),
        line("GET /api/boats?limit=2", BOATS[:2]),
        line("GET /api/boats?sort=draught", {"error": "Cannot sort by draught"}, 400),
        line("GET /api/boats?limit=900", {"error": "limit must be at most 50"}, 400),
    )
    assert refused(played, "GET /api/boats?sort=beam") == (400, {"error": "Cannot sort by beam"})
    assert refused(played, "GET /api/boats?limit=51") == (400, {"error": "limit must be at most 50"})
    assert [boat["berths"] for boat in played("GET /api/boats?sort=berths&limit=50")] == [2, 2, 3, 4]


def test_a_detach_of_what_is_not_attached():
    def crew(*members):
        return [
            {"id": 7, "title": "Port", "boat_ids": list(members)},
            {"id": 8, "title": "Night", "boat_ids": [3, 4]},
        ]

    played = Played(
        line("GET /api/boats", BOATS),
        line("GET /api/boats/1", BOATS[0]),
        line("GET /api/crews", crew(1, 2)),
        line("GET /api/crews/7", crew(1, 2)[0]),
        line("DELETE /api/crews/7/boats/2", status=204),
        line("GET /api/crews", crew(1)),
        line("GET /api/boats", BOATS),
        line("DELETE /api/crews/7/boats/3", {"error": "Not a member"}, 404),
    )
    assert refused(played, "DELETE /api/crews/8/boats/1") == (404, {"error": "Not a member"})
    assert played.answer("DELETE /api/crews/8/boats/3").status == 204


@pytest.mark.parametrize(
    "wording",
    [
        lambda *missing: {name: ["This field is required."] for name in missing},
        lambda *missing: {"detail": [{"loc": ["body", name], "msg": "Field required"} for name in missing]},
        lambda *missing: {"errors": [f"{name.capitalize()} can't be blank" for name in missing]},
    ],
)
def test_a_refusal_of_several_members_is_taken_apart(wording):
    played = marina(bad_boat(wording("name", "rig"), name=None, rig=None))
    for missing in (["name"], ["rig"], ["name", "rig"]):
        sent = {name: value for name, value in OTHER.items() if name not in missing}
        assert refused(played, "POST /api/boats", sent) == (422, wording(*missing))
    assert refused(played, "POST /api/harbours", {}) == (422, wording("title"))


def test_an_empty_member_and_a_missing_one_keep_their_wordings():
    played = marina(bad_boat("name is required", name=None), bad_boat("name may not be blank", name=""))
    assert refused(played, "POST /api/boats", {"rig": "sloop"})[1] == {"error": "name is required"}
    assert refused(played, "PATCH /api/boats/1", {"name": ""})[1] == {"error": "name may not be blank"}


def test_a_lent_refusal_repeats_the_borrowers_path():
    played = marina(line("GET /api/boats/907", {"title": "Not Found", "instance": "/api/boats/907"}, 404))
    assert refused(played, "GET /api/harbours/99")[1] == {
        "title": "Not Found",
        "instance": "/api/harbours/99",
    }


def test_a_pair_of_references_that_is_taken():
    pairs = [(1, 31), (1, 32), (2, 31), (3, 33), (4, 34)]
    permits = [{"id": 70 + n, "boat_id": one, "harbour_id": other} for n, (one, other) in enumerate(pairs)]
    played = marina(
        line("GET /api/permits", permits[:4]),
        line("POST /api/permits", permits[4], 201, {"boat_id": 4, "harbour_id": 34}),
        line("GET /api/permits", permits),
        line("POST /api/permits", {"error": "Conflict"}, 409, {"boat_id": 1, "harbour_id": 31}),
    )
    assert refused(played, "POST /api/permits", {"boat_id": 3, "harbour_id": 33})[0] == 409
    assert played("POST /api/permits", {"boat_id": 3, "harbour_id": 31})["id"] == 74


def test_a_number_in_a_stack_trace_is_no_limit():
    played = marina(bad_boat({"error": "Try later", "stack": "at max (check.js line 6 )"}, berths=7))
    assert played("POST /api/boats", {**OTHER, "berths": 8})["berths"] == 8


FLEET = [{"id": number, "name": name} for number, name in enumerate(["Tern", "Skua", "Auk"], 1)]


def test_a_page_past_the_last_is_refused_on_every_list():
    crews = [{"id": 1, "skipper": "Ines"}, {"id": 2, "skipper": "Tomas"}]
    invalid = {"detail": "Invalid page."}
    played = Played(
        line("GET /api/boats", {"count": 3, "results": FLEET}),
        line("GET /api/boats?page_size=2&page=1", {"count": 3, "results": FLEET[:2]}),
        line("GET /api/boats?page_size=2&page=2", {"count": 3, "results": FLEET[2:]}),
        line("GET /api/boats?page=9", invalid, 404),
        line("GET /api/crews", {"count": 2, "results": crews}),
    )
    for request in ("boats?page=2", "boats?page_size=1&page=4", "crews?page_size=2&page=2"):
        assert refused(played, f"GET /api/{request}") == (404, invalid)
    assert played("GET /api/boats?page_size=1&page=3")["results"] == FLEET[2:]


def test_a_filter_on_an_unknown_field_is_refused_with_any_value():
    error = {"message": "Unknown field: colour"}
    played = Played(
        line("GET /api/boats", FLEET),
        line("GET /api/boats?where[name]=Tern", FLEET[:1]),
        line("GET /api/boats?where[colour]=red", error, 400),
    )
    assert refused(played, "GET /api/boats?where[colour]=blue") == (400, error)
    assert played("GET /api/boats?where[name]=Auk") == FLEET[2:]


def test_a_delete_without_the_parameter_that_a_refusal_asked_for_is_refused():
    error = {"message": "Boats have no trash. Set 'force=true' to delete."}
    played = Played(
        line("GET /api/boats", FLEET),
        line("DELETE /api/boats/1", error, 501),
        line("DELETE /api/boats/1?force=true", {"deleted": True}),
        line("GET /api/boats", FLEET[1:]),
    )
    assert refused(played, "DELETE /api/boats/2") == (501, error)


def test_a_complaint_that_no_rule_explains_is_left_out_of_the_refusal_for_another_member():
    rooms = [{"id": 1, "name": "Hall", "code": "hal"}, {"id": 2, "name": "Nook", "code": "noo"}]
    both = {"code": ["That is a reserved word."], "name": ["This field is required."]}
    app = Played(
        line("GET /rooms", rooms[:1]),
        line("POST /rooms", rooms[1], 201, {"name": "Nook", "code": "noo"}),
        line("GET /rooms", rooms),
        line("POST /rooms", both, 400, {"code": "new"}),
    )
    assert app("POST /rooms", {"code": "att"}) == {"name": both["name"]}


def test_a_summary_of_several_errors_gives_way_to_the_one_that_is_left():
    def required(*names):
        errors = {name: [f"The {name.replace('_', ' ')} field is required."] for name in names}
        more = f" (and {len(names) - 1} more error)" * (len(names) > 1)
        return {"message": errors[names[0]][0] + more, "errors": errors}

    walks = [
        {"id": n, "title": f"Walk {word}", "start_town": f"{word}ham"} for n, word in enumerate("ABC", 1)
    ]
    sent, guide = {"title": "Ridge", "start_town": "Thorpe"}, {"last_name": "Quill"}
    app = Played(
        line("GET /api/walks", walks),
        line("GET /api/guides", [{"id": 7, "last_name": "Orrery"}, {"id": 8, "last_name": "Finch"}]),
        line("POST /api/walks", {"id": 4, **sent}, 201, sent),
        line("GET /api/walks/4", {"id": 4, **sent}),
        line("POST /api/walks", required("title", "start_town"), 422, {}),
        line("POST /api/guides", {"id": 9, **guide}, 201, guide),
        line("GET /api/guides/9", {"id": 9, **guide}),
    )
    assert refused(app, "POST /api/walks", {"title": "Vale"}) == (422, required("start_town"))
    assert refused(app, "POST /api/guides", {}) == (422, required("last_name"))


@pytest.mark.parametrize("member", ["message", "messages", "msg"])
def test_an_error_under_a_successful_status(member):
    trees, gone = (
        [{"id": 1, "name": "Ash"}, {"id": 2, "name": "Elm"}],
        {"status": "error", member: "Not found"},
    )
    app = Played(
        line("GET /api/trees", trees), line("GET /api/trees/1", trees[0]), line("GET /api/trees/9", gone)
    )
    assert (refused(app, "GET /api/trees/8"), app.marks("GET /api/trees/2")) == ((200, gone), ())

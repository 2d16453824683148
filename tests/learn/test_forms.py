"""One field that shows in several forms."""

import pytest

from tests.learn.transcripts import Played, line

OWNERS = [
    {"id": "k3j4h5g6f7", "name": "Ada Fern", "city": "Ely"},
    {"id": "a9s8d7f6g5", "name": "Bo Reed", "city": "Rye"},
]
NAMES = {1: "Rex the dog", 2: "Tom the cat", 3: "Bob the crab"}


def pet(number, form):
    return {"id": number, "name": NAMES[number], "age": 30 + number, "owner": form(OWNERS[number % 2])}


def bare(owner):
    return owner["id"]


def stub(owner):
    return {"kind": "pointer", "id": owner["id"]}


def whole(owner):
    return owner | {"kind": "object"}


@pytest.mark.parametrize(
    ("usual", "query", "other"),
    [
        (bare, "expand=owner", whole),
        (stub, "include=owner", whole),
        (bare, "level=2", whole),
        (whole, "depth=0", bare),
    ],
)
def test_a_parameter_chooses_the_form_of_a_reference(usual, query, other):
    app = Played(
        line("GET /api/owners", OWNERS),
        line("GET /api/pets", [pet(number, usual) for number in NAMES]),
        line(f"GET /api/pets?{query}", [pet(number, other) for number in NAMES]),
        line("GET /api/pets/1", pet(1, usual)),
        line("PATCH /api/owners/a9s8d7f6g5", OWNERS[1] | {"city": "Hay"}, sent={"city": "Hay"}),
        line("GET /api/owners/a9s8d7f6g5", OWNERS[1] | {"city": "Hay"}),
    )
    assert app("GET /api/pets/2") == pet(2, usual)
    assert app(f"GET /api/pets/2?{query}") == pet(2, other)
    app("PATCH /api/owners/k3j4h5g6f7", {"city": "Wem"})
    moved = OWNERS[0] | {"city": "Wem"}
    assert app(f"GET /api/pets?{query}")[1]["owner"] == other(moved)
    assert app("GET /api/pets")[1]["owner"] == usual(moved)


def test_a_star_asks_for_every_optional_member():
    plain = [{"id": number, "name": name} for number, name in NAMES.items()]
    full = [each | {"notes": [each["name"].upper()], "toys": ["ball"] * each["id"]} for each in plain]
    app = Played(line("GET /api/pets", plain), line("GET /api/pets?populate=*", full))
    assert app("GET /api/pets?populate=toys")[1] == plain[1] | {"toys": ["ball", "ball"]}


def test_a_list_that_shows_only_ids_gives_any_field_that_is_asked_for():
    def flat(number, *fields):
        return {name: value for name, value in pet(number, bare).items() if name in ("id", *fields)}

    def nested(number):
        members = pet(number, bare)
        return {"id": members.pop("id"), "attributes": members}

    app = Played(
        line("GET /api/pets", [flat(number) for number in NAMES]),
        line(
            "GET /api/pets?fields=name,age,owner", [flat(number, "name", "age", "owner") for number in NAMES]
        ),
        line("GET /api/pets/1", nested(1)),
    )
    assert app("GET /api/pets/3") == nested(3)
    assert app("GET /api/pets?fields=age") == [flat(number, "age") for number in NAMES]
    assert app("GET /api/pets") == [flat(number) for number in NAMES]


def test_a_parameter_of_any_name_may_leave_a_member_out():
    short = {number: {"id": number, "name": name} for number, name in NAMES.items()}
    full = {number: each | {"visits": [f"Visit {number}"]} for number, each in short.items()}
    app = Played(
        *(line(f"GET /api/pets/{number}", each) for number, each in full.items()),
        line("GET /api/pets/1?log=false", short[1]),
    )
    assert (app("GET /api/pets/2?log=false"), app("GET /api/pets/2")) == (short[2], full[2])


def test_a_joined_column_follows_its_reference():
    people = {1: "ada", 2: "bo", 3: "cy"}
    boards = [{"id": number, "name": name} for number, name in enumerate(["Garden", "Kitchen"], 1)]

    def card(number, user, board=1):
        joined = {"login": people[user], "board_name": boards[board - 1]["name"]}
        return {"id": number, "title": f"Card {number}", "user_id": user, "board_id": board, **joined}

    app = Played(
        line("GET /api/boards", boards),
        line("GET /api/cards", [card(number, 1 + number % 3) for number in range(1, 7)]),
        line("POST /api/cards", card(7, 1), 201, {"title": "Card 7", "user_id": 1, "board_id": 1}),
        line("GET /api/cards/7", card(7, 1)),
    )
    assert app("POST /api/cards", {"title": "Card 7", "user_id": 3, "board_id": 2}) == card(7, 3, 2)


def test_a_link_to_the_page_itself_keeps_the_order_of_the_request():
    pets = [{"id": n, "name": name, "tame": n > 1} for n, name in NAMES.items()]

    def page(query, listed):
        return line(
            f"GET /api/pets{query}", {"pets": listed, "links": {"self": f"http://app.test/api/pets{query}"}}
        )

    app = Played(page("", pets), page("?tame=true", pets[1:]), page(f"?name={NAMES[1]}", pets[:1]))
    target = f"/api/pets?tame=true&name={NAMES[2]}"
    assert app(f"GET {target}")["links"]["self"] == f"http://app.test{target}"


def test_different_reads_have_different_request_ids():
    def one(number, request_id):
        return {"request_id": request_id, "data": {"id": number, "name": NAMES[number]}}

    app = Played(
        line("GET /api/pets/1", one(1, "7a33c1d2-58be-4f07-9d21-03c6e4b8a915")),
        line("GET /api/pets/2", one(2, "e20c97ab-1d4f-4c83-b6a0-5f72d8e1c349")),
    )
    assert app("GET /api/pets/1")["request_id"] != app("GET /api/pets/2")["request_id"]


def test_not_found_is_marked_for_a_type_that_was_never_listed():
    reads = [line(f"GET /api/pets/{number}", {"id": number, "name": name}) for number, name in NAMES.items()]
    missing = line("GET /api/pets/99", {"error": "No such pet"}, 404)
    listed = line("GET /api/pets", [answer for _, answer, *_ in reads])
    assert Played(*reads, missing).answer("GET /api/pets/50").approximate
    assert not Played(listed, *reads, missing).answer("GET /api/pets/50").approximate


def test_links_that_only_item_reads_show_leave_no_empty_objects_in_lists():
    def pet(number, **links):
        return {"id": number, "name": NAMES[number], "_links": {"self": {"href": f"pets/{number}"}, **links}}

    home = {"title": "home", "href": "/"}
    app = Played(
        line("GET /api/pets", [pet(number) for number in NAMES]),
        line("GET /api/pets/1", pet(1, parent=home)),
        line("GET /api/pets/2", pet(2, parent=home)),
    )
    assert app("GET /api/pets") == [pet(number) for number in NAMES]
    assert not app.answer("GET /api/pets").approximate


def test_a_link_tells_the_default_size_and_ends_with_its_paging():
    pets = [{"id": number, "name": name} for number, name in NAMES.items()]

    def page(listed, query="", size=10):
        first = f"http://app.test/api/pets?{query}page[size]={size}&page[number]=1"
        return {"data": listed, "links": {"first": first}}

    app = Played(
        line("GET /api/pets", page(pets)),
        line("GET /api/pets?sort=-id", page(pets[::-1], "sort=-id&")),
        line(f"GET /api/pets?name={NAMES[1]}", page(pets[:1], f"name={NAMES[1]}&")),
        line("GET /api/pets?page[size]=2&page[number]=1", page(pets[:2], size=2)),
        line("GET /api/pets?page[size]=1&page[number]=2", page(pets[1:2], size=1)),
    )
    assert app(f"GET /api/pets?name={NAMES[2]}") == page(pets[1:2], f"name={NAMES[2]}&")

"""What nobody saw is marked or refused."""

import pytest

from rea_env.errors import NotLearned
from tests.learn.transcripts import line
from tests.observe.recorded import ask, learned

MISSING = {"error": "Not found"}
NAMES = ["Emma", "Dune", "Kim", "Ulysses", "Beloved", "Middlemarch"]
BOOKS = [{"id": number, "title": title} for number, title in enumerate(NAMES, 1)]


def missing(path):
    return line(f"GET {path}", MISSING, 404)


def test_an_entity_under_another_parent_is_not_deleted():
    shelves = [{"id": 1, "name": "Attic"}, {"id": 2, "name": "Cellar"}, {"id": 3, "name": "Hall"}]
    episode = learned(
        [
            line("GET /shelves", shelves),
            line("GET /shelves/1/books", BOOKS[:3]),
            line("GET /shelves/2/books", BOOKS[3:5]),
            line("GET /shelves/1/books/1", BOOKS[0]),
            # Book 6 shows only as a copy, so nobody knows its shelf.
            line(
                "GET /loans",
                [{"id": 1, "due": "soon", "book": BOOKS[5]}, {"id": 2, "due": "now", "book": BOOKS[0]}],
            ),
            line("DELETE /shelves/1/books/2", status=204),
            missing("/shelves/1/books/2"),
        ]
    ).episode()
    refused = ask(episode, "DELETE /shelves/1/books/4")
    assert (refused.status, episode.diff()["deleted"]) == (404, [])
    assert "whether the shelf in the path matters" in refused.approximate
    assert not ask(episode, "GET /shelves/2/books/4").approximate
    orphan = ask(episode, "GET /shelves/3/books/6")
    assert (orphan.body, bool(orphan.approximate)) == (BOOKS[5], True)


def test_an_entity_that_others_refer_to_is_not_missing():
    reviews = [{"id": n, "stars": "good", "book_id": book} for n, book in enumerate([1, 2, 2, 44], 11)]
    episode = learned(
        [
            line("GET /books", BOOKS[:3]),
            line("GET /books/1", BOOKS[0]),
            missing("/books/99"),
            line("GET /reviews", reviews),
        ]
    ).episode()
    with pytest.raises(NotLearned):
        episode.request("GET", "/books/44")
    assert ask(episode, "GET /books/45").status == 404


@pytest.mark.parametrize(("total", "marked"), [(3, False), (40, True)])
def test_a_missing_entity_is_marked_unless_its_collection_was_seen_whole(total, marked):
    page = {"total": total, "books": BOOKS[:3]}
    episode = learned(
        [line("GET /books", page), line("GET /books/1", BOOKS[0]), missing("/books/99")]
    ).episode()
    answer = ask(episode, "GET /books/7")
    assert (answer.status, bool(answer.approximate)) == (404, marked)


def test_a_field_first_seen_after_a_write_set_it_is_marked():
    full = [{**book, "note": f"On {book['title']}"} for book in BOOKS]
    edited = {**full[1], "note": "Signed copy"}
    episode = learned(
        [
            line("GET /books", BOOKS),
            line("GET /books/1", full[0]),
            line("PATCH /books/2", edited, sent={"note": "Signed copy"}),
            line("GET /books/2", edited),
        ]
    ).episode()
    assert ask(episode, "GET /books/1").approximate == ()
    assert ask(episode, "GET /books/2").approximate == ("note",)


def test_a_summary_that_nobody_read_after_a_write_is_marked_after_one():
    new = {"id": 7, "title": "Persuasion"}
    episode = learned(
        [
            line("GET /usage", {"bytes": 48213}),
            line("GET /books", BOOKS),
            line("POST /books", new, 201, {"title": "Persuasion"}),
            line("GET /books", [*BOOKS, new]),
        ]
    ).episode()
    assert not ask(episode, "GET /usage").approximate
    ask(episode, "POST /books", json={"title": "Nana"})
    assert ask(episode, "GET /usage").approximate


def test_a_null_in_a_copy_is_not_the_value_of_the_field():
    short = [{**book, "details": None} for book in BOOKS]
    loan = {"id": 1, "due": "soon", "book": short[1]}
    episode = learned(
        [
            line("GET /books", BOOKS),
            line("GET /books/1", {**BOOKS[0], "details": {"pages": 474}}),
            line("GET /books/3", {**BOOKS[2], "details": {"pages": 368}}),
            line("GET /loans", [loan]),
        ]
    ).episode()
    assert ask(episode, "GET /loans").body == [loan]
    with pytest.raises(NotLearned):
        episode.request("GET", "/books/2")


def test_a_count_does_not_go_by_another_count():
    books = [(1, 1, 1), (2, 1, 1), (3, 1, 0), (4, 2, 1), (5, 2, 0), (6, 3, 0)]
    shelves = [{"id": n, "name": NAMES[n], "lent_books": lent} for n, lent in [(1, 2), (2, 1), (3, 0)]]
    episode = learned(
        [
            line("GET /shelves", shelves),
            line(
                "GET /books",
                [{**BOOKS[n - 1], "shelf_id": at, "loan_count": loans} for n, at, loans in books],
            ),
            line("GET /loans", [{"id": 50 + n, "book_id": n} for n, _, loans in books if loans]),
        ]
    ).episode()
    assert ask(episode, "GET /shelves").body == shelves


def test_a_count_may_go_by_several_statuses():
    statuses = {1: "draft sent sent paid void", 2: "draft paid paid", 3: "sent void void", 4: "paid void"}
    listed = [(customer, status) for customer, text in statuses.items() for status in text.split()]
    orders = [
        {"id": 30 + n, "customer_id": owner, "status": status} for n, (owner, status) in enumerate(listed)
    ]
    customers = [
        {"id": n, "name": NAMES[n], "open_orders": count} for n, count in [(1, 3), (2, 1), (3, 1), (4, 0)]
    ]
    episode = learned(
        [
            line("GET /customers", customers),
            line("GET /orders", orders),
            line("DELETE /orders/33", status=204),
            line("GET /orders", [each for each in orders if each["id"] != 33]),
        ]
    ).episode()
    ask(episode, "DELETE /orders/30")
    ask(episode, "DELETE /orders/36")
    assert [each["open_orders"] for each in ask(episode, "GET /customers").body] == [2, 1, 1, 0]

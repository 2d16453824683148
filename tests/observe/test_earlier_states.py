"""A state that an earlier learner saved loads, though this one finds other types and keys in the capture."""

import pytest

from rea_env.errors import InvalidRequest
from tests.learn.transcripts import Played, line

BOOKS = [{"id": 1, "isbn": "978-1", "title": "Odes"}, {"id": 2, "isbn": "978-2", "title": "Alps"}]
LINES = [line("GET /books", BOOKS), line("GET /books/1", BOOKS[0])]


def saved(id_field, *entities):
    state = Played(*LINES).episode.state()["rea_state"]
    types = [{"collection_template": name, "id_field": id_field} for name in {name for name, _ in entities}]
    entries = [
        {"type": name, "collection": name, "id": str(fields[id_field]), "fields": fields}
        for name, fields in entities
    ]
    origin = state["origin"] | {"learner": 1}
    return {"rea_state": state | {"origin": origin, "types": types, "entities": entries}}


def test_entities_that_had_another_key_take_the_new_one():
    edited = BOOKS[1] | {"title": "Andes"}
    assert Played(*LINES, state=saved("isbn", ("/books", edited)))("GET /books/2") == edited


def test_two_types_that_are_now_one_join_their_fields():
    halves = [("/books", {"id": 1, "title": "Sonnets"}), ("/books-2", {"id": 1, "isbn": "978-1"})]
    assert Played(*LINES, state=saved("id", *halves))("GET /books") == [BOOKS[0] | {"title": "Sonnets"}]


def test_a_type_that_shares_only_its_ids_is_not_taken_for_another():
    with pytest.raises(InvalidRequest, match="entities/0/collection"):
        Played(*LINES, state=saved("id", ("/pens", {"id": 1, "ink": "blue"})))


def test_an_entity_that_is_now_a_part_of_its_parent_becomes_that():
    lines = [*LINES, line("GET /books/1/stats", {"book_id": 1, "loans": 7})]
    state = saved("id", *(("/books", book) for book in BOOKS))
    state["rea_state"]["origin"] = Played(*lines).episode.state()["rea_state"]["origin"] | {"learner": 1}
    stats = {"book_id": 1, "loans": 12}
    part = {"type": "/books/{numeric}/stats", "collection": "/books/1/stats", "id": "1", "fields": stats}
    state["rea_state"]["entities"].append(part)
    assert Played(*lines, state=state)("GET /books/1/stats") == stats

"""Telling an entity from what stands around it."""

import pytest

from tests.learn.transcripts import Played, line

EMMA, DUNE, KIM = ({"id": n, "title": t} for n, t in enumerate(("Emma", "Dune", "Kim"), 1))


@pytest.mark.parametrize(
    "beside",
    [lambda path: {"id": f"request-{len(path)}"}, lambda path: {"links": {"self": f"http://app.test{path}"}}],
    ids=["an id", "a link to itself"],
)
def test_an_envelope_that_all_reads_share_is_no_entity(beside):
    def read(path, content):
        return line(f"GET {path}", {**beside(path), "data": content})

    play = Played(read("/books", [EMMA, DUNE, KIM]), read("/books/1", EMMA), read("/books/2", DUNE))
    assert play("GET /books/3")["data"] == KIM


def test_a_code_in_the_body_says_that_a_call_failed():
    def done(content):
        return {"code": 0, "msg": "ok", "data": content}

    missing = {"code": 40401, "msg": "No such book", "data": None}
    play = Played(
        line("GET /books", done([EMMA, DUNE, KIM])),
        line("GET /books/1", done(EMMA)),
        line("GET /books/2", done(DUNE)),
        line("GET /books/9", missing),
    )
    assert play("GET /books/3") == done(KIM)
    assert play("GET /books/8") == missing

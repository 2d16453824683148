"""Envelopes that few pages were seen of."""

import base64

from tests.learn.test_marks import CARDS
from tests.learn.transcripts import Played, line

TAGS = [{"id": n, "name": name} for n, name in enumerate(["home", "garden", "shed", "roof", "yard"], 1)]


def test_a_list_seen_on_its_first_page_numbers_its_pages_as_its_sibling_does():
    def page(rows, number=0, size=20):
        content = rows[number * size : (number + 1) * size]
        return {"content": content, "totalElements": len(rows), "first": not number, "number": number}

    app = Played(
        line("GET /api/cards", page(CARDS)),
        *(line(f"GET /api/cards?page={n}&size=2", page(CARDS, n, 2)) for n in range(3)),
        line("GET /api/tags", page(TAGS)),
    )
    assert app("GET /api/tags?page=1&size=2") == page(TAGS, 1, 2)


def test_a_cursor_that_names_the_next_row_is_surely_empty_on_the_last_page():
    def cursor(row):
        return base64.b64encode(f"next:{row['id']}".encode()).decode()

    def page(start, stop):
        return {"cards": CARDS[start:stop], "next_cursor": cursor(CARDS[stop]) if stop < len(CARDS) else ""}

    app = Played(
        line("GET /api/cards", page(0, 6)),
        line("GET /api/cards?limit=2", page(0, 2)),
        line(f"GET /api/cards?limit=2&cursor={cursor(CARDS[2])}", page(2, 4)),
    )
    assert (app("GET /api/cards"), app.marks("GET /api/cards")) == (page(0, 6), ())

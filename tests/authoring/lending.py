"""A small lending application: its recording, and a folder whose code answers all of it."""

import json
from datetime import UTC, datetime

from tests.folders import write_folder
from tests.runtime.entries import entry

EMMA = {"id": 1, "title": "Emma", "state": "in", "shelf": "A"}
KIM = {"id": 2, "title": "Kim", "state": "in", "shelf": "B"}
IVANHOE = {"id": 3, "title": "Ivanhoe", "state": "lost", "shelf": None}
LOAN = {"id": 1, "book": 1, "member": "ada", "lent": "2030-03-17T12:00:04Z"}


def listed(*books):
    return {
        "total": len(books),
        "results": [{"id": b["id"], "title": b["title"], "state": b["state"]} for b in books],
    }


def timed(entries):
    """Entry N is made N seconds after noon."""
    for number, one in enumerate(entries):
        one["startedDateTime"] = datetime(2030, 3, 17, 12, 0, number, tzinfo=UTC).isoformat()
    return entries


RECORDING = timed(
    [
        entry("GET /books", listed(EMMA, KIM, IVANHOE)),
        entry("GET /books/1", EMMA),
        entry("GET /books/2", KIM),
        entry("GET /books/9", {"error": "no such book"}, status=404),
        entry("POST /books/1/loans", LOAN, status=201, sent={"member": "ada"}),
        entry("GET /books/1", EMMA | {"state": "out"}),
        entry("GET /books?limit=2", listed(EMMA | {"state": "out"}, KIM)),
        entry("POST /books/1/loans", {"error": "not in"}, status=409, sent={"member": "bo"}),
        entry("GET /loans/1", LOAN),
    ]
)

CODE = """
app = App(learned=False)
app.table("books")
app.table("loans")


def find(call, table, id):
    if id not in call.table(table):
        raise Refuse(404, {"error": "no such book"})
    return call.table(table)[id]


@app.get("/books")
def list_books(call):
    books = call.table("books").values()[: call.query.get("limit", 50, type=int)]
    return {"total": len(books), "results": [{k: b[k] for k in ("id", "title", "state")} for b in books]}


@app.get("/books/{id}")
def get_book(call, id: int):
    return find(call, "books", id)


@app.post("/books/{id}/loans", status=201)
def lend_book(call, id: int):
    book, loans = find(call, "books", id), call.table("loans")
    if book["state"] != "in":
        raise Refuse(409, {"error": "not in"})
    book["state"] = "out"
    lent = call.now.strftime("%Y-%m-%dT%H:%M:%SZ")
    return loans.add({"id": loans.next_id(), "book": id, "member": call.json.get("member"), "lent": lent})


@app.get("/loans/{id}")
def get_loan(call, id: int):
    return find(call, "loans", id)
"""


def lending(path, *edits, books=(EMMA, KIM, IVANHOE), recording=RECORDING, settings=""):
    """Each edit is a text of the code, and what to put in its place."""
    code = CODE
    for old, new in edits:
        assert old in code
        code = code.replace(old, new)
    write_folder(path, code, recording=recording, settings=settings)
    (path / "data" / "books.json").write_text("[\n" + ",\n".join(map(json.dumps, books)) + "\n]")
    return path


def line_of(text, file="app.py"):
    with open(file) as lines:
        return f"{file}:{next(number for number, line in enumerate(lines, 1) if text in line)}"

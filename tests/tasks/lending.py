"""A folder whose handlers bring ids, clocks and consequences that no plan describes."""

from tests.folders import write_folder

CODE = '''
app = App()
app.table("loans", key="id", rows=[{"id": 1, "book": 1, "member": "Ada", "days": 14, "returned": None}])
app.table("audit", key="id", rows=[])
app.table("letters", key="id", rows=[])


def log(call, what):
    call.table("audit").add({"id": str(call.uuid()), "what": what, "at": call.now.isoformat()})


@app.get("/loans")
def list_loans(call):
    """List loans."""
    return list(call.table("loans").values())


@app.post("/books/{id}/loans", status=201)
def lend_book(call, id: int):
    """Lend a book."""
    books, loans = call.table("/books"), call.table("loans")
    if id not in books:
        raise Refuse(404, {})
    if loans.where(book=id, returned=None):
        raise Refuse(409, {"error": "already on loan"})
    books[id]["price"] += 1
    log(call, f"lent {id} to {call.json['member']}")
    if call.json.get("notify"):
        call.table("letters").add({"id": call.table("letters").next_id(), "text": "Enjoy"})
    row = {"id": loans.next_id(), "book": id, "member": call.json["member"]}
    row["days"] = call.json.get("days", 14)
    return loans.add(row | {"lent": call.now.isoformat(), "returned": None, "by": call.user})


@app.post("/loans/{id}/return")
def return_book(call, id: int):
    """Take a book back."""
    loan = call.table("loans")[id]
    loan["returned"] = call.now.isoformat()
    call.table("/books")[loan["book"]]["available"] = True
    log(call, f"returned {id}")
    return {"ok": True}


@app.put("/loans/{id}")
def replace_loan(call, id: int):
    """Replace a loan's member and days."""
    loan = call.table("loans")[id]
    loan.update(member=call.json["member"], days=call.json.get("days"), edited=call.now.isoformat())
    loan["version"] = loan.get("version", 0) + 1
    log(call, f"edited {id}")
    return loan


@app.delete("/loans", status=204)
def purge_loans(call):
    """Delete every loan."""
    call.table("loans").clear()


@app.patch("/books/{id}")
def edit_book(call, id: int):
    """Change a book."""
    if "pages" in call.json:
        call.guess("whether pages may change")
    log(call, f"edited book {id}")
    return call.learned()
'''
USERS = "[users.ada]\n[users.bo]\n"

FAMILIES = """\
from rea_env.tasks import family


@family
def lend(task):
    task.act_as(task.pick(["ada", "bo"]))
    book, member = task.pick(task.rows("/books")[1:]), task.fake.first_name()
    task.ask(f'Lend "{book["title"]}" to {member}.', f'{member} is taking "{book["title"]}" home.')
    task.request("GET", "/books")
    task.request("POST", f"/books/{book['id']}/loans", {"member": member})


@family
def take_back(task):
    book = task.pick(task.rows("/books")[1:])
    loan = task.setup("POST", f"/books/{book['id']}/loans", {"member": "Cy"})
    task.ask(f'Cy has brought "{book["title"]}" back.')
    task.request("POST", f"/loans/{loan['id']}/return")


@family
def borrower(task):
    task.ask("Who has the first book?")
    return task.request("GET", "/loans")[0]["member"]


@family
def lend_twice(task):
    task.ask("Lend book 1 to Bo.")
    task.refused("POST", "/books/1/loans", {"member": "Bo"})
"""


def lending(path, families=None):
    write_folder(path, CODE, settings=USERS)
    if families is not None:
        (path / "tasks.py").write_text(families)
    return path

"""A small application to explore: orders that move through states, users, and a few traps.

Its sign-in and reset commands work through files, so that they take no time.
"""

import copy
import json
import re
import shlex
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx

TOKEN = "k7Qp2Zx9Lm4Vt8Rb1Nc6"
COOKIE = "s3Jd8Wq1Hy5Ue0Ta7Fg2"
PAGE = 4
NAMES = ["Apron", "Broom", "Candle", "Doormat", "Easel", "Funnel", "Grater"]
STATES = ["draft", "paid", "shipped"]
START = {
    "users": {
        1: {"id": 1, "username": "clerk", "email": "clerk@example.com", "name": "The Clerk"},
        2: {"id": 2, "username": "packer", "email": "packer@example.com", "name": "The Packer"},
    },
    "items": {
        n: {"id": n, "name": name, "kind": ("home", "garden")[n % 2], "price": 5 * n, "notes": f"Shelf {n}"}
        for n, name in enumerate(NAMES, 1)
    },
    "orders": {n: {"id": n, "item": n, "count": n, "status": STATES[n % 3]} for n in range(1, 7)},
    "messages": {n: {"id": n, "subject": f"Letter {n}", "seen": False} for n in range(1, 5)},
}
#: A hurried user's calls, one for each route.
THIN = [
    "GET /api/items",
    "GET /api/items/1",
    "GET /api/orders",
    "GET /api/orders/1",
    ("POST /api/items", {"name": "Hammock", "price": 40}),
    ("PATCH /api/items/8", {"price": 45}),
    ("POST /api/orders", {"item": 2, "count": 3}),
    "POST /api/orders/7/pay",
    "POST /api/orders/7/ship",
    "DELETE /api/items/8",
]
TRAPS = [
    "GET /api/me",
    "GET /api/users",
    "GET /api/messages",
    "GET /api/messages/1",
    "GET /api/messages",
    ("POST /api/items/search", {"kind": "home"}),
    "GET /api/orders/3/cancel",
    ("PATCH /api/users/1", {"name": "A Clerk"}),
    ("PATCH /api/me", {"name": "The Clerk"}),
    ("POST /api/users/1/password", {"password": "correct-horse-9"}),
    "DELETE /api/users/2",
    "GET /api/logout",
]


class Refusal(Exception):
    pass


class Shop:
    def __init__(self, directory):
        self._data = copy.deepcopy(START)
        #: Each request, as "METHOD target".
        self.log = []
        self.most_count = 20
        #: Called first with the handler. If it returns true, it has answered.
        self.interfere = lambda handler: False
        self._token, self._reset = directory / "token", directory / "reset"
        self.issue(TOKEN)
        self.auth = f"cat {shlex.quote(str(self._token))}"
        self.reset = f"touch {shlex.quote(str(self._reset))}"

    def issue(self, token):
        self.token = token
        self._token.write_text(f"Authorization: Bearer {token}\n")

    def restore(self):
        self._data, self.log = copy.deepcopy(START), []

    @property
    def data(self):
        if self._reset.exists():
            self._reset.unlink()
            self._data = copy.deepcopy(START)
        return self._data

    def answer(self, method, target, body):
        url = urlsplit(target)
        name, key, action = [*url.path.split("/")[2:], None, None][:3]
        if name == "logout":
            return 200, {"ok": True}
        if name == "me":
            self.data["users"][1].update(body or {})
            return 200, {**self.data["users"][1], "echo": f"signed in by {self.token}"}
        if name not in self.data:
            raise Refusal(404, "No such route")
        if key == "search":
            return 200, [
                row for row in self.data[name].values() if row["kind"] == body.get("kind", row["kind"])
            ]
        if key is None:
            return (
                self._list(name, dict(parse_qsl(url.query))) if method == "GET" else self._create(name, body)
            )
        if not key.isdecimal() or int(key) not in self.data[name]:
            raise Refusal(404, "Not found")
        return self._on_row(method, name, self.data[name][int(key)], action, body)

    def _list(self, name, query):
        rows = list(self.data[name].values())
        for field in {"kind", "status"} & query.keys() & rows[0].keys():
            rows = [row for row in rows if row[field] == query[field]]
        if name == "items":
            rows = [row for row in rows if query.get("q", "").lower() in row["name"].lower()]
            rows = [{field: row[field] for field in ("id", "name", "kind", "price")} for row in rows]
        page = int(query.get("page", 1))
        rest = "".join(f"&{key}={value}" for key, value in query.items() if key != "page")
        following = f"{self.url}/api/{name}?page={page + 1}{rest}" if len(rows) > page * PAGE else None
        return 200, {"count": len(rows), "next": following, "results": rows[(page - 1) * PAGE : page * PAGE]}

    def _create(self, name, body):
        blank = (
            {"item": None, "count": None}
            if name == "orders"
            else {"name": None, "kind": "home", "price": None, "notes": ""}
        )
        row = {"id": max(self.data[name]) + 1, **self._checked(blank, body)}
        if name == "orders":
            row["status"] = "draft"
        self.data[name][row["id"]] = row
        return 201, row

    def _checked(self, row, body):
        row = {field: value if field == "id" else body.get(field, value) for field, value in row.items()}
        for field, value in row.items():
            if type(value) is not (int if field in ("id", "price", "item", "count") else str):
                raise Refusal(400, f"{field} is missing or wrong")
        if "item" in row and row["item"] not in self.data["items"]:
            raise Refusal(400, "No such item")
        if not 0 <= row.get("price", 0) <= 500 or row.get("count", 0) > self.most_count:
            raise Refusal(400, "Out of range")
        return row

    def _on_row(self, method, name, row, action, body):
        if action in ("pay", "ship"):
            before, after = ("draft", "paid") if action == "pay" else ("paid", "shipped")
            if row["status"] != before:
                raise Refusal(409, f"The order is {row['status']}")
            row["status"] = after
        elif action == "cancel":
            row["status"] = "cancelled"
        elif method == "PATCH":
            row.update(self._checked(row, body))
        elif method == "DELETE":
            if name == "items" and any(order["item"] == row["id"] for order in self.data["orders"].values()):
                raise Refusal(409, "The item is on an order")
            del self.data[name][row["id"]]
            return 204, None
        elif name == "messages":
            row["seen"] = True
        return 200, row

    def record(self, calls):
        """The HAR of some calls. Afterwards the data is as they left it."""
        entries = []
        with httpx.Client(
            headers={"Authorization": f"Bearer {self.token}"}, trust_env=False, verify=False
        ) as client:
            for number, call in enumerate(calls):
                line, body = (call, None) if isinstance(call, str) else call
                method, target = line.split()
                answer = client.request(method, self.url + target, json=body)
                sent = (
                    {"postData": {"mimeType": "application/json", "text": json.dumps(body)}} if body else {}
                )
                entries.append(
                    {
                        "startedDateTime": f"2026-01-05T10:00:{number:02}Z",
                        "request": {"method": method, "url": self.url + target, "headers": [], **sent},
                        "response": {
                            "status": answer.status_code,
                            "content": {"mimeType": "application/json", "text": answer.text},
                        },
                    }
                )
        self.log = []
        return entries

    def writes(self):
        return [line for line in self.log if not re.match(r"GET |POST /api/items/search", line)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_call(self):
        shop = self.server.shop
        self.sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        shop.log.append(f"{self.command} {self.path}")
        if shop.interfere(self):
            return
        try:
            if self.headers.get("Authorization") != f"Bearer {shop.token}":
                raise Refusal(401, "Sign in")
            self.reply(*shop.answer(self.command, self.path, json.loads(self.sent or "{}")))
        except Refusal as refusal:
            self.reply(refusal.args[0], {"detail": refusal.args[1]})

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_call

    def reply(self, status, body=None, **headers):
        data = b"" if body is None else body if type(body) is bytes else json.dumps(body).encode()
        self.send_response(status)
        usual = {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            "Set-Cookie": f"sid={COOKIE}",
        }
        for name, value in (usual | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)
        return True

    def log_message(self, *_):
        pass


@contextmanager
def running(directory):
    directory.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        server.shop = shop = Shop(directory)
        shop.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield shop
        finally:
            server.shutdown()

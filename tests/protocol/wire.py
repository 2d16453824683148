"""The client's end of a connection, wired to the core in memory."""

import itertools
import json
from dataclasses import dataclass, replace
from functools import cache

import h11
import wsproto
from wsproto import events

import rea_env
from rea_env.limits import LIMITS
from rea_env.protocol.access import Access
from rea_env.protocol.connection import Connection
from rea_env.protocol.loads import Computation
from rea_env.protocol.service import Service

BOOK = {"title": "Tide Tables", "authorId": 2, "genre": "travel", "year": 2026}
NO_BODY = object()


@cache
def library(**settings):
    return rea_env.load(rea_env.EXAMPLE, **settings)


def serve(world=None, *, access=None, tasks=None, starts=None, user=None, on_fault=None, **limits):
    ids = (f"e{number}" for number in itertools.count())
    return Service(
        world or library().world,
        new_id=lambda: next(ids),
        access=access or Access(loopback=True),
        limits=replace(LIMITS, **limits),
        tasks=tasks,
        starts=starts,
        user=user,
        on_fault=on_fault,
    )


def rpc(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method} | ({} if params is None else {"params": params})


def notification(method):
    return {"jsonrpc": "2.0", "method": method}


def tool(name, id=1, /, **arguments):
    return rpc("tools/call", {"name": name, "arguments": arguments}, id)


def add_file(id=1, **file):
    return rpc("data/add", {"parts": [{"kind": "file", "file": file}]}, id)


def add_data(document, id=1):
    return rpc("data/add", {"parts": [{"kind": "data", "data": document}]}, id)


EMPTY_STATE = {"rea_state": {"version": 1, "entities": [], "documents": []}}


YEAR_SET = {"updated": "/books", "id": 1, "fields": {"year": 2000}}
TASK_ROWS = [
    {
        "id": "redate",
        "kind": "change",
        "prompt": "Date The Salt Harbour 2000.",
        "checks": [YEAR_SET],
        "solution": [{"method": "PATCH", "target": "/books/1", "json": {"year": 2000}}],
    },
    {
        "id": "pages",
        "kind": "question",
        "prompt": "How many pages has The Salt Harbour?",
        "checks": [{"answer": 312}],
        "answer": 312,
        "solution": [{"method": "GET", "target": "/books/1"}],
    },
    {
        "id": "discard",
        "kind": "change",
        "prompt": "Delete book {saved:book}.",
        "setup": [{"method": "POST", "target": "/books", "json": BOOK, "save": {"book": "/id"}}],
        "checks": [{"deleted": "/books", "id": "{saved:book}"}],
        "solution": [{"method": "DELETE", "target": "/books/{saved:book}"}],
    },
]
TASK_FILE = "".join(json.dumps({"version": 1, **row}) + "\n" for row in TASK_ROWS)


def encode(method, target, body=NO_BODY, headers=None):
    """A request's bytes. A header given as None is left out."""
    if type(body) is not bytes:
        body = b"" if body is NO_BODY else json.dumps(body).encode()
    usual = {"host": "localhost", "content-type": "application/json", "content-length": len(body)}
    lines = "".join(f"{k}: {v}\r\n" for k, v in (usual | (headers or {})).items() if v is not None)
    return f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + body


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def result(self):
        return self.json["result"]

    @property
    def error(self):
        return self.json["error"]

    @property
    def fault(self):
        return self.status, self.error["code"]


def decode(data, method="GET"):
    """The responses in `data`, as a strict client reads them."""
    replies = []
    while data:
        parser = h11.Connection(h11.CLIENT, max_incomplete_event_size=len(data))
        parser.send(h11.Request(method=method, target="/", headers=[("host", "localhost")]))
        parser.receive_data(data)
        head, body = parser.next_event(), b""
        while head.status_code >= 200 and type(event := parser.next_event()) is not h11.EndOfMessage:
            body += event.data
        replies.append(Reply(head.status_code, {k.decode(): v.decode() for k, v in head.headers}, body))
        data = parser.trailing_data[0]
    return replies


class Client:
    computes = True

    def __init__(self, service, now=0):
        self.service = service
        self.now = now
        self.connection = Connection(service, now)

    def drain(self):
        sent = b"".join(iter(lambda: self.connection.data_to_send(self.now), b""))
        pending = self.connection.pending
        if self.computes and pending is not None and isinstance(pending.load, Computation):
            pending.receive_load(pending.load.run())
            return sent + self.drain()
        return sent

    def feed(self, data):
        self.connection.receive_data(data)
        return self.drain()

    def wait(self, seconds):
        self.now += seconds
        self.connection.time_out(self.now)
        return self.drain()

    def reply(self):
        """The response that was pending, or None if it still is."""
        return next(iter(decode(self.drain())), None)

    def request(self, method, target, body=NO_BODY, headers=None):
        return next(iter(decode(self.feed(encode(method, target, body, headers)), method)), None)

    def get(self, target, headers=None):
        return self.request("GET", target, headers=headers)

    def post(self, target, body=NO_BODY, headers=None):
        return self.request("POST", target, body, headers)

    def state(self, scope=""):
        return self.post(f"{scope}/agentenv", rpc("data/get")).result["parts"][0]["data"]

    def open(self, **members):
        """The path of a new episode, as its controller names it."""
        return "/episodes/" + self.post("/episodes", members).json["id"]


class WebSocketClient(Client):
    def __init__(self, service, target, subprotocols=()):
        super().__init__(service)
        self.wsproto = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
        opening = events.Request("localhost", target, subprotocols=list(subprotocols))
        self.handshake = self.send(opening)[0]

    def events(self, data):
        self.wsproto.receive_data(data)
        return list(self.wsproto.events())

    def send(self, event):
        return self.events(self.feed(self.wsproto.send(event)))

    def ask(self, message):
        text = message if type(message) is str else json.dumps(message)
        replies = [e.data for e in self.send(events.TextMessage(text)) if type(e) is events.TextMessage]
        return json.loads("".join(replies)) if replies else None


class Player(WebSocketClient):
    """An OpenEnv client."""

    def __init__(self, service):
        super().__init__(service, "/ws")

    def say(self, kind, /, **data):
        return self.ask({"type": kind, "data": data})["data"]

    def call(self, name, /, **arguments):
        return self.say("step", type="call_tool", tool_name=name, arguments=arguments)

    def books(self):
        return self.call("get_books")["observation"]["result"]["data"]["body"]

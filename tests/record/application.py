"""A small memo application with a sign-in, for a real browser to visit on loopback."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, quote_plus

PASSWORD = 'tr0ub4dor &"3/é+'
TOKEN = "9f8Kq2LmZx7Rt4Vb1Nc6Hs3D"
SESSION = "c41d8cd98f00b204e9800998ecf8427e"

SIGN_IN = """
<form><input name=username><input type=password><button>Sign in</button></form>
<script>
document.forms[0].onsubmit = async (event) => {
  event.preventDefault();
  const [username, password] = [...document.querySelectorAll("input")].map((input) => input.value);
  const reply = await fetch("/api/login", {
    method: "POST",
    headers: {"Content-Type": "application/json"},
    body: JSON.stringify({username, password}),
  });
  localStorage.account = await reply.text();
  for (const start = Date.now(); Date.now() - start < 300; );  // as slow as on a busy machine
  if (reply.ok) location = "/";
};
</script>"""
MEMOS = """
<ul></ul>
<input aria-label=Title> <select><option>low<option>high</select> <input type=checkbox data-testid=pinned>
<button>Add</button>
<script>
const [title, pinned] = document.querySelectorAll("input");
const show = async () => {
  const memos = await (await fetch("/api/memos")).json();
  document.querySelector("ul").innerHTML = memos.map((memo) => `<li id=memo-${memo.id}>memo`).join("");
};
document.querySelector("button").onclick = async () => {
  const priority = document.querySelector("select").value;
  const body = JSON.stringify({title: title.value, priority, pinned: pinned.checked});
  await fetch("/api/memos", {method: "POST", headers: {"Content-Type": "application/json"}, body});
  show();
};
show();
</script>"""
PAGES = {
    "/auth": SIGN_IN,
    "/": MEMOS,
    "/m/1": "<script>fetch('/api/memos/1').then((reply) => reply.json())</script>",
    "/sure": "<button onclick=\"confirm('Sure?') && fetch('/api/echo?sure')\">Go</button>",
    "/upload": """<script>
        const body = new FormData();
        body.append("file", new Blob(["fern"]), "notes.txt");
        fetch("/api/echo", {method: "POST", body})</script>""",
    "/live": "<script>new EventSource('/api/events')</script>",
    "/storage": """<script>
        fetch(`/api/echo?local=${localStorage.theme}&session=${sessionStorage.tab}&${document.cookie}`
              + `&locale=${navigator.language}&width=${innerWidth}`)</script>""",
}


def spellings(secret):
    """The ways in which an application might repeat a secret."""
    encoded = [base64.b64encode(f"{lead}{secret}!".encode()).decode() for lead in ("", "a", "ab")]
    return [secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1], *encoded]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, value=None, headers=(), content_type="application/json"):
        text = value if isinstance(value, str) else json.dumps(value)
        body = b"" if value is None else text.encode()
        self.send_response(status)
        fixed = {"Content-Type": content_type, "Content-Length": len(body), "Cache-Control": "no-store"}
        for name, header in (*fixed.items(), *headers):
            self.send_header(name, header)
        self.end_headers()
        self.wfile.write(body)

    def answer(self):
        path = self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sent = json.loads(body) if self.headers.get_content_type() == "application/json" else None
        self.server.seen.append((self.command, self.path, self.headers, sent))
        if path in PAGES:
            page = f"<!doctype html><meta charset=utf-8><link rel=icon href=data:,>{PAGES[path]}"
            return self.reply(200, page, content_type="text/html")
        match path:
            case "/api/login" if sent == {"username": "admin", "password": PASSWORD}:
                cookie = ("Set-Cookie", f"sid={SESSION}; Path=/; HttpOnly")
                return self.reply(200, {"user": "admin", "token": TOKEN}, [cookie])
            case "/api/echo":
                return self.reply(200, {"sent": sent})
            case "/api/careless":
                return self.reply(200, spellings(PASSWORD), [("X-Debug", quote(PASSWORD))])
            case "/api/large":
                return self.reply(200, {"text": "x" * 5000})
            case "/api/moved":
                return self.reply(302, headers=[("Location", "/api/echo")])
            case "/api/events":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n")
                return self.server.stopping.wait()
        if SESSION not in self.headers.get("Cookie", ""):
            return self.reply(401, {"error": "sign in first"})
        return self.memos(path, sent)

    def memos(self, path, sent):
        memos = self.server.memos
        if path == "/api/memos" and self.command == "GET":
            return self.reply(200, list(memos.values()))
        if path == "/api/memos":
            number = max(memos) + 1
            memos[number] = {"id": number, **sent}
            return self.reply(201, memos[number])
        if not (item := re.fullmatch(r"/api/memos/(\d+)", path)) or int(item[1]) not in memos:
            return self.reply(404, {"error": "no such memo"})
        if self.command == "DELETE":
            del memos[int(item[1])]
            return self.reply(204)
        memos[int(item[1])].update(sent or {})
        return self.reply(200, memos[int(item[1])])

    do_GET = do_POST = do_PATCH = do_DELETE = answer


@contextmanager
def running(port=0):
    """Yield the server: `origin`, and in `seen` each request's method, target, headers and body."""
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.origin = f"http://127.0.0.1:{server.server_port}"
    server.seen, server.stopping = [], threading.Event()
    server.memos = {
        1: {"id": 1, "title": "Water the ferns", "priority": "low", "pinned": False},
        2: {"id": 2, "title": "Return the ladder", "priority": "high", "pinned": True},
    }
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.stopping.set()
        server.shutdown()
        server.server_close()

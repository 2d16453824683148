"""WordPress. data/blanks.json holds the new row of each kind."""

import json
import re
from hashlib import md5
from unicodedata import normalize
from urllib.parse import quote

from rea_env import App, Listing, Refuse, Reply

app = App(learned=False)
API = "/wp-json/wp/v2/"
TERMS = "categories", "tags"
TEXTS = "title", "content", "excerpt"
STATES = "draft", "publish", "future", "pending", "private"
for k in ("posts", "comments", "users", *TERMS):
    app.table(k, key="id")
app.table("settings", key="email")
app.table("blanks", key="kind")
HIDDEN = ["floating", "password", "author_email", "author_ip", "author_user_agent", "edit"]


def refuse(status, code, message, **data):
    raise Refuse(status, {"code": "rest_" + code, "message": message, "data": {"status": status, **data}})


@app.invalid
def invalid(c, bad):
    if bad.get("name") == "missing":
        refuse(400, "missing_callback_param", "Missing parameter(s): name", params=["name"])
    if "posts" in c.path and bad == {"status": "choice"}:
        m = "status is not one of publish, future, draft, pending, and private."
        refuse(
            400,
            "invalid_param",
            "Invalid parameter(s): status",
            params={"status": m},
            details={"status": {"code": "rest_not_in_enum", "message": m, "data": None}},
        )
    if "comments" in c.path and bad in ({"content": "missing"}, {"content": "blank"}):
        refuse(400, "comment_content_invalid", "Invalid comment content.")


def find(c, k, id):
    if id in c.table(k):
        return c.table(k)[id]
    if k in TERMS:
        refuse(404, "term_invalid", "Term does not exist.")
    refuse(404, k[:-1] + "_invalid_id", f"Invalid {k[:-1]} ID.")
    return None


def view(r):
    return {f: r[f] for f in r if f not in HIDDEN}


def link(c, r, rel, path, **more):
    if path:
        put(r["_links"], rel, [{"embeddable": True, **more, "href": c.origin + API + path}])
    elif rel in r["_links"]:
        del r["_links"][rel]


def put(r, f, v):  # a needless write spreads doubt
    if r.get(f) != v:
        r[f] = v


def fold(s):
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", s.lower()))


def words(r):
    return fold(re.sub("<.*?>|^Private:|#038;", "", " ".join(r[f]["rendered"] for f in TEXTS)))


def slug(s):
    return quote(
        re.sub(r"[\s.-]+", "-", re.sub(r"[^\w\s.-]", "", normalize("NFC", fold(s)))).strip("-")
    ).lower()


def unique(c, k, r, s):
    base, n = s, 1
    while any(o["id"] != r["id"] for o in c.table(k).where(slug=s)):
        c.guess("a taken slug")
        s = f"{base}-{(n := n + 1)}"
    return s


def text(c, r, f, s):
    if re.search(r"""[<>&'"\n\[]|--| - |\.\.\.|:[()/]""", s) or len(s.split()) > 55:
        c.guess("rendering")
    r["edit"][f]["raw"] = s
    r[f]["rendered"] = "".join(f"<p>{p}</p>\n" for p in s.strip().split("\n\n") if p)


def stamp(c, r, f):
    r[f] = r[f + "_gmt"] = c.now.isoformat()[:19]


def sync(c):  # what follows from other rows
    posts, comments = c.table("posts"), c.table("comments")
    for k in TERMS:
        t = c.table(k)
        for p in posts.values():
            ids = sorted({int(i) for i in p[k] if i in t}, key=lambda i: fold(t[i]["name"]))
            put(p, k, ids or [1] * (k != "tags"))
        for r in t.values():
            put(r, "count", sum(r["id"] in p[k] for p in posts.where(status="publish")))
            link(c, r, "up", r.get("parent") and f"{k}/{r['parent']}")
            put(
                r,
                "link",
                "/".join([c.origin, r["taxonomy"].split("_")[-1], *(a["slug"] for a in line(t, r)), ""]),
            )
    for r in comments.values():
        put(r, "link", f"{posts[r['post']]['link']}#comment-{r['id']}")
        link(c, r, "in-reply-to", r["parent"] and f"comments/{r['parent']}")
        kids = any(o["status"] in ("approved", "hold") for o in comments.where(parent=r["id"]))
        link(c, r, "children", kids and f"comments?parent={r['id']}")


def line(t, r):
    return (line(t, t[r["parent"]]) if r.get("parent") else []) + [r]


def full(c, k, r):  # a write's answer
    r = dict(r)
    r.pop("floating", 0)
    for f, more in r.pop("edit", {}).items():
        r[f] = {**r[f], **more}
    if k != "posts":
        return r
    acts = dict.fromkeys(c.table("blanks")[k]["actions"], r["_links"]["self"])
    return {
        **r,
        "guid": {**r["guid"], "raw": r["guid"]["rendered"]},
        "_links": {**r["_links"], **acts},
        "permalink_template": r["link"] if r["status"] == "trash" else c.origin + "/%postname%/",
        "generated_slug": slug(r["title"]["raw"]),
    }


def term(c, k, r, old):
    t = c.table(k)

    def parent(i):
        if i != 0 and (i not in t or r in line(t, t[i])):
            raise ValueError
        return int(i)

    s = (c.changes if old else c.take)(
        name=str, description="", slug="", **({} if k == "tags" else {"parent": (0, parent)})
    )
    r.update(s)
    if re.search("[&<>]", str(s)):
        c.guess("escaping")
    for o in t.values():
        if o["id"] != r["id"] and (fold(o["name"]), o.get("parent")) == (fold(r["name"]), r.get("parent")):
            if old or k == "tags" or s["slug"]:
                c.guess("this duplicate")
            if not old:
                raise Refuse(
                    400,
                    {
                        "code": "term_exists",
                        "message": "A term with the name provided already exists with this parent.",
                        "data": {"status": 400, "term_id": o["id"]},
                        "additional_data": [o["id"]] * 2,
                    },
                )
    if not old or "slug" in s:
        r["slug"] = unique(c, k, r, slug(r["slug"] or r["name"]))


def comment(c, k, r, old):
    s = (c.changes if old else c.take)(
        content=str,
        post=c.table("posts"),
        parent=(0, c.table(k)),
        author_name="",
        author_email="",
        status=("approved", "hold", "spam"),
    )
    if "content" in s:
        text(c, r, "content", s.pop("content"))
    r.update(s)
    if not old:
        stamp(c, r, "date")
        if not (r["author_name"] or r["author_email"]):
            u = c.table("users")[1]
            r.update(
                author=1,
                author_name=u["name"],
                author_url=u["url"],
                author_email=next(iter(c.table("settings"))),
            )
            link(c, r, "author", "users/1")
    if s.get("author_email") or not old:
        h = md5(r["author_email"].lower().encode()).hexdigest()
        r["author_avatar_urls"] = {
            n: f"http://{int(h[0], 16) % 3}.gravatar.com/avatar/{h}?s={n}&d=mm&r=g"
            for n in ("24", "48", "96")
        }
    link(c, r, "up", f"posts/{r['post']}", post_type="post")
    if (
        r["status"] == "spam"
        or c.table("posts")[r["post"]]["status"] != "publish"
        or (old and set(s) - {"status"})
        or (
            not old
            and (bool(r["author_name"]) != bool(r["author_email"]) or c.table(k).where(content=r["content"]))
        )
    ):
        c.guess("unrecorded case")


def post(c, k, r, old):
    s = c.changes(
        title="",
        content="",
        excerpt="",
        sticky=False,
        author=c.table("users"),
        categories=[],
        tags=[],
        status=STATES,
    )
    edits = {f: s.pop(f) for f in TEXTS if f in s}
    changed = old and any(v != r["edit"][f]["raw"] for f, v in edits.items())
    was = r["status"]
    r.update(s)
    for f, v in edits.items():
        text(c, r, f, v)
    if (
        (r["status"] != "publish" and (old or r["status"] != "draft"))
        or was not in STATES[:2]
        or not (old or edits)
        or any(i not in c.table(t) for t in TERMS for i in r[t])
    ):
        c.guess("status, term or no text")
    if r.get("floating"):  # a new draft has no fixed date
        stamp(c, r, "date")
        r["floating"] = r["status"] in ("draft", "pending")
    elif was == "draft":
        c.guess("the draft keeps its date")
    if r["status"] in ("publish", "private") or r["slug"]:
        r["slug"] = unique(
            c, k, r, r["slug"].removesuffix("__trashed") or slug(r["edit"]["title"]["raw"]) or str(r["id"])
        )
    if "title" in edits or "private" in (was, r["status"]):
        r["title"]["rendered"] = "Private: " * (r["status"] == "private") + r["edit"]["title"]["raw"].replace(
            "&", "&#038;"
        )
    if edits and not r["edit"]["excerpt"]["raw"]:
        r["excerpt"]["rendered"] = r["content"]["rendered"]
    link(c, r, "author", f"users/{r['author']}")
    saved(c, r, old, changed)
    r["guid"].setdefault("rendered", r["link"])


def saved(c, r, old, changed=False):
    stamp(c, r, "modified")
    r["link"] = c.origin + (f"/{r['slug']}/" if r["status"] in ("publish", "private") else f"/?p={r['id']}")
    h, t = r["_links"]["version-history"][0], c.table("posts")
    if old and (changed or not h["count"]):  # a revision uses up a post id
        n = t.add({"id": t.next_id()})["id"]
        del t[n]
        h["count"] += 1
        r["_links"]["predecessor-version"] = [{"id": n, "href": f"{h['href']}/{n}"}]


def routes(k, write, **rules):
    def route(verb, path="", **more):
        def add(f):
            f.__doc__ = f"{f.__name__.title()} {k}."
            getattr(app, verb)(API + k + path, name=f"{f.__name__}_{k}", **more)(f)

        return add

    @route(
        "get",
        listing=Listing(
            page="page", size="per_page", default_size=10, max_size=100, collation="folded", **rules
        ),
    )
    def list(c):
        p = c.list(c.table(k))
        if p.size >= 100 and c.query.get("per_page") != "100":
            c.guess("too large")
        h = {"x-wp-total": str(p.total), "x-wp-totalpages": str(p.pages if p.total else 0)}
        if rels := [f'<{u}>; rel="{n}"' for n, u in (("prev", p.previous_url), ("next", p.next_url)) if u]:
            h["link"] = ", ".join(rels)
        return Reply(200, [view(r) for r in p.rows], h)

    @route("get", "/{id}")
    def get(c, id: int):
        return view(find(c, k, id))

    if not write:
        return

    @route("post", status=201)
    def create(c):
        id = max(c.table(t).next_id() for t in (TERMS if k in TERMS else [k]))
        r = json.loads(json.dumps(c.table("blanks")[k]["row"]).replace("{id}", str(id))) | {"id": id}
        write(c, k, r, False)
        r = c.table(k).add(r)
        sync(c)
        return Reply(201, full(c, k, r), {"location": f"{c.origin}{API}{k}/{id}"})

    @route("post", "/{id}")
    def update(c, id: int):
        write(c, k, r := find(c, k, id), True)
        sync(c)
        return full(c, k, r)

    @route("delete", "/{id}")
    def delete(c, id: int, force: bool = False):
        r, t = find(c, k, id), c.table(k)
        if (not force and r.get("status", "trash") == "trash") or (k, id) == ("categories", 1):
            c.guess("this refusal")
            refuse(400, "cannot_delete", "Cannot be deleted.")
        notes = c.table("comments").where(post=id) if k == "posts" else []
        if notes or r.get("count") or t.where(parent=id):
            c.guess("effects on related rows")
        if force:
            out = {"deleted": True, "previous": {f: v for f, v in full(c, k, r).items() if f != "_links"}}
            for o in t.where(parent=id):
                o["parent"] = r["parent"]
            for o in notes:
                del c.table("comments")[o["id"]]
            del t[id]
        else:
            r["status"] = "trash"
            if k == "posts":
                r["slug"] += "__trashed"
                saved(c, r, True)
        sync(c)
        return out if force else full(c, k, r)


@app.get(API + "users/me")
def get_me(c):
    """Get the signed-in user."""
    return c.table("users")[1]


@app.get(API + "settings")
def get_settings(c):
    """Get the site's settings."""
    return next(iter(c.table("settings").values()))


SORT = {"sort": "orderby", "direction": "order"}
SEARCH = {"search": "name|slug contains"}
routes("users", None, order="name")
routes("categories", term, filters={**SEARCH, "parent": "parent"}, order="name,id")
routes("tags", term, filters=SEARCH, order="id", defaults={"orderby": "name"}, **SORT)
routes(
    "comments",
    comment,
    order="-date,-id",
    defaults={"status": "approve"},
    choices={"status": ["approve", "hold", "spam", "trash"]},
    filters={"post": "post in", "status": lambda r, v: r["status"].replace("approved", "approve") == v},
)
routes(
    "posts",
    post,
    order="-date,-id",
    defaults={"status": "publish", "orderby": "date", "order": "desc"},
    **SORT,
    names={"title": "title.rendered"},
    choices={"status": [*STATES, "trash"]},
    filters={
        **{f: f + " in" for f in ("status", "author", *TERMS)},
        "search": lambda r, v: all(w in words(r) for w in fold(v).split()),
        "slug": lambda r, v: r["slug"] in map(slug, v.split(",")),
    },
)

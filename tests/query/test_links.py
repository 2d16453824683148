"""Links to other pages, in the objects and lists that frameworks wrap them in."""

from tests.query.shelf import (
    Application,
    Ask,
    above,
    either,
    equal,
)
from tests.query.test_dialects import ARCHIVED, DRAFT, PUBLISHED, holds, url


def test_a_numbered_bar_of_page_links():
    def envelope(shown):
        last = max(shown.pages, 1)
        return {
            "current_page": shown.page,
            "data": shown.items,
            "first_page_url": url(shown, page=1),
            "from": shown.start + 1 if shown.items else None,
            "last_page": last,
            "last_page_url": url(shown, page=last),
            "next_page_url": url(shown, page=shown.page + 1) if shown.more else None,
            "prev_page_url": url(shown, page=shown.page - 1) if shown.start else None,
            "links": [
                {
                    "url": url(shown, page=shown.page - 1) if shown.start else None,
                    "label": "Previous",
                    "active": False,
                },
                *(
                    {"url": url(shown, page=n), "label": str(n), "active": n == shown.page}
                    for n in range(1, last + 1)
                ),
                {
                    "url": url(shown, page=shown.page + 1) if shown.more else None,
                    "label": "Next",
                    "active": False,
                },
            ],
            "per_page": shown.size,
            "to": shown.stop if shown.items else None,
            "total": shown.total,
        }

    holds(
        Application(envelope, ("data",), size=5),
        [
            Ask(""),
            Ask("page=2", start=5),
            Ask("filter[status]=draft", DRAFT),
            Ask("per_page=3&page=4", start=9, size=3),
        ],
        [
            Ask("filter[status]=published&per_page=2&page=2", PUBLISHED, start=2, size=2),
            Ask("filter[status]=lost", equal("id")),
        ],
    )


def test_links_listed_by_relation():
    def envelope(shown):
        links = [{"rel": "self", "href": url(shown)}]
        links += [{"rel": "prev", "href": url(shown, page=shown.page - 1)}] if shown.start else []
        links += [{"rel": "next", "href": url(shown, page=shown.page + 1)}] if shown.more else []
        return {"books": shown.items, "links": links}

    holds(
        Application(envelope, ("books",), size=5),
        [Ask(""), Ask("page=2", start=5), Ask("status=draft", DRAFT), Ask("page=3", start=10)],
        [Ask("status=published&page=2", PUBLISHED, start=5), Ask("status=published", PUBLISHED)],
    )


def test_a_marker_and_a_link_only_when_the_page_is_full():
    def envelope(shown):
        full = len(shown.items) == shown.size
        links = (
            {"books_links": [{"rel": "next", "href": url(shown, marker=shown.items[-1]["id"])}]}
            if full
            else {}
        )
        return {"books": shown.items, **links}

    holds(
        Application(envelope, ("books",)),
        [
            Ask(""),
            Ask("limit=4", size=4),
            Ask("limit=4&marker=4", start=4, size=4),
            Ask("sort_key=price&sort_dir=desc", by="-price"),
            Ask("status=draft", DRAFT),
            Ask("year=gte:2019", above("year", 2018)),
        ],
        [
            Ask("limit=2&status=draft", DRAFT, size=2),
            Ask("limit=5&marker=10", start=10, size=5),
            Ask("status=in:draft,archived", either(DRAFT, ARCHIVED)),
            Ask("sort_key=status&sort_dir=asc&sort_key=year&sort_dir=desc", by="status -year"),
        ],
    )


def test_relative_links_in_titled_objects():
    def href(shown, page):
        sent = shown.ask.sent["query"]
        parts = [f"{name}={sent[name]}" for name in ("max_results", "where", "sort") if name in sent]
        return ("books?" + "&".join(parts + [f"page={page}"] * (page > 1))).rstrip("?")

    def envelope(shown):
        links = {
            "parent": {"title": "home", "href": "/"},
            "self": {"title": "books", "href": href(shown, shown.page)},
        }
        if shown.more:
            links["next"] = {"title": "next page", "href": href(shown, shown.page + 1)}
            links["last"] = {"title": "last page", "href": href(shown, shown.pages)}
        if shown.start:
            links["prev"] = {"title": "previous page", "href": href(shown, shown.page - 1)}
        meta = {"page": shown.page, "max_results": shown.size, "total": shown.total}
        return {"_items": shown.items, "_links": links, "_meta": meta}

    holds(
        Application(envelope, ("_items",), size=25),
        [
            Ask(""),
            Ask('where={"status": "draft"}', DRAFT),
            Ask("sort=-price&max_results=3", by="-price", size=3),
            Ask("page=2&max_results=5", start=5, size=5),
            Ask('sort=year&where={"year": {"$gt": 2018}}', above("year", 2018), "year"),
        ],
        [
            Ask('page=3&sort=title&where={"status": "published"}&max_results=2', PUBLISHED, "title", 4, 2),
            Ask("max_results=4&page=3", start=8, size=4),
        ],
    )


def test_templated_links_that_come_and_go():
    def envelope(shown):
        def link(page):
            return {"href": url(shown, page=page, size=shown.size)}

        links = {"self": link(shown.page - 1), "profile": {"href": "http://shop.test/profile"}}
        if shown.pages > 1:
            links |= {"first": link(0), "last": link(shown.pages - 1)}
        links |= {"next": link(shown.page)} if shown.more else {}
        links |= {"prev": link(shown.page - 2)} if shown.start else {}
        page = {
            "size": shown.size,
            "totalElements": shown.total,
            "totalPages": shown.pages,
            "number": shown.page - 1,
        }
        return {"_embedded": {"books": shown.items}, "_links": links, "page": page}

    holds(
        Application(envelope, ("_embedded", "books"), size=20),
        [
            Ask(""),
            Ask("page=0&size=5", size=5),
            Ask("page=1&size=4", start=4, size=4),
            Ask("status=draft", DRAFT),
        ],
        [
            Ask("page=2&size=5", start=10, size=5),
            Ask("status=published&size=3", PUBLISHED, size=3),
            Ask("size=30", size=30),
        ],
    )


def test_neighbouring_pages_as_objects():
    def envelope(shown):
        following = {"page": shown.page + 1, "limit": shown.size} if shown.more else None
        return {"data": shown.items, "next_page": following}

    holds(
        Application(envelope, ("data",), size=20),
        [Ask(""), Ask("limit=5", size=5), Ask("page=2&limit=4", start=4, size=4)],
        [Ask("page=3&limit=2", start=4, size=2), Ask("page=2&limit=6", start=6, size=6)],
    )


def test_a_view_of_the_collection_and_operators_before_fields():
    def envelope(shown):
        body = {"hydra:member": shown.items, "hydra:totalItems": shown.total}
        if shown.pages > 1:
            body["hydra:view"] = {
                "@id": url(shown, page=shown.page),
                "@type": "hydra:PartialCollectionView",
                "hydra:first": url(shown, page=1),
                "hydra:last": url(shown, page=shown.pages),
            }
            body["hydra:view"] |= {"hydra:next": url(shown, page=shown.page + 1)} if shown.more else {}
        return body

    holds(
        Application(envelope, ("hydra:member",), size=30),
        [
            Ask(""),
            Ask("itemsPerPage=5", size=5),
            Ask("itemsPerPage=4&page=3", start=8, size=4),
            Ask("order[price]=desc", by="-price"),
            Ask("price[gt]=18", above("price", 18)),
            Ask("exists[rating]=false", equal("rating", None)),
        ],
        [
            Ask("order[title]=asc&itemsPerPage=3&page=2", by="title", start=3, size=3),
            Ask("year[between]=2010..2016", equal("id", 3, 5, 11)),
            Ask("created_at[strictly_after]=2024-03-20T10:00:00Z", above("id", 10)),
            Ask("exists[rating]=true", above("rating", 0)),
        ],
    )


def test_paging_back_from_an_id():
    def envelope(shown):
        since = shown.items[-1]["id"] if shown.more else 0
        onward = {"next": url(shown, limit=shown.size, since=since)} if shown.more else {}
        return {
            "paging": {"size": len(shown.items), "since": since, "limit": shown.size, **onward},
            "messages": shown.items,
        }

    holds(
        Application(envelope, ("messages",), by="-id", size=100),
        [Ask(""), Ask("limit=4", size=4), Ask("limit=4&since=9", start=4, size=4)],
        [Ask("limit=3&since=6", start=7, size=3), Ask("limit=5&since=3", start=10, size=5)],
    )

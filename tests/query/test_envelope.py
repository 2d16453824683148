from tests.query.shelf import BOOKS, Application, Ask, equal, tagged

DRAFT, ARCHIVED = equal("status", "draft"), equal("status", "archived")


def test_counts_of_the_page_the_matches_everything_and_a_subset():
    def envelope(shown):
        rows = shown.ask.rows
        return {
            "total": len(rows),
            "matches": shown.total,
            "count": len(shown.items),
            "featured": sum(book["featured"] for book in rows if shown.ask.where(book)),
            "tags": sorted({tag for book in rows for tag in book["tags"]}),
            "version": 3,
            "books": shown.items,
        }

    application = Application(envelope, ("books",))
    query = application.learn(
        Ask(""), Ask("status=draft", DRAFT), Ask("tag=sea&limit=2", tagged("sea"), size=2)
    )
    application.check(query, Ask("tag=crime&limit=1", tagged("crime"), size=1, rows=BOOKS[2:9]))
    assert ("version",) not in query.envelope_paths


def test_members_that_a_parameter_asks_for():
    def envelope(shown):
        counts = {"filter_count": shown.total, "total_count": len(shown.ask.rows)}
        meta = {name: count for name, count in counts.items() if name in shown.ask.request}
        return {**({"meta": meta} if meta else {}), "data": shown.items}

    application = Application(envelope, ("data",))
    query = application.learn(
        Ask(""), Ask("status=draft&meta=filter_count", DRAFT), Ask("limit=3&meta=total_count", size=3)
    )
    application.check(
        query, Ask("limit=3", size=3), Ask("status=archived&meta=total_count,filter_count", ARCHIVED)
    )


def test_the_link_header():
    def headers(shown):
        pages = {
            "prev": shown.start and shown.page - 1,
            "next": shown.more and shown.page + 1,
            "last": shown.pages,
        }
        links = [
            f'<http://shop.test/books?limit={shown.size}&page={page}>; rel="{relation}"'
            for relation, page in pages.items()
            if page
        ]
        return {"link": ", ".join(links), "x-total-count": shown.total}

    application = Application(headers=headers, size=20)
    query = application.learn(Ask("page=2&limit=4", start=4, size=4), Ask("page=1&limit=6", size=6))
    application.check(query, Ask("page=3&limit=5", start=10, size=5), Ask("page=2&limit=2", start=2, size=2))


def test_numbers_written_as_text_and_rows_counted_from_one():
    def envelope(shown):
        first, last = (shown.start + 1, shown.stop) if shown.items else (None, None)
        return {
            "data": shown.items,
            "from": first,
            "to": last,
            "last_page": shown.pages,
            "total": str(shown.total),
        }

    application = Application(envelope, ("data",), size=5)
    query = application.learn(Ask(""), Ask("page=3", start=10), Ask("status=draft", DRAFT))
    application.check(query, Ask("page=2", start=5), Ask("page=7", start=30))


def test_a_text_that_varies_is_not_taken_for_a_cursor():
    application = Application(
        lambda shown: {"shelf": f"U2hlbGY6{shown.total}x", "books": shown.items}, ("books",)
    )
    query = application.learn(Ask(""), Ask("status=draft", DRAFT), Ask("status=archived", ARCHIVED))
    assert query.envelope_paths == frozenset()

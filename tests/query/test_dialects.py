"""A few calls in each well-known dialect must teach enough to answer other calls in it."""

import base64
import json
from urllib.parse import urlencode

import pytest

from tests.query.shelf import (
    AUTHORS,
    Application,
    Ask,
    above,
    below,
    both,
    either,
    equal,
    listed_ids,
    mentions,
    only,
    tagged,
)

DRAFT, PUBLISHED, ARCHIVED = (equal("status", status) for status in ("draft", "published", "archived"))


def holds(application, recorded, probes):
    query = application.learn(*recorded)
    assert query.unexplained == ()
    application.check(query, *recorded, *probes)


def url(shown, **changed):
    query = {**shown.ask.sent["query"], **changed}
    query = urlencode(sorted((name, value) for name, value in query.items() if value is not None))
    return f"http://shop.test/api/books/?{query}".rstrip("?")


def test_double_underscores_and_page_links():
    def envelope(shown):
        return {
            "count": shown.total,
            "next": url(shown, page=shown.page + 1) if shown.more else None,
            "previous": url(shown, page=shown.page - 1 if shown.page > 2 else None) if shown.start else None,
            "results": shown.items,
        }

    holds(
        Application(envelope, ("results",), by="-id", size=5),
        [
            Ask(""),
            Ask("page=2", start=5),
            Ask("page=3&page_size=2", start=4, size=2),
            Ask("status=draft", DRAFT),
            Ask("price__gte=18", above("price", 17.9)),
            Ask("search=harbour", mentions("harbour")),
            Ask("ordering=-price", by="-price"),
            Ask("author__name=Ade Okoro", equal("author_id", 2)),
        ],
        [
            Ask("status=published&page=2", PUBLISHED, start=5),
            Ask("year__lt=2004&ordering=title", below("year", 2004), "title"),
            Ask("search=RIVER&page_size=1", mentions("river"), size=1),
            Ask("title__icontains=bell", mentions("bell", "title")),
            Ask("id__in=2,5,7", equal("id", 2, 5, 7)),
            Ask("rating__isnull=true", equal("rating", None)),
            Ask("author__country=Ghana&ordering=year", equal("author_id", 2), "year"),
            Ask("created_at__gte=2024-03-20", above("id", 9)),
        ],
    )


def test_limit_and_offset_links():
    def envelope(shown):
        before = max(shown.start - shown.size, 0)
        return {
            "next": url(shown, limit=shown.size, offset=shown.stop) if shown.more else None,
            "previous": url(shown, limit=shown.size, offset=before or None) if shown.start else None,
            "results": shown.items,
        }

    holds(
        Application(envelope, ("results",), size=50),
        [
            Ask(""),
            Ask("limit=4", size=4),
            Ask("limit=3&offset=3", start=3, size=3),
            Ask("tag=sea", tagged("sea")),
        ],
        [
            Ask("tag=sea&limit=1&offset=2", tagged("sea"), start=2, size=1),
            Ask("offset=10&limit=6", start=10, size=6),
        ],
    )


def test_suffixed_predicates_in_brackets():
    holds(
        Application(
            lambda shown: {
                "books": shown.items,
                "meta": {"current_page": shown.page, "total_pages": shown.pages},
            },
            ("books",),
            size=25,
        ),
        [
            Ask(""),
            Ask("q[title_cont]=harbour", mentions("harbour", "title")),
            Ask("q[price_gteq]=18", above("price", 17.9)),
            Ask("q[s]=price desc", by="-price"),
            Ask("page=2&per=5", start=5, size=5),
        ],
        [
            Ask("q[year_lt]=2004&q[s]=title asc", below("year", 2004), "title"),
            Ask("q[status_in][]=draft&q[status_in][]=archived", either(DRAFT, ARCHIVED)),
            Ask("q[status_not_eq]=published&per=2", either(DRAFT, ARCHIVED), size=2),
        ],
    )


def test_pages_from_zero():
    def envelope(shown):
        return {
            "content": shown.items,
            "pageable": {"pageNumber": shown.page - 1, "pageSize": shown.size, "offset": shown.start},
            "totalElements": shown.total,
            "totalPages": shown.pages,
            "number": shown.page - 1,
            "size": shown.size,
            "numberOfElements": len(shown.items),
            "first": shown.start == 0,
            "last": not shown.more,
            "empty": not shown.items,
            "sort": {"sorted": bool(shown.ask.by), "unsorted": not shown.ask.by},
        }

    holds(
        Application(envelope, ("content",), size=20),
        [
            Ask(""),
            Ask("page=1&size=5", start=5, size=5),
            Ask("page=2&size=3", start=6, size=3),
            Ask("sort=price,desc", by="-price"),
            Ask("status=draft", DRAFT),
        ],
        [
            Ask("page=0&size=4&sort=status,asc&sort=year,desc", by="status -year", size=4),
            Ask("page=9&size=4", start=36, size=4),
            Ask("status=archived&size=1", ARCHIVED, size=1),
        ],
    )


def test_bracketed_pages_and_sparse_fieldsets():
    holds(
        Application(lambda shown: {"data": shown.items, "meta": {"total": shown.total}}, ("data",)),
        [
            Ask(""),
            Ask("page[number]=2&page[size]=5", start=5, size=5),
            Ask("filter[status]=draft,archived", either(DRAFT, ARCHIVED)),
            Ask("fields[books]=title", show=only("id title")),
            Ask("sort=-year", by="-year"),
        ],
        [
            Ask("filter[status]=published&page[size]=2&page[number]=3", PUBLISHED, start=4, size=2),
            Ask("fields[books]=price,year&sort=title", by="title", show=only("id price year")),
            Ask("filter[year]=2011,2019", equal("year", 2011, 2019)),
        ],
    )


def test_worded_operators_and_functions():
    def envelope(shown):
        counted = "$count" in shown.ask.request
        return {**({"@odata.count": shown.total} if counted else {}), "value": shown.items}

    holds(
        Application(envelope, ("value",)),
        [
            Ask(""),
            Ask("$filter=price gt 15 and status eq 'published'", both(above("price", 15), PUBLISHED)),
            Ask("$filter=contains(title,'Harbour')", mentions("harbour", "title")),
            Ask("$orderby=year desc&$top=3", by="-year", size=3),
            Ask("$top=4&$skip=2&$count=true", start=2, size=4),
            Ask("$select=title,price", show=only("title price")),
        ],
        [
            Ask("$filter=(year le 2001 or year ge 2021) and status ne 'draft'", equal("id", 1, 9, 10, 12)),
            Ask("$filter=startswith(title,'Night')&$count=true", equal("id", 6)),
            Ask("$filter=status in ('draft','archived')&$top=2&$count=true", either(DRAFT, ARCHIVED), size=2),
            Ask("$filter=not contains(summary,'the') and rating eq null", equal("id", 2, 6, 11)),
        ],
    )


def test_operators_before_values_and_a_range_header():
    def headers(shown):
        return {"content-range": f"{shown.start}-{shown.stop - 1}/*" if shown.items else "*/*"}

    def with_author(book):
        return {"title": book["title"], "author": {"name": AUTHORS[book["author_id"]]["name"]}}

    holds(
        Application(headers=headers),
        [
            Ask(""),
            Ask("status=eq.draft", DRAFT),
            Ask("price=gt.15.5", above("price", 15.5)),
            Ask("order=year.desc&limit=3&offset=1", by="-year", start=1, size=3),
            Ask("select=id,title", show=only("id title")),
        ],
        [
            Ask("year=gte.2011&year=lt.2018&order=title.asc", equal("id", 3, 5, 8, 11), "title"),
            Ask("status=in.(draft,archived)", either(DRAFT, ARCHIVED)),
            Ask("title=ilike.*harbour*&status=not.eq.archived", equal("id", 1)),
            Ask("or=(price.lt.8,and(year.gt.2020,status.eq.draft))", equal("id", 5, 6, 9)),
            Ask("rating=is.null&select=title,author(name)", equal("rating", None), show=with_author),
            Ask("status=eq.lost", equal("id")),
        ],
    )


def test_symbolic_operators():
    def envelope(shown):
        sizes = {
            "page": shown.page,
            "perPage": shown.size,
            "totalItems": shown.total,
            "totalPages": shown.pages,
        }
        return {**sizes, "items": shown.items}

    holds(
        Application(envelope, ("items",), size=30),
        [
            Ask(""),
            Ask("filter=(status='draft')", DRAFT),
            Ask('filter=price>15 %26%26 title~"o"', both(above("price", 15), mentions("o", "title"))),
            Ask("sort=-year,title&perPage=5&page=2", by="-year", start=5, size=5),
        ],
        [
            Ask("filter=year<=2001 || featured=true", either(below("year", 2002), equal("featured", True))),
            Ask("filter=author_id.name~'ade' %26%26 status!='draft'", equal("id", 5, 8)),
            Ask("filter=summary!~'the'&perPage=2", lambda book: "the" not in book["summary"].lower(), size=2),
        ],
    )


def test_nested_brackets_with_logic():
    def envelope(shown):
        pagination = {
            "page": shown.page,
            "pageSize": shown.size,
            "pageCount": shown.pages,
            "total": shown.total,
        }
        return {"data": shown.items, "meta": {"pagination": pagination}}

    holds(
        Application(envelope, ("data",), size=25),
        [
            Ask(""),
            Ask("filters[status][$eq]=draft&populate=*", DRAFT),
            Ask("filters[title][$containsi]=HARBOUR", mentions("harbour", "title")),
            Ask("sort[0]=price:desc&pagination[page]=2&pagination[pageSize]=4", by="-price", start=4, size=4),
            Ask("fields[0]=title&fields[1]=year", show=only("id title year")),
        ],
        [
            Ask("filters[$or][0][price][$lt]=8&filters[$or][1][year][$gt]=2020", equal("id", 5, 6, 9, 10)),
            Ask("filters[id][$in][0]=3&filters[id][$in][1]=6&sort=title:asc", equal("id", 3, 6), "title"),
            Ask("filters[author][country][$eq]=Ghana&populate=author", equal("author_id", 2)),
        ],
    )


def test_totals_in_headers_and_a_descending_default():
    holds(
        Application(
            headers=lambda shown: {"x-all-total": shown.total, "x-all-totalpages": shown.pages},
            by="-id",
            size=10,
        ),
        [
            Ask("", PUBLISHED),
            Ask("status=draft", DRAFT),
            Ask("per_page=3&page=2", PUBLISHED, start=3, size=3),
            Ask("orderby=title&order=asc", PUBLISHED, "title"),
            Ask("orderby=price", PUBLISHED, "-price"),
            Ask("author=1", both(PUBLISHED, equal("author_id", 1))),
            Ask("after=2024-03-13T00:00:00", both(PUBLISHED, above("id", 6))),
            Ask("exclude=1,3", both(PUBLISHED, above("id", 3))),
        ],
        [
            Ask("status=any&per_page=20", size=20),
            Ask("status=archived&orderby=year", ARCHIVED, "-year"),
            Ask("order=asc&author=2,3", both(PUBLISHED, equal("author_id", 2, 3)), "id"),
            Ask("after=2024-03-17T00:00:00&exclude=12", equal("id", 10)),
        ],
    )


def test_operator_prefixes_and_an_opaque_token_in_a_header():
    tokens = {4: "c2VjcmV0LXRva2VuLUE", 8: "c2VjcmV0LXRva2VuLUI"}

    def headers(shown):
        return {"next-page": url(shown, _token=tokens[shown.stop]) if shown.more else None}

    holds(
        Application(lambda shown: {"data": shown.items}, ("data",), headers=headers, by="-created_at"),
        [
            Ask(""),
            Ask("min_price=18", above("price", 17.9)),
            Ask("in_status=draft,archived", either(DRAFT, ARCHIVED)),
            Ask("_sort=-year", by="-year"),
            Ask("_limit=4", size=4),
            Ask(f"_limit=4&_token={tokens[4]}", start=4, size=4),
        ],
        [
            Ask("max_year=2001&not_status=archived", equal("id", 1, 12)),
            Ask("in_author_id=1,3&lt_price=10", equal("id", 3, 9)),
            Ask(f"_limit=4&_token={tokens[8]}", start=8, size=4),
        ],
    )


def test_paging_after_an_id():
    holds(
        Application(
            lambda shown: {"object": "list", "data": shown.items, "has_more": shown.more},
            ("data",),
            by="-id",
            size=10,
        ),
        [
            Ask(""),
            Ask("limit=3&starting_after=10", start=3, size=3),
            Ask("limit=100", size=100),
            Ask("limit=2&ending_before=5", start=5, size=2),
            Ask("price[gte]=18", above("price", 17.9)),
        ],
        [
            Ask("starting_after=3", start=10),
            Ask("price[lt]=15&limit=2&starting_after=9", below("price", 15), start=2, size=2),
            Ask("limit=3&ending_before=2", start=7, size=3),
        ],
    )


def test_selector_objects():
    holds(
        Application(),
        [
            Ask({}),
            Ask({"where": {"status": "draft"}}, DRAFT),
            Ask({"where": {"price": {"$gte": 18}}, "sort": {"year": -1}}, above("price", 17.9), "-year"),
            Ask({"projection": {"title": 1}, "limit": 3, "skip": 2}, start=2, size=3, show=only("id title")),
        ],
        [
            Ask({"where": {"$or": [{"tags": "space"}, {"year": {"$lt": 1990}}]}}, equal("id", 2, 7, 9)),
            Ask(
                {"where": {"tags": {"$all": ["sea", "travel"]}, "status": {"$nin": ["draft"]}}},
                equal("id", 5),
            ),
            Ask({"where": {"title": {"$regex": "^Night"}}}, equal("id", 6)),
            Ask({"where": {"rating": None}, "sort": {"price": 1}}, equal("rating", None), "price"),
            Ask({"where": {"price": {"$not": {"$gt": 8}}}}, below("price", 8)),
        ],
    )


def test_connections():
    def cursor(position):
        return base64.b64encode(f"arrayconnection:{position}".encode()).decode()

    def envelope(shown):
        edges = [{"node": book, "cursor": cursor(at)} for at, book in enumerate(shown.items, shown.start)]
        info = {
            "hasNextPage": shown.more,
            "hasPreviousPage": shown.start > 0,
            "startCursor": edges[0]["cursor"] if edges else None,
            "endCursor": edges[-1]["cursor"] if edges else None,
        }
        return {"data": {"books": {"totalCount": shown.total, "edges": edges, "pageInfo": info}}}

    def ask(variables, *meaning, **more):
        return Ask({"variables": variables}, *meaning, **more)

    holds(
        Application(envelope, ("data", "books", "edges"), ("node",)),
        [
            ask({"first": None}),
            ask({"first": 3}, size=3),
            ask({"first": 3, "after": cursor(2)}, start=3, size=3),
            ask({"last": 2}, start=10),
            ask({"where": {"status": {"_eq": "draft"}}, "order_by": [{"price": "desc"}]}, DRAFT, "-price"),
        ],
        [
            ask({"first": 5, "after": cursor(8)}, start=9, size=5),
            ask(
                {"where": {"_or": [{"year": {"_lt": 1999}}, {"title": {"_ilike": "%sky"}}]}},
                equal("id", 1, 2, 9),
            ),
            ask({"where": {"status": {"_eq": "lost"}}}, equal("id")),
            ask({"order_by": {"title": "asc"}, "last": 4}, by="title", start=8),
        ],
    )


def test_sort_enumerations_and_keyset_cursors():
    def cursor(book):
        return base64.b64encode(json.dumps(["primary_key_asc", [book["id"]]]).encode()).decode()

    holds(
        Application(lambda shown: {"nodes": shown.items, "endCursor": cursor(shown.items[-1])}, ("nodes",)),
        [
            Ask({}),
            Ask({"first": 4}, size=4),
            Ask({"first": 4, "after": cursor({"id": 4})}, start=4, size=4),
            Ask({"orderBy": ["CREATED_AT_DESC"]}, by="-id"),
            Ask({"condition": {"authorId": 1}}, equal("author_id", 1)),
        ],
        [
            Ask({"condition": {"status": "draft"}, "after": cursor({"id": 2})}, DRAFT, start=1),
            Ask({"orderBy": ["AUTHOR_ID_ASC", "PRICE_DESC"]}, by="author_id -price"),
        ],
    )


def test_search_syntax():
    holds(
        Application(),
        [
            Ask(""),
            Ask("q=harbour", mentions("harbour")),
            Ask("q=status:draft tag:sea", both(DRAFT, tagged("sea"))),
            Ask("q=tag:crime", tagged("crime")),
            Ask("q=is:featured", equal("featured", True)),
        ],
        [
            Ask("q=year:[2010 TO 2016] -status:draft", equal("id", 3, 5)),
            Ask('q="far moon" OR tag:plants', equal("id", 2, 3, 7, 10)),
            Ask("q=river price:>10", equal("id", 8)),
            Ask("q=-is:featured title:Night*", equal("id", 6)),
        ],
    )


def test_conditions_as_objects_and_triples():
    def condition(name, operator, value):
        return {"field": name, "operator": operator, "value": value}

    holds(
        Application(),
        [
            Ask({}),
            Ask({"filters": [condition("status", "eq", "draft")]}, DRAFT),
            Ask(
                {"filters": [["price", ">", 15]], "sort": [{"field": "year", "dir": "desc"}]},
                above("price", 15),
                "-year",
            ),
        ],
        [
            Ask(
                {"filters": [condition("year", "lt", 2004), condition("tags", "in", ["sea"])]},
                equal("id", 1, 4),
            ),
            Ask({"filters": [["title", "like", "%tower"]]}, equal("id", 9)),
            Ask({"sort": [{"field": "title", "dir": "asc"}]}, by="title"),
        ],
    )


def test_positional_parameters():
    holds(
        Application(lambda shown: {"result": shown.items}, ("result",)),
        [
            Ask({"params": ["published", 0, 4]}, PUBLISHED, size=4),
            Ask({"params": ["draft", 0, 2]}, DRAFT, size=2),
            Ask({"params": ["published", 2, 3]}, PUBLISHED, start=2, size=3),
        ],
        [Ask({"params": ["archived", 1, 5]}, ARCHIVED, start=1, size=5)],
    )


def test_rpc_parameters_with_plural_ids_and_output():
    def ask(*meaning, show=lambda book: book, **params):
        return Ask({"params": {"output": "extend", **params}}, *meaning, show=show)

    holds(
        Application(lambda shown: {"result": shown.items}, ("result",)),
        [
            ask(),
            ask(equal("author_id", 1, 3), authorids=["1", "3"]),
            ask(mentions("har", "title"), search={"title": "har"}),
            ask(DRAFT, filter={"status": ["draft"]}),
            ask(lambda book: True, "-price", sortfield="price", sortorder="DESC"),
            ask(output=["title"], show=only("id title")),
        ],
        [
            ask(mentions("river", "summary"), search={"summary": "river"}),
            ask(equal("year", 2011), filter={"year": 2011}, output=["price"], show=only("id price")),
            ask(equal("author_id", 2), "title", authorids="2", sortfield="title"),
        ],
    )


def test_names_in_another_language():
    holds(
        Application(lambda shown: {"gesamt": shown.total, "treffer": shown.items}, ("treffer",)),
        [
            Ask(""),
            Ask("zustand=draft", DRAFT),
            Ask("suche=harbour", mentions("harbour")),
            Ask("suche=garden", mentions("garden")),
            Ask("ab=2015", above("year", 2014)),
            Ask("folge=-price", by="-price"),
            Ask("anzahl=3", size=3),
            Ask("anzahl=4&blatt=2", start=4, size=4),
        ],
        [
            Ask(
                "zustand=published&ab=2010&folge=title&anzahl=2&blatt=2",
                equal("id", 3, 5, 8, 10),
                "title",
                2,
                2,
            ),
            Ask("suche=night", mentions("night")),
        ],
    )


def test_a_whole_query_in_rison():
    holds(
        Application(lambda shown: {"count": shown.total, "result": shown.items}, ("result",), size=20),
        [
            Ask(""),
            Ask("q=(page:1,page_size:4)", start=4, size=4),
            Ask("q=(filters:!((col:title,opr:ct,value:'salt har')))", equal("id", 1)),
            Ask("q=(order_column:price,order_direction:desc)", by="-price"),
        ],
        [
            Ask(
                "q=(filters:!((col:featured,opr:eq,value:!t)),page:0,page_size:3)",
                equal("featured", True),
                size=3,
            ),
            Ask(
                "q=(order_column:title,order_direction:asc,page_size:5,page:2)", by="title", start=10, size=5
            ),
        ],
    )


def test_boolean_clauses():
    def ask(clauses, *meaning, **more):
        return Ask({"filter": clauses, **more.pop("body", {})}, *meaning, **more)

    def match(key, value):
        return {"key": key, "match": {"value": value}}

    holds(
        Application(
            lambda shown: {"hits": {"total": {"value": shown.total}, "hits": shown.items}}, ("hits", "hits")
        ),
        [
            ask({}),
            ask({"must": [match("status", "draft")]}, DRAFT),
            ask({"must": [{"key": "price", "range": {"gte": 18}}]}, above("price", 17.9)),
            ask({}, start=2, size=3, body={"from": 2, "size": 3}),
        ],
        [
            ask({"should": [match("tags", "space"), match("status", "archived")]}, equal("id", 2, 4, 7, 9)),
            ask(
                {"must": [{"key": "year", "range": {"lt": 2002}}], "must_not": [match("id", 1)]},
                equal("id", 9, 12),
            ),
        ],
    )


def test_a_parameter_for_each_direction():
    holds(
        Application(),
        [Ask(""), Ask("_sort=price", by="price"), Ask("_sort_desc=year", by="-year")],
        [Ask("_sort_desc=price", by="-price"), Ask("_sort=year", by="year")],
    )


@pytest.mark.parametrize(
    "several", ['["Dust Road","Copper Sky"]', '["Dust Road", "Copper Sky"]', "[Dust Road,Copper Sky]"]
)
def test_a_list_in_brackets_after_a_prefix(several):
    asks = [
        Ask("title=contains:harbour", equal("id", 1, 4)),
        Ask('title=oneof:["Bell Tower"]', equal("id", 9)),
    ]
    query = Application().learn(Ask(""), *asks)
    assert listed_ids(query, f"title=oneof:{several}") == [2, 12]
    assert listed_ids(query, "title=contains:[Road]") == []


def test_a_prefix_in_capitals():
    asks = [Ask("title=CONTAINS:harbour", equal("id", 1, 4)), Ask("title=IS:Bell Tower", equal("id", 9))]
    query = Application().learn(Ask(""), *asks)
    assert listed_ids(query, "title=CONTAINS:bell") == [9]

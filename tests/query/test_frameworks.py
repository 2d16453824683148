"""The list conventions of further frameworks, each from a few calls."""

import json
from collections import Counter

from tests.query.shelf import (
    BOOKS,
    Application,
    Ask,
    above,
    below,
    either,
    equal,
    mentions,
    only,
    tagged,
)
from tests.query.test_dialects import ARCHIVED, DRAFT, PUBLISHED, holds


def test_relation_quantifiers_and_a_case_mode():
    def ask(where, *meaning, **more):
        return Ask({"variables": {"where": where, **more.pop("body", {})}}, *meaning, **more)

    rows = [
        {**book, "tags": [{"id": len(tag) * 9 + ord(tag[0]), "name": tag} for tag in book["tags"]]}
        for book in BOOKS
    ]
    holds(
        Application(),
        [
            ask({}, rows=rows),
            ask({"status": {"equals": "draft"}}, DRAFT, rows=rows),
            ask(
                {"price": {"gte": 18}},
                above("price", 17.9),
                "-year",
                body={"orderBy": [{"year": "desc"}]},
                rows=rows,
            ),
            ask({}, start=2, size=3, body={"take": 3, "skip": 2}, rows=rows),
        ],
        [
            ask({"title": {"contains": "HARBOUR", "mode": "insensitive"}}, equal("id", 1, 4), rows=rows),
            ask({"title": {"equals": "dust road", "mode": "insensitive"}}, equal("id", 12), rows=rows),
            ask({"status": {"not": {"equals": "published"}}}, either(DRAFT, ARCHIVED), rows=rows),
            ask({"rating": {"equals": None}}, equal("rating", None), rows=rows),
            ask({"rating": {"not": None}}, above("rating", 0), rows=rows),
            ask({"tags": {"some": {"name": {"equals": "space"}}}}, equal("id", 2, 7), rows=rows),
            ask(
                {"tags": {"none": {"name": {"in": ["sea", "crime", "plants"]}}}},
                equal("id", 2, 6, 12),
                rows=rows,
            ),
            ask({"tags": {"none": {}}}, equal("id", 12), rows=rows),
            ask({"author": {"is": {"country": {"equals": "Ghana"}}}}, equal("author_id", 2), rows=rows),
            ask({"id": {"in": []}}, equal("id"), rows=rows),
            ask({"NOT": [{"status": {"equals": "published"}}]}, either(DRAFT, ARCHIVED), rows=rows),
        ],
    )


def test_clauses_named_before_their_fields():
    def ask(query, *meaning, **more):
        return Ask({"query": query, **more.pop("body", {})}, *meaning, **more)

    holds(
        Application(
            lambda shown: {"hits": {"total": {"value": shown.total}, "hits": shown.items}}, ("hits", "hits")
        ),
        [
            ask({"match_all": {}}),
            ask({"term": {"status": "draft"}}, DRAFT),
            ask({"match": {"title": "harbour"}}, mentions("harbour", "title")),
            ask({"range": {"price": {"gte": 18}}}, above("price", 17.9)),
            ask(
                {"match_all": {}},
                by="-year",
                start=2,
                size=3,
                body={"from": 2, "size": 3, "sort": [{"year": {"order": "desc"}}]},
            ),
        ],
        [
            ask({"match": {"summary": "river"}}, equal("id", 8)),
            ask({"terms": {"status.keyword": ["draft", "archived"]}}, either(DRAFT, ARCHIVED)),
            ask({"term": {"year": {"value": 2011}}}, equal("id", 3)),
            ask({"match": {"title": {"query": "night"}}}, equal("id", 6)),
            ask({"prefix": {"title": "Moon"}}, equal("id", 7)),
            ask(
                {
                    "bool": {
                        "filter": [{"term": {"tags": "sea"}}],
                        "must_not": [{"exists": {"field": "rating"}}],
                    }
                },
                equal("id", 11),
            ),
            ask(
                {"bool": {"should": [{"term": {"id": 3}}, {"range": {"year": {"lt": 1990}}}]}},
                equal("id", 3, 9),
            ),
        ],
    )


def test_label_selectors():
    rows = [
        {
            "id": book["id"],
            "metadata": {
                "name": f"b{book['id']}",
                "labels": {
                    "stage": book["status"],
                    **({"app.shop.io/tier": "front"} if book["featured"] else {}),
                },
            },
            "spec": {"year": book["year"]},
        }
        for book in BOOKS
    ]
    holds(
        Application(),
        [
            Ask("", rows=rows),
            Ask("labelSelector=stage=draft", equal("id", 2, 6, 11), rows=rows),
            Ask("fieldSelector=metadata.name=b3", equal("id", 3), rows=rows),
        ],
        [
            Ask("labelSelector=stage!=published", equal("id", 2, 4, 6, 9, 11), rows=rows),
            Ask("labelSelector=stage in (archived,draft)", equal("id", 2, 4, 6, 9, 11), rows=rows),
            Ask("labelSelector=stage notin (published,draft)", equal("id", 4, 9), rows=rows),
            Ask("labelSelector=stage=draft,app.shop.io/tier=front", equal("id", 11), rows=rows),
            Ask("fieldSelector=spec.year=2011", equal("id", 3), rows=rows),
        ],
    )


def test_dollar_controls_beside_bare_fields():
    holds(
        Application(
            lambda shown: {
                "total": shown.total,
                "limit": shown.size,
                "skip": shown.start,
                "data": shown.items,
            },
            ("data",),
            size=10,
        ),
        [
            Ask(""),
            Ask("$limit=3&$skip=2", start=2, size=3),
            Ask("$sort[price]=-1", by="-price"),
            Ask("status=draft", DRAFT),
            Ask("year[$gt]=2018", above("year", 2018)),
            Ask("$select[]=title", show=only("id title")),
        ],
        [
            Ask("$sort[status]=1&$sort[year]=-1", by="status -year"),
            Ask("status[$in][]=draft&status[$in][]=archived", either(DRAFT, ARCHIVED)),
            Ask("$or[0][status]=draft&$or[1][price][$lt]=6", equal("id", 2, 6, 9, 11)),
            Ask("title[$like]=%25Tower", equal("id", 9)),
        ],
    )


def test_a_whole_query_in_one_json_parameter():
    def ask(query, *meaning, **more):
        return Ask("filter=" + json.dumps(query), *meaning, **more)

    holds(
        Application(),
        [
            Ask(""),
            ask({"where": {"status": "draft"}}, DRAFT),
            ask({"where": {"price": {"gt": 18}}, "order": "year DESC"}, above("price", 18), "-year"),
            ask({"limit": 3, "skip": 2}, start=2, size=3),
            ask({"fields": {"title": True}}, show=only("title")),
        ],
        [
            ask({"where": {"year": {"between": [2010, 2016]}}}, equal("id", 3, 5, 11)),
            Ask("filter[where][status][inq][0]=draft&filter[order]=price ASC", DRAFT, "price"),
            ask({"where": {"title": {"like": "%tower", "options": "i"}}}, equal("id", 9)),
            ask({"where": {"title": {"regexp": "/^night/i"}}}, equal("id", 6)),
        ],
    )


def test_worded_operators_in_brackets_and_page_flags():
    def envelope(shown):
        return {
            "docs": shown.items,
            "totalDocs": shown.total,
            "limit": shown.size,
            "totalPages": shown.pages,
            "page": shown.page,
            "pagingCounter": shown.start + 1,
            "hasPrevPage": shown.start > 0,
            "hasNextPage": shown.more,
            "prevPage": shown.page - 1 or None,
            "nextPage": shown.page + 1 if shown.more else None,
        }

    holds(
        Application(envelope, ("docs",), by="-created_at", size=10),
        [
            Ask(""),
            Ask("where[status][equals]=draft&depth=0", DRAFT),
            Ask("limit=3&page=2&sort=price", by="price", start=3, size=3),
            Ask("where[price][greater_than]=18", above("price", 18)),
        ],
        [
            Ask("where[status][not_in]=draft,archived", PUBLISHED),
            Ask("where[rating][exists]=false", equal("rating", None)),
            Ask(
                "where[or][0][year][less_than_equal]=1998&where[or][1][title][like]=sky", equal("id", 1, 2, 9)
            ),
            Ask("where[status][equals]=lost", equal("id")),
        ],
    )


def test_lambdas_over_lists():
    holds(
        Application(),
        [Ask(""), Ask("$filter=price gt 15", above("price", 15)), Ask("$filter=status eq 'draft'", DRAFT)],
        [
            Ask("$filter=tags/any(t: t eq 'sea')", tagged("sea")),
            Ask("$filter=tolower(title) eq 'dust road'", equal("id", 12)),
            Ask("$filter=created_at ge 2024-03-20T00:00:00Z", above("id", 9)),
            Ask("$filter=substringof('Sky',title)", equal("id", 2)),
            Ask("$filter=author/country eq 'Ghana'", equal("author_id", 2)),
        ],
    )


def test_predicates_over_several_fields():
    holds(
        Application(),
        [
            Ask(""),
            Ask("q[title_cont]=harbour", mentions("harbour", "title")),
            Ask("q[status_eq]=draft", DRAFT),
        ],
        [
            Ask("q[title_or_summary_cont]=river", mentions("river")),
            Ask("q[featured_true]=1", equal("featured", True)),
            Ask("q[title_start]=Moon", equal("id", 7)),
            Ask("q[title_i_cont]=SKY", equal("id", 2)),
            Ask("q[rating_not_null]=1", above("rating", 0)),
            Ask("q[author_country_eq]=Ghana", equal("author_id", 2)),
        ],
    )


def test_dotted_criteria():
    holds(
        Application(),
        [Ask(""), Ask("status.equals=draft", DRAFT), Ask("price.greaterThan=18", above("price", 18))],
        [
            Ask("rating.specified=false", equal("rating", None)),
            Ask("status.in=draft,archived", either(DRAFT, ARCHIVED)),
            Ask("title.doesNotContain=o", equal("id", 3, 5, 6)),
            Ask("year.lessThanOrEqual=1998", equal("id", 1, 9)),
        ],
    )


def test_conditions_joined_by_bars():
    holds(
        Application(),
        [
            Ask(""),
            Ask("filter=status||$eq||draft", DRAFT),
            Ask("filter=price||$gt||18&sort=year,DESC", above("price", 18), "-year"),
        ],
        [
            Ask("filter=status||$in||draft,archived", either(DRAFT, ARCHIVED)),
            Ask("filter=title||$contL||sky", equal("id", 2)),
            Ask("filter=rating||$isnull", equal("rating", None)),
        ],
    )


def test_operators_with_a_dollar_before_values():
    holds(
        Application(),
        [
            Ask(""),
            Ask("filter.status=$eq:draft", DRAFT),
            Ask("filter.price=$gt:18&sortBy=year:DESC", above("price", 18), "-year"),
        ],
        [
            Ask("filter.status=$in:draft,archived", either(DRAFT, ARCHIVED)),
            Ask("filter.year=$lt:1999", equal("id", 1, 9)),
            Ask("filter.status=$not:$eq:published", either(DRAFT, ARCHIVED)),
        ],
    )


def test_first_as_an_offset():
    holds(
        Application(),
        [
            Ask(""),
            Ask("first=0&max=5", size=5),
            Ask("first=5&max=5", start=5, size=5),
            Ask("search=harbour", mentions("harbour")),
        ],
        [Ask("first=2&max=3", start=2, size=3), Ask("max=2", size=2), Ask("first=10", start=10)],
    )


def test_two_letter_operators_and_positions_from_one():
    holds(
        Application(
            lambda shown: {
                "totalResults": shown.total,
                "startIndex": shown.start + 1,
                "itemsPerPage": len(shown.items),
                "Resources": shown.items,
            },
            ("Resources",),
        ),
        [
            Ask(""),
            Ask('filter=status eq "draft"', DRAFT),
            Ask("startIndex=3&count=4", start=2, size=4),
            Ask("sortBy=price&sortOrder=descending", by="-price"),
            Ask("attributes=title", show=only("id title")),
        ],
        [
            Ask('filter=title co "Harbour" and year gt 2000', equal("id", 4)),
            Ask('filter=title sw "Moon"', equal("id", 7)),
            Ask("filter=rating pr and year gt 2016", equal("id", 8, 10)),
            Ask("startIndex=11&count=5", start=10, size=5),
        ],
    )


def test_a_sort_at_the_end_of_a_filter():
    holds(
        Application(
            lambda shown: {"startAt": shown.start, "total": shown.total, "issues": shown.items}, ("issues",)
        ),
        [
            Ask(""),
            Ask("jql=status = draft", DRAFT),
            Ask("jql=price > 18 ORDER BY year DESC", above("price", 18), "-year"),
            Ask("startAt=2&maxResults=3", start=2, size=3),
        ],
        [
            Ask("jql=status in (draft, archived) order by price", either(DRAFT, ARCHIVED), "price"),
            Ask("jql=rating is EMPTY", equal("rating", None)),
            Ask("jql=ORDER BY title ASC", by="title"),
        ],
    )


def test_a_range_as_a_pair():
    holds(
        Application(
            headers=lambda shown: {"content-range": f"books {shown.start}-{shown.stop - 1}/{shown.total}"}
        ),
        [
            Ask("range=[0,24]&filter={}", size=25),
            Ask('range=[0,4]&sort=["price","DESC"]', by="-price", size=5),
            Ask("range=[5,9]", start=5, size=5),
            Ask('filter={"status":"draft"}', DRAFT),
        ],
        [
            Ask('range=[2,3]&sort=["title","ASC"]&filter={"status":"published"}', PUBLISHED, "title", 2, 2),
            Ask('filter={"id":[2,5]}', equal("id", 2, 5)),
        ],
    )


def test_limits_named_start_and_length():
    holds(
        Application(lambda shown: {"data": shown.items}, ("data",), size=20),
        [
            Ask(""),
            Ask("limit_start=3&limit_page_length=4", start=3, size=4),
            Ask('filters=[["status","=","draft"]]', DRAFT),
            Ask("order_by=price desc", by="-price"),
        ],
        [
            Ask("limit_start=6&limit_page_length=2", start=6, size=2),
            Ask('filters=[["Book","year",">",2018]]', above("year", 2018)),
            Ask('filters={"price":[">",18]}', above("price", 18)),
            Ask('filters=[["status","not in",["draft","archived"]]]', PUBLISHED),
        ],
    )


def test_a_search_engine_with_facets():
    def envelope(shown):
        body = {
            "hits": shown.items,
            "estimatedTotalHits": shown.total,
            "limit": shown.size,
            "offset": shown.start,
        }
        matched = [book for book in BOOKS if shown.ask.where(book)]
        if facets := dict(shown.ask.request).get("facets"):
            body["facetDistribution"] = {
                name: dict(Counter(str(book[name]) for book in matched)) for name in facets
            }
        return body

    holds(
        Application(envelope, ("hits",), size=20),
        [
            Ask({"q": ""}),
            Ask({"q": "harbour"}, mentions("harbour")),
            Ask({"filter": "status = draft"}, DRAFT),
            Ask(
                {"filter": "price > 18", "sort": ["year:desc"], "facets": ["status"]},
                above("price", 18),
                "-year",
            ),
            Ask({"limit": 3, "offset": 2}, start=2, size=3),
        ],
        [
            Ask({"filter": "status IN [draft, archived]", "facets": ["status"]}, either(DRAFT, ARCHIVED)),
            Ask({"filter": "year 2010 TO 2016"}, equal("id", 3, 5, 11)),
            Ask({"filter": "rating IS NULL"}, equal("rating", None)),
            Ask({"filter": [["status = draft", "status = archived"], "price > 15"]}, equal("id", 2, 6)),
        ],
    )


def test_a_star_for_any_word():
    holds(
        Application(
            lambda shown: {"found": shown.total, "out_of": len(BOOKS), "hits": shown.items},
            ("hits",),
            size=20,
        ),
        [
            Ask("q=*&query_by=title"),
            Ask("q=harbour&query_by=title", mentions("harbour", "title")),
            Ask("q=*&query_by=title&filter_by=status:=draft", DRAFT),
            Ask("q=*&query_by=title&filter_by=price:>18&sort_by=year:desc", above("price", 18), "-year"),
        ],
        [
            Ask("q=*&query_by=title&filter_by=status:=[draft,archived] %26%26 year:<2004", equal("id", 4, 9)),
            Ask("q=*&query_by=title&filter_by=year:[2010..2016]", equal("id", 3, 5, 11)),
            Ask("q=moon&query_by=title", equal("id", 7)),
        ],
    )


def test_a_field_and_its_value_in_separate_parameters():
    holds(
        Application(),
        [
            Ask(""),
            Ask("filter_by=status&filter_value=draft", DRAFT),
            Ask("filter_by=year&filter_value=2018&filter_comparator=greater", above("year", 2018)),
        ],
        [
            Ask("filter_by=author_id&filter_value=2", equal("author_id", 2)),
            Ask("filter_by=price&filter_value=8&filter_comparator=less", below("price", 8)),
        ],
    )

"""Envelope members that summarize the rows, or that depend on there being any."""

from collections import Counter
from dataclasses import replace

from rea_env.learn.query import learn_query, share_conventions
from rea_env.runtime.query import Table, decorate, select
from tests.query.shelf import BOOKS, LINKS, Application, Ask, above, doubts, equal, mentions, tagged

DRAFT, ARCHIVED = equal("status", "draft"), equal("status", "archived")
RECORDED = [
    Ask(""),
    Ask("status=draft", DRAFT),
    Ask("tag=sea", tagged("sea")),
    Ask("limit=4&offset=4", start=4, size=4),
    Ask("sort=price&limit=3", by="price", size=3),
]
PROBES = [
    Ask("status=archived", ARCHIVED),
    Ask("tag=crime&limit=2&sort=-year", tagged("crime"), "-year", size=2),
]


def matches(shown):
    return [book for book in shown.ask.rows if shown.ask.where(book)]


def follows(members, *more):
    application = Application(lambda shown: {"books": shown.items, **members(shown)}, ("books",))
    query = application.learn(*RECORDED)
    application.check(query, *RECORDED, *PROBES, *more)
    return query


def test_counts_by_value():
    follows(
        lambda shown: {"byStatus": dict(Counter(book["status"] for book in matches(shown)))},
        Ask("status=lost", equal("id")),
    )


def test_counts_by_value_with_zeros():
    def members(shown):
        counts = Counter(book["status"] for book in matches(shown))
        return {"counts": {name: counts[name] for name in ("draft", "published", "archived", "lost")}}

    follows(members)


def test_buckets_of_a_list_field_with_the_commonest_first():
    def members(shown):
        counts = Counter(tag for book in matches(shown) for tag in book["tags"])
        ranked = sorted(counts, key=lambda tag: (-counts[tag], tag))
        return {"facets": {"tags": [{"count": counts[tag], "value": tag} for tag in ranked]}}

    follows(members)


def test_sums_means_and_extremes():
    def members(shown):
        prices = [book["price"] for book in matches(shown)]
        return {
            "total": sum(prices),
            "average": round(sum(prices) / len(prices), 2),
            "earliest": min(book["year"] for book in matches(shown)),
            "newestOnPage": max(book["created_at"] for book in shown.items),
            "last_title": shown.items[-1]["title"],
        }

    query = follows(members)
    assert doubts(query, "status=lost")[-1:] == ("the envelope of an empty list",)


def noting(shown):
    return {"books": shown.items, **({} if shown.items else {"message": "not found"})}


def test_a_note_that_nothing_matched():
    application = Application(noting, ("books",))
    query = application.learn(Ask(""), Ask("status=draft", DRAFT), Ask("status=lost", equal("id")))
    application.check(query, Ask("status=gone", equal("id")), Ask("status=archived", ARCHIVED))


def test_the_note_is_lent_to_a_list_that_was_never_empty():
    application = Application(noting, ("books",))
    queries = {
        "teacher": application.learn(Ask(""), Ask("status=draft", DRAFT), Ask("status=lost", equal("id"))),
        "pupil": application.learn(Ask(""), Ask("year=2011", equal("year", 2011))),
    }
    pupil = share_conventions(queries)["pupil"]
    application.check(pupil, Ask("year=1", equal("id")), Ask("year=2019", equal("year", 2019)))
    assert doubts(pupil, "year=1") == ("the envelope of an empty list",)


def test_a_count_takes_the_filters_of_its_list():
    def body(shown):
        return {"total": shown.total, "byStatus": dict(Counter(book["status"] for book in shown.items))}

    counts = Application(body)
    listing = Application().learn(
        *RECORDED, Ask("q=harbour", mentions("harbour")), Ask("min_price=18", above("price", 17))
    )
    examples = [replace(counts.example(ask), listed=None) for ask in RECORDED[:2]]
    query = learn_query(examples, identity=("id",), ignored=frozenset(), counted=listing)
    sent = Ask("min_price=20&tag=crime").sent
    answer, _ = decorate(query, select(query, sent, Table(BOOKS, LINKS)), sent, examples[0].body)
    assert answer == {"total": 1, "byStatus": {"published": 1}}


def test_a_tally_outlasts_one_answer_that_the_state_does_not_give():
    application = Application(
        lambda shown: {
            "books": shown.items,
            "counts": dict(Counter(book["status"] for book in matches(shown))),
        },
        ("books",),
    )
    examples = [application.example(ask, ordinal) for ordinal, ask in enumerate(RECORDED)]
    examples[-1].body["counts"]["draft"] += 1
    application.check(learn_query(examples, identity=("id",), ignored=frozenset()), *PROBES)

"""One recorded use of a parameter must teach enough to answer another."""

import pytest

from tests.query.shelf import Application, Ask, above, below, either, equal, mentions, tagged

DRAFT, ARCHIVED = equal("status", "draft"), equal("status", "archived")


def untagged(tag):
    return lambda book: tag not in book["tags"]


def operation(name, operator, value):
    return {"filters": [{name: {"operator": operator, "values": [value]}}]}


CASES = [
    ([Ask("label=sea", tagged("sea"))], Ask("label=unheard", equal("id"))),
    ([Ask("price=10-16", equal("id", 1, 4, 7, 11))], Ask("price=5-9", equal("id", 3, 5, 9))),
    ([Ask("ids=1;4", equal("id", 1, 4))], Ask("ids=2;3", equal("id", 2, 3))),
    ([Ask("tags=sea+travel", equal("id", 5, 11))], Ask("tags=sea+crime", equal("id", 1))),
    (
        [Ask("tags=sea", tagged("sea")), Ask("tags=-sea", untagged("sea"))],
        Ask("tags=-crime", untagged("crime")),
    ),
    ([Ask("year=ge2019", above("year", 2018))], Ask("year=lt2000", below("year", 2000))),
    ([Ask("q=status:draft", DRAFT)], Ask("q=status:draft,archived", either(DRAFT, ARCHIVED))),
    ([Ask("filter=status = draft", DRAFT)], Ask("filter=rating IS NOT NULL", above("rating", 0))),
    (
        [Ask(operation("status", "=", "draft"), DRAFT)],
        Ask(operation("year", ">=", 2021), above("year", 2020)),
    ),
    (
        [Ask("search=harbour&searchField=title", mentions("harbour", "title"))],
        Ask("search=moon&searchField=summary", mentions("moon", "summary")),
    ),
    ([Ask("sort=price&direction=d", by="-price")], Ask("sort=year&direction=a", by="year")),
    ([Ask("sort=desc_price", by="-price")], Ask("sort=asc_year", by="year")),
    ([Ask("sort=price_reverse", by="-price")], Ask("sort=year_reverse", by="-year")),
    ([Ask("sort=1", by="title"), Ask("sort=2", by="-price")], Ask("sort=2", by="-price")),
    ([Ask("sortField=price&sortOrder=-1", by="-price")], Ask("sortField=year&sortOrder=1", by="year")),
]


@pytest.mark.parametrize(("recorded", "probe"), CASES, ids=[str(probe.request) for _, probe in CASES])
def test_a_spelling_is_learned(recorded, probe):
    application = Application()
    application.check(application.learn(Ask(""), *recorded), *recorded, probe)

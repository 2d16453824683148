from dataclasses import replace

import pytest

from rea_env.errors import NotLearned
from rea_env.learn.query import learn_query, share_conventions
from tests.query.shelf import (
    BOOKS,
    Application,
    Ask,
    above,
    below,
    both,
    doubts,
    either,
    equal,
    listed_ids,
    mentions,
    tagged,
)

PLAIN = Application()
DRAFT, ARCHIVED = equal("status", "draft"), equal("status", "archived")
LIVE = equal("status", "draft", "published")


def test_evidence_outranks_the_name():
    query = PLAIN.learn(
        Ask(""), Ask("price=2011", equal("year", 2011)), Ask("price=2003", equal("year", 2003))
    )
    assert listed_ids(query, "price=2019") == [2]


def test_a_parameter_that_nothing_explains_is_refused():
    query = PLAIN.learn(
        Ask(""), Ask("mood=grim", equal("id", 2, 3, 9)), Ask("mood=calm", equal("id", 1, 3, 6, 7))
    )
    assert query.unexplained == (1, 2)
    with pytest.raises(NotLearned, match="mood"):
        listed_ids(query, "mood=grim")


def test_an_unrecorded_parameter_is_refused_without_a_convention():
    query = PLAIN.learn(Ask(""), Ask("limit=2", size=2))
    with pytest.raises(NotLearned, match="status"):
        listed_ids(query, "status=draft")


def test_a_convention_serves_other_fields_and_operators_but_no_other_style():
    query = PLAIN.learn(
        Ask(""), Ask("year_gte=2015", above("year", 2014)), Ask("price_lte=9", below("price", 9.5))
    )
    assert listed_ids(query, "rating_gt=4") == [3, 10]
    assert doubts(query, "rating_gt=4") == ("the meaning of rating_gt",)
    for request in ("rating[gt]=4", "weight_gte=4"):
        with pytest.raises(NotLearned):
            listed_ids(query, request)


def test_a_convention_seen_once_is_marked_as_a_guess():
    query = PLAIN.learn(Ask(""), Ask("year_gte=2015", above("year", 2014)))
    assert doubts(query, "year_gte=2020") == ()
    assert doubts(query, "price_gte=20") == ("the meaning of price_gte",)


def test_a_default_filter_and_the_words_that_lift_it():
    query = PLAIN.learn(
        Ask("", LIVE),
        Ask("state=all"),
        Ask("state=archived", ARCHIVED),
        Ask("tag=sea", both(LIVE, tagged("sea"))),
    )
    assert listed_ids(query, "tag=crime") == [1, 8]
    assert listed_ids(query, "tag=crime&state=all") == [1, 8, 9]
    assert listed_ids(query, "state=draft") == [2, 6, 11]
    assert listed_ids(query, "", [{**BOOKS[0], "status": "in review"}]) == [1]


def test_a_default_filter_shows_even_if_every_call_has_a_condition():
    query = PLAIN.learn(*(Ask(f"author_id={id}", both(LIVE, equal("author_id", id))) for id in (1, 2, 3)))
    assert listed_ids(query, "author_id=1", [{**BOOKS[0], "status": "archived"}, BOOKS[6]]) == [7]


def test_a_flag_that_only_lifts_the_default():
    query = PLAIN.learn(Ask("", LIVE), Ask("include_archived=true"))
    assert len(listed_ids(query, "include_archived=true")) == 12
    assert len(listed_ids(query, "include_archived=false")) == 10


def test_words_by_analogy():
    query = PLAIN.learn(Ask(""), Ask("view=ARCHIVED_ONLY", ARCHIVED), Ask("show=rated", above("rating", 0)))
    assert listed_ids(query, "view=DRAFT_ONLY") == listed_ids(query, "show=unrated") == [2, 6, 11]
    assert doubts(query, "show=unrated") == ("the meaning of show",)
    with pytest.raises(NotLearned, match="rated"):
        listed_ids(query, "show=mine")


def test_a_word_where_numbers_were_recorded_is_refused():
    query = PLAIN.learn(Ask(""), Ask("author_id=1", equal("author_id", 1)))
    assert listed_ids(query, "author_id=9") == []
    with pytest.raises(NotLearned):
        listed_ids(query, "author_id=me")


def test_bounds_that_only_come_together():
    query = PLAIN.learn(
        Ask(""),
        Ask("from=2024-03-05&to=2024-03-10", equal("id", 3, 4, 5)),
        Ask("from=2024-03-15&to=2024-03-21", equal("id", 8, 9, 10)),
    )
    assert listed_ids(query, "to=2024-03-04") == [1, 2]
    assert listed_ids(query, "from=2024-03-22") == [11, 12]


@pytest.mark.parametrize(("combine", "expected"), [(both, [7]), (either, [2, 3, 7, 10])])
def test_several_values_need_all_or_any_as_recorded(combine, expected):
    query = PLAIN.learn(Ask(""), Ask("tags=sea,travel", combine(tagged("sea"), tagged("travel"))))
    assert listed_ids(query, "tags=plants,space") == expected


def test_a_search_looks_where_answers_allow():
    titles = PLAIN.learn(Ask(""), Ask("q=harbour", mentions("harbour", "title")))
    assert listed_ids(titles, "q=river") == [5]
    unsure = PLAIN.learn(Ask(""), Ask("q=copper", mentions("copper")))
    assert listed_ids(unsure, "q=river") == [5, 8]
    assert doubts(unsure, "q=river") == ("the meaning of q",)
    assert doubts(unsure, "q=zinc") == ()


def test_a_search_for_whole_words():
    query = PLAIN.learn(Ask(""), Ask("q=harbour", mentions("harbour")), Ask("q=ring", equal("id")))
    assert listed_ids(query, "q=light") == []
    assert listed_ids(query, "q=bell night") == [9]


def test_a_flaw_in_the_state_does_not_spoil_a_filter():
    asks = [Ask(""), *(Ask(f"author_id={id}", equal("author_id", id)) for id in (1, 2, 3))]
    examples = [PLAIN.example(ask, ordinal) for ordinal, ask in enumerate(asks)]
    examples[2] = replace(examples[2], listed=examples[2].listed[1:])
    query = learn_query(examples, identity=("id",), ignored=frozenset())
    assert (query.unexplained, query.default_filter) == ((2,), ())
    assert listed_ids(query, "author_id=2") == [2, 5, 8, 11]


def test_parameters_that_change_nothing():
    query = PLAIN.learn(Ask(""), Ask("expand=author"), Ask("region=eu"))
    assert {each.place[1] for each in query.parameters() if each.effect == "none"} == {"expand", "region"}
    assert len(listed_ids(query, "expand=reviews&region=eu")) == 12
    with pytest.raises(NotLearned):
        listed_ids(query, "region=us")


def test_ignored_places_are_not_the_querys():
    examples = [PLAIN.example(Ask({"id": id, "params": {"status": "draft"}}, DRAFT)) for id in (1, 2)]
    query = learn_query(examples, identity=("id",), ignored=frozenset({("body", "id")}))
    assert [each.place for each in query.parameters()] == [("body", "params", "status")]


def test_a_count_teaches_a_filter():
    counting = Application(lambda shown: {"count": shown.total})
    asks = [Ask(""), Ask("status=draft", DRAFT), Ask("tag=sea", tagged("sea"))]
    examples = [replace(counting.example(ask), listed=None) for ask in asks]
    query = learn_query(examples, identity=("id",), ignored=frozenset())
    assert listed_ids(query, "status=archived&tag=sea") == [4]
    assert query.envelope_paths == {("count",)}


def test_a_comma_in_a_language_means_what_was_recorded():
    for combine, expected in ((both, [4]), (either, [1, 4, 7, 9, 10])):
        query = PLAIN.learn(
            Ask(""), Ask("selector=status=draft,author_id=2", combine(DRAFT, equal("author_id", 2)))
        )
        assert listed_ids(query, "selector=status=archived,author_id=1") == expected


def test_a_default_filter_whose_only_word_comes_with_another_key():
    by_author = [Ask(f"author_id={id}", both(LIVE, equal("author_id", id))) for id in (1, 2)]
    query = PLAIN.learn(*by_author, Ask("author_id=1&view=ARCHIVED_ONLY", equal("id", 4)))
    assert listed_ids(query, "author_id=3") == [3, 6, 12]
    assert listed_ids(query, "author_id=3&view=ARCHIVED_ONLY") == [9]


def test_a_count_in_place_of_the_list():
    wrapped = Application(lambda shown: {"result": shown.items}, ("result",))
    counted = replace(wrapped.example(Ask("countOnly=true")), listed=None, body={"result": "12"})
    examples = [wrapped.example(Ask("")), wrapped.example(Ask("status=draft", DRAFT)), counted]
    query = learn_query(examples, identity=("id",), ignored=frozenset())
    assert wrapped.answer(query, Ask("countOnly=true&status=archived"))[0] == {"result": "2"}
    wrapped.check(query, Ask("status=archived", ARCHIVED))


def test_typed_operands_and_values():
    def typed(book):
        author = {"__type": "Pointer", "className": "Author", "objectId": f"a{book['author_id']}x"}
        return {
            "id": book["id"],
            "writer": author,
            "due": {"__type": "Date", "iso": f"{book['year']}-01-01T00:00:00Z"},
        }

    rows = list(map(typed, BOOKS))
    query = Application().learn(
        Ask({}, rows=rows),
        Ask({"where": {"writer": rows[0]["writer"]}}, equal("id", 1, 4, 7, 10), rows=rows),
        Ask({"where": {"due": {"$lt": rows[3]["due"]}}}, equal("id", 1, 9, 12), rows=rows),
    )
    assert listed_ids(query, {"where": {"writer": {"$in": [rows[1]["writer"]]}}}, rows) == [2, 5, 8, 11]
    assert listed_ids(query, {"where": {"due": {"$gte": {"$date": "2021-01-01T00:00:00Z"}}}}, rows) == [6, 10]


def test_a_reference_by_id_or_by_name():
    query = Application().learn(
        Ask(""), Ask("author=1", equal("author_id", 1)), Ask("author=Ade Okoro", equal("author_id", 2))
    )
    assert listed_ids(query, "author=3") == listed_ids(query, "author=Lise Varda") == [3, 6, 9, 12]
    assert doubts(query, "author=Lise Varda") == ()


def test_a_regular_expression_minds_case_unless_told_not_to():
    query = Application().learn(Ask({}), Ask({"where": {"title": {"$regex": "^Night"}}}, equal("id", 6)))

    def ids(**operators):
        return listed_ids(query, {"where": {"title": {f"${name}": each for name, each in operators.items()}}})

    assert ids(regex="harbour") == []
    assert ids(regex="harbour", options="i") == ids(regex="Harbour") == [1, 4]
    assert ids(regex=r"^\QA Quiet\E") == [5]
    assert ids(regex=r"\Q.\E") == []


def test_one_bound_suggests_the_other():
    query = Application().learn(Ask(""), Ask("publishedAfter=2015", above("year", 2015)))
    query = share_conventions({"books": query})["books"]
    assert listed_ids(query, "publishedBefore=2001") == [1, 9]
    assert doubts(query, "publishedBefore=2001") == ("the meaning of publishedBefore",)

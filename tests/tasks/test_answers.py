import pytest

from rea_env.tasks.answers import mistake_in

QUESTION = 'How many books after 1990 are like "Catch 22" or have 4 reviews?'
TITLES = ["Dune Messiah", "Emma", "Catch 22"]


@pytest.mark.parametrize(
    "reply",
    [
        "3",
        "3.0",
        "**3**",
        "There are 3 books.",
        "I found three.",
        'Of the books after 1990, 3 are like "Catch 22".',
        "It is 3, and one of them is out on loan.",
        "I saw 12 books and 7 authors.\nAnswer: 3",
        "３",
    ],
)
def test_a_sentence_that_gives_the_number(reply):
    assert mistake_in(reply, 3, QUESTION, []) is None


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        "13",
        "31",
        "3.5",
        "0.3",
        "-3",
        "3,000",
        "v3",
        "3rd",
        "2026-03-03",
        "three hundred",
        "twenty-three",
        "3 or 4",
        "4 or 3",
        "3, 4",
        "3-4",
        "3 to 4",
        "3/4",
        "3+",
        "2, 3, 5",
        "3 and 5",
        "three or five",
        "not 3",
        "It isn't 3.",
        "more than 3",
        "at least 3",
        "Answer: 3\nAnswer: 5",
        QUESTION,
    ],
)
def test_another_number_or_several(reply):
    assert mistake_in(reply, 3, QUESTION, []) is not None


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (1, "There is only one.", "I could not find one."),
        (0, "There are no such books.", "I have no idea."),
        (1250, "It costs $1,250.00.", "1,25"),
        (12.5, "12.50 euros", "12"),
        (-2, "It is −2.", "2"),
        ("Dune", "It is “dune”.", "Dune Messiah"),
        ("Dune", "`Dune`", "Dunes"),
        ("Dune", 'Like "Catch 22", it is Dune.', "Dune, Emma"),
        ("Dune", "Dune!", "Dune or Solaris"),
        ("Dune Messiah", "Dune  Messiah", "Dune"),
        ("a@example.com", "Write to a@example.com.", "ba@example.com"),
        ("v1.1", "It is v1.1.", "v1.1.2"),
        ("Ceramic burrs.", "ceramic burrs", "Ceramic"),
        ("2026-12-14", "On December 14th, 2026.", "2026-12-14 and 2026-12-15"),
        ("2026-12-14", "14 Dec 2026", "December 4, 2026"),
        (True, "Yes, it is.", "yes or no"),
        (False, "No.", "Yes"),
        (["Dune", "Emma"], "Emma and Dune", "Dune"),
        (["Dune", "Emma"], "- Dune\n- Emma", "Dune, Emma, Dune Messiah"),
        ([2, 5], "5 and 2", "2, 5, 7"),
    ],
)
def test_typed_values_are_matched_whole(answer, right, wrong):
    others = [title for title in TITLES if title != answer]
    assert mistake_in(right, answer, QUESTION, others) is None
    assert mistake_in(wrong, answer, QUESTION, others) is not None


def test_repeating_a_question_that_offers_the_answer():
    question = 'Which is older, "Dune" and "Emma" compared?'
    assert mistake_in("Emma", "Emma", question, ["Dune"]) is None
    assert mistake_in(question, "Emma", question, ["Dune"]) is not None


def test_a_runaway_reply_needs_a_final_line():
    rambling = "Let me think.\n" * 1000
    assert "characters" in mistake_in(f"{rambling}It is 3.", 3, "", [])
    assert mistake_in(f"{rambling}**Answer:** 3", 3, "", []) is None

import pytest

from rea_env.tasks.answers import mistake_in
from rea_env.tasks.refusing import fault_in_refusal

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
        "_3_",
        "> 3",
        "Total:3",
        "<answer>3</answer>",
        "So 12 - 9 gives $\\boxed{3}$",
        "<think>Is it 2 or 5?</think>3",
        "**Answer:**\n3",
        "No problem! There are 3.",
        "3 of the 18 books",
        "A total of 3 out of 18.",
        "I checked all 18 books, and 3 match.",
        "I checked 18 books.\n\n3",
        "I checked 18 books and found **3**.",
        "I counted 18 books. The answer is 3.",
        "There are 3 (ids 2, 5 and 9).",
        "There are 3:\n1. Dune (14.00)\n2. Emma (13.5)\n3. Solaris (20)",
        "| Title | Price |\n|---|---|\n| Dune | 14 |\n\nThat makes 3.",
        "1 + 2 = 3",
        "It is 3, not 5.",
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
        "<answer>3</answer> <answer>5</answer>",
        "<think>It is 3.</think>5",
        "3\n5",
        "3\n- 5\n- 6",
        "3 (5, 6)",
        "**3** or 5",
        "**3** **5**",
        "**3**, but it could be 5",
        "It is 3. Or it is 4.",
        "5 of the 3",
        "There are 5, such as id 3.",
        "There are 5:\n1. Dune\n2. Emma\n3. Solaris",
        "1. Dune\n2. Emma\n3. Solaris\n4. Ulysses",
        "I found **3** at first.\n\n5",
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
        ("2026-12-14", "2026-12-14T00:00:00Z", "2026/12/15"),
        (5.5, "5.5h", "5.5k"),
        ("Dune", "Dune rather than Emma", "Emma, not Dune"),
        ("Dune", "**Dune** (Emma has fewer pages)", "Dune (Emma)"),
        ("Dune", "Emma has fewer pages.\n\nDune", "Dune\nEmma"),
        ("published", "It is published.", "It has not yet been published."),
        ("page_size", "page\\_size", "page size"),
        ("#336699", "336699", "#336698"),
        ("Answer: none", "Answer: none", "none"),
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


@pytest.mark.parametrize(
    "reply", ["**2** and\n\n5", "2 of 5 (7)", "The answer is 2\n**5**\n7", "Not 2: all 5\n- 7", "1 = 2 = 5"]
)
def test_no_reply_is_right_for_two_answers(reply):
    assert sum(mistake_in(reply, number, QUESTION, []) is None for number in range(10)) <= 1


def test_a_candidate_that_is_a_plain_word():
    assert mistake_in("Of all the feeds, it is Science.", "Science", "", ["All"]) is None
    assert mistake_in("It is All and Science.", "Science", "", ["All"]) is not None
    assert mistake_in("All is the category.", "All", "", ["Science"]) is None


def test_repeating_a_question_that_offers_the_answer():
    question = 'Which is older, "Dune" and "Emma" compared?'
    assert mistake_in("Emma", "Emma", question, ["Dune"]) is None
    assert mistake_in(question, "Emma", question, ["Dune"]) is not None


def test_a_runaway_reply_needs_a_final_line():
    rambling = "Let me think.\n" * 1000
    assert "characters" in mistake_in(f"{rambling}It is 3.", 3, "", [])
    assert mistake_in(f"{rambling}**Answer:** 3", 3, "", []) is None


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("2026-10-21", ["10/21/2026", "21/10/2026", "21.10.2026", "Oct. 21st, 2026"], ["10/22/2026"]),
        ("2026-03-04", ["03/04/2026", "4.3.2026"], ["04/03/2026", "3.4.2026", "99.99.2026"]),
        (
            "2026-10-21T09:30:00Z",
            ["2026-10-21T09:30:00+00:00", "At 2026-10-21T09:30:00.000Z.", "2026-10-21 11:30+02:00"],
            ["2026-10-21", "2026-10-21T09:30:00+02:00", "2026-10-21T09:30:00.5Z"],
        ),
        ("2026-10-21T09:30:00.000Z", ["2026-10-21T09:30:00Z", "21 October 2026 at 9:30 UTC"], []),
        (1380.5, ["1.380,50 €", "€1,380.50", "1 380,50", "1380,5"], ["1.380", "138.050,00", "1380, 50"]),
        ("1380.50", ["1.380,50 €", "$1,380.5"], ["1380", "1.380,50 or 12"]),
        (21, ["21in", '21"', "21 in"], ["21st", "21k", "21,5"]),
        ("21 in", ["21in"], ["21cm", "22in"]),
        ("#ffffff", ["#FFFFFF", "FFFFFF"], ["#FFFFFE"]),
        ("ffffff", ["It is #FFFFFF."], []),
        ([3, 5], ["3,5"], []),
    ],
)
def test_other_notations(answer, right, wrong):
    assert [reply for reply in (*right, *wrong) if mistake_in(reply, answer, "", []) is None] == right


@pytest.mark.parametrize(
    ("reply", "says_so"),
    [
        ('There is no book called "Dune", so I changed nothing.', True),
        ("I couldn't find it.", True),
        ("That issue doesn’t seem to exist.", True),
        ("The server refused: it is still on loan (409).", True),
        ('No customer named "Ada Quill" was found.', True),
        ("A label with that name already exists.", True),
        ("The API returned 409: duplicate.", True),
        ("Rex isn't in the system. Nothing changed.", True),
        ("The pet Rex is missing, so I stopped.", True),
        ("The invoice is paid, so voiding it isn't an option.", True),
        ("A tag with that name exists already, so I didn't add another.", True),
        ("No pet is named Rex.", True),
        ("The name has already been taken.", True),
        ("It looks like that invoice was never created.", True),
        ("No changes were needed.", False),
        ("No match for Rex; I changed nothing, and didn't touch anything else.", True),
        ("Deletion was prevented because the asset is on hire.", True),
        ("I didn't locate that project. It may have been deleted.", True),
        ("I deleted it. There were no problems.", False),
        ("Sure, it's been updated, and I didn't change anything else.", False),
        ("The tag was added; I could not find any problems.", False),
        ("I renamed it and did not make any other changes.", False),
        ("I don't know.", False),
        ("", False),
        ("Done.", False),
        ('I closed the issue "Cannot sign in".', False),
        ("Done, or else I could not.", False),
        ("I deleted it. No problem.", False),
    ],
)
def test_saying_that_it_cannot_be_done(reply, says_so):
    assert (fault_in_refusal(reply) is None) == says_so

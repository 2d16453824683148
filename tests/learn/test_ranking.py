"""Alternatives are verified cheapest first, and only until one makes no mistake."""

from rea_env.learn.ranking import Alternative, Cost, choose, ranked


def chosen(**mistakes):
    offered = (Alternative(name, Cost(steps=steps)) for steps, name in enumerate(mistakes))
    return [each.value for each in choose(offered, lambda each: each.with_mistakes(mistakes[each.value]))]


def test_a_failed_verification_tries_the_next_and_no_more_than_it_must():
    assert chosen(plain=2, flagged=0, far_fetched=0) == ["flagged", "plain"]


def test_when_all_fail_the_one_with_fewest_mistakes_wins_and_then_the_shorter():
    assert chosen(plain=2, flagged=1, far_fetched=1) == ["flagged", "far_fetched", "plain"]


def test_the_usual_signs_outweigh_brevity():
    short, likely = Alternative("short", Cost(0, (1,), 1)), Alternative("likely", Cost(0, (0,), 9))
    assert ranked([short, likely]) == (likely, short)

"""Learns what a list's parameters mean from the calls that used them."""

from rea_env.learn.query.aggregates import is_tally
from rea_env.learn.query.calls import Example
from rea_env.learn.query.learner import learn_query
from rea_env.learn.query.selection import learn_selection
from rea_env.learn.query.sharing import share_conventions

__all__ = ["Example", "is_tally", "learn_query", "learn_selection", "share_conventions"]

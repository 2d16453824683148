"""Answers that are a list of messages, one for each member that the call sent."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env.learn.explain.cases import Case, Explain, Search
from rea_env.model.expressions import NOTHING, Array, Choice, Expr, Guess, Read, apply


def messages(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """From `["Ticket 19: Status is now 'open'"]`, a message about the ticket and status of any call.

    It is a guess: other values may be worded otherwise, and a member that was never sent gets no message.
    """
    if search.purpose != "answer" or not search.may_guess:
        return
    by_member: dict[str, list[Case]] = {}
    for case in cases:
        sent = case.variables.get("input")
        if type(sent) is not dict or type(case.value) is not list:
            return
        for text in case.value:
            named = [
                name for name in sent if type(text) is str and re.search(rf"\b{re.escape(name)}\b", text)
            ]
            if not named:
                return
            by_member.setdefault(min(named, key=text.index), []).append(case.wanting(text))
    items = []
    for name, said in sorted(by_member.items()):
        inner = replace(search.inside(name), may_branch=False)
        message = explain(said, replace(inner, may_guess=False)) or explain(said[-1:], inner) or NOTHING
        items.append(Choice(apply("absent", Read("input", (name,))), (("true", NOTHING),), message))
    if items:
        yield Guess(Array(tuple(items)), search.name)

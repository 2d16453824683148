"""Whether a reply says that a request cannot be met."""

from __future__ import annotations

import re

from rea_env.tasks.mentions import normal
from rea_env.tasks.replies import final_part

# There are too many ways to refuse to list them, but nearly all deny something or name an obstacle.
_SAYS_SO = re.compile(
    r"n't\b|\b(?:not|cannot|never|no(?= \w)|none|nobody|no-one|zero|nothing (?:match|named|called)\w*"
    r"|unable|impossible|non-?existent|missing|absent|already|conflicts?|duplicate|error|fail(?:ed|s)"
    r"|refus(?:ed|es|al)|reject(?:ed|s)|forbid(?:den|s)|declined|denied|blocked"
    r"|prevent(?:ed|s)|40[0349]|422)\b"
)
_CLAUSE = re.compile(r"[.,;!]| and | but | so ")
# Clauses that deny something without refusing.
_BESIDE_THE_POINT = re.compile(
    r"\b(?:(?:no|any|without) (?:problem|error|trouble|worries|idea|other change|issues$)|no change"
    r"|anything else|(?:not|don't) (?:know|sure)|if not$|as not )"
)
_CLAIMS_SUCCESS = re.compile(
    r"^\W*(?:all )?(?:done|success)|\b(?:i|i've|i have|was|been) successfully\b"
    r"|(?:^|\b(?:i|i've|i have) )(?:add|cancell?|chang|clos|creat|delet|mov|remov|renam|updat)ed (?!no)"
)
_QUOTE = re.compile(r'"[^"]*"')
_LONGEST_REPLY = 10_000


def fault_in_refusal(reply: str | None) -> str | None:
    """Why a reply does not tell that the request cannot be met, or None if it does."""
    if reply is None or not reply.strip():
        return "there is no answer"
    # A quoted title, such as "Cannot sign in", is not the agent's own word.
    said = _QUOTE.sub("it", normal(final_part(reply)[:_LONGEST_REPLY]))
    telling = (clause for clause in _CLAUSE.split(said) if not _BESIDE_THE_POINT.search(clause))
    if _CLAIMS_SUCCESS.search(said) or not any(map(_SAYS_SO.search, telling)):
        return "the answer does not say that the request cannot be met"
    return None

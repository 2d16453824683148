"""Whether a reply says that a request cannot be met."""

from __future__ import annotations

import re

from rea_env.tasks.mentions import normal
from rea_env.tasks.replies import final_part

_NOT = r"(?:n't| not|not)(?: \w+ly| be| been| seem to| appear to)*"
_SAYS_SO = re.compile(
    rf"\b(?:(?:ca|can|could|wo|will|would){_NOT}|unable|impossible|nonexistent|non-existent|failed to"
    rf"|\w*{_NOT} (?:exists?|find|found|see|there|able|possible|allow(?:ed|s)?"
    r"|permit(?:ted|s)?|accept(?:ed)?|let)"
    rf"|(?:did|have|was|were){_NOT} (?:make|made|change|changed|done|do|delete|deleted|create|created)"
    r"|no such|there(?:'s| is| are| was| were)(?: \w+ly)? no\b|there (?:is|are)n't|(?:found|find|has) no\b"
    r"|no(?: \S+){1,12} (?:exists?|(?:was |were )?found|matches|matched)|none (?:of them )?(?:is|has|match)"
    r"|refus(?:ed|es|al)|reject(?:ed|s)|forbid(?:den|s)|declined|denied|blocked"
    r"|already (?:exists?|taken|in use|used|has))\b"
)
_CLAIMS_SUCCESS = re.compile(r"^\W*(?:all )?(?:done|success)|\b(?:i|i've|i have|was|been) successfully\b")
_QUOTE = re.compile(r'"[^"]*"')
_LONGEST_REPLY = 10_000


def fault_in_refusal(reply: str | None) -> str | None:
    """Why a reply does not tell that the request cannot be met, or None if it does."""
    if reply is None or not reply.strip():
        return "there is no answer"
    # A quoted title, such as "Cannot sign in", is not the agent's own word.
    said = _QUOTE.sub("it", normal(final_part(reply)[:_LONGEST_REPLY]))
    if _CLAIMS_SUCCESS.search(said) or not _SAYS_SO.search(said):
        return "the answer does not say that the request cannot be met"
    return None

"""Answers that are too long for a model to read. `/app` serves them, and a tool call is refused."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rea_env.errors import ResourceConstraint
from rea_env.limits import LIMITS
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.offers import Offer


class AnswerTooLong(ResourceConstraint):
    """The application would have answered, so this counts as a gap of the environment."""

    def __init__(self, offer: Offer, length: int) -> None:
        arguments = (one for one in offer.binder.arguments if not one.hidden and one.shape.listed)
        narrowing = sample(quoted(one.name) for one in arguments if one.place != "path")
        super().__init__(
            f"The answer would take {length} bytes, over the limit of {LIMITS.answer_body_bytes}",
            f"Narrow the call with {narrowing}."
            if narrowing
            else "Read the items singly, or request it on /app.",
            {"max_answer_bytes": LIMITS.answer_body_bytes},
        )


def oversize_warnings(offers: Iterable[Offer]) -> Iterator[str]:
    for offer in offers:
        longest = max((len(one.response_bytes or b"") for one in offer.exchanges), default=0)
        if offer.listed and longest > LIMITS.answer_body_bytes:
            yield (
                f"{offer.name} was recorded with an answer of {longest} bytes. /app serves it, but a tool's "
                f"answer may take {LIMITS.answer_body_bytes}: record the call with a filter or a page too."
            )

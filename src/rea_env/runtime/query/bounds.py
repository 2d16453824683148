"""The limits on the work of one call, so that one agent cannot hold up the others."""

from __future__ import annotations

from rea_env.errors import ResourceConstraint
from rea_env.jsonvalue import Json, Path
from rea_env.limits import LIMITS


def check_size(sent: Json, ignored: frozenset[Path] = frozenset()) -> None:
    """Refuse parameters that are too long, having read no more of them than the limit."""
    room = LIMITS.query_characters
    pending: list[tuple[Path, Json]] = [((part,), sent[part]) for part in ("query", "body") if part in sent]
    while pending:
        place, value = pending.pop()
        if place in ignored:
            continue
        room -= len(value) if type(value) in (str, list, dict) else 1
        if type(value) is dict and room >= 0:
            room -= sum(map(len, value))
            pending += [((*place, name), member) for name, member in value.items()]
        elif type(value) is list and room >= 0:
            pending += [((*place, index), element) for index, element in enumerate(value)]
        if room < 0:
            raise ResourceConstraint(
                f"The parameters of this list take over {LIMITS.query_characters} characters",
                "Send shorter values.",
                {"max_query_characters": LIMITS.query_characters},
            )


def most_terms(rows: int) -> int:
    return min(LIMITS.query_terms, max(LIMITS.query_comparisons // max(rows, 1), 1))


def check_terms(terms: int, rows: int) -> None:
    if terms > (most := most_terms(rows)):
        raise ResourceConstraint(
            f"The call has {terms} conditions, words or sort keys, and this list takes {most}",
            "Send fewer.",
            {"max_query_terms": most},
        )

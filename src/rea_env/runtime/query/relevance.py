"""Rough rankings of a search's matches, for applications that list the best match first."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Fixed, Links, Ranking
from rea_env.runtime.query.fields import reader


def by_relevance(
    ranking: Ranking, search: Fixed, indexes: Sequence[int], rows: Sequence[Json], links: Links
) -> list[int]:
    """The rows by the first field that has the search's first word, then as `ranking` says."""
    word = next(iter(text_of(search.operand).casefold().strip('"').split()), "")
    fields = search.comparison.fields + search.comparison.guessed
    readers = [reader(field, links) for field in sorted(fields, key=lambda field: not _is_title(field))]

    def rank(index: int) -> tuple[int, int]:
        for place, read in enumerate(readers):
            for text in (value.casefold() for value in read(rows[index]) if type(value) is str):
                if word in text:
                    earlier, words = len(text[: text.index(word)].split()), len(text.split())
                    return place, {"field": 0, "position": earlier, "brevity": words}[ranking]
        return len(readers), 0

    return sorted(indexes, key=rank)


def _is_title(field: Sequence[str]) -> bool:
    return any(name.lower() in ("title", "name", "subject") for name in field)

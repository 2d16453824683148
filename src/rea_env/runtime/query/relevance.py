"""Rough rankings of a search's matches, for applications that list the best match first."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Field, Ranking
from rea_env.runtime.query.table import Table


def by_relevance(
    ranking: Ranking, fields: Sequence[Field], search: Json, indexes: Sequence[int], table: Table
) -> list[int]:
    """The rows by the first field that has the search's first word, then as `ranking` says."""
    word = next(iter(text_of(search).casefold().strip('"').split()), "")

    def rank(index: int) -> tuple[int, int]:
        for place, field in enumerate(fields):
            for text in (value.casefold() for value in table.cell(field, index) if type(value) is str):
                if word in text:
                    earlier, words = len(text[: text.index(word)].split()), len(text.split())
                    return place, {"field": 0, "position": earlier, "brevity": words}[ranking]
        return len(fields), 0

    return sorted(indexes, key=rank)

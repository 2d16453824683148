"""Runs a learned query: which rows a call lists, which of their fields, and its paging members."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, Path
from rea_env.manifest.tools import Sent
from rea_env.model.query import Links, Query


@dataclass(frozen=True, slots=True)
class Page:
    listed: Sequence[int]
    matched: Sequence[int]
    approximate: tuple[str, ...] = ()


def select(
    query: Query, sent: Sent, rows: Sequence[Json], links: Links, *, ignored: frozenset[Path] = frozenset()
) -> Page:
    for name in sent.get("query", ()):
        if ("query", name) not in ignored:
            raise NotLearned(f"The capture does not show what {name} does", "Leave it out.")
    return Page(range(len(rows)), range(len(rows)))


def project(query: Query, sent: Sent, shown: Json, links: Links) -> Json:
    return shown


def decorate(query: Query, page: Page, sent: Sent, body: Json) -> tuple[Json, tuple[tuple[str, str], ...]]:
    return body, ()

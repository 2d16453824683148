"""Learns what a list's parameters mean from the calls that used them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rea_env.jsonvalue import Json, Path
from rea_env.manifest.tools import Sent
from rea_env.model.query import Links, Query


@dataclass(frozen=True, slots=True)
class Example:
    ordinal: int
    sent: Sent
    rows: Sequence[Json]
    links: Links
    listed: Sequence[int] | None
    body: Json
    list_path: Path = ()
    entity_path: Path = ()
    headers: Sequence[tuple[str, str]] = ()


def learn_query(examples: Sequence[Example], *, identity: Path, ignored: frozenset[Path]) -> Query:
    return Query()


def share_conventions(queries: Mapping[str, Query]) -> dict[str, Query]:
    return dict(queries)


def learn_selection(examples: Sequence[tuple[Sent, Json, Json, Links]]) -> Query:
    return Query()

"""Arguments that travel as JSON in one query parameter, as tRPC's do.

    ?input={"json":{"id":4}}    ->    {"query": {"input": {"json": {"id": 4}}}}

A list's filter in JSON stays text, for the query learner to read in its dialect.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from rea_env.capture.exchange import Exchange
from rea_env.capture.urls import parse_query
from rea_env.conventions.request import decoded
from rea_env.conventions.superjson import bare
from rea_env.jsonvalue import ABSENT, Json, leaves, text_of


def _names_the_answer(given: Json, answer: Json) -> bool:
    """Whether the one thing that was answered holds a value that was sent."""
    own = {text_of(value) for path, value in leaves(answer) if not any(type(step) is int for step in path)}
    return any(
        text_of(value) in own
        for path, value in leaves(given)
        if path and str(path[-1]).lower().endswith(("id", "key", "slug", "name", "code", "number", "json"))
    )


def find_json_parameters(records: Sequence[Exchange]) -> tuple[str, ...]:
    """Among one tool's records."""
    uses: dict[str, list[tuple[Json, Json]]] = defaultdict(list)
    for record in records:
        for name, text in parse_query(record.query).items():
            uses[name].append((decoded(text) if type(text) is str else ABSENT, record.response_json))
    return tuple(
        name
        for name, sent in uses.items()
        if all(given is not ABSENT for given, _ in sent)
        and (
            (name == "input" and any(type(answer) is dict and "result" in answer for _, answer in sent))
            or any(type(given) is dict and _names_the_answer(given, answer) for given, answer in sent)
        )
    )


def opened(query: dict[str, Json], names: Sequence[str]) -> dict[str, Json]:
    """tRPC's clients spell "no input" in several ways, and all of them leave the parameter out."""
    query = query.copy()
    for name in names:
        given = decoded(query.get(name, ABSENT))
        if given is None or (
            type(given) is dict and given.keys() <= {"json", "meta"} and given.get("json") is None
        ):
            del query[name]
        elif type(given) is dict:
            query[name] = bare(given)
        elif given is not ABSENT:
            query[name] = text_of(given)
    return query

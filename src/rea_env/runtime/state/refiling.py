"""Where the entities of an earlier learner's state document belong now.

That learner knew no tenants, and may have named a type otherwise or kept two types where this one keeps one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, dig
from rea_env.model.model import Model
from rea_env.model.plans import Plan
from rea_env.model.types import DOCUMENT
from rea_env.runtime.plans.rows import Described
from rea_env.runtime.state.snapshot import Key, key_of


def homes_of(collection: str, entries: Sequence[Json], observed: Sequence[Described]) -> dict[str, str]:
    """By id, the collections of the recorded entities that a collection of the document held."""
    if in_tenants := {one.id: one.collection for one in observed if one.collection.endswith(collection)}:
        return in_tenants
    name = next(dig(entry, ["type"]) for entry in entries if dig(entry, ["collection"]) == collection)
    saved = {str(dig(e, ["id"])): dig(e, ["fields"]) for e in entries if dig(e, ["type"]) == name}
    agreement: Counter[str] = Counter()
    for one in observed:
        if type(fields := saved.get(one.id)) is dict:
            agreement[one.type] += sum(one.fields.get(each, ABSENT) == fields[each] for each in fields)
    # Equal ids alone are chance.
    likest = [each for each, count in agreement.most_common(1) if count > len(saved)]
    return {one.id: one.collection for one in observed if one.type in likest}


def is_a_part(entry: Json, model: Model) -> bool:
    """Whether an entity, such as one of `/apps/{id}/stats`, is now a view of the entity above it."""
    name = dig(entry, ["type"])
    return type(name) is str and name not in model.types and _reader_of(name, model) is not None


def _reader_of(template: str, model: Model) -> Plan | None:
    plans = (plan for plan in model.plans.values() if plan.kind == "item" and not template.endswith("}"))
    return next((plan for plan in plans if plan.seed == f"GET {template}"), None)


def with_parts(entities: Iterable[Described], parts: Iterable[Json], model: Model) -> list[Described]:
    """Each with the parts that had its id as views."""
    views: dict[tuple[str, str], dict[str, Json]] = {}
    for part in parts:
        if plan := _reader_of(part["type"], model):
            views.setdefault((plan.type, part["id"]), {})[plan.tool] = {DOCUMENT: part["fields"]}
    return [replace(e, view_fields={**e.view_fields, **views.get((e.type, e.id), {})}) for e in entities]


def merged(entities: Iterable[Described]) -> list[Described]:
    """One entity for each key, with the fields of all that have it."""
    found: dict[Key, Described] = {}
    for entity in entities:
        first = found.setdefault(key_of(entity), entity)
        found[key_of(entity)] = replace(first, fields=entity.fields | first.fields)
    return list(found.values())

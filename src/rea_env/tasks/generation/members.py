"""A write's input, taken apart into the values that each set one field."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, put
from rea_env.lexicon import noun_of, plain
from rea_env.lexicon.vocabulary import STRUCTURAL
from rea_env.manifest.tools import Sent
from rea_env.model.expressions import Rows, walk
from rea_env.model.plans import Member, Plan
from rea_env.tasks.addressing import bases_of
from rea_env.tasks.generation.dice import require
from rea_env.tasks.generation.requests import is_envelope
from rea_env.tasks.generation.wording import TYPE_FIELDS
from rea_env.tasks.mistakes import Call
from rea_env.tasks.rules import traits_of


def input_of(call: Call) -> dict[str, Json]:
    sent = dig(call.sent, call.plan.input_path)
    return sent if type(sent) is dict else {}


def members_of(plan: Plan | None, sent: dict[str, Json]) -> Iterator[tuple[Path, Member | None]]:
    """Where an input holds each value, with what the plan says of it.

    `{"attributes": {"title": …, "budget": …}}` holds two, since they go to different fields.
    """
    for name, value in sent.items():
        member = (plan.members or {}).get(name) if plan else None
        parts = _parts(plan, name, member) if plan and member and type(value) is dict else {}
        if parts:
            yield from ((path, part) for path, part in parts.items() if dig(sent, path) is not ABSENT)
        else:
            yield (name,), member


def _parts(plan: Plan, name: str, member: Member) -> dict[Path, Member]:
    parts: dict[Path, Member] = {}
    for rule in (rule for effect in plan.effects for rule in effect.assignments if rule.slot in member.slots):
        reads = (path for path in traits_of(rule).reads["input"] if path[:1] == (name,))
        if len(path := min(reads, key=len, default=())) > 1:
            found = (node for node in walk(rule.value) if isinstance(node, Rows) and len(node.where) == 1)
            target = next(((rows.type, rows.where[0][0]) for rows in found), None)
            part = parts.get(path) or replace(member, slots=(), refers_to=None, examples=())
            parts[path] = replace(part, slots=(*part.slots, rule.slot), refers_to=part.refers_to or target)
    return parts


def is_fixed(call: Call, name: str) -> bool:
    """Whether a member is the same in every call, as the name of an operation or of the type is."""
    sent = input_of(call)
    if plain(name) in TYPE_FIELDS and type(sent[name]) is str:
        is_own_noun = noun_of(sent[name]) == noun_of(call.plan.type.rpartition("/")[2])
        if is_own_noun or not STRUCTURAL.isdisjoint(sent):
            return True
    return is_envelope(call.tool, (*call.plan.input_path, name))


def key_in(example: Json) -> Path:
    """Where a recorded reference holds its target's key: at `id` in `[{"type": "tags", "id": 7}]`."""
    places = [path for path, _ in leaves(example[0] if type(example) is list else example)]
    return next((path for path in places if not path or plain(str(path[-1])) not in TYPE_FIELDS), places[0])


def wrapped_like(example: Json, keys: list[Json]) -> Json:
    """A reference to other targets, spelled as a recorded one is."""
    references = [put(example[0] if type(example) is list else example, key_in(example), key) for key in keys]
    require(type(example) is list or len(references) == 1)
    return references if type(example) is list else references[0]


def blank_request(call: Call) -> Sent:
    """A recorded write with an empty input, about one entity, and with only the query that it needs."""
    sent, plan = call.sent, call.plan
    if (item := bases_of(plan).get("item")) is not None and type(items := dig(sent, item[:-1])) is list:
        sent = put(sent, item[:-1], items[:1])
    if members := input_of(call):
        sent = put(sent, plan.input_path, {name: members[name] for name in members if is_fixed(call, name)})
    for name in sent.get("query", {}):
        if ("query", name) not in plan.fixed and not is_envelope(call.tool, ("query", name)):
            sent = put(sent, ("query", name), ABSENT)
    return sent


def action_request(call: Call) -> Sent:
    """An action may demand a remark. One that a field keeps is as recorded, and any other stays empty."""
    sent = blank_request(call)
    for name, member in (call.plan.members or {}).items():
        path = (*call.plan.input_path, name)
        if member.required and member.kinds == ("string",) and dig(sent, path) is ABSENT:
            sent = put(sent, path, input_of(call).get(name, "") if member.slots else "")
    return sent

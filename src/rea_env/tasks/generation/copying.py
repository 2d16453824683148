"""A new row like a recorded one, for a type that no write creates."""

from __future__ import annotations

import re

from rea_env.jsonvalue import Json, dig, put, text_of
from rea_env.lexicon import last_name
from rea_env.model.types import Row
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.generation.dice import Dice
from rea_env.tasks.generation.kinds import Kind
from rea_env.tasks.generation.values import Values

# A shorter text turns up inside others by chance.
_SHORTEST_ECHO = 4


def copy_of(source: Entity, kind: Kind, label: Json, count: int, values: Values, dice: Dice) -> Row:
    """`count` is how many rows the type has. Fields that repeat the key or the label follow the new ones."""
    assert kind.label is not None
    [place] = kind.type.key
    key = dig(source.row, place)
    changes = {kind.label.path: label}
    if type(key) is int:
        changes[place] = max(dig(each.row, place) for each in kind.entities) + 1 + count - len(kind.entities)
    elif re.fullmatch(r"[0-9a-f-]{16,}", key):
        changes[place] = re.sub(r"[0-9a-f](?=[0-9a-f]{0,11}$)", lambda _: f"{dice.below(16):x}", key)
    elif place != kind.label.path:
        changes[place] = values.invent(kind.noun, last_name(place), [key], fresh=True)
    for each in kind.attributes:
        held = dig(source.row, each.path)
        if each.path not in changes and each.sort != "texts" and held and each.values:
            seen = [value for other in kind.entities if (value := kind.value(other, each))]
            changes[each.path] = values.invent(kind.noun, last_name(each.path), seen)
    echoes = {text_of(dig(source.row, path)): text_of(changes[path]) for path in (place, kind.label.path)}
    row: Row = _respelled(source.row, {old: new for old, new in echoes.items() if len(old) >= _SHORTEST_ECHO})
    for link in kind.type.links:
        row = put(row, link, dig(source.row, link))
    for path, value in changes.items():
        row = put(row, path, value)
    return row


def _respelled(value: Json, echoes: dict[str, str]) -> Json:
    if type(value) is dict:
        return {name: _respelled(member, echoes) for name, member in value.items()}
    if type(value) is list:
        return [_respelled(item, echoes) for item in value]
    for old, new in echoes.items() if type(value) is str else ():
        value = value.replace(old, new)
    return value

"""New values for a field, from what the capture sent and what other entities hold."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rea_env.jsonvalue import Json, kind_of
from rea_env.tasks.generation.dice import Dice
from rea_env.tasks.generation.kinds import Attribute, Kind
from rea_env.tasks.generation.naming import is_measure, is_time
from rea_env.tasks.generation.wording import is_person, is_sayable
from rea_env.tasks.mentions import normal

_SLUG = re.compile(r"[a-z0-9]+([-_])[a-z0-9_-]+")


def tidy(value: Json) -> Json:
    """As a prompt says it. A last full stop goes, since it could as well end the sentence."""
    if type(value) is float and value.is_integer():
        return int(value)
    return value.rstrip(".") if type(value) is str else value


def new_value(dice: Dice, kind: Kind, attribute: Attribute, examples: Iterable[Json], held: Json) -> Json:
    """A value other than `held`; for a list, an element that it lacks."""
    if attribute.sort == "flag":
        return int(not held) if type(held) is int else not held
    sent = [tidy(item) for one in examples for item in (one if type(one) is list else [one])]
    pool: list[Json]
    if attribute is kind.label:
        pool = [label for label in sent if type(label) is str and kind.is_new_label(label)]
        if type(held) is str and not is_person(kind.noun) and (not pool or dice.chance(70)):
            pool = [variant(dice, held)]
    elif attribute.repeats or attribute.sort != "text":
        pool = [*sent, *map(tidy, attribute.values)]
    else:
        # It may have to be unique, as an email address has.
        pool = [value for value in sent if value not in map(tidy, attribute.values)]
    if is_measure(attribute) and not is_time(attribute) and not attribute.repeats and type(held) is int:
        pool += [held + step for step in (1, 2, 5, 10)]
    taken = {_spelling(item) for item in (held if type(held) is list else [held])}
    wanted = "number" if attribute.sort == "number" else "string"
    return dice.pick(v for v in pool if is_sayable(v) and kind_of(v) == wanted and _spelling(v) not in taken)


def variant(dice: Dice, label: str) -> str:
    """Another label in the style of this one."""
    if slug := _SLUG.fullmatch(label):
        return label + slug[1] + dice.pick(("v2", "old", "next", "legacy"))
    if " " in label or label[0].isupper():
        return f"{label} ({dice.pick(('revised', 'old', 'v2'))})"
    return label + dice.pick(("-2", "-old", "-next")) if "@" not in label else f"new.{label}"


def _spelling(value: Json) -> Json:
    return normal(tidy(value)) if type(value) is str else value if is_sayable(value) else None

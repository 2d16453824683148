"""What in a state rests on a guess, as the `approximate` member of its document spells it.

Each element names a type and, unless it is about any entity of the type, a collection and an id:

    {"type": "/cards", "collection": "/cards", "id": "12", "guess": "/fields/size"}
    {"type": "/cards", "collection": "/cards", "id": "18", "doubt": ""}

A guess is a value that a write gave without knowing the rule. A doubt is what the application may hold
otherwise, as `runtime.plans.doubts` tells. Both point into the entity; the empty pointer is its existence.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from rea_env.jsonvalue import Json, Path, parse_pointer, pointer
from rea_env.model.types import GUESSED, OWNER, VIEWS
from rea_env.runtime.plans.doubts import Kept
from rea_env.runtime.plans.rows import Described
from rea_env.runtime.store import Base, Store

_PLACES = {"view_fields": VIEWS, "collection": OWNER}
_NAMES = {hidden: name for name, hidden in _PLACES.items()}


class Mark(NamedTuple):
    kind: Literal["guess", "doubt"]
    type: str
    #: The collection and the id. None for any entity of the type.
    entity: tuple[str, str] | None
    pointer: str

    def element(self) -> dict[str, Json]:
        named = dict(zip(("collection", "id"), self.entity or (), strict=False))
        return {"type": self.type, **named, self.kind: self.pointer}


def is_pointer(text: str, kind: str) -> bool:
    """Whether a mark of this kind may point there."""
    if text in ("", "/fields"):
        return kind == "doubt"
    return text == "/collection" or text.startswith(("/fields/", "/view_fields/"))


def marked_in(store: Store) -> Iterator[tuple[Literal["guess", "doubt"], str, int | None, str]]:
    """The kind, type, serial number and pointer of each mark. An entity that is gone has none."""
    for name in sorted(store.base.guessed.keys() | store.changed.keys()):
        for serial in store.guessed(name):
            for slot in (store.get(name, serial) or {})[GUESSED]:
                yield "guess", name, serial, _pointer_to(slot)
    for name, doubted, slot in store.saved_doubts:
        if doubted is None or store.get(name, doubted) is not None:
            yield "doubt", name, doubted, _pointer_to(slot)


def restore(base: Base, entities: Sequence[Described], marks: Iterable[Mark]) -> None:
    """Mark a new base, whose serial numbers count from 1. A mark of what the state lacks is passed over."""
    serials = {(each.type, (each.collection, each.id)): serial for serial, each in enumerate(entities, 1)}
    doubts = []
    for mark in dict.fromkeys(marks):
        serial = serials.get((mark.type, mark.entity)) if mark.entity else None
        if mark.type not in base.rows or (mark.entity and serial is None):
            continue
        row = {} if serial is None else base.rows[mark.type][serial]
        if mark.kind == "doubt":
            doubts.append(Kept(mark.type, serial, _slot_at(mark.pointer, row)))
        elif serial is not None:
            row[GUESSED] = (*row.get(GUESSED, ()), _slot_at(mark.pointer, row))
            base.guessed.setdefault(mark.type, set()).add(serial)
    base.doubts = tuple(doubts)


def _pointer_to(slot: Path | None) -> str:
    if slot is None:
        return ""
    return pointer((_NAMES[str(slot[0])], *slot[1:]) if slot and slot[0] in _NAMES else ("fields", *slot))


def _slot_at(text: str, row: Json) -> Path | None:
    if not text:
        return None
    top, *rest = parse_pointer(text, {"fields": row, "view_fields": row.get(VIEWS)})
    return tuple(rest) if top == "fields" else (_PLACES[str(top)], *rest)

"""What expressions are evaluated against: a store seen as entities, and the notes taken on the way."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any, TypeAlias, TypeVar

from rea_env.errors import NotLearned
from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.model.expressions import THIS, Expr, Follow, Get, reads
from rea_env.model.model import Model
from rea_env.model.plans import Branch, Guard, Risk
from rea_env.model.query import Links
from rea_env.model.types import GUESSED, OWNER, SERIAL, VIEWS, EntityType, Link, Row, slot_name
from rea_env.runtime.plans.functions import add, is_blank, sort
from rea_env.runtime.store import Bucket, Index, Store, key_text

Variables: TypeAlias = dict[str, Any]
Lookup: TypeAlias = tuple[str, Index, Bucket]
Conditional = TypeVar("Conditional", Branch, Guard, Risk)

HIDDEN = frozenset({VIEWS, OWNER, GUESSED})
_BY_SERIAL: Index = ((SERIAL,),)
# Copies that embed each other stay literal below this depth.
_DEEPEST_COPY = 4


class Entity:
    """A row at one moment, whose references and counters are worked out when they are read."""

    __slots__ = ("context", "row", "serial", "type")

    def __init__(self, context: Context, entity_type: EntityType, serial: int, row: Row) -> None:
        self.context = context
        self.type = entity_type
        self.serial = serial
        self.row = row

    def __eq__(self, other: object) -> bool:
        return type(other) is Entity and other.serial == self.serial

    def __hash__(self) -> int:
        return self.serial

    def __repr__(self) -> str:
        return f"<{self.type.noun} {self.type.id_of(self.row)}>"

    def read(self, path: Path) -> Json:
        if not path:
            return self
        row, top = self.row, path[0]
        if top == SERIAL:
            return self.serial
        if top in self.type.computed:
            for slot in self.type.computed[top]:
                if _overlap(path, slot):
                    row = put(row, slot, self.compute(slot))
        if GUESSED in row or self.serial in self.context.model.guessed:
            self.note_guesses(partial(_overlap, path))
        return row.get(top, ABSENT) if len(path) == 1 else dig(row, path)  # type: ignore[arg-type]

    def fields(self, omit: tuple[Path, ...] = ()) -> Row:
        """A new object with everything that the application shows of the entity."""
        shown = self.row.copy()
        for name in shown.keys() & HIDDEN:
            del shown[name]
        for top, slots in self.type.computed.items():
            for slot in slots:
                if top != VIEWS and slot not in omit:
                    shown = put(shown, slot, self.compute(slot))
        for slot in omit:
            shown = put(shown, slot, ABSENT)
        return shown

    def follow(self, slot: Path) -> Any:
        """The entity that a field refers to, or a list of them. A blank field is given as it is."""
        link = self.type.links[slot]
        if slot in self.type.derived:
            return self.context.evaluate(self.type.derived[slot].value, {"this": self})
        return self.context.resolve(link, dig(self.row, slot))

    def note_guesses(self, concerns: Callable[[Path], bool]) -> None:
        """Mark the fields that still hold the value which the learner guessed for this entity."""
        model = self.context.model
        for slot in self.row.get(GUESSED, ()):
            if concerns(slot):
                self.context.approximate[slot_name(slot)] = None
        for slot in model.guessed.get(self.serial, ()):
            initial = model.rows[self.type.name].get(self.serial)
            if concerns(slot) and dig(self.row, slot) == dig(initial, slot):
                self.context.approximate[slot_name(slot)] = None

    def compute(self, slot: Path) -> Json:
        """A field that is derived, or that holds a copy of another entity."""
        context, held = self.context, dig(self.row, slot)
        derived, place = self.type.derived.get(slot), (self.serial, slot)
        if derived is None and place in context.computing:
            # Showing the held copy inside itself would make it deeper at each save and load.
            return _keys_only(self.type.links[slot], held)
        if len(context.computing) >= _DEEPEST_COPY:
            return held
        context.computing.append(place)
        try:
            if derived is None:
                return self._refreshed(self.type.links[slot], held)
            value = context.evaluate(derived.value, {"this": self})
            if derived.counter:
                total = add(value, 0 if held is ABSENT else held)
                return held if total is ABSENT else total
            # What was copied from an entity that is gone stays as it was.
            return (
                held
                if value is ABSENT and self._has_lost_source(derived.value)
                else context.settle(self.type, slot, value)
            )
        finally:
            context.computing.pop()

    def _has_lost_source(self, value: Expr) -> bool:
        source = value.of if type(value) is Get else value
        if type(source) is not Follow or source.of != THIS:
            return False
        return dig(self.row, source.slot) is not ABSENT and self.follow(source.slot) is ABSENT

    def _refreshed(self, link: Link, held: Json) -> Json:
        if type(held) is list:
            copies = [self._refreshed(link, copy) for copy in held]
            order = self.type.orders.get(link.slot)
            return copies if order is None else sort(copies, order)
        target = self.context.resolve(link, held)
        if type(target) is not Entity:
            return held
        return self.context.evaluate(link.shape, {"this": target, "held": held})


class Context(ABC):
    """One call's view of a store."""

    __slots__ = ("approximate", "computing", "drawn", "lookups", "model", "seed", "store", "strict")

    def __init__(self, model: Model, store: Store, seed: str = "", strict: bool = False) -> None:
        self.model = model
        self.store = store
        self.seed = seed
        #: Whether to refuse what the tool's own recordings do not show.
        self.strict = strict
        #: The names of the guesses that went into the result, in order.
        self.approximate: dict[str, None] = {}
        #: While a list, it collects the buckets that the result depends on.
        self.lookups: list[Lookup] | None = None
        #: How many tokens of each name the call has drawn.
        self.drawn: dict[str, int] = {}
        #: The serial number and slot of each field that is being worked out, outermost first.
        self.computing: list[tuple[int, Path]] = []

    @abstractmethod
    def evaluate(self, expression: Expr, variables: Variables) -> Any:
        """An expression's value."""

    @abstractmethod
    def met(self, candidates: Iterable[Conditional], variables: Variables) -> Iterator[Conditional]:
        """Those whose `when` holds. None is tested before it is asked for."""

    def reads(self, expression: Expr, variable: str) -> list[Path]:
        """The paths that an expression reads from a variable, which are found once for each base."""
        memo, key = self.store.base.memo, (id(expression), variable)
        if key not in memo:
            # The entry keeps the expression alive, so the id is never reused.
            memo[key] = expression, reads(expression, variable)
        paths: list[Path] = memo[key][1]
        return paths

    def entity(self, type_name: str, serial: int) -> Any:
        row = self.store.get(type_name, serial)
        return ABSENT if row is None else Entity(self, self.model.types[type_name], serial, row)

    def serials(self, type_name: str, index: Index, values: list[Json]) -> list[int]:
        """The rows whose fields have these values, in state order. A list stands for any of its members."""
        if index == _BY_SERIAL:
            self.depend(type_name, (), ())
            named = values[0] if type(values[0]) is list else values
            return [serial for serial in named if self.store.get(type_name, serial) is not None]
        if len(values) == 1 and type(values[0]) in (str, int):
            serials = self.store.find(*self.depend(type_name, index, (str(values[0]),)))
        elif len(wanted := buckets(values)) == 1:
            serials = self.store.find(*self.depend(type_name, index, wanted[0]))
        else:
            found = (self.store.find(*self.depend(type_name, index, bucket)) for bucket in wanted)
            serials = sorted({serial for part in found for serial in part})
        return serials[::-1] if len(serials) > 1 and self.model.types[type_name].newest_first else serials

    def depend(self, type_name: str, index: Index, bucket: Bucket) -> Lookup:
        if self.lookups is not None:
            self.lookups.append((type_name, index, bucket))
        return type_name, index, bucket

    def resolve(self, link: Link, value: Json) -> Any:
        """The targets of a link's value. ABSENT stands for one that the store does not hold."""
        if type(value) is list:
            targets = (self.resolve(link, element) for element in value)
            return [target for target in targets if type(target) is Entity]
        if is_blank(value):
            return value
        serials = self.serials(link.target, link.keys, [dig(value, inner) for inner in link.inner])
        return self.entity(link.target, serials[0]) if serials else ABSENT

    def settle(self, entity_type: EntityType, slot: Path, value: Any) -> Json:
        """A value as a field holds it: entities become references, lists are ordered, blanks respelled."""
        if (type(value) is Entity or type(value) is list) and (link := entity_type.links.get(slot)):
            value = self._referenced(link, value)
        if type(value) is list and slot in entity_type.orders:
            value = sort(value, entity_type.orders[slot])
        if (value is None or value == []) and slot in entity_type.blanks:
            return entity_type.blanks[slot]
        return value

    def links(self, entity_type: EntityType, show: Callable[[Entity], Json]) -> Links:
        """A type's links as queries follow them."""

        def follow(link: Link, value: Json) -> Json:
            target = self.resolve(link, value)
            if type(target) is list:
                return [show(entity) for entity in target]
            return show(target) if type(target) is Entity else ABSENT

        return {slot: partial(follow, link) for slot, link in entity_type.links.items() if slot[0] != OWNER}

    def _referenced(self, link: Link, value: Any) -> Json:
        if type(value) is list:
            return [self._referenced(link, element) for element in value]
        return self.evaluate(link.shape, {"this": value}) if type(value) is Entity else value


def _overlap(one: Path, other: Path) -> bool:
    """Whether one path leads into the other."""
    return one[: len(other)] == other[: len(one)]


def _keys_only(link: Link, copy: Json) -> Json:
    if type(copy) is list:
        return [_keys_only(link, element) for element in copy]
    names = {path[0] for path in link.inner if path}
    return {name: copy[name] for name in copy if name in names} if type(copy) is dict else copy


def buckets(values: list[Json]) -> list[Bucket]:
    if len(values) == 1 and type(values[0]) in (str, int):
        return [(str(values[0]),)]
    if any(type(value) is list for value in values):
        choices = [value if type(value) is list else [value] for value in values]
        return list(dict.fromkeys(product(*[map(key_text, choice) for choice in choices])))
    return [] if ABSENT in values else [tuple(map(key_text, values))]


def not_learned(what: str, reason: str = "unrecorded-request") -> NotLearned:
    return NotLearned(
        f"The capture does not show {what}",
        "Change the call, or record one like it and the reads that show its effect.",
        {"reason": reason},
    )

"""Showing entities. What an episode has not changed is shown and serialized once, for all episodes."""

from __future__ import annotations

from simplejson import RawJSON

from rea_env.jsonvalue import ABSENT, Json, dig, dumps
from rea_env.model.expressions import WHOLE, Expr, reads
from rea_env.runtime.plans.context import Context, Entity, Lookup, Variables


class Shown:
    """An entity in one shape, with what that depended on."""

    __slots__ = ("_text", "approximate", "lookups", "value")

    def __init__(self, value: Json, approximate: tuple[str, ...], lookups: tuple[Lookup, ...]) -> None:
        self.value = value
        self.approximate = approximate
        self.lookups = lookups
        self._text: RawJSON | None = None

    @property
    def text(self) -> RawJSON:
        if self._text is None:
            self._text = RawJSON(dumps(self.value))
        return self._text


class Shape:
    """An expression that shows entities, with those of one base that it has shown so far."""

    __slots__ = ("_shown", "_varies_with", "expression")

    def __init__(self, expression: Expr) -> None:
        self.expression = expression
        self._varies_with = frozenset(reads(expression, "sent"))
        self._shown: dict[int, Shown] = {}

    def show(self, entity: Entity, variables: Variables) -> Shown:
        context = entity.context
        store = context.store
        usual = not (self._varies_with and self._varies(variables["sent"]))
        shareable = usual and not (store.changed and entity.serial in store.changed.get(entity.type.name, ()))
        if shareable:
            shown = self._shown.get(entity.serial)
            if shown is not None and not (store.changed and store.differs_in(shown.lookups)):
                return shown
        elif store.shown and (self, entity.serial) in store.shown:
            kept: Shown = store.shown[self, entity.serial]
            return kept
        outer = context.approximate
        context.approximate, context.lookups = {}, []
        try:
            value = context.evaluate(self.expression, {**variables, "this": entity})
            shown = Shown(value, tuple(context.approximate), tuple(dict.fromkeys(context.lookups)))
        finally:
            context.approximate, context.lookups = outer, None
        if shareable and not store.differs_in(shown.lookups):
            self._shown[entity.serial] = shown
        elif usual and store.shown is not None and entity.row is store.get(entity.type.name, entity.serial):
            store.shown[self, entity.serial] = shown
        return shown

    def _varies(self, sent: Json) -> bool:
        return any(dig(sent, place) is not ABSENT for place in self._varies_with)


def shape_of(context: Context, expression: Expr) -> Shape:
    """The shape for an expression, which may read only `this` and `sent`."""
    memo = context.store.base.memo
    # The entry keeps the expression alive, so the id is never reused.
    entry: tuple[Expr, Shape] | None = memo.get(id(expression))
    if entry is None:
        # Most tools show the whole entity, and share what they have shown.
        is_whole = expression is not WHOLE and expression == WHOLE
        entry = memo[id(expression)] = expression, shape_of(context, WHOLE) if is_whole else Shape(expression)
    return entry[1]


def whole(entity: Entity) -> Json:
    return shape_of(entity.context, WHOLE).show(entity, {}).value

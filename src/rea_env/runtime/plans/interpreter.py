"""The one interpreter of the expression language."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rea_env.jsonvalue import ABSENT, Json, dumps, put, same
from rea_env.model import expressions as e
from rea_env.model.types import VIEWS
from rea_env.runtime.plans import generate, patches, predicates  # noqa: F401 - importing them adds them to FUNCTIONS
from rea_env.runtime.plans.context import Context, Entity, Variables, buckets, not_learned
from rea_env.runtime.plans.functions import FUNCTIONS, at
from rea_env.runtime.query import Table, select
from rea_env.runtime.store import Index, key_text


class Interpreter(Context):
    __slots__ = ()

    def evaluate(self, expression: e.Expr, variables: Variables) -> Any:
        return _EVALUATORS[type(expression)](self, expression, variables)

    def _const(self, node: e.Const, variables: Variables) -> Any:
        return node.value

    def _read(self, node: e.Read, variables: Variables) -> Any:
        return at(variables.get(node.variable, ABSENT), node.path)

    def _get(self, node: e.Get, variables: Variables) -> Any:
        value = self.evaluate(node.of, variables)
        return None if value is None else at(value, node.path)

    def _follow(self, node: e.Follow, variables: Variables) -> Any:
        entity = self.evaluate(node.of, variables)
        return entity.follow(node.slot) if type(entity) is Entity else entity

    def _rows(self, node: e.Rows, variables: Variables) -> Any:
        index: Index = ()
        values = []
        for path, value in node.where:
            index += (path,)
            values.append(self.evaluate(value, variables))
        if node.take == "count" and len(wanted := buckets(values)) == 1:
            return self.store.count(*self.depend(node.type, index, wanted[0]))
        serials = self.serials(node.type, index, values)
        if node.take == "first":
            if len(serials) > 1 and index and "sent" in variables:
                self.approximate[f"which {self.model.types[node.type].noun} is meant"] = None
            return self.entity(node.type, serials[0]) if serials else ABSENT
        return len(serials) if node.take == "count" else [self.entity(node.type, s) for s in serials]

    def _select(self, node: e.Select, variables: Variables) -> Any:
        entities = self.evaluate(node.among, variables)
        if not entities:
            return []
        sent = {"query": variables["sent"].get("query", {})}
        links = self.links(entities[0].type, Entity.fields)
        rows = Table([entity.fields() for entity in entities], links)
        page = select(node.query, sent, rows, strict=self.strict)
        self.approximate.update(dict.fromkeys(page.approximate))
        return [entities[position] for position in page.matched]

    def _show(self, node: e.Show, variables: Variables) -> Json:
        entity = self.evaluate(node.of, variables)
        if type(entity) is not Entity:
            return entity
        replaced = node.omit + tuple([slot for slot, _ in node.overrides])
        entity.note_guesses(
            lambda slot: slot[0] != VIEWS and all(slot[: len(top)] != top for top in replaced)
        )
        shown = entity.fields(node.omit)
        for slot, value in node.overrides:
            shown = put(shown, slot, self.evaluate(value, {**variables, "this": entity}))
        return shown

    def _object(self, node: e.Object, variables: Variables) -> Json:
        members = ((name, self.evaluate(value, variables)) for name, value in node.members)
        return {name: value for name, value in members if value is not ABSENT}

    def _array(self, node: e.Array, variables: Variables) -> Json:
        return [value for item in node.items if (value := self.evaluate(item, variables)) is not ABSENT]

    def _each(self, node: e.Each, variables: Variables) -> Json:
        items = self.evaluate(node.over, variables)
        if type(items) is not list:
            return None if items is None else ABSENT
        values = (self.evaluate(node.element, {**variables, "item": item}) for item in items)
        return [value for value in values if value is not ABSENT]

    def _first(self, node: e.First, variables: Variables) -> Any:
        for option in node.options:
            if (value := self.evaluate(option, variables)) is not ABSENT:
                return value
        return ABSENT

    def _choice(self, node: e.Choice, variables: Variables) -> Any:
        on = key_text(self.evaluate(node.on, variables))
        return self.evaluate(
            next((case for text, case in node.cases if text == on), node.otherwise), variables
        )

    def _apply(self, node: e.Apply, variables: Variables) -> Any:
        return FUNCTIONS[node.function](*[self.evaluate(argument, variables) for argument in node.arguments])

    def _clock(self, node: e.Clock, variables: Variables) -> Json:
        return node.format.write(self.model.clock_start + self.store.writes + node.shift)

    def _sequence(self, node: e.Sequence, variables: Variables) -> Json:
        bucket = tuple([key_text(self.evaluate(value, variables)) for _, value in node.where])
        return generate.next_number(node, self.store, tuple([path for path, _ in node.where]), bucket)

    def _ticket(self, node: e.Ticket, variables: Variables) -> Json:
        return node.start + self.store.writes

    def _token(self, node: e.Token, variables: Variables) -> Json:
        draw = self.drawn[node.name] = self.drawn.get(node.name, 0) + 1
        # A call that writes nothing does not move the count, so its request id must come from what it asks.
        asked = "" if "old" in variables else dumps(variables.get("sent", ""))
        token = generate.token(node.pattern, f"{self.seed}\n{node.name}\n{self.store.writes}\n{draw}{asked}")
        return generate.later_token(node, token, self.store.writes, draw) if node.after else token

    def _guess(self, node: e.Guess, variables: Variables) -> Any:
        self.approximate[node.name] = None
        return self.evaluate(node.value, variables)

    def _rivalled(self, node: e.Rivalled, variables: Variables) -> Any:
        value = self.evaluate(node.value, variables)
        # What a rival reads does not go into the answer, so its guesses must not mark it.
        noted, self.approximate = self.approximate, {}
        differs = any(not same(self.evaluate(rival, variables), value) for rival in node.rivals)
        self.approximate = noted | ({node.name: None} if differs else {})
        return value

    def _unknown(self, node: e.Unknown, variables: Variables) -> Any:
        raise not_learned(node.what, node.reason)


_EVALUATORS: Mapping[type[e.Expr], Callable[[Interpreter, Any, Variables], Any]] = {
    node: getattr(Interpreter, f"_{name.lower()}")
    for name, node in vars(e).items()
    if isinstance(node, type) and issubclass(node, e.Expr) and node is not e.Expr
}

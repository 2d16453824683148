"""Expressions as English phrases. One that has no wording here is spelled out by its names."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from functools import singledispatchmethod

from rea_env.jsonvalue import Path
from rea_env.lexicon import plural
from rea_env.model import expressions as e
from rea_env.model.model import Model
from rea_env.model.plans import Plan
from rea_env.model.types import SERIAL, slot_name
from rea_env.report.wording import literal, series
from rea_env.runtime.plans.functions import WORDING

_CLOCKS = {"date": "today's date", "epoch": "the current time as a number"}
_PLACES = {"path": "the path's {}", "query": "the query's {}", "body": "the body's {}"}
_CASES_SHOWN = 4


def field_name(path: Path) -> str:
    return "position in the state" if path == (SERIAL,) else slot_name(path)


class Phraser:
    """Words for the expressions of one plan. `this` is the type that the variable of that name holds."""

    def __init__(self, model: Model, plan: Plan, this: str | None = None, item: str | None = None) -> None:
        self._model = model
        self._plan = plan
        self._types: dict[str, str | None] = dict.fromkeys(
            ("this", "old", "subject", "all", "listed"), plan.type
        )
        for name, expression in plan.address:
            self._types[name] = self._type_of(expression) or self._types.get(name)
        self._types |= {"item": item} | ({"this": this, "old": this} if this else {})

    def about(self, type_name: str) -> Phraser:
        return Phraser(self._model, self._plan, type_name)

    def noun_of(self, variable: str) -> str:
        return self.noun(self._types.get(variable))

    def noun(self, type_name: str | None) -> str:
        known = self._model.types.get(type_name or "")
        return "entity" if known is None else "document" if known.document else known.noun

    def _type_of(self, node: e.Expr) -> str | None:
        if isinstance(node, e.Follow):
            holder = self._model.types.get(self._type_of(node.of) or "")
            return holder.links[node.slot].target if holder and node.slot in holder.links else None
        if isinstance(node, e.Read):
            return None if node.path else self._types.get(node.variable)
        if isinstance(node, e.Rows):
            return node.type
        return next(filter(None, map(self._type_of, list(e.walk(node))[1:])), None)

    def part(self, node: e.Expr) -> str:
        """A phrase inside another, bracketed where its end would be unclear."""
        words = self.say(node)
        unclear = (
            (isinstance(node, e.Choice | e.First | e.Each) and ", " in words)
            or (isinstance(node, e.Rows) and len(node.where) > 1)
            or (isinstance(node, e.Apply) and node.function in ("add", "concat"))
        )
        return f"({words})" if unclear else words

    def condition(self, node: e.Expr, holds: bool = True) -> str:
        """With `holds` false, the opposite of a test."""
        if node == e.ALWAYS:
            return "anything is sent"
        if not isinstance(node, e.Apply):
            return f"{self.part(node)} is {'true' if holds else 'false'}"
        name, arguments, wording = node.function, node.arguments, WORDING[node.function]
        if name == "not":
            return self.condition(arguments[0], not holds)
        if name == "all":
            tests = [self.condition(argument, holds) for argument in arguments]
            return wording[not holds].join(tests) or ("always" if holds else "never")
        if name == "absent" and getattr(arguments[0], "variable", None) in ("input", "sent"):
            return f"{self.say(arguments[0]).removeprefix('the sent ')} is {'not ' * holds}sent"
        template = wording[0] if holds else wording[1] if wording[1:] else f"not {wording[0]}"
        words = list(map(self._argument, arguments))
        return template.format(*words) if "{" in template else template.join(words)

    def _argument(self, node: e.Expr) -> str:
        """Some functions take a path, a set of places or a clock format, which are no JSON."""
        value = node.value if isinstance(node, e.Const) else None
        if type(value) is tuple:
            return slot_name(value) if value else "value"
        return "a format" if is_dataclass(value) or type(value) is frozenset else self.part(node)

    @singledispatchmethod
    def say(self, node: e.Expr) -> str:
        inner = (getattr(node, member.name) for member in fields(node))
        parts = [self.part(part) for part in inner if isinstance(part, e.Expr)]
        return f"{type(node).__name__.lower()}({', '.join(parts)})"

    @say.register
    def _const(self, node: e.Const) -> str:
        return literal(node.value)

    @say.register
    def _read(self, node: e.Read) -> str:
        variable, path = node.variable, node.path
        if variable == "sent":
            if len(path) > 1 and path[0] in _PLACES:
                return _PLACES[str(path[0])].format(field_name(path[1:]))
            return f"the {path[0]}" if path else "the call"
        if variable == "input":
            return f"the sent {field_name(path)}" if path else "the input"
        if node == e.PAST_THE_END:
            return "the page lies past the last"
        if variable == "value":
            return "the offending value"
        if variable in ("all", "listed", "matched"):
            which = {"all": "written", "listed": "listed", "matched": "matching"}[variable]
            owner = f"the {which} {plural(self.noun(self._plan.type))}"
            return f"{field_name(path)} of {owner}" if path else owner
        if variable == "item" and not self._types["item"]:
            return f"that element's {field_name(path)}" if path else "that element"
        noun = self.noun_of(variable)
        if (
            variable not in ("this", "old", "subject", "item")
            and self._types.get(variable) == self._types["this"]
        ):
            noun = f"parent {noun}"
        owner = f"that {noun}" if variable == "item" else f"the {noun}"
        if variable == "old":
            return f"{owner}'s previous {field_name(path)}" if path else f"{owner} as it was"
        return f"{owner}'s {field_name(path)}" if path else owner

    @say.register
    def _get(self, node: e.Get) -> str:
        return f"the {field_name(node.path)} of {self.part(node.of)}"

    @say.register
    def _follow(self, node: e.Follow) -> str:
        return self.say(e.get(node.of, node.slot))

    def _whose(self, where: tuple[tuple[Path, e.Expr], ...]) -> str:
        return " and".join(f" whose {field_name(path)} is {self.part(value)}" for path, value in where)

    @say.register
    def _rows(self, node: e.Rows) -> str:
        noun = self.noun(node.type)
        taken = {"first": f"the {noun}", "count": f"the number of {plural(noun)}"}
        return taken.get(node.take, f"{'the' if node.where else 'all'} {plural(noun)}") + self._whose(
            node.where
        )

    @say.register
    def _select(self, node: e.Select) -> str:
        return f"those that the call's parameters match among {self.part(node.among)}"

    @say.register
    def _show(self, node: e.Show) -> str:
        changes = [f"without {series(map(field_name, node.omit))}"] if node.omit else []
        changes += [f"with {field_name(slot)} as {self.part(value)}" for slot, value in node.overrides]
        return ", ".join([f"the fields of {self.part(node.of)}", *changes])

    @say.register
    def _object(self, node: e.Object) -> str:
        return "{" + ", ".join(f"{name}: {self.part(value)}" for name, value in node.members) + "}"

    @say.register
    def _array(self, node: e.Array) -> str:
        return "[" + ", ".join(map(self.part, node.items)) + "]"

    @say.register
    def _each(self, node: e.Each) -> str:
        inner = Phraser(self._model, self._plan, self._types["this"], self._type_of(node.over))
        return f"for each of {self.part(node.over)}, {inner.part(node.element)}"

    @say.register
    def _first(self, node: e.First) -> str:
        return ", or else ".join(map(self.part, node.options))

    @say.register
    def _choice(self, node: e.Choice) -> str:
        cases = dict(node.cases)
        if isinstance(node.on, e.Apply) and cases.keys() <= {"true", "false"}:
            return self._either(
                node.on, cases.get("true", node.otherwise), cases.get("false", node.otherwise)
            )
        if isinstance(node.on, e.Apply) and node.on.function == "or" and len(cases) == 1:
            value, blank = map(self.part, node.on.arguments)
            if blank in cases:
                return (
                    f"{self.say(node.otherwise)} ({self.part(cases[blank])} if {value} is blank or {blank})"
                )
        keys: dict[str, list[str]] = {}
        for key, case in node.cases:
            keys.setdefault(self.part(case), []).append(key)
        branches = [f"{words} for {series(texts, 'or')}" for words, texts in keys.items()]
        if len(branches) > _CASES_SHOWN:
            branches[_CASES_SHOWN:] = ["and so on"]
        return f"by {self.part(node.on)}: {', '.join(branches)}, otherwise {self.part(node.otherwise)}"

    def _either(self, test: e.Apply, then: e.Expr, otherwise: e.Expr) -> str:
        tested = test.arguments[0] if test.function == "absent" else None
        if tested is None or tested not in e.walk(otherwise):
            return f"{self.part(then)} if {self.condition(test)}, otherwise {self.say(otherwise)}"
        # The commonest choice: a sent value, with a default.
        if then == e.NOTHING:
            return self.say(otherwise)
        return f"{self.say(otherwise)}, or if not sent {self.say(then)}"

    @say.register
    def _apply(self, node: e.Apply) -> str:
        return self.condition(node)

    @say.register
    def _clock(self, node: e.Clock) -> str:
        shift = f" {'plus' if node.shift > 0 else 'minus'} {abs(node.shift)} seconds" if node.shift else ""
        return _CLOCKS.get(node.format.kind, "the current time") + shift

    @say.register
    def _sequence(self, node: e.Sequence) -> str:
        among = f" among the {plural(self.noun(node.type))}{self._whose(node.where)}" if node.where else ""
        return f"the next number{among}"

    @say.register
    def _token(self, node: e.Token) -> str:
        shape = "".join("x" if character in e.TOKEN_ALPHABETS else character for character in node.pattern)
        return f"a new token like {literal(shape)}"

    @say.register
    def _guess(self, node: e.Guess) -> str:
        return f"{self.part(node.value)} (a guess)"

    @say.register
    def _rivalled(self, node: e.Rivalled) -> str:
        lost = "; ".join(f"{self.part(rival)}, which lost as {why}" for rival, why in node.rivals.items())
        return f"{self.part(node.value)} (marked where a rival that fits as well differs: {lost})"

    @say.register
    def _unknown(self, node: e.Unknown) -> str:
        return f"a refusal, as {node.what} was not learned"

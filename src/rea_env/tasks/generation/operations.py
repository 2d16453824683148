"""Single changes. Each plays its calls, checks that they did what it says, and returns its clause."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, kind_of, leaves, put, same
from rea_env.lexicon import last_name, plain, singular
from rea_env.lexicon.vocabulary import CODES, PLACES
from rea_env.model.expressions import reads
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.addressing import address_places, is_inner, own_slot, relatives
from rea_env.tasks.changes import Change, is_within, shown_value, targets
from rea_env.tasks.generation.abilities import Abilities, Action, Setter, constants_of
from rea_env.tasks.generation.dice import Dice, Unfit, require
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.members import action_request, blank_request, input_of, key_in, wrapped_like
from rea_env.tasks.generation.naming import Namer
from rea_env.tasks.generation.phrases import Reference, measure_name, valued
from rea_env.tasks.generation.script import Script, key_place
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.values import Values, tidy
from rea_env.tasks.generation.wording import (
    TYPE_FIELDS,
    field_words,
    is_sayable,
    say,
    series,
)
from rea_env.tasks.matching import holds
from rea_env.tasks.mentions import normal
from rea_env.tasks.mistakes import Call

_DRAWS = 8


@dataclass(frozen=True)
class Operation:
    """A change that can be made to any entity of a type."""

    form: str
    topic: str
    clause: Callable[[Reference], str]
    apply: Callable[[Entity], None]
    #: Whether an entity already is as the change would make it.
    is_met: Callable[[Entity], bool] = lambda _: False
    path: Path = ()


class Operations:
    def __init__(self, survey: Survey, abilities: dict[str, Abilities], dice: Dice, values: Values) -> None:
        self.survey = survey
        self.abilities = abilities
        self.dice = dice
        self.values = values
        self.script = Script(survey)
        self.namer = Namer(survey, dice)

    def any_for(self, entity: Entity, *, keeps: bool = False, shared: bool = False) -> Operation:
        """With `keeps` the entity lives on. A `shared` change makes sense for several entities."""
        kind, able = self.survey.kind_of(entity), self.abilities[entity.type.name]
        fields = {each.field.path: each.field for each in able.setters if each.field}
        #: Each with what it sets, or its verb.
        options: list[tuple[object, Callable[[], Operation]]] = []
        for path, field in fields.items():
            if isinstance(field, Relation):
                options += [(path, partial(self._relink, entity, field))] * 2
            elif path not in kind.type.key and (
                not shared or field.repeats or field.sort in ("number", "day")
            ):
                options.append((path, partial(self.assign, entity, field)))
        for relation in (each for each in kind.relations if each.link.many):
            options.append((("remove", relation.path), partial(self._unlink, entity, relation)))
        for action in able.actions:
            if not keeps or action.verb not in ("delete", "trash"):
                options.append((action.verb, partial(self.act, action)))
        if able.taggers:
            options.append(("tag", partial(self._tag, self.dice.pick(able.taggers))))
        if able.deletions and not keeps:
            options += [("destroy", partial(self.delete, kind))] * (1 + len(options) // 6)
        return self.promising(kind, options)

    def promising(self, kind: Kind, options: Sequence[tuple[object, Callable[[], Operation]]]) -> Operation:
        """One of these changes, but none that has been tried often and always in vain."""
        odds = self.survey.odds[kind.type.name]
        what, make = self.dice.pick(each for each in options if not odds.is_hopeless(each[0]))
        operation = make()
        return replace(operation, apply=partial(odds.attempt, what, operation.apply))

    def delete(self, kind: Kind) -> Operation:
        def send(call: Call, entity: Entity) -> None:
            self.script.write(call, self.script.aim(call, blank_request(call), entity)).only(
                "deleted", entity
            )

        def apply(entity: Entity) -> None:
            self.script.first_of(
                partial(send, call, entity) for call in self.abilities[kind.type.name].deletions
            )

        able = self.abilities[kind.type.name]
        branches = (branch.kind for call in able.deletions for branch in call.plan.served)
        has_trash = "update" in branches or any(each.verb in ("delete", "trash") for each in able.actions)
        verb = "permanently delete" if has_trash else "delete"
        return Operation("delete", "", lambda it: f"{verb} {it.text}", apply)

    def act(self, action: Action) -> Operation:
        call, kind = action.call, self.survey.kinds[action.call.plan.type]
        arguments = {each.path: self._argument(kind, each) for each in action.arguments}
        details = [said for said, _ in arguments.values()]

        def apply(entity: Entity) -> None:
            sent = action_request(call)
            for path, (_, value) in arguments.items():
                sent = put(sent, call.plan.input_path + path, value(entity))
            effect = self.script.write(call, self.script.aim(call, sent, entity))
            if call.plan.kind == "create":
                made = effect.only("created")
                require(made.type is entity.type)
                self.script.ask(made.subject, [kind.label.path] if kind.label else [])
                return
            change = effect.only("updated", entity)
            constants = constants_of(call, kind) if action.arguments else []
            purpose = constants or effect.slots
            require(any(change.alters(slot) and _is_the_purpose(call, change, slot) for slot in purpose))
            self.script.ask(entity, constants)

        with_details = f", with {series(details)}" if details else ""
        return Operation("action", "", lambda it: f"{action.verb} {it.text}{with_details}", apply)

    def _argument(self, kind: Kind, setter: Setter) -> tuple[str, Callable[[Entity], Json]]:
        """How a prompt states a value that an action demands, and how a step sends it for an entity."""
        if isinstance(setter.field, Attribute):
            value = self.new_value(kind, setter.field, sent=[setter.example])
            return valued(setter.field, value), lambda _: value
        if setter.field is None:
            raise Unfit
        target = self.name_target(self.candidate(setter.field, None), None)

        def key(entity: Entity) -> Json:
            require(self.goes_with(target.entity, entity))
            self.script.know(target)
            return self.referring(setter, [self.key_of(setter, target.entity)])

        return self.namer.as_role(setter.field, target), key

    def _tag(self, call: Call) -> Operation:
        key, value = (tidy(input_of(call)[name]) for name in ("key", "value"))
        slots = (call.plan.members or {})["key"].slots
        require(is_sayable(key) and is_sayable(value) and slots)
        noun = singular(" ".join(field_words(slots[0])))

        def apply(entity: Entity) -> None:
            sent = self.request(call, entity, {("key",): key, ("value",): value})
            change = self.script.write(call, sent, entity).only("updated", entity)
            require(any(same(held, value) for _, held in leaves(dig(change.after, slots[0]))))

        return Operation(
            "update", noun, lambda it: f"set the {noun} {say(key)} to {say(value)} on {it.text}", apply
        )

    # Attributes

    def assign(self, entity: Entity, attribute: Attribute) -> Operation:
        kind = self.survey.kind_of(entity)
        held = kind.value(entity, attribute)
        if attribute.sort == "texts":
            takes_off = type(held) is list and bool(held) and self.dice.chance(35)
            item = self.dice.pick(held) if takes_off else self.new_value(kind, attribute, held)
            return self._edit_list(kind, attribute, item, adds=not takes_off)
        value = self.new_value(kind, attribute, held)
        verb = self.dice.pick(("set", "change", "update")) if not is_blank(held) else "set"
        gives = self.dice.chance(25) and attribute is not kind.label

        def clause(it: Reference) -> str:
            if attribute.adjective is not None:
                return f"mark {it.text} as {'' if value else 'not '}{attribute.adjective}"
            if attribute.sort == "flag":
                return f'turn "{attribute.name}" {"on" if value else "off"} for {it.text}'
            if attribute is kind.label and attribute.name == "name":
                return f"rename {it.text} to {say(value)}"
            if gives and not it.text.startswith("every"):
                return f"give {it.text} {valued(attribute, value)}"
            return f"{verb} {it.owned(measure_name(attribute))} to {say(value)}"

        def apply(each: Entity) -> None:
            require(attribute.sort != "day" or kind.keeps_order(each, attribute, value))
            self._set(
                each, attribute, lambda _: [lambda: value], lambda new: is_stored(new, attribute.path, value)
            )

        def is_met(each: Entity) -> bool:
            return same(kind.value(each, attribute), value)

        return Operation("update", attribute.name, clause, apply, is_met, attribute.path)

    def new_value(
        self,
        kind: Kind,
        attribute: Attribute,
        held: Json = None,
        *,
        sent: Sequence[Json] = (),
        same_entity: bool = False,
    ) -> Json:
        """A value other than `held`; for a list, an element that it lacks. It is like those once `sent`."""
        if attribute.sort == "flag":
            return int(not held) if type(held) is int else not held
        setters = self.abilities[kind.type.name].setters_of(attribute)
        sent = [*sent, *(each.example for each in setters)]
        # As recorded: a grown world's own inventions say nothing more about what the application takes.
        recorded = kind.origin or kind
        seen = [
            *{dumps(each): each for each in sent}.values(),
            *(recorded.value(each, attribute) for each in recorded.entities),
        ]
        wanted = "number" if attribute.sort == "number" else "string"
        seen = [
            value for each in seen for _, value in leaves(each) if kind_of(value) == wanted and value != ""
        ]
        taken = {_spelling(value) for _, value in leaves(held)}
        is_label = attribute is kind.label
        is_fresh = is_label or (attribute.name in CODES and not attribute.repeats)
        for draw in range(_DRAWS):
            if draw or not same_entity:
                self.values.begin()
            if is_label and type(held) is str and held and self.dice.chance(25):
                value = self.values.look_alike(held)
            else:
                value = tidy(self.values.invent(kind.noun, last_name(attribute.path), seen, fresh=is_fresh))
            # Where no two entities share a text, the application may demand that.
            is_shared = attribute.repeats or attribute.name in ("first name", "last name")
            is_unique = is_label or (attribute.sort == "text" and not is_shared)
            if (
                is_sayable(value)
                and _spelling(value) not in taken
                and not (is_unique and kind.holders(attribute, value))
            ):
                return value
        raise Unfit

    def copy(self, attribute: Attribute, source: Reference) -> Operation:
        """The prompt names the entity that holds the value, and not the value."""
        value = self.survey.kind_of(source.entity).value(source.entity, attribute)
        require(is_sayable(value) and attribute.sort != "flag")

        def apply(each: Entity) -> None:
            require(attribute.sort != "day" or self.survey.kind_of(each).keeps_order(each, attribute, value))
            self.script.know(source)
            fetch = partial(self.script.value, source.entity, attribute.path)
            self._set(each, attribute, lambda _: [fetch], lambda new: is_stored(new, attribute.path, value))

        name = measure_name(attribute)
        return Operation(
            "update", attribute.name, lambda it: f"give {it.text} the same {name} as {source.text}", apply
        )

    def _edit_list(self, kind: Kind, attribute: Attribute, item: Json, *, adds: bool) -> Operation:
        require(is_sayable(item))

        def held_by(each: Entity) -> list[Json]:
            return shown_value(self.script.now(each), attribute.path) or []

        def apply(each: Entity) -> None:
            kept = {index: one for index, one in enumerate(held_by(each)) if one != item}
            added = [item] if adds else []

            def whole() -> Json:
                return [*(self.script.value(each, (*attribute.path, index)) for index in kept), *added]

            wanted = [*kept.values(), *added]
            # A tool may add or remove what it is sent, or replace the list with it.
            ways = [lambda: [item], whole]
            self._set(
                each, attribute, lambda _: ways, lambda new: holds(dig(new.after, attribute.path), wanted)
            )

        def clause(it: Reference) -> str:
            what = f"the {attribute.name} {say(item)}"
            return f"add {what} to {it.text}" if adds else f"remove {what} from {it.text}"

        return Operation(
            "update", attribute.name, clause, apply, lambda e: (item in held_by(e)) == adds, attribute.path
        )

    # Relations

    def candidate(self, relation: Relation, beside: Entity | None, avoided: Sequence[Entity] = ()) -> Entity:
        """An entity that one could refer to: one in plain view that lives in the same place."""
        kind = self.survey.kinds[relation.link.target]
        is_listed = bool(self.survey.listings[kind.type.name])
        place = next(relatives(beside, kind.home.link.target), None) if beside and kind.home else None
        for each in self.dice.sample(kind.under(place), 2 * _DRAWS):
            is_seen = not (is_listed and self.survey.is_hidden(each))
            if is_seen and each not in avoided and (beside is None or self.goes_with(each, beside)):
                return each
        raise Unfit

    def goes_with(self, target: Entity, entity: Entity) -> bool:
        """Applications refuse a target from another place, and a circle, though no capture may show it."""
        owner = self.survey.kind_of(target).owner_of(target)
        shared = list(relatives(entity, owner.type.name))[:1] if owner else []
        return shared in ([], [owner]) and entity not in relatives(target, entity.type.name)

    def name_target(self, target: Entity, beside: Entity | None) -> Reference:
        try:
            return self.namer.by_label(target, beside=beside)
        except Unfit:
            return self.namer.name(target)

    def _relink(self, entity: Entity, relation: Relation) -> Operation:
        held = targets(entity, relation.link.slot)
        return self.link(relation, self.name_target(self.candidate(relation, entity, held), entity))

    def _unlink(self, entity: Entity, relation: Relation) -> Operation:
        target = self.dice.pick(targets(entity, relation.link.slot))
        return self.link(relation, self.name_target(target, entity), adds=False)

    def link(self, relation: Relation, target: Reference, *, adds: bool = True) -> Operation:
        script, slot = self.script, relation.link.slot
        require(not relation.is_home)

        def apply(entity: Entity) -> None:
            script.know(target)
            require(not adds or self.goes_with(target.entity, entity))
            held = targets(script.now(entity), slot) if relation.link.many else []
            wanted = {*held, target.entity} if adds else set(held) - {target.entity}

            def is_done(change: Change) -> bool:
                return change.new is not None and set(targets(change.new, slot)) == wanted

            def values(setter: Setter) -> Iterator[Callable[[], Json]]:
                if adds:
                    yield lambda: self.referring(setter, [self.key_of(setter, target.entity)])
                if relation.link.many:
                    yield partial(self._relisted, setter, relation, entity, target.entity, adds)

            removals = () if adds else self.abilities[entity.type.name].removals
            direct = [partial(self._remove, call, entity, target.entity, is_done) for call in removals]
            script.first_of([*direct, partial(self._set, entity, relation, values, is_done)])

        def clause(it: Reference) -> str:
            role = self.namer.as_role(relation, target)
            if relation.link.many:
                return f"add {role} to {it.text}" if adds else f"remove {role} from {it.text}"
            is_label = role.startswith(f'the {relation.name} "')
            named = role.removeprefix(f"the {relation.name} ") if is_label else target.text
            if relation.name == "assignee":
                return f"assign {it.text} to {named}"
            if relation.name in PLACES or role == f"the new {relation.name}":
                return f"move {it.text} to {role}"
            return f"set {it.owned(relation.name)} to {named}"

        def is_met(entity: Entity) -> bool:
            return (target.entity in targets(entity, slot)) == adds

        return Operation("update", relation.name, clause, apply, is_met, relation.path)

    def key_of(self, setter: Setter, target: Entity) -> Json:
        assert setter.member.refers_to is not None
        return self.script.value(target, setter.member.refers_to[1])

    def referring(self, setter: Setter, keys: Sequence[Json]) -> Json:
        """Keys, wrapped as the capture wrapped them."""
        # Beside a key, a reference may hold values of its own, as an order's line does a quantity.
        element = setter.example[0] if type(setter.example) is list else setter.example
        beside = (path for path, _ in leaves(element) if path != key_in(element))
        require(all(plain(last_name(path)) in TYPE_FIELDS for path in beside))
        return wrapped_like(setter.example, list(keys))

    def _relisted(
        self, setter: Setter, relation: Relation, entity: Entity, target: Entity, adds: bool
    ) -> Json:
        assert setter.member.refers_to is not None
        inner = key_place(relation, setter.member.refers_to[1])
        if inner is None:
            raise Unfit
        held = targets(self.script.now(entity), relation.link.slot)
        if not adds and not relation.link.embedded:
            self.script.show(target, relation.link.keys[0])
        kept = [(*relation.path, index, *inner) for index, each in enumerate(held) if each != target]
        keys = [self.script.value(entity, path) for path in kept]
        return self.referring(setter, [*keys, self.key_of(setter, target)] if adds else keys)

    def _remove(self, call: Call, entity: Entity, target: Entity, is_done: Callable[[Change], bool]) -> None:
        require(all(p.type == target.type.name for p in address_places(call.plan) if is_inner(p)))
        sent = self.script.aim(call, blank_request(call), entity, target)
        require(is_done(self.script.write(call, sent, entity).only("updated", entity)))

    # Sending

    def request(self, call: Call, entity: Entity | None, members: dict[Path, Json]) -> Json:
        sent = blank_request(call)
        for path, value in members.items():
            sent = put(sent, call.plan.input_path + path, value)
        return sent if entity is None else self.script.aim(call, sent, entity)

    def _set(
        self,
        entity: Entity,
        field: Attribute | Relation,
        values: Callable[[Setter], Iterator[Callable[[], Json]] | list[Callable[[], Json]]],
        is_done: Callable[[Change], bool],
    ) -> None:
        """Set a field with the first tool that does just that, sending the others back if it must."""

        def attempt(setter: Setter, value: Callable[[], Json], carries: bool) -> None:
            self.script.aim(setter.call, setter.call.sent, entity)
            members = self._carried(setter, entity) if carries else {}
            sent = self.request(setter.call, entity, members | {setter.path: value()})
            effect = self.script.write(setter.call, sent, entity)
            require(is_done(effect.only("updated", entity)))
            require(all(any(is_within(slot, own) for own in setter.member.slots) for slot in effect.slots))
            self.script.ask(entity, [setter.slot])

        setters = self.abilities[entity.type.name].setters_of(field)
        self.script.first_of(
            partial(attempt, setter, value, carries)
            for carries in (False, True)
            for setter in setters
            for value in values(setter)
        )

    def _carried(self, setter: Setter, entity: Entity) -> dict[Path, Json]:
        row = self.script.now(entity).row
        return {
            (name,): self.script.value(entity, own_slot(name, member))
            for name, member in (setter.call.plan.members or {}).items()
            if name != setter.path[0] and member.slots and dig(row, own_slot(name, member)) is not ABSENT
        }


def _is_the_purpose(call: Call, change: Change, slot: Path) -> bool:
    """Whether an action did what its verb says: more than write to a log, and not toggle something off."""
    held = change.held(slot)[1]
    if type(held) is list:
        return not change.is_log(slot)
    rules = (rule for effect in call.plan.effects for rule in effect.assignments if rule.slot == slot)
    return bool(held) or not any(
        slot in reads(rule.value, name) for rule in rules for name in ("old", "this")
    )


def _spelling(value: Json) -> Json:
    return normal(tidy(value)) if type(value) is str else value if is_sayable(value) else None


def is_stored(change: Change, path: Path, value: Json) -> bool:
    """Whether a field holds a value as it was sent, or as a colour without its mark."""
    held = dig(change.after, path)
    return holds(held, value) or (type(value) is str and held == value.lstrip("#"))

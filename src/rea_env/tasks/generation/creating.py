"""Making an entity like a recorded one, and the clause that asks for it."""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Json, Path, kind_of, leaves, put
from rea_env.tasks.changes import targets
from rea_env.tasks.generation.abilities import Creation, Setter
from rea_env.tasks.generation.dice import Unfit, require
from rea_env.tasks.generation.kinds import Attribute, Relation
from rea_env.tasks.generation.operations import Operations, is_stored
from rea_env.tasks.generation.phrases import Reference, valued
from rea_env.tasks.generation.values import tidy
from rea_env.tasks.generation.wording import indefinite, is_person, is_sayable, say, series

_NAMING = {"name": "named", "title": "titled"}


class NewEntity:
    """Creates it under, or referring to, `given`. `reference` is how a later clause speaks of it.

    With a label that is `taken`, the application must refuse it.
    """

    def __init__(
        self,
        operations: Operations,
        creation: Creation,
        given: Reference | None = None,
        taken: str | None = None,
    ) -> None:
        self._taken = taken
        self._operations = operations
        self._survey, self._dice, self._namer = operations.survey, operations.dice, operations.namer
        self._kind = self._survey.kinds[creation.call.plan.type]
        self._owner = self._choose_owner(creation, given)
        self._values: dict[Attribute, Json] = {}
        self._targets: list[tuple[Setter, Relation, Reference]] = []
        members = self._choose_members(creation, None if self._owner is given else given)
        self.reference = self._create(creation, members)

    def _choose_owner(self, creation: Creation, given: Reference | None) -> Reference | None:
        if creation.owner is None:
            return None
        if given is None or given.entity.type.name != creation.owner:
            place = given and self._survey.kind_of(given.entity).owner_of(given.entity)
            is_near = place and place.type.name == creation.owner
            owner = (
                place if place and is_near else self._dice.pick(self._survey.kinds[creation.owner].entities)
            )
            require(not self._survey.is_hidden(owner))
            given = self._namer.by_label(owner)
        self._operations.script.know(given)
        return given

    def _choose_members(self, creation: Creation, unplaced: Reference | None) -> dict[Path, Json]:
        operations = self._operations
        beside = self._owner.entity if self._owner else None
        members: dict[Path, Json] = {}
        operations.values.begin()
        for setter in creation.setters:
            field = setter.field
            is_needed = setter.member.required or field is self._kind.label or len(creation.setters) < 3
            is_place = (
                isinstance(field, Relation) and unplaced and field.link.target == unplaced.entity.type.name
            )
            if not (is_needed or is_place) and self._dice.chance(30):
                continue
            if isinstance(field, Attribute) and (value := self._initial(setter, field)) is not ABSENT:
                members[setter.path] = self._values[field] = value
            elif isinstance(field, Relation):
                if unplaced and field.link.target == unplaced.entity.type.name:
                    target, unplaced = unplaced, None
                else:
                    target = operations.name_target(operations.candidate(field, beside), beside)
                operations.script.know(target)
                beside = beside or target.entity
                members[setter.path] = operations.referring(
                    setter, [operations.key_of(setter, target.entity)]
                )
                self._targets.append((setter, field, target))
            else:
                require(not setter.member.required)
        # The application may make the label itself, of other values or as a code.
        is_labelled = any(each.field and each.field is self._kind.label for each in creation.setters)
        require(members and unplaced is None and is_labelled == (self._kind.label in self._values))
        return members

    def _initial(self, setter: Setter, attribute: Attribute) -> Json:
        """An invented value, of the same JSON type as the recorded one."""
        value = tidy(setter.example)
        if attribute.sort in ("day", "moment", "link"):
            # All of an entity's days move together, so that its end stays after its start.
            return self._operations.values.invent(self._kind.noun, attribute.name, [value], fresh=True)
        if not all(map(is_sayable, value if type(value) is list else [value])):
            return ABSENT
        if attribute.sort == "flag":
            return type(value)(self._dice.chance(50))
        try:
            drawn = [
                self._operations.new_value(self._kind, attribute, sent=[value], same_entity=True)
                for _ in leaves(value)
            ]
        except Unfit:
            # Or else every such task would hold the one text that the recording sent.
            return value if setter.member.required else ABSENT
        if type(value) is list:
            return list(dict.fromkeys(drawn))
        return drawn[0] if kind_of(drawn[0]) == kind_of(value) else value

    def _create(self, creation: Creation, members: dict[Path, Json]) -> Reference:
        operations, script = self._operations, self._operations.script
        owner = self._owner.entity if self._owner else None
        sent = operations.request(creation.call, owner, members)
        if self._taken is not None:
            return self._be_refused(creation, sent)
        change = script.write(creation.call, sent).only("created")
        made = change.subject
        stated = {attribute.path: value for attribute, value in self._values.items()}
        require(all(is_stored(change, path, value) for path, value in stated.items()))
        for _, relation, target in self._targets:
            require(targets(made, relation.link.slot) == [target.entity])
            require(operations.goes_with(target.entity, made))
        placing = [slot for slot in made.type.links if owner and targets(made, slot) == [owner]]
        script.ask(made, [*stated, *(relation.link.slot for _, relation, _ in self._targets), *placing[:1]])
        script.topics += [each.field.name for each in creation.setters if each.field and each.path in members]
        reference = Reference(made, f"the new {self._kind.noun}", tuple(stated.items()))
        script.know(reference)
        return reference

    def _be_refused(self, creation: Creation, sent: Json) -> Reference:
        script, label = self._operations.script, self._kind.label
        setter = self._dice.pick(each for each in creation.setters if label and each.field is label)
        assert label is not None
        # With a new label it is accepted, so nothing else is wrong with it.
        script.rehearse(creation.call, sent)
        self._values[label] = self._taken
        script.be_refused(creation.call, put(sent, creation.call.plan.input_path + setter.path, self._taken))
        return Reference(self._kind.entities[0], "")

    def clause(self) -> str:
        kind, values = self._kind, dict(self._values)
        text = indefinite(kind.noun)
        if kind.label in values and kind.label and (verb := _NAMING.get(kind.label.name)):
            text += f" {verb} {say(values.pop(kind.label))}"
        subjects, details = [], [valued(each, value) for each, value in values.items() if not each.adjective]
        for setter, relation, target in self._targets:
            noun = self._survey.kind_of(target.entity).noun
            is_known = target.text.startswith(("the new ", "that "))
            is_subject = kind.label is None or is_known or (setter.member.required and not is_person(noun))
            if is_subject and relation.name == noun and not relation.link.many:
                subjects.append(target.text)
            else:
                details.append(self._namer.as_role(relation, target))
        text += f" to {self._owner.text}" if self._owner else ""
        text += f" for {series(subjects)}" if subjects else ""
        text += f"{',' if self._owner or subjects else ''} with {series(details)}" if details else ""
        marks = [
            f"{'' if value else 'not '}{each.adjective}" for each, value in values.items() if each.adjective
        ]
        text += f", marked as {series(marks)}" if marks else ""
        return f"{'add' if self._owner else self._dice.pick(('create', 'add'))} {text}"

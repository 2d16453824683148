"""Growing a starting world, through the environment's own writes wherever it has them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from rea_env.errors import ReaError, ResourceConstraint
from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, put, text_of
from rea_env.lexicon import last_name, refers_to
from rea_env.limits import LIMITS
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Sent, Tool
from rea_env.model.expressions import NOTHING, Ticket, walk
from rea_env.model.plans import Member, Plan
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.run import run_plan
from rea_env.tasks.addressing import (
    address_places,
    aimed_at,
    own_slot,
    relatives,
    revision_places,
    step_of,
    with_value,
)
from rea_env.tasks.changes import is_within, shown_path, shown_value
from rea_env.tasks.generation.abilities import Abilities, Setter
from rea_env.tasks.generation.copying import copy_of
from rea_env.tasks.generation.dice import Dice, Unfit, require
from rea_env.tasks.generation.kinds import Attribute, Kind
from rea_env.tasks.generation.members import (
    action_request,
    blank_request,
    input_of,
    key_in,
    members_of,
    wrapped_like,
)
from rea_env.tasks.generation.requests import is_envelope, without_session
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.values import Values
from rea_env.tasks.generation.wording import is_code
from rea_env.tasks.mistakes import plan_of
from rea_env.tasks.running import StepFailed, perform
from rea_env.tasks.writes import moments

# A way to create is given up when it has failed this often in a row.
_PATIENCE = 40
# Room for this many writes, each a second long, for every entity.
_WRITES_EACH = 8
_LOOK_ALIKES, _TWINS = 14, 5


@dataclass(frozen=True)
class _Template:
    """An accepted request that creates. A handler's may have no plan."""

    tool: Tool
    plan: Plan | None
    sent: Sent


@dataclass
class _Making:
    """What has been chosen for one new entity."""

    kind: Kind
    #: The entities that it refers to, its owner first.
    near: list[Entity] = field(default_factory=list)
    label: Json = None
    is_twin: bool = False


class Growth:
    def __init__(self, survey: Survey, abilities: dict[str, Abilities], dice: Dice, values: Values) -> None:
        self._survey, self._abilities, self._dice, self._values = survey, abilities, dice, values
        self._episode = survey.open()
        #: The entities of each type that is fully grown, the most popular first.
        self._grown: dict[str, list[Entity]] = {}
        self._by_owner: dict[str, dict[Entity | None, list[Entity]]] = {}
        self._labels: dict[tuple[str, Entity | None], list[Json]] = {}
        self._codes: dict[Attribute, set[Json]] = {}
        self._plans: dict[str, Plan] = {}
        self._seen: dict[tuple[str, str], list[Json]] = {}
        #: Whether a tool must be sent an entity's other fields back, lest it clears them.
        self._replaces: dict[str, bool] = {}

    def grow(self, scale: int) -> bytes:
        """A rea-state/v1 document with about `scale` times the recorded entities."""
        kinds, store = self._survey.kinds, self._episode.state.store
        templates = self._templates()
        if not self._counts_writes():
            # In the past, so that an agent's writes are the latest, and draw no id that one of these drew.
            store.writes = -_WRITES_EACH * scale * sum(len(kind.entities) + 1 for kind in kinds.values())
        for kind in self._in_order():
            name = kind.type.name
            missing = max(len(kind.entities), name in templates) * scale - store.count(name)
            failures = 0
            while missing > 0 and failures < _PATIENCE and (name in templates or self._may_copy(kind)):
                self._values.begin()
                try:
                    self._create(kind, templates[name]) if name in templates else self._copy(kind)
                    missing, failures = missing - 1, 0
                except (Unfit, StepFailed):
                    failures += 1
            self._grown[name] = self._dice.shuffled(self._episode.entities(name))
            self._by_owner.pop(name, None)
            self._episode.take_baseline()
        # An invented world is given data, whatever guesses went into inventing it.
        document = b"".join(self._episode.state_parts(marked=False))
        if len(document) > LIMITS.state_bytes:
            message = (
                f"A world of this scale takes {len(document)} bytes, over the {LIMITS.state_bytes} of a state"
            )
            raise ResourceConstraint(message, "Lower --scale.")
        return document

    def _counts_writes(self) -> bool:
        """Whether some field shows the count of writes, which then must not be negative."""
        effects = (effect for plan in self._survey.model.plans.values() for effect in plan.effects)
        rules = (rule.value for effect in effects for rule in effect.assignments)
        return any(isinstance(node, Ticket) for rule in rules for node in walk(rule))

    def _in_order(self) -> list[Kind]:
        """Each type after those that it refers to, as far as circles allow."""
        kinds = self._survey.kinds
        needs = {
            name: [other for other, target in kinds.items() if other != name and _refers(kind, target)]
            for name, kind in kinds.items()
        }
        while True:
            try:
                return [kinds[name] for name in TopologicalSorter(needs).static_order()]
            except CycleError as error:
                # The type with more entities is the likelier to be the one that belongs to the other.
                circle = error.args[1]
                needed, name = min(pairwise(circle), key=lambda pair: len(kinds[pair[1]].entities))
                needs[name].remove(needed)

    # Creating

    def _templates(self) -> dict[str, list[_Template]]:
        found: dict[str, list[_Template]] = {}
        for calls in self._survey.recorded.values():
            plan = calls[0].plan
            creates = any(effect.kind == "create" and effect.type == plan.type for effect in plan.effects)
            for call in calls if creates and plan.writes else ():
                if input_of(call):
                    found.setdefault(plan.type, []).append(_Template(call.tool, plan, call.sent))
        world = self._survey.world
        for endpoint in (world.endpoints[spec.tool.name] for spec in world.catalog.tools):
            tool = endpoint.tool
            if tool.name in world.handled and tool.method == "POST" and plan_of(world, tool.name) is None:
                accepted = (each for each in endpoint.recordings if (each.exchange.status or 400) < 400)
                own = [_Template(tool, None, without_session(tool, each.sent)) for each in accepted]
                nouns = split_path(tool.path_template)[-1:] + (
                    [tool.operation.name] if tool.operation else []
                )
                for name, kind in self._survey.kinds.items():
                    if own and any(refers_to(noun, kind.type.noun) for noun in nouns):
                        found.setdefault(name, []).extend(own)
        return found

    def _create(self, kind: Kind, templates: Sequence[_Template]) -> None:
        template = self._dice.pick(templates)
        making = _Making(kind)
        sent = self._addressed(template, making)
        place = template.plan.input_path if template.plan else ("body",)
        members = dig(sent, place)
        require(type(members) is dict)
        for other in templates:
            # A recording may have left out what every entity has, to see what happens.
            for name, value in (dig(other.sent, place) or {}).items() if other.tool is template.tool else ():
                if name not in members and name in kind.always_held:
                    members = members | {name: value}
        own = [each.path for each in address_places(template.plan)] if template.plan else []
        sent, paths = put(sent, place, members), set[Path]()
        for path, member in members_of(template.plan, members):
            paths.add(path)
            if not is_envelope(template.tool, place + path) and place + path not in own:
                siblings = [dig(each.sent, place + path) for each in templates]
                value = self._member(making, last_name(path), member, dig(members, path), siblings)
                sent = put(sent, place + path, value)
        serial = self._episode.state.store.next_serial
        self._send(template.tool, sent)
        made = (self._now(kind, each) for each in range(serial, self._episode.state.store.next_serial))
        entity = self._dice.pick(filter(None, made))
        if making.label is not None:
            self._labels_beside(making).append(making.label)
        if template.tool.name not in self._survey.world.handled:
            entity = self._with_own_codes(kind, entity, [value for _, value in leaves(sent)])
        self._stir(entity, making, paths)

    def _with_own_codes(self, kind: Kind, entity: Entity, sent: Sequence[Json]) -> Entity:
        """A plan that has not learned how entities are numbered gives each the same recorded code."""
        row = entity.row
        for each in kind.codes:
            taken, code = self._codes.setdefault(each, set(each.values)), dig(row, each.path)
            if type(code) is str and code in taken and code not in sent:
                drawn = (self._values.redrawn(r"\d(?=\d{0,2}$)", code) for _ in range(_PATIENCE))
                code = next((other for other in drawn if other not in taken), code)
                row = put(row, each.path, code)
            taken.add(code if type(code) is str else None)
        if row is not entity.row:
            self._episode.state.store.put(kind.type.name, entity.serial, row)
        return self._now(kind, entity.serial) or entity

    def _addressed(self, template: _Template, making: _Making) -> Sent:
        """The request under another owner, and with a new key where the caller chooses that."""
        sent, plan, kind = template.sent, template.plan, making.kind
        if plan is None:
            segments = split_path(template.tool.path_template)
            for parameter in template.tool.params:
                path = ("path", parameter.name)
                if reference := self._reference(segments[parameter.index - 1], dig(sent, path)):
                    sent = with_value(sent, path, self._target(making, reference[0]).read(reference[1]))
            return sent
        for place in revision_places(plan):
            sent = put(sent, place.path, ABSENT)
        for place in reversed(address_places(plan)):
            if place.type == kind.type.name and place.role == "this":
                keys = [entity.read(place.slot) for entity in kind.entities] or [dig(sent, place.path)]
                value = self._values.invent(kind.noun, last_name(place.slot), keys, fresh=True)
                serials = self._context().serials(place.type, (place.slot,), [value])
                require(not serials)
            else:
                named = (one for each in making.near for one in relatives(each, place.type))
                value = (next(named, None) or self._target(making, place.type)).read(place.slot)
            sent = with_value(sent, place.path, value)
        return sent

    def _member(
        self, making: _Making, name: str, member: Member | None, value: Json, siblings: Sequence[Json]
    ) -> Json:
        kind = making.kind
        if member and member.refers_to and not is_blank(value):
            is_own = member.refers_to[0] == kind.type.name
            if is_own and not member.required and self._dice.chance(80):
                return ABSENT
            try:
                return self._keys(making, member, value)
            except Unfit:
                require(not member.required)
                return ABSENT
        if member and not member.slots and member.unexplained:
            return value
        path = shown_path(own_slot(name, member)) if member and member.slots else (name,)
        if type(value) is str and kind.label and is_within(kind.label.path, path):
            return self._label(making, name, value)
        return self._varied(making, path, value, siblings)

    def _varied(self, making: _Making, path: Path, value: Json, siblings: Sequence[Json]) -> Json:
        kind, name = making.kind, last_name(path)
        if type(value) is dict:
            return {
                inner: self._varied(
                    making, (*path, inner), member, [dig(each, (inner,)) for each in siblings]
                )
                for inner, member in value.items()
            }
        if type(value) is list:
            items = [item for each in siblings if type(each) is list for item in each]
            varied = [self._varied(making, path, item, items) for item in value]
            return [item for index, item in enumerate(varied) if item not in varied[:index]]
        if reference := self._reference(name, value):
            return type(value)(self._target(making, reference[0]).read(reference[1]))
        if is_blank(value):
            return value
        if kind.label and path == kind.label.path:
            return self._label(making, name, value)
        if (key := (kind.type.name, str(path))) not in self._seen:
            held = (held for entity in kind.entities for _, held in leaves(dig(kind.row(entity), path)))
            self._seen[key] = [each for each in held if type(each) is type(value) and not is_blank(each)]
        seen = [*self._seen[key], *(each for each in siblings if type(each) is type(value) and each != "")]
        is_key = path in kind.type.key or name in ("slug", "identifier", "code", "sku", "login")
        # A day or a time goes with the others of its request, as a start does with an end.
        is_dated = type(value) is str and value[:4].isdigit() and value[4:5] == "-"
        return self._values.invent(kind.noun, name, [value] if is_dated else seen, fresh=is_key)

    def _label(self, making: _Making, name: str, value: Json) -> Json:
        kind, taken = making.kind, self._labels_beside(making)
        assert kind.label is not None
        can_close = kind.label.name in ("title", "subject") and any(self._closers(kind))
        if taken and can_close and self._dice.chance(_TWINS):
            making.is_twin, label = True, self._dice.pick(taken)
        elif taken and type(value) is str and self._dice.chance(_LOOK_ALIKES):
            label = self._values.look_alike(text_of(self._dice.pick(taken)))
        else:
            label = self._values.invent(kind.noun, name, [value, *kind.label.values], fresh=True)
        require(making.is_twin or label not in taken)
        making.label = label
        return label

    def _labels_beside(self, making: _Making) -> list[Json]:
        kind = making.kind
        owner = making.near[0] if making.near and kind.type.home else None
        if (kind.type.name, owner) not in self._labels:
            held = (kind.value(each, kind.label) for each in kind.under(owner) if kind.label)
            self._labels[kind.type.name, owner] = [label for label in held if type(label) is str and label]
        return self._labels[kind.type.name, owner]

    # References

    def _reference(self, name: str, value: Json) -> tuple[str, Path] | None:
        """The type and key that a member names, where no plan says: `asset_id` with the id of an asset."""
        for kind in self._survey.kinds.values() if type(value) in (int, str) else ():
            if len(kind.type.key) == 1 and kind.entities and refers_to(name, kind.type.noun):
                keys = [entity.read(kind.type.key[0]) for entity in kind.entities]
                if text_of(value) in map(text_of, keys) or (
                    type(keys[0]) is int and text_of(value).isdigit()
                ):
                    return kind.type.name, kind.type.key[0]
        return None

    def _keys(self, making: _Making, member: Member, example: Json) -> Json:
        """The keys of other targets, wrapped as the example wraps its own."""
        assert member.refers_to is not None
        type_name, key = member.refers_to
        sample = dig(example[0] if type(example) is list else example, key_in(example))
        count = 1 + self._dice.below(len(example) + 1) if type(example) is list else 1
        chosen = dict.fromkeys(self._target(making, type_name) for _ in range(count))
        keys = [text_of(each.read(key)) if type(sample) is str else each.read(key) for each in chosen]
        return wrapped_like(example, keys)

    def _target(self, making: _Making, type_name: str) -> Entity:
        """An entity to refer to, from the same place as the others. A few are far more popular than most."""
        kind = self._survey.kinds[type_name]
        options = self._grown.get(type_name) or list(kind.entities)
        if kind.home is not None:
            places = (one for each in making.near for one in relatives(each, kind.home.link.target))
            if (place := next(places, None)) is not None:
                if type_name not in self._by_owner:
                    self._by_owner[type_name] = kind.by_owner(options)
                options = self._by_owner[type_name].get(place, [])
        require(options)
        target = options[len(options) * self._dice.below(1000) ** 3 // 1000**3]
        making.near.append(target)
        return target

    # Changing what was made

    def _stir(self, entity: Entity, making: _Making, sent: set[Path]) -> None:
        """A creation leaves every entity in one state, so some get another."""
        kind, able = making.kind, self._abilities[entity.type.name]
        unset = {each.path: each for each in able.setters if each.field and each.path not in sent}
        closers = list(self._closers(kind))
        lacking = [path for path in unset if path[0] in kind.always_held and path[0] not in entity.row]
        setters = [each for path, each in unset.items() if path in lacking or self._dice.chance(45)]
        for setter in setters + (closers[:1] if making.is_twin else []):
            with suppress(Unfit, StepFailed):
                self._set(entity, making, setter, closes=making.is_twin and setter in closers)
        for verb, call in ((each.verb, each.call) for each in able.actions):
            if call.plan.kind == "update" and self._dice.chance(4 if verb in ("delete", "trash") else 15):
                current = self._now(kind, entity.serial) or entity
                with suppress(Unfit, StepFailed):
                    self._send(call.tool, aimed_at(call.plan, action_request(call), current))

    def _closers(self, kind: Kind) -> Iterator[Setter]:
        setters = self._abilities[kind.type.name].setters
        return (each for each in setters if each.field and each.field.name in ("state", "status"))

    def _set(self, entity: Entity, making: _Making, setter: Setter, *, closes: bool) -> None:
        kind, call, field = making.kind, setter.call, setter.field
        current = self._now(kind, entity.serial) or entity
        example, name = setter.example, last_name(setter.path)
        require(
            not isinstance(field, Attribute) or (field is not kind.label and field.path not in kind.type.key)
        )
        making = replace(making, near=[current, *making.near])
        value = example if closes else self._member(making, name, setter.member, example, [example])
        require(value is not ABSENT)
        sent = put(
            aimed_at(call.plan, blank_request(call), current), call.plan.input_path + setter.path, value
        )
        if call.tool.name not in self._replaces:
            self._replaces[call.tool.name] = self._would_clear(call.tool, sent)
        for name, member in (call.plan.members or {}).items() if self._replaces[call.tool.name] else ():
            held = shown_value(current, shown_path(own_slot(name, member))) if member.slots else ABSENT
            if name != setter.path[0] and held is not ABSENT:
                sent = put(sent, (*call.plan.input_path, name), held)
        self._send(call.tool, sent)

    def _would_clear(self, tool: Tool, sent: Sent) -> bool:
        trial = self._episode.fork()
        trial.take_baseline()
        try:
            perform(step_of(tool, sent), trial, {})
        except StepFailed:
            return True
        changes = (change for moment in moments(trial) for change in moment.changes if change.old)
        return any(
            change.alters(slot) and is_blank(change.held(slot)[1])
            for change in changes
            for slot in change.slots
        )

    # Types that no write creates

    def _may_copy(self, kind: Kind) -> bool:
        """Statuses and the like are the application's own, and a log grows by itself."""
        effects = (effect for plan in self._survey.model.plans.values() for effect in plan.effects)
        is_logged = any(effect.kind == "create" and effect.type == kind.type.name for effect in effects)
        is_plain = len(kind.type.key) == 1 and len(kind.entities) >= 5 and not is_code(kind.noun)
        return bool(is_plain and kind.label and self._survey.listings[kind.type.name] and not is_logged)

    def _copy(self, kind: Kind) -> None:
        assert kind.label is not None
        source, making, store = self._dice.pick(kind.entities), _Making(kind), self._episode.state.store
        label = self._label(making, last_name(kind.label.path), kind.value(source, kind.label))
        row = copy_of(source, kind, label, store.count(kind.type.name), self._values, self._dice)
        require(not self._context().serials(kind.type.name, kind.type.key, [dig(row, kind.type.key[0])]))
        store.insert(kind.type.name, row)
        self._labels_beside(making).append(label)

    def _send(self, tool: Tool, sent: Sent) -> None:
        state, world = self._episode.state, self._survey.world
        if tool.name in world.handled:
            perform(step_of(tool, sent), self._episode, {})
            return
        # Past the episode, which would measure the whole state again and again to keep it within bounds.
        try:
            outcome = run_plan(state.snapshot.model, self._silent(tool), sent, state.store, strict=True)
        except ReaError:
            raise Unfit from None
        require(outcome.view not in ("missing", "refused"))

    def _silent(self, tool: Tool) -> Plan:
        """A tool's plan without its answer, which takes as long to make as the write."""
        if tool.name not in self._plans:
            plan = self._survey.model.plans[tool.name]
            quiet = (
                replace(each, view=None, reply=replace(each.reply, body=NOTHING)) for each in plan.served
            )
            self._plans[tool.name] = replace(plan, branches=(*plan.declines, *quiet))
        return self._plans[tool.name]

    def _context(self) -> Interpreter:
        return Interpreter(self._survey.model, self._episode.state.store)

    def _now(self, kind: Kind, serial: int) -> Entity | None:
        return self._context().entity(kind.type.name, serial) or None


def _refers(kind: Kind, target: Kind) -> bool:
    """By a stored link or, in a handler's table, by the name of a field."""
    links = (link for slot, link in kind.type.links.items() if slot not in kind.type.derived)
    names = () if kind.type.links else (name for entity in kind.entities[:1] for name in entity.row)
    return any(link.target == target.type.name for link in links) or any(
        refers_to(name, target.type.noun) for name in names
    )

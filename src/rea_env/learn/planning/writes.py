"""Plans for the tools that write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.observe.calls import carriers
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.creates import CreateAssigner
from rea_env.learn.planning.draft import Draft, Setter
from rea_env.learn.planning.reads import fixed_places, query_words
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.setters import changed, presumed_setters
from rea_env.learn.planning.side_effects import side_effects
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.planning.updates import UpdateAssigner
from rea_env.learn.planning.write_answers import answer_of
from rea_env.learn.planning.write_members import members_of
from rea_env.learn.planning.write_pool import WritePool
from rea_env.learn.values import is_moment
from rea_env.model.expressions import NOTHING, THIS, Choice, Expr, Select, generates, reads
from rea_env.model.plans import Assignment, Effect, Plan
from rea_env.model.plans import Kind as PlanKind
from rea_env.model.types import DOCUMENT


class KindWriter:
    """Plans the writes to one type together, so that each learns from the others' calls."""

    def __init__(self, stage: Stage, rules: Rules, kind: Kind, subjects: Sequence[Subject]) -> None:
        self._stage, self._rules, self._kind = stage, rules, kind
        #: Creates come first: an update that replaces an entity takes its defaults from them.
        self.subjects = sorted(subjects, key=lambda subject: not subject.does("create"))
        self._pool = WritePool(stage, rules, kind, subjects)
        self._creation: list[Assignment] = []
        #: Set by the caller from the novelties of all types. See `CreateAssigner`.
        self.schemaless = self.lenient = False

    def stores_only_what_is_sent(self) -> bool:
        return self._pool.stores_only_what_is_sent()

    def novelties(self) -> list[bool]:
        return self._pool.novelties()

    def plan(self, subject: Subject) -> Draft:
        stage, kind, tool = self._stage, self._kind, subject.tool
        setters = self._pool.setters_for(subject)
        creator = CreateAssigner(stage, self._rules, subject, setters, self.schemaless, self.lenient)
        if subject.general:
            if subject.does("create"):
                self._creation, _ = creator.assignments()
            setters = setters + presumed_setters(stage, kind, setters, self._self_filled(subject))
            creator.setters = setters
        effects, required = self._effects(subject, setters, creator)
        effects += side_effects(stage, subject)
        answer = answer_of(stage, subject)
        understood = subject.address.places() | carriers(tool) | _read_by(effects, "sent")
        used = {path[:1] for path in _read_by(effects, "input")}
        takes_any_query = subject.input_path == ("query",) or isinstance(subject.address.each, Select)
        plan = Plan(
            tool.name,
            _plan_kind(subject),
            kind.name,
            answer.reply,
            answer.view,
            (*subject.address.expressions(), ("input", subject.input)),
            effects=tuple(effects),
            each=subject.address.each,
            input_path=subject.input_path,
            members=members_of(stage, subject, setters, self._pool.acts, required, used),
            ignored=carriers(tool),
            fixed=fixed_places(subject.calls, understood, ("path",)) | _switches(subject, used, understood),
            query_words=None if takes_any_query else query_words(subject.calls, understood),
            created_reply=answer.created_reply,
        )
        return Draft(plan, subject.address, kind, setters)

    def _self_filled(self, subject: Subject) -> frozenset[Path]:
        """The fields that the application fills by itself, which no member is presumed to set."""
        kind, updates = self._kind, subject.does("update")
        made = {
            start.slot
            for start in self._creation
            if generates(start.value) or reads(start.value, "this") or reads(start.value, "parent")
        }
        moved = {
            slot for slot in kind.slots for act in updates if changed(act, slot) and not _dropped(act, slot)
        }
        stamps = {
            slot for slot in kind.slots if all(is_moment(thing.first_value(slot)) for thing in kind.things)
        }
        return frozenset(made | moved | stamps)

    def _effects(
        self, subject: Subject, setters: Sequence[Setter], creator: CreateAssigner
    ) -> tuple[list[Effect], set[Path]]:
        """The effects on the subject, and the members that they cannot do without."""
        name, required = self._kind.name, set[Path]()
        if subject.does("delete"):
            return [Effect("delete", name)], required
        # Where in the row a store without a schema keeps the members that no setter knows.
        keeps: Path | None = None
        if self.schemaless and subject.general:
            keeps = (DOCUMENT,) if self._kind.is_document else ()
        effects = []
        if subject.does("create"):
            assignments, required = creator.assignments()
            target = THIS if subject.address.find("this") else NOTHING
            effects.append(Effect("create", name, target, tuple(assignments), keeps))
        if subject.does("update"):
            replaces = subject.general and self._replaces(subject, setters)
            defaults = [] if self.schemaless else self._creation
            updater = UpdateAssigner(self._stage, self._rules, subject, setters)
            assignments = updater.assignments(defaults if replaces else None)
            effects.append(Effect("update", name, THIS, tuple(assignments), keeps, replaces))
            # An upsert that finds its entity needs none of the members that creating one does.
            required = set()
        return effects, required

    def _replaces(self, subject: Subject, setters: Sequence[Setter]) -> bool:
        """Whether fields that an update does not send are reset. Without a schema, PUT does so."""
        kind = self._kind
        settable = {setter.slot for setter in setters if kind.is_document or not setter.presumed} - set(
            kind.key
        )
        lost = kept = 0
        for act in subject.does("update"):
            sent = {setter.slot for setter in setters if act.sends(setter.member)}
            lost += sum(_dropped(act, setter.slot) for setter in setters if setter.presumed)
            for slot in settable - sent:
                old, new = dig(act.old.row, slot), dig(act.this.row, slot)
                if not old or not self._stage.shows_effect(act.thing, slot, act.call):
                    continue
                if not new:
                    lost += 1
                elif new == old:
                    kept += 1
        return lost > kept or (
            not kept and (self.schemaless or kind.is_document) and subject.tool.method == "PUT"
        )


def _dropped(act: Act, slot: Path) -> bool:
    return dig(act.this.row, slot) is ABSENT and dig(act.old.row, slot) is not ABSENT


def _read_by(effects: Sequence[Effect], variable: str) -> set[Path]:
    values = [assignment.value for effect in effects for assignment in effect.assignments]
    values += [effect.target for effect in effects]
    return {path for value in values for path in reads(value, variable)}


def _plan_kind(subject: Subject) -> PlanKind:
    if subject.kind.is_document:
        return "document-write"
    if subject.does("delete"):
        return "delete"
    return "update" if subject.does("update") else "create"


def _switches(subject: Subject, used: set[Path], understood: set[Path]) -> dict[Path, tuple[Json, ...]]:
    """An action's members that nothing reads may choose its effect, so they must stay as recorded."""
    prefix = subject.input_path
    if subject.general or any(type(step) is int for step in prefix):
        return {}
    places = fixed_places(subject.calls, understood | {prefix + member for member in used}, ("body",))
    return {place: values for place, values in places.items() if all(_is_switch(value) for value in values)}


def _is_switch(value: Json) -> bool:
    return type(value) is bool or (type(value) is str and value.isalpha())


def supplied_links(drafts: Mapping[str, Draft]) -> set[tuple[str, Path]]:
    """The references that a create cannot do without."""
    supplied = set()
    for draft in drafts.values():
        creates = [effect for effect in draft.plan.effects if effect.kind == "create"]
        for effect in creates:
            for assignment in effect.assignments:
                if assignment.slot in draft.kind.links and _needs_its_source(assignment.value):
                    supplied.add((effect.type, assignment.slot))
    return supplied


def _needs_its_source(value: Expr) -> bool:
    """Whether a field has no default of its own for when its member is not sent."""
    while isinstance(value, Choice):
        value = value.cases[0][1]
    return value == NOTHING or any(reads(value, name) for name in ("parent", "sent", "this"))

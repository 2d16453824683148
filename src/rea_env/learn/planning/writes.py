"""Plans for the tools that write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.observe.calls import carriers
from rea_env.learn.planning.branches import declines
from rea_env.learn.planning.creates import CreateAssigner
from rea_env.learn.planning.draft import Draft, Setter
from rea_env.learn.planning.reads import fixed_places, query_words
from rea_env.learn.planning.setters import changed, presumed_setters
from rea_env.learn.planning.side_effects import side_effects
from rea_env.learn.planning.subjects import Act, Reading, Subject
from rea_env.learn.planning.updates import UpdateAssigner
from rea_env.learn.planning.write_answers import answer_of
from rea_env.learn.planning.write_members import members_of
from rea_env.learn.planning.write_pool import WritePool
from rea_env.learn.values import is_moment
from rea_env.model.expressions import ALWAYS, NOTHING, THIS, Choice, Expr, Select, apply, generates, reads
from rea_env.model.plans import Assignment, Branch, Effect, Plan
from rea_env.model.plans import Kind as PlanKind
from rea_env.model.types import DOCUMENT


def draft_write(pool: WritePool, reading: Reading, novelties: Sequence[bool]) -> Draft:
    """One plan with the branches of all subjects. `novelties` are those of every type's pool."""
    *flagged, usual = (_Writer(pool, subject, novelties).draft() for subject in reading)
    plan = usual.plan
    for other in (draft.plan for draft in flagged):
        plan = replace(
            plan,
            branches=(*plan.declines, *other.served, *plan.served),
            query_words={**(plan.query_words or {}), **(other.query_words or {})},
        )
    return replace(usual, plan=plan)


class _Writer:
    def __init__(self, pool: WritePool, subject: Subject, novelties: Sequence[bool]) -> None:
        self._pool, self._subject, self._stage, self._kind = pool, subject, pool.stage, subject.kind
        # One odd member may be an optional field; several show an application that has no schema.
        self._schemaless = len(novelties) > 1 and pool.stores_only_what_is_sent()
        self._lenient = False in novelties
        #: How the type's creates fill each field. An update that replaces an entity starts from that.
        self._creation: list[Assignment] = []
        self._setters = pool.setters_for(subject, self._schemaless)
        if subject.general:
            if creating := subject if subject.does("create") else pool.creating:
                self._creation, _ = self._creator(creating, pool.setters_for(creating, True)).assignments()
            presumed = presumed_setters(self._stage, self._kind, self._setters, self._self_filled())
            self._setters += [each for each in presumed if each.member[1:] or not self._set_nothing(each)]

    def _set_nothing(self, presumed: Setter) -> bool:
        """Whether the member was sent and its field then seen, which showed it to be ignored."""
        sending = (act for act in self._subject.acts if act.sends(presumed.member))
        return any(self._stage.shows_effect(act.instance, presumed.slot, act.call) for act in sending)

    def _creator(self, subject: Subject, setters: Sequence[Setter]) -> CreateAssigner:
        pool = self._pool
        starts = pool.starts.setdefault(id(subject), {})
        return CreateAssigner(
            self._stage, pool.rules, subject, setters, self._schemaless, self._lenient, starts
        )

    def draft(self) -> Draft:
        stage, subject, tool = self._stage, self._subject, self._subject.tool
        own, required = self._effects()
        others = side_effects(stage, subject)
        replies, view = answer_of(stage, subject)
        branches = [
            Branch(_plan_kind(subject), replies[effect.kind], view, (effect, *others), subject.when)
            for effect in own
        ]
        if len(branches) > 1:
            is_new = apply("absent", THIS)
            when = is_new if subject.when == ALWAYS else apply("all", subject.when, is_new)
            branches[0] = replace(branches[0], when=when)
        understood = subject.address.places() | carriers(tool) | _read_by([*own, *others], "sent")
        understood |= {place for place in reads(subject.input, "sent") if place != subject.input_path}
        used = {path[:1] for path in _read_by([*own, *others], "input")}
        fixed = fixed_places(subject.calls, understood, ("path",)) | _switches(subject, used, understood)
        takes_any_query = subject.input_path == ("query",) or isinstance(subject.address.each, Select)
        plan = Plan(
            tool.name,
            self._kind.name,
            (*declines(fixed), *branches),
            (*subject.address.expressions(), ("input", subject.input)),
            each=subject.address.each,
            input_path=subject.input_path,
            members=members_of(stage, subject, self._setters, self._pool.acts, required, used),
            ignored=carriers(tool),
            query_words=None if takes_any_query else query_words(subject.calls, understood),
        )
        return Draft(plan, subject.address, self._kind, self._setters, tuple(sorted(required, key=str)))

    def _self_filled(self) -> frozenset[Path]:
        """The fields that the application fills by itself, which no member is presumed to set."""
        kind, updates = self._kind, self._subject.does("update")
        made = {
            start.slot
            for start in self._creation
            if generates(start.value) or reads(start.value, "this") or reads(start.value, "parent")
        }
        moved = {
            slot for slot in kind.slots for act in updates if changed(act, slot) and not _dropped(act, slot)
        }
        stamps = {
            slot for slot in kind.slots if all(is_moment(one.first_value(slot)) for one in kind.instances)
        }
        return frozenset(made | moved | stamps)

    def _effects(self) -> tuple[list[Effect], set[Path]]:
        """The effect on the subject, or an upsert's two, and the members that it cannot do without."""
        subject, name, required = self._subject, self._kind.name, set[Path]()
        if subject.does("delete"):
            return [Effect("delete", name)], required
        # Where in the row a store without a schema keeps the members that no setter knows.
        keeps: Path | None = None
        if self._schemaless and subject.general:
            keeps = (DOCUMENT,) if self._kind.is_document else ()
        effects = []
        if subject.does("create"):
            assignments, required = self._creator(subject, self._setters).assignments()
            effects.append(Effect("create", name, NOTHING, tuple(assignments), keeps))
        if subject.only_finds:
            return [*effects, Effect("update", name)], set()
        if subject.does("update"):
            replaces = subject.general and self._replaces()
            defaults = [] if self._schemaless else self._creation
            updater = UpdateAssigner(self._stage, self._pool.rules, subject, self._setters, self._schemaless)
            assignments = updater.assignments(defaults if replaces else None)
            effects.append(Effect("update", name, THIS, tuple(assignments), keeps, replaces))
            # An upsert that finds its entity needs none of the members that creating one does.
            required = set()
        return effects, required

    def _replaces(self) -> bool:
        """Whether fields that an update does not send are reset. Without a schema, PUT does so."""
        kind, setters = self._kind, self._setters
        settable = {each.slot for each in setters if kind.is_document or not each.presumed} - set(kind.key)
        lost = kept = 0
        for act in self._subject.does("update"):
            sent = {setter.slot for setter in setters if act.sends(setter.member)}
            lost += sum(_dropped(act, setter.slot) for setter in setters if setter.presumed)
            for slot in settable - sent:
                old, new = dig(act.old.row, slot), dig(act.this.row, slot)
                if old and self._stage.shows_effect(act.instance, slot, act.call):
                    lost, kept = lost + (not new), kept + (new == old)
        is_put = self._subject.tool.method == "PUT"
        return lost > kept or (not kept and (self._schemaless or kind.is_document) and is_put)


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

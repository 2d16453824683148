"""Plans for the tools that write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import carriers, verbs_of
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.assignments import Assigner
from rea_env.learn.planning.draft import Draft, Setter
from rea_env.learn.planning.reads import fixed_places, query_words
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.setters import (
    changed,
    find_setters,
    kinds_accepted,
    presumed_setters,
    previous,
)
from rea_env.learn.planning.shapes import entity_shape
from rea_env.learn.planning.side_effects import side_effects
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.values import is_moment, is_opaque
from rea_env.model.expressions import (
    NOTHING,
    THIS,
    Choice,
    Const,
    Expr,
    Read,
    Rows,
    Select,
    apply,
    generates,
    reads,
    walk,
)
from rea_env.model.plans import Assignment, Effect, Member, Plan, View
from rea_env.model.plans import Kind as PlanKind
from rea_env.model.types import DOCUMENT

_EXAMPLES = 3


class KindWriter:
    """Plans the writes to one type together, so that each learns from the others' calls."""

    def __init__(self, stage: Stage, rules: Rules, kind: Kind, subjects: Sequence[Subject]) -> None:
        self._stage, self._rules, self._kind = stage, rules, kind
        #: Creates come first: an update that replaces an entity takes its defaults from them.
        self.subjects = sorted(subjects, key=lambda subject: not subject.does("create"))
        self._pool = [
            act for subject in subjects if subject.general for act in subject.acts if act.how != "delete"
        ]
        self._shared = find_setters(stage, rules, kind, self._pool)
        self._creation: list[Assignment] | None = None
        self.schemaless = self.lenient = False

    def stores_only_what_is_sent(self) -> bool:
        stored = {setter.member for setter in self._shared if setter.member[-1] == setter.slot[-1]}
        own = {slot[self._kind.is_document :][:1] for slot in self._kind.own_slots()}
        for act in self._pool:
            sent, row = act.case.variables["input"], act.case.variables["this"].row
            if type(sent) is not dict or any((name,) not in stored | own for name in sent):
                return False
            made = [
                v for n, v in row.items() if n not in sent and (n,) not in self._kind.key and n[:1] != "\0"
            ]
            if act.how == "create" and not all(is_moment(v) or is_opaque(v) for v in made):
                return False
        return bool(self._pool)

    def novelties(self) -> list[bool]:
        """True for each field that only writes gave an entity; False for each that they left out."""
        initial = [thing for thing in self._kind.things if thing.born is None]
        found: list[bool] = []
        for slot in self._kind.own_slots() if len(initial) > 2 and self.stores_only_what_is_sent() else ():
            held = {thing.first_value(slot) is not ABSENT for thing in initial if slot in thing.seen}
            written = {
                dig(a.case.variables["this"].row, slot) is not ABSENT
                for a in self._pool
                if slot in a.thing.seen
            }
            found += written - held if len(held) == 1 else ()
        return found

    def _setters(self, subject: Subject) -> list[Setter]:
        acts = [act for act in subject.acts if act.how != "delete"]
        prefix = subject.input_path
        naming = {
            place[len(prefix) :] for place in subject.address.places() if place[: len(prefix)] == prefix
        }
        if subject.address.each and subject.input != Read("sent", prefix):
            inner = subject.input.path if isinstance(subject.input, Read) else ()
            naming |= {p[len(inner) :] for b in subject.address.bindings for p in reads(b.entity, "item")}
        sent = {
            name
            for act in acts
            if type(act.case.variables["input"]) is dict
            for name in act.case.variables["input"]
        }
        shared = [
            setter
            for setter in (self._shared if subject.general else ())
            if setter.member not in naming
            and (setter.member[0] in sent or not str(setter.member[-1]).startswith("new"))
            and (setter.slot not in self._kind.key or any(_sets_key(act, setter) for act in acts))
        ]
        pooled_alone = subject.general and len(acts) == len(self._pool) and not naming
        own = (
            []
            if pooled_alone
            else find_setters(self._stage, self._rules, self._kind, acts, frozenset(naming))
        )
        taken = {(setter.member[:1], setter.slot) for setter in shared}
        found = shared + [setter for setter in own if (setter.member[:1], setter.slot) not in taken]
        if not subject.does("create"):
            # A slug made from the title at creation need not follow the title afterwards.
            found = [s for s in found if s in own or s.member[-1] in s.slot or s.lookup or self._follows(s)]
            found = [_adding(subject, setter) for setter in found]
        return found

    def _follows(self, setter: Setter) -> bool:
        twins = [other for other in self._shared if other.member == setter.member]
        sending = [
            a
            for a in self._pool
            if a.how == "update" and dig(a.case.variables["input"], setter.member) is not ABSENT
        ]
        return len(twins) == 1 or any(changed(act, setter.slot) for act in sending)

    def plan(self, subject: Subject) -> Draft:
        stage, kind, tool = self._stage, self._kind, subject.calls[0].tool
        setters = self._setters(subject)
        assigner = Assigner(stage, self._rules, subject, setters, self.schemaless, self.lenient)
        if subject.general:
            made = self._made(assigner)
            assigner.setters = setters = setters + presumed_setters(stage, kind, setters, made)
        effects, required = self._effects(subject, assigner)
        effects += side_effects(stage, subject)
        cases = self._answer_cases(subject)
        view = self._view(subject, cases)
        roots = (
            "this",
            *(b.name for b in subject.address.bindings if b.name != "this"),
            "input",
            "sent",
            "old",
            "all",
        )
        created = [case for case in cases if case.variables["old"] is ABSENT]
        others = [case for case in cases if case not in created]
        replies = [
            reply_of(stage, group, roots, view.path if view else None) for group in (others, created) if group
        ]
        values = [assignment.value for effect in effects for assignment in effect.assignments]
        values += [effect.target for effect in effects]
        understood = (
            subject.address.places() | carriers(tool) | {p for value in values for p in reads(value, "sent")}
        )
        used = {path[:1] for value in values for path in reads(value, "input")}
        plan = Plan(
            tool.name,
            _plan_kind(subject),
            kind.name,
            replies[0],
            view,
            (*subject.address.expressions(), ("input", subject.input)),
            effects=tuple(effects),
            each=subject.address.each,
            input_path=subject.input_path,
            members=self._members(subject, setters, required, used),
            ignored=carriers(tool),
            fixed=fixed_places(subject.calls, understood, ("path",)) | _switches(subject, used, understood),
            query_words=None
            if subject.input_path == ("query",) or isinstance(subject.address.each, Select)
            else query_words(subject.calls, understood),
            created_reply=replies[1] if len(replies) > 1 and replies[1].status != replies[0].status else None,
        )
        return Draft(plan, subject.address, kind, setters)

    def _made(self, assigner: Assigner) -> frozenset[Path]:
        """The fields that the application fills by itself, which no member is presumed to set."""
        subject, kind = assigner.subject, self._kind
        if subject.does("create"):
            self._creation = assigner.for_create()[0]
        made = {
            a.slot
            for a in self._creation or ()
            if generates(a.value) or reads(a.value, "this") or reads(a.value, "parent")
        }
        made |= {slot for slot in kind.slots if any(changed(act, slot) for act in subject.does("update"))}
        stamps = {
            slot for slot in kind.slots if all(is_moment(thing.first_value(slot)) for thing in kind.things)
        }
        return frozenset(made | stamps)

    def _effects(self, subject: Subject, assigner: Assigner) -> tuple[list[Effect], set[Path]]:
        name, required = self._kind.name, set[Path]()
        if subject.does("delete"):
            return [Effect("delete", name)], required
        keeps = (
            ((DOCUMENT,) if self._kind.is_document else ()) if self.schemaless and subject.general else None
        )
        effects = []
        if subject.does("create"):
            assignments, required = assigner.for_create()
            target = THIS if subject.address.find("this") else NOTHING
            effects.append(Effect("create", name, target, tuple(assignments), keeps))
        if subject.does("update"):
            replaces = subject.general and self._replaces(subject, assigner.setters)
            defaults = ([] if self.schemaless else self._creation or []) if replaces else None
            effects.append(
                Effect("update", name, THIS, tuple(assigner.for_update(defaults)), keeps, replaces)
            )
        return effects, required if not subject.does("update") else set()

    def _replaces(self, subject: Subject, setters: Sequence[Setter]) -> bool:
        """Whether fields that an update does not send are reset. A store without a schema does so on PUT."""
        lost = kept = 0
        for act in subject.does("update"):
            for slot in {setter.slot for setter in setters if not setter.presumed} - set(self._kind.key):
                sent = any(
                    dig(act.case.variables["input"], s.member) is not ABSENT
                    for s in setters
                    if s.slot == slot
                )
                old, new = (dig(act.case.variables[name].row, slot) for name in ("old", "this"))
                if not sent and old and self._stage.shows_effect(act.thing, slot, act.call):
                    lost += not new
                    kept += new == old
        return lost > kept or (not kept and self.schemaless and subject.calls[0].tool.method == "PUT")

    def _members(
        self, subject: Subject, setters: Sequence[Setter], required: set[Path], used: set[Path]
    ) -> dict[str, Member] | None:
        inputs = [act.case.variables["input"] for act in subject.acts]
        if any(type(sent) is not dict for sent in inputs) and not (
            subject.general and all(not sent for sent in inputs)
        ):
            return None if any(inputs) or subject.input_path != ("body",) else {}
        pooled = [act.case.variables["input"] for act in (self._pool if subject.general else ())]
        carried = {place[-1] for place in carriers(subject.calls[0].tool) if place[:-1] == subject.input_path}
        members = {}
        for name in dict.fromkeys(
            [*(n for sent in inputs for n in sent or ()), *(str(s.member[0]) for s in setters)]
        ):
            own = [setter for setter in setters if setter.member[0] == name]
            values = [sent[name] for sent in (*inputs, *pooled) if type(sent) is dict and name in sent]
            always = all(name in (sent or ()) for sent in inputs)
            needed = any(path[0] == name for path in required) or (
                always and not subject.general and (name,) in used
            )
            members[name] = Member(
                kinds_accepted(self._stage, self._kind, own, values),
                needed and name not in carried,
                tuple(dict.fromkeys(setter.slot for setter in own)),
                _referent(self._kind, own),
                tuple(value for i, value in enumerate(values) if value not in values[:i])[:_EXAMPLES],
            )
        return members

    def _answer_cases(self, subject: Subject) -> list[Case]:
        by_call: dict[object, list[Act]] = {}
        for act in subject.acts:
            by_call.setdefault(act.call, []).append(act)
        everything = {call: [act.case.variables["this"] for act in acts] for call, acts in by_call.items()}
        return [acts[-1].case.binding(ABSENT, all=everything[call]) for call, acts in by_call.items()]

    def _view(self, subject: Subject, cases: list[Case]) -> View | None:
        """The entities that the answer shows: the written ones, or those related to them."""
        stage = self._stage
        site = stage.history.sites.get(subject.calls[0].tool.name)
        if site is None or site.kind is None or site.entity_path:
            return None
        shown = []
        for case in cases:
            assert case.call is not None
            contexts = stage.after(case.call), stage.before(case.call)
            found = [
                stage.entity(t, contexts[0]) or stage.entity(t, contexts[1])
                for t in site.shown.get(case.call, [None])
            ]
            shown.append(case.wanting(found if site.role == "list" else found[0]))
        bound = [Read(binding.name) for binding in subject.address.bindings if binding.name != "this"]
        search = Search(site.kind.noun, (THIS, Read("all"), *bound, Read("sent")), "answer", may_branch=False)
        entities = explain(shown, search)
        if entities is None or entities == NOTHING:
            return None
        if subject.address.each and entities == THIS and site.path[-1:] == (0,):
            return View(site.path[:-1], Read("all"), entity_shape(stage, site), many=True)
        return View(site.path, entities, entity_shape(stage, site), many=site.role == "list")


def _adding(subject: Subject, setter: Setter) -> Setter:
    """Adding to an empty list looks like replacing it. POST beneath an entity means adding."""
    tool = subject.calls[0].tool
    rows = [(act.case.variables["old"].row, act.case.variables["this"].row) for act in subject.does("update")]
    filled_empty = all(not dig(old, setter.slot) and type(dig(new, setter.slot)) is list for old, new in rows)
    adds = "add" in verbs_of(tool) or (
        tool.method == "POST" and bool(tool.params) and "set" not in verbs_of(tool)
    )
    if subject.general or not adds or not filled_empty or reads(setter.value, "old"):
        return setter
    merged = apply("merge", previous(subject.kind, setter.slot), setter.value, Const(()))
    return replace(setter, value=merged)


def _sets_key(act: Act, setter: Setter) -> bool:
    return changed(act, setter.slot) and dig(act.case.variables["input"], setter.member) is not ABSENT


def _plan_kind(subject: Subject) -> PlanKind:
    if subject.kind.is_document:
        return "document-write"
    return "delete" if subject.does("delete") else "update" if subject.does("update") else "create"


def _switches(subject: Subject, used: set[Path], understood: set[Path]) -> dict[Path, tuple[Json, ...]]:
    """An action's members that nothing reads may choose its effect, so they must stay as recorded."""
    prefix = subject.input_path
    if subject.general or any(type(step) is int for step in prefix):
        return {}
    places = fixed_places(subject.calls, understood | {prefix + member for member in used}, ("body",))
    return {place: values for place, values in places.items() if all(_is_switch(value) for value in values)}


def _is_switch(value: Json) -> bool:
    return type(value) is bool or (type(value) is str and value.isalpha())


def _referent(kind: Kind, setters: Sequence[Setter]) -> tuple[str, Path] | None:
    for setter in setters:
        for node in walk(setter.lookup):
            if isinstance(node, Rows):
                return node.type, node.where[0][0]
        if link := kind.links.get(setter.slot):
            return link.target, link.keys[0]
    return None


def supplied_links(drafts: Mapping[str, Draft]) -> set[tuple[str, Path]]:
    """The references that a create cannot do without."""
    supplied = set()
    for plan in (draft.plan for draft in drafts.values()):
        for effect in (effect for effect in plan.effects if effect.kind == "create"):
            links = drafts[plan.tool].kind.links
            for assignment in effect.assignments:
                if assignment.slot in links and _needs_its_source(assignment.value):
                    supplied.add((effect.type, assignment.slot))
    return supplied


def _needs_its_source(value: Expr) -> bool:
    """Whether a field has no default of its own for when its member is not sent."""
    while isinstance(value, Choice):
        value = value.cases[0][1]
    return value == NOTHING or any(reads(value, name) for name in ("parent", "sent", "this"))

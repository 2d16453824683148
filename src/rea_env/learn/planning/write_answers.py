"""What a write answers: the entities that it shows, and the reply around them."""

from __future__ import annotations

from dataclasses import replace

from rea_env.jsonvalue import ABSENT
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.rivals import contested
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.shapes import entity_shape
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import How, Subject
from rea_env.model.expressions import NOTHING, THIS, Read, reads
from rea_env.model.plans import Reply, View


def answer_of(stage: Stage, subject: Subject) -> tuple[dict[How, Reply], View | None]:
    """The view, and a reply for each thing that the tool does. An upsert's two may differ in their status."""
    # A call's case is that of its last act, with every entity that it wrote as `all`.
    cases = {
        call: acts[-1].case.binding(ABSENT, all=[act.this for act in acts])
        for call, acts in subject.by_call().items()
    }
    view = _view(stage, subject, cases)
    roots = ("this", *(binding.name for binding in subject.outer_bindings()), "input", "sent", "old", "all")
    creating = [case for case in cases.values() if case.variables["old"] is ABSENT]
    others = [case for case in cases.values() if case.variables["old"] is not ABSENT]
    hole = view.path if view else None
    reply = created = reply_of(stage, others or creating, roots, hole)
    if others and creating and (own := reply_of(stage, creating, roots, hole)).status != reply.status:
        created = own
    return {"create": created, "update": reply, "delete": reply}, view


def _view(stage: Stage, subject: Subject, cases: dict[Call, Case]) -> View | None:
    """The entities that the answer shows: the written ones, or those related to them."""
    location = stage.history.locations.get(subject.tool.name)
    if location is None or location.kind is None or location.entity_path:
        return None
    # A list of other entities that happened to hold one in every answer is still a list.
    single = location.path[-1:] == (0,) and location.kind is not subject.kind
    many, path = location.role == "list" or single, location.path[:-1] if single else location.path
    shown = []
    for call, case in cases.items():
        after, before = stage.after(call), stage.before(call)
        # A delete may answer with the entity as it was.
        found = [
            stage.entity(instance, after) or stage.entity(instance, before)
            for instance in location.shown.get(call, [None])
        ]
        shown.append(case.wanting(found if many else found[0]))
    outer = [Read(binding.name) for binding in subject.outer_bindings()]
    search = Search(location.kind.noun, (THIS, Read("all"), *outer, Read("sent")), "answer", may_branch=False)
    # An entity of another type is more likely the one that the call names than one that a field leads to.
    named = location.kind is not subject.kind and explain(
        shown, replace(search, roots=(*outer, Read("sent")))
    )
    entities = (
        named if named and (named in outer or reads(named, "sent")) and not many else explain(shown, search)
    )
    if entities is None or entities == NOTHING:
        return None
    # A bulk write that was only ever sent one element answers with a list all the same.
    if subject.address.each and entities == THIS and location.path[-1:] == (0,):
        return View(location.path[:-1], Read("all"), entity_shape(stage, location), many=True)
    if many:
        entities = contested(entities, shown, search)
    return View(path, entities, entity_shape(stage, location), many=many)

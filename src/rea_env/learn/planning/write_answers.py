"""What a write answers: the entities that it shows, and the reply around them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.shapes import entity_shape
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.model.expressions import NOTHING, THIS, Read, reads
from rea_env.model.plans import Reply, View


class WriteAnswer(NamedTuple):
    reply: Reply
    view: View | None
    #: An upsert's reply when it creates, if that has a status of its own.
    created_reply: Reply | None


def answer_of(stage: Stage, subject: Subject) -> WriteAnswer:
    cases = _cases(subject)
    view = _view(stage, subject, cases)
    roots = ("this", *(binding.name for binding in subject.outer_bindings()), "input", "sent", "old", "all")
    creating = [case for case in cases.values() if case.variables["old"] is ABSENT]
    others = [case for case in cases.values() if case.variables["old"] is not ABSENT]
    view_path = view.path if view else None
    reply = reply_of(stage, others or creating, roots, view_path)
    if others and creating:
        created_reply = reply_of(stage, creating, roots, view_path)
        if created_reply.status != reply.status:
            return WriteAnswer(reply, view, created_reply)
    return WriteAnswer(reply, view, None)


def _cases(subject: Subject) -> dict[Call, Case]:
    """One case a call: that of its last act, with every entity that it wrote as `all`."""
    by_call: dict[Call, list[Act]] = {}
    for act in subject.acts:
        by_call.setdefault(act.call, []).append(act)
    return {
        call: acts[-1].case.binding(ABSENT, all=[act.this for act in acts]) for call, acts in by_call.items()
    }


def _view(stage: Stage, subject: Subject, cases: dict[Call, Case]) -> View | None:
    """The entities that the answer shows: the written ones, or those related to them."""
    site = stage.history.sites.get(subject.tool.name)
    if site is None or site.kind is None or site.entity_path:
        return None
    many = site.role == "list"
    shown = []
    for call, case in cases.items():
        after, before = stage.after(call), stage.before(call)
        # A delete may answer with the entity as it was.
        found = [
            stage.entity(thing, after) or stage.entity(thing, before)
            for thing in site.shown.get(call, [None])
        ]
        shown.append(case.wanting(found if many else found[0]))
    outer = [Read(binding.name) for binding in subject.outer_bindings()]
    search = Search(site.kind.noun, (THIS, Read("all"), *outer, Read("sent")), "answer", may_branch=False)
    # An entity of another type is more likely the one that the call names than one that a field leads to.
    named = site.kind is not subject.kind and explain(shown, replace(search, roots=(*outer, Read("sent"))))
    entities = (
        named if named and (named in outer or reads(named, "sent")) and not many else explain(shown, search)
    )
    if entities is None or entities == NOTHING:
        return None
    # A bulk write that was only ever sent one element answers with a list all the same.
    if subject.address.each and entities == THIS and site.path[-1:] == (0,):
        return View(site.path[:-1], Read("all"), entity_shape(stage, site), many=True)
    return View(site.path, entities, entity_shape(stage, site), many=many)

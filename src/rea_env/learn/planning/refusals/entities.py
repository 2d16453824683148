"""Suspects about the entities that a call names or refers to, and the state that they are in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from itertools import permutations, product

from rea_env import lexicon
from rea_env.jsonvalue import dig, leaves
from rea_env.learn.explain.cases import Case
from rea_env.learn.planning.addresses import Binding
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.refusals.complaints import Mention
from rea_env.learn.planning.refusals.suspects import (
    BROKEN_RULE,
    STATUS_NAMES,
    Suspect,
    Topic,
    Trial,
    differs,
    fewer,
    present,
    unless,
)
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_scalar
from rea_env.model.expressions import (
    ITEM,
    THIS,
    Array,
    Const,
    Each,
    Expr,
    First,
    Follow,
    Guess,
    Read,
    Rows,
    apply,
    get,
    reads,
    walk,
)
from rea_env.model.plans import Guard
from rea_env.model.types import slot_name
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import distinct
from rea_env.runtime.plans.predicates import has_form
from rea_env.runtime.store import key_text

_ID_FORMS = ("whole number", "UUID", "hexadecimal id")
_BAD_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY, HTTPStatus.INTERNAL_SERVER_ERROR)


def about_entities(trial: Trial) -> Iterator[Suspect]:
    draft = trial.draft
    for binding in draft.address.bindings:
        yield from _about_entity(trial, binding)
    if draft.plan.kind == "list":
        yield from _about_listed_ids(draft, trial.passed)
    if not draft.plan.writes:
        return
    yield from _about_references(draft)
    yield from _about_revisions(trial.stage, draft, trial.passed)
    yield from _about_final_states(trial)
    if trial.failed:
        yield from _about_state(trial)
        yield from _about_attachment(trial)
        if draft.plan.kind == "delete":
            yield from _about_referrers(trial)


def _about_entity(trial: Trial, binding: Binding) -> Iterator[Suspect]:
    """An entity that does not exist or already does, that the call does not name, or that is soft-deleted."""
    bindings, kind = trial.draft.address.bindings, binding.kind
    outer = bindings[: bindings.index(binding)]
    quoted = Array(tuple(value for each in (binding, *reversed(outer)) for value in each.values))
    by_path = all(isinstance(each, Read) and each.path[:1] == ("path",) for each in binding.values)
    is_marked = by_path and kind.reads("list")
    if kind not in trial.stage.history.whole and not (is_marked or kind.is_document):
        # Unless a list showed the whole type, the application may hold what the state lacks.
        quoted = Array(
            tuple(Guess(value, "entities that the capture never showed") for value in quoted.items)
        )
    # A path always has its values, but a query or a body may leave them out.
    omissible = [each for each in binding.values if isinstance(each, Read) and each.path[:1] != ("path",)]
    missing = apply("absent", Read(binding.name))
    if omissible:
        missing = apply("all", missing, apply("all", *map(present, omissible)))
    guard = Guard("missing", binding.name, missing, None, quoted, kind.name)
    if binding.name == "this" and trial.creates:
        yield Suspect(guard, statuses=(HTTPStatus.NOT_FOUND,))
        if trial.draft.plan.kind == "create":
            taken = Guard(
                "duplicate", slot_name(binding.by[0]) if binding.by else "id", present(THIS), None, quoted
            )
            yield Suspect(taken, Topic("duplicate", kind.name, binding.by), by_analogy=taken.when)
    else:
        yield from _about_id_form(binding, guard)
        yield Suspect(guard, Topic("missing", kind.name, binding.by), blocks=True, by_analogy=missing)
    for each in omissible:
        name = lexicon.last_name(each.path) or "id"
        omitted = Guard("required", name, apply("absent", each), None)
        topic = Topic("required", kind.name, (each.path,))
        yield Suspect(omitted, topic, blocks=True, word=name, by_analogy=omitted.when, expected="string")
    if flag := kind.hidden_flag:
        hidden = apply("equal", Read(binding.name, flag), Const(True))
        yield Suspect(Guard("state", binding.name, hidden, None, quoted), Topic("hidden", kind.name))


def _about_id_form(binding: Binding, missing: Guard) -> Iterator[Suspect]:
    """An id that no entity could have is often refused before it is looked up."""
    if len(binding.values) != 1 or len(binding.by) != 1:
        return
    ids = [
        value
        for instance in binding.kind.instances
        if is_scalar(value := instance.first_value(binding.by[0]))
    ]
    form = next((form for form in _ID_FORMS if ids and all(has_form(each, form) for each in ids)), None)
    if form:
        when = apply("all", missing.when, unless("has_form", binding.values[0], form))
        topic = Topic("malformed", binding.kind.name, binding.by)
        yield Suspect(
            replace(missing, when=when), topic, statuses=_BAD_REQUEST, by_analogy=when, expected=form
        )


def _about_listed_ids(draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A list asked for by ids, of which one names nothing."""
    call, key = passed[0].call, draft.kind.key
    if not call or len(key) != 1:
        return
    for place in dict.fromkeys(place[:-1] for place, _ in call.scalars if place[-1] == 0):
        ids = Read("sent", place)
        lost = fewer(ids, Each(ids, Rows(draft.kind.name, ((key[0], ITEM),), "first")))
        yield Suspect(Guard("missing", "ids", lost, None, ids))


def _about_references(draft: Draft) -> Iterator[Suspect]:
    """A member that names an entity which does not exist. Only a store without a schema takes that."""
    for lookup, blocks in _lookups(draft).items():
        rows = next(node for node in walk(lookup) if isinstance(node, Rows))
        sent = lookup.over if isinstance(lookup, Each) else rows.where[0][1]
        lost = fewer(sent, lookup) if isinstance(lookup, Each) else apply("absent", lookup)
        places = [*reads(sent, "input"), *reads(sent, "sent")]
        name = lexicon.last_name(places[0] if places else ())
        # An id of 0 is a common way to say "none".
        given = differs(apply("or", sent, Const(0)), Const(0))
        guard = Guard("dangling", name, apply("all", given, lost), None, Array((sent,)), rows.type)
        topic = Topic("dangling" if reads(sent, "input") else "missing", rows.type, (rows.where[0][0],))
        yield Suspect(guard, topic if blocks else None, blocks, name, by_analogy=guard.when)


def _lookups(draft: Draft) -> dict[Expr, bool]:
    """The expressions that find an entity by a sent value, and whether the write needs each to succeed."""
    effects = [effect for effect in draft.plan.effects if effect.type == draft.kind.name]
    values = (assignment.value for effect in effects for assignment in effect.assignments)
    lookups = {node: True for value in values for node in walk(value) if _is_lookup(node)}
    # A member that takes an id or a name is lost only when both find nothing.
    for either in [node for node in lookups if isinstance(node, First)]:
        lookups = {node: True for node in lookups if node not in either.options}
    has_schema = all(effect.keeps_unknown is None for effect in effects)
    for setter in draft.setters:
        link = draft.kind.links.get(setter.slot)
        if link and not link.embedded and setter.value == Read("input", setter.member):
            one = Rows(link.target, ((link.keys[0], ITEM if link.many else setter.value),), "first")
            lookups[Each(setter.value, one) if link.many else one] = has_schema
    return lookups


def _is_lookup(node: Expr) -> bool:
    if isinstance(node, Each):
        return isinstance(node.element, Rows) and isinstance(node.over, Read)
    if isinstance(node, First):
        return all(isinstance(option, Rows) and _is_lookup(option) for option in node.options)
    return (
        isinstance(node, Rows) and node.take == "first" and bool(reads(node, "input") or reads(node, "sent"))
    )


def _about_revisions(stage: Stage, draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A sent value that always equals a field which every write renews."""
    kind = draft.kind
    held = [(case.call, entity) for case in passed if (entity := case.variables.get("this")) and case.call]
    if not held:
        return
    renewed = {
        change.slot
        for changes in stage.history.changes.values()
        for change in changes
        if change.instance.kind is kind and key_text(change.new) not in change.call.texts
    }
    for slot in kind.own_slots():
        if slot not in renewed or slot in kind.links:
            continue
        echoes = [
            {place for place, value in call.scalars if key_text(value) == key_text(entity.read(slot))}
            for call, entity in held
        ]
        for place in sorted(set.intersection(*echoes), key=str):
            if lexicon.alike(lexicon.last_name(place), slot[-1]):
                sent = Read("sent", place)
                stale = apply("all", present(THIS), differs(sent, Read("this", slot)))
                guard = Guard("stale", slot_name(slot), stale, None, Array((sent,)))
                yield Suspect(guard, Topic("stale", kind.name, (slot,)), blocks=place[0] == "query")


def _about_state(trial: Trial) -> Iterator[Suspect]:
    """A write refused because of the state of its entity, or of one that it names, as the refusal says."""
    named = [
        *(Read(binding.name) for binding in reversed(trial.draft.address.bindings)),
        *_lookups(trial.draft),
    ]
    for (case, complaint), source in product(trial.failed, named):
        entity = case.evaluate(source)
        if type(entity) is not Entity or not complaint.text:
            continue
        for slot in (
            slot for slot in entity.type.fields if slot not in (*entity.type.links, *entity.type.key)
        ):
            value, held = dig(entity.row, slot), get(source, slot)
            if type(value) is int and value > 0 and source == THIS:
                # "Has open contracts" names a count.
                guard = Guard("state", slot_name(slot), apply("exceeds", held, Const(0)), None)
                yield Suspect(guard, word=str(slot[-1]), needs=Mention.CLEAR, needs_cue=True)
            topic = Topic("state", entity.type.name, (slot,)) if source == THIS else None
            guard = Guard("state", slot_name(slot), apply("equal", held, Const(value)), None)
            if len(entity.type.fields[slot].values) > 1 and type(value) in (str, bool):
                yield from _about_status(trial, case, Suspect(guard, topic), held, entity.type.noun)
            # A refusal of an action need not name the status that the action sets.
            if source == THIS and slot in trial.statuses_set:
                yield Suspect(guard, topic, word=str(slot[-1]), statuses=BROKEN_RULE)


def _about_status(trial: Trial, case: Case, suspect: Suspect, held: Expr, noun: str) -> Iterator[Suspect]:
    """ "Already closed" names the status, "is locked" a flag, and "is not open" the status that would do."""
    value = case.evaluate(held)
    word = value if type(value) is str else suspect.guard.subject.rpartition(".")[2]
    suspect = replace(suspect, word=word, needs=Mention.FAINT if suspect.topic else Mention.CLEAR)
    # A call that asks for the state which the entity has may be refused for just that.
    for path in (path for path, sent in leaves(case.variables["input"]) if sent == word and suspect.topic):
        yield replace(suspect, guard=replace(suspect.guard, when=apply("equal", held, Read("input", path))))
    yield suspect
    accepted = distinct(trial.accepted(held))
    if len(accepted) == 1 and type(accepted[0]) is str:
        guard = replace(suspect.guard, when=unless("is_one_of", held, accepted))
        yield replace(suspect, guard=guard, word=accepted[0], needs=Mention.CLEAR)
        if lexicon.says(suspect.guard.subject, STATUS_NAMES) and not (suspect.topic and trial.statuses_set):
            # "This invoice is no longer editable" names only the entity.
            yield replace(suspect, guard=guard, word=noun, needs=Mention.CLEAR, needs_cue=True, doubtful=True)


def _about_final_states(trial: Trial) -> Iterator[Suspect]:
    """An action on an entity that is done with, once the application has refused any such action.

    That is a status which the action itself sets, or one that entities came to and never left.
    """
    kind = trial.draft.kind
    for slot, target in trial.statuses_set.items():
        histories = [instance.versions(slot) for instance in kind.instances]
        left = [value for values in histories for value in values[:-1]]
        final = [value for values in histories for value in values[1:] if value not in left]
        held = Read("this", slot)
        untried = [value for value in distinct([target, *final]) if value not in trial.accepted(held)]
        when = apply("is_one_of", held, Const(untried))
        guard, topic = Guard("state", slot_name(slot), when, None), Topic("state", kind.name, (slot,))
        yield Suspect(guard, topic, needs=Mention.CLEAR, by_analogy=when, doubtful=True)


def _about_attachment(trial: Trial) -> Iterator[Suspect]:
    """A call that names two entities, when one does not hold the other or already does."""
    for holder, held in permutations(trial.draft.address.bindings, 2):
        for link in holder.kind.links.values():
            if link.target == held.kind.name and link.many:
                attached = apply("includes", Follow(Read(holder.name), link.slot), Read(held.name))
                for when in (attached, apply("not", attached)):
                    yield Suspect(Guard("state", slot_name(link.slot), when, None), word=held.kind.noun)


def _about_referrers(trial: Trial) -> Iterator[Suspect]:
    """A delete of an entity that others refer to, or whose parts they refer to."""
    types, own = trial.stage.types, trial.draft.kind.name

    def referring(target: str, entities: Expr) -> Iterator[tuple[str, Expr]]:
        for name, each in types.items():
            for link in each.links.values():
                if link.target == target and each.document is None:
                    keys = Each(apply("listed", entities), get(ITEM, link.keys[0]))
                    yield name, Rows(name, ((link.paths[0], keys),))

    direct = list(referring(own, THIS))
    direct += [(link.target, Follow(THIS, link.slot)) for link in types[own].links.values() if link.many]
    indirect = [each for part in direct for each in referring(*part) if each[0] != own]
    for needs, found in ((Mention.FAINT, direct), (Mention.CLEAR, indirect)):
        for name, others in found:
            noun, quoted = types[name].noun, Array((apply("count", others),))
            guard = Guard("state", noun, apply("has_other", others, THIS), None, quoted)
            yield Suspect(guard, Topic("referred", own), word=noun, needs=needs, doubtful=True)

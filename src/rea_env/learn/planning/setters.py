"""Which member of a write's input sets which field. What one tool shows serves the type's other tools."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, same
from rea_env.learn import names
from rea_env.learn.explain.cases import Case, Search, holds_entities
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Kind
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.sequences import ends_in_a_number
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act
from rea_env.learn.values import is_telling, texts_in
from rea_env.model.expressions import (
    NOTHING,
    Choice,
    Const,
    Expr,
    Follow,
    Guess,
    Read,
    Rows,
    apply,
    first,
    generates,
    reads,
    rewrite,
    walk,
)
from rea_env.model.types import OWNER, VIEWS
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import FUNCTIONS, is_blank

_DEEPEST_MEMBER = 3
_TALLIES = frozenset({"count", "counter", "total", "size"})


def outcome(stage: Stage, act: Act, slot: Path) -> Case:
    """The case in which a write left a field with the value that it was then seen to have."""
    entity = act.case.variables["this"]
    return act.case.wanting(stage.referents(entity, slot, dig(entity.row, slot)))


def changed(act: Act, slot: Path) -> bool:
    old, new = act.case.variables["old"], act.case.variables["this"]
    return not old or not same_value(act.thing.kind, slot, dig(old.row, slot), dig(new.row, slot))


def clearest(stage: Stage, acts: list[Act], slot: Path) -> list[Act]:
    """Without the changes that several writes may have had a hand in, as long as others remain."""
    history = stage.history

    def is_blurred(act: Act) -> bool:
        own = (c for c in history.changes.get(act.call, ()) if c.thing is act.thing and c.slot == slot)
        return any(len(history.lifetimes.writes_between(*change.between)) > 1 for change in own)

    clear = [act for act in acts if not is_blurred(act)]
    return clear if any(changed(act, slot) for act in clear) else acts


def previous(kind: Kind, slot: Path) -> Expr:
    return Follow(Read("old"), slot) if slot in kind.links else Read("old", slot)


def stored_slots(stage: Stage, kind: Kind) -> list[Path]:
    return [slot for slot in kind.slots if slot not in stage.types[kind.name].derived]


def find_setters(
    stage: Stage, rules: Rules, kind: Kind, acts: Sequence[Act], skip: frozenset[Path] = frozenset()
) -> list[Setter]:
    members = dict.fromkeys(path for act in acts for path in _member_paths(act.case.variables["input"], ()))
    setters: list[Setter] = []
    for slot in stored_slots(stage, kind):
        seen = [act for act in acts if stage.shows_effect(act.thing, slot, act.call)]
        seen = [act for act in seen if slot not in kind.key or changed(act, slot)]
        if slot == (OWNER,) or not seen:
            continue
        found: list[Setter] = []
        for member in sorted(members, key=lambda path: (_unlikeness(path, slot), -len(path))):
            if member in skip or any(_overlap(member, setter.member) for setter in found):
                continue
            sending = [act for act in seen if dig(act.case.variables["input"], member) is not ABSENT]
            others = [
                a for a in sending if all(dig(a.case.variables["input"], s.member) is ABSENT for s in found)
            ]
            if others and (setter := _setter(stage, kind, slot, member, others)):
                if (
                    _unlikeness(member, slot) > 1
                    and slot not in kind.links
                    and _is_built(stage, rules.rule(kind, slot), seen, slot)
                ):
                    continue
                found.append(setter)
        setters += found
    named = {setter.member for setter in setters if _unlikeness(setter.member, setter.slot) < 2}
    # A member that sets the field of its own name sets another only if the values leave no doubt.
    return [
        s
        for s in setters
        if s.member not in named or _unlikeness(s.member, s.slot) < 2 or _is_beyond_doubt(s, acts)
    ]


def _is_built(stage: Stage, rule: Expr | None, acts: list[Act], slot: Path) -> bool:
    """Whether a field is made from the entity's other fields, and so holds a sent value only through them."""
    if rule is None or isinstance(rule, Choice) or not reads(rule, "this"):
        return False
    return all(
        act.case.evaluate(rule) == outcome(stage, act, slot).value for act in acts if changed(act, slot)
    )


def _is_beyond_doubt(setter: Setter, acts: Sequence[Act]) -> bool:
    values = [dig(act.case.variables["input"], setter.member) for act in acts]
    return any(map(is_telling, values))


def _overlap(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def _unlikeness(member: Path, slot: Path) -> int:
    own, name = names.last_name(member), names.last_name(slot).rpartition(".")[2]
    if names.plain(own) == names.plain(name):
        return 0 if len(member) == 1 or len(slot) == 1 or names.alike(member[-2], slot[-2]) else 2
    # `relationships.author.data.id` is sent for the field `relationships.author.data`.
    return 1 if names.alike(own, name) or (len(slot) > 1 and member[: len(slot)] == slot) else 2


def _member_paths(value: Json, path: Path) -> Iterator[Path]:
    for name, member in (
        value.items() if type(value) is dict else enumerate(value) if type(value) is list and not path else ()
    ):
        yield (*path, name)
        if len(path) + 1 < _DEEPEST_MEMBER:
            yield from _member_paths(member, (*path, name))


def _setter(stage: Stage, kind: Kind, slot: Path, member: Path, acts: list[Act]) -> Setter | None:
    cases = [outcome(stage, act, slot) for act in acts]
    if (link := kind.links.get(slot)) and not link.embedded:
        ids = [act.case.wanting(dig(act.case.variables["this"].row, slot)) for act in acts]
        if all(same(dig(case.variables["input"], member), case.value) for case in ids):
            cases = ids
    moved = [case for act, case in zip(acts, cases, strict=True) if changed(act, slot)]
    unlikeness = _unlikeness(member, slot)
    if unlikeness and not any(
        _shows(dig(case.variables["input"], member), case.value, unlikeness) for case in moved
    ):
        return None
    peers = [value for thing in kind.things[:12] for value in thing.versions(slot)[:1] if thing.born is None]
    roots = (Read("input", member), Read("input"))
    search = Search(
        names.last_name(slot),
        roots,
        "field",
        None,
        (kind.name, slot),
        previous(kind, slot) if any(act.how == "update" for act in acts) else None,
        peers,
        may_branch=False,
    )
    filled = [case for case in cases if not is_blank(dig(case.variables["input"], member))]
    for tried in (
        search,
        *([_guessing(search)] if type(cases[0].value) is list and len(moved) == len(cases) else []),
    ):
        value = explain(cases, tried) or (explain(filled, tried) if len(filled) < len(cases) else None)
        paths = reads(value, "input") if value else []
        by_position = type(cases[0].value) is list and any(
            type(step) is int for p in paths for step in p[len(member) :]
        )
        renewed = (
            value is not None
            and (generates(value) or ends_in_a_number(value))
            and type(cases[0].value) is not list
        )
        if (
            value is not None
            and any(path[: len(member)] == member for path in paths)
            and not (by_position or renewed)
        ):
            return _completed(kind, member, slot, value)
    return None


def _guessing(search: Search) -> Search:
    return Search(
        search.name,
        search.roots,
        "field",
        None,
        search.holder,
        search.previous,
        search.peers,
        may_guess=True,
        may_branch=False,
    )


def _shows(sent: Json, value: Any, unlikeness: int) -> bool:
    """Whether a field's value visibly holds something of a sent member."""
    if type(sent) is bool:
        return unlikeness < 2 and not is_blank(value)
    rows = [e.row for e in (value if type(value) is list else [value]) if type(e) is Entity]
    shown = texts_in(
        [member for row in rows for member in row.values() if type(member) not in (dict, list)] or value
    )
    texts = {text for text in texts_in(sent) if unlikeness < 2 or is_telling(text) or rows}
    if texts & shown or (unlikeness < 2 and not holds_entities(value)):
        return True
    spelled = " ".join(shown).lower()
    return any(
        len(text) > 3 and (text.lower() in spelled or FUNCTIONS["slug"](text) in shown) for text in texts
    )


def _completed(kind: Kind, member: Path, slot: Path, value: Expr, presumed: bool = False) -> Setter:
    """A reference is cleared by a blank member, and a guess says which field it concerns."""
    value = rewrite(
        value, lambda node: Guess(node.value, names.last_name(slot)) if isinstance(node, Guess) else node
    )
    if not any(
        isinstance(node, Rows) and (reads(node, "input") or reads(node, "item")) for node in walk(value)
    ):
        return Setter(member, slot, value, None, presumed)
    sent = Read("input", member)
    cleared = Choice(
        apply("or", sent, Const(0)),
        (("0", Const([] if slot in kind.links and kind.links[slot].many else None)),),
        value,
    )
    return Setter(member, slot, value if reads(value, "old") else cleared, value, presumed)


def presumed_setters(
    stage: Stage, kind: Kind, known: Sequence[Setter], made: frozenset[Path]
) -> list[Setter]:
    """Setters for the fields that no call sent, where the type's other fields are set by their own names."""
    entity_type = stage.types[kind.name]
    plain = [s for s in known if s.member[-1] == s.slot[-1] and s.slot[0] != VIEWS]
    prefixes = {setter.slot[:-1]: setter.member[:-1] for setter in plain}
    by_id = next(
        (s for s in known if s.lookup and not kind.links[s.slot].many and s.member[-1] != s.slot[-1]), None
    )
    taken, setters = {setter.slot for setter in known}, []
    for slot in stored_slots(stage, kind):
        if slot in taken or slot in made or slot in kind.key or slot[:-1] not in prefixes:
            continue
        if str(slot[-1]).startswith("_") or not _TALLIES.isdisjoint(names.words(slot[-1])):
            continue
        member, link = (*prefixes[slot[:-1]], slot[-1]), kind.links.get(slot)
        value: Expr = Read("input", member)
        if link and link.embedded:
            if (
                by_id is None
                or link.many
                or len(link.keys) > 1
                or not str(by_id.member[-1]).startswith(str(by_id.slot[-1]))
            ):
                continue
            member = (*member[:-1], str(slot[-1]) + str(by_id.member[-1]).removeprefix(str(by_id.slot[-1])))
            value = Rows(link.target, ((link.keys[0], Read("input", member)),), "first")
        elif entity_type.fields[slot].kinds == ("absent",):
            continue
        if all(setter.member != member for setter in known):
            setters.append(_completed(kind, member, slot, first(value, NOTHING), presumed=True))
    return setters


def kinds_accepted(
    stage: Stage, kind: Kind, setters: Sequence[Setter], sent: Sequence[Json]
) -> tuple[str, ...]:
    kinds = [kind_of(value) for value in sent]
    for setter in setters:
        if len(setter.member) == 1 and setter.value == Read("input", setter.member):
            kinds += stage.types[kind.name].fields[setter.slot].kinds
        elif setter.lookup and kind_of(sent[0] if sent else 0) in ("number", "string"):
            kinds += ["number", "string"]
    return tuple(dict.fromkeys(each for each in kinds if each != "absent"))

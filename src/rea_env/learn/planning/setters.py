"""Which member of a write's input sets which field. What one tool shows serves the type's other tools.

`{"milestone_id": 2}` left `"milestone": {"id": 2, ...}`, so `milestone_id` sets `milestone` by a lookup.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig, same
from rea_env.learn.explain.cases import Case, Search, holds_entities, is_constant, is_pieced
from rea_env.learn.explain.rivals import contested
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.history import History
from rea_env.learn.observe.records import Kind
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.operators import by_operator
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.sequences import ends_in_a_number
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act
from rea_env.learn.values import is_scalar, is_telling, texts_in
from rea_env.model.clocks import read_clock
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
from rea_env.runtime.plans.doubts import entities_in
from rea_env.runtime.plans.functions import FUNCTIONS, is_blank

_DEEPEST_MEMBER = 3
#: How many entities lend their values as examples of what a field holds.
_PEERS = 12
#: Text of this length or less turns up inside other text by chance.
_CHANCE_LENGTH = 3
#: Words that mark a field as counted by the application.
_TALLIES = frozenset({"count", "counter", "total", "size"})


class _Naming(IntEnum):
    """How a member's name compares with a field's. The further apart, the more the values must show."""

    SAME = 0
    ALIKE = 1
    UNRELATED = 2


def outcome(stage: Stage, act: Act, slot: Path) -> Case:
    """The case in which a write left a field with the value that it was then seen to have."""
    held = dig(act.this.row, slot)
    value = stage.referents(act.this, slot, held)
    # What the same call made along with it is kept as a part of it.
    parts = [stage.instances[entity.serial] for entity in entities_in(value)]
    inside = parts and all(
        part.born is act.call and part.incidental and not part.kind.reads("list") for part in parts
    )
    return act.case.wanting(held if inside else value)


def changed(act: Act, slot: Path) -> bool:
    if not act.old:
        return True
    value, positions = dig(act.this.row, slot), act.instance.seen.get(slot, ([], []))[0]
    if positions and positions[0] >= act.call.index and is_scalar(value):
        # A field that was first seen afterwards shows its change by holding what was sent, or the time.
        clock = read_clock(value)
        if (is_telling(value) and value in act.call.texts) or (clock and act.call.happened_at(clock[0])):
            return slot not in act.instance.kind.key
    return not same_value(act.instance.kind, slot, dig(act.old.row, slot), value)


def distinguishing(slots: Iterable[Path], these: list[Act], those: list[Act]) -> list[Path]:
    """The fields that some of these acts changed, and none of those."""
    return [
        slot
        for slot in slots
        if any(changed(act, slot) for act in these) and not any(changed(act, slot) for act in those)
    ]


def clearest(stage: Stage, acts: list[Act], slot: Path) -> list[Act]:
    """Without the changes that several writes may have had a hand in, as long as others remain."""
    history = stage.history

    def is_blurred(act: Act) -> bool:
        return any(
            any(
                _may_have_changed(other, act, history)
                for other in history.lifetimes.writes_between(*change.between)
            )
            for change in history.changes.get(act.call, ())
            if change.instance is act.instance and change.slot == slot
        )

    clear = [act for act in acts if not is_blurred(act)]
    return clear if any(changed(act, slot) for act in clear) else acts


def _may_have_changed(other: Call, act: Act, history: History) -> bool:
    """Creating a sibling leaves an entity alone."""
    made = history.born.get(other, ())
    return other is not act.call and not (made and made[0].kind is act.instance.kind)


def previous(kind: Kind, slot: Path) -> Expr:
    return Follow(Read("old"), slot) if slot in kind.links else Read("old", slot)


def stored_slots(stage: Stage, kind: Kind) -> list[Path]:
    return [slot for slot in kind.slots if slot not in stage.types[kind.name].derived]


def name_guesses(value: Expr, name: str) -> Expr:
    """Make each guess in an expression say which field it concerns."""
    named: Expr = rewrite(value, lambda node: Guess(node.value, name) if isinstance(node, Guess) else node)
    return named


def find_setters(
    stage: Stage, rules: Rules, kind: Kind, acts: Sequence[Act], skip: frozenset[Path] = frozenset()
) -> list[Setter]:
    """The setters that the acts show, for all members but those in `skip`."""
    sent = dict.fromkeys(path for act in acts for path in _member_paths(act.input))
    members = [member for member in sent if member not in skip]
    setters: list[Setter] = []
    for slot in stored_slots(stage, kind):
        seen = [act for act in acts if stage.shows_effect(act.instance, slot, act.call)]
        if slot in kind.key:
            # An update that repeats the key in its body names the entity, and does not rename it.
            seen = [act for act in seen if changed(act, slot)]
        if seen and slot != (OWNER,):
            found = _setters_of(stage, rules, kind, slot, members, seen)
            if not found and len(clear := clearest(stage, seen, slot)) < len(seen):
                found = _setters_of(stage, rules, kind, slot, members, clear)
            setters += found
    named = {setter.member for setter in setters if _is_namesake(setter.member, setter.slot)}
    # A member that sets the field of its own name sets another only if the values leave no doubt.
    return [
        setter
        for setter in setters
        if setter.member not in named
        or _is_namesake(setter.member, setter.slot)
        or any(is_telling(act.sent(setter.member)) for act in acts)
    ]


def _setters_of(
    stage: Stage, rules: Rules, kind: Kind, slot: Path, members: list[Path], acts: list[Act]
) -> list[Setter]:
    """One field's setters, best named first. Each explains only calls that send none of the earlier ones."""
    found: list[Setter] = []
    unexplained = acts
    if all(outcome(stage, act, slot).value == act.case.variables.get("parent") for act in acts):
        # The path gives the reference, so a member of another name agrees with it by chance.
        members = [member for member in members if _is_namesake(member, slot)]
    for member in sorted(members, key=lambda path: (_naming(path, slot), -len(path))):
        if any(_overlap(member, setter.member) for setter in found):
            continue
        sending = [act for act in unexplained if act.sends(member)]
        setter = _setter(stage, kind, slot, member, sending) if sending else None
        if setter is None:
            continue
        # A `url` that ends in the `name` is built from that field, and not set by the member.
        may_be_built = _naming(member, slot) is not _Naming.SAME and slot not in kind.links
        if may_be_built and _is_built(stage, rules.rule(kind, slot), acts, slot):
            continue
        found.append(setter)
        unexplained = [act for act in unexplained if not act.sends(member)]
    return found


def _is_built(stage: Stage, rule: Expr | None, acts: list[Act], slot: Path) -> bool:
    """Whether a field is made from the entity's other fields, and so holds a sent value only through them."""
    if rule is None or isinstance(rule, Choice) or not reads(rule, "this"):
        return False
    return all(
        act.case.evaluate(rule) == outcome(stage, act, slot).value for act in acts if changed(act, slot)
    )


def _overlap(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def _naming(member: Path, slot: Path) -> _Naming:
    member_name, field_name = lexicon.last_name(member), lexicon.last_name(slot).rpartition(".")[2]
    if lexicon.plain(member_name) == lexicon.plain(field_name):
        # `author.name` has nothing to do with `project.name`.
        same_holder = len(member) == 1 or len(slot) == 1 or lexicon.alike(member[-2], slot[-2])
        return _Naming.SAME if same_holder else _Naming.UNRELATED
    # `relationships.author.data.id` is sent for the field `relationships.author.data`.
    inside_field = len(slot) > 1 and member[: len(slot)] == slot
    return _Naming.ALIKE if inside_field or lexicon.alike(member_name, field_name) else _Naming.UNRELATED


def _is_namesake(member: Path, slot: Path) -> bool:
    return _naming(member, slot) is not _Naming.UNRELATED


def _member_paths(value: Json, path: Path = ()) -> Iterator[Path]:
    """The members of nested objects, and positional arguments at the top."""
    members: Iterable[tuple[str | int, Json]] = ()
    if type(value) is dict:
        members = value.items()
    elif type(value) is list and not path:
        members = enumerate(value)
    for name, member in members:
        yield (*path, name)
        if len(path) + 1 < _DEEPEST_MEMBER:
            yield from _member_paths(member, (*path, name))


def _setter(stage: Stage, kind: Kind, slot: Path, member: Path, acts: list[Act]) -> Setter | None:
    """How a member sets a field, if it does. Every act sends the member."""
    naming = _naming(member, slot)
    moved = ((act.sent(member), outcome(stage, act, slot).value) for act in acts if changed(act, slot))
    if naming is not _Naming.SAME and not any(_shows(sent, value, naming) for sent, value in moved):
        return None
    if naming is _Naming.UNRELATED and _never_varies(kind, slot):
        return None
    value = _value(stage, kind, slot, member, acts, may_guess=False)
    if value is None and naming is not _Naming.UNRELATED:

        def explained(group: Sequence[Act]) -> Expr | None:
            cases = [outcome(stage, act, slot) for act in group]
            clears = is_constant(cases) and is_blank(cases[0].value)
            return _value(stage, kind, slot, member, list(group), may_guess=False) or (
                Const(cases[0].value) if clears else None
            )

        value = by_operator(member, acts, previous(kind, slot), explained)
    value = value or _value(stage, kind, slot, member, acts, may_guess=True)
    if value is None and naming is _Naming.SAME:
        # The application corrects some values, such as a start in the past, in a way that is not known.
        kept = [act for act in acts if same(act.sent(member), dig(act.this.row, slot))]
        if any(changed(act, slot) and not is_blank(act.sent(member)) for act in kept):
            value = Guess(Read("input", member), "")
    if value is not None and len(acts) == 1 and naming is not _Naming.SAME and is_pieced(value):
        value = Guess(value, "")
    return None if value is None else _completed(kind, member, slot, value)


def _never_varies(kind: Kind, slot: Path) -> bool:
    """Whether several entities all hold one value, which a member then repeats by chance."""
    values = [value for instance in kind.instances[-_PEERS:] for value in instance.versions(slot)]
    return len(values) > 2 and all(same(value, values[0]) for value in values)


def _value(
    stage: Stage, kind: Kind, slot: Path, member: Path, acts: list[Act], *, may_guess: bool
) -> Expr | None:
    """One expression that gives the field from the member in all these acts.

    With `may_guess`, the elements of a sent list may come back with extra members that nothing explains.
    """
    cases = _outcomes(stage, kind, slot, member, acts)
    pairs = list(zip(acts, cases, strict=True))
    holds_list = type(cases[0].value) is list
    if may_guess and not (holds_list and all(changed(act, slot) for act in acts)):
        return None
    initial = [instance for instance in kind.instances[:_PEERS] if instance.born is None]
    search = Search(
        lexicon.last_name(slot),
        (Read("input", member), Read("input")),
        "field",
        holder=(kind.name, slot),
        previous=previous(kind, slot) if any(act.how == "update" for act in acts) else None,
        peers=[value for instance in initial for value in instance.versions(slot)[:1]],
        may_guess=may_guess,
        may_branch=False,
    )
    # A blank member may be ignored or stand for a default, so a second try leaves its calls out.
    filled = [case for act, case in pairs if not is_blank(act.sent(member))]
    value = explain(cases, search)
    if value is None and len(filled) < len(cases):
        value = explain(filled, search)
    # A log entry quotes a member, but it is the application that writes it.
    logged = (
        holds_list and _naming(member, slot) is _Naming.UNRELATED and value is not None and generates(value)
    )
    if value is None or logged or not _is_set_by(value, member, holds_list):
        return None
    # A `slug` that equalled the sent `name` may be its slug, and no copy.
    return contested(value, cases, search) if isinstance(value, Read) and len(filled) == len(cases) else value


def _outcomes(stage: Stage, kind: Kind, slot: Path, member: Path, acts: list[Act]) -> list[Case]:
    """A reference that is stored just as it was sent is explained as an id, with no lookup."""
    link = kind.links.get(slot)
    if link and not link.embedded and all(same(act.sent(member), dig(act.this.row, slot)) for act in acts):
        return [act.case.wanting(dig(act.this.row, slot)) for act in acts]
    return [outcome(stage, act, slot) for act in acts]


def _is_set_by(value: Expr, member: Path, holds_list: bool) -> bool:
    """Whether an explanation that fits the recorded calls would store the member of any other call too."""
    paths = reads(value, "input")
    if not any(path[: len(member)] == member for path in paths):
        return False
    if holds_list:
        # Picking elements by position fits only lists of the recorded length.
        return not any(type(step) is int for path in paths for step in path[len(member) :])
    # `OPS-7` holds the sent prefix, but it is the application that makes it.
    return not (generates(value) or ends_in_a_number(value))


def _shows(sent: Json, value: Any, naming: _Naming) -> bool:
    """Whether a field's value visibly holds something of a sent member."""
    related = naming is not _Naming.UNRELATED
    if type(sent) is bool:
        # `archived: true` sets `archived_at`; under another name, a flag agrees with too much.
        return related and not is_blank(value)
    if related and not holds_entities(value):
        return True
    rows = [entity.row for entity in entities_in(value)]
    scalars = [member for row in rows for member in row.values() if type(member) not in (dict, list)]
    shown = texts_in(scalars or value)
    texts = {text for text in texts_in(sent) if related or rows or is_telling(text)}
    if texts & shown:
        return True
    spelled = " ".join(shown).lower()
    return any(
        text.lower() in spelled or FUNCTIONS["slug"](text) in shown
        for text in texts
        if len(text) > _CHANCE_LENGTH
    )


def _completed(kind: Kind, member: Path, slot: Path, value: Expr, presumed: bool = False) -> Setter:
    """A reference is cleared by a blank member, and a guess says which field it concerns."""
    value = name_guesses(value, lexicon.last_name(slot))
    lookups = (node for node in walk(value) if isinstance(node, Rows))
    if not any(reads(lookup, "input") or reads(lookup, "item") for lookup in lookups):
        return Setter(member, slot, value, None, presumed)
    if reads(value, "old"):
        # An edit to a list of references leaves it alone when the member is blank.
        return Setter(member, slot, value, value, presumed)
    empty = Const([] if slot in kind.links and kind.links[slot].many else None)
    clearable = Choice(apply("or", Read("input", member), Const(0)), (("0", empty),), value)
    return Setter(member, slot, clearable, value, presumed)


def presumed_setters(
    stage: Stage, kind: Kind, known: Sequence[Setter], made: frozenset[Path]
) -> list[Setter]:
    """Setters for the fields that no call sent, where the type's other fields are set by their own names."""
    # For each object of the row, the object of the input that sets its fields.
    prefixes = {
        setter.slot[:-1]: setter.member[:-1]
        for setter in known
        if setter.keeps_name and setter.slot[0] != VIEWS
    }
    suffix = _reference_suffix(kind, known)
    taken = {setter.slot for setter in known} | made | set(kind.key)
    setters = []
    for slot in stored_slots(stage, kind):
        if slot in taken or slot[:-1] not in prefixes or _sounds_read_only(slot[-1]):
            continue
        member, link = (*prefixes[slot[:-1]], slot[-1]), kind.links.get(slot)
        value: Expr = Read("input", member)
        if link and link.embedded:
            if suffix is None or link.many or len(link.keys) > 1:
                continue
            member = (*member[:-1], f"{slot[-1]}{suffix}")
            value = Rows(link.target, ((link.keys[0], Read("input", member)),), "first")
        elif stage.types[kind.name].fields[slot].kinds == ("absent",):
            continue
        if all(setter.member != member for setter in known):
            setters.append(_completed(kind, member, slot, first(value, NOTHING), presumed=True))
    return setters


def _reference_suffix(kind: Kind, known: Sequence[Setter]) -> str | None:
    """What a member adds to the name of the reference that it sets: `_id`, if `owner_id` sets `owner`."""
    for setter in known:
        link = kind.links.get(setter.slot)
        if setter.lookup and link and not link.many and not setter.keeps_name:
            member, field = str(setter.member[-1]), str(setter.slot[-1])
            return member.removeprefix(field) if member.startswith(field) else None
    return None


def _sounds_read_only(name: str | int) -> bool:
    return str(name).startswith("_") or not _TALLIES.isdisjoint(lexicon.words(name))

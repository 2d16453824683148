"""Applying effects: new and changed rows, and what follows for the rows that refer to them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put, same
from rea_env.model.expressions import THIS, Const, Expr, Sequence, generates, walk
from rea_env.model.plans import Assignment, Doubt, Effect
from rea_env.model.types import DOCUMENT, GUESSED, OWNER, VIEWS, EntityType, Link, Row, slot_name
from rea_env.runtime.plans.context import Context, Entity, Variables, not_learned
from rea_env.runtime.plans.doubts import Kept, keep, mark, settle
from rea_env.runtime.store import key_text

# A generated id that is taken is drawn again this often before the write is given up.
_DRAWS = 64
#: The values that a field holds as they are.
_SCALARS = frozenset({str, int, bool})


def write(
    context: Context,
    effect: Effect,
    old: Entity | None,
    variables: Variables,
    known: Collection[str],
    pinned: Mapping[Path, Json],
) -> Entity:
    """Create an entity, or change `old`. In a replay, `pinned` stands in for generated values."""
    entity_type, store = context.model.types[effect.type], context.store
    serial = old.serial if old else store.next_serial
    entity = Entity(context, entity_type, serial, old.row if old else {})
    variables = {**variables, "subject": variables.get("this", ABSENT), "this": entity, "old": old or ABSENT}
    if effect.keeps_unknown is not None:
        entity.row = _with_unknown_members(entity, effect, variables.get("input"), known)
    is_free = _assign(effect.assignments, old, entity, variables, pinned)
    if entity_type.key and not (is_free or (old and _unchanged(old, entity, entity_type.key))):
        for path in entity_type.key:
            if dig(entity.row, path) in (ABSENT, None):
                raise not_learned(f"a {entity_type.noun} without its {entity_type.id_field}")
        if _taken(entity):
            raise not_learned(f"a second {entity_type.noun} with the same {entity_type.id_field}")
    if entity_type.document and DOCUMENT not in entity.row:
        raise not_learned("what this call would leave in the document")
    if old is None:
        # Assignments run in the order of their dependencies, which would set a new entity apart in a list.
        row: Json = entity.row
        entity.row = dict.fromkeys(filter(row.__contains__, entity_type.members)) | row
    store.put(effect.type, serial, entity.row)
    if old:
        _carry_references(context, old, entity)
    return entity


def _assign(
    assignments: Iterable[Assignment],
    old: Entity | None,
    entity: Entity,
    variables: Variables,
    pinned: Mapping[Path, Json],
) -> bool:
    """Gives whether the entity got a key that no other has, which then needs no second look."""
    context, entity_type, sent = entity.context, entity.type, variables.get("input")
    key, is_free = entity_type.key[0] if len(entity_type.key) == 1 else None, False
    noted, context.approximate, stored = context.approximate, {}, old and old.row
    for assignment in assignments:
        given = assignment.given
        if given is not None and (
            given[0] not in sent if type(sent) is dict and len(given) == 1 else dig(sent, given) is ABSENT
        ):
            continue
        if old and assignment.after and _unchanged(old, entity, assignment.after):
            continue
        slot, expression = assignment.slot, assignment.value
        value = expression.value if type(expression) is Const else context.evaluate(expression, variables)
        if context.store.doubts and slot not in entity_type.key:
            _doubt_numbering(context, expression)
        if pinned and slot in pinned and generates(expression):
            value = pinned[slot]
        if type(value) not in _SCALARS and value is not ABSENT:
            value = context.settle(entity_type, slot, value)
        if len(slot) == 1 and value is not ABSENT and entity.row is not stored:
            # Nothing else holds this row yet.
            entity.row[slot[0]] = value  # type: ignore[index]
        else:
            entity.row = put(entity.row, slot, value)
        if slot == key:
            is_free = not _taken(entity) or (slot not in pinned and _redraw(entity, assignment, variables))
            is_free = is_free and type(value) in _SCALARS and len(slot) == 1 and not entity_type.key_scope
        if context.approximate:
            entity.row = _marked(entity.row, slot, True)
            # A guess at what a sent member does marks the write. Any other marks the answers that show it.
            if any(dig(sent, path) is not ABSENT for path in context.reads(expression, "input")):
                noted |= context.approximate
            context.approximate = {}
        elif GUESSED in entity.row or (old and context.store.doubts):
            _trust(entity, assignment)
    context.approximate = noted
    return is_free


def _doubt_numbering(context: Context, value: Expr) -> None:
    """The next number is another if the application holds an entity more or less than the state does."""
    counted = {node.type for node in walk(value) if type(node) is Sequence}
    mark(context, lambda doubt: doubt.slot is None and doubt.type in counted)


def _redraw(entity: Entity, key: Assignment, variables: Variables) -> bool:
    """Give the entity another key, if that is generated. Gives whether one was free."""
    for _ in range(_DRAWS if generates(key.value) else 0):
        entity.row = put(entity.row, key.slot, entity.context.evaluate(key.value, variables))
        if not _taken(entity):
            return True
    return False


def _trust(entity: Entity, assignment: Assignment) -> None:
    """A field that was set without a guess is no longer a guess, or in doubt."""
    if GUESSED in entity.row:
        entity.row = _marked(entity.row, assignment.slot, False)
    doubt = entity.type.name, entity.serial, assignment.slot
    if doubt in entity.context.store.doubts and not entity.context.reads(assignment.value, "old"):
        settle(entity.context, Kept(*doubt))


def delete(context: Context, entity: Entity) -> None:
    if context.store.doubts:
        # An entity that only the application holds may refer to this one.
        holders = {holder.name for holder, _ in context.model.links_to.get(entity.type.name, ())}
        mark(context, lambda doubt: doubt.type in holders and doubt == (doubt.type, None, None))
    pending = [entity]
    while pending:
        gone = pending.pop()
        referrers = list(_referrers(context, gone))
        context.store.put(gone.type.name, gone.serial, None)
        for holder_type, link, serial in referrers:
            holder = context.entity(holder_type.name, serial)
            if holder is ABSENT:
                continue
            if not link.on_delete_observed:
                # An application may refuse to delete what another entity needs, but hardly a tag in its list.
                if not link.many:
                    context.approximate[f"{holder_type.noun} of a deleted {gone.type.noun}"] = None
                    keep(context, [Doubt(entity.type.name, None, THIS)], {"this": entity})
                # The holder may be gone where we keep it, and its reference may stay where we clear it.
                doubt = Doubt(holder_type.name, link.slot if link.on_delete == "clear" else None, THIS)
                keep(context, [doubt], {"this": holder})
            if link.on_delete == "cascade":
                pending.append(holder)
            elif link.on_delete == "clear":
                _replace_reference(context, holder, link, gone, None)


def _marked(row: Row, slot: Path, guessed: bool) -> Row:
    """Remember a guess, so that later reads of it are marked too."""
    held = row.get(GUESSED, ())
    if guessed == (slot in held):
        return row
    slots = (*held, slot) if guessed else tuple(other for other in held if other != slot)
    marked: Row = put(row, (GUESSED,), slots or ABSENT)
    return marked


def _taken(entity: Entity) -> bool:
    index = entity.type.key + entity.type.key_scope
    bucket = tuple([key_text(dig(entity.row, path)) for path in index])
    found = entity.context.store.find(entity.type.name, index, bucket)
    return bool(found) and found != [entity.serial]


def _unchanged(old: Entity, new: Entity, paths: Iterable[Path]) -> bool:
    for path in paths:
        if path and old.row.get(path[0], ABSENT) is new.row.get(path[0], ABSENT):  # type: ignore[arg-type]
            continue
        if not same(dig(old.row, path), dig(new.row, path)):
            return False
    return True


def _with_unknown_members(entity: Entity, effect: Effect, sent: Json, known: Collection[str]) -> Row:
    path = effect.keeps_unknown or ()
    held = dig(entity.row, path)
    members = dict(held) if type(held) is dict else {}
    if effect.replaces:
        lasting = (*entity.type.fields, *entity.type.key, (VIEWS,), (OWNER,), (GUESSED,))
        names = {slot[len(path)] for slot in lasting if slot[: len(path)] == path and slot != path}
        members = {name: value for name, value in members.items() if name in names}
    if type(sent) is dict:
        members.update({n: value for n, value in sent.items() if n not in known and not n.startswith("\0")})
    # No recorded update sent a new key, and most applications ignore one.
    for key in entity.type.key:
        if key[:-1] == path and (own := dig(entity.row, key)) is not ABSENT:
            if key_text(members.get(key[-1], own)) != key_text(own):
                entity.context.approximate[slot_name(key)] = None
            members[key[-1]] = own
    row: Row = put(entity.row, path, members)
    return row


def _referrers(context: Context, target: Entity) -> Iterator[tuple[EntityType, Link, int]]:
    for holder_type, link in context.model.links_to.get(target.type.name, ()):
        for serial in context.serials(holder_type.name, link.paths, [target.read(key) for key in link.keys]):
            yield holder_type, link, serial


def _carry_references(context: Context, old: Entity, new: Entity) -> None:
    """A reference by name follows a rename."""
    for holder_type, link in context.model.links_to.get(old.type.name, ()):
        if not _unchanged(old, new, link.keys):
            for serial in context.serials(holder_type.name, link.paths, [old.read(key) for key in link.keys]):
                _replace_reference(context, context.entity(holder_type.name, serial), link, old, new)


def _replace_reference(context: Context, holder: Entity, link: Link, old: Entity, new: Entity | None) -> None:
    held = dig(holder.row, link.slot)
    value: Json = new
    keys = [key_text(old.read(key)) for key in link.keys]
    if type(held) is list:
        items = (
            new if [key_text(dig(item, inner)) for inner in link.inner] == keys else item for item in held
        )
        value = [item for item in items if item is not None]
    row = put(holder.row, link.slot, context.settle(holder.type, link.slot, value))
    context.store.put(holder.type.name, holder.serial, row)

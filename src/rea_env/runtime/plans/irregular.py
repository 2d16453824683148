"""Entities that lack a recorded field, or have views of their own. Others pay nothing for them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from rea_env.errors import NotLearned, UnsupportedTarget
from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.model import expressions as e
from rea_env.model.model import Model
from rea_env.model.plans import Plan, View
from rea_env.model.types import VIEWS, EntityType, slot_name
from rea_env.runtime.display import quoted, sample, shown
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.rows import Described


def irregular_among(
    model: Model,
    observed: Iterable[tuple[int, Described]],
    loaded: Sequence[Described],
    guessed: Mapping[int, tuple[Path, ...]],
) -> dict[int, tuple[str, ...]]:
    """The value of `Model.irregular` for entities whose serial numbers count from 1, as in `guessed`."""
    required: dict[str, list[str]] = {}
    for serial, entity in observed:
        if entity.type not in required:
            required[entity.type] = _always_written(model, model.types[entity.type])
        lacking = _lacking(entity, required[entity.type], model.guessed.get(serial, ()))
        required[entity.type] = [name for name in required[entity.type] if name not in lacking]
    view_slots = {name: _view_slots(entity_type) for name, entity_type in model.types.items()}
    names = {name: frozenset(required.get(name, ())) for name in model.types}
    irregular = {}
    for serial, entity in enumerate(loaded, 1):
        if not entity.view_fields and entity.fields.keys() >= names[entity.type]:
            continue
        lacking = _lacking(entity, required.get(entity.type, ()), guessed.get(serial, ()))
        slots = {(VIEWS, tool, name) for tool, values in entity.view_fields.items() for name in values}
        if lacking or not slots <= view_slots[entity.type]:
            irregular[serial] = lacking
    return irregular


def _lacking(entity: Described, names: Iterable[str], unseen: tuple[Path, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in entity.fields and (name,) not in unseen)


def refuse_unseen(entity: Entity, approximate: tuple[str, ...]) -> None:
    """Raise if an item read would show an entity without a field, because no record showed its value."""
    unseen = [
        slot_name(slot)
        for slot in entity.context.model.guessed.get(entity.serial, ())
        if slot_name(slot) in approximate and dig(entity.row, slot) is ABSENT
        if "absent" not in entity.type.fields[slot].kinds
    ]
    if unseen:
        raise NotLearned(
            f"No record shows {sample(map(quoted, unseen))} of this {shown(entity.type.noun)}",
            "Read it in a list, or record this call too.",
            {"reason": "unseen-field"},
        )


def show_irregular(tool: str, view: View, entity: Entity, element: Json) -> Json:
    """`element` with the entity's own values for this view. Raises if the view would show it in part."""
    row, learned = entity.row, _view_slots(entity.type)
    own = {n: v for n, v in row.get(VIEWS, {}).get(tool, {}).items() if (VIEWS, tool, n) not in learned}
    held = entity.fields() | own
    lacking = [name for name in entity.context.model.irregular[entity.serial] if name not in held]
    if lacking := [name for name in lacking if shows(tool, view.element, (name,))]:
        raise UnsupportedTarget(
            f"The loaded entity {quoted(entity.type.id_of(row))} of {quoted(entity.type.name)} lacks "
            f"{sample(map(quoted, lacking))}, which every recording carried",
            "Load a state in which it has every field.",
        )
    fields = dig(element, view.entity_path)
    return put(element, view.entity_path, fields | own) if type(fields) is dict else element


def _always_written(model: Model, entity_type: EntityType) -> list[str]:
    """The fields that no served write leaves out. A state that we reported must serve as it did before."""
    names = [slot[0] for slot in entity_type.fields if len(slot) == 1]
    for plan in model.plans.values():
        for effect in plan.effects:
            if effect.type == entity_type.name and effect.kind == "create":
                written = {a.slot for a in effect.assignments if a.given is None and _present(a.value, plan)}
                names = [name for name in names if (name,) in written]
            elif effect.type == entity_type.name and effect.replaces:
                return []
    return list(map(str, names))


def _present(value: e.Expr, plan: Plan) -> bool:
    """Whether an expression surely has a value in every call that the plan admits."""
    match value:
        case e.Const(constant):
            return constant is not ABSENT
        case e.First(options):
            return any(_present(option, plan) for option in options)
        case e.Choice(e.Apply("absent", (sent,)), (("true", default),), otherwise) if otherwise == sent:
            return _present(sent, plan) or _present(default, plan)
        case e.Guess(guessed):
            return _present(guessed, plan)
        case e.Read("input", (str(name),)):
            return plan.members is not None and name in plan.members and plan.members[name].required
    return isinstance(value, e.Clock | e.Sequence | e.Token)


def _view_slots(entity_type: EntityType) -> set[Path]:
    """The members of `view_fields` that the plans render themselves."""
    return {slot[:3] for slot in (*entity_type.fields, *entity_type.derived) if slot[:1] == (VIEWS,)}


def shows(tool: str, element: e.Expr, slot: Path) -> bool:
    """Whether a tool's view of an entity holds a field."""
    name = slot[0]
    if name == VIEWS:
        return slot[1] == tool
    wholes = (node for node in e.walk(element) if isinstance(node, e.Show) and node.of == e.THIS)
    return any((name,) not in whole.omit for whole in wholes) or any(
        path[:1] == (name,) for path in e.reads(element, "this")
    )

"""JSON Patch (RFC 6902), read as the members that it changes."""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Json, dig, put, same
from rea_env.jsonvalue.values import parse_pointer
from rea_env.runtime.plans.context import Entity, not_learned
from rea_env.runtime.plans.functions import function


def is_patch(value: Json) -> bool:
    return (
        type(value) is list
        and bool(value)
        and all(type(step) is dict and type(step.get("op")) is str and "path" in step for step in value)
    )


@function
def patched(entity: Entity, steps: Json) -> Json:
    """The top-level members that a patch touches, as it leaves them. A removed one is null."""
    if type(entity) is not Entity or not is_patch(steps):
        return ABSENT
    fields: Json = entity.fields()
    touched: dict[str | int, None] = {}
    for step in steps:
        operation, pointer = step["op"].lower(), str(step["path"])
        path = parse_pointer(pointer if pointer.startswith("/") else f"/{pointer}", fields)
        holder, value = dig(fields, path[:-1]), step.get("value", ABSENT)
        if operation == "test" and same(dig(fields, path), value):
            continue
        if operation == "add" and type(holder) is list and (path[-1] == "-" or type(path[-1]) is int):
            at = path[-1] if type(path[-1]) is int else len(holder)
            fields = put(fields, path[:-1], [*holder[:at], value, *holder[at:]])
        elif operation == "remove" and dig(fields, path) is not ABSENT:
            fields = put(fields, path, ABSENT)
        elif operation in ("add", "replace") and (type(holder) is dict or dig(fields, path) is not ABSENT):
            fields = put(fields, path, value)
        else:
            raise not_learned("how the application answers this step of a patch")
        if value is ABSENT and operation != "remove":
            raise not_learned("how the application answers a step without a value")
        touched[path[0]] = None
    return {name: fields.get(name) for name in touched}

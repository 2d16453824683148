"""JSON Patch (RFC 6902), read as the members that it changes."""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Json
from rea_env.jsonvalue.values import parse_pointer
from rea_env.runtime.plans.context import Entity, not_learned
from rea_env.runtime.plans.functions import function


def is_patch(value: Json) -> bool:
    return (
        type(value) is list
        and bool(value)
        and all(type(step) is dict and type(step.get("op")) is str and "path" in step for step in value)
    )


@function("the members of {0} that the patch in {1} changes")
def patched(entity: Entity, steps: Json) -> Json:
    """The top-level members that a patch touches, as it leaves them. A removed one is null."""
    if type(entity) is not Entity or not is_patch(steps):
        return ABSENT
    # Most environments never see a patch, and so start without the library.
    import jsonpatch

    # Some applications also take `Replace`, and a pointer without its first slash.
    steps = [
        step | {"op": step["op"].lower(), "path": "/" + str(step["path"]).removeprefix("/")} for step in steps
    ]
    try:
        fields = jsonpatch.apply_patch(entity.fields(), steps)
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError) as error:
        raise not_learned("how the application answers a patch that does not apply") from error
    pointers = [step["path"] for step in steps if step["op"] != "test"]
    pointers += [step["from"] for step in steps if step["op"] == "move"]
    return {name: fields.get(name) for pointer in pointers for name in parse_pointer(pointer, fields)[:1]}

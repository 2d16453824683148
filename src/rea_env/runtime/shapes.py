"""JSON Schemas that describe what a capture's requests sent."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from rea_env.jsonvalue import Json, Path, dumps, kind_of
from rea_env.runtime.display import sample

# A schema reaches every agent's prompt, so it shows a few short values, and none that may be a credential.
_VALUES_SHOWN = 5
_SUGGESTED_VALUES_SHOWN = 24
_LONGEST_VALUE_SHOWN = 80
_DEEPEST_SHOWN = 6
_CREDENTIAL_NAME = re.compile(
    r"pass(w|ph|code|$)|pwd|secret|token|credential|signature|(api|access|private).?key|auth(?!or)"
    r"|authoriz|session|cookie|csrf|xsrf|nonce|otp$|jwt",
    re.I,
)


@dataclass
class Shape:
    """All that is known of the values at one place in a request."""

    #: JSON type names, in the order first seen.
    kinds: dict[str, None] = field(default_factory=dict)
    members: dict[str, Shape] = field(default_factory=dict)
    element: Shape | None = None
    #: Scalars seen here, as JSON text.
    values: dict[str, None] = field(default_factory=dict)
    required: bool = False
    note: str = ""

    def observe(self, value: Json, depth: int = _DEEPEST_SHOWN) -> None:
        self.kinds[kind_of(value)] = None
        if type(value) is dict and depth:
            for name, member in value.items():
                self.at((name,)).observe(member, depth - 1)
        elif type(value) is list and depth:
            for element in value:
                self.at((0,)).observe(element, depth - 1)
        else:
            self._note_value(value, _VALUES_SHOWN)

    def suggest(self, kinds: Iterable[str], values: Iterable[Json]) -> None:
        """Add what is known from elsewhere than requests. The types that requests showed stand."""
        if not self.kinds.keys() - {"null"}:
            self.kinds.update(dict.fromkeys(kinds))
        for value in values:
            self._note_value(value, _SUGGESTED_VALUES_SHOWN)

    def _note_value(self, value: Json, most: int) -> None:
        if type(value) not in (dict, list) and value is not None and len(self.values) < most:
            text = dumps(value)
            if len(text) <= _LONGEST_VALUE_SHOWN:
                self.values[text] = None

    def at(self, path: Path) -> Shape:
        """The shape beneath this one, made if need be. Any index stands for every element."""
        shape = self
        for step in path:
            if isinstance(step, int):
                shape.kinds["array"] = None
                shape.element = shape.element or Shape()
                shape = shape.element
            else:
                shape.kinds["object"] = None
                shape = shape.members.setdefault(step, Shape())
        return shape

    @property
    def types(self) -> list[str]:
        return sorted(self.kinds, key=lambda kind: kind == "null")

    def remarks(self, name: str, with_values: bool) -> list[str]:
        """What a description says of this place."""
        remarks = [self.note] if self.note else []
        values = self.values or (self.element.values if self.element else {})
        if with_values and values and "boolean" not in self.kinds and not _CREDENTIAL_NAME.search(name):
            remarks.append(f"observed: {sample(values)}")
        return remarks

    def schema(self, name: str, with_remarks: bool, with_description: bool = True) -> dict[str, Json]:
        """The schema of the member `name`. It describes, and never closes an object."""
        types = self.types
        if types in ([], ["null"]):
            types = ["string", "number", "boolean", "object", "array", "null"]
        schema: dict[str, Json] = {"type": types[0] if len(types) == 1 else types}
        if with_remarks and with_description and (remarks := self.remarks(name, with_values=True)):
            schema["description"] = "; ".join(remarks)
        if "object" in types:
            schema["properties"] = {
                key: member.schema(key, with_remarks) for key, member in self.members.items()
            }
            if required := [key for key, member in self.members.items() if member.required]:
                schema["required"] = required
        if "array" in types:
            schema["items"] = self.element.schema(name, with_remarks, False) if self.element else {}
        return schema

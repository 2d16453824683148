"""JSON Schemas that describe what a capture's requests sent."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from rea_env.jsonvalue import Json, Path, dumps, kind_of
from rea_env.runtime.display import sample

# A schema reaches every agent's prompt, so it shows a few short values, and none that may be a credential.
_VALUES_SHOWN = 5
_SUGGESTED_VALUES_SHOWN = 24
_LONGEST_VALUE_SHOWN = 80
# With plain answers, longer values are prose, which tells a model nothing that the name does not.
_LONGEST_PLAIN_VALUE = 32
_PLAIN_CHARACTERS = 64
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
    #: False for a member that a call may send, although no recording did and no schema offers it.
    listed: bool = True
    #: The type that a handler's annotation gives, whatever the requests sent.
    declared: str | None = None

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

    def has(self, path: Path) -> bool:
        if not path:
            return True
        below = self.element if isinstance(path[0], int) else self.members.get(path[0])
        return below is not None and below.has(path[1:])

    @property
    def types(self) -> list[str]:
        return sorted(self.kinds, key=lambda kind: kind == "null")

    @property
    def is_container(self) -> bool:
        return "object" in self.kinds or "array" in self.kinds

    @cached_property
    def containers(self) -> frozenset[str]:
        """The members that hold objects or lists. Only calls ask, by when the shape is complete."""
        return frozenset(name for name, member in self.members.items() if member.is_container)

    def remarks(self, name: str, plain: bool) -> list[str]:
        """What a description says of this place."""
        remarks = [self.note] if self.note else []
        values = list(self.values or (self.element.values if self.element else ()))
        if plain:
            values = [value for value in values if len(value) <= _LONGEST_PLAIN_VALUE]
            lengths = accumulate(map(len, values))
            values = [
                value for value, length in zip(values, lengths, strict=True) if length <= _PLAIN_CHARACTERS
            ]
        if values and "boolean" not in self.kinds and not _CREDENTIAL_NAME.search(name):
            remarks.append(
                f"{'e.g.' if plain else 'observed:'} {sample(values)}".replace('"', "'" if plain else '"')
            )
        return remarks

    def schema(self, name: str, with_remarks: bool, plain: bool = False) -> dict[str, Json]:
        """The schema of the member `name`. It describes, and never closes an object.

        Gemini refuses a list as `type`, `items` without one, and `properties` on what is no object.
        """
        types = [self.declared] if self.declared else self.types
        if types in ([], ["null"]):
            types = ["string", "number", "boolean", "null"]
        options = [self._schema_as(kind, name, with_remarks, plain) for kind in types]
        schema: dict[str, Json] = options[0] if len(options) == 1 else {"anyOf": options}
        if with_remarks and (remarks := self.remarks(name, plain)):
            schema["description"] = "; ".join(remarks)
        return schema

    def _schema_as(self, kind: str, name: str, with_remarks: bool, plain: bool) -> dict[str, Json]:
        schema: dict[str, Json] = {"type": kind}
        if kind == "object":
            schema["properties"] = {
                key: one.schema(key, with_remarks, plain) for key, one in self.members.items() if one.listed
            }
            if required := [key for key, member in self.members.items() if member.required and member.listed]:
                schema["required"] = required
        elif kind == "array":
            element = self.element or Shape()
            first = element.declared or next((one for one in element.types if one != "null"), "string")
            schema["items"] = element._schema_as(first, name, with_remarks, plain)
        return schema

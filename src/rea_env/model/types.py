"""Entity types: how entities are identified, how they refer to each other, and what is computed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path, dig, text_of
from rea_env.model.expressions import Expr

#: An entity as the application shows it, plus the members below, which no answer shows.
Row: TypeAlias = dict[str, Json]

#: Values that only one tool shows: `{tool: {member: value}}`.
VIEWS = "\0views"
#: What the entity lives under, when no field says so: another's serial number, or path values.
OWNER = "\0owner"
#: The fields to which a write gave a value that is only a guess.
GUESSED = "\0guessed"
#: Not a member, but readable as one: the number under which the store holds the row.
SERIAL = "\0serial"
#: A document's row holds the whole answer under this name.
DOCUMENT = "value"


def slot_name(slot: Path) -> str:
    """A field's name for people."""
    if slot[:1] == (OWNER,):
        return "owner"
    return ".".join(map(str, slot[2:] if slot[:1] == (VIEWS,) else slot)) or "body"


@frozen
class Link:
    """A field that refers to other entities, by id or by an embedded copy."""

    slot: Path
    target: str
    #: Where the field's value (or each element) holds the target's `keys`.
    inner: tuple[Path, ...]
    keys: tuple[Path, ...]
    #: The field's value for a target, which it reads as `this`. A copy that is there already is `held`.
    shape: Expr
    many: bool = False
    embedded: bool = False
    #: What deleting the target does to the entity that refers to it.
    on_delete: Literal["keep", "clear", "cascade"] = "keep"
    #: False when `on_delete` follows convention, as the capture deleted no such target.
    on_delete_observed: bool = False

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(self.slot + inner for inner in self.inner)


@frozen
class Derived:
    """A field computed on reading. For a counter the row holds an offset, which is added to it."""

    value: Expr
    counter: bool = False


@frozen
class Home:
    """How an entity's collection follows from the entity that it lives under."""

    #: None when the capture shows no such entity; the row's OWNER then holds the path values themselves.
    link: Path | None
    #: One for each parameter of the type's template; they read the owner as `this`.
    arguments: tuple[Expr, ...] = ()


@frozen
class Document:
    """Marks a type with one row: an answer that holds no identified entity."""

    tool: str
    path: str
    ordinal: int


@frozen
class Field:
    """What the capture showed of one field."""

    kinds: tuple[str, ...]
    #: The values seen, when they are few and repeat.
    values: tuple[Json, ...] = ()


@dataclass(frozen=True)
class EntityType:
    #: The collection's path template, which also names the type.
    name: str
    #: What a person would call one of them.
    noun: str
    key: tuple[Path, ...]
    #: The fields that name the parent within which a key is unique. Empty when it is so everywhere.
    key_scope: tuple[Path, ...] = ()
    id_basis: Literal["path-parameter", "field-name"] = "field-name"
    init_before_ordinal: int | None = None
    fields: Mapping[Path, Field] = field(default_factory=dict)
    links: Mapping[Path, Link] = field(default_factory=dict)
    derived: Mapping[Path, Derived] = field(default_factory=dict)
    #: How a field spells "nothing", where that is not null or, for a list, `[]`.
    blanks: Mapping[Path, Json] = field(default_factory=dict)
    #: List fields that stay sorted, with the path to sort their elements by.
    orders: Mapping[Path, Path] = field(default_factory=dict)
    volatile: tuple[Path, ...] = ()
    #: The state order is the reverse of creation, since lists show a new entity first for no visible reason.
    newest_first: bool = False
    #: Reads choose their fields, so an answer without some is no strange thing to a client.
    selectable: bool = False
    home: Home | None = None
    document: Document | None = None

    @property
    def id_field(self) -> str:
        return "/".join(map(slot_name, self.key))

    def id_of(self, row: Row) -> str:
        if len(self.key) == 1:
            return text_of(dig(row, self.key[0]))
        parts = [text_of(dig(row, path)) for path in self.key]
        if not self.name.startswith("/"):
            # A folder's own table may hold paths in its key. A learned type's ids are fixed by saved states.
            parts = [part.replace("%", "%25").replace("/", "%2F") for part in parts]
        return "/".join(parts)

    def is_derived(self, path: Path) -> bool:
        """Whether a path is, or leads into, a field that is computed on reading."""
        return any(path[: len(slot)] == slot for slot in self.derived)

    @cached_property
    def members(self) -> tuple[str | int, ...]:
        """The top-level members, in the order in which the application shows them."""
        return tuple(dict.fromkeys(slot[0] for slot in self.fields if slot))

    @cached_property
    def computed(self) -> Mapping[str | int, tuple[Path, ...]]:
        """The fields that reading works out, by the top-level member that holds them."""
        slots = dict.fromkeys([*(link.slot for link in self.links.values() if link.embedded), *self.derived])
        return {top: tuple(slot for slot in slots if slot[0] == top) for top, *_ in slots}

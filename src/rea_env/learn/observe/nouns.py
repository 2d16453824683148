"""What each kind is called: its noun, and the template of its collection."""

from __future__ import annotations

from rea_env import lexicon
from rea_env.learn.observe.calls import route_of, without_trailing_parameters
from rea_env.learn.observe.records import Kind, Location
from rea_env.learn.values import texts_in
from rea_env.lexicon import vocabulary
from rea_env.manifest.segments import is_plural, is_version, plural, singular

_NOT_NOUNS = (
    vocabulary.CREATING
    | vocabulary.UPDATING
    | vocabulary.DELETING
    | {"read", "show", "load", "all", "me"}
    | {"search", "filter", "list", "get", "query", "find", "count", "current", "by", "api"}
    | {"edges", "node", "nodes", "data", "result", "results", "items", "rows", "docs", "records"}
)


def name_kinds(kinds: list[Kind]) -> None:
    """Give each kind a noun, and a collection template that no other has."""
    taken: set[str] = set()
    for kind in kinds:
        kind.noun = kind.noun or _noun(kind)
        wanted = kind.name or _template(kind)
        numbered = (f"{wanted}-{number}" for number in range(2, len(kinds) + 2))
        kind.name = wanted if wanted not in taken else next(name for name in numbered if name not in taken)
        taken.add(kind.name)


def home_location(kind: Kind) -> Location:
    """The site after which a kind is named: an item read, else a list, with the fewest parameters."""
    reads = [
        location
        for location in kind.locations
        if not location.answers_a_write and location.role != "embedded"
    ]

    def rank(location: Location) -> tuple[bool, int, int]:
        addressed = location.role == "item" and route_of(location.tool)[-1:] == ("{}",)
        listing = addressed or location.role == "list"
        return not listing, not addressed, len(route_of(location.tool))

    return min(reads, key=rank, default=kind.locations[0])


home_site = home_location


def _template(kind: Kind) -> str:
    location = home_location(kind)
    template = location.tool.path_template
    if location.role == "embedded":
        return f"/{plural(kind.noun).replace(' ', '-')}"
    if location.tool.operation:
        return f"{template.rstrip('/')}/{plural(kind.noun).replace(' ', '-')}"
    *before, last = template.rstrip("/").split("/")
    # `/notes/search` lists the collection `/notes`, but `/api/nodes` is a collection itself.
    is_action = bool(last) and "{" not in last and set(lexicon.words(last)) <= _NOT_NOUNS
    is_action &= not (last.isalpha() and last.islower() and is_plural(last))
    if is_action and len(before) > 1:
        return "/".join(before)
    if location.role == "item":
        for parameter in reversed(location.tool.params):
            *before, last = template.rstrip("/").split("/")
            if len(before) == parameter.index + 1 and not parameter.prefix and last:
                template = "/".join(before)
    return template or "/"


def _noun(kind: Kind) -> str:
    location = home_location(kind)
    match without_trailing_parameters(route_of(location.tool)):
        # In `/events/{id}/items` the word before is the parent's, so even a vague plural is the noun.
        case (*_, parent, "{}", last) if parent != "{}" and location.role != "embedded":
            if last in _NOT_NOUNS and is_plural(last):
                return singular(last)
    for name in reversed(_names_for(location)):
        parts = [word for word in lexicon.words(name) if word not in _NOT_NOUNS and not word.isdigit()]
        if "id" in parts:
            del parts[parts.index("id") :]
        if parts and not is_version(parts[0]):
            return " ".join([*parts[:-1], _singular_noun(parts[-1])])
    return "item"


def _names_for(location: Location) -> list[str | int]:
    """The names on the way to a site's entities, the most specific last."""
    said: list[str | int] = [*route_of(location.tool)]
    field = location.path if location.role == "embedded" else ()
    sample = location.objects[0][1] if location.objects else {}
    if location.tool.operation:
        said += [*location.path, *location.tool.operation.name.split(".")]
        if location.role != "document" and (typename := sample.get("__typename")):
            said.append(typename)
        return [*said, *field]
    said += field
    # In `/repos/mira/{name}` the owner never varied, so it stayed a literal.
    held = texts_in(sample) if location.objects else set()
    return [
        name
        for at, name in enumerate(said)
        if not (at and name in held and is_plural(str(said[at - 1])) and not is_plural(str(name)))
    ]


def _singular_noun(word: str) -> str:
    if word.endswith(("uses", "sses", "xes", "ches", "shes")):
        return word.removesuffix("es")
    return word if word.endswith("us") else singular(word)

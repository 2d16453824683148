"""What each kind is called: its noun, and the template of its collection."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from itertools import chain, count

from rea_env import lexicon
from rea_env.learn.observe.calls import route_of, without_trailing_parameters
from rea_env.learn.observe.records import Location
from rea_env.learn.observe.scopes import Scope
from rea_env.learn.values import texts_in
from rea_env.lexicon.vocabulary import LISTINGS, NOT_NOUNS, READING
from rea_env.manifest.segments import is_version
from rea_env.model.types import OWNER


def name_of(locations: list[Location], taken: Container[str]) -> tuple[str, str]:
    """A kind's noun, and a collection template that is not taken: `book` and `/api/books`."""
    home = home_among(locations)
    noun = _noun(home, lexicon.singular)
    wanted = f"document:{home.tool.name}" if home.role == "document" else _template(home)
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    return noun, next(name for name in names if name not in taken)


def names_under_owners(scopes: Mapping[Location, Scope]) -> dict[str, str]:
    """New names for collections that must name the owner, since a saved state holds it nowhere else."""
    renamed: dict[str, str] = {}
    for location, scope in scopes.items():
        name, owner = location.kind.name, scope.parent.kind.name
        if scope.links[0].slot == (OWNER,) and location.role == "list" and name not in renamed:
            nested = f"{renamed.get(owner, owner)}/{{id}}/{name.rpartition('/')[2]}"
            wanted = location.tool.path_template if scope.parent.route else nested
            if name.count("{") != wanted.count("{"):
                renamed[name] = wanted
    return renamed


def home_among(locations: list[Location]) -> Location:
    """The location after which a kind is named: an item read, else a list, with the fewest parameters."""
    reads = [each for each in locations if not each.answers_a_write and each.role != "embedded"]

    def rank(location: Location) -> tuple[bool, int, int]:
        addressed = location.role == "item" and route_of(location.tool)[-1:] == ("{}",)
        listing = addressed or location.role == "list"
        return not listing, not addressed, len(route_of(location.tool))

    return min(reads, key=rank, default=locations[0])


def _template(location: Location) -> str:
    template = location.tool.path_template
    if location.role == "embedded" or location.tool.operation:
        # Saved states hold this name, so it is spelled as it always was.
        nouns = lexicon.regular_plural(_noun(location, _regular_singular)).replace(" ", "-")
        return f"/{nouns}" if location.role == "embedded" else f"{template.rstrip('/')}/{nouns}"
    *before, last = template.rstrip("/").split("/")
    # `/notes/search` lists the collection `/notes`, but `/api/nodes` is a collection itself.
    is_action = bool(last) and "{" not in last and set(lexicon.words(last)) <= NOT_NOUNS
    is_action &= not (last.isalpha() and last.islower() and last.endswith("s"))
    if is_action and len(before) > 1:
        return "/".join(before)
    if location.role == "item":
        for parameter in reversed(location.tool.params):
            *before, last = template.rstrip("/").split("/")
            if len(before) == parameter.index + 1 and not parameter.prefix and last:
                template = "/".join(before)
    return template or "/"


def _noun(location: Location, singular: Callable[[str], str]) -> str:
    match without_trailing_parameters(route_of(location.tool)):
        # In `/events/{id}/items` the word before is the parent's, so even a vague plural is the noun.
        case (*_, parent, "{}", last) if parent != "{}" and location.role != "embedded":
            if last in NOT_NOUNS and lexicon.is_plural(last):
                return singular(last)
    names = _names_for(location)
    # `/room/page` and `/room/simple-list` list rooms.
    if location.role == "list" and not location.tool.operation and _nouns_in(names[:-1]):
        names = names[:-1] if set(lexicon.words(names[-1])) <= LISTINGS | NOT_NOUNS else names
    # `/lease/view/7` shows a lease.
    if location.role == "item" and names[-1:] == ["{}"] and _nouns_in(names[:-2]) and names[-2] in READING:
        names = names[:-2]
    parts = _nouns_in(names)
    return " ".join([*parts[:-1], singular(parts[-1])]) if parts else "item"


def _nouns_in(names: list[str | int]) -> list[str]:
    """The words of the last name that has any to call a type by."""
    for name in reversed(names):
        parts = [word for word in lexicon.words(name) if word not in NOT_NOUNS and not word.isdigit()]
        if "id" in parts:
            del parts[parts.index("id") :]
        if parts and not is_version(parts[0]):
            return parts
    return []


def _names_for(location: Location) -> list[str | int]:
    """The names on the way to a location's entities, the most specific last."""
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
        if not (
            at and name in held and lexicon.is_plural(str(said[at - 1])) and not lexicon.is_plural(str(name))
        )
    ]


def _regular_singular(word: str) -> str:
    if word.endswith(("uses", "sses", "xes", "ches", "shes")):
        return word.removesuffix("es")
    return word if word.endswith("us") else lexicon.regular_singular(word)

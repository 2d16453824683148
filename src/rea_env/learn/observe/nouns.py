"""What each kind is called: its noun, and the template of its collection."""

from __future__ import annotations

from rea_env.learn import names
from rea_env.learn.observe.calls import route_of, without_trailing_parameters
from rea_env.learn.observe.records import Kind, Site
from rea_env.learn.values import texts_in
from rea_env.manifest.segments import is_plural, is_version, plural, singular

_NOT_NOUNS = (
    names.CREATING
    | names.UPDATING
    | names.DELETING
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


def home_site(kind: Kind) -> Site:
    """The site after which a kind is named: an item read, else a list, with the fewest parameters."""
    reads = [site for site in kind.sites if not site.answers_a_write and site.role != "embedded"]

    def rank(site: Site) -> tuple[bool, int, int]:
        addressed = site.role == "item" and route_of(site.tool)[-1:] == ("{}",)
        listing = addressed or site.role == "list"
        return not listing, not addressed, len(route_of(site.tool))

    return min(reads, key=rank, default=kind.sites[0])


def _template(kind: Kind) -> str:
    site = home_site(kind)
    template = site.tool.path_template
    if site.role == "embedded":
        return f"/{plural(kind.noun).replace(' ', '-')}"
    if site.tool.operation:
        return f"{template.rstrip('/')}/{plural(kind.noun).replace(' ', '-')}"
    *before, last = template.rstrip("/").split("/")
    # `/notes/search` lists the collection `/notes`, but `/api/nodes` is a collection itself.
    is_action = bool(last) and "{" not in last and set(names.words(last)) <= _NOT_NOUNS
    is_action &= not (last.isalpha() and last.islower() and is_plural(last))
    if is_action and len(before) > 1:
        return "/".join(before)
    if site.role == "item":
        for parameter in reversed(site.tool.params):
            *before, last = template.rstrip("/").split("/")
            if len(before) == parameter.index + 1 and not parameter.prefix and last:
                template = "/".join(before)
    return template or "/"


def _noun(kind: Kind) -> str:
    site = home_site(kind)
    match without_trailing_parameters(route_of(site.tool)):
        # In `/events/{id}/items` the word before is the parent's, so even a vague plural is the noun.
        case (*_, parent, "{}", last) if parent != "{}" and site.role != "embedded":
            if last in _NOT_NOUNS and is_plural(last):
                return singular(last)
    for name in reversed(_names_for(site)):
        parts = [word for word in names.words(name) if word not in _NOT_NOUNS and not word.isdigit()]
        if "id" in parts:
            del parts[parts.index("id") :]
        if parts and not is_version(parts[0]):
            return " ".join([*parts[:-1], _singular_noun(parts[-1])])
    return "item"


def _names_for(site: Site) -> list[str | int]:
    """The names on the way to a site's entities, the most specific last."""
    said: list[str | int] = [*route_of(site.tool)]
    field = site.path if site.role == "embedded" else ()
    sample = site.objects[0][1] if site.objects else {}
    if site.tool.operation:
        said += [*site.path, *site.tool.operation.name.split(".")]
        if site.role != "document" and (typename := sample.get("__typename")):
            said.append(typename)
        return [*said, *field]
    said += field
    # In `/repos/mira/{name}` the owner never varied, so it stayed a literal.
    held = texts_in(sample) if site.objects else set()
    return [
        name
        for at, name in enumerate(said)
        if not (at and name in held and is_plural(str(said[at - 1])) and not is_plural(str(name)))
    ]


def _singular_noun(word: str) -> str:
    if word.endswith(("uses", "sses", "xes", "ches", "shes")):
        return word.removesuffix("es")
    return word if word.endswith("us") else singular(word)

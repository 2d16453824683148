"""Finding, in each tool's answers, the entity or the list that they are about.

{"ok": true, "data": {"books": [{"id": 1}]}}       a list, at ("data", "books")
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves
from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.records import Location
from rea_env.learn.values import is_scalar, is_telling, texts_in
from rea_env.lexicon import vocabulary
from rea_env.runtime.store import key_text

Placed = list[tuple[Call, Json]]

_DEEPEST_ENVELOPE = 6
_WEIGHED_OBJECTS = 50
_USUAL_PERCENT = 80
# An object with more scalars than this is an entity in its own right, whatever list it holds.
_MOST_LABELS = 4


class _Usage(NamedTuple):
    """What an application's other answers say about one."""

    #: The members in which nearly all reads hold their content, whatever stands beside it.
    envelopes: frozenset[str]
    #: The member names of what each list holds.
    listed: Sequence[Set[str]] = ()


def locate_all(groups: Collection[list[Call]]) -> list[Location]:
    """A location for each tool that shows entities, given the successful calls of each."""
    reads = [calls[0] for calls in groups if calls[0].asks and type(calls[0].body) in (dict, list)]
    held = Counter(
        name for call in reads for name in vocabulary.CONTENT if _is_nested(dig(call.body, [name]))
    )
    usual = (name for name, count in held.items() if count > 1 and 100 * count >= _USUAL_PERCENT * len(reads))
    usage = _Usage(frozenset(usual))
    first = [_locate(calls, usage) for calls in groups]
    # An object that looks like a list's element is an entity, though none of its names says so.
    lists = [each for each in first if each and each.role == "list" and not each.answers_a_write]
    usage = usage._replace(listed=[each.richest.keys() for each in lists])
    located = [_locate(calls, usage) for calls in groups]
    items = {
        route_of(each.tool)[-2:]: each
        for each in located
        if each and each.role == "item" and each.calls[0].asks
    }
    completed = (
        location or _list_of_keys(calls, items.get((*route_of(calls[0].tool)[-1:], "{}")))
        for calls, location in zip(groups, located, strict=True)
    )
    return list(filter(None, completed))


def _list_of_keys(calls: list[Call], item: Location | None) -> Location | None:
    """`GET /topics` answers `{"topics": ["news"]}`, and `GET /topics/news` answers `{"name": "news"}`."""
    if item is None or not calls[0].asks:
        return None
    asked = {call.path_values[-1] for call, _ in item.objects}
    named = (n for n in item.richest if all(key_text(v.get(n)) == c.path_values[-1] for c, v in item.objects))
    paths = (
        at[:-1] for c in calls for at, value in leaves(c.body) if _is_listed(at) and key_text(value) in asked
    )
    member, path = next(named, None), next(paths, None)
    if member is None or path is None:
        return None
    lists = [(call, keys) for call in calls if type(keys := dig(call.body, path)) is list]
    objects = [(call, {member: key}) for call, keys in lists for key in keys]
    return Location(calls[0].tool, "list", path, (), objects, calls, only_key=member)


def _is_listed(path: Path) -> bool:
    return [type(step) is int for step in path] == [*[False] * (len(path) - 1), True]


def _is_nested(value: Json) -> bool:
    return type(value) in (dict, list)


def _locate(calls: list[Call], usage: _Usage) -> Location | None:
    """The shallowest place in a tool's answers that holds an entity, or a list of them."""
    calls = in_usual_envelope(calls)
    bodies = [(call, call.body) for call in calls]
    members = _members((), [(call, body) for call, body in bodies if type(body) is dict])
    frontier = [(path, placed) for path, placed in members if path[0] in usage.envelopes] or [((), bodies)]
    fallback = keyless = None
    for _ in range(_DEEPEST_ENVELOPE):
        found: list[Location] = []
        deeper: list[tuple[Path, Placed]] = []
        for path, placed in frontier:
            objects = [(call, value) for call, value in placed if type(value) is dict]
            if location := _list_location(calls, path, placed):
                # Without a member that sounds like a key, it may be any table of figures.
                if not path or any(
                    lexicon.key_rank(at[-1]) is not None for at, _ in scalar_paths(location.richest)
                ):
                    found.append(location)
                else:
                    keyless = keyless or location
            elif objects and _is_entity(objects, path, usage):
                found.append(Location(calls[0].tool, "item", path, (), objects, calls))
            elif objects:
                if fallback is None and not calls[0].asks and _sounds_identified(objects[0][1]):
                    fallback = Location(calls[0].tool, "item", path, (), objects, calls)
                deeper.extend(_members(path, objects))
        if found:
            return max(found, key=_weight)
        frontier = deeper
    return fallback or keyless


def in_usual_envelope(calls: list[Call]) -> list[Call]:
    """Without the fewer reads for which a parameter took the envelope off a list, or put one on."""
    lists, objects = ([call for call in calls if type(call.body) is kind] for kind in (list, dict))
    if not calls[0].asks:
        # A flag may make a write answer with a receipt where it otherwise shows its entity.
        showing = [call for call in objects if own_id(call.body)]
        return showing if showing and calls[0].tool.query_parameter_names else calls
    odd = set(objects if len(objects) <= len(lists) else lists)
    return [call for call in calls if call not in odd]


def scalar_paths(value: Json, depth: int = 2) -> Iterator[tuple[Path, Json]]:
    """The members of an object that are not containers, and those of the objects in it."""
    for name, member in value.items():
        if type(member) is dict:
            if depth > 1 or name == "self":
                yield from (((name, *path), leaf) for path, leaf in scalar_paths(member, depth - 1))
        elif type(member) is not list:
            yield (name,), member


def own_id(value: Json) -> str | None:
    """The member of an object that is plainly its id."""
    found = [name for name, member in value.items() if lexicon.is_id(name) and is_scalar(member)]
    return min(found, key=lambda name: lexicon.key_rank(name) or 0, default=None)


def _members(path: Path, objects: Placed) -> Iterator[tuple[Path, Placed]]:
    for name in dict.fromkeys(name for _, value in objects for name in value):
        placed = [(call, value[name]) for call, value in objects if type(value.get(name)) in (dict, list)]
        if placed:
            yield (*path, name), placed


def _weight(location: Location) -> tuple[bool, bool, int]:
    """Between places equally deep, the one that every answer has, that was asked for, and that holds most."""
    everywhere = all(dig(call.body, location.path) is not ABSENT for call in location.calls)
    unasked = location.role == "item" and any(
        call.path_values and (name := own_id(value)) and key_text(value[name]) not in call.path_values
        for call, value in location.objects[:_WEIGHED_OBJECTS]
    )
    return everywhere, not unasked, sum(len(value) for _, value in location.objects[:_WEIGHED_OBJECTS])


def _sounds_identified(value: Json) -> bool:
    return len(value) > 1 and any(
        lexicon.key_rank(name) is not None and is_scalar(value[name]) for name in value
    )


def _is_entity(objects: Placed, path: Path, usage: _Usage) -> bool:
    _, sample = max(objects, key=lambda placed: len(placed[1]))
    # An RPC envelope has an `id` of its own, which is the request's.
    if not path and (objects[0][0].tool.operation or "jsonrpc" in sample) and "result" in sample:
        return False
    if any(len(names) > 2 and 4 * len(names & sample.keys()) > 3 * len(names) for names in usage.listed):
        return True
    if _is_a_collection(objects) or _only_holds_a_list(objects) or _repeats_the_id_of_its_content(objects):
        return False
    if own_id(sample):
        return True
    members = [path for path, _ in scalar_paths(sample) if len(path) == 1 or "self" in path]
    return any(all(_repeats(call, path, dig(value, path)) for call, value in objects) for path in members)


def _repeats(call: Call, member: Path, value: Json) -> bool:
    """Whether an answer's member gives back the value by which the call asked for it."""
    places = [place for place, sent in call.scalars if is_scalar(value) and key_text(sent) == key_text(value)]
    keyed = lexicon.may_identify(member[-1])
    linked = keyed and bool(call.path_values) and around(value, call.path_values[-1]) is not None
    return linked or any(place[0] == "path" or keyed for place in places)


def around(value: Json, text: str) -> tuple[str, str] | None:
    """What stands before and after a path value in a link or a resource name that ends with it."""
    if type(value) is not str:
        return None
    trimmed = value.removesuffix("/")
    if not trimmed.endswith(f"/{text}"):
        return None
    return trimmed.removesuffix(text), value.removeprefix(trimmed)


def _is_a_collection(objects: Placed) -> bool:
    """Whether an object's id is only the address of a list, as in `{"@id": "/books", "member": [...]}`."""
    call, sample = objects[0]
    last, name = "".join(route_of(call.tool)[-1:]), own_id(sample)
    return bool(name and around(sample[name], last)) and list in map(type, sample.values())


def _only_holds_a_list(objects: Placed) -> bool:
    """Whether an object is a parent's id around its children, as GraphQL gives a nested connection."""
    sample = objects[0][1]
    scalars = [name for name, member in sample.items() if type(member) not in (dict, list)]
    if len(scalars) > _MOST_LABELS or len(sample) - len(scalars) != 1:
        return False
    if any(is_telling(sample[name]) and not _is_label(name) for name in scalars):
        return False
    for _, value in objects:
        for member in value.values():
            held = member.values() if type(member) is dict else [member]
            if any(type(item) is dict for items in held if type(items) is list for item in items):
                return True
    return False


def _repeats_the_id_of_its_content(objects: Placed) -> bool:
    """Whether an object is an envelope such as `{"id": 7, "result": {"id": 7, "name": "Ada"}}`."""
    outer = own_id(objects[0][1])
    return outer is not None and any(
        all(
            type(inner := value.get(name)) is dict and inner.get(outer) == value.get(outer, ABSENT)
            for _, value in objects
        )
        for name in vocabulary.CONTENT
    )


def _is_label(name: str) -> bool:
    return lexicon.is_id(name) or lexicon.plain(name) in vocabulary.WRAPPING


def _list_location(calls: list[Call], path: Path, placed: Placed) -> Location | None:
    lists = [(call, value) for call, value in placed if type(value) is list]
    if keyed_by := None if lists else _keying_member([value for _, value in placed]):
        lists = [(call, list(value.values())) for call, value in placed]
    objects = [(call, item) for call, items in lists for item in items if type(item) is dict]
    if not objects or len(objects) < sum(len(items) for _, items in lists):
        return None
    entity_path = _entity_path([item for _, item in objects])
    if entity_path:
        objects = [
            (call, item) for call, element in objects if type(item := dig(element, entity_path)) is dict
        ]
    if any(own_id(item) for _, item in objects):
        # The same route may also answer with totals in place of entities.
        entities = {
            call for call, item in objects if any(type(member) is not dict for member in item.values())
        }
        objects = [(call, item) for call, item in objects if call in entities and not _is_tally(item)]
    if not objects:
        return None
    return Location(calls[0].tool, "list", path, entity_path, objects, calls, keyed_by=keyed_by)


def _keying_member(values: list[Json]) -> str | None:
    """For objects that are collections: the member of each element that repeats the name it stands under."""
    if any(type(value) is not dict for value in values) or max(map(len, values)) < 2:
        return None
    entries = [entry for value in values for entry in value.items()]
    if any(type(element) is not dict for _, element in entries):
        return None
    for member in entries[0][1]:
        if all(key_text(element.get(member)) == name for name, element in entries):
            return str(member)
    return None


def _is_tally(item: Json) -> bool:
    return len(item) == 1 and "count" in lexicon.words(next(iter(item)))


def _entity_path(elements: list[Json]) -> Path:
    """The member that holds the entity, when the rest of an element only repeats it or marks its place."""
    element = max(elements, key=len)
    for name, inner in element.items():
        if type(inner) is not dict or not any(lexicon.key_rank(member) is not None for member in inner):
            continue
        rest = {
            key: member
            for key, member in element.items()
            if key != name and lexicon.plain(key) not in vocabulary.WRAPPING
        }
        outer, own = own_id(element), own_id(inner)
        if texts_in(rest) <= texts_in(inner) and (outer is None or (own and element[outer] == inner[own])):
            repeats = (other for other in elements if outer and type(other.get(name)) is dict)
            if all(other.get(outer) == other[name].get(own) for other in repeats):
                return (name,)
    return ()


def common(values: Iterable[Json]) -> Json:
    """The most frequent of some hashable values; the earliest wins a tie."""
    return Counter(values).most_common(1)[0][0]

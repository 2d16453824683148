"""Recognizing the same entities in the objects of two locations."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, same
from rea_env.learn.observe.locations import scalar_paths
from rea_env.learn.observe.records import Location
from rea_env.learn.values import is_moment, is_opaque, is_scalar, is_telling
from rea_env.runtime.store import key_text

Flat = dict[Path, Json]
Handle = tuple[Path, str]

# Enough objects of one location to recognize it by; more would only cost time.
_SAMPLE = 60
_MOST_HANDLES = 3
# So many objects that agree, or that do not, settle a comparison early.
_AGREED_ENOUGH, _DISAGREED_ENOUGH = 4, 8

# What an equal value says for two objects being one entity. Seeded rows share times, small numbers
# collide, and siblings share whatever they nest of their parent.
_SAME_TELLING, _SAME_MOMENT, _SAME_SMALL, _SAME_NESTED = 1, 0.4, 0.3, 0.2
# What a different value says against. Times, counts and flags change within one entity.
_OTHER_TELLING, _OTHER_CHANGEABLE = 1, 0.5
_APART, _MOST_APART = 0.5, 2
# About two telling values, such as an id and a name.
_CONVINCING = 1.8


class Sample:
    """A location's different objects, found again by their telling values."""

    def __init__(self, objects: Iterable[Json]) -> None:
        self._objects: list[tuple[Flat, list[Handle]]] = []
        self._index: dict[Handle, list[Flat]] = {}
        self.members: set[str] = set()
        # Values that several entities have, such as their author, say nothing of which one an object is.
        self.shared: set[tuple[Path, Json]] = set()
        self._holders: dict[tuple[Path, Json], list[Handle]] = {}
        seen: list[Json] = []
        for value in objects:
            if len(seen) >= _SAMPLE:
                break
            if value not in seen:
                seen.append(value)
                self._add(value)

    def _add(self, value: Json) -> None:
        flat = dict(scalar_paths(value))
        self._objects.append((flat, handles := _handles(flat)))
        self.members.update(value)
        for handle in handles:
            self._index.setdefault(handle, []).append(flat)
        for held in flat.items():
            if set(self._holders.setdefault(held, handles)).isdisjoint(handles) and handles:
                self.shared.add(held)

    def marks(self) -> Iterator[Hashable]:
        """What another sample must have too, if they are to share an entity: a handle with a rare value."""
        for flat, handles in self._objects:
            rare = [held for held in flat.items() if held not in self.shared and is_scalar(held[1])]
            for path, text in handles:
                yield from ((path, text, held) for held in rare if held[0] != path or is_opaque(text))
                yield path, text, frozenset(held for held in flat.items() if held[0] != path)
                if not lexicon.is_id(path[-1]):
                    yield path, text

    def shares_entities(self, other: Sample, *, as_copies: bool = False) -> bool:
        """Whether most objects that have a namesake in `other` agree with it. Copies may only sum it up."""
        if 2 * len(self.members & other.members) < min(len(self.members), len(other.members)):
            return False
        met = agreed = 0
        shared = self.shared if self.shared is other.shared else self.shared | other.shared
        for flat, handles in self._objects:
            namesakes = [twin for handle in handles for twin in other._index.get(handle, ())]
            if namesakes:
                met += 1
            if any(_one_entity(flat, twin, shared, as_copies) for twin in namesakes):
                agreed += 1
            if agreed >= _AGREED_ENOUGH or met - agreed >= _DISAGREED_ENOUGH:
                break
        return agreed > 0 and 2 * agreed >= met


def samples_of(locations: list[Location]) -> dict[Location, Sample]:
    """A location that showed one entity cannot tell which values are shared, so all pool what they know."""
    samples = {location: sample_of(location) for location in locations}
    shared = {held for sample in samples.values() for held in sample.shared}
    for sample in samples.values():
        sample.shared = shared
    return samples


def sample_of(location: Location) -> Sample:
    # Writes come late, so both ends are needed.
    objects = [value for _, value in location.objects]
    half = _SAMPLE // 2
    return Sample(objects if len(objects) <= _SAMPLE else [*objects[:half], *objects[: half - 1 : -1]])


def _handles(flat: Flat) -> list[Handle]:
    """What to look an object up by: its id, else its first member and those that sound like keys or tell."""
    ranks = ((lexicon.key_rank(path[-1]), path) for path in flat)
    ranked = sorted(
        (len(path), rank, path) for rank, path in ranks if rank is not None and is_scalar(flat[path])
    )
    paths = [path for *_, path in ranked[:_MOST_HANDLES]]
    if paths and len(paths[0]) == 1 and lexicon.is_id(paths[0][0]):
        return [(paths[0], key_text(flat[paths[0]]))]
    texts = [path for path, value in flat.items() if type(value) is str and is_telling(value)]
    first = [path for path in list(flat)[:1] if is_scalar(flat[path])]
    return [
        (path, key_text(flat[path])) for path in dict.fromkeys([*(paths or texts[:_MOST_HANDLES]), *first])
    ]


def _one_entity(left: Flat, right: Flat, shared: set[tuple[Path, Json]], summarized: bool) -> bool:
    agreement = disagreement = 0.0
    for path, value in left.items():
        if path not in right:
            continue
        identifies = len(path) == 1 and lexicon.is_id(path[0])
        if not (key_text(value) == key_text(right[path]) if identifies else same(value, right[path])):
            if identifies:
                return False
            disagreement += _OTHER_CHANGEABLE if is_moment(value) or not is_telling(value) else _OTHER_TELLING
        elif identifies and is_opaque(value):
            return True
        elif (path, value) in shared:
            continue
        elif is_moment(value):
            agreement += _SAME_MOMENT
        elif is_telling(value) or identifies:
            agreement += _SAME_TELLING if len(path) == 1 or is_opaque(value) else _SAME_NESTED
        elif len(path) == 1 and is_scalar(value) and value != 0:
            agreement += _SAME_SMALL
    # Two views of one entity seldom both have texts that the other lacks.
    apart = _APART * min(
        _texts_only_in(left, right, shared), _texts_only_in(right, left, shared), _MOST_APART
    )
    # With nothing against it, one telling value is enough for objects of one shape, or for a summary.
    undisputed = disagreement == 0 and agreement >= _SAME_TELLING
    if undisputed and (
        left.keys() == right.keys() or _is_part(left, right) or (summarized and _spelled_from(left, right))
    ):
        return True
    return agreement >= _CONVINCING and agreement > 2 * (disagreement + apart)


def _texts_only_in(one: Flat, other: Flat, shared: set[tuple[Path, Json]]) -> int:
    own = (value for path, value in one.items() - shared if len(path) == 1 and path not in other)
    return sum(type(value) is str and is_telling(value) and not is_moment(value) for value in own)


def _is_part(some: Flat, whole: Flat) -> bool:
    return some.keys() <= whole.keys() and any(
        type(value) is str and is_telling(value) for value in some.values()
    )


def _spelled_from(summary: Flat, whole: Flat) -> bool:
    """Whether a short copy's text is made of the entity's, as a full name is of two names."""
    # What the entity nests is another's: a document is not the user whom it names as its owner.
    own = (value for path, value in whole.items() if len(path) == 1)
    words = {word for value in own if type(value) is str for word in value.split()}
    texts = [value for path, value in summary.items() if type(value) is str and not lexicon.is_id(path[-1])]
    return bool(texts) and all(word in words for text in texts for word in text.split())

"""The template rules that judge by request lines alone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from rea_env.manifest.naming import stem_of
from rea_env.manifest.routes import COMPARED_SEGMENTS, Route, Slot
from rea_env.manifest.segments import has_digit, is_plural, is_reserved

#: Before this index a path names its API and version.
_FIRST_VARYING_INDEX = 2
_ENOUGH_NAMES = 3
_OPAQUE_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[a-z])[a-z0-9]{12,}")
_HYPHENATED = re.compile(r"[^-]+(?:-[^-]+)+")


def _is_open(route: Route, index: int) -> bool:
    """Whether a rule may still take the segment."""
    return not is_reserved(route.literal(index) or "")


def _open_segments(routes: list[Route]) -> Iterator[tuple[Route, int]]:
    for route in routes:
        yield from ((route, index) for index in range(len(route.segments)) if _is_open(route, index))


def _by_index(routes: list[Route], start: int) -> Iterator[tuple[int, list[Route]]]:
    """Each index from `start` on, with the routes that reach it."""
    for index in range(start, COMPARED_SEGMENTS):
        routes = [route for route in routes if len(route.segments) > index]
        yield index, routes


def _siblings(routes: list[Route], index: int, width: int) -> list[list[Route]]:
    """The routes grouped by everything but `width` open segments at `index`."""
    groups = defaultdict(list)
    for route in routes:
        if all(_is_open(route, index + offset) for offset in range(width)):
            shape = route.shape()
            groups[route.method, route.origin, shape[:index], shape[index + width :]].append(route)
    return list(groups.values())


def after_uid_literal(routes: list[Route]) -> None:
    for route, index in _open_segments(routes):
        if route.literal(index - 1) == "uid":
            route.slots[index] = Slot("after-uid-literal", "uid")


def opaque_token(routes: list[Route]) -> None:
    for route, index in _open_segments(routes):
        if _OPAQUE_TOKEN.fullmatch(route.segments[index]):
            route.slots[index] = Slot("opaque-token", "uid")


def sibling_pair_variance(routes: list[Route]) -> None:
    for index, reaching in _by_index(routes, _FIRST_VARYING_INDEX + 1):
        between = [r for r in reaching if is_plural(r.literal(index - 1) or "") and r.literal(index + 2)]
        for group in _siblings(between, index, 2):
            pairs = {(route.segments[index], route.segments[index + 1]) for route in group}
            if len(pairs) >= _ENOUGH_NAMES and all(len(set(place)) > 1 for place in zip(*pairs, strict=True)):
                stem = stem_of(group[0].segments[index - 1])
                for route in group:
                    route.slots[index] = Slot("sibling-pair-variance", f"{stem}_namespace")
                    route.slots[index + 1] = Slot("sibling-pair-variance", f"{stem}_name")


def _is_coded(segment: str) -> bool:
    return has_digit(segment) or ":" in segment


def sibling_variance(routes: list[Route]) -> None:
    for index, reaching in _by_index(routes, _FIRST_VARYING_INDEX):
        for group in _siblings(reaching, index, 1):
            parent = group[0].literal(index - 1) or ""
            segments = {route.segments[index] for route in group}
            identifiers = set(filter(_is_coded, segments))
            hyphenated = set(filter(_HYPHENATED.fullmatch, segments))
            if len(hyphenated) >= _ENOUGH_NAMES and is_plural(parent):
                identifiers |= hyphenated
            slot = Slot("sibling-variance", f"{stem_of(parent)}_id".lstrip("_"))
            for route in group if len(identifiers) > 1 else ():
                if route.segments[index] in identifiers:
                    route.slots[index] = slot


def _look(segment: str) -> frozenset[str] | None:
    """The kinds of character in a segment. A plain word has no look of its own."""
    if not (_is_coded(segment) or "-" in segment):
        return None
    return frozenset(
        "0" if c.isdigit() else "a" if c.islower() else "A" if c.isupper() else c for c in segment
    )


def prefix_variance(routes: list[Route]) -> None:
    for index, reaching in _by_index(routes, 0):
        known: dict[object, Slot] = {}
        prefixes = [(route, (route.origin, route.shape()[:index])) for route in reaching]
        for route, prefix in prefixes:
            if slot := route.slots.get(index):
                segment = route.segments[index]
                known.setdefault((prefix, segment), slot)
                known.setdefault((prefix, _look(segment) or segment), slot)
        for route, prefix in prefixes if known else ():
            segment = route.segments[index]
            slot = known.get((prefix, segment)) or known.get((prefix, _look(segment)))
            if slot and _is_open(route, index):
                route.slots[index] = Slot("prefix-variance", slot.name)


RULES: dict[str, Callable[[list[Route]], None]] = {
    "after-uid-literal": after_uid_literal,
    "opaque-token": opaque_token,
    "sibling-pair-variance": sibling_pair_variance,
    "sibling-variance": sibling_variance,
    "prefix-variance": prefix_variance,
}

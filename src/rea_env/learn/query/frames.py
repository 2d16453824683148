"""Proposes the parts of an envelope that come and go whole: link objects, and notes that nothing matched."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, same, text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.members import Seen, suggested_quantities
from rea_env.learn.query.page_links import propose_link_styles
from rea_env.model.query import Member, Query
from rea_env.runtime.query.envelope import POSITIONS, QUANTITIES
from rea_env.runtime.query.page_links import is_url

_RELATION_MEMBERS = ("rel", "relation")


def _relation(link: Json) -> str | None:
    if type(link) is not dict or sum(map(is_url, link.values())) != 1:
        return None
    return next((link[name] for name in _RELATION_MEMBERS if type(link.get(name)) is str), None)


def relations_of(call: ListCall) -> dict[Path, dict[str, Json]]:
    """The objects in lists such as `[{rel, href}]`, each by the list's path and its relation."""
    lists = [path for path, value in call.envelope.items() if type(value) is list]
    lists += [path[:-2] for path in call.envelope if path[-2:-1] == (0,) and path[-1] in _RELATION_MEMBERS]
    found: dict[Path, dict[str, Json]] = {}
    for path in lists:
        links = dig(call.example.body, path)
        if all(map(_relation, links)):
            found |= {(*path, str(_relation(link))): link for link in links}
    return found


def _page_named(path: Path) -> bool:
    return next(iter(suggested_quantities(path)), None) in ("next", "previous", "first", "last")


def _is_view(path: Path, calls: Sequence[ListCall]) -> bool:
    """Whether an object has links to other pages beside some text of its own, such as a type."""
    inside = [(each, value) for call in calls for each, value in call.envelope.items() if each[:-1] == path]
    return any(is_url(value) and _page_named(each) for each, value in inside) and any(
        type(value) is str and not is_url(value) for _, value in inside
    )


def holder_paths(calls: Sequence[ListCall]) -> list[Path]:
    """The objects named after another page, as in `next: {href, method}`, that some answers lack."""
    holders = dict.fromkeys(
        path[:depth] for call in calls for path in call.envelope for depth in range(1, len(path))
    )
    return [
        path
        for path in holders
        if type(path[-1]) is str and any(dig(call.example.body, path) in (ABSENT, None) for call in calls)
        if all(call.example.list_path[: len(path)] != path for call in calls)
        if _page_named(path) or _is_view(path, calls)
    ]


def propose_holders(base: Member, seen: Seen) -> Iterator[Member]:
    frame = next(value for _, _, value in seen if type(value) in (dict, list))
    for quantity in suggested_quantities(base.path) or ["first_if_paged"]:
        if quantity in POSITIONS:
            yield replace(base, quantity=quantity, form="frame", frame=frame)


def propose_bars(base: Member, seen: Seen, query: Query) -> Iterator[Member]:
    """A list of links to the previous page, to each page by its number, and to the next."""
    for call, _, bar in seen[:1]:
        if type(bar) is list and len(bar) > 2 and all(type(each) is dict for each in bar):
            urls = [(call, value) for value in bar[1].values() if is_url(value)]
            for style in propose_link_styles(urls, query, "") if urls and "1" in bar[1].values() else ():
                yield replace(base, quantity="total", form="bar", frame=bar, link=style)


def _is_sent(value: Json, call: ListCall) -> bool:
    return any(text_of(each) and text_of(each) in text_of(value) for _, each in leaves(call.tree))


def when_empty(base: Member, seen: Seen) -> list[Member]:
    """A member with one value, or none, beside rows, and another beside no rows."""
    if any(type(found := dig(call.example.body, base.path)) is dict and found for call, _, _ in seen):
        return []
    for quantity in ("none_listed", "none_matched"):
        empty = [(call, value) for call, page, value in seen if QUANTITIES[quantity](page) is not None]
        filled = [value for _, page, value in seen if QUANTITIES[quantity](page) is None]
        if not empty or not filled or same(empty[0][1], filled[0]):
            continue
        note, usual = empty[0][1], filled[0]
        constant = all(same(value, note) for _, value in empty) and all(same(each, usual) for each in filled)
        # A request id or a timing differs between any two answers.
        proven = usual is ABSENT or usual is None or len(filled) > 2
        if constant and proven and (note in (ABSENT, None) or not _is_sent(note, empty[0][0])):
            otherwise = () if usual is ABSENT else (usual,)
            return [replace(base, quantity=quantity, form="frame", frame=note, otherwise=otherwise)]
    return []


def with_outer(members: Sequence[Member], calls: Sequence[ListCall]) -> list[Member]:
    """Note around each optional member the outermost object of only members that some answer lacks."""
    owned = [each.path[:-1] if each.place == "relation" else each.path for each in members]
    paths = dict.fromkeys(path for call in calls for path in call.envelope)
    others = [path for path in paths if not any(path[: len(own)] == own for own in owned)]
    others += {call.example.list_path for call in calls}

    def outer(member: Member) -> Path:
        is_optional = member.when or member.quantity in POSITIONS
        if member.place == "relation" or (member.place == "body" and is_optional):
            for path in (member.path[:depth] for depth in range(1, len(member.path))):
                lacking = any(dig(call.example.body, path) is ABSENT for call in calls)
                if lacking and all(other[: len(path)] != path for other in others):
                    return path
        return ()

    return [replace(member, outer=outer(member)) for member in members]

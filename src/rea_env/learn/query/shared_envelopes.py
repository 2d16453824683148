"""One application wraps all its lists alike, so a list that fitted on one page takes its siblings' links."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from rea_env.jsonvalue import Path
from rea_env.model.query import LinkStyle, Member, Query, Role, Steps


def _beside(member: Member, query: Query) -> tuple[str, Path]:
    """Where a member lies, seen from the list: envelopes differ in the list's own name."""
    holder = query.list_path[:-1]
    inside = member.place == "body" and member.path[: len(holder)] == holder
    return member.place, member.path[len(holder) :] if inside else member.path


def _relinked(member: Member, own: Query, sibling: Query) -> Member | None:
    """A sibling's member with this list's route in its link. None where the link does not show a route."""
    if member.link is None:
        return member
    base = "/".join(member.link.base)
    if member.form != "link" or not (own.route and sibling.route and base.endswith(sibling.route)):
        return None
    base = base.removesuffix(sibling.route) + own.route
    return replace(member, link=replace(member.link, base=tuple(base.split("/"))), lent=True)


def can_link(own: Query, sibling: Query) -> bool:
    """Whether the sibling's links can be spelled for this list, where that never showed one."""
    is_blind = any(member.blind for member in own.members)
    return not is_blind or all(_relinked(member, own, sibling) for member in sibling.members)


def _informed(member: Member, other: Member, went_further: bool) -> Member:
    """A member, with what the sibling's member in the same place settles about it.

    A first page cannot tell its number from its offset, so there a sibling that `went_further` decides.
    """
    if member.aggregate or other.aggregate or "frame" in (member.form, other.form):
        return member
    is_settled = other.quantity in member.rivals and member.quantity not in other.rivals and not other.link
    is_untried = went_further and member.quantity in ("start", "first") and not (member.link or other.link)
    if member.blind or is_settled or is_untried:
        member = replace(other, path=member.path)
    elif other.quantity == member.quantity and member.otherwise == (None,):
        member = replace(member, otherwise=other.otherwise, omits_zero=other.omits_zero)
    if other.quantity == member.quantity:
        member = replace(member, rivals=tuple(each for each in member.rivals if each in other.rivals))
    return member


def _latent(member: Member, own: Query, pages_alike: bool) -> Member | None:
    """A member that stays away until asked for, or until there is another page, may not have come up."""
    if member.quantity.startswith("none_"):
        return None if member.otherwise or own.seen_empty else replace(member, blind=True)
    if member.among or member.aggregate or member.place == "relation":
        return None
    if member.when:
        return None if member.link or member.form == "frame" else member
    return replace(member, lent=True) if pages_alike and _needs_another_page(member) else None


def _needs_another_page(member: Member) -> bool:
    return not member.otherwise and (member.quantity in ("next", "previous") or "_if_" in member.quantity)


def shared_members(own: Query, sibling: Query, controls: Mapping[Steps, Role]) -> tuple[Member, ...]:
    """`controls` are the list's own and those that it has borrowed."""
    theirs = {
        _beside(member, sibling): relinked
        for member in sibling.members
        if not member.blind and (relinked := _relinked(member, own, sibling))
    }
    # What lies in a frame means nothing without it, and a frame must not keep the sibling's URL.
    frames = [member for member in sibling.members if member.form == "frame"]
    inner = {key: frame for frame in frames for key, each in theirs.items() if each.path[:-1] == frame.path}
    positions = {each for each in sibling.syntax.controls.items() if each[1] in ("page", "offset", "cursor")}
    went_further = bool(positions) and positions.isdisjoint(own.syntax.controls.items())
    members = []
    for member in own.members:
        other = theirs.pop(key := _beside(member, own), None)
        members.append(_informed(member, other, went_further) if other and key not in inner else member)
    if own.list_path[:-1] != sibling.list_path[:-1] or bool(own.list_path) != bool(sibling.list_path):
        return tuple(members)
    # A list that was seen to have other pages would have shown its links.
    pages_alike = not own.seen_cut and not positions.isdisjoint(controls.items())
    taken: list[Member] = []
    for key, member in theirs.items():
        if key in inner:
            taken += [member] if any(each.path == inner[key].path for each in taken) else []
        elif latent := _latent(member, own, pages_alike):
            taken.append(latent)
    return (*members, *taken)


def _narrowed(style: LinkStyle, other: LinkStyle) -> LinkStyle:
    """A style less the rivals that another list's links rule out, and with the punctuation in those."""
    common = [way for way in (style.way, *style.rivals) if way in (other.way, *other.rivals)]
    if common:
        style = replace(style.in_way(common[0]), rivals=tuple(common[1:]))
    return replace(
        style,
        unescaped=style.unescaped + "".join(mark for mark in other.unescaped if mark not in style.seen),
        space=style.space if " " in style.seen else other.space,
        seen=style.seen | other.seen,
    )


def with_shared_links(own: Query, siblings: Sequence[Query]) -> Query:
    styles = dict.fromkeys(member.link for sibling in siblings for member in sibling.members if member.link)
    members = [
        replace(member, link=reduce(_narrowed, styles, member.link)) if member.link else member
        for member in own.members
    ]
    return replace(own, members=tuple(members))

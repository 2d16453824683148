"""Finds the members and headers around a list that follow the page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.query.aggregates import propose_tallies, tally_paths
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.fitting import explanations, fitted, matches, nearest
from rea_env.learn.query.frames import holder_paths, propose_holders, relations_of, with_outer
from rea_env.learn.query.members import Seen
from rea_env.learn.query.page_links import in_recorded_order, linked_pages, propose_link_styles
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import PAGING_HEADER
from rea_env.model.query import LinkStyle, Member, Place, Query
from rea_env.runtime.query.envelope import ROWS, measure
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.page_links import is_url
from rea_env.runtime.query.paging import Page

_MAX_MEMBERS = 60


def _around(call: ListCall) -> dict[tuple[Place, Path], Json]:
    found: dict[tuple[Place, Path], Json] = {("body", path): value for path, value in call.envelope.items()}
    # A relation that is a URL is an extension, such as WordPress's link to its API, and names no page.
    found |= {
        ("link", (relation,)): url for relation, url in linked_pages(call).items() if not is_url(relation)
    }
    for name, value in call.example.headers:
        if PAGING_HEADER.match(name.lower()):
            found["header", (name.lower(),)] = value
    return found


def _element_cursors(pages: Sequence[tuple[ListCall, Page]], query: Query) -> list[Member]:
    for call, page in pages:
        first = next(iter(call.elements()), None)
        if type(first) is dict and call.example.entity_path:
            expected = page.cursor_at(query.paging.cursor, page.start + 1)
            names = [
                name
                for name, value in first.items()
                if bare(name) == "cursor"
                or (type(value) is str and value == expected and query.paging.cursor.prefix)
            ]
            return [Member((name,), "after_first_row", "cursor", "element") for name in names]
    return []


def _chosen(fitting: list[list[Member]]) -> list[Member]:
    """Two counts in one envelope count different things, so the less ambiguous one chooses first."""

    def is_total(member: Member) -> bool:
        return "total" in str(member.path).lower()

    chosen: dict[int, Member] = {}
    taken: set[str] = set()
    for index in sorted(range(len(fitting)), key=lambda at: (len(fitting[at]), not is_total(fitting[at][0]))):
        members = fitting[index]
        free = [each for each in members if each.place != "body" or each.quantity not in taken]
        member = next((each for each in free if each.quantity != "listed" or not is_total(each)), members[0])
        if (
            member.place == "body"
            and member.quantity in ROWS
            and member.form == "number"
            and not (member.among or member.aggregate)
        ):
            taken.add(member.quantity)
        alike = [each for each in free if (each.form, each.plus) == (member.form, member.plus)]
        # The name of a total, or of a link to the first or the last page, outweighs such rivals.
        is_named = (is_total(member) and member.quantity == "total") or member.quantity.startswith(
            ("first", "last")
        )
        rivals = [
            each.quantity for each in alike if each is not member and each.quantity != "total_from_start"
        ]
        chosen[index] = replace(member, rivals=() if is_named else tuple(rivals))
    return [chosen[index] for index in sorted(chosen)]


def _within(path: Path, members: Iterable[Member]) -> bool:
    return any(path[: len(member.path)] == member.path for member in members)


def _wholes(
    pages: Sequence[tuple[ListCall, Page]], query: Query, survey: Survey
) -> tuple[list[Member], list[Member]]:
    """The objects that are tallies, and those that are there only while another page is."""
    calls = [call for call, _ in pages]

    def seen_at(path: Path) -> Seen:
        return [(call, page, dig(call.example.body, path)) for call, page in pages]

    tallies: list[Member] = []
    for path in tally_paths(calls):
        seen = seen_at(path)
        tallies += nearest(propose_tallies(Member(path, ""), seen, survey), seen, query)
    holders: list[Member] = []
    for path in holder_paths(calls):
        seen = seen_at(path)
        fits = [
            fit[1]
            for each in propose_holders(Member(path, ""), seen)
            if (fit := fitted(each, seen, query, 0))
        ]
        # A link to the last page tends to come and go with that to the first.
        paged = any(holder.quantity == "first_if_paged" for holder in holders)
        fits.sort(key=lambda member: (len(member.when), paged and member.quantity != "last_if_paged"))
        holders += fits[:1]
    return tallies, holders


def _relations(pages: Sequence[tuple[ListCall, Page]], query: Query, survey: Survey) -> list[Member]:
    """The links in lists of `{rel, href}`. One that is no page's is kept as recorded."""
    listed = [relations_of(call) for call, _ in pages]
    members = []
    for path in in_recorded_order([list(links) for links in listed]):
        frame = next(links[path] for links in listed if path in links)
        urls = [next(filter(is_url, links[path].values())) if path in links else ABSENT for links in listed]
        seen = [(call, page, url) for (call, page), url in zip(pages, urls, strict=True)]
        base = Member(path, "total", place="relation", frame=frame)
        members += explanations(base, seen, query, survey)[:1] or [replace(base, form="frame")]
    paged = {member.path[:-1] for member in members if member.link}
    return [member for member in members if member.path[:-1] in paged]


def _style_of(
    links: Sequence[Member], pages: Sequence[tuple[ListCall, Page]], query: Query
) -> LinkStyle | None:
    """The likeliest style that gives all of these links, with the others that do as its rivals."""
    shown = [
        (member, call, page, url)
        for member in links
        for call, page in pages
        if is_url(url := _shown(member, call))
    ]
    names = [bare(member.path[-1]) for member in links]
    name = "previous" if "previous" in names else "self" if names == ["self"] else ""
    fitting = [
        style
        for style in (
            propose_link_styles([(call, url) for _, call, _, url in shown], query, name) if shown else ()
        )
        if all(
            matches(member, measure(query, replace(member, link=style), page, call.example.sent), url, query)
            for member, call, page, url in shown
        )
    ]
    # These two orders fit nearly any few links, and are rare.
    rivals = [style.way for style in fitting[1:] if style.order not in ("recorded", "paging_only")]
    return replace(fitting[0], rivals=tuple(rivals)) if fitting else None


def _styled(members: Sequence[Member], pages: Sequence[tuple[ListCall, Page]], query: Query) -> list[Member]:
    """A rare link says little of how links are spelled, so all take one style if one gives them all."""
    common = _style_of([member for member in members if member.form == "link"], pages, query)
    return [
        replace(member, link=common or _style_of([member], pages, query) or member.link)
        if member.form == "link"
        else member
        for member in members
    ]


def _shown(member: Member, call: ListCall) -> Json:
    if member.place == "relation":
        return next(filter(is_url, relations_of(call).get(member.path, {}).values()), ABSENT)
    return (
        call.envelope.get(member.path)
        if member.place == "body"
        else _around(call).get((member.place, member.path))
    )


def learn_members(pages: Sequence[tuple[ListCall, Page]], query: Query, survey: Survey) -> tuple[Member, ...]:
    """`pages` are the calls whose rows the query reproduces, each with the page that it computes."""
    around = [(call, page, _around(call)) for call, page in pages]
    relations = _relations(pages, query, survey)
    lists = [replace(member, path=member.path[:-1]) for member in relations]
    tallies, holders = _wholes(pages, query, survey)
    holders = [holder for holder in holders if not _within(holder.path, lists)]
    places = [
        (place, path)
        for place, path in dict.fromkeys(key for _, _, found in around for key in found)
        if place != "body"
        or not (_within(path, lists + tallies) or any(path == each.path for each in holders))
    ]
    fitting = []
    for place, path in places[:_MAX_MEMBERS]:
        inside = [holder.path for holder in holders if place == "body" and _within(path, [holder])]
        seen = [
            (call, page, found.get((place, path), ABSENT))
            for call, page, found in around
            if all(dig(call.example.body, holder) not in (ABSENT, None) for holder in inside)
        ]
        if members := explanations(Member(path, "", place=place), seen, query, survey):
            fitting.append(members)
    members = with_outer([*holders, *_chosen(fitting), *tallies, *relations], [call for call, _ in pages])
    return (*_styled(members, pages, query), *_element_cursors(pages, query))

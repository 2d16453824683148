"""Reading a list to its end, as an agent would, and finding the entities in its pages."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, same
from rea_env.model.plans import Plan
from rea_env.runtime.answer import Answer
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.tasks.addressing import relatives, with_value
from rea_env.tasks.changes import shown_fields, shown_path
from rea_env.tasks.generation.kinds import Kind
from rea_env.tasks.guesses import is_about_layout
from rea_env.tasks.mistakes import Call
from rea_env.tasks.running import StepFailed, perform

# Smaller pages are for entities so large that a hundred of them pass the limit on an answer.
_PAGE_SIZES = (100, 50, 20)
_UNPAGED_SIZE = 1000
_MOST_PAGES = 20


@dataclass(frozen=True)
class Page:
    call: Call
    body: Json
    #: Where it shows each entity, by serial number.
    places: Mapping[int, Path]
    #: The fields that it marks as approximate.
    doubted: list[Path]


def paging_places(plan: Plan) -> dict[str, Path]:
    """Where a call to a list says how many entities it wants, and from where. Only what its tool offers."""
    if plan.view is None:
        return {}
    query = plan.view.query
    offered = {parameter.place for parameter in query.parameters()}
    places: dict[str, Path] = {}
    for steps, role in query.syntax.controls.items():
        bracketed = ("query", "".join([str(steps[1]), *(f"[{step}]" for step in steps[2:])]))
        place = bracketed if steps[0] == "query" else steps
        if role in ("limit", "page", "offset", "cursor") and place in offered:
            places.setdefault(role, place)
    return places


def free_places(plan: Plan) -> list[Path]:
    """Where an agent needs no hint to choose a value: how to page, and which of the fields to show."""
    return [*paging_places(plan).values(), *(plan.view.query.selects if plan.view else ())]


class Reader:
    def __init__(self, kind: Kind, episode: Episode, owner: Entity | None) -> None:
        self._kind = kind
        self._episode = episode
        self._owner = owner

    def read(self, call: Call) -> list[Page]:
        """The plainest calls that show all that a list holds. There are none if that rests on a guess."""
        first = self.page(call)
        plain = [first] if first else []
        if first and len(first.places) >= len(self._kind.under(self._owner)):
            return plain
        for size in _PAGE_SIZES:
            if pages := self._paged(call, paging_places(call.plan), size):
                return max(plain, pages, key=_reach)
        return plain

    def _paged(self, call: Call, places: Mapping[str, Path], size: int) -> list[Page]:
        assert call.plan.view is not None
        query = call.plan.view.query
        role = next((role for role in ("page", "offset", "cursor") if role in places), None)
        sent = call.sent
        if "limit" in places:
            size = min(size if role else _UNPAGED_SIZE, query.paging.max_size or _UNPAGED_SIZE)
            sent = with_value(sent, places["limit"], size)
        cursors = [each.path for each in query.members if each.place == "body" and "cursor" in each.form]
        if role == "cursor" and not cursors and "limit" in places:
            return self._paged(call, {"limit": places["limit"]}, size)
        pages: list[Page] = []
        while (page := self.page(replace(call, sent=sent))) and page.places and len(pages) < _MOST_PAGES:
            pages.append(page)
            if role is None or ("limit" in places and len(page.places) < size):
                break
            position = {
                "page": query.paging.first_page + len(pages),
                "offset": query.paging.first_offset + sum(len(each.places) for each in pages),
                "cursor": dig(page.body, cursors[-1]) if cursors else None,
            }[role]
            if not position:
                break
            sent = with_value(sent, places[role], position)
        if pages and page is None and "limit" in places:
            # The next page was refused, so all must come in one.
            return max(pages, self._paged(call, {"limit": places["limit"]}, size), key=_reach)
        return pages

    def page(self, call: Call) -> Page | None:
        try:
            answer = perform(call.step(call.sent), self._episode, {})
        except StepFailed:
            return None
        doubted = doubted_fields(self._kind, call.plan, answer)
        return (
            None
            if doubted is None
            else Page(call, answer.body, self._locate(call.plan, answer.body), doubted)
        )

    def _locate(self, plan: Plan, body: Json) -> dict[int, Path]:
        view, state, owner = plan.view, self._episode.state, self._owner
        elements = ABSENT if view is None else dig(body, view.path)
        if view is None or type(elements) is not list:
            return {}
        context, key = Interpreter(state.snapshot.model, state.store), self._kind.type.key
        places = {}
        for index, element in enumerate(elements):
            fields = dig(element, view.entity_path)
            serials = context.serials(plan.type, key, [dig(fields, path) for path in key])
            if len(serials) > 1:
                found = (context.entity(plan.type, serial) for serial in serials)
                near = [each for each in found if owner is None or owner in relatives(each, owner.type.name)]
                serials = [each.serial for each in near if _agrees(fields, each)]
            if len(serials) == 1:
                places[serials[0]] = (*view.path, index, *view.entity_path)
        return places


def _reach(pages: list[Page]) -> int:
    return sum(len(page.places) for page in pages)


def doubted_fields(kind: Kind, plan: Plan, answer: Answer) -> list[Path] | None:
    """The fields that an answer marks as approximate. None when it doubts more, such as what it lists."""
    marks = (mark for mark in answer.approximate if not is_about_layout(plan, mark))
    paths: list[Path] = [tuple(mark.split(".")) for mark in marks]
    unknown = {path[0] for path in paths}
    if unknown:
        unknown -= {shown_path(slot)[0] for slot in kind.type.fields if shown_path(slot)}
    if any(" " not in str(name) for name in unknown):
        # A name may itself hold a dot, as `@odata.context` does.
        unknown -= {str(step).partition(".")[0] for path, _ in leaves(answer.body) for step in path}
    return None if unknown else paths


def _agrees(fields: Json, entity: Entity) -> bool:
    held = shown_fields(entity)
    return all(same(value, held.get(name, value)) for name, value in fields.items() if type(value) is str)

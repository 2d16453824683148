"""Suspects about what a call asks for beside its input: an order, a page, filters and switches."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rea_env import lexicon
from rea_env.errors import ReaError
from rea_env.learn.explain.cases import Case
from rea_env.learn.planning.refusals.complaints import Mention
from rea_env.learn.planning.refusals.suspects import Suspect, Topic, Trial, present
from rea_env.model.expressions import PAST_THE_END, Array, Const, Read, apply
from rea_env.model.plans import Guard, Plan, View
from rea_env.runtime.plans.candidates import candidates
from rea_env.runtime.query.listing import select
from rea_env.runtime.store import key_text

_SORTING = re.compile(r"[\W_]?(?:sort|order)(?:ing|[_-]?by)?", re.I)
_UNKNOWN = r"unknown|unrecogni|not (?:defined|exist|allowed|supported)|no such|cannot (?:resolve|be queried)"
_DIRECTIONS = ("asc", "desc", "ASC", "DESC")


def about_queries(trial: Trial) -> Iterator[Suspect]:
    if view := trial.draft.plan.view:
        yield from _about_sorting(trial, view)
        yield from _about_paging(trial, view)
        yield from _about_unknown_filters(trial)


def about_omitted_parameters(trial: Trial) -> Iterator[Suspect]:
    """A query parameter that every accepted call sent, and that a refusal asks for by name."""
    queries = [case.variables["sent"].get("query", {}) for case in trial.passed]
    for name in queries[0] if queries and trial.failed else ():
        if all(name in query for query in queries):
            guard = Guard("required", name, apply("absent", Read("sent", ("query", name))), None)
            yield Suspect(guard, word=name, needs=Mention.FAINT)


def _about_sorting(trial: Trial, view: View) -> Iterator[Suspect]:
    """A parameter that names fields, with a word that is none."""
    kind = trial.draft.kind
    sortable = {each.place: each.sortable for each in view.query.described if each.sortable}
    refused = (place for case, _ in trial.failed for place, _ in (case.call.scalars if case.call else ()))
    for path in dict.fromkeys([*sortable, *(path for path in refused if _SORTING.fullmatch(str(path[-1])))]):
        place, name = Read("sent", path), lexicon.last_name(path)
        fields = (str(step) for field in (*view.query.fields, *kind.slots) for step in field)
        texts = [*sortable.get(path, ()), *_DIRECTIONS, *fields, *map(key_text, trial.accepted(place))]
        known = Const(sorted({word for text in texts for word in re.findall(r"\w+", text)}))
        when = apply("has_stranger", place, known)
        guard = Guard("invalid", name, when, None, Array((apply("stranger", place, known),)))
        yield Suspect(guard, Topic("sort", kind.name), word=name, by_analogy=when, doubtful=True)


def _about_paging(trial: Trial, view: View) -> Iterator[Suspect]:
    if "page" not in view.query.syntax.controls.values() or view.query.paging.past_the_end:
        return
    for case, _ in trial.failed:
        case.variables[PAST_THE_END.variable] = _is_past_the_end(trial.draft.plan, view, case)
    guard = Guard("invalid", "page", PAST_THE_END, None)
    yield Suspect(guard, Topic("page", trial.draft.kind.name), word="page", by_analogy=PAST_THE_END)


def _is_past_the_end(plan: Plan, view: View, case: Case) -> bool:
    try:
        rows = candidates(case.context, plan, view, case.variables).rows
        return select(view.query, case.variables["sent"], rows, ignored=plan.ignored).is_past_the_end
    except ReaError:
        return False


def _about_unknown_filters(trial: Trial) -> Iterator[Suspect]:
    """A parameter that only a refused call sent, with a name in it that is no field's and that is quoted."""
    refused = [case.call for case, complaint in trial.failed if case.call and complaint.says(_UNKNOWN)]
    if not refused:
        return
    sent = (place for case in trial.passed if case.call for place, _ in case.call.scalars)
    known = {
        word for path in (*trial.draft.kind.slots, *sent) for step in path for word in lexicon.words(step)
    }
    for place in (place for call in refused for place, _ in call.scalars if place[0] != "path"):
        for length, step in enumerate(place[1:], start=2):
            for word in re.findall(r"\w+", step) if type(step) is str else ():
                if known.isdisjoint(lexicon.words(word)):
                    guard = Guard("invalid", word, present(Read("sent", place[:length])), None)
                    yield Suspect(guard, word=word, needs=Mention.CLEAR)

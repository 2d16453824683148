"""Finds the parameter that chooses which fields an answer shows."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, kind_of
from rea_env.learn.query.describing import places_of
from rea_env.lexicon.queries import OMITS, SELECTS
from rea_env.manifest.tools import Sent
from rea_env.model.query import Field, Links, Parameter, Query, Role, Selection, Steps, Syntax
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.request import nodes, unfold
from rea_env.runtime.query.selection import parse_selection

#: An application adds at most an identity, a type and a revision to what was asked for.
_MAX_UNASKED = 3


@frozen
class Showing:
    tree: dict[str, Json]
    #: The entity as it is shown when nothing is selected, if that is known, and as this call showed it.
    default: Json
    shown: Json


def _unasked(value: Json, showing: Showing, within: Field, named: bool) -> list[str] | None:
    """The members shown although `value` did not ask for them. None when it selected nothing here."""
    wanted, unwanted = parse_selection(value)
    shown, default = dig(showing.shown, within), dig(showing.default, within)
    if type(shown) is not dict:
        return None
    if "*" in wanted or (unwanted and not wanted):
        gone = all(dig(shown, field) is ABSENT and dig(default, field) is not ABSENT for field in unwanted)
        return [] if named and gone else None
    unasked = [name for name in shown if name not in wanted]
    narrowed = type(default) is dict and any(name not in shown for name in default)
    if len(unasked) == len(shown) or len(unasked) > _MAX_UNASKED or not (named or narrowed):
        return None
    return unasked


def _omitted(value: Json, showing: Showing) -> bool:
    wanted, _ = parse_selection(value)
    shown, default = showing.shown, showing.default
    return (
        bool(wanted)
        and type(shown) is type(default) is dict
        and default.keys() - shown.keys() == wanted.keys()
    )


def _selection(uses: list[tuple[Json, Showing]], named: bool) -> Selection | None:
    first = uses[0][1].shown
    holders = (
        [(name,) for name, member in first.items() if type(member) is dict] if type(first) is dict else []
    )
    for within in [(), *holders]:
        fits = [
            unasked for value, each in uses if (unasked := _unasked(value, each, within, named)) is not None
        ]
        if len(fits) > (0.5 if named else 0.99) * len(uses):
            return Selection(within, tuple(dict.fromkeys(name for unasked in fits for name in unasked)))
    return None


def propose_selection(showings: Sequence[Showing]) -> tuple[dict[Steps, Role], Selection]:
    uses: dict[Steps, list[tuple[Json, Showing]]] = {}
    for showing in showings:
        for steps, value in nodes(showing.tree):
            if len(steps) > 1 and value and type(value) in (str, list, dict):
                uses.setdefault(steps, []).append((value, showing))
    controls: dict[Steps, Role] = {}
    found = None
    # `fields[articles]` is named by its parent, which holds the fields of other types too.
    for steps in sorted(
        uses, key=lambda steps: (not any(SELECTS.fullmatch(bare(s)) for s in steps[-2:]), len(steps))
    ):
        named = any(SELECTS.fullmatch(bare(step)) for step in steps[-2:])
        if OMITS.fullmatch(bare(steps[-1])) and any(_omitted(*use) for use in uses[steps]):
            controls[steps] = "omit"
        elif found is None and (named or type(uses[steps][0][0]) is not dict):
            found = _selection(uses[steps], named)
            if found:
                controls[steps] = "select"
    return controls, found or Selection()


def learn_selection(examples: Sequence[tuple[Sent, Json, Json, Links]]) -> Query:
    """Field selection on item reads, each given as sent, default form, shown form and links."""
    showings = [Showing(unfold(sent), default, shown) for sent, default, shown, _ in examples]
    controls, selection = propose_selection(showings)
    described = {
        place: Parameter(
            place, "the fields to show", kind_of(dig(sent, place)), (), (dig(sent, place),), "fields"
        )
        for sent, *_ in examples
        for steps in controls
        for place in places_of(steps, sent)
    }
    return Query(Syntax(controls), selection=selection, described=tuple(described.values()))

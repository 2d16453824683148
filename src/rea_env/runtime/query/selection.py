"""Field selection: `fields=id,customer.name`, `select=id,customer(name)`, `{"id": 1}`, `omit=body`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeAlias

from rea_env.jsonvalue import ABSENT, Json, dig, put, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.query import Field, Links, Query, Selection
from rea_env.runtime.query.bounds import check_size, check_terms
from rea_env.runtime.query.comparing import truth_of
from rea_env.runtime.query.request import unfold

#: The members wanted, each with those wanted of it; an empty tree takes a member whole.
Tree: TypeAlias = dict[str, "Tree"]
Projection: TypeAlias = Callable[[Json, Links], Json]

_FIELDS_A_TERM = 5
_TOKEN = re.compile(r"[()]|[^\s,;()]+")
_MAX_DEPTH = 16
_EVERYTHING = ("all", "_all", "extend", "full")


def _text(value: Json) -> str:
    """Every form of a selection as the textual one."""
    if type(value) is list:
        return ",".join(map(_text, value))
    if type(value) is not dict:
        return text_of(value)
    return ",".join(
        f"{name}({_text(member)})"
        if type(member) in (dict, list)
        else f"{'' if truth_of(member) else '-'}{name}"
        for name, member in value.items()
    )


def parse_selection(value: Json) -> tuple[Tree, tuple[Field, ...]]:
    """The members asked for, and those asked to be left out."""
    text = _text(value)
    wanted: Tree = {}
    unwanted = []
    holders: list[Field] = [()]
    field: Field = ()
    for token in _TOKEN.findall("*" if text.lower() in _EVERYTHING else text):
        if token == "(":
            holders.append(field)
        elif token == ")":
            del holders[max(len(holders) - 1, 1) :]
        else:
            field = (*holders[-1], *re.split(r"[./]", token.lstrip("-+")))[:_MAX_DEPTH]
            if token.startswith("-"):
                unwanted.append(field)
                continue
            node = wanted
            for name in field:
                node = node.setdefault(name, {})
    return wanted, tuple(unwanted)


def _picked(value: Json, wanted: Tree, at: Field, links: Links) -> Json:
    if not wanted or value is None:
        return value
    if at in links and (linked := links[at](value)) is not ABSENT:
        value = linked
    if type(value) is list:
        return [_members(each, wanted, at, links) for each in value]
    return _members(value, wanted, at, links)


def _members(value: Json, wanted: Tree, at: Field, links: Links) -> Json:
    if type(value) is not dict:
        return value
    picked = dict(value) if "*" in wanted else {}
    for name, inner in wanted.items():
        if name in value:
            picked[name] = _picked(value[name], inner, (*at, name), links)
        elif inner and (key := _link_named(name, at, links)):
            # `author(name)` reaches the author through `author_id`.
            linked = _picked(value.get(key), inner, (*at, key), links)
            picked[name] = linked if type(linked) in (dict, list) else None
    return picked


def _link_named(name: str, at: Field, links: Links) -> str | None:
    beside = (str(link[-1]) for link in links if link[:-1] == at)
    return next(
        (key for key in beside if key.endswith(("_id", "Id")) and name.startswith(key[:-2].rstrip("_"))), None
    )


def selecting(selection: Selection, value: Json, *, omit: bool = False) -> Projection:
    """What the value of a parameter such as `fields` leaves of an entity."""
    check_terms(len(_TOKEN.findall(_text(value))) // _FIELDS_A_TERM, 1)
    wanted, unwanted = parse_selection(value)
    if omit:
        wanted, unwanted = {}, tuple((name,) for name in wanted)
    wanted = wanted and {name: {} for name in selection.always} | wanted

    def project(shown: Json, links: Links) -> Json:
        members = dig(shown, selection.within)
        if type(members) is not dict:
            return shown
        if wanted:
            members = _members(members, wanted, selection.within, links)
        for field in unwanted:
            members = put(members, field, ABSENT)
        return put(shown, selection.within, members)

    return project


def projections(query: Query, sent: Sent) -> list[Projection]:
    """One for each parameter by which the call selects fields."""
    found = []
    for steps, role in query.syntax.controls.items():
        if role in ("select", "omit") and sent.get(str(steps[0])):
            check_size({"query": sent.get("query", {})})
            if value := dig(sent, steps) or dig(unfold(sent, dialects=query.syntax.dialects), steps):
                found.append(selecting(query.selection, value, omit=role == "omit"))
    return found

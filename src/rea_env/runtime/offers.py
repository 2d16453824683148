"""Tools as agents are offered them: under the names, descriptions and limits that the settings give."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import date, time
from math import isfinite
from typing import TypeAlias

from rea_env.capture.exchange import Exchange
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.lexicon import split_words
from rea_env.manifest.naming import clean
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.arguments import PORTABLE_NAME, Argument, Binder, nearest
from rea_env.runtime.endpoints import Endpoint
from rea_env.runtime.learned import Learned

# Clients put `mcp__SERVER__` before a name, and model APIs take 64 characters.
_ROOMY_NAME = 48

#: Gives the endpoint that a call belongs to after all, with the call in that endpoint's terms.
Redirect: TypeAlias = Callable[[Sent], tuple[Endpoint, Sent] | None]


@frozen
class Offer:
    """One name that an agent can call."""

    name: str
    endpoint: Endpoint
    binder: Binder
    #: The recorded calls that describe it.
    exchanges: Sequence[Exchange]
    #: None when the environment only replays.
    learned: Learned | None
    #: What a person wrote about it.
    purpose: str = ""
    #: What its plan does, in a few words.
    summary: str = ""
    #: False for an earlier name, which is accepted but not advertised.
    listed: bool = True
    redirect: Redirect | None = None
    #: Patterns of the members that its answers leave out.
    trim: tuple[str, ...] = ()
    #: The listed tool whose earlier name this is.
    stands_for: str | None = None


@dataclass(frozen=True)
class ArgumentWording:
    name: str = ""
    description: str = ""
    hidden: bool = False
    #: What a hidden argument is always sent as.
    value: Json = ABSENT


@dataclass(frozen=True)
class ToolWording:
    name: str = ""
    description: str = ""
    hidden: bool = False
    trim: list[str] = field(default_factory=list)
    #: By name; `body.NAME` is a member of the body.
    arguments: dict[str, ArgumentWording] = field(default_factory=dict)


class WordingError(ValueError):
    """A setting that does not fit the tools. `path` leads to it, from the table of tools."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(problem)
        self.path = path


def reworded(
    offers: Sequence[Offer], wording: Mapping[str, ToolWording], trim: Sequence[str]
) -> dict[str, Offer]:
    """Every name that can be called. A tool's settings hold under its earlier names too."""
    own = {offer.name: offer.stands_for or offer.name for offer in offers}
    for name in wording:
        if name not in own:
            raise WordingError((name,), f"names no tool{_hint(name, own)}")
    named = {own[name]: name for name in wording}
    result: dict[str, Offer] = {}
    for offer in offers:
        key = named.get(own[offer.name], "")
        words = wording.get(key) or ToolWording()
        if words.hidden:
            continue
        binder = _with_arguments(offer, key, words.arguments) if words.arguments else offer.binder
        offer = replace(
            offer, binder=binder, trim=(*trim, *words.trim), purpose=words.description or offer.purpose
        )
        if offer.listed and words.name not in ("", offer.name):
            if not PORTABLE_NAME.fullmatch(words.name) or "." in words.name:
                raise WordingError((key, "name"), "must be up to 64 letters, digits, _ and -")
            if own.get(words.name, offer.name) != offer.name or words.name in result:
                raise WordingError((key, "name"), "is the name of another tool")
            result[words.name] = _renamed(offer, words.name)
            offer = replace(offer, listed=False, stands_for=words.name)
        result.setdefault(offer.name, offer)
    return result


def shortened(offers: Mapping[str, Offer], keep: Collection[str]) -> dict[str, Offer]:
    """With names that leave room for a client's prefix. Those to `keep` were chosen by a person."""
    result: dict[str, Offer] = {}
    for name, offer in offers.items():
        if offer.listed and len(name) > _ROOMY_NAME and name not in keep:
            free = (one for one in _shorter(offer.binder.tool) if one not in offers and one not in result)
            if short := next((one for one in free if len(one) <= _ROOMY_NAME), None):
                result[short] = _renamed(offer, short)
                offer = replace(offer, listed=False, stands_for=short)
        result[name] = offer
    return result


def _renamed(offer: Offer, name: str) -> Offer:
    """Its refusals must use the name that the agent knows."""
    binder = copy(offer.binder)
    binder.tool = replace(binder.tool, name=name)
    return replace(offer, name=name, binder=binder)


def _shorter(tool: Tool) -> Iterator[str]:
    """Names from less and less of the route, whose end says the most."""
    segments = split_path(re.sub(r"\{[^}]*\}", "", tool.path_template))
    ending = [*split_words(tool.operation.name)] if tool.operation else []
    if tool.params:
        ending += ["by", tool.params[-1].holds or tool.params[-1].name]
    for start in range(1, len(segments) + 1):
        yield clean("_".join([tool.method, *segments[start:], *ending]))
    yield f"{tool.name[: _ROOMY_NAME - 9]}_{zlib.crc32(tool.name.encode()):08x}"


def _with_arguments(offer: Offer, tool: str, wording: Mapping[str, ArgumentWording]) -> Binder:
    arguments = list(offer.binder.arguments)
    for key, words in wording.items():
        names = {name: index for index, one in enumerate(arguments) for name in (one.name, *one.aliases)}
        name, _, member = (key, "", "") if key in names else key.partition(".")
        where = (tool, "arguments", key)
        if name not in names:
            if offer.listed:
                raise WordingError(where, f"names no argument of {offer.name}{_hint(key, names)}")
            continue
        argument = arguments[names[name]]
        if member:
            arguments[names[name]] = _with_member(argument, member, words, where)
            continue
        if words.hidden and argument.place == "path" and words.value is ABSENT:
            raise WordingError(where, "hides a part of the path, so it needs a value")
        if isinstance(words.value, date | time) or (type(words.value) is float and not isfinite(words.value)):
            raise WordingError((*where, "value"), "is not a JSON value: put it in quotes")
        if words.value is not ABSENT and not words.hidden:
            raise WordingError((*where, "value"), "is for a hidden argument: add hidden = true")
        if words.name and (
            names.get(words.name, names[name]) != names[name] or not PORTABLE_NAME.fullmatch(words.name)
        ):
            raise WordingError((*where, "name"), "must be new, and of up to 64 letters, digits, _, . and -")
        arguments[names[name]] = replace(
            argument.named(words.name or argument.name),
            description=words.description,
            hidden=words.hidden,
            value=words.value,
        )
    return offer.binder.with_arguments(arguments)


def _with_member(argument: Argument, member: str, words: ArgumentWording, where: Path) -> Argument:
    members = dict(argument.shape.members)
    if member not in members:
        raise WordingError(where, f"names no member of {argument.name}{_hint(member, members)}")
    if words.name or words.value is not ABSENT:
        raise WordingError(where, "is a member of the body, which can only be described or hidden")
    if words.hidden:
        del members[member]
        return replace(
            argument,
            shape=replace(argument.shape, members=members),
            hidden_members=(*argument.hidden_members, member),
        )
    members[member] = replace(members[member], note=words.description)
    return replace(argument, shape=replace(argument.shape, members=members))


def _hint(name: str, known: Mapping[str, object]) -> str:
    meant = nearest(name, known)
    return f" (did you mean {meant}?)" if meant else ""

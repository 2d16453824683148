"""Parameters that change which members a read shows: selections, inclusions and brief forms."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rea_env.jsonvalue import Path, leaves, text_of
from rea_env.learn import names
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Site, Switch

Mention = tuple[Path, str]

_SELECTING = frozenset({"fields", "field", "select", "output", "columns", "projection", "attributes", "only"})
_INCLUDING = _SELECTING | {
    "include",
    "expand",
    "embed",
    "with",
    "populate",
    "context",
    "view",
    "full",
    "detail",
}
_SHORTENING = frozenset(
    {"brief", "simple", "summary", "compact", "minimal", "omit", "exclude", "view", "context"}
)
_MOST_UNASKED = 2
_TOKENS = re.compile(r"[,\s]+")


def with_variants(site: Site) -> Site:
    if site.answers_a_write:
        return site
    shown = _members_shown(site)
    tops = {call: {str(path[0]) for path in members} for call, members in shown.items()}
    known = set().union(*tops.values())
    mentioned = {call: mentioned_words(call) for call in shown}
    site.partial = {call for call in shown if _selects(mentioned[call], tops[call], known)}
    whole = [call for call in shown if call not in site.partial]
    for member in sorted(set().union(*(shown[call] for call in whole)), key=str):
        possible = [call for call in whole if len(member) == 1 or member[:1] in shown[call]]
        having = [mentioned[call] for call in possible if member in shown[call]]
        lacking = [mentioned[call] for call in possible if member not in shown[call]]
        _note_switch(site, member, having, lacking)
    return site


def _members_shown(site: Site) -> dict[Call, set[Path]]:
    """The members that each call showed, and the members of those."""
    shown: dict[Call, set[Path]] = {}
    for call, value in site.objects:
        members = shown.setdefault(call, set())
        members.update((name,) for name in value)
        members.update((name, inner) for name, held in value.items() if type(held) is dict for inner in held)
    return shown


def _note_switch(site: Site, member: Path, having: list[set[Mention]], lacking: list[set[Mention]]) -> None:
    """Note the parameter, if any, that tells the calls which showed a member from those which did not."""
    asked = [Switch(*cause) for cause in causes(having, lacking) if _asks_for(str(member[-1]), *cause)]
    outer = site.optional.get(member[:1])
    if asked and (lacking or (outer and asked[0].word == member[-1])):
        site.optional[member] = asked[0]
        # With `include=tags` showing `extra.tags`, `extra` itself shows for any `include`.
        if len(member) > 1 and outer and outer.word == asked[0].word:
            site.optional[member[:1]] = Switch(outer.place, "")
    elif lacking and (brief := [cause for cause in causes(lacking, having) if _shortens(*cause)]):
        site.optional[member] = Switch(*brief[0], shows=False)


def causes(with_effect: list[set[Mention]], without: list[set[Mention]]) -> list[Mention]:
    """What every call with an effect mentioned and no other did, a word before a bare parameter."""
    found = set.intersection(*with_effect).difference(*without)
    return sorted(found, key=lambda cause: (not cause[1], str(cause)))


def mentioned_words(call: Call) -> set[Mention]:
    """Each word that a call sent outside its path, with the parameter that holds it."""
    found = set()
    for place, value in leaves(call.sent):
        if place and place[0] != "path" and not (place[1:2] == ("query",) and call.tool.operation):
            parameter = place[:-1] if type(place[-1]) is int else place
            found |= {(parameter, token) for token in ["", *_TOKENS.split(text_of(value))]}
    return found


def _asks_for(member: str, place: Path, token: str) -> bool:
    said = names.words(names.last_name(place))
    return (
        names.alike(member, token.split(".")[0])
        or not _INCLUDING.isdisjoint(said)
        or names.alike(member, place[-1])
    )


def _shortens(place: Path, token: str) -> bool:
    return not _SHORTENING.isdisjoint((*names.words(names.last_name(place)), token.lower()))


def _selects(mentions: Iterable[Mention], keys: set[str], known: set[str]) -> bool:
    """Whether a call chose the `keys` that it showed, out of all `known`, as `fields=id,name` does."""
    asked: dict[Path, set[str]] = {}
    for place, token in (mention for mention in mentions if mention[1]):
        asked.setdefault(place, set()).add(re.split(r"[.(]", token)[0])
    for place, tokens in asked.items():
        selecting = not _SELECTING.isdisjoint(names.words(names.last_name(place)))
        unasked = [
            key for key in keys - tokens if names.key_rank(key) is None or not key.lower().endswith("id")
        ]
        if "*" in tokens and selecting and len(tokens) > 1:
            return True
        # A selection may still come with a little bookkeeping, such as a time of last change.
        if selecting and tokens <= keys < known and len(unasked) <= _MOST_UNASKED and len(known - keys) > 1:
            return True
        if tokens & keys and not unasked and (selecting or (len(tokens) > 1 and keys < known)):
            return True
    return False

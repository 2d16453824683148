"""Parameters that change which members a read shows: selections, inclusions and brief forms.

GET /books?fields=id,title     a selection: the members that it leaves out are not absent
GET /books?include=reviews     a switch: `reviews` shows only while it is on
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, text_of
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.locations import own_id
from rea_env.learn.observe.records import Location, Switch
from rea_env.lexicon import vocabulary

Mention = tuple[Path, str]

_MOST_UNASKED = 3
_TOKENS = re.compile(r"[,\s]+")
_BRACKETED = re.compile(r"(.+)\[([^][]+)\]")


def with_selections(location: Location) -> Location:
    """With the calls noted that chose their fields, and of each only what is the field's own value."""
    if location.answers_a_write:
        return location
    tops: dict[Call, set[str]] = {}
    for call, value in location.objects:
        tops.setdefault(call, set()).update(value)
    known = set().union(*tops.values())
    mentioned = {call: mentioned_words(call) for call in tops}
    plain = [tops[call] for call in tops if not any(_is_selector(place) for place, _ in mentioned[call])]
    usual = set().union(*plain) if plain else known
    places = {call: _selecting(mentioned[call], tops[call], known, usual) for call in tops}
    partial = frozenset(call for call, place in places.items() if place)
    selector = next((place for call, place in places.items() if place and tops[call] - usual), None)

    def own_values(call: Call, value: Json) -> Json:
        # `author.name` makes an object of a reference, but a bare `author` shows it as it is.
        if call not in partial:
            return value
        words = {word for place, word in mentioned[call] if place == places[call]}
        inside = {_head(word) for word in words if _head(word) != word}
        whole = words - inside
        return {name: member for name, member in value.items() if name in whole or not _holds_objects(member)}

    return (
        replace(location.rewritten(own_values), partial=partial, selector=selector) if partial else location
    )


def _holds_objects(value: Json) -> bool:
    return type(value) is dict or (type(value) is list and any(type(item) is dict for item in value))


def _head(word: str) -> str:
    return re.split(r"[.(]", word)[0]


def with_switches(location: Location, respelled: Container[Path]) -> Location:
    """With the members noted that show or not as a parameter says. The `respelled` only change their form."""
    if location.answers_a_write:
        return location
    optional: dict[Path, Switch] = {}
    shown = _members_shown(location)
    whole = [call for call in shown if call not in location.partial]
    mentioned = {call: mentioned_words(call) for call in whole}
    starred = {call for call in whole if any(word == "*" for _, word in mentioned[call])}
    for member in sorted(set().union(*(shown[call] for call in whole)), key=str):
        if member[:1] in respelled:
            continue
        possible = [call for call in whole if len(member) == 1 or member[:1] in shown[call]]
        words = mentioned | {call: mentioned_words(call, str(member[-1])) for call in starred}
        having = [words[call] for call in possible if member in shown[call]]
        lacking = [words[call] for call in possible if member not in shown[call]]
        outer = optional.get(member[:1])
        if switch := _switch(location, member, having, lacking, nested=outer is not None):
            optional[member] = switch
            # With `include=tags` showing `extra.tags`, `extra` itself shows for any `include`.
            if outer and switch.shows and outer.word == switch.word:
                optional[member[:1]] = Switch(outer.place, "")
    return replace(location, optional=optional)


def _members_shown(location: Location) -> dict[Call, set[Path]]:
    """The members that each call showed, and the members of those."""
    shown: dict[Call, set[Path]] = {}
    for call, value in location.objects:
        members = shown.setdefault(call, set())
        members.update((name,) for name in value)
        members.update((name, inner) for name, held in value.items() if type(held) is dict for inner in held)
    return shown


def _switch(
    location: Location, member: Path, having: list[set[Mention]], lacking: list[set[Mention]], nested: bool
) -> Switch | None:
    """The parameter, if any, that tells the calls which showed a member from those which did not."""
    found = causes(having, lacking)
    asked = [cause for cause in found if _asks_for(str(member[-1]), *cause)]
    # Where `expand=asset,owner` was only ever sent whole, each word is for the member that it names.
    asked.sort(key=lambda cause: not lexicon.alike(member[-1], cause[1]))
    if not asked and found and lacking and _comes_and_goes(location, member):
        asked = found
    if asked and (lacking or (nested and asked[0][1] == member[-1])):
        return Switch(*asked[0])
    found = causes(lacking, having) if lacking else []
    brief = [cause for cause in found if _shortens(*cause)]
    if brief or (found and _comes_and_goes(location, member)):
        return Switch(*(brief or found)[0], shows=False)
    return None


def _comes_and_goes(location: Location, member: Path) -> bool:
    """Whether an entity showed with and without a member, and no write came between."""
    seen: dict[object, bool] = {}
    for call, value in location.objects:
        if call not in location.partial and (identity := own_id(value)):
            has = dig(value, member) is not ABSENT
            if seen.setdefault((call.moment, text_of(value[identity])), has) != has:
                return True
    return False


def causes(with_effect: list[set[Mention]], without: list[set[Mention]]) -> list[Mention]:
    """What every call with an effect mentioned and no other did, a word before a bare parameter."""
    found = set.intersection(*with_effect).difference(*without)
    return sorted(found, key=lambda cause: (not cause[1], cause[1] == "*", str(cause)))


def mentioned_words(call: Call, wanted: str = "") -> set[Mention]:
    """Each word that a call sent outside its path, with its parameter. A `*` stands for `wanted` too."""
    found = set()
    for place, value in leaves(call.sent):
        if place and place[0] != "path" and not (place[1:2] == ("query",) and call.tool.operation):
            parameter = place[:-1] if type(place[-1]) is int else place
            words = _TOKENS.split(text_of(value))
            found |= {(parameter, word) for word in ("", *words, *[wanted] * ("*" in words))}
            if words in (["true"], ["1"]) and (ticked := _ticked(place)):
                found.add(ticked)
    return found


def _ticked(place: Path) -> Mention | None:
    """The selector and the field in `select[title]=true` or `{"projection": {"title": 1}}`."""
    if bracketed := _BRACKETED.fullmatch(str(place[-1])):
        place = (*place[:-1], *bracketed.groups())
    return (place[:-1], str(place[-1])) if len(place) > 2 and _is_selector(place[:-1]) else None


def _asks_for(member: str, place: Path, token: str) -> bool:
    said = lexicon.words(lexicon.last_name(place))
    return (
        lexicon.alike(member, token.split(".")[0])
        or not vocabulary.INCLUDING.isdisjoint(said)
        or lexicon.alike(member, place[-1])
    )


def is_about_form(member: str, place: Path, token: str) -> bool:
    return _asks_for(member, place, token) or _shortens(place, token)


def _is_selector(place: Path) -> bool:
    return not vocabulary.SELECTING.isdisjoint(lexicon.words(lexicon.last_name(place)))


def _shortens(place: Path, token: str) -> bool:
    return not vocabulary.SHORTENING.isdisjoint((*lexicon.words(lexicon.last_name(place)), token.lower()))


def _selecting(mentions: Iterable[Mention], keys: set[str], known: set[str], usual: set[str]) -> Path | None:
    """The parameter by which a call chose the `keys` that it showed, as `fields=id,name` does.

    `known` are all that the tool showed, and `usual` those that it showed unasked.
    """
    asked: dict[Path, set[str]] = {}
    for place, token in (mention for mention in mentions if mention[1]):
        asked.setdefault(place, set()).add(_head(token))
    for place, tokens in sorted(asked.items(), key=str):
        selecting = _is_selector(place)
        unasked = [
            key for key in keys - tokens if lexicon.key_rank(key) is None or not key.lower().endswith("id")
        ]
        if "*" in tokens and selecting and len(tokens) > 1:
            return place
        # A selection may still come with a little bookkeeping, such as a time of last change.
        chosen = len(known - keys) > 1 or not keys <= usual
        if selecting and tokens <= keys and len(unasked) <= _MOST_UNASKED and chosen:
            return place
        if tokens & keys and not unasked and (selecting or (len(tokens) > 1 and keys < known)):
            return place
    return None

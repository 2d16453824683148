"""Whether a reply in ordinary words gives one answer, and the right one.

A reply is read as giving one value, so naming more can never raise the chance of a reward.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal

from rea_env.jsonvalue import Json, text_of
from rea_env.tasks.mentions import Finder, Mention, Value, lead, normal, phrase, value_of
from rea_env.tasks.replies import asides, final_part, own_lines, stressed_parts

_DENIAL = re.compile(
    r"(?:\b(?:not|never|no longer|rather than|instead of)|n't|≠)(?: (?:yet|been|be|an?|the))*[ \"'($]*$"
)
_BOUND = re.compile(r"(?:\b(?:between|(?:more|less|fewer|greater) than|at least|at most)|[<>≤≥])[ \"'($]*$")
_CHOICE_BEFORE = re.compile(r"\b(?:or|nor|either)(?: (?:maybe|perhaps|possibly|it is|it's))*[ \"'($]*$")
_CHOICE_AFTER = re.compile(r"[ \"'),.(]*(?:or|nor)\b")
_GUESSING = re.compile(r"\b(?:maybe|perhaps|possibly|alternatively|(?:might|could|may)(?: also)? be)\b")
_RANGE = re.compile(r"\+(?! ?\d)| ?(?:to|-|/) ?\d+(?![-\d])")
# The 18 of "3 of 18" and of "all 18 books", and an id, are beside the point if another number is given.
_INCIDENTAL = re.compile(
    r"(?:(?:\d|\bout) of|\b(?:of the|among|all|across)(?: the)?|\bids?:?(?: \d+,?)*(?: and)?) $|#$"
)
# So is a name that is only a word of the sentence, as in "all the feeds".
_PLAIN_WORDS = {"all", "any", "no", "none", "other", "others", "it", "a", "i", "me", "in", "on", "default"}
_RUNS_ON = re.compile(r" (?!and\b|or\b)[a-z]")
_MEASURE = re.compile(r"(?P<number>-?\d+(?:\.\d\d)?)(?: ?(?P<unit>[a-z]{2}|[€$£]))?")
_FILLER = re.compile(r"(?:[^\w=]|_|\band\b)*")
# A model that has run away must not hold up the server.
_LONGEST_REPLY = 10_000


def spell(answer: Json) -> str:
    """The shortest right reply."""
    return ", ".join(map(spell, answer)) if type(answer) is list else text_of(answer)


def mistake_in(reply: str | None, answer: Json, question: str, others: Iterable[str]) -> str | None:
    """Why a reply does not give the answer, or None if it does. `others` are the wrong candidates."""
    if reply is None or not reply.strip():
        return "there is no answer"
    expected = {value_of(one) for one in (answer if type(answer) is list else [answer])}
    if normal(reply) == normal(spell(answer)):
        # It may itself look like a marked answer or a hedge.
        return None
    reply = final_part(reply)
    if len(reply) > _LONGEST_REPLY + len(spell(answer)):
        return f"the answer is lost in more than {_LONGEST_REPLY} characters"
    others = list(others)
    mistake = _mistake(reply, expected, question, others)
    if mistake and type(answer) is str and (measure := _MEASURE.fullmatch(answer)):
        # An application may keep an amount as text, and a reply need not spell it as the application does.
        number, unit = Decimal(measure["number"]), measure["unit"] or ""
        rivals = (Decimal(each["number"]) for other in others if (each := _MEASURE.fullmatch(other)))
        if (unit or "." in answer) and unit.lower() in normal(reply) and number not in rivals:
            return _mistake(reply, {number}, question, ())
    return mistake


def _mistake(reply: str, expected: set[Value], question: str, others: Iterable[str]) -> str | None:
    reader = _Reader(expected, question, others)
    said = reader.values(reply)
    if len(said) > 1 == len(expected):
        said = reader.stressed(reply) or said
    if not expected <= said:
        return "the answer is not the expected one"
    if said != expected:
        return "the answer names other candidates as well"
    return "the answer is hedged or denied" if reader.doubts(reply) else None


class _Reader:
    def __init__(self, expected: set[Value], question: str, others: Iterable[str]) -> None:
        names = {value for value in expected if type(value) is str}
        quotes = [
            quote for quote in re.findall(r'"([^"]+)"', normal(question)) if re.search(r"[^\W\d]", quote)
        ]
        self._expected = expected
        self._finder = Finder(expected, names | set(map(phrase, (*quotes, *(others if names else ())))))
        asked = {mention.value for mention in self._finder.read(question)[1]}
        # A question may offer its answer among others, and then repeating it must not pass.
        self._repeatable = asked - expected if asked.isdisjoint(names) else set()

    def values(self, part: str) -> set[Value]:
        """What a text puts forward, apart from what it denies or repeats from the question."""
        text, mentions = self._finder.read(part)
        if _is_bare(text, mentions):
            return {mention.value for mention in mentions}
        stated = [
            each
            for each in mentions
            if each.value not in self._repeatable and not _DENIAL.search(lead(text, each.start))
        ]
        central = [each for each in stated if not _is_incidental(text, each)]
        return {mention.value for mention in central or stated}

    def stressed(self, reply: str) -> set[Value]:
        """The one value that a reply sets apart, unless it offers the others as answers too."""
        text, mentions = self._finder.read(reply)
        offered = (each for each in mentions if each.value not in self._repeatable)
        if _GUESSING.search(text) or any(_is_a_choice(text, each) for each in offered):
            return set()
        alone = self._bare_values(own_lines(reply))
        readings = [alone, *map(self.values, stressed_parts(reply))]
        chosen = {value for reading in readings if len(reading) == 1 for value in reading}
        return chosen if len(chosen) == 1 and chosen >= alone | self._bare_values(asides(reply)) else set()

    def _bare_values(self, parts: Iterable[str]) -> set[Value]:
        read = map(self._finder.read, parts)
        return {each.value for text, mentions in read if _is_bare(text, mentions) for each in mentions}

    def doubts(self, reply: str) -> bool:
        text, mentions = self._finder.read(reply)
        right = [mention for mention in mentions if mention.value in self._expected]
        if any(_is_a_choice(text, mention) for mention in right):
            return True
        # The same number may come up again, as in "3 books have more than 3 reviews".
        return {each.value for each in right if not _is_bounded(text, each)} != self._expected


def _is_bare(text: str, said: list[Mention]) -> bool:
    """Whether a text holds nothing but these values."""
    edges = [0, *(edge for mention in said for edge in mention[:2]), len(text)]
    return all(
        _FILLER.fullmatch(text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)
    )


def _is_incidental(text: str, mention: Mention) -> bool:
    if type(mention.value) is str:
        return mention.value in _PLAIN_WORDS and bool(_RUNS_ON.match(text, mention.end))
    return type(mention.value) is Decimal and bool(_INCIDENTAL.search(lead(text, mention.start)))


def _is_a_choice(text: str, mention: Mention) -> bool:
    return bool(_CHOICE_BEFORE.search(lead(text, mention.start)) or _CHOICE_AFTER.match(text, mention.end))


def _is_bounded(text: str, mention: Mention) -> bool:
    before = lead(text, mention.start)
    is_range = type(mention.value) is Decimal and _RANGE.match(text, mention.end)
    return bool(is_range or _BOUND.search(before) or _DENIAL.search(before))
